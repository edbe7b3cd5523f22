//! Blurs a PNG: one invocation per pixel, with the pixel's four channels as one line.
//!
//! `cargo run --example blur -- [input.png [output.png]]`. Without an input it draws its own.

use std::error::Error;
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};

use tensor_core::prelude::*;

dims!(Height, Width, Rgba = 4);

/// A binomial approximation of a Gaussian. The weights of the whole window add up to 256.
const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];
const RADIUS: u32 = 2;

#[kernel]
fn blur<H, W>(image: &Tensor<Line<u8, 4>, (H, W, Rgba)>, #[each] blurred: &mut Tensor<Line<u8, 4>, (H, W, Rgba)>) {
    let (y, x, _) = blurred.index();
    let mut total = Line::splat(0u32);
    for down in 0..WEIGHTS.len() {
        for across in 0..WEIGHTS.len() {
            // Past the border, the nearest pixel stands in.
            let row = (y + down).saturating_sub(RADIUS).min(H - 1);
            let column = (x + across).saturating_sub(RADIUS).min(W - 1);
            total += image[(row, column, 0)].cast::<u32>() * (WEIGHTS[down] * WEIGHTS[across]).splat();
        }
    }
    blurred.write(((total + 128) / 256).cast());
}

#[derive(PartialEq)]
struct Image {
    height: usize,
    width: usize,
    rgba: Vec<u8>,
}

impl Image {
    fn from_fn(height: usize, width: usize, channel: impl Fn(usize, usize, usize) -> u8) -> Self {
        let rgba = (0..height * width * 4).map(|i| channel(i / 4 / width, i / 4 % width, i % 4)).collect();
        Self { height, width, rgba }
    }

    fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let file = File::open(path).map_err(|error| format!("can't open {}: {error}", path.display()))?;
        let mut decoder = png::Decoder::new(BufReader::new(file));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("the image is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        let (width, samples) = (frame.width as usize, frame.color_type.samples());
        let order = if samples == 2 { [0, 0, 0, 1] } else { [0, 1, 2, 3] };
        Ok(Self::from_fn(frame.height as usize, width, |y, x, c| bytes[(y * width + x) * samples + order[c]]))
    }

    fn write(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let file = File::create(path).map_err(|error| format!("can't create {}: {error}", path.display()))?;
        let mut encoder = png::Encoder::new(BufWriter::new(file), self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgba)?;
        Ok(writer.finish()?)
    }

    fn blurred_on_host(&self) -> Self {
        Self::from_fn(self.height, self.width, |y, x, channel| {
            let mut total = 128;
            for (down, across) in (0..25).map(|i| (i / 5, i % 5)) {
                let row = (y + down).saturating_sub(2).min(self.height - 1);
                let column = (x + across).saturating_sub(2).min(self.width - 1);
                total +=
                    u32::from(self.rgba[(row * self.width + column) * 4 + channel]) * WEIGHTS[down] * WEIGHTS[across];
            }
            (total / 256) as u8
        })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let image = match paths.next() {
        Some(path) => Image::read(&path)?,
        None => Image::from_fn(90, 150, |y, x, c| if c == 3 || (y / 10 + x / 10) % 3 == c { 255 } else { 0 }),
    };
    let output = paths.next().unwrap_or_else(|| std::env::temp_dir().join("blurred.png"));

    let device = Device::auto()?;
    let pixels = Tensor::from_slice(&device, (Height(image.height), Width(image.width), Rgba), &image.rgba)?;
    let mut blurred = Tensor::zeros(&device, pixels.shape())?;
    blur::launch(&pixels, &mut blurred)?;
    Image { rgba: blurred.to_vec()?, ..image }.write(&output)?;

    assert!(Image::read(&output)? == image.blurred_on_host(), "the device and the host disagree");
    println!("blurred {} x {} pixels on {device} into {}", image.width, image.height, output.display());
    Ok(())
}
