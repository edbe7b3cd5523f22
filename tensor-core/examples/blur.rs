//! Blurs a PNG: one invocation per pixel, with the pixel's four channels as one line.
//!
//! `cargo run --example blur -- [input.png [output.png]]`. Without an input it draws its own.

use std::error::Error;
use std::path::{Path, PathBuf};

use image::{ColorType, RgbaImage};
use tensor_core::prelude::*;

dims!(Height, Width, Rgba = 4);

/// A binomial approximation of a Gaussian. The weights of the whole window add up to 256.
const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];
const RADIUS: u32 = 2;

#[kernel]
fn blur<H, W>(
    image: &Tensor<Line<u8, 4>, (H, W, Rgba)>,
    #[each] blurred: &mut Tensor<Line<u8, 4>, (H, W, Rgba)>,
) {
    let (y, x, _) = blurred.index();
    let mut total = Line::splat(0u32);
    for down in 0..WEIGHTS.len() {
        for across in 0..WEIGHTS.len() {
            // Past the border, the nearest pixel stands in.
            let row = (y + down).saturating_sub(RADIUS).min(H - 1);
            let column = (x + across).saturating_sub(RADIUS).min(W - 1);
            total +=
                image[(row, column, 0)].cast::<u32>() * (WEIGHTS[down] * WEIGHTS[across]).splat();
        }
    }
    blurred.write(((total + 128) / 256).cast());
}

fn blur_on_host(image: &RgbaImage) -> RgbaImage {
    RgbaImage::from_fn(image.width(), image.height(), |x, y| {
        let mut totals = [128; 4];
        for (down, across) in (0..25).map(|i| (i / 5, i % 5)) {
            let row = (y + down).saturating_sub(RADIUS).min(image.height() - 1);
            let column = (x + across).saturating_sub(RADIUS).min(image.width() - 1);
            for (total, channel) in totals.iter_mut().zip(image[(column, row)].0) {
                *total += u32::from(channel) * WEIGHTS[down as usize] * WEIGHTS[across as usize];
            }
        }
        totals.map(|total| (total / 256) as u8).into()
    })
}

fn read(path: &Path) -> Result<RgbaImage, String> {
    Ok(image::open(path)
        .map_err(|error| format!("can't read {}: {error}", path.display()))?
        .into_rgba8())
}

fn chequers(x: u32, y: u32) -> image::Rgba<u8> {
    if (x / 10 + y / 10).is_multiple_of(2) {
        [255, 200, 0, 255]
    } else {
        [0, 40, 120, 255]
    }
    .into()
}

fn main() -> Result<(), Box<dyn Error>> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let image = paths.next().map_or_else(
        || Ok(RgbaImage::from_fn(150, 90, chequers)),
        |path| read(&path),
    )?;
    let output = paths
        .next()
        .unwrap_or_else(|| std::env::temp_dir().join("blurred.png"));
    let (width, height) = image.dimensions();

    let device = Device::auto()?;
    let pixels = Tensor::from_slice(
        &device,
        (Height(height as usize), Width(width as usize), Rgba),
        image.as_raw(),
    )?;
    let mut blurred = Tensor::zeros(&device, pixels.shape())?;
    blur::launch(&pixels, &mut blurred)?;
    image::save_buffer(&output, &blurred.to_vec()?, width, height, ColorType::Rgba8)
        .map_err(|error| format!("can't write {}: {error}", output.display()))?;

    assert!(
        read(&output)? == blur_on_host(&image),
        "the device and the host disagree"
    );
    println!(
        "blurred {width} x {height} pixels on {device} into {}",
        output.display()
    );
    Ok(())
}
