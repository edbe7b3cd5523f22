//! Arithmetic on a 64-bit integer that is kept as two words. None of it branches.

use std::ops;

use crate::passes::maths::notation::{Bool, SIGN, U32};

const HALF_WORD: u32 = 0xffff;

#[derive(Clone, Copy)]
pub struct Pair {
    pub low: U32,
    pub high: U32,
}

impl From<U32> for Pair {
    fn from(low: U32) -> Self {
        let high = 0.into();
        Self { low, high }
    }
}

/// All ones if the top bit of `word` is set.
pub fn sign_of(word: U32) -> U32 {
    signed_shift(word, 31.into())
}

fn signed_shift(word: U32, count: U32) -> U32 {
    (word.bitcast::<i32>() >> count).bitcast()
}

/// The high word of a product, by halves.
fn high_product(a: U32, b: U32) -> U32 {
    let [a_low, b_low] = [a, b].map(|word| word & HALF_WORD);
    let [a_high, b_high] = [a, b].map(|word| word >> 16);
    let first = a_high * b_low + ((a_low * b_low) >> 16);
    let second = a_low * b_high + (first & HALF_WORD);
    a_high * b_high + (first >> 16) + (second >> 16)
}

impl ops::Add for Pair {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let low = self.low + other.low;
        let high = self.high + other.high + low.lt(self.low).cast::<u32>();
        Self { low, high }
    }
}

impl ops::Sub for Pair {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let low = self.low - other.low;
        let high = self.high - other.high - self.low.lt(other.low).cast::<u32>();
        Self { low, high }
    }
}

impl ops::Mul for Pair {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let low = self.low * other.low;
        let across = self.low * other.high + self.high * other.low;
        let high = high_product(self.low, other.low) + across;
        Self { low, high }
    }
}

impl Pair {
    /// Applies `combine` to the low words, and to the high ones.
    pub fn zip(self, other: Self, combine: impl Fn(U32, U32) -> U32) -> Self {
        let low = combine(self.low, other.low);
        let high = combine(self.high, other.high);
        Self { low, high }
    }

    pub fn choose(condition: Bool, then: Self, otherwise: Self) -> Self {
        then.zip(otherwise, |a, b| condition.select(a, b))
    }

    pub fn equals(self, other: Self) -> Bool {
        self.low.eq(other.low) & self.high.eq(other.high)
    }

    pub fn is_below(self, other: Self, is_signed: bool) -> Bool {
        let bias = if is_signed { SIGN } else { 0 };
        let tie = self.high.eq(other.high) & self.low.lt(other.low);
        (self.high ^ bias).lt(other.high ^ bias) | tie
    }

    /// Negated where `sign` is all ones, and unchanged where it is zero.
    pub fn with_sign(self, sign: U32) -> Self {
        let sign = Self {
            low: sign,
            high: sign,
        };
        self.zip(sign, |a, b| a ^ b) - sign
    }

    pub fn abs(self) -> Self {
        self.with_sign(sign_of(self.high))
    }

    /// `count` is below 64.
    pub fn shift_left(self, count: U32) -> Self {
        let within = count & 31;
        let low = self.low << within;
        // Two steps, since a word can't be shifted by 32.
        let carried = match within.known() {
            Some(0) => 0.into(),
            Some(within) => self.low >> (32 - within),
            None => (self.low >> 1) >> (within ^ 31),
        };
        let is_near = count.lt(32);
        Self {
            low: is_near.select(low, 0),
            high: is_near.select((self.high << within) | carried, low),
        }
    }

    /// `count` is below 64.
    pub fn shift_right(self, count: U32, is_signed: bool) -> Self {
        let within = count & 31;
        let (high, filling) = if is_signed {
            (signed_shift(self.high, within), sign_of(self.high))
        } else {
            (self.high >> within, 0.into())
        };
        let carried = match within.known() {
            Some(0) => 0.into(),
            Some(within) => self.high << (32 - within),
            None => (self.high << 1) << (within ^ 31),
        };
        let is_near = count.lt(32);
        Self {
            low: is_near.select((self.low >> within) | carried, high),
            high: is_near.select(high, filling),
        }
    }

    /// Rounds towards zero. The divisor is not zero.
    pub fn divide(self, divisor: Self, is_signed: bool) -> Self {
        if is_signed {
            let sign = sign_of(self.high ^ divisor.high);
            return self.abs().divide(divisor.abs(), false).with_sign(sign);
        }
        // A divisor of one word takes two steps of long division.
        let is_short = divisor.high.eq(0);
        let short = is_short.select(divisor.low, 1);
        let high = self.high / short;
        let rest = Self {
            low: self.low,
            high: self.high - high * short,
        };
        // A longer one is cut to its leading word, which gives a quotient that is at most one over.
        let zeros = divisor.high.leading_zeros() & 31;
        let leading = divisor.shift_left(zeros).high;
        let halved = self.shift_right(1.into(), false);
        let low =
            Self::choose(is_short, rest, halved).divide_by_word(is_short.select(short, leading));
        let under = (low >> (zeros ^ 31)).max(1) - 1;
        let is_exact = (self - Self::from(under) * divisor).is_below(divisor, false);
        let mended = under + (!is_exact).cast::<u32>();
        Self::choose(is_short, Self { low, high }, mended.into())
    }

    /// Knuth's algorithm D with digits of 16 bits, for a quotient that fits a word.
    fn divide_by_word(self, divisor: U32) -> U32 {
        let zeros = divisor.leading_zeros() & 31;
        // The bit is set already, unless this invocation is not meant to divide at all.
        let divisor = (divisor << zeros) | SIGN;
        let dividend = self.shift_left(zeros);
        let first = next_digit(dividend.high, dividend.low >> 16, divisor);
        let rest = ((dividend.high << 16) | (dividend.low >> 16)) - first * divisor;
        (first << 16) | next_digit(rest, dividend.low & HALF_WORD, divisor)
    }
}

/// `(rest * 2^16 + digit) / divisor`, where `rest` is below a divisor whose top bit is set.
fn next_digit(rest: U32, digit: U32, divisor: U32) -> U32 {
    let top = divisor >> 16;
    let mut guess = rest / top;
    // The guess is at most two over.
    for _ in 0..2 {
        let left = rest - guess * top;
        let is_over = (guess * (divisor & HALF_WORD)).gt((left << 16) | digit);
        guess = guess - (left.le(HALF_WORD) & is_over).cast::<u32>();
    }
    guess
}
