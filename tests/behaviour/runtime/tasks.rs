//! The async twins.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::ThreadId;

use tensor_core::dynamic::{Buffer, RawParts, TensorRef};
use tensor_core::io::{Checkpoint, HostTensor, Loader};
use tensor_core::prelude::*;
use tensor_core::quantized::{Q8_0, Quantized};
use tensor_core::{Contiguous, ElementType, Error, Result, interop};
use tests::on_every_device;

use super::{increment, pick};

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

/// Tells which thread wakes a task.
struct Witness(mpsc::Sender<ThreadId>);

impl Wake for Witness {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(std::thread::current().id());
    }
}

#[test]
fn one_thread_wakes_all_of_a_devices_tasks() -> Result<()> {
    let Some(device) = tests::gpu() else {
        return Ok(());
    };
    let (sender, wakers) = mpsc::channel();
    let waker = Waker::from(Arc::new(Witness(sender)));
    let mut threads = HashSet::new();
    let x = Tensor::zeros(&device, (1 << 16,))?;
    let mut y = Tensor::zeros(&device, (1 << 16,))?;
    for _ in 0..50 {
        increment::launch(&x, &mut y)?;
        let mut sync = pin!(device.sync_async());
        loop {
            match sync.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => break outcome?,
                Poll::Pending => threads.insert(wakers.recv().unwrap()),
            };
        }
    }
    threads.remove(&std::thread::current().id());
    assert!(threads.len() <= 1, "{threads:?}");
    Ok(())
}

#[test]
fn a_task_profiles_copies_quantises_and_lends() {
    on_every_device(|device| {
        on_another_thread(async {
            let x = Tensor::from_slice(device, (2,), &[1, 2])?;
            let mut y = Tensor::zeros(device, (2,))?;
            let timed = device.profile_async(|| increment::launch(&x, &mut y));
            let ((), profile) = timed.await?;
            let rows = Vec::from_iter(profile.kernels.iter().map(|row| (row.name, row.launches)));
            assert_eq!(rows, [("increment", 1)]);
            assert_eq!(y.to_device_async(&Device::cpu()).await?.to_vec()?, [2, 3]);

            let floats = Tensor::full(device, (1, 32), 127.0f32)?;
            let blocks = Quantized::<Q8_0, _>::quantize_async(&floats).await?;
            let block = [&f16::ONE.to_le_bytes()[..], &[127; 32]].concat();
            assert_eq!(blocks.to_blocks_async().await?, block);

            let lent = interop::lend_async(&y).await;
            assert_eq!(lent.is_ok(), interop::handles(device).is_ok());
            Ok(())
        })
    });
}

#[test]
fn a_task_loads_weights_and_hears_of_an_overflow() {
    on_every_device(|device| {
        let load = |values: &[f32]| -> Result<Vec<f16>> {
            let checkpoint = Checkpoint::new([HostTensor::from_slice("x", &[2], values)?])?;
            let loader = Loader::new(device, &checkpoint).prefix("x").convert();
            pollster::block_on(loader.load_async::<Tensor<f16, (usize,)>>())?.to_vec()
        };
        assert_eq!(load(&[0.5, 3.0])?, [0.5, 3.0].map(f16::from_f32));
        let overflow = load(&[0.5, 1e6]);
        assert!(matches!(overflow, Err(Error::Conversion { index: 1, .. })));
        Ok(())
    });
}
