//! A path tracer in everyday Rust: operators, enums, `Option` and iterators, over a tensor of structs.
//!
//! `cargo run --example path_tracer -- [output.png]`.

mod scene;
mod trace;
mod vector;

use std::error::Error;
use std::path::PathBuf;

use tensor_core::prelude::*;

use scene::{bytes, render, scene};
use trace::Camera;

fn main() -> Result<(), Box<dyn Error>> {
    let output = std::env::args_os()
        .nth(1)
        .map_or_else(|| std::env::temp_dir().join("spheres.png"), PathBuf::from);
    let scene = scene();

    let device = Device::auto()?;
    let camera = Camera {
        width: 256,
        height: 144,
        // The CPU device is an interpreter.
        samples: if device.is_cpu() { 2 } else { 16 },
    };
    let Camera { width, height, .. } = camera;
    let spheres = Tensor::from_slice(&device, (scene.len(),), &scene)?;
    let mut image = Tensor::zeros(&device, (height as usize, width as usize))?;
    render::launch(camera, &spheres, &mut image)?;
    let pixels = Vec::from_iter(image.to_vec()?.into_iter().map(bytes));
    image::save_buffer(
        &output,
        pixels.as_flattened(),
        width,
        height,
        image::ColorType::Rgb8,
    )
    .map_err(|error| format!("can't write {}: {error}", output.display()))?;

    // The host traces every seventh pixel. A GPU rounds a little differently, which now and then
    // sends a path that grazes a sphere another way.
    let checked = (0..).zip(&pixels).step_by(7);
    let differing = checked.clone().filter(|&(place, found)| {
        let expected = bytes(camera.pixel(&scene, place / width, place % width));
        found.iter().zip(expected).any(|(a, b)| a.abs_diff(b) > 1)
    });
    let differing = differing.count();
    assert!(
        differing <= checked.count() / 200,
        "the device and the host disagree on {differing} pixels"
    );
    println!(
        "traced {width} x {height} pixels on {device} into {}",
        output.display()
    );
    Ok(())
}
