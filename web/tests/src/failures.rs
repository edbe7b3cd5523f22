//! Faults, lost devices and missing ones are errors, and never a panic or a hang.

use tensor_core::interop::{self, wgpu};
use tensor_core::io::{self, HostTensor};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};

const LINE_OF_THE_READ: u32 = line!() + 3;
#[kernel]
pub fn pick<N, M>(x: &Tensor<u32, (N,)>, place: u32, #[each] y: &mut Tensor<u32, (M,)>) {
    y.write(x[place]);
}

/// `[5, 6][place]`.
pub fn picked(device: &Device, place: u32) -> Result<Tensor<u32, (usize,)>> {
    let mut y = Tensor::zeros(device, (1,))?;
    pick::launch(&Tensor::from_slice(device, (2,), &[5, 6])?, place, &mut y)?;
    Ok(y)
}

#[track_caller]
fn assert_lost<T: std::fmt::Debug>(outcome: Result<T>) {
    assert!(
        matches!(outcome, Err(Error::DeviceLost { .. })),
        "{outcome:?}"
    );
}

async fn users_device() -> Result<(Device, wgpu::Device)> {
    let instance = wgpu::Instance::default();
    let adapter = instance.request_adapter(&Default::default()).await.unwrap();
    let (device, queue) = adapter.request_device(&Default::default()).await.unwrap();
    Ok((interop::device(&adapter, &device, &queue)?, device))
}

async_tests! {
    async fn an_index_out_of_range_is_reported_with_its_rust_line() -> Result<()> {
        let device = Device::gpu_async().await?;
        assert_eq!(picked(&device, 1)?.to_vec_async().await?, [6]);
        let error = picked(&device, 7)?.to_vec_async().await.unwrap_err();
        assert!(matches!(error, Error::OutOfRange { index: 7, bound: 2, .. }), "{error}");
        let place = format!("{}:{LINE_OF_THE_READ}", file!());
        assert!(error.to_string().contains(&place), "{error}");
        Ok(())
    }

    async fn a_destroyed_device_is_lost() -> Result<()> {
        let ours = Device::gpu_async().await?;
        let handle = interop::handles(&ours)?.0;
        for (device, handle) in [(ours, handle), users_device().await?] {
            let y = picked(&device, 0)?;
            assert_eq!(y.to_vec_async().await?, [5]);
            handle.destroy();
            assert_lost(device.sync_async().await);
            assert_lost(y.to_vec_async().await);
        }
        Ok(())
    }

    async fn an_error_that_comes_late_fails_the_next_read() -> Result<()> {
        let (device, handle) = users_device().await?;
        let buffer = handle.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage: wgpu::BufferUsages::STORAGE
                | wgpu::BufferUsages::COPY_SRC
                | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let x = interop::wrap::<u32, _>(&device, (4,), &buffer)?;
        assert_eq!(x.to_vec_async().await?, [0; 4]);
        buffer.destroy();
        // The staging buffer still maps, and has stale data.
        let error = x.to_vec_async().await.unwrap_err();
        assert!(error.to_string().contains("destroyed"), "{error}");
        assert_lost(picked(&device, 0));
        Ok(())
    }

    async fn a_path_is_an_error() -> Result<()> {
        let x = HostTensor::from_slice("x", &[1], &[1u8])?;
        for outcome in [
            io::read_safetensors("x").map(drop),
            io::read_gguf("x").map(drop),
            io::read_npy("x").map(drop),
            io::read_npz("x").map(drop),
            io::write_npy("x", &x),
            io::write_safetensors("x", [&x]),
        ] {
            assert!(matches!(outcome, Err(Error::File { .. })), "{outcome:?}");
        }
        Ok(())
    }

    async fn without_webgpu_there_is_no_gpu() -> Result<()> {
        let error = Device::gpu_async().await.unwrap_err();
        assert!(matches!(error, Error::NoGpu { .. }), "{error}");
        assert!(error.to_string().contains("a browser with WebGPU"), "{error}");
        Ok(())
    }
}
