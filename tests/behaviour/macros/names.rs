//! The macros give advice about some names and lengths, and must leave valid uses of them alone.

use tensor_core::prelude::*;
use tests::on_every_device;

/// Not the larger, so that a test can tell who was called.
#[device_fn]
fn max(a: u32, b: u32) -> u32 {
    a * 10 + b
}

mod elsewhere {
    use tensor_core::prelude::*;

    #[device_fn]
    pub fn min<const BY: u32>(a: u32) -> u32 {
        a - BY
    }

    #[device_fn]
    pub fn expf<F: Float>(a: F) -> F {
        a + 1.0
    }
}

#[test]
fn helpers_may_have_the_names_that_other_languages_use() {
    use elsewhere::*;

    #[device_fn]
    fn global_id(start: u32) -> u32 {
        start + local_id()
    }

    #[kernel(workgroup = 2)]
    fn own<N>(#[tile(2)] y: &mut Tensor<u32, (N,)>) {
        y[local_id()] = max(global_id(y.origin().0), min::<2>(9)) + expf(99.0) as u32;
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (3,))?;
        own::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [107, 117, 127]);
        Ok(())
    });
}

/// The helper hides this very function, which has the name of a method of numbers.
#[test]
fn round() {
    #[device_fn]
    fn round(a: u32, b: u32) -> u32 {
        a + b
    }

    #[kernel]
    fn inner<N>(#[each] y: &mut Tensor<u32, (N,)>) {
        y.write(round(1, 2));
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (1,))?;
        inner::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [3]);
        Ok(())
    });
}

#[test]
fn lengths_may_be_u32_constants_and_parameters() {
    const KEYS: u32 = 16;

    #[device_fn]
    fn last<const K: u32>(items: [u32; K]) -> u32 {
        items[K - 1]
    }

    #[kernel(workgroup = 1)]
    fn lengths<N, const K: u32>(#[tile(4)] y: &mut Tensor<u32, (N,)>) {
        y[0] = Shared::<f32, { KEYS / 4 }>::new().len();
        y[1] = Shared::<f32, K>::new().len();
        y[2] = Shared::<f32, { KEYS / K }>::new().len();
        y[3] = last::<K>([7; K]);
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (4,))?;
        lengths::<2>::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [4, 2, 8, 7]);
        Ok(())
    });
}

#[test]
fn a_literal_is_splat_to_the_line_that_it_meets() {
    #[kernel]
    fn shift<F: Float, N>(
        #[each] x: &mut Tensor<Line<F, 2>, (N,)>,
        #[each] y: &mut Tensor<Line<u32, 2>, (N,)>,
    ) {
        let half = 1.0 / 2.0;
        x.write((x.read() * half.splat()).max((-1.0).splat()));
        y.write(7.splat());
        y.write((1 << 4).splat::<2>() + y.read());
    }

    on_every_device(|device| {
        let (mut x, mut y) = (
            Tensor::from_slice(device, (2,), &[-8.0f32, 6.0])?,
            Tensor::zeros(device, (2,))?,
        );
        shift::launch(&mut x, &mut y)?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![-1.0, 3.0], vec![23, 23]));
        Ok(())
    });
}

#[test]
fn methods_may_have_the_names_that_get_advice() {
    #[device_fn]
    trait Maths: Sized {
        fn exp(self) -> u32 {
            100
        }

        fn sqrt(&self) -> u32 {
            20
        }
    }

    impl Maths for bf16 {}

    struct Own(u32);

    #[device_fn]
    impl Own {
        fn splat(self) -> Self {
            Own(self.0 + 1)
        }

        fn dot<T: Number>(self, other: T) -> u32 {
            self.0 + other as u32
        }
    }

    #[kernel]
    fn own<N>(x: &Tensor<bf16, (N,)>, bytes: &Tensor<u8, (N,)>, #[each] y: &mut Tensor<u32, (N,)>) {
        let (stored, byte) = (x[y.index()].exp(), bytes[y.index()].min(3));
        y.write(stored + x[y.index()].sqrt() + byte as u32 + Own(1).splat().dot(4.0));
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (1,))?;
        own::launch(
            &Tensor::zeros(device, (1,))?,
            &Tensor::from_slice(device, (1,), &[9u8])?,
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [129]);
        Ok(())
    });
}
