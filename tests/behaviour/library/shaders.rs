//! What the ops compile: how many shaders, and with which checks.

use tensor_core::Result;
use tensor_core::ops::Pool;
use tensor_core::prelude::*;
use tests::{gpu, take_compiled_shaders};

dims!(Batch, Seq, Head = 8);

#[test]
fn appending_to_a_cache_compiles_one_shader() -> Result<()> {
    let Some(device) = gpu() else { return Ok(()) };
    let mut cache = Tensor::<f16, _>::zeros(&device, (Batch(2), Seq(9), Head))?;
    take_compiled_shaders();
    for (start, count) in [(0, 4), (4, 1), (5, 1), (6, 3)] {
        let keys = Tensor::zeros(&device, (Batch(2), Seq(count), Head))?;
        cache
            .narrow_mut(Axis::<1>, start, Seq(count))?
            .copy_from(&keys)?;
    }
    assert_eq!(take_compiled_shaders().len(), 1);
    Ok(())
}

#[test]
fn shapes_of_any_rank_and_name_share_a_shader() -> Result<()> {
    fn double(device: &Device, shape: impl Shape) -> Result<()> {
        let x = Tensor::<f32, _>::zeros(device, shape)?;
        ops::add(&x, &x).map(drop)
    }
    let Some(device) = gpu() else { return Ok(()) };
    take_compiled_shaders();
    double(&device, (1024,))?;
    double(&device, (Batch(3), Seq(5), Head))?;
    double(&device, (2, 1, 7, 2))?;
    let shaders = take_compiled_shaders();
    assert!(
        matches!(&shaders[..], [only] if only.contains("array<vec4<f32>>") || only.contains("st.global.v4")),
        "{shaders:?}"
    );
    Ok(())
}

#[test]
fn only_a_gather_checks_its_indices() -> Result<()> {
    let Some(device) = gpu() else { return Ok(()) };
    let checked =
        || {
            Vec::from_iter(take_compiled_shaders().into_iter().filter(|shader| {
                shader.contains("rs_check") || shader.contains("atom.global.exch")
            }))
        };
    let x = Tensor::<f32, _>::ones(&device, (2, 3, 64, 64))?;
    ops::select(
        &ops::lt(&x, &x.at::<0>(0)?)?,
        &ops::relu(&x)?,
        &x.transpose::<2, 3>().contiguous()?,
    )?;
    ops::roll(&x, [1; 4], [0, 1, 2, 3].map(DynAxis::new))?;
    ops::sum(&x, Axis::<2>)?;
    ops::argmax(&x.view().reshape((x.len(),))?, Axis::<0>)?;
    Pool::max(&x, [3, 3]).run()?;
    assert_eq!(checked(), [""; 0]);
    ops::index_select(&x, Axis::<1>, &Tensor::<u32, _>::zeros(&device, (2,))?)?;
    assert_eq!(checked().len(), 1);
    Ok(())
}
