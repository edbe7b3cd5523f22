//! Grids, buffers, and the checks that a launch makes at run time.

use tensor_core::Error;
use tensor_core::prelude::*;
use tests::on_every_device;

#[kernel(workgroup = 1)]
fn count_visits<N>(#[each] visits: &mut Tensor<u32, (N,)>) {
    let (i,) = visits.index();
    visits.write(visits.read() + i + 1);
}

#[kernel]
fn sum<S, const L: usize>(
    a: &Tensor<Line<f32, L>, S>,
    b: &Tensor<Line<f32, L>, S>,
    #[each] c: &mut Tensor<Line<f32, L>, S>,
) {
    c.write(a[c.index()] + b[c.index()]);
}

#[kernel]
fn mark_even<N>(#[each] marks: &mut Tensor<f32, (N,)>) {
    let (i,) = marks.index();
    if i % 2 == 0 {
        marks.write(1.0);
    }
}

#[kernel(workgroup = 32, requires(P == N.div_ceil(32)))]
fn block_sums<N, P>(x: &Tensor<u32, (N,)>, #[tile(1)] sums: &mut Tensor<u32, (P,)>) {
    let (block,) = sums.origin();
    let total = workgroup_sum(x.get_or(32 * block + local_id(), 0));
    if local_id() == 0 {
        sums[0] = total;
    }
}

#[test]
fn a_grid_past_65535_workgroups_visits_each_element_once() {
    on_every_device(|device| {
        let mut visits = Tensor::zeros(device, (140_001,))?;
        count_visits::launch(&mut visits)?;
        assert!(visits.to_vec()?.into_iter().eq(1..=140_001));
        Ok(())
    });
}

#[test]
fn a_reused_buffer_reads_as_zeros() {
    on_every_device(|device| {
        for _ in 0..3 {
            drop(Tensor::from_slice(device, (4,), &[7.0f32; 4])?);
            let mut marks = Tensor::zeros(device, (4,))?;
            mark_even::launch(&mut marks)?;
            assert_eq!(marks.to_vec()?, [1.0, 0.0, 1.0, 0.0]);
        }
        Ok(())
    });
}

#[test]
fn queued_launches_see_the_data_of_their_time() {
    on_every_device(|device| {
        let (mut total, mut next) = (Tensor::zeros(device, (2,))?, Tensor::zeros(device, (2,))?);
        for step in 1..=600 {
            // Each upload lands in the buffer that the last launch has yet to read.
            sum::<2>::launch(
                &total,
                &Tensor::from_slice(device, (2,), &[step as f32, 1.0])?,
                &mut next,
            )?;
            std::mem::swap(&mut total, &mut next);
        }
        assert_eq!(total.to_vec()?, [180_300.0, 600.0]);
        Ok(())
    });
}

#[test]
fn one_tensor_can_be_two_inputs_at_any_rank() {
    on_every_device(|device| {
        let (x, mut y) = (
            Tensor::from_slice(device, (), &[2.0])?,
            Tensor::zeros(device, ())?,
        );
        sum::<1>::launch(&x, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [4.0]);
        let x = Tensor::from_slice(device, (1, 2, 1, 1, 1, 2), &[1.0, 2.0, 3.0, 4.0])?;
        let mut y = Tensor::zeros(device, x.shape())?;
        sum::<2>::launch(&x, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0, 8.0]);
        Ok(())
    });
}

#[test]
fn empty_tensors_launch_nothing() {
    on_every_device(|device| {
        let (x, mut y) = (
            Tensor::zeros(device, (3, 0))?,
            Tensor::zeros(device, (3, 0))?,
        );
        sum::<4>::launch(&x, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [0.0; 0]);
        Ok(())
    });
}

#[test]
fn odd_sizes_of_small_elements_survive_a_round_trip() {
    let (halves, bytes) = (
        [1.5, -2.0, 65504.0].map(f16::from_f32),
        Vec::from_iter(100..125u8),
    );
    on_every_device(|device| {
        assert_eq!(Tensor::from_slice(device, (3,), &halves)?.to_vec()?, halves);
        assert_eq!(Tensor::from_slice(device, (5, 5), &bytes)?.to_vec()?, bytes);
        Ok(())
    });
}

#[test]
fn a_declared_relation_is_checked() {
    on_every_device(|device| {
        let (x, mut sums) = (
            Tensor::from_slice(device, (70,), &[1; 70])?,
            Tensor::zeros(device, (3,))?,
        );
        block_sums::launch(&x, &mut sums)?;
        assert_eq!(sums.to_vec()?, [32, 32, 6]);
        let error = block_sums::launch(&x, &mut Tensor::zeros(device, (2,))?).unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with("`block_sums` requires `P == N.div_ceil(32)`, but was launched with N = 70, P = 2. Fix: "),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn mistakes_in_extents_are_errors() {
    on_every_device(|device| {
        let zeros = |extent: usize| Tensor::<f32, _>::zeros(device, (extent,));
        let result = sum::<1>::launch(&zeros(4)?, &zeros(5)?, &mut zeros(4)?);
        assert!(matches!(
            result,
            Err(Error::ExtentMismatch {
                first: "a",
                expected: 4,
                argument: "b",
                found: 5,
                ..
            })
        ));
        let result = sum::<4>::launch(&zeros(6)?, &zeros(6)?, &mut zeros(6)?);
        assert!(matches!(
            result,
            Err(Error::LineMisfit {
                argument: "a",
                found: 6,
                line_size: 4,
                ..
            })
        ));
        let result = sum::<1>::launch(
            &zeros(4)?,
            &Tensor::zeros(&Device::cpu(), (4,))?,
            &mut zeros(4)?,
        );
        assert!(matches!(
            result,
            Err(Error::DeviceMismatch {
                first: "a",
                argument: "b",
                ..
            })
        ));
        assert!(matches!(
            Tensor::from_slice(device, (2, 3), &[0u32; 5]),
            Err(Error::DataLength {
                expected: 6,
                found: 5,
                ..
            })
        ));
        assert!(matches!(
            Tensor::<u8, _>::zeros(device, (usize::MAX, 2)),
            Err(Error::TooManyElements { .. })
        ));
        if device.capabilities().max_tensor_bytes < 5_000_000_000 {
            assert!(matches!(
                zeros(1_250_000_000),
                Err(Error::OverLimit {
                    needed: 5_000_000_000,
                    ..
                })
            ));
        }
        Ok(())
    });
}

/// Writes `6 / divisor` to the first `WRITTEN` rows of each 4 x 8 tile.
#[kernel(workgroup = 8)]
fn fill_rows<M, N, const WRITTEN: usize>(divisor: u32, #[tile(4, 8)] y: &mut Tensor<u32, (M, N)>) {
    #[unroll]
    for row in 0..WRITTEN {
        y[(row, 7 - local_id())] = 6 / divisor;
    }
}

#[test]
fn only_a_tile_that_is_wholly_written_replaces_its_output() {
    on_every_device(|device| {
        drop(Tensor::from_slice(device, (15,), &[9u32; 15])?);
        let mut y = Tensor::zeros(device, (5, 3))?;
        fill_rows::<3>::launch(2, &mut y)?;
        assert_eq!(
            y.to_vec()?,
            [[3; 3], [3; 3], [3; 3], [0; 3], [3; 3]].as_flattened()
        );
        fill_rows::<4>::launch(0, &mut y)?;
        fill_rows::<3>::launch(2, &mut y)?;
        assert!(matches!(y.to_vec(), Err(Error::DivisionByZero { .. })));
        fill_rows::<4>::launch(3, &mut y)?;
        assert_eq!(y.to_vec()?, [2; 15]);
        Ok(())
    });
}
