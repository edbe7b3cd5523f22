//! Kernels move particles, and a render pass draws them on the canvas from the same buffer.

use tensor_core::interop::{self, wgpu};
use tensor_core::prelude::*;
use wasm_bindgen::JsError;

use crate::dots::dots;
use crate::particles::{GRAVITY, Particles, State, advance};

const PARTICLES: usize = 8192;
/// The canvas's side, in the particles' units.
const SIDE: u32 = 256;
const RADIUS: f32 = 0.4;
/// Every browser's canvas takes it.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Bgra8Unorm;

/// Sends a particle that has fallen off the canvas up again.
#[kernel]
fn recycle<N>(
    starts: &Tensor<Line<f32, 4>, (N, State)>,
    #[each] particles: &mut Tensor<Line<f32, 4>, (N, State)>,
) {
    let [_, y, _, down] = particles.read().to_array();
    if y > SIDE as f32 && down > 0.0 {
        particles.write(starts[particles.index()]);
    }
}

/// A number from 0 to 1. An irrational `step` spreads those of all particles evenly.
fn fraction(particle: usize, step: f64) -> f32 {
    (particle as f64 * step).fract() as f32
}

/// At the middle of the bottom edge, or up to a frame's flight below it.
fn start(particle: usize) -> [f32; 4] {
    let angle = 0.5 * (fraction(particle, 2f64.sqrt()) - 0.5);
    let speed = 8.0 + 6.8 * fraction(particle, 3f64.sqrt());
    let across = speed * angle.sin();
    let down = -speed * angle.cos();
    let lag = fraction(particle, 7f64.sqrt());
    let side = SIDE as f32;
    [side / 2.0 - lag * across, side - lag * down, across, down]
}

/// At some point of its flight, so that the jet is steady from the first frame.
fn under_way(particle: usize) -> [f32; 4] {
    let [x, y, across, down] = start(particle);
    let frames = fraction(particle, 11f64.sqrt()) * 2.0 * -down / GRAVITY;
    let fall = GRAVITY * frames;
    let y = y + frames * (down + fall / 2.0);
    [x + frames * across, y, across, down + fall]
}

pub struct Screen {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    dots: wgpu::RenderPipeline,
}

impl Screen {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        surface: wgpu::Surface<'static>,
        pixels: u32,
    ) -> Self {
        let configuration = wgpu::SurfaceConfiguration {
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            format: FORMAT,
            color_space: Default::default(),
            width: pixels,
            height: pixels,
            present_mode: wgpu::PresentMode::Fifo,
            desired_maximum_frame_latency: 2,
            alpha_mode: wgpu::CompositeAlphaMode::Opaque,
            view_formats: Vec::new(),
        };
        surface.configure(&device, &configuration);
        Self {
            dots: dots(&device, FORMAT, SIDE, RADIUS),
            device,
            queue,
            surface,
        }
    }

    fn draw(&self, particles: &wgpu::Buffer) -> Result<(), JsError> {
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            return Err(JsError::new("the canvas gives no texture to draw on"));
        };
        let attachment = wgpu::RenderPassColorAttachment {
            view: &frame.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                store: wgpu::StoreOp::Store,
            },
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&self.dots);
        pass.set_vertex_buffer(0, particles.slice(..));
        pass.draw(0..4, 0..PARTICLES as u32);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        Ok(())
    }
}

pub struct Fountain {
    screen: Screen,
    starts: Tensor<f32, (Particles, State)>,
    particles: Tensor<f32, (Particles, State)>,
    vertices: wgpu::Buffer,
}

impl Fountain {
    pub async fn new(device: &Device, screen: Screen) -> tensor_core::Result<Self> {
        let tensor = |state: fn(usize) -> [f32; 4]| {
            let states = Vec::from_iter((0..PARTICLES).map(state));
            Tensor::from_slice(device, (Particles(PARTICLES), State), states.as_flattened())
        };
        let particles = tensor(under_way)?;
        Ok(Self {
            screen,
            starts: tensor(start)?,
            vertices: interop::lend_async(&particles).await?,
            particles,
        })
    }

    pub fn frame(&mut self) -> Result<(), JsError> {
        advance::launch(&mut self.particles)?;
        recycle::launch(&self.starts, &mut self.particles)?;
        // The launches must reach the queue before the pass that draws their result.
        self.particles.device().flush()?;
        self.screen.draw(&self.vertices)
    }
}
