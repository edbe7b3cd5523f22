//! Matrix fragments, and the subgroup barriers that go with them.

use tensor_core::lang::{Accumulator, Fragment, MatrixA, MatrixB};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::marked_line;

type Square<E> = Tensor<E, (Fixed<256>,)>;

/// `c = (a * bᵀ) * 2 ^ doublings`. One subgroup works, while the others wait at the end.
#[kernel(workgroup = 256)]
fn doubled_product(
    a: &Tensor<f16, (Fixed<256>,)>,
    b: &Tensor<f16, (Fixed<256>,)>,
    doublings: u32,
    #[tile(256)] c: &mut Tensor<f32, (Fixed<256>,)>,
) {
    let (mut left, mut right) = (Shared::<f16, 256>::new(), Shared::<f16, 256>::new());
    let mut scratch = Shared::<f32, 256>::new();
    (left[local_id()], right[local_id()]) = (a[local_id()], b[local_id()]);
    barrier();
    if subgroup_id() == 0 {
        let mut sum = Fragment::<Accumulator>::zeroed();
        sum.add_product(
            Fragment::<MatrixA>::load(&left, 0, 16),
            Fragment::<MatrixB>::load_transposed(&right, 0, 16),
        );
        for turn in 0..doublings {
            if subgroup_any(lane_id() == turn) {
                sum.store(&mut scratch, 0, 16);
                subgroup_barrier();
                for place in (lane_id()..256).step_by(subgroup_size()) {
                    scratch[place] *= 2.0;
                }
                subgroup_barrier();
                sum = Fragment::load(&scratch, 0, 16);
                subgroup_barrier();
            }
        }
        sum.store(&mut scratch, 0, 16);
    }
    barrier();
    c[local_id()] = scratch[local_id()];
}

fn square(device: &Device, element: impl Fn(usize) -> f32) -> Result<Square<f16>> {
    Tensor::from_fn(device, (Fixed,), |(place,)| f16::from_f32(element(place)))
}

#[test]
fn a_product_survives_trips_through_shared_memory_in_one_subgroup() {
    let (left, right) = (
        |place| (place % 7) as f32 - 3.0,
        |place| (place % 11) as f32 - 4.0,
    );
    let product = |at: usize| {
        (0..16)
            .map(|step| left(at / 16 * 16 + step) * right(at % 16 * 16 + step))
            .sum::<f32>()
    };
    on_every_device(|device| {
        let (a, b, mut c) = (
            square(device, left)?,
            square(device, right)?,
            Tensor::zeros(device, (Fixed,))?,
        );
        for doublings in [0, 3] {
            let launched = doubled_product::launch(&a, &b, doublings, &mut c);
            if !device.capabilities().matrix_fragments {
                assert!(matches!(
                    launched,
                    Err(Error::MissingFeature {
                        feature: "matrix fragments",
                        ..
                    })
                ));
                continue;
            }
            launched?;
            assert_eq!(
                c.to_vec()?,
                Vec::from_iter((0..256).map(|at| product(at) * (1 << doublings) as f32))
            );
        }
        Ok(())
    });
}

/// Each subgroup passes its values along, one lane at a time, as often as its number says.
#[kernel(workgroup = 128)]
fn pass_along(#[tile(128, ..)] out: &mut Tensor<u32, (Fixed<128>, Fixed<3>)>) {
    let mut ring = Shared::<u32, 256>::zeroed();
    let place = subgroup_id() * (subgroup_size() + 1) + lane_id();
    ring[place] = lane_id() + 1;
    subgroup_barrier();
    #[unroll]
    for turn in 0..4 {
        if turn < subgroup_id() {
            // A compiler that ignored the barriers would load this once.
            let next = ring[place + 1];
            subgroup_barrier();
            ring[place] = next;
            subgroup_barrier();
        }
    }
    (out[(local_id(), 0)], out[(local_id(), 1)]) = (ring[place], lane_id() + subgroup_id().min(4));
    out[(local_id(), 2)] = subgroup_size();
}

#[test]
fn subgroups_may_wait_at_different_numbers_of_barriers() {
    on_every_device(|device| {
        let mut out = Tensor::zeros(device, (Fixed, Fixed))?;
        pass_along::launch(&mut out)?;
        for row in out.to_vec()?.chunks(3) {
            let (found, source, size) = (row[0], row[1], row[2]);
            assert_eq!(found, if source < size { source + 1 } else { 0 });
        }
        Ok(())
    });
}

#[kernel(workgroup = 32)]
fn swap_through_the_output(#[tile(32)] out: &mut Tensor<u32, (Fixed<32>,)>) {
    out[local_id()] = local_id();
    subgroup_barrier();
    let other = out[31 - local_id()];
    barrier();
    out[local_id()] = other;
}

#[test]
fn a_subgroup_barrier_covers_only_shared_memory() -> Result<()> {
    let mut out = Tensor::zeros(&Device::cpu(), (Fixed,))?;
    swap_through_the_output::launch(&mut out)?;
    assert!(matches!(out.to_vec(), Err(Error::Race { .. })));
    Ok(())
}

#[kernel(workgroup = 256)]
fn count_onto_a_fragment(#[tile(256)] out: &mut Tensor<f32, (Fixed<256>,)>) {
    let mut counts = Shared::<f32, 256>::new();
    if subgroup_id() == 0 {
        Fragment::<Accumulator>::zeroed().store(&mut counts, 0, 16); // beside atomics
    }
    barrier();
    counts.fetch_add(local_id() / 2, 1.5);
    barrier();
    out[local_id()] = counts[local_id()];
}

#[test]
fn fragments_and_atomics_on_one_array_are_refused_with_the_line() {
    on_every_device(|device| {
        if device.capabilities().matrix_fragments {
            let launched = count_onto_a_fragment::launch(&mut Tensor::zeros(device, (Fixed,))?);
            let Err(Error::InvalidKernel {
                location, problem, ..
            }) = launched
            else {
                panic!("{launched:?}")
            };
            assert_eq!(problem, "`counts` is used by both fragments and atomics");
            assert_eq!(
                location.line,
                marked_line(include_str!("fragments.rs"), "beside atomics")
            );
        }
        Ok(())
    });
}
