//! How a quantised matrix lies on a device.
//!
//! Every format is cut into runs of 32 weights. A weight's integer, made unsigned by adding the
//! format's [`zero`], is its *code*. The codes of a run take [`Format::BITS`] words:
//!
//! | Bits | Byte `i` of the run holds |
//! | --- | --- |
//! | 8 | Code `i` |
//! | 4 | Code `i`, and above it code `16 + i` |
//! | 6 | Code `i`, and above it two bits of one of the last eight codes |
//!
//! Each word is stored rotated left by [`TURN`], so that its first byte is at the top of a float's
//! mantissa.

use super::format::{Format, Kind};
use crate::error::Result;
use crate::prelude::{Device, Fixed, Line, Scatter, Tensor, Tensors, device_fn, f16};

/// The number of weights in a run.
pub const RUN: usize = 32;

/// How far each word is rotated.
pub(super) const TURN: u32 = 15;

/// The number of runs in a block of a K format.
pub(super) const RUNS_IN_K: u32 = 8;

type Plane<E> = Tensor<E, (usize, usize)>;

/// Rows of lines of `L` words. The fixed extent tells a kernel that each line is aligned.
type Lines<const L: usize> = (usize, usize, Fixed<L>);

/// The tensors of a matrix. Each has a row for each of its rows, and is empty if the format has no
/// use for it.
#[derive(Tensors)]
pub struct Planes {
    /// The first four words of each run, or all eight.
    pub(super) values: Tensor<u32, Lines<4>>,
    /// The last two words of each run of six.
    pub(super) rest: Tensor<u32, Lines<2>>,
    /// For each run an `f16`. For `Q4_K` it is a scale and a minimum, and for `Q6_K` two signed
    /// scales, of a byte each.
    pub(super) scales: Plane<u16>,
    /// For each block of a K format, the `f16`s that its scales and minima are multiplied by.
    pub(super) factors: Plane<u32>,
}

impl Planes {
    /// Room for rows of `width` weights, which is whole blocks.
    pub(crate) fn unwritten(
        device: &Device,
        kind: Kind,
        rows: usize,
        width: usize,
    ) -> Result<Self> {
        let runs = width / RUN;
        let (lines, pairs, blocks) = match kind {
            Kind::Q8_0 => (2 * runs, 0, 0),
            Kind::Q4_0 => (runs, 0, 0),
            Kind::Q4_K => (runs, 0, width / kind.block()),
            Kind::Q6_K => (runs, runs, width / kind.block()),
        };
        Ok(Self {
            values: Tensor::unwritten(device, (rows, lines, Fixed))?,
            rest: Tensor::unwritten(device, (rows, pairs, Fixed))?,
            scales: Tensor::unwritten(device, (rows, runs))?,
            factors: Tensor::unwritten(device, (rows, blocks))?,
        })
    }

    pub(super) fn device(&self) -> &Device {
        self.values.device()
    }

    pub(super) fn width(&self) -> usize {
        self.scales.shape().1 * RUN
    }

    pub(super) fn bytes(&self) -> usize {
        self.values.storage.bytes()
            + self.rest.storage.bytes()
            + self.scales.storage.bytes()
            + self.factors.storage.bytes()
    }
}

#[device_fn]
impl Planes {
    /// Weights `4 * line` to `4 * line + 3` of a row.
    pub(super) fn four<Q: Format>(&self, row: u32, line: u32) -> Line<f32, 4> {
        let codes = self.codes::<Q>(row, line);
        let scaling = self.scaling::<Q>(row, 4 * line);
        Line::from_array(std::array::from_fn(|i| {
            scaling.weight::<Q>(codes >> (8 * i) & 0xff)
        }))
    }

    pub(crate) fn one<Q: Format>(&self, row: u32, column: u32) -> f32 {
        let code = self.codes::<Q>(row, column / 4) >> (8 * (column % 4)) & 0xff;
        self.scaling::<Q>(row, column).weight::<Q>(code)
    }

    /// Codes `4 * line` to `4 * line + 3` of a row, a byte each.
    fn codes<Q: Format>(&self, row: u32, line: u32) -> u32 {
        let run = line / 8;
        let word = line % 8;
        if Q::BITS == 8 {
            self.values[(row, line / 4, line % 4)].rotate_right(TURN)
        } else if Q::BITS == 4 {
            let pairs = self.values[(row, run, word % 4)].rotate_right(TURN);
            pairs >> (word / 4 * 4) & 0x0f0f_0f0f
        } else if word < 6 {
            self.word_of_six(row, run, word).rotate_right(TURN) & 0x3f3f_3f3f
        } else {
            let words =
                std::array::from_fn(|i| self.word_of_six(row, run, word % 2 * 3 + i as u32));
            spare_bits(words).rotate_right(TURN)
        }
    }

    fn word_of_six(&self, row: u32, run: u32, word: u32) -> u32 {
        if word < 4 {
            self.values[(row, run, word % 4)]
        } else {
            self.rest[(row, run, word % 2)]
        }
    }

    fn scaling<Q: Format>(&self, row: u32, column: u32) -> Scaling {
        let run = column / 32;
        let factors = if Q::BLOCK > RUN {
            self.factors[(row, run / RUNS_IN_K)]
        } else {
            0
        };
        Scaling::new::<Q>(self.scales[(row, run)], factors, column / 16 % 2)
    }
}

/// What turns the codes of half a run into weights.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub scale: f32,
    pub minimum: f32,
}

#[device_fn]
impl Scaling {
    /// From a run's items of `scales` and `factors`. The products are exact.
    pub(super) fn new<Q: Format>(scales: u16, factors: u32, half: u32) -> Self {
        let factor = f16::from_bits(factors as u16) as f32;
        if Q::BLOCK == RUN {
            let scale = f16::from_bits(scales) as f32;
            Self {
                scale,
                minimum: 0.0,
            }
        } else if Q::BITS == 4 {
            Self {
                scale: factor * (scales as u32 & 0xff) as f32,
                minimum: f16::from_bits((factors >> 16) as u16) as f32
                    * (scales as u32 >> 8) as f32,
            }
        } else {
            let scale = factor * (scales as u32 >> (8 * half)) as i8 as f32;
            Self {
                scale,
                minimum: 0.0,
            }
        }
    }

    fn weight<Q: Format>(self, code: u32) -> f32 {
        self.apply::<Q>((code as i32 - zero::<Q>()) as f32)
    }

    pub(super) fn apply<Q: Format>(self, integer: f32) -> f32 {
        let scaled = self.scale * integer;
        if has_minimum::<Q>() {
            scaled - self.minimum
        } else {
            scaled
        }
    }
}

#[device_fn]
pub(super) fn has_minimum<Q: Format>() -> bool {
    Q::BLOCK > RUN && Q::BITS == 4
}

/// The code of the integer 0.
#[device_fn]
pub(super) fn zero<Q: Format>() -> i32 {
    if has_minimum::<Q>() {
        0
    } else {
        1 << (Q::BITS - 1)
    }
}

/// The stored word of four codes of 6 bits, from the top two bits of each byte of three others.
#[device_fn]
pub(super) fn spare_bits(words: [u32; 3]) -> u32 {
    let tops = 0xc0c0_c0c0u32.rotate_left(TURN);
    (words[0] & tops).rotate_right(6)
        | (words[1] & tops).rotate_right(4)
        | (words[2] & tops).rotate_right(2)
}

/// The stored words of a run with these codes. Those past `Q::BITS` are zero.
#[device_fn]
pub(super) fn pack<Q: Format>(codes: [u32; RUN]) -> [u32; 8] {
    let mut words = [0u32; 8];
    #[unroll]
    for i in 0..RUN as u32 {
        let shift = 8 * (i % 4);
        if i < 4 * Q::BITS {
            words[i / 4] |= codes[i] << shift;
        } else if Q::BITS == 4 {
            words[i / 4 % 4] |= codes[i] << (shift + 4);
        } else {
            #[unroll]
            for part in 0..3u32 {
                words[i / 4 % 2 * 3 + part] |= (codes[i] >> (2 * part) & 3) << (shift + 6);
            }
        }
    }
    words.map(|word| word.rotate_left(TURN))
}

/// Writes the words of a run that belong in `values`.
#[device_fn]
pub(super) fn store<Q: Format>(
    values: &mut Scatter<u32, (usize, usize, Fixed<4>)>,
    row: u32,
    run: u32,
    words: [u32; 8],
) {
    let [a, b, c, d, e, f, g, h] = words;
    if Q::BITS == 8 {
        values.write_line((row, 2 * run, 0), Line::from_array([a, b, c, d]));
        values.write_line((row, 2 * run + 1, 0), Line::from_array([e, f, g, h]));
    } else {
        values.write_line((row, run, 0), Line::from_array([a, b, c, d]));
    }
}
