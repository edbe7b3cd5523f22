//! GPU kernels as typed Rust functions.
//!
//! A kernel's signature carries element types, named dimensions, roles and line sizes, so swapped
//! buffers and wrong ranks fail `cargo check`. What compiles runs on CUDA, on any wgpu device, or on
//! the built-in CPU device.
//!
//! ```
//! use tensor_core::prelude::*;
//!
//! roles!(Logits, Labels);
//!
//! #[kernel]
//! fn miss<N>(
//!     logits: &Tensor<f32, (N,), Logits>,
//!     labels: &Tensor<f32, (N,), Labels>,
//!     #[each] out: &mut Tensor<f32, (N,)>,
//! ) {
//!     let (i,) = out.index();
//!     out.write((logits[i] - labels[i]).powi(2));
//! }
//!
//! let device = Device::auto()?;
//! let logits = Tensor::from_slice(&device, (2,), &[3.0, 1.0])?.with_role(Logits);
//! let labels = Tensor::from_slice(&device, (2,), &[1.0, 1.0])?.with_role(Labels);
//! let mut out = Tensor::zeros(&device, (2,))?;
//! miss::launch(&logits, &labels, &mut out)?;
//! assert_eq!(out.to_vec()?, [4.0, 0.0]);
//! # Ok::<(), tensor_core::Error>(())
//! ```
//!
//! Start at [`kernel`], [`Tensor`] and [`Device`]. [`lang`] has what kernels can use, and [`ops`]
//! has ready-made ones.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]
// Types are chosen for the other targets, which have threads and wider pointers.
#![cfg_attr(
    target_family = "wasm",
    allow(clippy::arc_with_non_send_sync, clippy::large_enum_variant)
)]

#[cfg(all(feature = "cuda", target_family = "wasm"))]
compile_error!("a browser has no CUDA; turn the feature `cuda` on only for other targets");

// Lets the library's own kernels use the paths that the macros write for everyone.
extern crate self as tensor_core;

mod backend;
mod background;
mod device;
pub mod dynamic;
mod element;
mod error;
mod gate;
pub mod interop;
pub mod io;
mod ir;
pub mod lang;
mod launch;
pub mod ops;
mod passes;
pub mod quantized;
mod shape;
mod tensor;
mod tune;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use device::{
    Capabilities, Device, DeviceBuilder, DeviceChoice, KernelTime, ListedDevice, MemoryUsage,
    Profile, Resources,
};
pub use element::{
    Arithmetic, Element, ElementType, Float, Int, LineSize, Number, Storable, bf16, f16,
};
pub use element::{maths, numbers};
pub use error::{Error, Location, RacingAccess, Result};
pub use lang::DeviceValue;
#[cfg(feature = "cuda")]
pub use launch::ptx;
pub use launch::{
    Access, Description, DimDescription, Instance, Kernel, Ownership, ParamDescription,
    SharedDescription, Tensors, describe, describe_on, ir, wgsl,
};
pub use shape::{
    AsIndex, Axis, AxisOf, Broadcast, DynAxis, GainsAxis, HasAxes, HasAxisPair, Resizable,
};
pub use shape::{
    Dim, Extents, Fixed, FixedDim, HasAxis, Idx, Lanes, MultipleOf, Plain, Role, Shape,
};
pub use tensor::{
    AsView, AsViewMut, Contiguous, HasRows, Layout, Recording, Rows, Strided, Tensor, View, ViewMut,
};
pub use tune::Tuner;

/// Lets a struct or an enum be a kernel's scalar argument, a constant, or the item of a tensor or of
/// a `Shared` array. Every field must be a [`DeviceValue`](trait@DeviceValue), which has an example.
pub use tensor_core_macros::DeviceValue;

/// Lets a kernel take a struct of tensors as one argument. The [trait](trait@Tensors) has an example.
pub use tensor_core_macros::Tensors;

/// Makes a kernel of a function: a struct of the same name, with a checked `launch`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn scale<F: Float, N, const L: usize>(factor: F, #[each] x: &mut Tensor<Line<F, L>, (N,)>) {
///     x.write(x.read() * factor);
/// }
///
/// let mut x = Tensor::from_slice(&Device::auto()?, (4,), &[1.0, 2.0, 3.0, 4.0])?;
/// scale::<4>::launch(10.0, &mut x)?;
/// assert_eq!(x.to_vec()?, [10.0, 20.0, 30.0, 40.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
///
/// The turbofish takes the generics that no argument determines, in the order declared. Last come
/// those that a scalar names only for an associated type, as `options: O::Options` names `O`.
///
/// | Option | Meaning |
/// | --- | --- |
/// | `workgroup = 64` | Invocations in a workgroup, from 1 to 1024. The default is 256, which every device has. |
/// | `shared_bytes = 32768` | The shared-memory budget. The default is 16 KiB, which every device has. |
/// | `allow(unwritten_tile, ..)` | The [warnings](analysis) that are not to be given. |
/// | `requires(P == N.div_ceil(4), ..)` | Relations between extents and scalars, checked at each launch. |
///
/// | On a parameter | Meaning |
/// | --- | --- |
/// | `#[each]` | One invocation per element or line. |
/// | `#[tile(a, b)]` | One workgroup per tile; `..` takes a whole axis. |
/// | `#[block(a, b)]` | One workgroup per block, which the body treats as a whole: see [`block`]. |
/// | `#[scatter]` | An output that any invocation may write anywhere. |
/// | `#[strided]` | The kernel is compiled for the argument's unit axis and alignment. |
/// | `#[extent(N)]` | On a `&Tensor<u32, ()>`: the kernel sees only that much of the dimension `N`. |
/// | `#[values(8, 16)]` | On a const parameter: the values that a launch may give it. |
///
/// [`lang`] describes what a body can contain.
pub use tensor_core_macros::kernel;

/// Makes a function callable from kernels, or those of an `impl` block, a trait or an inline module.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[device_fn]
/// fn squared<F: Float>(x: F) -> F {
///     x * x
/// }
///
/// #[kernel]
/// fn square<N>(#[each] x: &mut Tensor<f32, (N,)>) {
///     x.write(squared(x.read()));
/// }
///
/// let mut x = Tensor::from_slice(&Device::auto()?, (1,), &[3.0])?;
/// square::launch(&mut x)?;
/// assert_eq!(x.to_vec()?, [9.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
///
/// With `#[device_fn(host)]`, or as a `const fn`, the host can call it too. It must then use nothing
/// of the hardware. A trait for both sides needs `host` on each of its `impl`s too.
///
/// ```
/// #[tensor_core::device_fn(host)]
/// fn sum_of_squares(items: &[f32]) -> f32 {
///     items.iter().map(|x| x * x).sum()
/// }
///
/// assert_eq!(sum_of_squares(&[3.0, 4.0]), 25.0);
/// ```
pub use tensor_core_macros::device_fn;

/// Block kernels, which say what a workgroup computes on whole blocks. The compiler decides which
/// invocation holds what.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn share<M, N>(x: &Tensor<f32, (M, N)>, #[block(4, ..)] y: &mut Tensor<f32, (M, N)>) {
///     let rows = x.load(y.spans());
///     y.store(rows / rows.sum_along::<1>());
/// }
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2, 2), &[1.0, 3.0, 2.0, 2.0])?;
/// let mut y = Tensor::zeros(&device, (2, 2))?;
/// share::launch(&x, &mut y)?;
/// assert_eq!(y.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
///
/// The guide is `docs/blocks.md`, which comes with this crate's source.
pub mod block {
    pub use crate::lang::blocks::{
        Block, BlockAxes, BlockAxis, LARGEST_BLOCK, LoadBlock, One, Output, Span,
    };
}

/// Finds the mistakes of a hand-scheduled kernel before it runs.
///
/// A kernel's first launch runs a few workgroups without their data. What goes wrong whatever the
/// data is a fault, and what is legal but probably a mistake is a warning. Both are logged, and a
/// [strict](DeviceBuilder::strict) device returns them from the launch. [`check`](analysis::check)
/// does the same in a test, and [`describe`] says what is proven.
///
/// | Warning | Is given for |
/// | --- | --- |
/// | `unwritten_tile` | Part of an output's tile that nobody writes |
/// | `overlapping_tiles` | A workgroup that reads on past an input's tile, so that elements count twice |
/// | `missing_origin` | An input that is indexed as if from the tile's start |
/// | `swapped_axes` | Two indices that come from each other's dimension |
/// | `data_race` | A race that only some data avoids, as in a loop whose length is read from a tensor |
/// | `assumed_subgroup_size` | Code that is right only at some subgroup sizes |
///
/// `#[kernel(allow(unwritten_tile))]` says that one is meant. The guide is `docs/debugging.md`, which
/// comes with this crate's source.
pub mod analysis {
    pub use crate::dynamic::check::check;
    pub use crate::launch::{Analysis, Proof};
}

/// The names that most programs need.
pub mod prelude {
    pub use crate::lang::{
        Each, Line, Scatter, Shared, SharedSlice, SupportedLine, Tile, barrier, lane_id, local_id,
        select, subgroup_all, subgroup_any, subgroup_ballot, subgroup_barrier, subgroup_count,
        subgroup_exclusive_sum, subgroup_id, subgroup_inclusive_sum, subgroup_max, subgroup_min,
        subgroup_product, subgroup_shuffle, subgroup_shuffle_xor, subgroup_size, subgroup_sum,
        workgroup_all, workgroup_any, workgroup_broadcast, workgroup_max, workgroup_min,
        workgroup_size, workgroup_sum,
    };
    pub use crate::shape::{Axis, DynAxis};
    // Only the derive, since a type of this name may be a user's own.
    pub use crate::{
        AsView, AsViewMut, Device, DeviceValue, Dim, Element, Fixed, FixedDim, Float, Idx, Int,
        Lanes, MultipleOf, Number, Plain, Role, Shape, Tensor, View, ViewMut, bf16, describe,
        device_fn, dims, f16, kernel, ops, roles,
    };
    pub use tensor_core_macros::Tensors;
}
