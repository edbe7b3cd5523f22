//! A kernel that the driver has compiled, and its launch.

use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::context::Context;
use super::driver::{Handle, LaunchAttribute, LaunchConfig, NodeConfig, Pointer, Status};
use super::maps::{self, Encoded};
use super::ptx::{self, Dialect, Settled};
use super::{Capacity, occupancy};
use crate::backend::Resources;
use crate::error::{Error, Result};
use crate::ir::Verified;
use crate::ir::streams::Streams;

#[derive(Clone, Copy)]
enum JitOption {
    ErrorLog = 5,
    ErrorLogBytes = 6,
    LineNumbers = 13,
}

#[derive(Clone, Copy)]
enum Attribute {
    LocalBytes = 3,
    Registers = 4,
    MostDynamicSharedBytes = 8,
}

/// Lets a kernel start before the one ahead of it has ended.
static OVERLAP: LaunchAttribute = {
    let mut value = [0; 16];
    value[0] = 1;
    LaunchAttribute {
        id: 6,
        padding: 0,
        value,
    }
};

/// All that one launch gives the driver, as [`ptx::Module`] describes it.
#[derive(PartialEq)]
pub struct Arguments {
    pub workgroups: u32,
    pub parameters: SmallVec<[u32; 64]>,
    pub maps: SmallVec<[Encoded; 4]>,
}

impl Arguments {
    pub fn pointers(&self) -> [*const c_void; 2] {
        [self.parameters.as_ptr().cast(), self.maps.as_ptr().cast()]
    }
}

/// Where a launch is queued.
#[derive(Clone, Copy)]
pub struct Queue {
    pub stream: Handle,
    /// Whether a kernel there can start before the one ahead of it has ended.
    pub overlaps: bool,
}

pub struct Function {
    context: Arc<Context>,
    name: &'static str,
    module: Handle,
    handle: Handle,
    workgroup_size: u32,
    dynamic_shared_bytes: u32,
    streams: Option<Streams>,
    pub program: Arc<Verified>,
    dialect: Dialect,
    /// Its forms for chains.
    chained: Mutex<Vec<Arc<Function>>>,
    pub can_fault: bool,
    pub resources: Resources,
}

impl Function {
    pub fn compile(
        context: Arc<Context>,
        program: &Arc<Verified>,
        dialect: Dialect,
    ) -> Result<Self> {
        let written = ptx::write(program, dialect)?;
        log::trace!("{}", written.source);
        let entry = CString::new(written.entry.as_str()).unwrap_or_default();
        let compile = |source| -> Result<Self> {
            let mut function = Self {
                module: load(&context, program.name, source)?,
                context: context.clone(),
                name: program.name,
                handle: Handle::default(),
                workgroup_size: program.workgroup_size,
                dynamic_shared_bytes: written.dynamic_shared_bytes,
                program: program.clone(),
                dialect,
                chained: Mutex::default(),
                streams: program.streams.clone(),
                can_fault: program.can_fault(),
                resources: Resources {
                    registers: 0,
                    spilled_bytes: 0,
                },
            };
            function.find(&entry)?;
            log::debug!("compiled `{}`: {:?}", program.name, function.resources);
            Ok(function)
        };
        let free = compile(written.source.clone())?;
        let nearly = occupancy::within_reach(free.resources.registers, free.workgroup_size);
        // A pipeline has shared out the registers already.
        let Some(workgroups) = nearly.filter(|_| free.streams.is_none()) else {
            return Ok(free);
        };
        let crowded = compile(written.crowded(workgroups))?;
        let spills_more = crowded.resources.spilled_bytes > free.resources.spilled_bytes;
        Ok(if spills_more { free } else { crowded })
    }

    /// The form for a chain in which launches overlap.
    pub fn chained(&self, settled: Settled) -> Result<Arc<Self>> {
        let (mut forms, settled) = (self.chained.lock(), Some(settled));
        if let Some(form) = forms.iter().find(|form| form.dialect.settled == settled) {
            return Ok(form.clone());
        }
        let dialect = Dialect {
            settled,
            ..self.dialect
        };
        let form = Arc::new(Self::compile(self.context.clone(), &self.program, dialect)?);
        forms.push(form.clone());
        Ok(form)
    }

    fn find(&mut self, entry: &CStr) -> Result<()> {
        let context = &self.context;
        let refusal = |status| refusal(context, self.name, status, 0);
        let mut handle = Handle::default();
        context.attempt(
            // SAFETY: the module is alive, and it writes one handle.
            |driver| unsafe { (driver.function)(&mut handle, self.module, entry.as_ptr()) },
            refusal,
        )?;
        if self.dynamic_shared_bytes > 0 {
            let attribute = Attribute::MostDynamicSharedBytes as u32;
            let bytes = self.dynamic_shared_bytes.cast_signed();
            context.attempt(
                // SAFETY: the function is alive.
                |driver| unsafe { (driver.set_function_attribute)(handle, attribute, bytes) },
                refusal,
            )?;
        }
        let ask = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: the function is alive, and it writes one number.
            let asked = context.attempt(
                |driver| unsafe {
                    (driver.function_attribute)(&mut value, attribute as u32, handle)
                },
                refusal,
            );
            asked.map(|()| value.cast_unsigned())
        };
        self.resources = Resources {
            registers: ask(Attribute::Registers)?,
            spilled_bytes: ask(Attribute::LocalBytes)?,
        };
        self.handle = handle;
        Ok(())
    }

    /// The maps for a launch. `tensor` gives each tensor's address, by its number.
    pub fn maps(
        &self,
        words: &[u32],
        tensor: impl Fn(usize) -> Pointer,
        zeros: Pointer,
    ) -> Result<SmallVec<[Encoded; 4]>> {
        let context = &self.context;
        let mut encoded = SmallVec::new();
        for map in self.streams.iter().flat_map(|streams| &streams.maps) {
            let pointers = [tensor(map.memory.index()), zeros];
            context.attempt(
                |driver| match maps::encode(driver, map, words, pointers) {
                    Ok(map) => {
                        encoded.push(map);
                        Status::SUCCESS
                    }
                    Err(status) => status,
                },
                |status| refusal(context, self.name, status, 0),
            )?;
        }
        Ok(encoded)
    }

    /// The workgroups to start. Those of a pipeline stay, and take on the work of the others.
    pub(super) fn started(&self, workgroups: u32, capacity: Capacity) -> u32 {
        let resident = |streams: &Streams| streams.resident * capacity.multiprocessors;
        workgroups.min(self.streams.as_ref().map_or(u32::MAX, resident))
    }

    /// The launch as a node of a graph. It points to `pointers`.
    pub fn node(&self, workgroups: u32, pointers: &[*const c_void; 2]) -> NodeConfig {
        NodeConfig {
            function: self.handle,
            grid: [workgroups, 1, 1],
            block: [self.workgroup_size, 1, 1],
            shared_bytes: self.dynamic_shared_bytes,
            parameters: pointers.as_ptr(),
            extra: std::ptr::null(),
        }
    }

    /// The driver sets memory aside for the spills of all resident threads at a first launch.
    ///
    /// # Safety
    ///
    /// `arguments` are for this kernel.
    pub(super) unsafe fn launch(
        &self,
        arguments: &Arguments,
        queue: Queue,
        capacity: Capacity,
    ) -> Result<()> {
        let context = &self.context;
        let (workgroups, parameters) = (arguments.workgroups, arguments.pointers());
        let config = LaunchConfig {
            grid: [workgroups, 1, 1],
            block: [self.workgroup_size, 1, 1],
            shared_bytes: self.dynamic_shared_bytes,
            stream: queue.stream,
            attributes: &OVERLAP,
            attribute_count: 1,
        };
        let none = std::ptr::null();
        context.attempt(
            // SAFETY: the driver copies the parameters, and the IR keeps the kernel in its tensors.
            |driver| unsafe {
                match driver.launch_ex {
                    Some(launch) if queue.overlaps => {
                        launch(&config, self.handle, parameters.as_ptr(), none)
                    }
                    _ => (driver.launch)(
                        self.handle,
                        workgroups,
                        1,
                        1,
                        self.workgroup_size,
                        1,
                        1,
                        config.shared_bytes,
                        config.stream,
                        parameters.as_ptr(),
                        none,
                    ),
                }
            },
            |status| {
                let spills = u64::from(self.resources.spilled_bytes) * u64::from(capacity.threads);
                refusal(context, self.name, status, spills)
            },
        )
    }
}

fn refusal(context: &Context, kernel: &'static str, status: Status, bytes: u64) -> Error {
    match status {
        Status::OUT_OF_MEMORY => Error::OutOfMemory { bytes },
        _ => Error::Driver {
            kernel,
            cause: context.driver.explain(status),
        },
    }
}

fn load(context: &Context, kernel: &'static str, source: String) -> Result<Handle> {
    use JitOption::{ErrorLog, ErrorLogBytes, LineNumbers};
    let bytes = source.len() as u64;
    let source = CString::new(source).unwrap_or_default();
    let mut log = vec![0u8; 4096];
    let options = [ErrorLog, ErrorLogBytes, LineNumbers].map(|option| option as u32);
    let mut values = [log.as_mut_ptr().expose_provenance(), log.len() - 1, 1];
    let mut module = Handle::default();
    let loaded = context.attempt(
        // SAFETY: there is a value for each option, and the log has the room that it is said to.
        |driver| unsafe {
            (driver.load_module)(
                &mut module,
                source.as_ptr(),
                3,
                options.as_ptr(),
                values.as_mut_ptr(),
            )
        },
        |status| refusal(context, kernel, status, bytes),
    );
    loaded.map(|()| module).map_err(|mut error| {
        if let (Error::Driver { cause, .. }, Ok(log)) =
            (&mut error, CStr::from_bytes_until_nul(&log))
        {
            cause.extend(log.to_string_lossy().lines().flat_map(|line| ["; ", line]));
        }
        error
    })
}

impl Drop for Function {
    fn drop(&mut self) {
        self.context.drain();
        // SAFETY: the module is ours, and no launch uses it any more.
        self.context
            .dispose(|driver| unsafe { (driver.unload_module)(self.module) });
    }
}
