//! Comparisons with an f64 reference.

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
