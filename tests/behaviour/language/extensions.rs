//! The methods of `FloatExt` need no import in a kernel, and give way to a user's own.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

#[kernel]
fn generic<F: Float, N>(#[each] x: &mut Tensor<Line<F, 2>, (N,)>) {
    let line = x.read().fast_div(4.0);
    let mut total = F::ZERO;
    for lane in line.to_array().iter() {
        total += lane.fast_sqrt();
    }
    x.write(line.fast_recip() + total.splat());
}

#[test]
fn generic_floats_and_lines_have_them() {
    on_every_device(|device| {
        let mut x = vector(device, &[f16::from_f32(16.0), f16::from_f32(64.0)])?;
        generic::launch(&mut x)?;
        assert_eq!(x.to_vec()?, [6.25, 6.0625].map(f16::from_f32));
        Ok(())
    });
}

like_rust! { a_method_of_the_users_own_wins:
    trait Mine: Sized {
        fn fast_sqrt(self) -> f32;
        fn fast_div(&self, by: i32) -> i32;
    }
    impl Mine for f32 {
        fn fast_sqrt(self) -> f32 {
            self + 1.0
        }
        fn fast_div(&self, by: i32) -> i32 {
            *self as i32 - by
        }
    }
    fn through<F: Float + Mine>(x: F) -> i32 {
        x.fast_div(2) + x.fast_sqrt() as i32
    }
    pub fn run(x: i32) -> [i32; 5] {
        let float = x as f32;
        let borrowed = &float;
        [
            float.fast_sqrt() as i32,
            float.fast_div(3),
            through(float),
            f32::fast_sqrt(float) as i32,
            borrowed.fast_sqrt() as i32,
        ]
    }
}

#[kernel]
fn inverses<F: Float, N>(#[each] x: &mut Tensor<Line<F, 2>, (N,)>) {
    let line = x.read();
    x.write(
        line.sinh().asinh() + line.cosh().acosh() + line[0].tanh().atanh().splat() + line.erf(),
    );
}

#[test]
fn the_inverse_hyperbolic_functions_undo_their_namesakes() {
    on_every_device(|device| {
        let mut x = vector(device, &[0.5f32, 1.0])?;
        inverses::launch(&mut x)?;
        tests::assert_close(
            &x.to_vec()?,
            &[1.5 + 0.5204998778, 2.5 + 0.8427007929],
            1e-6,
        );
        Ok(())
    });
}

like_rust! { a_users_own_erf_keeps_its_meaning:
    trait Special: Sized {
        fn erf(self) -> Self;
    }
    impl<F: Float> Special for F {
        fn erf(self) -> F {
            self + self
        }
    }
    fn through<F: Float>(x: F) -> F {
        x.erf()
    }
    pub fn run(x: i32) -> [i32; 2] {
        [through(x as f32) as i32, Special::erf(x as f32) as i32]
    }
}
