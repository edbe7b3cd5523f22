//! Work that is recorded once and replayed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tensor_core::prelude::*;
use tensor_core::{Error, Recording, Result, Tuner, tune};
use tests::{gpu, on_each_back_end};

type Vector = Tensor<u32, (usize,)>;

#[kernel]
fn mix<N>(x: &Tensor<u32, (N,)>, factor: u32, #[each] y: &mut Tensor<u32, (N,)>) {
    let before = x[(y.index().0 as u32 + 1) % N];
    y.write(before.wrapping_mul(factor).wrapping_add(1));
}

#[kernel]
fn look_up<M, N>(
    table: &Tensor<u32, (M,)>,
    places: &Tensor<u32, (N,)>,
    #[each] y: &mut Tensor<u32, (N,)>,
) {
    y.write(table[places[y.index()]]);
}

#[kernel]
fn count<N, Bins>(#[each] x: &Tensor<u32, (N,)>, #[scatter] bins: &mut Tensor<u32, (Bins,)>) {
    bins.fetch_add(x.read() % Bins, 1);
}

fn vector(device: &Device, data: &[u32]) -> Result<Vector> {
    Tensor::from_slice(device, (data.len(),), data)
}

fn mixed(x: &Vector, factor: u32) -> Result<Vector> {
    let mut y = Tensor::zeros(x.device(), x.shape())?;
    mix::launch(x, factor, &mut y)?;
    Ok(y)
}

fn mixed_in_plain_rust(mut x: Vec<u32>, factor: u32) -> Vec<u32> {
    x.rotate_left(1);
    Vec::from_iter(x.iter().map(|x| x.wrapping_mul(factor).wrapping_add(1)))
}

#[test]
fn a_long_chain_is_recorded_again_only_when_its_scalars_change() {
    on_each_back_end(|device| {
        let len = if device.is_cpu() { 50 } else { 100_000 };
        let mut expected = Vec::from_iter(0..len);
        let recordings = AtomicUsize::new(0);
        let start = vector(device, &expected)?;
        let mut chain = Recording::new(device, start, |x, &(factor, links): &(u32, u32)| {
            recordings.fetch_add(1, Relaxed);
            let last = (1..links).try_fold(mixed(x, factor)?, |x, _| mixed(&x, factor))?;
            mix::launch(&last, factor, x)
        });
        for scalars @ (factor, links) in [(3, 20), (3, 20), (5, 20), (5, 20), (5, 7), (3, 20)] {
            chain.replay(scalars)?;
            expected = (0..=links).fold(expected, |x, _| mixed_in_plain_rust(x, factor));
        }
        assert_eq!(chain.into_state().to_vec()?, expected);
        assert_eq!(recordings.load(Relaxed), 4);
        Ok(())
    });
}

#[test]
fn launches_that_run_side_by_side_wait_for_all_before_them() {
    on_each_back_end(|device| {
        let len = if device.is_cpu() { 50 } else { 300_000 };
        let mut expected = Vec::from_iter(0..len);
        let mut work = Recording::new(device, vector(device, &expected)?, |x, ()| {
            // Their memory is reused as they are summed.
            let branches = (2..8)
                .map(|factor| mixed(x, factor))
                .collect::<Result<Vec<_>>>()?;
            let mut sum = mixed(x, 1)?;
            for branch in branches {
                sum = ops::add(&sum, &mixed(&branch, 1)?)?;
            }
            mix::launch(&sum, 1, x)
        });
        for _ in 0..3 {
            work.replay(())?;
            let mut sum = mixed_in_plain_rust(expected.clone(), 1);
            for factor in 2..8 {
                let branch = mixed_in_plain_rust(mixed_in_plain_rust(expected.clone(), factor), 1);
                sum.iter_mut()
                    .zip(branch)
                    .for_each(|(sum, more)| *sum = sum.wrapping_add(more));
            }
            expected = mixed_in_plain_rust(sum, 1);
        }
        assert_eq!(work.state().to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_cache_grows_between_replays() {
    on_each_back_end(|device| {
        let (mut cache, mut news) = (vector(device, &[0; 5])?, vector(device, &[0])?);
        let mut total = Recording::new(device, (&mut cache, &mut news), |(cache, news), &len| {
            cache.slice_mut::<0>(len..len + 1)?.copy_from(&**news)?;
            ops::sum(&cache.slice::<0>(..=len)?, Axis::<0>)
        });
        for (len, (new, sum)) in [(4, 4), (30, 34), (200, 234)].into_iter().enumerate() {
            total.write(|state| state.1, &[new])?;
            assert_eq!(total.replay(len)?.to_scalar()?, sum);
        }
        drop(total);
        assert_eq!(cache.to_vec()?, [4, 30, 200, 0, 0]);
        Ok(())
    });
}

#[test]
fn zeros_and_uploads_are_repeated_in_their_turn() {
    on_each_back_end(|device| {
        let state = (vector(device, &[9, 9])?, Vector::zeros(device, (2,))?);
        let mut work = Recording::new(device, state, |(cleared, kept), ()| {
            let data = mixed(&vector(device, &[1, 2, 4])?, 1)?;
            let mut fresh = Vector::zeros(device, (2,))?;
            cleared.clear();
            for bins in [&mut fresh, cleared, kept] {
                count::launch(&data, bins)?;
            }
            drop(data);
            Ok([fresh, Vector::zeros(device, (3,))?])
        });
        for turn in 1..=3 {
            let [fresh, untouched] = work.replay(())?;
            assert_eq!(
                (fresh.to_vec()?, untouched.to_vec()?),
                (vec![1, 2], vec![0; 3])
            );
            let (cleared, kept) = work.state();
            assert_eq!(
                (cleared.to_vec()?, kept.to_vec()?),
                (vec![1, 2], vec![turn, 2 * turn])
            );
        }
        Ok(())
    });
}

#[test]
fn a_fault_is_reported_by_the_replay_that_has_it_and_no_other() {
    on_each_back_end(|device| {
        let table = vector(device, &[10, 20])?;
        let mut work = Recording::new(device, vector(device, &[0])?, |places, ()| {
            let mut found = Tensor::zeros(device, (1,))?;
            look_up::launch(&table, places, &mut found)?;
            Ok((mixed(&found, 2)?, mixed(&table, 1)?))
        });
        // Unread replays leave the last with other slots for its faults than the first had.
        for (place, unread) in [(1, 0), (7, 0), (0, 0), (2, 3), (1, 2)] {
            work.write(|places| places, &[place])?;
            (0..unread).try_for_each(|_| work.replay(()).map(drop))?;
            let (found, apart) = work.replay(())?;
            assert_eq!(apart.to_vec()?, [21, 11]);
            if place < 2 {
                assert_eq!(found.to_vec()?, [20 * place + 21]);
            } else {
                let message = found.to_vec().unwrap_err().to_string();
                let parts = ["look_up", "recordings.rs", &format!("index {place}")];
                assert!(parts.iter().all(|part| message.contains(part)), "{message}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_swap_of_the_state_takes_effect() {
    on_each_back_end(|device| {
        let pair = (vector(device, &[1])?, vector(device, &[0])?);
        let mut step = Recording::new(device, pair, |(old, new), ()| mix::launch(old, 2, new));
        for _ in 0..3 {
            step.replay(())?;
            let (old, new) = step.state_mut();
            std::mem::swap(old, new);
        }
        assert_eq!(step.state().0.to_vec()?, [15]);
        Ok(())
    });
}

#[test]
fn work_that_cannot_be_repeated_is_refused_and_loses_nothing() -> Result<()> {
    let (device, other) = (&Device::cpu(), &Device::cpu());
    let assert_refused = |work: &(dyn Fn(&mut Vector) -> Result<()> + Sync), cause, left| {
        let mut recording = Recording::new(device, vector(device, &[1])?, |x, ()| work(x));
        let message = recording.replay(()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert_eq!(recording.state().to_vec()?, [left]);
        Ok::<(), Error>(())
    };
    assert_refused(&|x| x.to_vec().map(drop), "read it after `replay`", 1)?;
    assert_refused(&|x| mixed(x, 5).map(|new| *x = new), "copy_from", 6)?;
    assert_refused(
        &|_| mixed(&vector(other, &[1])?, 1).map(drop),
        "another device",
        1,
    )?;
    let nested = |_: &mut Vector| {
        Recording::new(device, (), |(), ()| Ok(()))
            .replay(())
            .copied()
    };
    assert_refused(&nested, "inside another", 1)
}

#[test]
fn replays_are_profiled_but_teach_a_tuner_nothing() {
    on_each_back_end(|device| {
        let (x, tuner) = (
            vector(device, &[1])?,
            Tuner::with_cache(device, "mix", None),
        );
        let mut work = Recording::new(
            device,
            (),
            |(), _: &u32| tune!(tuner, [1], FACTOR in [2, 3] => mixed(&mixed(&x, FACTOR as u32)?, 1)),
        );
        let replays = || (0..10).try_for_each(|turn| work.replay(turn).map(drop));
        assert_eq!(device.profile(replays)?.1.kernels[0].launches, 20);
        assert!(!tuner.is_settled([1]));
        Ok(())
    });
}

#[test]
fn a_recording_reuses_its_memory_and_gives_it_back() -> Result<()> {
    let Some(device) = &gpu() else { return Ok(()) };
    let x = vector(device, &[1; 1024])?;
    let mut work = Recording::new(device, (), |(), &factor| {
        (0..30).try_fold(mixed(&x, factor)?, |x, _| mixed(&x, factor))
    });
    for factor in 0..5 {
        work.replay(factor)?;
        assert_eq!(device.memory_usage().in_use, 3 * 4096);
    }
    drop(work);
    assert_eq!(device.memory_usage().in_use, 4096);
    Ok(())
}
