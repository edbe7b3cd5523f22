//! The renderer. It is plain wgpu, and knows nothing of tensors.

use std::error::Error;

use image::RgbaImage;
use tensor_core::interop::wgpu;

use crate::dots::dots;

/// In pixels. wgpu copies rows in multiples of 256 bytes.
pub const SIDE: u32 = 256;
pub const DOT_RADIUS: f32 = 1.5;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const ROW_BYTES: u32 = 4 * SIDE;

pub struct Canvas {
    device: wgpu::Device,
    queue: wgpu::Queue,
    texture: wgpu::Texture,
    dots: wgpu::RenderPipeline,
}

impl Canvas {
    /// A black one.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("canvas"),
            size: wgpu::Extent3d {
                width: SIDE,
                height: SIDE,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let canvas = Self {
            device: device.clone(),
            queue: queue.clone(),
            texture,
            dots: dots(device, FORMAT, SIDE, DOT_RADIUS),
        };
        canvas.pass(wgpu::LoadOp::Clear(wgpu::Color::BLACK), |_| {});
        canvas
    }

    /// Adds a dot for each of the first `count` particles, which are four floats each.
    pub fn draw(&self, particles: &wgpu::Buffer, count: u32) {
        self.pass(wgpu::LoadOp::Load, |pass| {
            pass.set_pipeline(&self.dots);
            pass.set_vertex_buffer(0, particles.slice(..));
            pass.draw(0..4, 0..count);
        });
    }

    fn pass(
        &self,
        load: wgpu::LoadOp<wgpu::Color>,
        record: impl FnOnce(&mut wgpu::RenderPass<'_>),
    ) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load,
                store: wgpu::StoreOp::Store,
            },
        };
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        };
        record(&mut encoder.begin_render_pass(&descriptor));
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for what has been drawn, and copies it to the host.
    pub fn picture(&self) -> Result<RgbaImage, Box<dyn Error>> {
        let buffer = &self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("picture"),
            size: u64::from(ROW_BYTES * SIDE),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(ROW_BYTES),
            rows_per_image: None,
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(
            self.texture.as_image_copy(),
            destination,
            self.texture.size(),
        );
        self.queue.submit([encoder.finish()]);

        // If the mapping fails, so does `get_mapped_range`.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(
            RgbaImage::from_raw(SIDE, SIDE, buffer.get_mapped_range(..)?.to_vec())
                .ok_or("the picture is cut short")?,
        )
    }
}
