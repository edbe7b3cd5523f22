//! Rounds floats to `Q8_0` and `Q4_0`, operation for operation as GGUF's reference does.

use super::format::Writable;
use super::planes::{Planes, RUN, pack, store};
use crate::background::Waiting;
use crate::element::Real;
use crate::error::{Error, Result};
use crate::lang::exactly;
use crate::prelude::{Line, Tensor, View, device_fn, f16, kernel};

const SIGN: u32 = 1 << 31;
/// The least number that rounds to an infinite `f16`.
const OVERFLOW: f32 = 65520.0;

/// The first of the values that are greatest in size, as bits, and its place. NaN beats all.
#[device_fn]
fn peak(values: [f32; RUN]) -> (u32, u32) {
    let mut best = (values[0].to_bits(), 0);
    #[unroll]
    for i in 1..RUN as u32 {
        let bits = values[i].to_bits();
        if bits & !SIGN > best.0 & !SIGN {
            best = (bits, i);
        }
    }
    best
}

/// `misfit` gets the complement of the first place whose run has no scale, or stays zero.
#[kernel]
fn quantize_runs<Q: Writable, F: Real, Rows, Runs>(
    #[each] grid: (Rows, Runs),
    #[strided] x: &Tensor<F, (Rows, usize)>,
    first_row: u32,
    #[scatter] planes: &mut Planes,
    #[scatter] misfit: &mut Tensor<u32, ()>,
) {
    let (row, run) = grid.index();
    let row = row as u32;
    let run = run as u32;
    let lines: [Line<F, 4>; 8] = std::array::from_fn(|i| x.line::<4>((row, 8 * run + i as u32)));
    let values: [f32; RUN] = std::array::from_fn(|i| lines[i / 4][i % 4] as f32);

    let (peak, place) = peak(values);
    let size = f32::from_bits(peak & !SIGN);
    let step = if Q::BITS == 8 {
        size / 127.0
    } else {
        size / 8.0
    };
    if !size.is_finite() || step >= OVERFLOW {
        misfit.fetch_max((), !((row * Runs + run) * RUN as u32 + place));
    }
    // `Q4_0` sends the peak to -8. The sign is kept apart, since a GPU may drop that of a zero.
    let sign = if Q::BITS == 8 { 0 } else { !peak & SIGN };
    let inverse = if step < f32::MIN_POSITIVE {
        0.0
    } else {
        1.0 / step
    };
    let inverse = f32::from_bits(inverse.to_bits() | sign);
    let codes = values.map(|value| {
        if Q::BITS == 8 {
            (exactly(value * inverse).round() as i32 + 128) as u32
        } else {
            (exactly(value * inverse + 8.5) as u32).min(15)
        }
    });

    store::<Q>(&mut planes.values, first_row + row, run, pack::<Q>(codes));
    planes.scales[(first_row + row, run)] = (step as f16).to_bits() | (sign >> 16) as u16;
}

impl Planes {
    /// Fills the rows from `first_row` on, and waits to see that all values fit. An error calls the
    /// whole matrix `name`.
    pub(crate) async fn quantize<Q: Writable, F: Real>(
        &mut self,
        name: &str,
        first_row: usize,
        x: View<'_, F, (usize, usize)>,
        waiting: Waiting,
    ) -> Result<()> {
        let (rows, width) = x.shape();
        let mut misfit = Tensor::zeros(x.device(), ())?;
        quantize_runs::<Q>::launch((rows, width / RUN), &x, first_row as u32, self, &mut misfit)?;
        let index = match misfit.download(waiting).await?[0] {
            0 => return Ok(()),
            complement => !complement as usize,
        };
        let place = x.offset + index / width * x.strides[0] + index % width * x.strides[1];
        let value = x.storage.download::<F>(waiting).await?[place];
        Err(Error::Conversion {
            tensor: name.to_owned(),
            index: first_row * width + index,
            value: format!("{:?}", f64::from(value.to_f32())),
            target: Q::NAME,
        })
    }
}
