//! The async twins.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use tensor_core::dynamic::{Buffer, RawParts, TensorRef};
use tensor_core::prelude::*;
use tensor_core::{Contiguous, ElementType, Error, Result};
use tests::on_every_device;

use super::pick;

/// Executors that steal work need futures that are `Send`.
fn on_another_thread<T: Send>(task: impl Future<Output = T> + Send) -> T {
    std::thread::scope(|scope| scope.spawn(|| pollster::block_on(task)).join().unwrap())
}

#[test]
fn a_task_opens_a_device_and_reads_results_and_faults() -> Result<()> {
    on_another_thread(async {
        let device = Device::auto_async().await?;
        assert_eq!(device.is_cpu(), tests::shared_gpu().is_none());
        let x = Tensor::from_slice(&device, (2, 2), &[1u32, 2, 3, 4])?;
        assert_eq!(x.transpose::<0, 1>().to_vec_async().await?, [1, 3, 2, 4]);
        assert_eq!(Tensor::scalar(&device, 9u32)?.to_scalar_async().await?, 9);
        device.check_async().await?;

        let mut y = Tensor::zeros(&device, (1,))?;
        pick::launch(&Tensor::zeros(&device, (4,))?, 4, &mut y)?;
        device.sync_async().await?;
        assert!(matches!(
            y.to_vec_async().await,
            Err(Error::OutOfRange { index: 4, .. })
        ));
        assert!(matches!(
            device.check_async().await,
            Err(Error::OutOfRange { index: 4, .. })
        ));
        Ok(())
    })
}

#[test]
fn a_read_that_is_dropped_halfway_loses_nothing() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2,), &[5, 6])?;
        let (mut right, mut wrong) = (Tensor::zeros(device, (1,))?, Tensor::zeros(device, (1,))?);
        for turn in 0..20 {
            pick::launch(&x, turn % 2, &mut right)?;
            pick::launch(&x, 2 + turn, &mut wrong)?;
            drop(pin!(right.to_vec_async()).poll(&mut Context::from_waker(Waker::noop())));
            assert!(
                matches!(wrong.to_vec(), Err(Error::OutOfRange { index, .. }) if index == 2 + turn)
            );
            assert_eq!(right.to_vec()?, [5 + turn % 2]);
        }
        Ok(())
    });
}

#[test]
fn a_read_that_a_faulty_launch_overtakes_gives_the_fault() {
    on_every_device(|device| {
        let (x, buffer) = (
            Tensor::from_slice(device, (1,), &[5])?,
            Buffer::zeros(device, 4)?,
        );
        let parts = RawParts::new(ElementType::U32, &[1]);
        let mut y = TensorRef::from_raw_parts_mut("y", &buffer, parts)?
            .typed_mut::<u32, (usize,), Plain, Contiguous>()?;
        for _ in 0..20 {
            pick::launch(&x, 0, &mut y)?;
            let mut read = pin!(buffer.to_bytes_async());
            let started = read.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            pick::launch(&x, 1, &mut y)?;
            match if let Poll::Ready(found) = started {
                found
            } else {
                pollster::block_on(read)
            } {
                Ok(bytes) => assert_eq!(bytes, 5u32.to_le_bytes()),
                Err(error) => assert!(
                    matches!(error, Error::OutOfRange { index: 1, .. }),
                    "{error}"
                ),
            }
        }
        Ok(())
    });
}
