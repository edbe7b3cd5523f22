//! Ops as methods and operators. They are the functions, so one device is enough.

use std::sync::Arc;

use tensor_core::numbers::Real;
use tensor_core::prelude::*;
use tensor_core::{Error, Result};

use super::array::{refusal, vector};

dims!(Batch, In = 2, Out = 1);
roles!(Hidden);

#[test]
fn tensors_and_views_have_the_ops_as_methods() -> Result<()> {
    let device = Device::cpu();
    let mut x = Tensor::from_slice(&device, (Batch(2), In), &[1.0, -2.0, -3.0, 4.0])?;
    let w = Tensor::from_slice(&device, (In, Out), &[10.0, 1.0])?;
    let y: Tensor<f32, (Batch, Out)> = x.relu()?.matmul(&w)?;
    assert_eq!(y.to_vec()?, [10.0, 4.0]);
    assert_eq!(x.transpose::<0, 1>().max(Axis::<1>)?.to_vec()?, [1.0, 4.0]);
    assert_eq!(x.at_mut::<0>(1)?.abs()?.sum(..)?.to_scalar()?, 7.0);
    let flipped = x.neg()?;
    assert_eq!(
        x.lt(&flipped)?.select(&flipped, &x)?.to_vec()?,
        [1.0, 2.0, 3.0, 4.0]
    );
    let shared = Arc::new(x.with_role(Hidden));
    let clamped: Tensor<f32, (Batch, In), Hidden> = shared.clamp(-1.0, 2.0)?;
    assert_eq!(clamped.to_vec()?, [1.0, -1.0, -1.0, 2.0]);
    Ok(())
}

#[test]
fn operators_take_tensors_views_and_numbers() -> Result<()> {
    let device = Device::cpu();
    let a = Tensor::from_slice(&device, (Batch(2), In), &[1.0, 2.0, 4.0, 8.0])?;
    let b = Tensor::from_slice(&device, (In,), &[2.0, 4.0])?;
    let sum: Tensor<f32, (Batch, In)> = (&b + &a)?;
    assert_eq!(sum.to_vec()?, [3.0, 6.0, 6.0, 12.0]);
    assert_eq!((sum - b.view())?.to_vec()?, a.to_vec()?);
    assert_eq!((a.at::<0>(1)? * &b)?.to_vec()?, [8.0, 32.0]);
    let borrowed = &a.view();
    assert_eq!((borrowed / (&b * 2.0)?)?.to_vec()?, [0.25, 0.25, 1.0, 1.0]);
    assert_eq!((((&b + 1.0)? / 2.0)? - 0.5)?.to_vec()?, [1.0, 2.0]);
    assert_eq!((1.0 - (8.0 / &b)?)?.to_vec()?, [-3.0, -1.0]);
    assert_eq!((1.0 + (3.0 * &b.view())?)?.to_vec()?, [7.0, 13.0]);
    assert!(refusal(&vector(&device, &[1, 2])? + &vector(&device, &[1, 2, 3])?).contains("`add`"));
    Ok(())
}

#[test]
fn a_literal_takes_the_type_of_the_elements() -> Result<()> {
    fn halved<F: Real, S: Shape>(x: &Tensor<F, S>) -> Result<Tensor<F, S>> {
        x / F::from_f32(2.0)
    }
    let device = Device::cpu();
    assert_eq!((&vector(&device, &[1u8, 7])? - 2)?.to_vec()?, [255, 5]);
    assert_eq!(
        (&vector(&device, &[1i64])? * (1 << 40))?.to_vec()?,
        [1 << 40]
    );
    assert_eq!((10 - &vector(&device, &[3u32])?)?.to_vec()?, [7]);
    // The number is more than an `f16` holds.
    let small = vector(&device, &[f16::from_f32(1024.0)])?;
    assert_eq!(
        (&small / 131_072.0)?.to_vec()?,
        [f16::from_f32(1.0 / 128.0)]
    );
    assert_eq!((0.5 * &halved(&small)?)?.to_vec()?, [f16::from_f32(256.0)]);
    Ok(())
}

#[test]
fn a_fault_names_the_line_of_the_operator() -> Result<()> {
    let x = vector(&Device::cpu(), &[0i32])?;
    let quotients = [
        (&x / &x, line!()),
        (&x / 0, line!()),
        (1 / &x, line!()),
        (x.div(&x), line!()),
    ];
    for (quotient, line) in quotients {
        match quotient.and_then(|quotient| quotient.to_vec()) {
            Err(Error::DivisionByZero { location, .. }) => {
                assert_eq!((location.file, location.line), (file!(), line))
            }
            other => panic!("{other:?}"),
        }
    }
    Ok(())
}
