//! On constants a definition folds to its result, which Rust's own can be compared with.

use half::{bf16, f16};

use super::pair::Pair;
use super::{conversions, needs_pairs};
use crate::element::ElementType;
use crate::ir::testing::{buffer, kernel};
use crate::ir::{Space, Target, Type, Value};
use crate::passes::maths::notation::inline;

/// Values around each power of two that matters, and seeded ones of every length.
fn integers() -> Vec<u64> {
    let powers = [0, 15, 16, 31, 32, 47, 48, 63].map(|power| 1u64 << power);
    let edges = powers
        .iter()
        .flat_map(|&x| [x - 1, x, x + 1, !x, x | 0xffff]);
    let mut state = 1u64;
    let seeded = (0..40).map(|turn| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        state >> (turn * 3 % 64)
    });
    edges.chain(seeded).chain([u64::MAX]).collect()
}

fn folded(build: impl FnOnce() -> Pair) -> u64 {
    let [low, high] = inline(&mut kernel(), || {
        let pair = build();
        [pair.low, pair.high].map(|word| u64::from(word.known().unwrap()))
    });
    high << 32 | low
}

fn pair(x: u64) -> Pair {
    let [low, high] = [x, x >> 32].map(|word| (word as u32).into());
    Pair { low, high }
}

#[test]
fn pairs_multiply_and_divide_as_rust_does() {
    for x in integers() {
        for y in integers().into_iter().filter(|&y| y != 0) {
            assert_eq!(folded(|| pair(x) * pair(y)), x.wrapping_mul(y));
            assert_eq!(
                folded(|| pair(x).divide(pair(y), false)),
                x / y,
                "{x} / {y}"
            );
        }
    }
}

#[test]
fn a_first_guess_that_is_two_over_is_mended() {
    for y in [0x8000_ffff, 0x8001_fffe, 0xffff_ffff] {
        for x in (0..64).map(|step| (y << 32) - 1 - step * 0x0123_4567_89ab) {
            assert_eq!(
                folded(|| pair(x).divide(pair(y), false)),
                x / y,
                "{x} / {y}"
            );
        }
    }
}

fn converted(from: Type, bits: u64, to: ElementType) -> u64 {
    let mut ir = kernel();
    let value = ir.of_bits(from, bits);
    let result: Value = inline(&mut ir, || conversions::cast(value, from, to)).unwrap();
    ir.program.constant_lanes(result).unwrap()[0]
}

#[test]
fn conversions_round_once_and_saturate() {
    // Each lies just past a tie of `f32`.
    let past_ties = [(1 << 63) + (1 << 39) + 1, (1 << 40) + (1 << 16) + 1];
    for x in integers().into_iter().chain(past_ties) {
        let [unsigned, signed] = [x as f32, x.cast_signed() as f32];
        assert_eq!(
            converted(Type::U64, x, ElementType::F32),
            u64::from(unsigned.to_bits())
        );
        assert_eq!(
            converted(Type::I64, x, ElementType::F32),
            u64::from(signed.to_bits())
        );
        for float in [
            unsigned,
            -unsigned,
            unsigned * 0.75,
            f32::from_bits(x as u32),
        ] {
            let bits = float.to_bits().into();
            assert_eq!(converted(Type::F32, bits, ElementType::U64), float as u64);
            assert_eq!(
                converted(Type::F32, bits, ElementType::I64).cast_signed(),
                float as i64
            );
        }
    }
}

#[test]
fn a_value_just_past_a_tie_of_a_small_float_rounds_up() {
    let narrowed = |ty, bits, to| {
        let mut ir = kernel();
        let value = ir.of_bits(ty, bits);
        let odd = conversions::round_to_odd(&mut ir, value);
        let single = ir.cast(odd, ElementType::F32);
        let results = [value, single].map(|source| ir.cast(source, to));
        results.map(|result| f32::from_bits(ir.program.constant(result).unwrap()))
    };
    let past = 1.0 + f64::from(f16::EPSILON) / 2.0 + f64::EPSILON;
    let next = 1.0 + f16::EPSILON.to_f32();
    assert_eq!(
        narrowed(Type::F64, past.to_bits(), ElementType::F16),
        [next; 2]
    );
    let past = (1u64 << 60) + (1 << 52) + 1;
    let next = (1.0 + bf16::EPSILON.to_f32()) * (1u64 << 60) as f32;
    assert_eq!(narrowed(Type::U64, past, ElementType::BF16), [next; 2]);
    assert_eq!(
        narrowed(Type::I64, past.wrapping_neg(), ElementType::BF16),
        [-next; 2]
    );
}

#[test]
fn a_target_that_avoids_64_bits_keeps_them_only_beside_f64() {
    let native = Target {
        has_int64: true,
        has_float64: true,
        ..Target::PORTABLE
    };
    let avoiding = Target {
        avoids_int64: true,
        ..native
    };
    for (element, is_paired) in [(ElementType::U64, true), (ElementType::F64, false)] {
        let mut ir = kernel();
        buffer(&mut ir, "x", element, Space::Input);
        let program = ir.finish();
        assert_eq!(needs_pairs(&program, &avoiding), is_paired);
        assert!(!needs_pairs(&program, &native));
    }
}
