//! Reads a PNG or a JPEG as the network was trained to see it.

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, RgbImage};
use tensor_core::prelude::*;

use crate::exit::Result;
use crate::resnet::{Batch, Colours, Maps};

const SIZE: u32 = 224;
/// The part of a picture's shorter side that is kept.
const CROP: f64 = 0.95;
/// ImageNet's statistics, for red, green and blue.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

pub struct Picture(RgbImage);

fn decode(path: &str) -> ImageResult<RgbImage> {
    let mut decoder = ImageReader::open(path)?
        .with_guessed_format()?
        .into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture.into_rgb8())
}

impl Picture {
    /// A picture of 224 x 224 is used as it is. Of any other, the centre is scaled to that size.
    pub fn open(path: &str) -> Result<Self> {
        let picture = decode(path)
            .map_err(|error| format!("can't read `{path}` as a PNG or a JPEG: {error}"))?;
        let (width, height) = picture.dimensions();
        if (width, height) == (SIZE, SIZE) {
            return Ok(Self(picture));
        }
        let side = (f64::from(width.min(height)) * CROP).round() as u32;
        let centre = imageops::crop_imm(
            &picture,
            (width - side) / 2,
            (height - side) / 2,
            side,
            side,
        );
        Ok(Self(imageops::resize(
            &*centre,
            SIZE,
            SIZE,
            FilterType::CatmullRom,
        )))
    }

    pub fn to_tensor(&self, device: &Device) -> Result<Maps<Colours>> {
        let shape = (Batch(1), Colours, SIZE as usize, SIZE as usize);
        Ok(Tensor::from_fn(device, shape, |(_, colour, y, x)| {
            (f32::from(self.0[(x as u32, y as u32)][colour]) / 255.0 - MEAN[colour])
                / DEVIATION[colour]
        })?)
    }
}
