//! Compiles programs into pipelines, and shares those whose shaders are equal.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::dump::Dump;
use super::platform::shader_source;
use super::wgsl::{self, Dialect, Shader};
use super::words::uniform_bytes;
use super::{Connection, features};
use crate::backend::Ending;
use crate::error::{Error, Result};
use crate::ir::{Program, Space, Verified};

pub struct Pipeline {
    pub(super) id: u64,
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) word_count: usize,
    /// Whether the words come as immediates, rather than in a uniform buffer.
    pub(super) has_immediates: bool,
    /// Whether each tensor is only read.
    pub(super) read_only: Vec<bool>,
    pub(super) can_fault: bool,
}

/// It stands apart from the queue, so that one thread's compiling doesn't stop another's launches.
pub struct Compiler {
    connection: Connection,
    dialect: Dialect,
    dump: Option<Dump>,
    by_source: Mutex<FxHashMap<(String, bool), Arc<Pipeline>>>,
}

impl Compiler {
    pub(super) fn new(connection: Connection) -> Self {
        Self {
            dialect: features::dialect(&connection.device),
            dump: Dump::of(&connection.device),
            connection,
            by_source: Mutex::default(),
        }
    }

    pub fn compile(&self, program: &Verified, ending: Ending) -> Result<Arc<Pipeline>> {
        let dialect = Dialect {
            scalar_tensors: ending == Ending::Ragged,
            ..self.dialect
        };
        let shader = wgsl::write(program, dialect)?;
        let key = (shader.source.clone(), dialect.scalar_tensors);
        if let Some(pipeline) = self.by_source.lock().get(&key) {
            return Ok(pipeline.clone());
        }
        log::debug!("compiling `{}`", program.name);
        log::trace!("{}", shader.source);
        if let Some(dump) = &self.dump {
            dump.save(program, dialect.scalar_tensors)?;
        }
        self.connection.check()?;
        let built = self
            .connection
            .scoped(|| self.build(program, &shader, dialect));
        self.connection.check()?;
        let pipeline = Arc::new(
            built
                .unwrap_or_else(|error| Err(error.to_string()))
                .map_err(|cause| Error::Driver {
                    kernel: program.name,
                    cause,
                })?,
        );
        self.by_source.lock().insert(key, pipeline.clone());
        Ok(pipeline)
    }

    fn build(
        &self,
        program: &Program,
        shader: &Shader,
        dialect: Dialect,
    ) -> Result<Pipeline, String> {
        let device = &self.connection.device;
        let label = Some(program.name);
        let source = shader_source(&shader.source, &device.adapter_info());
        let descriptor = wgpu::ShaderModuleDescriptor { label, source };
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: shader.has_open_loop,
            ..wgpu::ShaderRuntimeChecks::unchecked()
        };
        let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
        // SAFETY: every access and division in the IR is guarded or proven, and every loop is
        // counted unless naga is asked to bound it.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        if let Some(error) = self.connection.close_scope(scope) {
            let messages = pollster::block_on(module.get_compilation_info())
                .messages
                .into_iter();
            return Err(messages.fold(error.to_string(), |text, message| text + &message.message));
        }
        let read_only: Vec<_> = program.memories[..program.tensor_count()]
            .iter()
            .map(|memory| memory.space == Space::Input)
            .collect();
        let word_count = program.params.len();
        let has_immediates = shader.has_immediates;
        let words = (!has_immediates).then_some((
            0,
            wgpu::BufferBindingType::Uniform,
            uniform_bytes(word_count),
        ));
        let storage = (1..).zip(
            read_only
                .iter()
                .copied()
                .chain(shader.can_fault.then_some(false)),
        );
        let item_bytes =
            |binding: u32| match program.memories[..read_only.len()].get(binding as usize - 1) {
                _ if !dialect.scalar_tensors => 16,
                Some(tensor) if tensor.element.words() == 2 => 8,
                _ => 4,
            };
        let storage = storage.map(|(binding, read_only)| {
            (
                binding,
                wgpu::BufferBindingType::Storage { read_only },
                item_bytes(binding),
            )
        });
        let entries = words
            .into_iter()
            .chain(storage)
            .map(|(binding, ty, bytes)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                // A stated size spares wgpu from checking it at every dispatch.
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: binding == 0,
                    min_binding_size: wgpu::BufferSize::new(bytes),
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
            immediate_size: if has_immediates {
                4 * word_count as u32
            } else {
                0
            },
        });
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                // The shader does that itself.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Ok(Pipeline {
            id: super::pool::next_id(),
            raw,
            layout,
            word_count,
            has_immediates,
            read_only,
            can_fault: shader.can_fault,
        })
    }
}
