//! Operations on integers.

use super::notation::{I32, U32, Var};

pub fn div_ceil(x: U32, divisor: U32) -> U32 {
    x / divisor + (!(x % divisor).eq(0)).cast::<u32>()
}

/// Vulkan leaves `%` of negative numbers undefined.
pub fn signed_remainder(x: I32, divisor: I32) -> I32 {
    x - x / divisor * divisor
}

/// Exponentiation by squaring.
pub fn pow(base: U32, exponent: U32) -> U32 {
    let product = Var::new("product", U32::from(1));
    let square = Var::new("square", base);
    (U32::from(32) - exponent.leading_zeros()).times(|bit| {
        let factor = square.get();
        product.set(product.get() * ((exponent >> bit) & 1).eq(1).select(factor, 1));
        square.set(factor * factor);
    });
    product.get()
}

pub fn signed_pow(base: I32, exponent: U32) -> I32 {
    pow(base.cast(), exponent).cast()
}
