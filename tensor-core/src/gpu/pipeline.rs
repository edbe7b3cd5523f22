//! Compiles programs into pipelines, and shares those whose shaders are equal.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Connection;
use crate::error::{Error, Result};
use crate::ir::{Program, Space};
use crate::wgsl::{self, Dialect, Shader};

pub struct Pipeline {
    pub(super) id: u64,
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) word_bytes: u64,
    /// Whether each tensor is only read.
    pub(super) read_only: Vec<bool>,
    pub(super) can_fault: bool,
}

/// It stands apart from the queue, so that one thread's compiling doesn't stop another's launches.
pub struct Compiler {
    connection: Connection,
    by_source: Mutex<FxHashMap<String, Arc<Pipeline>>>,
}

impl Compiler {
    pub(super) fn new(connection: Connection) -> Self {
        Self { connection, by_source: Mutex::default() }
    }

    pub fn compile(&self, program: &Program, dialect: Dialect) -> Result<Arc<Pipeline>> {
        let shader = wgsl::write(program, dialect);
        if let Some(pipeline) = self.by_source.lock().get(&shader.source) {
            return Ok(pipeline.clone());
        }
        log::debug!("compiling `{}`", program.name);
        log::trace!("{}", shader.source);
        self.connection.check()?;
        let built = self.connection.scoped(|| self.build(program, &shader));
        self.connection.check()?;
        let pipeline = Arc::new(
            built
                .map_err(|error| Error::Driver { kernel: program.name, cause: error.to_string() })?
                .map_err(|cause| Error::Driver { kernel: program.name, cause })?,
        );
        self.by_source.lock().insert(shader.source, pipeline.clone());
        Ok(pipeline)
    }

    fn build(&self, program: &Program, shader: &Shader) -> Result<Pipeline, String> {
        let (device, label) = (&self.connection.device, Some(program.name));
        let descriptor =
            wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(shader.source.as_str().into()) };
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: shader.has_open_loop,
            ..wgpu::ShaderRuntimeChecks::unchecked()
        };
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        // SAFETY: every access and division in the IR is guarded or proven, and every loop is
        // counted unless naga is asked to bound it.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        if let Some(error) = pollster::block_on(scope.pop()) {
            let messages = pollster::block_on(module.get_compilation_info()).messages.into_iter();
            return Err(messages.fold(error.to_string(), |text, message| text + &message.message));
        }
        let read_only: Vec<_> =
            program.memories[..program.tensor_count()].iter().map(|memory| memory.space == Space::Input).collect();
        let storage = read_only.iter().copied().chain(shader.can_fault.then_some(false));
        let types = [wgpu::BufferBindingType::Uniform]
            .into_iter()
            .chain(storage.map(|read_only| wgpu::BufferBindingType::Storage { read_only }));
        let word_bytes = (4 * program.params.len() as u64).next_multiple_of(16);
        let entries = (0..).zip(types).map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            // A stated size spares wgpu from checking it at every dispatch.
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: binding == 0,
                min_binding_size: wgpu::BufferSize::new(if binding == 0 { word_bytes } else { 16 }),
            },
            count: None,
        });
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries.collect::<Vec<_>>(),
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Ok(Pipeline { id: super::pool::next_id(), raw, layout, word_bytes, read_only, can_fault: shader.can_fault })
    }
}
