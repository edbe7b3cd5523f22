//! Division and remainders, exactly rounded.
//!
//! The GPU's own quotient is only a first guess here. What it leaves over is small, so wrapping
//! integers give that exactly, and no fused multiply-add is needed.

use super::notation::{Bool, F32, I32, INFINITY, NORMAL, SIGN, U32, Var};
use crate::ir::BinaryOp;

const ONE: u32 = 1f32.to_bits();

/// A finite magnitude other than zero, as `mantissa * 2^(exponent - 150)`.
#[derive(Clone, Copy)]
pub struct Unpacked {
    /// From 2^23 up to 2^24.
    pub mantissa: U32,
    pub exponent: I32,
}

impl Unpacked {
    pub fn new(magnitude: U32) -> Self {
        let shift = magnitude.leading_zeros().max(8) - 8;
        let field = (magnitude >> 23).max(1);
        Self {
            mantissa: ((magnitude << shift) & (NORMAL - 1)) | NORMAL,
            exponent: (field - shift).cast(),
        }
    }

    /// The mantissa as a float from 1 up to 2.
    pub fn fraction(self) -> F32 {
        (self.mantissa + (ONE - NORMAL)).float()
    }

    /// The bits of a normal or infinite float. A mantissa of 2^24 carries into the exponent.
    pub fn bits(self) -> U32 {
        (((self.exponent - 1).cast::<u32>() << 23) + self.mantissa).min(INFINITY)
    }
}

/// Whether a magnitude is zero, infinity or NaN.
pub fn is_special(magnitude: U32) -> Bool {
    (magnitude - 1).ge(INFINITY - 1)
}

pub fn divide(x: F32, y: F32) -> F32 {
    let [a, b] = [x, y].map(|operand| Unpacked::new(operand.magnitude()));
    let is_less = a.mantissa.lt(b.mantissa);
    let dividend = is_less.select(a.mantissa << 24, a.mantissa << 23);
    let inverse = b.fraction().fast_recip();
    let scale = is_less.select(F32::from(16777216.0), 8388608.0);
    let guess = (a.fraction() * inverse * scale).cast::<u32>();
    let excess = (dividend - guess * b.mantissa).cast::<i32>();
    // This is one off only where the true quotient is all but whole, and then rounding mends it.
    let steps = (excess.cast::<f32>() * inverse * (1.0 / 8388608.0))
        .floor()
        .cast::<i32>();
    let floor = guess + steps.cast::<u32>();
    let divisor = b.mantissa.cast::<i32>();
    let rest = excess - steps * divisor;
    // A quotient of two mantissas is never halfway between two others.
    let mantissa = floor + (rest * 2).gt(divisor).cast::<u32>();
    let exponent = a.exponent - b.exponent + 127 - is_less.cast::<i32>();
    let bits = Var::new(
        "bits",
        Unpacked {
            mantissa,
            exponent: exponent.min(255),
        }
        .bits(),
    );
    let has_special = is_special(x.magnitude()) | is_special(y.magnitude());
    (has_special | exponent.lt(1)).then(|| {
        let floor = floor - rest.lt(0).cast::<u32>() + rest.ge(divisor).cast::<u32>();
        let is_inexact = !(rest.eq(0) | rest.eq(divisor));
        let tiny = subnormal((floor << 1) | is_inexact.cast::<u32>(), exponent);
        bits.set(has_special.select(special_quotient(x.magnitude(), y.magnitude()), tiny));
    });
    (bits.get() | ((x.bits() ^ y.bits()) & SIGN)).float()
}

/// Rounds a mantissa with a sticky bit after it, for an exponent below 1.
fn subnormal(sticky: U32, exponent: I32) -> U32 {
    let shift = (I32::from(2) - exponent).cast::<u32>().min(27);
    let half = (U32::from(1) << shift) >> 1;
    (sticky + (half - 1) + ((sticky >> shift) & 1)) >> shift
}

fn special_quotient(x: U32, y: U32) -> U32 {
    let is_nan = x.max(y).gt(INFINITY) | x.eq(y);
    is_nan.select(
        f32::NAN.to_bits().into(),
        x.gt(y).select(INFINITY.into(), 0),
    )
}

pub fn recip(x: F32) -> F32 {
    F32::from(1.0) / x
}

pub fn fast_recip(x: F32) -> F32 {
    F32::from(1.0).fast_div(x)
}

/// The GPU's own division. It multiplies by the reciprocal, which for a huge divisor would be
/// flushed to zero.
pub fn approximate(x: F32, y: F32) -> F32 {
    let scale = y.abs().gt(8.5e37).select(F32::from(0.25), 1.0);
    (x * scale).fast_div(y * scale)
}

/// Long division of the mantissas, a byte at a time.
pub fn remainder(x: F32, y: F32) -> F32 {
    let [a, b] = [x, y].map(F32::magnitude);
    let is_nan = a.ge(INFINITY) | b.gt(INFINITY) | b.lt(NORMAL);
    let result = Var::new("result", is_nan.select(f32::NAN.into(), x));
    (!is_nan & a.ge(b)).then(|| {
        let [dividend, divisor] = [a, b].map(|magnitude| (magnitude & (NORMAL - 1)) | NORMAL);
        let rest = Var::new("rest", dividend % divisor);
        let shift = (a >> 23) - (b >> 23);
        shift
            .binary::<u32, u32>(BinaryOp::DivCeil, 8.into())
            .times(|byte| {
                rest.set((rest.get() << (shift - byte * 8).min(8)) % divisor);
            });
        // The conversion is exact. Its exponent is moved by hand, lest a driver regroup two products.
        let fraction = rest.get().cast::<f32>().bits();
        let fraction = fraction
            .eq(0)
            .select(fraction, fraction - (23 << 23))
            .float();
        result.set((fraction * (b & INFINITY).float()).copysign(x));
    });
    result.get()
}
