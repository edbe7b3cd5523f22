//! Races, reads of unwritten memory, and indices out of range.

use tensor_core::prelude::*;
use tensor_core::{Error, RacingAccess};

use super::{assert_says, refusal, refusals, zeros};
use crate::language::marked_line;

fn line(mark: &str) -> u32 {
    marked_line(include_str!("faults.rs"), mark)
}

#[track_caller]
fn race(error: &Error, marks: [&str; 2]) -> [RacingAccess; 2] {
    let Error::Race { first, second, .. } = *error else {
        panic!("{error}")
    };
    assert_eq!([first.location.line, second.location.line], marks.map(line));
    [first, second]
}

#[kernel(workgroup = 64)]
fn reverse<N>(is_wrong: bool, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    block[local_id()] = y[local_id()]; // fill
    if !is_wrong {
        barrier();
    }
    y[local_id()] = block[63 - local_id()]; // mirror
}

#[test]
fn a_missing_barrier_gives_both_lines_both_invocations_and_its_place() {
    let error = refusal(|device, is_wrong| reverse::launch(is_wrong, &mut zeros(device, 128)?));
    let expected = format!(
        "`reverse` has a data race on element 63 of `block`: invocation 63 of workgroup 0 writes it \
         at {file}:{}, and invocation 0 of workgroup 0 reads it at {file}:{mirror}. Fix: put a \
         `barrier()` between the two, before line {mirror}",
        line("fill"),
        file = file!(),
        mirror = line("mirror")
    );
    assert_eq!(error.to_string(), expected);
}

#[kernel(workgroup = 64)]
fn sum_all<N, K>(is_wrong: bool, x: &Tensor<f32, (K,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    let mut sum = 0.0;
    let starts = (0..K).step_by(64); // starts
    for start in starts {
        block[local_id()] = x.get_or(start + local_id(), 0.0); // fetch
        barrier();
        for k in 0..64 {
            sum += block[k]; // add
        }
        if !is_wrong {
            barrier();
        }
    }
    y[local_id()] = sum;
}

#[test]
fn a_race_between_turns_names_the_loop_however_long_it_is() {
    for len in [100, 1 << 20] {
        let errors = refusals(|device, is_wrong| {
            // The twin really runs.
            let x = zeros(device, if is_wrong { len } else { 100 })?;
            sum_all::launch(is_wrong, &x, &mut zeros(device, 64)?)
        });
        for error in errors {
            let [read, write] = race(&error, ["add", "fetch"]);
            assert_eq!((read.writes, write.writes), (false, true));
            let place = format!("loop at line {}", line("starts") + 1);
            assert_says(&error, &[&place, "end its body with a `barrier()`"]);
        }
    }
}

#[kernel(workgroup = 64)]
fn scan<N>(is_wrong: bool, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let me = local_id();
    let left = me.max(1) - 1;
    if is_wrong {
        y[me] += y[left]; // in place
    } else {
        let before = y[left];
        barrier();
        y[me] += before;
    }
}

#[test]
fn a_line_that_reads_a_neighbour_and_writes_is_to_be_split() {
    let error = refusal(|device, is_wrong| scan::launch(is_wrong, &mut zeros(device, 64)?));
    race(&error, ["in place"; 2]);
    assert_says(&error, &["read into a variable, wait at a `barrier()`"]);
}

#[kernel(workgroup = 4)]
fn bump<N>(is_wrong: bool, #[tile(..)] y: &mut Tensor<f32, (N,)>) {
    for n in (local_id()..N).step_by(select(is_wrong, 1, 4)) {
        y[n] += 1.0; // no stride
    }
}

#[test]
fn a_loop_over_an_output_is_to_be_shared_out() {
    let error = refusal(|device, is_wrong| bump::launch(is_wrong, &mut zeros(device, 9)?));
    race(&error, ["no stride"; 2]);
    assert_says(&error, &["`step_by(workgroup_size())`"]);
}

#[kernel]
fn total<N>(
    is_wrong: bool,
    #[each] x: &Tensor<f32, (N,)>,
    #[scatter] sum: &mut Tensor<f32, (usize,)>,
) {
    if is_wrong {
        sum[0] += x.read(); // everyone
    } else {
        sum.fetch_add(0, x.read());
    }
}

#[kernel(workgroup = 64)]
fn total_by_tiles<N>(
    is_wrong: bool,
    #[tile(64)] x: &Tensor<f32, (N,)>,
    #[scatter] sum: &mut Tensor<f32, (usize,)>,
) {
    let part = workgroup_sum(x.get_or(x.origin().0 + local_id(), 0.0));
    if local_id() == 0 && is_wrong {
        sum[0] += part; // every workgroup
    } else if local_id() == 0 {
        sum.fetch_add(0, part);
    }
}

#[test]
fn adding_to_one_place_needs_an_atomic_within_and_across_workgroups() {
    let error = refusal(|device, is_wrong| {
        total::launch(is_wrong, &zeros(device, 9)?, &mut zeros(device, 1)?)
    });
    race(&error, ["everyone"; 2]);
    assert_says(&error, &["element 0 of `sum`", "`fetch_add`"]);

    let error = refusal(|device, is_wrong| {
        total_by_tiles::launch(is_wrong, &zeros(device, 100)?, &mut zeros(device, 1)?)
    });
    let [first, second] = race(&error, ["every workgroup"; 2]);
    assert_eq!((first.workgroup, second.workgroup), (0, 1));
    assert_says(&error, &["no barrier orders two workgroups"]);
}

#[kernel(workgroup = 64)]
fn ragged<N>(is_wrong: bool, x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    let place = y.origin().0 + local_id();
    if place < N || !is_wrong {
        block[local_id()] = x.get_or(place, 0.0);
    }
    barrier();
    y[local_id()] = block[63 - local_id()]; // stale
}

#[test]
fn an_unwritten_read_is_found_in_the_last_of_many_workgroups() {
    let error = refusal(|device, is_wrong| {
        ragged::launch(is_wrong, &zeros(device, 6410)?, &mut zeros(device, 6410)?)
    });
    let Error::UnwrittenRead {
        location, target, ..
    } = error
    else {
        panic!("{error}")
    };
    let expected = (line("stale"), "element 63 of `block`");
    assert_eq!((location.line, &*target), expected);
}

#[derive(Clone, Copy, DeviceValue)]
struct Pair {
    used: f32,
    spare: f32,
}

#[kernel(workgroup = 4)]
fn half_a_pair<N>(is_wrong: bool, #[tile(4)] y: &mut Tensor<f32, (N,)>) {
    let mut pairs = Shared::<Pair, 4>::new();
    pairs[local_id()].used = 1.0;
    barrier();
    let pair = pairs[3 - local_id()];
    y[local_id()] = pair.used;
    if is_wrong {
        y[local_id()] = pairs[0].spare; // spare
    }
}

#[test]
fn a_read_whose_result_is_never_used_is_no_fault() {
    let error = refusal(|device, is_wrong| half_a_pair::launch(is_wrong, &mut zeros(device, 4)?));
    let is_spare =
        matches!(error, Error::UnwrittenRead { location, .. } if location.line == line("spare"));
    assert!(is_spare, "{error}");
}

#[kernel(workgroup = 128)]
fn stray<N>(which: u32, x: &Tensor<f32, (N, Fixed<8>)>, #[tile(128)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::zeroed();
    let me = local_id();
    let row = y.origin().0 + me;
    y[me] = 0.0;
    match which {
        0 => block[me] = 1.0,               // shared
        1 => y[me] = x[(0, 8)],             // fixed
        2 => y[row] = 1.0,                  // tile
        3 => y[me] = x[(row, 0)],           // edge
        4 => y[me] = block[me / 2 - 1],     // below
        _ if row > N + 128 => y[999] = 1.0, // Nobody gets here.
        _ => y[me] = block[me / 2],
    }
}

#[test]
fn an_index_that_constants_put_out_of_range_is_found_only_if_someone_gets_there() {
    let cases = [
        ("shared", 64, 64, "make the array longer"),
        ("fixed", 8, 8, "axis 1 of `x`"),
        ("tile", 128, 128, "without `origin()`"),
        ("edge", 1000, 1000, "`get_or`"),
        ("below", u32::MAX, 64, "below zero"),
    ];
    for (which, (mark, expected_index, expected_bound, advice)) in (0..).zip(cases) {
        // Once a launch has gone well, the device's own checks take over.
        let strict = Device::builder().strict(true);
        for device in super::fresh_devices(strict) {
            let x = Tensor::zeros(&device, (1000, Fixed)).unwrap();
            let launch = |which| stray::launch(which, &x, &mut zeros(&device, 1000)?);
            let error = launch(which).unwrap_err();
            let Error::OutOfRange {
                location,
                index,
                bound,
                ..
            } = error
            else {
                panic!("{error}")
            };
            let expected = (line(mark), expected_index, expected_bound);
            assert_eq!((location.line, index, bound), expected);
            assert_says(&error, &[advice]);
            launch(5).unwrap();
        }
    }
}
