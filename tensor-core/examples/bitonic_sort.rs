//! Sorts in place with a bitonic network: a grid that no tensor has, and a `#[scatter]` output.
//!
//! Types can't show that each step's pairs are disjoint. `TENSOR_CORE_DEVICE=cpu` checks it.

use tensor_core::prelude::*;

/// Orders pairs of keys, each from the two halves of a run of `2 * half` keys.
#[kernel]
fn order_pairs<T: Number, P, N>(
    half: u32,
    mirrored: bool,
    #[each] pairs: (P,),
    #[scatter] keys: &mut Tensor<T, (N,)>,
) {
    let (pair,) = pairs.index();
    let (start, offset) = (pair / half * 2 * half, pair % half);
    let low = start + offset;
    let high = if mirrored {
        start + 2 * half - 1 - offset
    } else {
        low + half
    };
    // Keys past the end count as the largest, so they never move and any length works.
    if high < N && keys[high] < keys[low] {
        (keys[low], keys[high]) = (keys[high], keys[low]);
    }
}

fn sort<T: Number>(keys: &mut Tensor<T, (usize,)>) -> Result<(), tensor_core::Error> {
    let padded = keys.len().next_power_of_two();
    // Each round merges sorted runs of `1 << round` keys, two by two.
    for round in 0..padded.ilog2() {
        for step in (0..=round).rev() {
            order_pairs::launch(1 << step, step == round, (padded / 2,), keys)?;
        }
    }
    Ok(())
}

fn main() -> Result<(), tensor_core::Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let mut data: Vec<f32> = (0..5000).map(|i| (i as f32 * 12.9898).sin()).collect();

    let device = Device::auto()?;
    let mut keys = Tensor::from_slice(&device, (data.len(),), &data)?;
    sort(&mut keys)?;

    data.sort_by(f32::total_cmp);
    assert!(keys.to_vec()? == data, "the device and the host disagree");
    println!("sorted {} keys on {device}", data.len());
    Ok(())
}
