//! The CPU device finds races and reads of unwritten shared memory, and prints.

use tensor_core::prelude::*;
use tensor_core::{Error, RacingAccess, Result};

use super::{marked_line, vector};

fn line(mark: &str) -> u32 {
    marked_line(include_str!("races.rs"), mark)
}

/// Checks the lines of a race, and gives its two accesses.
#[track_caller]
fn race(result: Result<Vec<u32>>, name: &str, marks: [&str; 2]) -> [RacingAccess; 2] {
    let Err(Error::Race {
        target,
        first,
        second,
        ..
    }) = result
    else {
        panic!("no race: {result:?}")
    };
    assert!(target.ends_with(&format!("`{name}`")), "{target}");
    assert_eq!([first.location.line, second.location.line], marks.map(line));
    assert_ne!(
        (first.workgroup, first.invocation),
        (second.workgroup, second.invocation)
    );
    [first, second]
}

#[kernel(workgroup = 64)]
fn reverse_twice<N>(skipped: u32, #[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let mut block = Shared::<u32, 64>::new();
    let mut value = local_id();
    for _ in 0..2 {
        block[local_id()] = value; // fill
        if skipped != 1 {
            barrier();
        }
        value = block[63 - local_id()]; // mirror
        if skipped != 2 {
            barrier();
        }
    }
    y[local_id()] = value;
}

#[test]
fn a_missing_barrier_is_reported_with_both_lines() -> Result<()> {
    let run = |skipped| {
        let mut y = Tensor::zeros(&Device::cpu(), (128,))?;
        reverse_twice::launch(skipped, &mut y)?;
        y.to_vec()
    };
    assert!(run(0)?.into_iter().eq((0..64).chain(0..64)));
    let [write, read] = race(run(1), "block", ["fill", "mirror"]);
    assert_eq!(
        (
            write.writes,
            read.writes,
            write.invocation + read.invocation
        ),
        (true, false, 63)
    );
    let [read, write] = race(run(2), "block", ["mirror", "fill"]);
    assert_eq!((write.writes, read.writes), (true, false));
    Ok(())
}

#[kernel(workgroup = 2)]
fn count<N>(how: u32, #[each] x: &Tensor<u32, (N,)>, #[scatter] bins: &mut Tensor<u32, (usize,)>) {
    let (bin, (i,)) = (x.read(), x.index());
    if how == 0 || how == 1 && i == 0 {
        bins.fetch_add(bin, 1); // atomic
    } else {
        bins[bin] += 1; // plain
    }
}

#[test]
fn a_race_on_a_scatter_tensor_is_found_within_and_across_workgroups() -> Result<()> {
    let device = Device::cpu();
    let run = |how, data: &[u32]| {
        let mut bins = Tensor::zeros(&device, (4,))?;
        count::launch(how, &vector(&device, data)?, &mut bins)?;
        bins.to_vec()
    };
    assert_eq!(
        (run(0, &[1, 1, 3, 1])?, run(2, &[3, 1, 0])?),
        (vec![0, 3, 0, 1], vec![1, 1, 0, 1])
    );
    let [first, second] = race(run(2, &[1, 1]), "bins", ["plain", "plain"]);
    assert_eq!((first.workgroup, second.workgroup), (0, 0));
    let [first, second] = race(run(2, &[0, 1, 2, 3, 1]), "bins", ["plain", "plain"]);
    assert_eq!(
        [
            first.workgroup,
            first.invocation,
            second.workgroup,
            second.invocation
        ],
        [0, 1, 2, 0]
    );
    race(run(1, &[1, 0, 1]), "bins", ["atomic", "plain"]);
    Ok(())
}

#[kernel(workgroup = 8, allow(data_race, unwritten_tile))]
fn crowd<N>(#[tile(8)] y: &mut Tensor<u32, (N,)>) {
    y[local_id() / 2] = local_id(); // crowd
}

#[test]
fn two_writers_in_a_tile_are_a_race() -> Result<()> {
    let mut y = Tensor::zeros(&Device::cpu(), (8,))?;
    crowd::launch(&mut y)?;
    assert_eq!(
        race(y.to_vec(), "y", ["crowd", "crowd"]).map(|access| access.invocation),
        [0, 1]
    );
    Ok(())
}

#[kernel(workgroup = 32)]
fn assumes_32_lanes<N>(#[tile(32)] y: &mut Tensor<u32, (N,)>) {
    let mut block = Shared::<u32, 32>::new();
    block[local_id()] = 1; // own lane
    subgroup_barrier();
    y[local_id()] = block[local_id() ^ 16]; // far lane
}

#[test]
fn a_smaller_subgroup_shows_an_assumed_size() -> Result<()> {
    let run = |size| {
        let mut y = Tensor::zeros(&Device::builder().cpu_subgroup_size(size).cpu(), (32,))?;
        assumes_32_lanes::launch(&mut y)?;
        y.to_vec()
    };
    assert_eq!(run(32)?, [1; 32]);
    race(run(16), "block", ["own lane", "far lane"]);
    Ok(())
}

#[kernel(workgroup = 4)]
fn ragged_fill<N>(x: &Tensor<u32, (N,)>, #[tile(4)] y: &mut Tensor<u32, (N,)>) {
    let mut block = Shared::<u32, 4>::new();
    let place = y.origin().0 + local_id();
    if place < N {
        block[local_id()] = x[place];
    }
    barrier();
    y[local_id()] = block[3 - local_id()]; // stale
}

#[test]
fn another_workgroups_writes_do_not_hide_an_unwritten_read() -> Result<()> {
    let device = Device::cpu();
    let mut y = Tensor::zeros(&device, (7,))?;
    ragged_fill::launch(&vector(&device, &[1; 7])?, &mut y)?;
    let Err(Error::UnwrittenRead {
        location, target, ..
    }) = y.to_vec()
    else {
        panic!("nothing was reported")
    };
    assert_eq!(
        (location.line, target.as_str()),
        (line("stale"), "element 3 of `block`")
    );
    Ok(())
}

#[kernel]
fn chatty<N>(#[each] x: &mut Tensor<f32, (N,)>) {
    let ((i,), value) = (x.index(), x.read());
    if i > 0 {
        println!(
            "item {i} is {value}, {{{:?}}}",
            (-1, [value > 1.0], Line::<f32, 2>::splat(value))
        );
        println!("|{value:.3}|{i:3}|{:6.2?}|", (value / 3.0, -7));
    }
    x.write(value + 1.0);
}

#[test]
fn printing_changes_no_result() {
    tests::on_every_device(|device| {
        let mut x = vector(device, &[0.5, 1.0, 2.5])?;
        chatty::launch(&mut x)?;
        assert_eq!(x.to_vec()?, [1.5, 2.0, 3.5]);
        Ok(())
    });
}

#[test]
fn the_cpu_device_prints_in_order() {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command
        .args(["printing_changes_no_result", "--nocapture"])
        .env("TENSOR_CORE_DEVICE", "cpu")
        .output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    let expected = "\nitem 1 is 1.0, {(-1, [false], [1.0, 1.0])}\nitem 2 is 2.5, {(-1, [true], [2.5, 2.5])}\n\
                    |1.000|  1|(  0.33,     -7)|\n|2.500|  2|(  0.83,     -7)|\n";
    assert!(printed.contains(expected), "{printed}");
}
