//! The functions of NVIDIA's driver, looked up when they are first needed.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::error::{Error, Result};

const LIBRARY: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};
/// CUDA 11.0, as the driver counts.
const OLDEST_VERSION: c_int = 11_000;
pub const UPDATE: &str = "update NVIDIA's driver, to version 450 or later";

/// A context, stream, event, module, function or graph. We only ever hand it back to the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// An address in a card's memory.
pub type Pointer = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(pub c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    const STUB_LIBRARY: Self = Self(34);
    const NO_DEVICE: Self = Self(100);
    pub const NOT_SUPPORTED: Self = Self(801);
    const KERNEL_MODULE_MISMATCH: Self = Self(803);

    /// Whether the context is gone or spoilt, so that every later call fails too.
    pub fn is_fatal(self) -> bool {
        matches!(
            self.0,
            4 | 201 | 214 | 220 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 999
        )
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: c_uint,
}

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[repr(C, align(8))]
pub struct LaunchAttribute {
    pub id: c_uint,
    pub padding: c_uint,
    pub value: [c_int; 16],
}

type LaunchEx = unsafe extern "system" fn(
    *const LaunchConfig,
    Handle,
    *const *const c_void,
    *const *const c_void,
) -> Status;

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
pub struct NodeConfig {
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub parameters: *const *const c_void,
    pub extra: *const *const c_void,
}

/// The functions for graphs, which are all there from CUDA 11.4 on.
#[derive(Clone, Copy)]
pub struct Graphs {
    pub begin_capture: unsafe extern "system" fn(Handle, c_uint) -> Status,
    pub capture_info: unsafe extern "system" fn(
        Handle,
        *mut c_uint,
        *mut u64,
        *mut Handle,
        *mut *const Handle,
        *mut usize,
    ) -> Status,
    pub set_dependencies: unsafe extern "system" fn(Handle, *const Handle, usize, c_uint) -> Status,
    pub end_capture: unsafe extern "system" fn(Handle, *mut Handle) -> Status,
    pub instantiate: unsafe extern "system" fn(*mut Handle, Handle, u64) -> Status,
    pub set_node: unsafe extern "system" fn(Handle, Handle, *const NodeConfig) -> Status,
    pub launch: unsafe extern "system" fn(Handle, Handle) -> Status,
    pub destroy_instance: unsafe extern "system" fn(Handle) -> Status,
    pub destroy: unsafe extern "system" fn(Handle) -> Status,
}

impl Graphs {
    /// # Safety
    ///
    /// `library` is NVIDIA's driver.
    unsafe fn look_up(library: &'static Library) -> Result<Self, libloading::Error> {
        // SAFETY: the signatures are those of `cuda.h`, and the library is never unloaded.
        unsafe {
            Ok(Self {
                begin_capture: *library.get(b"cuStreamBeginCapture_v2")?,
                capture_info: *library.get(b"cuStreamGetCaptureInfo_v2")?,
                set_dependencies: *library.get(b"cuStreamUpdateCaptureDependencies")?,
                end_capture: *library.get(b"cuStreamEndCapture")?,
                instantiate: *library.get(b"cuGraphInstantiateWithFlags")?,
                set_node: *library.get(b"cuGraphExecKernelNodeSetParams")?,
                launch: *library.get(b"cuGraphLaunch")?,
                destroy_instance: *library.get(b"cuGraphExecDestroy")?,
                destroy: *library.get(b"cuGraphDestroy")?,
            })
        }
    }
}

macro_rules! functions {
    ($($name:ident = $symbol:ident($($argument:ty),*);)*) => {
        pub struct Driver {
            /// 1000 times CUDA's major version, and 10 times the minor.
            pub version: c_int,
            /// From CUDA 11.8 on.
            pub launch_ex: Option<LaunchEx>,
            /// From CUDA 12.0 on.
            pub encode_map: Option<super::maps::Encode>,
            pub graphs: Option<Graphs>,
            $(pub $name: unsafe extern "system" fn($($argument),*) -> Status,)*
        }

        impl Driver {
            /// # Safety
            ///
            /// `library` is NVIDIA's driver.
            unsafe fn look_up(library: &'static Library, version: c_int) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of `cuda.h`, and the library is never unloaded.
                unsafe {
                    Ok(Self {
                        version,
                        launch_ex: library.get(b"cuLaunchKernelEx").ok().map(|symbol| *symbol),
                        encode_map: library.get(b"cuTensorMapEncodeTiled").ok().map(|symbol| *symbol),
                        graphs: Graphs::look_up(library).ok(),
                        $($name: *library.get(stringify!($symbol).as_bytes())?,)*
                    })
                }
            }
        }
    };
}

functions! {
    init = cuInit(c_uint);
    error_name = cuGetErrorName(Status, *mut *const c_char);
    error_text = cuGetErrorString(Status, *mut *const c_char);
    card_count = cuDeviceGetCount(*mut c_int);
    card = cuDeviceGet(*mut c_int, c_int);
    card_name = cuDeviceGetName(*mut c_char, c_int, c_int);
    card_attribute = cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
    retain_context = cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    release_context = cuDevicePrimaryCtxRelease_v2(c_int);
    current_context = cuCtxGetCurrent(*mut Handle);
    current_card = cuCtxGetDevice(*mut c_int);
    push_context = cuCtxPushCurrent_v2(Handle);
    pop_context = cuCtxPopCurrent_v2(*mut Handle);
    create_stream = cuStreamCreate(*mut Handle, c_uint);
    destroy_stream = cuStreamDestroy_v2(Handle);
    stream_context = cuStreamGetCtx(Handle, *mut Handle);
    wait_for_stream = cuStreamSynchronize(Handle);
    create_event = cuEventCreate(*mut Handle, c_uint);
    destroy_event = cuEventDestroy_v2(Handle);
    record_event = cuEventRecord(Handle, Handle);
    wait_for_event = cuEventSynchronize(Handle);
    elapsed_time = cuEventElapsedTime(*mut f32, Handle, Handle);
    allocate = cuMemAlloc_v2(*mut Pointer, usize);
    free = cuMemFree_v2(Pointer);
    allocate_pinned = cuMemHostAlloc(*mut *mut u8, usize, c_uint);
    free_pinned = cuMemFreeHost(*mut u8);
    pointer_attribute = cuPointerGetAttribute(*mut c_void, c_uint, Pointer);
    upload = cuMemcpyHtoDAsync_v2(Pointer, *const u8, usize, Handle);
    download = cuMemcpyDtoHAsync_v2(*mut u8, Pointer, usize, Handle);
    copy_between = cuMemcpyPeerAsync(Pointer, Handle, Pointer, Handle, usize, Handle);
    fill = cuMemsetD8Async(Pointer, u8, usize, Handle);
    load_module = cuModuleLoadDataEx(*mut Handle, *const c_char, c_uint, *const c_uint, *mut usize);
    unload_module = cuModuleUnload(Handle);
    function = cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    function_attribute = cuFuncGetAttribute(*mut c_int, c_uint, Handle);
    set_function_attribute = cuFuncSetAttribute(Handle, c_uint, c_int);
    launch = cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *const *const c_void, *const *const c_void
    );
}

pub fn no_cuda(cause: impl Into<String>, fix: &'static str) -> Error {
    Error::NoCuda {
        cause: cause.into(),
        fix,
    }
}

/// The driver, started once for the process.
pub fn driver() -> Result<&'static Driver> {
    static DRIVER: LazyLock<Result<Driver>> = LazyLock::new(|| load(LIBRARY));
    DRIVER.as_ref().map_err(Error::clone)
}

fn load(name: &str) -> Result<Driver> {
    let missing = |error: libloading::Error| {
        no_cuda(
            format!("NVIDIA's driver can't be loaded ({error})"),
            "on a machine with an NVIDIA card, install its driver; start a container with `--gpus all`",
        )
    };
    let mut version = 0;
    // SAFETY: the library of this name is NVIDIA's driver, and this signature is that of `cuda.h`.
    let driver = unsafe {
        let library = Box::leak(Box::new(Library::new(name).map_err(missing)?));
        let ask_version = library
            .get::<unsafe extern "system" fn(*mut c_int) -> Status>(b"cuDriverGetVersion")
            .map_err(missing)?;
        if ask_version(&mut version) == Status::SUCCESS {
            check_version(version)?;
        }
        Driver::look_up(library, version).map_err(missing)?
    };
    // SAFETY: it takes no pointers.
    let status = unsafe { (driver.init)(0) };
    let fix = match status {
        Status::SUCCESS => return Ok(driver),
        Status::NO_DEVICE => {
            "check that `nvidia-smi` shows a card, and that CUDA_VISIBLE_DEVICES doesn't hide it"
        }
        Status::STUB_LIBRARY => "take the toolkit's `stubs` folder off the library path",
        Status::KERNEL_MODULE_MISMATCH => {
            "restart the machine, so that it loads the updated driver"
        }
        _ => "check that `nvidia-smi` shows a card",
    };
    Err(no_cuda(driver.explain(status), fix))
}

fn check_version(version: c_int) -> Result<()> {
    if version >= OLDEST_VERSION {
        return Ok(());
    }
    let cause = format!(
        "the driver is for CUDA {}, and we need 11.0",
        version_name(version)
    );
    Err(no_cuda(cause, UPDATE))
}

pub fn version_name(version: c_int) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

impl Driver {
    /// A status in the driver's own words.
    pub fn explain(&self, status: Status) -> String {
        let ask = |function: unsafe extern "system" fn(Status, *mut *const c_char) -> Status| {
            let mut text = std::ptr::null();
            // SAFETY: on success, the driver points to a constant of its own that ends in a zero.
            unsafe {
                (function(status, &mut text) == Status::SUCCESS)
                    .then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match (ask(self.error_text), ask(self.error_name)) {
            (Some(text), Some(name)) => format!("{text} ({name})"),
            _ => format!("CUDA's error {}", status.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_driver_is_an_error_that_names_it() {
        let message = load("libno-such-driver.so").err().unwrap().to_string();
        assert!(message.contains("install its driver"), "{message}");
        assert!(cfg!(windows) || message.contains("libno-such-driver.so"));
    }

    #[test]
    fn an_old_driver_is_an_error_that_gives_its_version() {
        let message = check_version(10_020).unwrap_err().to_string();
        assert!(message.contains("CUDA 10.2") && message.contains("update"));
        assert!(check_version(11_000).is_ok());
    }
}
