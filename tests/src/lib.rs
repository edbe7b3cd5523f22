//! What the behaviour tests share: devices, random data and comparisons.

mod compare;
mod compiled;
pub mod device_fns;
mod devices;
mod foreign;
mod process;
mod random;
#[cfg(feature = "backends")]
mod shaders;

pub use compare::{Bounded, EPSILON, assert_close, assert_each_within, relative_error};
pub use compiled::{take_compiled_shaders, with_warnings};
pub use devices::{
    cuda_device, gpu, native, note, on_each_back_end, on_every_device, open_gpu, shared_gpu,
    shared_wgpu_device, wgpu_device,
};
pub use foreign::Foreign;
pub use process::in_own_process;
pub use random::Random;

/// Runs the examples in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../../docs/blocks.md")]
    struct Blocks;
    #[doc = include_str!("../../docs/shapes.md")]
    struct Shapes;
    #[doc = include_str!("../../docs/arguments.md")]
    struct Arguments;
    #[doc = include_str!("../../docs/ops.md")]
    struct Ops;
    #[doc = include_str!("../../docs/language.md")]
    struct Language;
    #[doc = include_str!("../../docs/numbers.md")]
    struct Numbers;
    #[doc = include_str!("../../docs/files.md")]
    struct Files;
    #[doc = include_str!("../../docs/quantized.md")]
    struct Quantized;
    #[doc = include_str!("../../docs/debugging.md")]
    struct Debugging;
    #[doc = include_str!("../../docs/devices.md")]
    struct Devices;
    #[doc = include_str!("../../docs/interop.md")]
    struct Interop;
    #[doc = include_str!("../../docs/browser.md")]
    struct Browser;
    #[doc = include_str!("../../docs/performance.md")]
    struct Performance;
    #[doc = include_str!("../../docs/architecture.md")]
    struct Architecture;
}
