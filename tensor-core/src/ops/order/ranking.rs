//! The order of numbers, as an order of their bits.
//!
//! Kernels see every element as the unsigned integer of its size, so one shader serves all the types
//! of that size in both directions. They move the bits as they are, and only compare by rank.

use super::Order;
use crate::element::{ElementType, Integer};
use crate::prelude::*;

/// Maps an element's bits, widened to `W`, to an integer that ascends in the wanted order.
#[derive(Clone, Copy, DeviceValue)]
pub struct Ranking<W> {
    /// The bits of a float's magnitude, or all those of an integer.
    magnitude: W,
    /// The largest magnitude that is not NaN.
    infinity: W,
    /// The rank of a zero, before the flip.
    zero: W,
    flip: W,
}

impl<W: Integer> Ranking<W> {
    pub fn new(element: ElementType, order: Order) -> Self {
        let all = u64::MAX >> (u64::BITS - element.bits());
        let sign = all / 2 + 1;
        let infinity = match element {
            ElementType::F16 => f16::INFINITY.to_bits().into(),
            ElementType::BF16 => bf16::INFINITY.to_bits().into(),
            ElementType::F32 => f32::INFINITY.to_bits().into(),
            ElementType::F64 => f64::INFINITY.to_bits(),
            _ => all,
        };
        let zero = if element.is_float() { sign } else { 0 };
        let ascending = if element.is_signed() { sign } else { 0 };
        let word = |bits: u64| W::from_stored(&bits.to_le_bytes()[..size_of::<W>()]);
        Self {
            magnitude: word(all - zero),
            infinity: word(infinity),
            zero: word(zero),
            flip: word(match order {
                Order::Ascending => ascending,
                Order::Descending => ascending ^ all,
            }),
        }
    }
}

/// Both zeros have one rank, and so do all NaNs, which count as greater than infinity.
#[device_fn]
pub fn rank<W: Integer>(ranking: Ranking<W>, bits: W) -> W {
    let magnitude = bits & ranking.magnitude;
    let number = ranking.zero + select(bits == magnitude, magnitude, W::ZERO - magnitude);
    let nan = ranking.zero | ranking.magnitude;
    select(magnitude > ranking.infinity, nan, number) ^ ranking.flip
}
