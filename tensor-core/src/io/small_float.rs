//! Floats narrower than f32, rounded once and straight from f64.
//!
//! `half` won't do for that: it rounds through f32, or drops an f64's low bits first.

/// A binary format with a sign, an exponent and a fraction, which has subnormal numbers.
#[derive(Clone, Copy)]
pub(super) struct SmallFloat {
    exponent_bits: u32,
    fraction_bits: u32,
    specials: Specials,
}

/// Which codes are not finite numbers.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The largest exponent holds the infinities and NaN.
    Ieee,
    /// All ones is NaN, with either sign.
    LastIsNan,
    /// Negative zero is NaN, and the exponent's bias is one more than usual.
    NegativeZeroIsNan,
    #[cfg(feature = "safetensors")]
    AllFinite,
}

const F64_FRACTION_BITS: u32 = 52;
const F64_BIAS: i32 = 1023;

/// Exact, which `powi` doesn't promise.
pub(super) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64_BIAS) as u64) << F64_FRACTION_BITS)
}

/// The floor of a normal number's binary logarithm.
pub(super) fn exponent_of(value: f64) -> i32 {
    (value.abs().to_bits() >> F64_FRACTION_BITS) as i32 - F64_BIAS
}

impl SmallFloat {
    pub const F16: Self = Self::new(5, 10, Specials::Ieee);
    pub const BF16: Self = Self::new(8, 7, Specials::Ieee);
    pub const E5M2: Self = Self::new(5, 2, Specials::Ieee);
    pub const E4M3: Self = Self::new(4, 3, Specials::LastIsNan);
    pub const E5M2_FNUZ: Self = Self::new(5, 2, Specials::NegativeZeroIsNan);
    pub const E4M3_FNUZ: Self = Self::new(4, 3, Specials::NegativeZeroIsNan);
    #[cfg(feature = "safetensors")]
    pub const E2M1: Self = Self::new(2, 1, Specials::AllFinite);

    const fn new(exponent_bits: u32, fraction_bits: u32, specials: Specials) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
            specials,
        }
    }

    fn sign_bit(self) -> u16 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn fraction_mask(self) -> u16 {
        (1 << self.fraction_bits) - 1
    }

    /// That of the smallest normal number.
    fn least_exponent(self) -> i32 {
        let usual = 2 - (1 << (self.exponent_bits - 1));
        usual - i32::from(self.specials == Specials::NegativeZeroIsNan)
    }

    /// The code of the largest finite number.
    fn largest(self) -> u16 {
        let all_ones = self.sign_bit() - 1;
        match self.specials {
            Specials::Ieee => all_ones - self.fraction_mask() - 1,
            Specials::LastIsNan => all_ones - 1,
            _ => all_ones,
        }
    }

    pub fn decode(self, code: u16) -> f64 {
        let unsigned = code & !self.sign_bit();
        let magnitude = match self.specials {
            Specials::NegativeZeroIsNan if code == self.sign_bit() => f64::NAN,
            Specials::Ieee if unsigned == self.largest() + 1 => f64::INFINITY,
            _ if unsigned > self.largest() => f64::NAN,
            _ => {
                // Subnormal numbers share the first normal binade's step.
                let binade = (unsigned >> self.fraction_bits).max(1) - 1;
                let steps = unsigned - (binade << self.fraction_bits);
                let exponent = self.least_exponent() + i32::from(binade);
                f64::from(steps) * power_of_two(exponent - self.fraction_bits as i32)
            }
        };
        if code == unsigned {
            magnitude
        } else {
            -magnitude
        }
    }

    /// The nearest number, with ties to even. It is `None` if a finite value overflows, or if the
    /// format lacks this infinity or NaN.
    pub fn encode(self, value: f64) -> Option<u16> {
        let unsigned = match self.specials {
            _ if value.is_finite() => self.round(value.abs())?,
            Specials::Ieee if value.is_infinite() => self.largest() + 1,
            Specials::Ieee => (self.largest() + 1) | 1 << (self.fraction_bits - 1),
            Specials::LastIsNan if value.is_nan() => self.largest() + 1,
            Specials::NegativeZeroIsNan if value.is_nan() => return Some(self.sign_bit()),
            _ => return None,
        };
        let has_sign = unsigned != 0 || self.specials != Specials::NegativeZeroIsNan;
        if value.is_sign_negative() && has_sign {
            Some(unsigned | self.sign_bit())
        } else {
            Some(unsigned)
        }
    }

    fn round(self, magnitude: f64) -> Option<u16> {
        let exponent = exponent_of(magnitude).max(self.least_exponent());
        // Scaling by a power of two is exact, so this is the only rounding.
        let scaled = magnitude * power_of_two(self.fraction_bits as i32 - exponent);
        let steps = scaled.round_ties_even() as u32;
        // Rounding up out of a binade carries into the exponent.
        let binade = (exponent - self.least_exponent()) as u32;
        let code = u16::try_from((binade << self.fraction_bits) + steps).ok()?;
        (code <= self.largest()).then_some(code)
    }
}
