//! Quantised fields in a struct of weights.

use tensor_core::io::{Checkpoint, DataType, HostTensor, Load, Loader};
use tensor_core::prelude::*;
use tensor_core::quantized::{Q4_0, Q4_K, Q8_0, Quantized, WholeBlocks};
use tensor_core::{Error, Result};
use tests::{Random, shared_gpu};

use super::block_formats::encode;

dims!(Hidden = 64, Inner);
roles!(Up);

/// A model's choice between floats and a format.
trait Precision: Sized {
    type Matrix<Out: Dim, In: WholeBlocks<Self>, R: Role>: Load;
}

impl Precision for bf16 {
    type Matrix<Out: Dim, In: WholeBlocks<Self>, R: Role> = Tensor<bf16, (Out, In), R>;
}

impl Precision for Q8_0 {
    type Matrix<Out: Dim, In: WholeBlocks<Self>, R: Role> = Quantized<Self, (Out, In), R>;
}

impl Precision for Q4_0 {
    type Matrix<Out: Dim, In: WholeBlocks<Self>, R: Role> = Quantized<Self, (Out, In), R>;
}

#[derive(Load)]
struct Layer<W: Precision>
where
    Hidden: WholeBlocks<W>,
{
    up: W::Matrix<Inner, Hidden, Up>,
    down: W::Matrix<Hidden, Inner, Plain>,
}

fn checkpoint(values: &[f32], up: [usize; 2], down: [usize; 2]) -> Result<Checkpoint> {
    let tensor = |name, shape: [usize; 2]| {
        HostTensor::from_slice(name, &shape, &values[..shape[0] * shape[1]])
    };
    Checkpoint::new([
        tensor("up", up)?.convert(DataType::BF16)?,
        tensor("down", down)?.convert(DataType::F64)?,
    ])
}

fn mismatches<T>(result: Result<T>) -> Vec<String> {
    match result {
        Err(Error::Checkpoint { mismatches, .. }) => {
            mismatches.iter().map(ToString::to_string).collect()
        }
        other => panic!("{:?}", other.err()),
    }
}

#[test]
fn one_struct_holds_floats_or_a_format() -> Result<()> {
    let values = Random::new(1).floats(96 * 64);
    let rounded = Vec::from_iter(values.iter().map(|&x| bf16::from_f32(x).to_f32()));
    let file = checkpoint(&values, [96, 64], [64, 96])?;
    let device = Device::cpu();
    let floats: Layer<bf16> = Loader::new(&device, &file).load()?;
    assert_eq!(floats.down.shape(), (Hidden, Inner(96)));

    let layer: Layer<Q4_0> = Loader::new(&device, &file).convert().load()?;
    assert_eq!(layer.up.shape(), (Inner(96), Hidden));
    assert_eq!(layer.up.to_blocks()?, encode::<Q4_0>(&rounded));
    assert_eq!(layer.down.to_blocks()?, encode::<Q4_0>(&values));

    let generator = || Loader::from_fn(&device, |_, _| values.clone());
    let layer: Layer<Q8_0> = generator().dim(Inner(96)).load()?;
    assert_eq!(layer.up.to_blocks()?, encode::<Q8_0>(&values));
    assert_eq!(
        mismatches(generator().dim(Inner(40)).load::<Layer<Q8_0>>()),
        [
            "`down` is f32 [64, 40], but Q8_0 [Hidden = 64, Inner = 40], whose last extent is a multiple of 32, is needed"
        ]
    );
    Ok(())
}

#[test]
fn quantised_fields_are_checked_like_tensors() -> Result<()> {
    let device = Device::cpu();
    let file = checkpoint(&[0.0; 256 * 64], [32, 64], [64, 256])?;
    assert_eq!(
        mismatches(Loader::new(&device, &file).load::<Layer<Q8_0>>()),
        [
            "`up` is bf16 [32, 64], but Q8_0 [Inner = 32 as in `up`, Hidden = 64] is needed",
            "`down` is f64 [64, 256], but Q8_0 [Hidden = 64, Inner = 32 as in `up`] is needed"
        ]
    );
    let loader = Loader::new(&device, &file).prefix("down").convert();
    assert_eq!(
        mismatches(loader.load::<Quantized<Q4_K, (Hidden, usize)>>()),
        [
            "`down` is f64 [64, 256], but Q4_K [Hidden = 64, _], to which nothing converts, is needed"
        ]
    );
    Ok(())
}

#[test]
fn a_large_matrix_is_quantised_in_little_more_memory_than_it_keeps() -> Result<()> {
    if shared_gpu().is_none() {
        return Ok(());
    }
    // The floats take 16 MiB, and the blocks 2.25.
    let shape = [4096, 1024];
    let pattern = Random::new(2).floats(3 * 1024);
    let mut values = pattern.repeat(4096 / 3 + 1);
    values.truncate(4096 * 1024);
    let device = tests::open_gpu(Device::builder().memory_limit(12 << 20)).unwrap();
    let load = |values: &[f32]| -> Result<Quantized<Q4_0, (usize, usize)>> {
        let file = Checkpoint::new([HostTensor::from_slice("w", &shape, values)?])?;
        Loader::new(&device, &file).prefix("w").convert().load()
    };
    let blocks = load(&values)?.to_blocks()?;
    let expected = encode::<Q4_0>(&pattern).repeat(4096 / 3 + 1);
    assert!(blocks == expected[..4096 * 32 * 18]);

    values[3_000_001] = f32::NEG_INFINITY;
    let error = load(&values).unwrap_err();
    assert!(
        matches!(
            error,
            Error::Conversion {
                index: 3_000_001,
                ..
            }
        ),
        "{error}"
    );
    Ok(())
}
