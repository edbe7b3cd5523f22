//! Shuffles from inactive lanes, and code that needs subgroups of one size.

use tensor_core::prelude::*;
use tensor_core::{Error, Result, lang::subgroup_shuffle_down};
use tests::with_warnings;

use super::{assert_says, refusal, refusals, zeros};
use crate::language::marked_line;

fn line(mark: &str) -> u32 {
    marked_line(include_str!("subgroups.rs"), mark)
}

#[track_caller]
fn inactive_lane(error: &Error, mark: &str) -> (u32, u32) {
    let Error::InactiveLane {
        location,
        invocation,
        lane,
        ..
    } = *error
    else {
        panic!("{error}")
    };
    assert_eq!((location.file, location.line), (file!(), line(mark)));
    (invocation, lane)
}

#[kernel(workgroup = 32)]
fn from_the_first<N>(is_wrong: bool, #[tile(32)] y: &mut Tensor<f32, (N,)>) {
    let mut value = y[local_id()];
    if lane_id() > 0 || !is_wrong {
        value += subgroup_shuffle(value, 0); // left out
    }
    y[local_id()] = value;
}

#[kernel(workgroup = 3)]
fn from_the_next<N>(is_wrong: bool, #[tile(3)] y: &mut Tensor<f32, (N,)>) {
    let next = subgroup_shuffle_down(y[local_id()], 1); // past the end
    y[local_id()] = select(local_id() < 2 || is_wrong, next, 0.0);
}

#[test]
fn a_shuffle_from_an_inactive_lane_is_a_fault_once_it_is_stored() {
    let error = refusal(|device, wrong| from_the_first::launch(wrong, &mut zeros(device, 32)?));
    assert_eq!(inactive_lane(&error, "left out"), (1, 0));
    assert_says(&error, &["doesn't make the call"]);

    let error = refusal(|device, wrong| from_the_next::launch(wrong, &mut zeros(device, 3)?));
    assert_eq!(inactive_lane(&error, "past the end"), (2, 3));
    assert_says(&error, &["past the end of the workgroup"]);
}

#[kernel(workgroup = 4)]
fn among_positive<N>(#[tile(4)] y: &mut Tensor<f32, (N,)>) {
    let value = y[local_id()];
    if value > 0.0 {
        y[local_id()] = value + subgroup_shuffle_xor(value, 1); // by data
    }
}

#[test]
fn the_cpu_device_finds_one_that_depends_on_the_data() -> Result<()> {
    for optimize in [true, false] {
        let device = Device::builder().strict(true).optimize(optimize).cpu();
        let run = |data: [f32; 4]| {
            let mut y = Tensor::from_slice(&device, (4,), &data)?;
            among_positive::launch(&mut y).map(|()| y.to_vec())
        };
        let error = run([1.0, 2.0, 3.0, 0.0])?.unwrap_err();
        assert_eq!(inactive_lane(&error, "by data"), (2, 3));
        assert_eq!(run([1.0, 2.0, 0.0, 0.0])??, [3.0, 3.0, 0.0, 0.0]);
    }
    Ok(())
}

#[kernel(workgroup = 6)]
fn fold_down(#[tile(..)] y: &mut Tensor<f32, (Fixed<1>,)>) {
    let mut sum = local_id() as f32;
    for distance in [1, 2] {
        sum += subgroup_shuffle_down(sum, distance);
    }
    if local_id() == 0 {
        y[0] = sum;
    }
}

#[test]
fn rubbish_in_lanes_that_nobody_asks_is_no_fault() -> Result<()> {
    let mut y = Tensor::zeros(&Device::builder().strict(true).cpu(), (Fixed,))?;
    fold_down::launch(&mut y)?;
    assert_eq!(y.to_vec()?, [6.0]);
    Ok(())
}

#[kernel(workgroup = 32)]
fn butterfly<N, const IS_WRONG: bool>(#[tile(32)] y: &mut Tensor<f32, (N,)>) {
    let mut sum = y[local_id()];
    let mut mask = select(IS_WRONG, 16, subgroup_size().min(32) / 2);
    while mask > 0 {
        sum += subgroup_shuffle_xor(sum, mask); // mask
        mask /= 2;
    }
    y[local_id()] = sum;
}

#[kernel(workgroup = 32)]
fn softmax_like<N>(is_wrong: bool, #[tile(32)] y: &mut Tensor<f32, (N,)>) {
    let value = y[local_id()];
    if is_wrong {
        y[local_id()] = value / subgroup_sum(value); // total
    } else {
        y[local_id()] = value / workgroup_sum(value);
    }
}

#[test]
fn a_shuffle_or_a_total_that_takes_subgroups_to_be_32_is_a_warning() {
    let masks = refusals(|device, wrong| match wrong {
        true => butterfly::<true>::launch(&mut zeros(device, 32)?),
        false => butterfly::<false>::launch(&mut zeros(device, 32)?),
    });
    let totals = refusals(|device, wrong| softmax_like::launch(wrong, &mut zeros(device, 32)?));
    for (errors, mark, advice) in [
        (masks, "mask", "`subgroup_size()`"),
        (totals, "total", "use `workgroup_sum`"),
    ] {
        for error in errors {
            let place = format!("{}:{}", file!(), line(mark));
            assert_says(&error, &[&place, advice, "`allow(assumed_subgroup_size)`"]);
        }
    }
}

#[kernel(workgroup = 32)]
fn exchange<N>(is_wrong: bool, #[tile(32)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 32>::new();
    block[local_id()] = y[local_id()];
    if is_wrong {
        subgroup_barrier();
    } else {
        barrier();
    }
    y[local_id()] = block[local_id() ^ 16];
}

#[kernel(workgroup = 128)]
fn four_partials<N>(says_so: bool, #[tile(128)] y: &mut Tensor<f32, (N,)>) {
    assert!(!says_so || subgroup_size() == 32);
    let mut partials = Shared::<f32, 4>::new();
    let partial = subgroup_sum(y[local_id()]);
    if lane_id() == 0 {
        partials[subgroup_id()] = partial;
    }
    barrier();
    y[local_id()] = partials.iter().sum();
}

#[test]
fn what_would_fault_at_another_size_is_a_warning_and_at_this_one_a_fault() -> Result<()> {
    type Launch = fn(&mut Tensor<f32, (usize,)>) -> Result<()>;
    let logged = |size, launch: Launch| {
        let device = Device::builder().strict(false).cpu_subgroup_size(size);
        let mut y = zeros(&device.cpu(), 128)?;
        let (launched, log) = with_warnings(|| launch(&mut y));
        launched.map(|()| (y.to_vec().is_ok(), log.join("\n")))
    };
    let (is_ok, log) = logged(32, |y| exchange::launch(true, y))?;
    assert!(
        is_ok && log.contains("with subgroups of 8, there is a data race"),
        "{log}"
    );
    let (is_ok, log) = logged(8, |y| exchange::launch(true, y))?;
    assert!(
        !is_ok && log.contains("in place of `subgroup_barrier()`"),
        "{log}"
    );
    assert_eq!(
        logged(32, |y| exchange::launch(false, y))?,
        (true, String::new())
    );

    let (is_ok, log) = logged(32, |y| four_partials::launch(false, y))?;
    assert!(
        is_ok && log.contains("index 4 is out of range for `partials`"),
        "{log}"
    );
    assert_eq!(
        logged(32, |y| four_partials::launch(true, y))?,
        (true, String::new())
    );
    Ok(())
}
