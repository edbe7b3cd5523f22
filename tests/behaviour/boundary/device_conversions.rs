//! A loader converts floats on the device, to the bits and the errors that the host gives.

use std::fs::File;

use tensor_core::io::{
    Checkpoint, DataType, FileProblem, HostTensor, Loader, read_safetensors, write_safetensors,
};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Random, on_each_back_end, shared_gpu};

use super::problem;

fn load<E: Element>(device: &Device, tensor: &HostTensor) -> Result<HostTensor> {
    let file = Checkpoint::new([tensor.clone()])?;
    let loaded: Tensor<E, (usize,)> = Loader::new(device, &file).prefix("x").convert().load()?;
    HostTensor::from_tensor("x", &loaded)
}

fn assert_as_on_host<E: Element>(device: &Device, tensor: &HostTensor) {
    let expected = tensor.clone().convert(E::TYPE.into());
    assert_eq!(load::<E>(device, tensor), expected, "to {}", E::TYPE);
}

fn singles(bits: impl IntoIterator<Item = u32>) -> Result<HostTensor> {
    let values = Vec::from_iter(bits.into_iter().map(f32::from_bits));
    HostTensor::from_slice("x", &[values.len()], &values)
}

#[test]
fn floats_convert_to_the_same_bits_as_on_the_host() -> Result<()> {
    let every = |data_type, is_kept: &dyn Fn(u16) -> bool| {
        let codes = (0..=u16::MAX).map(|code| if is_kept(code) { code } else { 0 });
        let bytes = codes.flat_map(u16::to_le_bytes).collect();
        HostTensor::from_bytes("x", data_type, &[1 << 16], bytes)
    };
    let fits = |x: f32, limit: f32| !x.is_finite() || x.abs() < limit;
    let halves = every(DataType::F16, &|_| true)?;
    let brains = every(DataType::BF16, &|_| true)?;
    let small_brains = every(DataType::BF16, &|code| {
        fits(bf16::from_bits(code).to_f32(), 65520.0)
    })?;

    // Ties and their neighbours at every place, for every exponent.
    let mut random = Random::new(1);
    let bits = Vec::from_iter((0..1 << 16).map(|i: u32| {
        let tie = 1u32 << (12 + random.below(11));
        let fraction = (random.bits() as u32 & !(2 * tie - 1) | tie) - 1 + random.below(3) as u32;
        i << 23 | if i < 512 { 0 } else { fraction & 0x7f_ffff }
    }));
    let below = |limit| {
        let kept = |&bits: &u32| {
            if fits(f32::from_bits(bits), limit) {
                bits
            } else {
                0
            }
        };
        singles(bits.iter().map(kept))
    };
    on_each_back_end(|device| {
        assert_as_on_host::<f32>(device, &halves);
        assert_as_on_host::<bf16>(device, &halves);
        assert_as_on_host::<f32>(device, &brains);
        assert_as_on_host::<f16>(device, &small_brains);
        assert_as_on_host::<f16>(device, &below(65520.0)?);
        assert_as_on_host::<bf16>(device, &below(f32::from_bits(0x7f7f_8000))?);

        // The first that overflows is named, also where lines don't divide the length.
        assert_as_on_host::<f16>(device, &brains);
        assert_as_on_host::<bf16>(
            device,
            &singles([0x7f7f_7fff, 0, 0xff7f_8000, 0x7f7f_ffff])?,
        );
        assert_as_on_host::<f16>(
            device,
            &singles([65519.996, 65520.0, 1e9].map(f32::to_bits))?,
        );
        assert_as_on_host::<f16>(device, &singles([1.0, -0.0, 3.0].map(f32::to_bits))?);
        Ok(())
    });
    Ok(())
}

#[test]
fn pieces_of_a_long_tensor_land_in_their_places() -> Result<()> {
    let Some(device) = shared_gpu() else {
        return Ok(());
    };
    let mut values = Vec::from_iter((0..1_100_001).map(|i| (i % 2039) as f32));
    let loaded = load::<f16>(
        device,
        &HostTensor::from_slice("x", &[values.len()], &values)?,
    )?;
    let halves = loaded.to_vec::<f16>()?;
    assert!(
        halves
            .into_iter()
            .map(f16::to_f32)
            .eq(values.iter().copied())
    );

    values[1_099_999] = 1e5;
    let result = load::<f16>(
        device,
        &HostTensor::from_slice("x", &[values.len()], &values)?,
    );
    assert!(matches!(
        result,
        Err(Error::Conversion {
            index: 1_099_999,
            ..
        })
    ));
    Ok(())
}

#[test]
fn a_file_that_shrinks_after_it_is_opened_is_not_mapped() -> Result<(), Box<dyn std::error::Error>>
{
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("x.safetensors");
    write_safetensors(
        &path,
        [&HostTensor::from_slice("x", &[10_000], &[1.5f32; 10_000])?],
    )?;
    let file = read_safetensors(&path)?;
    let load = || {
        Loader::new(&Device::cpu(), &file)
            .prefix("x")
            .load::<Tensor<f32, (usize,)>>()
    };
    assert_eq!(load()?.to_vec()?, [1.5; 10_000]);

    File::options().write(true).open(&path)?.set_len(200)?;
    assert_eq!(problem(load()), FileProblem::Truncated);
    Ok(())
}
