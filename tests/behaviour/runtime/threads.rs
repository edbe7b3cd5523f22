//! Many threads on one device.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::{increment, pick};

/// Even threads fault on every third turn, at an index of their own.
fn work(device: &Device, table: &Tensor<u32, (usize,)>, thread: u32) -> Result<()> {
    for turn in 0..40 {
        let length = 1 + (37 * thread + 101 * turn) as usize % 700;
        let faults = thread.is_multiple_of(2) && turn % 3 == 0;
        let place = if faults {
            1000 + 100 * thread + turn
        } else {
            40 * thread + turn
        };
        let (mut picked, mut result) = (
            Tensor::zeros(device, (length,))?,
            Tensor::zeros(device, (length,))?,
        );
        pick::launch(table, place, &mut picked)?;
        increment::launch(&picked, &mut result)?;
        let found = if turn % 2 == 0 {
            result.to_vec()
        } else {
            pollster::block_on(result.to_vec_async())
        };
        if faults {
            assert!(
                matches!(found, Err(Error::OutOfRange { index, .. }) if index == place),
                "{place}: {found:?}"
            );
        } else {
            assert_eq!(found?, vec![3 * place + 1; length]);
        }
    }
    Ok(())
}

#[test]
fn eight_threads_get_their_own_results_and_errors() {
    on_every_device(|device| {
        let table = &Tensor::from_fn(device, (320,), |(place,)| 3 * place as u32)?;
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8)
                .map(|thread| scope.spawn(move || work(device, table, thread)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_tensor_moves_to_another_thread_and_outlives_its_device_handle() -> Result<()> {
    let x = Tensor::from_slice(&Device::auto()?, (2,), &[1, 2])?;
    assert_eq!(
        std::thread::spawn(move || ops::add(&x, &x)?.to_vec())
            .join()
            .unwrap()?,
        [2, 4]
    );
    Ok(())
}
