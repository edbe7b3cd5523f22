//! The kernels of the examples `render` and `path_tracer`, for a web page to call.

#[path = "../../../tensor-core/examples/render/dots.rs"]
mod dots;
mod fountain;
#[path = "../../../tensor-core/examples/render/particles.rs"]
mod particles;
#[path = "../../../tensor-core/examples/path_tracer/scene.rs"]
mod scene;
#[path = "../../../tensor-core/examples/path_tracer/trace.rs"]
mod trace;
#[path = "../../../tensor-core/examples/path_tracer/vector.rs"]
mod vector;

use tensor_core::interop::{self, wgpu};
use tensor_core::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

use fountain::Fountain;
use trace::Camera;

#[wasm_bindgen]
pub struct Demo {
    device: Device,
    fountain: Fountain,
}

#[wasm_bindgen]
impl Demo {
    /// Opens the GPU, with the fountain on `canvas`.
    pub async fn open(canvas: HtmlCanvasElement) -> Result<Self, JsError> {
        let device = Device::gpu_async().await?;
        let (wgpu_device, queue) = interop::handles(&device)?;
        let target = wgpu::SurfaceTarget::Canvas(canvas.clone());
        let surface = wgpu::Instance::default().create_surface(target)?;
        let screen = fountain::Screen::new(wgpu_device, queue, surface, canvas.width());
        let fountain = Fountain::new(&device, screen).await?;
        Ok(Self { device, fountain })
    }

    pub fn device(&self) -> String {
        self.device.to_string()
    }

    /// Moves the particles, draws them, and waits for both.
    pub async fn spray(&mut self) -> Result<(), JsError> {
        self.fountain.frame()?;
        // No tensor is read back, so nothing else would tell of a fault.
        Ok(self.device.check_async().await?)
    }

    /// The spheres after so many `seconds`, as red, green, blue and alpha.
    pub async fn trace(
        &self,
        width: u32,
        height: u32,
        samples: u32,
        seconds: f32,
    ) -> Result<Vec<u8>, JsError> {
        let mut spheres = scene::scene();
        spheres[1].centre.y = 0.45 * (1.5 * seconds).sin().abs();
        let spheres = Tensor::from_slice(&self.device, (spheres.len(),), &spheres)?;
        let camera = Camera {
            width,
            height,
            samples,
        };
        let mut image = Tensor::zeros(&self.device, (height as usize, width as usize))?;
        scene::render::launch(camera, &spheres, &mut image)?;
        let pixels = image.to_vec_async().await?.into_iter().map(scene::bytes);
        Ok(pixels.flat_map(|[r, g, b]| [r, g, b, u8::MAX]).collect())
    }
}
