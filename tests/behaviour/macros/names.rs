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
