//! A fountain: a kernel moves particles, and a plain wgpu render pass draws them from the same buffer.
//!
//! `cargo run --example render -- [output.png]`. All frames go on one picture, like a long exposure.

mod canvas;
mod dots;
mod particles;

use std::collections::HashSet;
use std::error::Error;
use std::path::PathBuf;

use canvas::{Canvas, DOT_RADIUS, SIDE};
use image::RgbaImage;
use particles::{GRAVITY, Particles, State, advance};
use tensor_core::interop::{self, wgpu};
use tensor_core::prelude::*;

const PARTICLES: usize = 15;
const FRAMES: usize = 48;

/// They leave the middle of the bottom edge in a fan.
fn spray() -> Vec<[f32; 4]> {
    let angles =
        (0..PARTICLES).map(|particle| 0.5 * (particle as f32 / (PARTICLES - 1) as f32 - 0.5));
    let speeds = [14.5, 12.5, 10.5].into_iter().cycle();
    let (x, y) = (SIDE as f32 / 2.0, SIDE as f32);
    angles
        .zip(speeds)
        .map(|(angle, speed)| [x, y, speed * angle.sin(), -speed * angle.cos()])
        .collect()
}

fn render(adapter: &wgpu::Adapter) -> Result<RgbaImage, Box<dyn Error>> {
    // The program owns the wgpu device, and tensor-core is a guest on it.
    let (wgpu_device, queue) =
        pollster::block_on(adapter.request_device(&interop::device_descriptor(adapter)))?;
    let device = interop::device(adapter, &wgpu_device, &queue)?;
    let canvas = Canvas::new(&wgpu_device, &queue);

    let mut particles = Tensor::from_slice(
        &device,
        (Particles(PARTICLES), State),
        spray().as_flattened(),
    )?;
    let vertices = interop::lend(&particles)?;
    for _ in 0..FRAMES {
        advance::launch(&mut particles)?;
        // The launch must reach the queue before the pass that draws its result.
        device.flush()?;
        canvas.draw(&vertices, PARTICLES as u32);
    }
    // No tensor is read back, so nothing else would tell of a fault.
    device.check()?;
    canvas.picture()
}

/// The pixels whose centres are within `radius` of a particle, along both axes, in some frame.
fn covered_on_host(radius: f32) -> HashSet<(u32, u32)> {
    let around =
        |centre: f32| (0..SIDE).filter(move |&pixel| (pixel as f32 + 0.5 - centre).abs() < radius);
    let mut covered = HashSet::new();
    for [x, y, across, down] in spray() {
        for frame in (1..=FRAMES).map(|frame| frame as f32) {
            let (x, y) = (
                x + across * frame,
                y + down * frame + GRAVITY * frame * (frame - 1.0) / 2.0,
            );
            covered.extend(around(x).flat_map(|column| around(y).map(move |row| (column, row))));
        }
    }
    covered
}

fn main() -> Result<(), Box<dyn Error>> {
    let output = std::env::args_os()
        .nth(1)
        .map_or_else(|| std::env::temp_dir().join("fountain.png"), PathBuf::from);
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).map_err(
        |_| "this example renders with wgpu, which found no GPU; install a Vulkan, Metal or DirectX 12 driver",
    )?;
    let picture = render(&adapter)?;
    picture
        .save(&output)
        .map_err(|error| format!("can't write {}: {error}", output.display()))?;

    // Rounding decides the pixels at the very edge of a dot.
    let (surely, maybe) = (
        covered_on_host(DOT_RADIUS - 0.1),
        covered_on_host(DOT_RADIUS + 0.1),
    );
    let lit: HashSet<_> = picture
        .enumerate_pixels()
        .filter(|(.., pixel)| pixel[2] > 0)
        .map(|(x, y, _)| (x, y))
        .collect();
    assert!(
        lit.is_superset(&surely) && lit.is_subset(&maybe),
        "the device and the host disagree"
    );
    println!(
        "drew {FRAMES} frames on {} into {}",
        adapter.get_info().name,
        output.display()
    );
    Ok(())
}
