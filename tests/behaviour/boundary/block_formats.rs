//! GGUF's blocks in plain Rust: random ones, their weights, and the rules for rounding to them.

use tensor_core::f16;
use tensor_core::quantized::Format;
use tests::Random;

/// Where a block has its `f16`s.
fn scale_places(format: &str) -> &'static [usize] {
    match format {
        "Q4_K" => &[0, 2],
        "Q6_K" => &[208],
        _ => &[0],
    }
}

/// Blocks for `count` weights. Their scales have either sign, lie below 1, and are often subnormal.
pub fn random_blocks<Q: Format>(random: &mut Random, count: usize) -> Vec<u8> {
    let length = count / Q::BLOCK * Q::BLOCK_BYTES;
    let mut bytes = Vec::from_iter((0..length).map(|_| random.bits() as u8));
    for block in bytes.chunks_mut(Q::BLOCK_BYTES) {
        for place in scale_places(Q::NAME) {
            block[place + 1] &= random.pick(&[0x83, 0x9f, 0xb7]);
        }
    }
    bytes
}

fn weight(format: &str, block: &[u8], i: usize) -> f32 {
    let half = |at: usize| f16::from_le_bytes([block[at], block[at + 1]]).to_f32();
    let nibble = |at: usize, is_high: bool| {
        if is_high {
            block[at] / 16
        } else {
            block[at] % 16
        }
    };
    match format {
        "Q8_0" => half(0) * f32::from(block[2 + i] as i8),
        "Q4_0" => half(0) * (f32::from(nibble(2 + i % 16, i >= 16)) - 8.0),
        "Q4_K" => {
            let group = i / 32;
            let six_bits = |first: usize, is_high: bool| match group {
                0..4 => block[first + group] % 64,
                _ => nibble(8 + group, is_high) + block[first + group - 4] / 64 * 16,
            };
            let integer = nibble(16 + i / 64 * 32 + i % 32, group % 2 == 1);
            half(0) * f32::from(six_bits(4, false)) * f32::from(integer)
                - half(2) * f32::from(six_bits(8, true))
        }
        _ => {
            let low = nibble(i / 128 * 64 + i % 64, i % 128 >= 64);
            let high = (block[128 + i / 128 * 32 + i % 32] >> (i % 128 / 32 * 2)) % 4;
            half(208) * f32::from(block[192 + i / 16] as i8) * (f32::from(16 * high + low) - 32.0)
        }
    }
}

pub fn decode<Q: Format>(blocks: &[u8]) -> Vec<f32> {
    let weights = |block| (0..Q::BLOCK).map(move |i| weight(Q::NAME, block, i));
    blocks.chunks(Q::BLOCK_BYTES).flat_map(weights).collect()
}

/// For `Q8_0` and `Q4_0`.
pub fn encode<Q: Format>(values: &[f32]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for block in values.chunks(32) {
        let greater = |peak: f32, x: f32| if x.abs() > peak.abs() { x } else { peak };
        let peak = block.iter().copied().fold(block[0], greater);
        let scale = if Q::BITS == 8 {
            peak.abs() / 127.0
        } else {
            peak / -8.0
        };
        let inverse = if scale == 0.0 { 0.0 } else { 1.0 / scale };
        bytes.extend(f16::from_f32(scale).to_le_bytes());
        if Q::BITS == 8 {
            bytes.extend(block.iter().map(|x| (x * inverse).round() as i8 as u8));
        } else {
            let code = |i: usize| ((block[i] * inverse + 8.5) as u8).min(15);
            bytes.extend((0..16).map(|i| code(i) + 16 * code(16 + i)));
        }
    }
    bytes
}
