//! A call that would block names its twin, and the twin works.

use std::fmt::Debug;

use tensor_core::dynamic::{Buffer, RawParts, TensorRef};
use tensor_core::io::{Checkpoint, HostTensor, Loader};
use tensor_core::prelude::*;
use tensor_core::quantized::{Q8_0, Quantized};
use tensor_core::{Contiguous, ElementType, Error, Recording, Result, Tuner, interop, tune};

use crate::failures::{pick, picked};

#[track_caller]
fn assert_names<T: Debug>(outcome: Result<T>, twin: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error, Error::WouldBlock { .. }), "{error}");
    assert!(error.to_string().contains(&format!("{twin}`")), "{error}");
}

#[kernel]
fn bump<N, const L: usize>(#[each] x: &mut Tensor<Line<u32, L>, (N,)>) {
    x.write(x.read() + 1);
}

async_tests! {
    async fn a_blocking_call_names_its_twin_and_does_no_harm() -> Result<()> {
        assert_names(Device::auto(), "auto_async");
        assert_names(Device::gpu(), "gpu_async");
        assert_eq!(Device::list().len(), 1);
        let device = Device::auto_async().await?;
        let y = picked(&device, 1)?;
        assert_names(y.to_vec(), "to_vec_async");
        assert_names(y.view().to_vec(), "to_vec_async");
        assert_names(Tensor::scalar(&device, 1)?.to_scalar(), "to_scalar_async");
        assert_names(Buffer::zeros(&device, 4)?.to_bytes(), "to_bytes_async");
        assert_names(y.to_device(&Device::cpu()), "to_device_async");
        assert_names(device.sync(), "sync_async");
        assert_names(device.check(), "check_async");
        assert_names(device.profile(|| Ok(())), "profile_async");
        assert_names(interop::lend(&y), "lend_async");
        assert_names(HostTensor::from_tensor("y", &y), "to_vec_async");
        assert!(y.to_string().contains("to_vec_async"));
        assert_eq!(y.to_device_async(&Device::cpu()).await?.to_vec()?, [6]);
        device.check_async().await
    }

    async fn narrowing_conversions_are_awaited() -> Result<()> {
        let device = Device::gpu_async().await?;
        let checkpoint = Checkpoint::new([
            HostTensor::from_slice("fits", &[1, 32], &[127.0f32; 32])?,
            HostTensor::from_slice("overflows", &[2], &[1.0f32, 1e6])?,
        ])?;
        let loader = |name| Loader::new(&device, &checkpoint).prefix(name).convert();
        type Blocks = Quantized<Q8_0, (usize, usize)>;
        assert_names(loader("fits").load::<Blocks>(), "load_async");
        let loaded: Blocks = loader("fits").load_async().await?;
        let block = [&f16::ONE.to_le_bytes()[..], &[127; 32]].concat();
        assert_names(loaded.to_blocks(), "to_blocks_async");
        assert_eq!(loaded.to_blocks_async().await?, block);

        let floats = loaded.dequantize::<f32>()?;
        assert_names(Blocks::quantize(&floats), "quantize_async");
        assert_eq!(Blocks::quantize_async(&floats).await?.to_blocks_async().await?, block);

        let halves = loader("overflows").load_async::<Tensor<f16, (usize,)>>().await;
        assert!(matches!(halves, Err(Error::Conversion { index: 1, .. })), "{halves:?}");
        Ok(())
    }

    async fn a_lent_buffer_keeps_its_last_bytes_and_shows_no_others() -> Result<()> {
        let device = Device::gpu_async().await?;
        drop(Tensor::from_slice(&device, (8,), &[0xffu8; 8])?);
        let x = Tensor::from_slice(&device, (3,), &[1u8, 2, 3])?;
        let whole = interop::wrap::<u8, _>(&device, (8,), &interop::lend_async(&x).await?)?;
        assert_eq!(whole.to_vec_async().await?, [1, 2, 3, 0, 0, 0, 0, 0]);
        Ok(())
    }

    async fn launches_go_on_after_a_wait_that_frees_their_slots() -> Result<()> {
        let device = Device::gpu_async().await?;
        let x = Tensor::from_slice(&device, (2,), &[5, 6])?;
        let mut y = Tensor::zeros(&device, (1,))?;
        let flood = (0..10_000).try_for_each(|_| pick::launch(&x, 0, &mut y));
        assert_names(flood, "sync_async");
        device.sync_async().await?;
        pick::launch(&x, 1, &mut y)?;
        assert_eq!(y.to_vec_async().await?, [6]);
        Ok(())
    }

    async fn a_read_waits_for_the_fault_of_a_launch_that_overtakes_it() -> Result<()> {
        let device = Device::gpu_async().await?;
        let x = Tensor::from_slice(&device, (1,), &[5])?;
        let buffer = Buffer::zeros(&device, 4)?;
        let parts = RawParts::new(ElementType::U32, &[1]);
        let mut y = TensorRef::from_raw_parts_mut("y", &buffer, parts)?
            .typed_mut::<u32, (usize,), Plain, Contiguous>()?;
        pick::launch(&x, 0, &mut y)?;
        let mut read = Box::pin(buffer.to_bytes_async());
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        assert!(read.as_mut().poll(&mut context).is_pending());
        pick::launch(&x, 3, &mut y)?;
        // A second read is under way beside the first.
        assert_eq!(x.to_vec_async().await?, [5]);
        pick::launch(&x, 3, &mut y)?;
        let outcome = read.await;
        assert!(matches!(outcome, Err(Error::OutOfRange { index: 3, .. })), "{outcome:?}");
        Ok(())
    }

    async fn profiles_tuners_and_recordings_work_on_both_devices() -> Result<()> {
        for device in [Device::gpu_async().await?, Device::cpu()] {
            let mut x = Tensor::zeros(&device, (6,))?;
            let ((), profile) = device.profile_async(|| bump::<1>::launch(&mut x)).await?;
            assert_eq!((profile.kernels[0].name, profile.kernels[0].launches), ("bump", 1));
            let tuner = Tuner::new(&device, "bump");
            for _ in 0..10 {
                // Lines of 4 don't fit.
                tune!(tuner, [6], L in [4, 2, 1] => bump::<L>::launch(&mut x))?;
            }
            assert!(tuner.is_settled([6]));
            let mut recording = Recording::new(&device, x, |x, ()| bump::<1>::launch(x));
            for _ in 0..3 {
                recording.replay(())?;
            }
            assert_eq!(recording.state().to_vec_async().await?, [14; 6]);
        }
        Ok(())
    }

    async fn trimming_spares_the_launches_that_are_queued() -> Result<()> {
        let device = Device::gpu_async().await?;
        let y = picked(&device, 1)?;
        assert!(device.memory_usage().pooled > 0);
        device.trim_memory()?;
        assert_eq!(device.memory_usage().pooled, 0);
        assert_eq!(y.to_vec_async().await?, [6]);
        Ok(())
    }
}
