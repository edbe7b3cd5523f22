//! The generated kernels, in both of their forms.

use tensor_core::ElementType;
use tensor_core::dynamic::DynKernel;

use super::Feature;
use crate::model::{Invocation, Running, Sizes};

/// The folder of the generated source, to look up a line.
pub const SOURCES: &str = env!("OUT_DIR");

#[allow(warnings, clippy::all, reason = "random code")]
mod kernels {
    use tensor_core::lang::*;
    use tensor_core::numbers::F64;
    use tensor_core::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

#[allow(warnings, arithmetic_overflow, clippy::all, reason = "random code")]
mod models {
    use crate::model::*;

    include!(concat!(env!("OUT_DIR"), "/models.rs"));
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub element: ElementType,
    /// The lanes, if the kernel takes it in lines.
    pub line: Option<usize>,
}

/// A kernel of the scalars `a` and `b`, the inputs `t` and `x`, and the outputs `y` and `z`.
pub struct Case {
    pub seed: u64,
    pub kernel: DynKernel,
    pub model: fn(Invocation) -> Running,
    pub requires: Option<fn(Sizes) -> bool>,
    pub workgroup: usize,
    /// In elements; none under `#[each]`.
    pub tile: Option<[usize; 2]>,
    pub fixed_columns: Option<usize>,
    pub x: Parameter,
    /// Whether `x` has the shape of `y`, and not that of `z`.
    pub x_is_like_y: bool,
    pub y: Parameter,
    pub z: Option<Parameter>,
    pub features: &'static [Feature],
}

#[allow(warnings, clippy::all, reason = "random code")]
pub static CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/kernel_cases.rs"));
