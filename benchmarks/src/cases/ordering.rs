//! Sorting and scans. The sizes are a length, or a number of rows and their length.

use tensor_core::Result;
use tensor_core::ops::Order;
use tensor_core::prelude::*;

use crate::data::input;
use crate::measure::{Outcome, measure};

fn rows_and_length(sizes: &[usize]) -> (usize, usize) {
    let (&len, rows) = sizes.split_last().expect("a case has sizes");
    (rows.iter().product(), len)
}

pub fn sort(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (rows, len) = rows_and_length(sizes);
    let (x, values) = input::<f32, _>(device, (rows, len), 1)?;
    let mut places = Vec::from_iter(0..rows * len);
    for row in places.chunks_mut(len) {
        // Adding zero makes the two zeros equal.
        row.sort_by(|&a, &b| (values.at(a) + 0.0).total_cmp(&(values.at(b) + 0.0)));
    }
    let call = || ops::sort(&x, Axis::<-1>, Order::Ascending);
    let mut outcome = measure(device, || Ok(call()?.0), |at| values.at(places[at]))?;

    // Neighbours in order are so close that samples of the values would miss a few strays.
    let indices = call()?.1.to_vec()?;
    let expected = places.iter().map(|place| (place % len) as u32);
    if !expected.eq(indices) {
        outcome.error = 1.0;
    }
    Ok(outcome)
}

pub fn cumsum(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (rows, len) = rows_and_length(sizes);
    let (x, values) = input::<f32, _>(device, (rows, len), 1)?;
    let mut sums = Vec::with_capacity(rows * len);
    for at in 0..rows * len {
        let before = if at % len == 0 { 0.0 } else { sums[at - 1] };
        sums.push(before + values.at(at));
    }
    measure(device, || ops::cumsum(&x, Axis::<-1>), |at| sums[at])
}
