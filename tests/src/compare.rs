//! Comparisons with an f64 reference: of a whole tensor, and of each element.

use tensor_core::numbers::Real;
use tensor_core::{ElementType, bf16, f16};

/// The L2 norm of the difference, over that of `expected`. NaN in either gives NaN.
pub fn relative_error<T: Copy + Into<f64>>(found: &[T], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    let difference: f64 = found
        .iter()
        .zip(expected)
        .map(|(&found, expected)| (found.into() - expected).powi(2))
        .sum();
    let size: f64 = expected.iter().map(|expected| expected * expected).sum();
    (difference / size.max(f64::MIN_POSITIVE)).sqrt()
}

/// Fails unless the relative error is at most `tolerance`.
#[track_caller]
pub fn assert_close<T: Copy + Into<f64>>(found: &[T], expected: &[f64], tolerance: f64) {
    let error = relative_error(found, expected);
    assert!(
        error <= tolerance,
        "the relative error is {error:e}, over {tolerance:e}"
    );
}

/// The most that one step in f32 is off by, relative to its result, even if it truncates as tensor
/// cores do. It is also the most that a unit in the last place can be.
pub const EPSILON: f64 = f32::EPSILON as f64;

/// One element's true value, and how far from it arithmetic in f32 may end up.
///
/// The bounds follow from the terms of that element alone, and from the accuracy that the kernel
/// language states. They hold for any order of summing, fused or not.
#[derive(Clone, Copy, Debug)]
pub struct Bounded {
    /// NaN and infinities must be matched exactly.
    pub value: f64,
    /// The largest distance from it that is allowed.
    pub error: f64,
}

impl Bounded {
    /// A value that is off by at most `steps` roundings of its own size.
    pub fn within(value: f64, steps: f64) -> Self {
        Self {
            value,
            error: steps * EPSILON * value.abs(),
        }
    }

    /// A sum of terms, each of which may be a rounded product.
    pub fn sum(terms: impl IntoIterator<Item = f64>) -> Self {
        Self::sum_in_tree(terms, usize::MAX)
    }

    /// As [`sum`](Self::sum), where no term passes through more than `depth` additions.
    pub fn sum_in_tree(terms: impl IntoIterator<Item = f64>, depth: usize) -> Self {
        let mut value = 0.0;
        let mut size = 0.0;
        let mut count = 0;
        for term in terms {
            value += term;
            size += term.abs();
            count += 1;
        }
        Self {
            value,
            error: (count.min(depth) + 1) as f64 * EPSILON * size,
        }
    }

    /// After an exact `term` is added.
    pub fn plus(self, term: f64) -> Self {
        let error = self.error + EPSILON * (self.value.abs() + term.abs());
        Self {
            value: self.value + term,
            error,
        }
    }

    /// After an exactly rounded division.
    pub fn over(self, divisor: f64) -> Self {
        Self::within(self.value / divisor, 1.0).widened(self.error / divisor.abs())
    }

    /// With room for `error` more.
    pub fn widened(self, error: f64) -> Self {
        Self {
            error: self.error + error,
            ..self
        }
    }

    /// After rounding to `F`, which may overflow. A GPU may flush a subnormal f32.
    pub fn stored_as<F: Real>(self) -> Self {
        let stored = f64::from(F::from_f32(self.value as f32).to_f32());
        if !stored.is_finite() {
            return Self {
                value: stored,
                error: 0.0,
            };
        }
        let flushed = 2.0 * f64::from(f32::MIN_POSITIVE);
        let (unit, least) = match F::TYPE {
            ElementType::F16 => (f16::EPSILON.to_f64(), f16::MIN_POSITIVE_SUBNORMAL.to_f64()),
            ElementType::BF16 => (bf16::EPSILON.to_f64(), flushed),
            _ => (EPSILON, flushed),
        };
        self.widened((unit * (self.value.abs() + self.error)).max(least) / 2.0)
    }

    fn admits(self, found: f64) -> bool {
        if self.value.is_finite() {
            assert!(self.error.is_finite(), "{self:?} admits anything");
            (found - self.value).abs() <= self.error
        } else {
            found == self.value || found.is_nan() && self.value.is_nan()
        }
    }
}

/// Fails unless every element is within its own bound, and the rounding to `F`.
#[track_caller]
pub fn assert_each_within<F: Real>(found: &[F], expected: &[Bounded]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    for (place, (found, expected)) in found.iter().zip(expected).enumerate() {
        let found = f64::from(found.to_f32());
        let expected = expected.stored_as::<F>();
        assert!(
            expected.admits(found),
            "element {place} is {found:e}, not within {:e} of {:e}",
            expected.error,
            expected.value
        );
    }
}
