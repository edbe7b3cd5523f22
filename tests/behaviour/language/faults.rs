//! Indices out of range and divisions by zero are reported on every device, with their line.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::{marked_line, vector};

/// Checks that `result` is an index fault at `mark`, and gives its target, index and bound.
#[track_caller]
fn out_of_range<T: std::fmt::Debug>(result: Result<T>, mark: &str) -> (String, u32, u32) {
    let Err(Error::OutOfRange {
        location,
        target,
        index,
        bound,
        ..
    }) = result
    else {
        panic!("{mark}: {result:?}")
    };
    assert_eq!(
        (location.file, location.line),
        (file!(), marked_line(include_str!("faults.rs"), mark))
    );
    (target, index, bound)
}

#[kernel]
fn differences<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    let here = x[i];
    let next = x[i + 1]; // off by one
    y.write(next - here);
}

#[test]
fn an_off_by_one_names_the_kernel_the_line_and_the_index() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (300,))?;
        differences::launch(&vector(device, &[1.0; 300])?, &mut y)?;
        assert!(
            y.to_vec()
                .unwrap_err()
                .to_string()
                .starts_with("`differences` at ")
        );
        let (target, index, bound) = out_of_range(y.to_vec(), "off by one");
        assert!(target.contains("`x`"), "{target}");
        assert_eq!((index, bound), (300, 300));
        Ok(())
    });
}

#[kernel]
fn follows_a_rise<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<bool, (N,)>) {
    let (i,) = y.index();
    y.write(i == 0 || x[i - 1] > 0.0 && x.get_or(i + 1, 1.0) > 0.0);
}

#[test]
fn an_access_that_is_skipped_is_no_fault() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (3,))?;
        follows_a_rise::launch(&vector(device, &[-1.0, 1.0, 1.0])?, &mut y)?;
        assert_eq!(y.to_vec()?, [true, false, true]);
        Ok(())
    });
}

#[device_fn]
fn third(items: [u32; 3], place: i32) -> u32 {
    items[place] // helper
}

#[kernel(workgroup = 1)]
fn index_everything<M, N>(
    which: u32,
    at: i32,
    x: &Tensor<u32, (M, N)>,
    #[tile(2)] y: &mut Tensor<u32, (usize,)>,
    #[scatter] z: &mut Tensor<u32, (N,)>,
) {
    let (mut local, mut shared) = ([[1; 2]; 4], Shared::<u32, 5>::zeroed());
    let line = Line::from_array([1, 2]);
    match which {
        0 => y[0] = x[(0, at)],         // column
        1 => y[0] = x[(at, 0)],         // row
        2 => y[at] = 1,                 // tile
        3 => z[at] = 1,                 // scatter
        4 => y[0] = z.fetch_add(at, 1), // atomic
        5 => local[0][at] = 2,          // local
        6 => shared[at] = 2,            // shared
        7 => y[0] = line[at],           // lane
        8 => _ = x[(0, at)],            // unused
        _ => y[0] = third([1, 2, 3], at),
    }
    y[1] = local[0][1] + shared[4];
}

#[test]
fn every_kind_of_index_is_checked_on_its_own_axis() {
    let cases = [
        ("column", 3),
        ("row", 2),
        ("tile", 2),
        ("scatter", 3),
        ("atomic", 3),
        ("local", 2),
        ("shared", 5),
        ("lane", 2),
        ("unused", 3),
        ("helper", 3),
    ];
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2, 3), &[7; 6])?;
        for (which, (mark, bound)) in (0..).zip(cases) {
            let launch = |at| {
                let (mut y, mut z) = (Tensor::zeros(device, (2,))?, Tensor::zeros(device, (3,))?);
                index_everything::launch(which, at, &x, &mut y, &mut z)?;
                z.to_vec()
            };
            launch(bound - 1)?;
            // `_ = place` reads nothing in Rust either, but it does check the index.
            for at in [bound, -1, i32::MIN] {
                let (_, index, found) = out_of_range(launch(at), mark);
                assert_eq!((index, found), (at as u32, bound as u32), "{mark}");
            }
        }
        Ok(())
    });
}

#[kernel]
fn divide<N>(which: u32, divisor: i32, #[each] x: &mut Tensor<i32, (N,)>) {
    let mut value = x.read();
    match which {
        0 => value /= divisor,                  // quotient
        1 => value = value % divisor,           // remainder
        2 => value = value.rem_euclid(divisor), // method
        _ => {
            let range = (0..3).step_by(divisor as u32); // step
            for i in range {
                value += i;
            }
        }
    }
    x.write(value);
}

#[test]
fn a_division_that_rust_would_panic_on_is_a_fault() {
    on_every_device(|device| {
        let cases = [
            (0, 0, "quotient"),
            (0, -1, "quotient"),
            (1, 0, "remainder"),
            (1, -1, "remainder"),
            (2, 0, "method"),
        ];
        for (which, divisor, mark) in cases.into_iter().chain([(3, 0, "step")]) {
            let mut x = vector(device, &[5, i32::MIN])?;
            divide::launch(which, divisor, &mut x)?;
            let Err(Error::DivisionByZero {
                kernel: "divide",
                location,
                ..
            }) = x.to_vec()
            else {
                panic!("{mark}")
            };
            assert_eq!(location.line, marked_line(include_str!("faults.rs"), mark));
        }
        Ok(())
    });
}

#[kernel]
fn find_five<N>(x: &Tensor<u32, (N,)>, #[each] y: &mut Tensor<u32, (N,)>) {
    let mut i = y.index().0 as u32;
    loop {
        let item = x[i.min(1000)]; // search
        if item == 5 {
            break;
        }
        i += 1;
    }
    y.write(i);
}

#[kernel(workgroup = 64)]
fn find_five_together<N>(x: &Tensor<u32, (N,)>, #[tile(..)] y: &mut Tensor<u32, (N,)>) {
    let mut turn = 0u32;
    loop {
        let item = if local_id() == 37 {
            x[turn.min(1000)] // search together
        } else {
            0
        };
        if workgroup_any(item == 5) {
            break;
        }
        turn += 1;
    }
    barrier();
    if local_id() == 0 {
        y[0] = turn;
    }
}

#[test]
fn loops_end_after_a_fault() {
    on_every_device(|device| {
        let (x, mut y) = (vector(device, &[1, 5, 2])?, Tensor::zeros(device, (3,))?);
        find_five_together::launch(&x, &mut y)?;
        assert_eq!(y.to_vec()?, [1, 0, 0]);
        find_five::launch(&x, &mut y)?;
        out_of_range(y.to_vec(), "search");
        y.clear();
        find_five_together::launch(&vector(device, &[1, 2, 3])?, &mut y)?;
        out_of_range(y.to_vec(), "search together");
        Ok(())
    });
}

#[kernel]
fn search_or_copy<M, N>(x: &Tensor<u32, (M,)>, #[each] y: &mut Tensor<u32, (N,)>) {
    let i = y.index().0 as u32;
    if i >= M {
        loop {
            let item = x[i]; // stuck
            if item == 5 {
                return;
            }
        }
    }
    // The loop never falls through, which proves this index.
    y.write(x[i]);
}

#[test]
fn a_fault_ends_a_loop_that_only_returns() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (100_000,))?;
        search_or_copy::launch(&vector(device, &[1])?, &mut y)?;
        out_of_range(y.to_vec(), "stuck");
        Ok(())
    });
}

#[kernel(workgroup = 1)]
fn spin_or_count<N>(turns: u32, x: &Tensor<u32, (N,)>, #[tile(..)] y: &mut Tensor<u32, (N,)>) {
    if turns > 4 {
        loop {
            y[0] = x[turns]; // spin
        }
    }
    // Nothing leaves the loop, which proves that `min` changes nothing.
    for i in 0..turns.min(4) {
        for j in 0..turns.min(4) {
            y[0] = y[0] * i + j;
        }
    }
}

#[test]
fn a_fault_in_a_loop_without_an_exit_ends_the_kernel() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (1,))?;
        spin_or_count::launch(u32::MAX, &vector(device, &[1])?, &mut y)?;
        out_of_range(y.to_vec(), "spin");
        Ok(())
    });
}

#[kernel(workgroup = 1)]
fn far_constants<N>(
    which: u32,
    x: &Tensor<Line<u32, 8>, (N,)>,
    #[tile(..)] y: &mut Tensor<u32, (N,)>,
    #[scatter] z: &mut Tensor<u32, (N,)>,
) {
    let (mut shared, local) = (Shared::<[u32; 2], 2>::zeroed(), [which; 2]);
    match which {
        0 => y[0] = z.get_or(u32::MAX, 7) + x.get_or(u32::MAX / 2, 1)[7],
        1 => z[u32::MAX] = 1,           // far store
        2 => y[0] = z.fetch_add(-1, 1), // far atomic
        3 => shared[9][1] = 1,          // far shared
        _ => y[0] = local[2],           // far local
    }
    y[1] = shared[0][0];
}

#[test]
fn a_constant_index_out_of_range_is_a_fault_and_not_a_shader_error() {
    on_every_device(|device| {
        let launch = |which| {
            let (mut y, mut z) = (Tensor::zeros(device, (8,))?, Tensor::zeros(device, (8,))?);
            far_constants::launch(which, &Tensor::zeros(device, (8,))?, &mut y, &mut z)?;
            y.to_vec()
        };
        assert_eq!(launch(0)?[0], 8);
        for (which, mark) in (1..).zip(["far store", "far atomic", "far shared", "far local"]) {
            out_of_range(launch(which), mark);
        }
        Ok(())
    });
}
