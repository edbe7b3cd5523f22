//! Moves weights between GGUF's blocks and a device's planes.

use super::format::{Format, Writable};
use super::planes::{Planes, RUN, RUNS_IN_K, TURN, pack, store};
use crate::background::Waiting;
use crate::error::{Result, reserve};
use crate::prelude::{Device, Line, Tensor, device_fn, kernel};

/// The most of a tensor that is on a device in two forms at once, unless one row is more.
pub(crate) const PIECE_BYTES: usize = 4 << 20;

/// A run's codes, and its items of the planes `scales` and `factors`.
struct Unpacked {
    codes: [u32; RUN],
    scales: u32,
    factors: u32,
}

#[device_fn]
fn byte(bytes: &Tensor<u8, (usize,)>, at: u32) -> u32 {
    bytes[at] as u32
}

#[device_fn]
fn two_bytes(bytes: &Tensor<u8, (usize,)>, at: u32) -> u32 {
    byte(bytes, at) | byte(bytes, at + 1) << 8
}

/// A block is its scale, and then signed bytes or pairs of codes that are 16 apart.
#[device_fn]
fn read_plain<Q: Format>(bytes: &Tensor<u8, (usize,)>, block: u32) -> Unpacked {
    let codes = std::array::from_fn(|i| {
        let i = i as u32;
        if Q::BITS == 8 {
            byte(bytes, block + 2 + i) ^ 0x80
        } else {
            byte(bytes, block + 2 + i % 16) >> (i / 16 * 4) & 0xf
        }
    });
    Unpacked {
        codes,
        scales: two_bytes(bytes, block),
        factors: 0,
    }
}

/// A block is two factors, 12 bytes of scales and minima, and 32 bytes for each two runs.
#[device_fn]
fn read_q4_k(bytes: &Tensor<u8, (usize,)>, block: u32, run: u32) -> Unpacked {
    let scale = byte(bytes, block + 4 + run % 4);
    let minimum = byte(bytes, block + 8 + run % 4);
    // The last four runs have their top bits above the first four's numbers.
    let lows = byte(bytes, block + 12 + run % 4);
    let scales = if run < 4 {
        scale & 0x3f | (minimum & 0x3f) << 8
    } else {
        lows & 0xf | scale >> 6 << 4 | (lows >> 4 | minimum >> 6 << 4) << 8
    };
    let pairs = block + 16 + run / 2 * 32;
    Unpacked {
        codes: std::array::from_fn(|i| byte(bytes, pairs + i as u32) >> (run % 2 * 4) & 0xf),
        scales,
        factors: two_bytes(bytes, block) | two_bytes(bytes, block + 2) << 16,
    }
}

/// A block is 128 bytes of low bits, 64 of high bits, 16 scales and a factor.
#[device_fn]
fn read_q6_k(bytes: &Tensor<u8, (usize,)>, block: u32, run: u32) -> Unpacked {
    let lows = block + run / 4 * 64 + run % 2 * 32;
    let highs = block + 128 + run / 4 * 32;
    let codes = std::array::from_fn(|i| {
        let low = byte(bytes, lows + i as u32) >> (run / 2 % 2 * 4) & 0xf;
        let high = byte(bytes, highs + i as u32) >> (run % 4 * 2) & 3;
        low | high << 4
    });
    Unpacked {
        codes,
        scales: two_bytes(bytes, block + 192 + 2 * run),
        factors: two_bytes(bytes, block + 208),
    }
}

#[kernel]
fn repack_blocks<Q: Format, Rows, Runs>(
    #[each] grid: (Rows, Runs),
    bytes: &Tensor<u8, (usize,)>,
    first_row: u32,
    #[scatter] planes: &mut Planes,
) {
    let (row, run) = grid.index();
    let run = run as u32;
    let block = (row as u32 * Runs + run) / (Q::BLOCK / RUN) as u32 * Q::BLOCK_BYTES as u32;
    let unpacked = if Q::BLOCK == RUN {
        read_plain::<Q>(bytes, block)
    } else if Q::BITS == 4 {
        read_q4_k(bytes, block, run % RUNS_IN_K)
    } else {
        read_q6_k(bytes, block, run % RUNS_IN_K)
    };

    let row = first_row + row as u32;
    let words = pack::<Q>(unpacked.codes);
    store::<Q>(&mut planes.values, row, run, words);
    planes.scales[(row, run)] = unpacked.scales as u16;
    if Q::BITS == 6 {
        planes
            .rest
            .write_line((row, run, 0), Line::from_array([words[4], words[5]]));
    }
    if Q::BLOCK > RUN && run.is_multiple_of(RUNS_IN_K) {
        planes.factors[(row, run / RUNS_IN_K)] = unpacked.factors;
    }
}

impl Planes {
    /// From the blocks of exactly `rows` rows.
    pub(crate) fn from_blocks<Q: Format>(
        device: &Device,
        rows: usize,
        width: usize,
        blocks: &[u8],
    ) -> Result<Self> {
        let mut planes = Self::unwritten(device, Q::KIND, rows, width)?;
        let row_bytes = Q::KIND.row_bytes(width).max(1);
        let step = (PIECE_BYTES / row_bytes).max(1);
        for (first_row, piece) in (0..rows).step_by(step).zip(blocks.chunks(step * row_bytes)) {
            let grid = (piece.len() / row_bytes, width / RUN);
            let bytes = Tensor::from_slice(device, (piece.len(),), piece)?;
            repack_blocks::<Q>::launch(grid, &bytes, first_row as u32, &mut planes)?;
        }
        Ok(planes)
    }

    pub(super) async fn to_blocks<Q: Writable>(&self, waiting: Waiting) -> Result<Vec<u8>> {
        let values = self.values.download(waiting).await?;
        let scales = self.scales.download(waiting).await?;
        let signs = if Q::BITS == 8 { 0x8080_8080 } else { 0 };
        let mut blocks = reserve(self.bytes())?;
        for (scale, words) in scales.iter().zip(values.chunks(Q::BITS as usize)) {
            blocks.extend(scale.to_le_bytes());
            for word in words {
                blocks.extend((word.rotate_right(TURN) ^ signs).to_le_bytes());
            }
        }
        Ok(blocks)
    }
}
