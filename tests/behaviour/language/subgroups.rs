//! Subgroup operations and workgroup collectives, at every subgroup size.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{Random, on_every_device};

use super::vector;

fn at_every_size(mut test: impl FnMut(&Device) -> Result<()>) {
    for size in [1, 4, 16, 64, 128] {
        println!("with subgroups of {size}");
        test(&Device::builder().cpu_subgroup_size(size).cpu()).unwrap();
    }
    on_every_device(test);
}

const RESULTS: usize = 16;

#[kernel(workgroup = 128)]
fn exchange<N>(x: &Tensor<i32, (N,)>, #[tile(128, ..)] y: &mut Tensor<i32, (N, Fixed<RESULTS>)>) {
    let (me, lane) = (local_id(), lane_id());
    let value = x[y.origin().0 + me];
    let ballot = subgroup_ballot(value > 0);
    let mut among_even = 0;
    if value % 2 == 0 {
        among_even = subgroup_sum(value) + subgroup_exclusive_sum(1);
    }
    let results = [
        subgroup_size() as i32,
        subgroup_count() as i32,
        subgroup_id() as i32,
        lane as i32,
        subgroup_sum(value),
        subgroup_product(value | 1),
        subgroup_min(value),
        subgroup_max(value as f32) as i32,
        subgroup_inclusive_sum(value),
        subgroup_exclusive_sum(value as f32) as i32,
        subgroup_shuffle(value, lane + 3),
        subgroup_shuffle_xor(Line::from_array([0.0, value as f32]), 5)[1] as i32,
        subgroup_any(value > 45) as i32,
        subgroup_all(value < 45) as i32,
        (ballot[0] ^ ballot[1].rotate_left(1) ^ ballot[2].rotate_left(2) ^ ballot[3].rotate_left(3))
            as i32,
        among_even,
    ];
    for which in 0..RESULTS {
        y[(me, which)] = results[which];
    }
}

fn expected(group: &[i32], id: usize, lane: usize) -> [i32; RESULTS] {
    let (size, is_even) = (group.len(), |value: &&i32| *value % 2 == 0);
    let voters = (0..size).filter(|&voter| group[voter] > 0);
    let among_even = group.iter().filter(is_even).sum::<i32>()
        + group[..lane].iter().filter(is_even).count() as i32;
    [
        size as i32,
        128 / size as i32,
        (id % (128 / size)) as i32,
        lane as i32,
        group.iter().sum(),
        group
            .iter()
            .fold(1, |product, value| product.wrapping_mul(value | 1)),
        *group.iter().min().unwrap(),
        *group.iter().max().unwrap(),
        group[..=lane].iter().sum(),
        group[..lane].iter().sum(),
        group[(lane + 3) % size],
        group[(lane ^ 5) % size],
        group.iter().any(|&value| value > 45).into(),
        group.iter().all(|&value| value < 45).into(),
        voters.fold(0, |bits, voter| {
            bits ^ 1i32.rotate_left((voter + voter / 32) as u32)
        }),
        if is_even(&&group[lane]) {
            among_even
        } else {
            0
        },
    ]
}

#[test]
fn subgroup_operations_are_right_at_any_size() {
    let mut random = Random::new(2);
    let data: Vec<i32> = (0..256).map(|_| random.below(100) as i32 - 50).collect();
    at_every_size(|device| {
        let mut y = Tensor::zeros(device, (256, Fixed::<RESULTS>))?;
        exchange::launch(&vector(device, &data)?, &mut y)?;
        let found = y.to_vec()?;
        let size = found[0] as usize;
        assert!(
            device
                .capabilities()
                .subgroup_sizes
                .unwrap_or(1..=1)
                .contains(&(size as u32))
        );
        for (i, found) in found.chunks(RESULTS).enumerate() {
            assert_eq!(
                found,
                expected(&data[i / size * size..][..size], i / size, i % size),
                "in invocation {i}"
            );
        }
        Ok(())
    });
}

/// No subgroup size but 1, 2 and 4 divides this workgroup.
#[kernel(workgroup = 100)]
fn summarise<M>(
    x: &Tensor<f32, (M, Fixed<100>)>,
    #[tile(1, ..)] y: &mut Tensor<f32, (M, Fixed<7>)>,
) {
    let value = x[(y.origin().0, local_id())];
    let mut sums = 0.0;
    for turn in 0..3 {
        sums += workgroup_sum(if value.is_nan() { turn as f32 } else { value });
    }
    let results = [
        sums,
        workgroup_max(value),
        workgroup_min(value),
        workgroup_any(value.is_nan()) as u32 as f32,
        workgroup_all(value < 0.0) as u32 as f32,
        workgroup_broadcast(value),
        workgroup_size() as f32,
    ];
    if local_id() >= 93 {
        y[(0, local_id() - 93)] = results[local_id() - 93];
    }
}

#[test]
fn workgroup_collectives_give_one_result_at_any_size() {
    let mut data: Vec<f32> = (0..200).map(|i| (i - 100) as f32).collect();
    data[199] = f32::NAN;
    at_every_size(|device| {
        let mut y = Tensor::zeros(device, (2, Fixed::<7>))?;
        summarise::launch(
            &Tensor::from_slice(device, (2, Fixed::<100>), &data)?,
            &mut y,
        )?;
        let found = y.to_vec()?;
        assert_eq!(
            found[..7],
            [3.0 * -5050.0, -1.0, -100.0, 0.0, 1.0, -100.0, 100.0]
        );
        assert_eq!(
            found[7..],
            [3.0 * 4851.0 + 3.0, 98.0, 0.0, 1.0, 0.0, 0.0, 100.0]
        );
        Ok(())
    });
}

#[kernel(workgroup = 128)]
fn sum_with_partner(#[tile(128)] y: &mut Tensor<u32, (Fixed<128>,)>) {
    let mut block = Shared::<u32, 128>::new();
    block[local_id()] = lane_id();
    subgroup_barrier();
    y[local_id()] = lane_id() + block[local_id() ^ (subgroup_size() - 1)] + 2 - subgroup_size();
}

#[test]
fn a_subgroup_barrier_orders_its_own_subgroup() {
    at_every_size(|device| {
        let mut y = Tensor::zeros(device, (Fixed::<128>,))?;
        sum_with_partner::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [1; 128]);
        Ok(())
    });
}
