//! `bf16` computes as `f16` does, and leaves a user's own traits on it alone.

use tensor_core::numbers::Real;
use tensor_core::prelude::*;
use tests::on_every_device;

use super::{pairs, vector};

#[kernel]
fn brain<N>(a: &Tensor<bf16, (N,)>, #[each] b: &mut Tensor<bf16, (N,)>) {
    let x = a[b.index()];
    let next = bf16::from_bits(x.to_bits() + 1);
    b.write((x * b.read() + 0.3).max(0.0).sqrt() - next);
}

#[test]
fn bf16_rounds_after_every_operation() {
    let values = [-300.0, -1.01, 0.1, 0.7, 3.3, 257.0].map(bf16::from_f32);
    let (left, right) = pairs(&values);
    let expected = Vec::from_iter(left.iter().zip(&right).map(|(&a, &b)| {
        let root = (a * b + bf16::from_f32(0.3)).to_f32().max(0.0).sqrt();
        bf16::from_f32(root) - bf16::from_bits(a.to_bits() + 1)
    }));
    on_every_device(|device| {
        let mut b = vector(device, &right)?;
        brain::launch(&vector(device, &left)?, &mut b)?;
        assert_eq!(b.to_vec()?, expected);
        Ok(())
    });
}

#[kernel]
fn by_name<N>(#[each] x: &mut Tensor<bf16, (N,)>) {
    let value = x.read();
    let (_, one) = (value - value).sin_cos();
    x.write(value.abs().powi(2).mul_add(0.5, one).floor().fast_div(2.0));
}

#[kernel]
fn of_float<F: Float, N>(step: F, #[each] x: &mut Tensor<Line<F, 2>, (N,)>) {
    x.write((x.read() + step.splat()).sqrt() + F::EPSILON.splat());
}

#[kernel]
fn of_number<T: Number, N>(#[each] x: &mut Tensor<T, (N,)>) {
    x.write(x.read().abs() + T::ONE);
}

#[device_fn]
fn mean<F: Real>(ends: [F; 2]) -> F {
    (ends[0] + ends[1]) * 0.5
}

#[kernel]
fn of_real<F: Real, N>(ends: [F; 2], #[each] x: &mut Tensor<F, (N,)>) {
    x.write((-x.read()).max(F::ZERO).sqrt() + mean(ends));
}

fn from_generic_code<F: Real>(x: &mut Tensor<F, (Fixed<2>,)>) -> tensor_core::Result<()> {
    of_number::launch(x)?;
    of_float::launch(F::from_f32(-1.0), x)
}

#[test]
fn every_kind_of_kernel_takes_it() {
    on_every_device(|device| {
        let of = |values: [f32; 2]| {
            Tensor::from_slice(device, (Fixed::<2>,), &values.map(bf16::from_f32))
        };
        let read = |x: Tensor<bf16, _>| x.cast::<f32>()?.to_vec();

        let mut x = of([-3.0, 17.0])?;
        by_name::launch(&mut x)?;
        // 289 has nine bits, and rounds to 288.
        assert_eq!(read(x)?, [2.5, 72.5]);

        let mut x = of([-1.0, 256.0])?;
        from_generic_code(&mut x)?;
        // 257 rounds to 256, so the root is that of 255.
        assert_eq!(read(x)?, [1.0078125, 15.9375]);

        let mut x = of([-4.0, 4.0])?;
        of_real::launch([256.0, 1.0].map(bf16::from_f32), &mut x)?;
        assert_eq!(read(x)?, [130.0, 128.0]);
        Ok(())
    });
}

#[test]
fn ops_take_it() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2, 2), &[1.0f32, 2.0, -3.0, 16.0])?.cast::<bf16>()?;
        let read = |x: Tensor<bf16, (usize, usize)>| x.cast::<f32>()?.to_vec();
        assert_eq!(read(ops::matmul(&x, &x)?)?, [-5.0, 34.0, -51.0, 250.0]);
        assert_eq!(read(ops::relu(&x)?)?, [1.0, 2.0, 0.0, 16.0]);
        let ones = Tensor::<bf16, _>::ones(device, (1, 4))?;
        assert_eq!(read(ops::softmax(&ones, Axis::<1>)?)?, [0.25; 4]);
        Ok(())
    });
}

#[test]
fn the_host_keeps_its_own_traits() {
    #[allow(unused_imports, reason = "it must not get in the way")]
    use tensor_core::*;

    trait Own: Sized {
        const LOWEST: u32 = 1;

        fn exp(self) -> u32 {
            20
        }

        fn abs(self) -> u32 {
            300
        }

        fn sqrt(&self) -> u32 {
            4000
        }
    }
    impl Own for bf16 {}

    let x = bf16::ONE;
    assert_eq!(bf16::LOWEST + bf16::exp(x) + x.abs() + x.sqrt(), 4321);
}
