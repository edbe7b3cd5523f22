//! A wgpu device such as a user's program would have opened.

use std::sync::{Arc, LazyLock};

use tensor_core::Device;
use tensor_core::interop::{self, wgpu};

pub struct Foreign {
    pub adapter: wgpu::Adapter,
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Runs kernels on `raw`.
    pub device: Device,
}

static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(wgpu::Instance::default);

impl Foreign {
    /// One with all that tensor-core asks for, if there is a GPU.
    pub fn open() -> Option<Self> {
        Self::open_with(None, |_| {})
    }

    pub fn open_with(
        instance: Option<&wgpu::Instance>,
        adjust: impl FnOnce(&mut wgpu::DeviceDescriptor),
    ) -> Option<Self> {
        let wanted = interop::handles(crate::devices::shared_wgpu_device()?)
            .unwrap()
            .0
            .adapter_info();
        let adapters = pollster::block_on(
            instance
                .unwrap_or(&INSTANCE)
                .enumerate_adapters(wanted.backend.into()),
        );
        let adapter = adapters
            .into_iter()
            .find(|adapter| adapter.get_info() == wanted)
            .unwrap();
        let mut descriptor = interop::device_descriptor(&adapter);
        adjust(&mut descriptor);
        let (raw, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        raw.on_uncaptured_error(Arc::new(|error| panic!("the user's handler got {error}")));
        let device = interop::device(&adapter, &raw, &queue).unwrap();
        Some(Self {
            adapter,
            raw,
            queue,
            device,
        })
    }

    /// A buffer that a tensor can wrap.
    pub fn buffer(&self, contents: &[u8]) -> wgpu::Buffer {
        use wgpu::BufferUsages as Usages;
        let usage = Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
        let descriptor = wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        };
        wgpu::util::DeviceExt::create_buffer_init(&self.raw, &descriptor)
    }

    /// All of a buffer, by wgpu alone.
    pub fn read(&self, buffer: &wgpu::Buffer) -> Vec<u8> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: buffer.size(),
            usage,
            mapped_at_creation: false,
        };
        let staging = self.raw.create_buffer(&descriptor);
        let mut encoder = self.raw.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, buffer.size());
        self.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., |result| result.unwrap());
        self.raw.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        staging.get_mapped_range(..).unwrap().to_vec()
    }
}
