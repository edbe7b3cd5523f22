//! Host tensors, and conversions of their elements.

use tensor_core::io::{DataType, HostTensor};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

fn doubles(values: &[f64]) -> HostTensor {
    let bytes = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    HostTensor::from_bytes("x", DataType::F64, &[values.len()], bytes).unwrap()
}

fn longs(values: &[i64]) -> HostTensor {
    let bytes = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    HostTensor::from_bytes("x", DataType::I64, &[values.len()], bytes).unwrap()
}

#[test]
fn floats_round_and_keep_infinities_and_nan() -> Result<()> {
    let found = doubles(&[0.1, -1e-60, f64::NEG_INFINITY, f64::NAN])
        .convert(DataType::F32)?
        .to_vec::<f32>()?;
    assert_eq!(found[..3], [0.1, -0.0, f32::NEG_INFINITY]);
    assert!(found[3].is_nan());
    let brain = HostTensor::from_slice("x", &[2], &[bf16::from_f32(1.5), bf16::from_bits(0xc2f7)])?;
    assert_eq!(
        brain.clone().convert(DataType::F32)?.to_vec::<f32>()?,
        [1.5, -123.5]
    );
    assert_eq!(
        brain.convert(DataType::F16)?.to_vec::<f16>()?,
        [1.5, -123.5].map(f16::from_f32)
    );
    Ok(())
}

#[test]
fn values_that_fit_convert_exactly() -> Result<()> {
    let ends = longs(&[i32::MIN.into(), i32::MAX.into()]);
    assert_eq!(
        ends.convert(DataType::I32)?.to_vec::<i32>()?,
        [i32::MIN, i32::MAX]
    );
    assert_eq!(
        longs(&[u32::MAX.into()])
            .convert(DataType::U32)?
            .to_vec::<u32>()?,
        [u32::MAX]
    );
    assert_eq!(
        longs(&[0, 1]).convert(DataType::Bool)?.to_vec::<bool>()?,
        [false, true]
    );
    assert_eq!(
        longs(&[1 << 24]).convert(DataType::F32)?.to_vec::<f32>()?,
        [16_777_216.0]
    );
    assert_eq!(
        doubles(&[-3.0]).convert(DataType::I8)?.to_vec::<i8>()?,
        [-3]
    );
    Ok(())
}

#[test]
fn a_value_that_does_not_fit_is_an_error_with_its_place() {
    let cases = [
        (longs(&[0, 1 << 31]), DataType::I32, "2147483648"),
        (longs(&[0, -1]), DataType::U32, "-1"),
        (longs(&[0, 2]), DataType::Bool, "2"),
        (longs(&[0, (1 << 24) + 1]), DataType::F32, "16777217"),
        (longs(&[0, i64::MAX]), DataType::F64, "9223372036854775807"),
        (longs(&[0, 70_000]), DataType::F16, "70000"),
        (doubles(&[0.0, 1e300]), DataType::F32, "1e300"),
        (doubles(&[0.0, 0.5]), DataType::I32, "0.5"),
        (doubles(&[0.0, f64::NAN]), DataType::I32, "NaN"),
        (doubles(&[0.0, f64::INFINITY]), DataType::U64, "inf"),
    ];
    for (tensor, target, expected) in cases {
        let result = tensor.convert(target);
        assert!(
            matches!(&result, Err(Error::Conversion { index: 1, value, .. }) if value == expected),
            "{result:?}"
        );
    }
}

#[test]
fn nothing_converts_unasked_and_shapes_are_checked() {
    let (device, x) = (
        Device::cpu(),
        HostTensor::from_slice("x", &[2], &[1.0f32, 2.0]).unwrap(),
    );
    let wide = doubles(&[1.0]).to_tensor::<f32, (usize,)>(&device);
    assert!(matches!(
        wide,
        Err(Error::NotConverted {
            expected: "f32",
            found: "f64",
            ..
        })
    ));
    assert!(matches!(
        x.to_tensor::<f32, (usize, usize)>(&device),
        Err(Error::TensorMismatch { .. })
    ));
    assert!(matches!(
        x.to_tensor::<f32, (Fixed<3>,)>(&device),
        Err(Error::TensorMismatch { .. })
    ));
    let bytes = |shape: &[usize], length| {
        HostTensor::from_bytes("x", DataType::F32, shape, vec![0; length])
    };
    assert!(matches!(
        bytes(&[3], 8),
        Err(Error::DataLength {
            expected: 3,
            found: 2,
            ..
        })
    ));
    assert!(matches!(bytes(&[3], 13), Err(Error::TensorMismatch { .. })));
    assert!(matches!(
        bytes(&[usize::MAX, 2, 0], 0),
        Err(Error::TooManyElements { .. })
    ));
}

#[test]
fn tensors_and_views_come_back_in_row_major_order() {
    on_every_device(|device| {
        let host = HostTensor::from_slice("x", &[2, 3], &[1u8, 2, 3, 4, 5, 6])?;
        let x = host.to_tensor::<u8, (usize, Fixed<3>)>(device)?;
        assert_eq!(HostTensor::from_tensor("x", &x)?, host);
        let transposed = HostTensor::from_tensor("x", &x.view().transpose::<0, 1>())?;
        assert_eq!(
            (transposed.shape(), transposed.as_bytes()),
            (&[3, 2][..], &[1, 4, 2, 5, 3, 6][..])
        );
        Ok(())
    });
}
