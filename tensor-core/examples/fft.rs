//! A Stockham FFT over a tensor of `Complex`, whose functions run on the host too.

use std::f32::consts::{PI, TAU};
use std::ops::{Add, Mul, Sub};

use tensor_core::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Complex {
    re: f32,
    im: f32,
}

#[device_fn(host)]
impl Complex {
    fn from_angle(angle: f32) -> Self {
        let (im, re) = angle.sin_cos();
        Self { re, im }
    }

    fn abs(self) -> f32 {
        self.re.hypot(self.im)
    }
}

#[device_fn(host)]
impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            re: self.re + other.re,
            im: self.im + other.im,
        }
    }
}

#[device_fn(host)]
impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            re: self.re - other.re,
            im: self.im - other.im,
        }
    }
}

#[device_fn(host)]
impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

/// Item `i` of the pass that merges transforms of length `span`, two by two.
#[device_fn(host)]
fn butterfly(x: &[Complex], span: usize, i: usize) -> Complex {
    let k = i % span;
    let even = i / (2 * span) * span + k;
    let turned = x[even + x.len() / 2] * Complex::from_angle(-PI * k as f32 / span as f32);
    if i & span == 0 {
        x[even] + turned
    } else {
        x[even] - turned
    }
}

#[kernel(requires(N.is_power_of_two()))]
fn pass<N>(span: usize, x: &Tensor<Complex, (N,)>, #[each] y: &mut Tensor<Complex, (N,)>) {
    let (i,) = y.index();
    y.write(butterfly(&x[..], span, i as usize));
}

fn spans(len: usize) -> impl Iterator<Item = usize> {
    (0..len.ilog2()).map(|level| 1 << level)
}

fn fft(x: &mut Tensor<Complex, (usize,)>) -> tensor_core::Result<()> {
    let mut y = Tensor::zeros(x.device(), x.shape())?;
    for span in spans(x.len()) {
        pass::launch(span, x, &mut y)?;
        std::mem::swap(x, &mut y);
    }
    Ok(())
}

fn fft_on_host(x: Vec<Complex>) -> Vec<Complex> {
    spans(x.len()).fold(x, |x, span| {
        (0..x.len()).map(|i| butterfly(&x, span, i)).collect()
    })
}

fn main() -> tensor_core::Result<()> {
    const LEN: usize = 4096;
    const TONES: [usize; 3] = [5, 440, 3001];
    let tone =
        |bin: usize, t: usize| Complex::from_angle(TAU * (bin * t % LEN) as f32 / LEN as f32);
    let signal =
        Vec::from_iter((0..LEN).map(|t| tone(TONES[0], t) + tone(TONES[1], t) - tone(TONES[2], t)));

    let device = Device::auto()?;
    let mut x = Tensor::from_slice(&device, (LEN,), &signal)?;
    fft(&mut x)?;
    let spectrum = x.to_vec()?;

    // A tone's bin holds `LEN`, and each of the 12 passes may round it once or twice.
    let tolerance = 24.0 * f32::EPSILON * LEN as f32;
    let mut pairs = spectrum.iter().zip(fft_on_host(signal));
    assert!(
        pairs.all(|(&found, expected)| (found - expected).abs() < tolerance),
        "the device and the host disagree"
    );
    let peaks = Vec::from_iter((0..LEN).filter(|&bin| spectrum[bin].abs() > tolerance));
    assert_eq!(peaks, TONES);
    println!("found the tones {peaks:?} in {LEN} samples on {device}");
    Ok(())
}
