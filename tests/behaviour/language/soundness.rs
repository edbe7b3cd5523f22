//! Kernels that would leave their memory, or split a barrier, if the compiler trusted too much.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{gpu, on_every_device, take_compiled_shaders};

use super::{marked_line, vector};

#[kernel]
#[allow(clippy::empty_loop, clippy::while_immutable_condition)]
fn spin_outside<const HOW: u32, M>(
    i: u32,
    #[each] _one: (usize,),
    #[scatter] out: &mut Tensor<u32, (M,)>,
) {
    let mut turns = 0u32;
    if HOW == 0 && i >= M {
        loop {} // spins in form 0
    }
    while HOW == 1 && i >= M {} // spins in form 1
    if HOW == 2 && i >= M {
        loop {
            turns += 1;
        }
    }
    if HOW == 3 && i >= M {
        loop {
            if i == 99 {
                return;
            }
        }
    }
    out[i] = 777 + turns;
}

#[test]
fn an_endless_loop_is_a_fault_and_proves_nothing() {
    fn case<const HOW: u32>(device: &Device) -> Result<()> {
        let mut whole = vector(device, &[0; 12])?;
        spin_outside::<HOW>::launch(3, (1,), &mut whole.slice_mut::<0>(..4)?)?;
        assert_eq!(whole.to_vec()?, [0, 0, 0, 777, 0, 0, 0, 0, 0, 0, 0, 0]);
        spin_outside::<HOW>::launch(6, (1,), &mut whole.slice_mut::<0>(..4)?)?;
        let Err(Error::InvalidKernel {
            problem, location, ..
        }) = whole.to_vec()
        else {
            panic!("no fault in form {HOW}")
        };
        assert_eq!(problem, "this loop never ends");
        if HOW < 2 {
            assert_eq!(
                location.line,
                marked_line(
                    include_str!("soundness.rs"),
                    &format!("spins in form {HOW}")
                )
            );
        }
        let text = tensor_core::ir::<spin_outside<HOW>, _>()?;
        let store = text.lines().rfind(|line| line.contains("store"));
        assert!(store.is_some_and(|store| store.contains(" if ")), "{text}");
        Ok(())
    }
    on_every_device(|device| {
        case::<0>(device)?;
        case::<1>(device)?;
        case::<2>(device)?;
        case::<3>(device)
    });
}

#[kernel(requires((a.exp() as u32) < M))]
fn store_at_power<M>(a: f32, #[each] _one: (usize,), #[scatter] out: &mut Tensor<u32, (M,)>) {
    out[a.exp() as u32] = 777;
}

#[test]
fn a_relation_through_a_float_is_checked_but_not_trusted() {
    assert!(
        tensor_core::wgsl::<store_at_power, _>()
            .unwrap()
            .contains("rs_check")
    );
    on_every_device(|device| {
        let mut a = 3f32.ln();
        for _ in 0..8 {
            let mut whole = vector(device, &[0; 6])?;
            let launched = store_at_power::launch(a, (1,), &mut whole.slice_mut::<0>(..3)?);
            assert_eq!(launched.is_ok(), a.exp() < 3.0, "for {a}");
            match whole.to_vec() {
                Ok(found) => assert_eq!(
                    found,
                    [0, 0, if launched.is_ok() { 777 } else { 0 }, 0, 0, 0]
                ),
                Err(error) => assert!(
                    matches!(error, Error::OutOfRange { index: 3, .. }),
                    "{error}"
                ),
            }
            a = a.next_down();
        }
        Ok(())
    });
}

#[kernel(workgroup = 64)]
fn count_then_sum<M, N>(limit: u32, x: &Tensor<u32, (M,)>, #[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let mut count = 0;
    let mut mine = 0;
    while count < limit {
        mine += x[local_id() + count]; // only some fault
        count += 1;
    }
    let mut total = 0;
    for _ in 0..count {
        total += workgroup_sum(mine);
    }
    y[local_id()] = total;
}

#[kernel(workgroup = 64)]
fn count_in_subgroups<M, N>(
    limit: u32,
    x: &Tensor<u32, (M,)>,
    #[tile(64)] y: &mut Tensor<u32, (N,)>,
) {
    let mut count = 0;
    let mut mine = 0;
    while count < limit + subgroup_id() % 2 {
        mine += x[local_id() + count.min(limit - 1)]; // some of a subgroup fault
        subgroup_barrier();
        count += 1;
    }
    y[local_id()] = mine;
}

#[test]
fn leaving_a_loop_after_a_fault_keeps_barriers_uniform() {
    let line = |mark| marked_line(include_str!("soundness.rs"), mark);
    let line_of = |result: Result<Vec<u32>>| match result {
        Err(Error::OutOfRange { location, .. }) => location.line,
        other => panic!("no fault, but {other:?}"),
    };
    assert!(
        tensor_core::wgsl::<count_then_sum, _>()
            .unwrap()
            .contains("workgroupUniformLoad")
    );
    assert!(
        tensor_core::wgsl::<count_in_subgroups, _>()
            .unwrap()
            .contains("subgroupAny")
    );
    on_every_device(|device| {
        let x = vector(device, &[1; 66])?;
        let mut y = vector(device, &[0; 64])?;
        count_then_sum::launch(3, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [3 * 3 * 64; 64]);
        count_then_sum::launch(9, &x, &mut y)?;
        assert_eq!(line_of(y.to_vec()), line("only some fault"));
        count_in_subgroups::launch(9, &x, &mut y)?;
        assert_eq!(line_of(y.to_vec()), line("some of a subgroup fault"));
        Ok(())
    });
}

#[kernel(workgroup = 64, allow(missing_origin))]
fn swap_by_own_mask<N>(
    masks: &Tensor<u32, (N,)>,
    #[tile(64, ..)] y: &mut Tensor<u32, (N, Fixed<2>)>,
) {
    y[(local_id(), 0)] = subgroup_shuffle_xor(lane_id(), masks[local_id()]);
    y[(local_id(), 1)] = (lane_id() ^ masks[local_id()]) % subgroup_size();
}

#[test]
fn each_lane_may_shuffle_by_a_mask_of_its_own() {
    assert!(
        !tensor_core::wgsl::<swap_by_own_mask, _>()
            .unwrap()
            .contains("ShuffleXor")
    );
    on_every_device(|device| {
        let masks = vector(device, &Vec::from_iter((0..64).map(|id| id * id / 3)))?;
        let mut y = Tensor::zeros(device, (64, Fixed::<2>))?;
        swap_by_own_mask::launch(&masks, &mut y)?;
        assert!(y.to_vec()?.chunks(2).all(|pair| pair[0] == pair[1]));
        Ok(())
    });
}

#[kernel(workgroup = 64)]
fn leave_behind<N>(writes: bool, #[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let mut secrets = Shared::<u32, 1000>::new();
    if writes {
        for place in (local_id()..1000).step_by(64) {
            secrets[place] = 7;
        }
    }
    barrier();
    y[local_id()] = secrets[999 - 15 * local_id()];
}

#[test]
fn a_gpu_shows_nothing_that_another_launch_left_in_shared_memory() -> Result<()> {
    let Some(device) = gpu() else { return Ok(()) };
    let mut y = Tensor::zeros(&device, (64 * 300,))?;
    for (writes, expected) in [(true, 7), (false, 0)] {
        leave_behind::launch(writes, &mut y)?;
        assert!(y.to_vec()?.iter().all(|&found| found == expected));
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn pass_through_output<N>(#[tile(64)] y: &mut Tensor<u32, (N,)>) {
    y[local_id()] = local_id();
    barrier();
    let other = y[63 - local_id()];
    barrier();
    y[local_id()] = other;
}

#[test]
fn an_output_that_a_barrier_orders_is_coherent() -> Result<()> {
    let Some(device) = tests::wgpu_device() else {
        return Ok(());
    };
    take_compiled_shaders();
    let mut y = Tensor::zeros(&device, (64,))?;
    pass_through_output::launch(&mut y)?;
    assert_eq!(y.to_vec()?, Vec::from_iter((0..64).rev()));
    assert!(take_compiled_shaders()[0].contains("@coherent"));
    Ok(())
}

#[kernel(workgroup = 8)]
fn reverse_around_a_sum<N>(#[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let mut ids = Shared::<u32, 8>::new();
    ids[local_id()] = local_id();
    let total = workgroup_sum(local_id());
    y[local_id()] = total + ids[7 - local_id()];
}

#[test]
fn a_workgroup_sum_is_a_barrier_in_a_single_subgroup_too() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (8,))?;
        reverse_around_a_sum::launch(&mut y)?;
        assert_eq!(y.to_vec()?, Vec::from_iter((28..36).rev()));
        Ok(())
    });
}

/// Unoptimised, this is a shape in which ptxas would count the `+= 1` twice.
#[kernel]
fn mark_next<N>(x: &Tensor<u32, (N,)>, #[each] y: &mut Tensor<u32, (N,)>) {
    let mut place = x[y.index()];
    let mut items = [u32::MAX, place, place, place];
    if 0u32 <= place.max(place) && place.max(place) < 4u32 {
        place += 1u32;
        items[place.max(place) as usize] = 77;
    }
    let mut digest = place;
    for item in items {
        digest = digest * 31 + item;
    }
    y.write(digest);
}

#[test]
fn an_index_that_was_just_raised_is_raised_once() -> tensor_core::Result<()> {
    let builder = Device::builder().optimize(false);
    let device = tests::open_gpu(builder.clone()).unwrap_or_else(|| builder.cpu());
    let mut y = Tensor::zeros(&device, (1,))?;
    mark_next::launch(&Tensor::from_slice(&device, (1,), &[1])?, &mut y)?;
    let step = |digest: u32, item| digest.wrapping_mul(31).wrapping_add(item);
    assert_eq!(
        y.to_vec()?,
        [[u32::MAX, 1, 77, 1].into_iter().fold(2, step)]
    );
    Ok(())
}
