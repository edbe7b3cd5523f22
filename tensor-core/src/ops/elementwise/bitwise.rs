//! The bit operators and shifts, on integers of any width.

use super::binary::binary_ops;
use super::kernels::{Binary, Unary};
use super::unary::unary_ops;
use super::{combine, transform};
use crate::element::Integer;
use crate::error::Result;
use crate::ops::Holds;
use crate::prelude::*;
use crate::shape::Broadcast;

unary_ops! {
    /// `!x`, which flips every bit. For `bool` there is [`not`](super::not).
    bitwise_not, BitwiseNot<I: Integer> -> I = |x| !x;
}

binary_ops! {
    /// `a & b`. For `bool` there is [`and`](super::and).
    bitwise_and, BitwiseAnd<I: Integer> -> I = |a, b| a & b;
    /// `a | b`. For `bool` there is [`or`](super::or).
    bitwise_or, BitwiseOr<I: Integer> -> I = |a, b| a | b;
    /// `a ^ b`. For `bool` there is [`xor`](super::xor).
    bitwise_xor, BitwiseXor<I: Integer> -> I = |a, b| a ^ b;
    /// `a << b`. A count that is negative, or not below the type's bits, shifts every bit out.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let counts = Tensor::from_slice(&device, (3,), &[1u8, 7, 8])?;
    /// assert_eq!(ops::shift_left(&Tensor::scalar(&device, 3u8)?, &counts)?.to_vec()?, [6, 128, 0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    shift_left, ShiftLeft<I: Integer> -> I = |a, b| select(is_count(b), a << (b as u32), I::ZERO);
    /// `a >> b`, which keeps the sign. A count that is negative, or not below the type's bits, shifts
    /// every bit out.
    shift_right, ShiftRight<I: Integer> -> I = |a, b| select(is_count(b), a >> (b as u32), sign_bits(a));
}

/// Whether a shift by `count` leaves any bit. A kernel's own shifts mask their counts.
#[device_fn]
fn is_count<I: Integer>(count: I) -> bool {
    (count >= I::ZERO) & (count < (8 * size_of::<I>()) as I)
}

#[device_fn]
fn sign_bits<I: Integer>(x: I) -> I {
    select(x < I::ZERO, !I::ZERO, I::ZERO)
}
