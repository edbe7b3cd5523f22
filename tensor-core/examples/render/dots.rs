//! The pipeline that draws a buffer of particles.

use tensor_core::interop::wgpu;

/// For a square target of `side` units, in which the `radius` is measured too.
pub fn dots(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
    side: u32,
    radius: f32,
) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("dots.wgsl"));
    let options = wgpu::PipelineCompilationOptions {
        constants: &[("side", side.into()), ("radius", radius.into())],
        ..Default::default()
    };
    let particle = wgpu::VertexBufferLayout {
        array_stride: size_of::<[f32; 4]>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x4],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("dots"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options.clone(),
            buffers: &[Some(particle)],
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options,
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
