//! Users' own epilogues, in every kernel of `Matmul` and `Conv`.

use tensor_core::ops::{Activation, Conv, Epilogue, Matmul};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

#[derive(Clone, Copy, DeviceValue)]
struct Affine {
    gain: f32,
    shift: f32,
}

#[device_fn]
impl Epilogue for Affine {
    fn apply(self, x: f32) -> f32 {
        self.gain * x + self.shift
    }
}

/// It faults on the zeros that a kernel has past a tensor's edge.
#[derive(Clone, Copy, DeviceValue)]
struct Positive;

#[device_fn]
impl Epilogue for Positive {
    fn apply(self, x: f32) -> f32 {
        assert!(x > 0.0, "a result is not positive");
        x
    }
}

const DOUBLED: Affine = Affine {
    gain: 2.0,
    shift: 1.0,
};

/// Each row of the product is its number less one, `k` times over.
fn check_product<F: Float>(device: &Device, (m, k, n): (usize, usize, usize)) -> Result<()> {
    let a = Tensor::from_fn(device, (m, k), |(row, _)| {
        F::from_f32(row as f32 % 4.0 - 1.0)
    })?;
    let b = Tensor::from_fn(device, (k, n), |_| F::from_f32(1.0))?;
    let product = Matmul::new(&a, &b)
        .epilogue(DOUBLED)
        .activation(Activation::Relu);
    let found = product.epilogue(Positive).run()?.to_vec()?;
    for (at, found) in found.into_iter().enumerate() {
        assert_eq!(
            found.to_f32(),
            ((at / n % 4).saturating_sub(1) * k * 2 + 1) as f32,
            "at {at}"
        );
    }
    Ok(())
}

#[test]
fn epilogues_follow_the_activation_and_each_other() {
    on_every_device(|device| {
        check_product::<f32>(device, (3, 64, 5))?;
        check_product::<f16>(device, (35, 8, 19))
    });
}

#[test]
fn an_epilogue_sees_every_result_and_nothing_else() {
    on_every_device(|device| {
        let ones = Tensor::from_fn(device, (19, 3), |_| 1.0f32)?;
        let sums = Matmul::linear(&ones, &ones).epilogue(Positive).run()?;
        assert_eq!(sums.to_vec()?, [3.0; 19 * 19]);
        let negated = ops::neg(&ones)?;
        let failed = Matmul::linear(&ones, &negated).epilogue(Positive).run();
        let error = failed.and_then(|sums| sums.to_vec()).unwrap_err();
        assert!(matches!(error, Error::Panicked { .. }), "{error:?}");
        assert!(
            error.to_string().contains("a result is not positive"),
            "{error}"
        );

        let signal = Tensor::from_fn(device, (1, 1, 7), |(.., at)| at as f32)?;
        let filter = Tensor::from_fn(device, (9, 1, 2), |_| 1.0)?;
        let conv = Conv::new(&signal, &filter)
            .epilogue(Positive)
            .epilogue(DOUBLED);
        assert_eq!(
            conv.run()?.to_vec()?,
            [3.0, 7.0, 11.0, 15.0, 19.0, 23.0].repeat(9)
        );
        Ok(())
    });
}
