//! Passes every shader that a test generates through naga's validator and its back ends.
//!
//! A machine runs only one of them, so this is what speaks for Metal and DirectX.

use std::error::Error;

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// Fails the test that made `source` if any back end refuses it.
pub fn assert_translates(source: &str) {
    if let Err(error) = translate(source) {
        panic!("naga refuses this shader: {error:?}\n{source}");
    }
}

fn translate(source: &str) -> Result<(), Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(source)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    spv::write_vec(
        &module,
        &info,
        &spv::Options {
            lang_version: (1, 6),
            ..Default::default()
        },
        None,
    )?;
    // Only Vulkan devices offer `f64`, and no Metal device offers all 64-bit atomics.
    if ["wgpu_f64", "atomic<u64>", "atomic<i64>"]
        .iter()
        .any(|name| source.contains(name))
    {
        return Ok(());
    }
    msl::write_string(
        &module,
        &info,
        &msl::Options {
            lang_version: (3, 1),
            ..Default::default()
        },
        &Default::default(),
    )?;
    // naga's HLSL has no cooperative matrices at all, so no DirectX device offers fragments.
    if !source.contains("coop_mat") {
        let immediates_target = Some(hlsl::BindTarget::default());
        let options = hlsl::Options {
            shader_model: hlsl::ShaderModel::V6_2,
            immediates_target,
            ..Default::default()
        };
        hlsl::Writer::new(String::new(), &options, &Default::default())
            .write(&module, &info, None)?;
    }
    Ok(())
}
