//! Ops that sort, scan and move elements.

mod indexed;
mod moving;
mod scans;
mod sorting;

/// The flat places of each run along `axis` of a row-major tensor.
fn runs(extents: &[usize], axis: usize) -> Vec<Vec<usize>> {
    let outer: usize = extents[..axis].iter().product();
    let inner: usize = extents[axis + 1..].iter().product();
    let len = extents[axis];
    let run = |number: usize| {
        let first = number / inner * len * inner + number % inner;
        (0..len).map(|place| first + place * inner).collect()
    };
    (0..outer * inner).map(run).collect()
}
