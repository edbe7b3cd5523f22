//! The generated kernels, in both of their forms.

use tensor_core::ElementType;

use super::Feature;
use super::launch::Launcher;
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
    use super::kernels::Shade;
    use crate::model::*;

    include!(concat!(env!("OUT_DIR"), "/models.rs"));
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub element: ElementType,
    /// The lanes, if the kernel takes it in lines.
    pub line: Option<usize>,
}

/// A kernel of the scalars `a` and `b`, the inputs `t` and `x`, and the outputs `y` and `z`. Some
/// also take an optional input `o`, a `count`, or the records `r` and `w`.
pub struct Case {
    pub seed: u64,
    pub launcher: Launcher,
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
    pub o: Option<Parameter>,
    /// The extent that the kernel reads from `count`.
    pub counted: Option<fn(&mut Sizes) -> &mut u32>,
    /// The arguments that are fields of the struct `s`.
    pub fields: &'static [&'static str],
    pub features: &'static [Feature],
}

#[allow(warnings, clippy::all, reason = "random code")]
pub static CASES: &[Case] = {
    use tensor_core::dynamic::DynKernel;
    use tensor_core::{Plain, Rows, Strided, bf16, f16};

    use crate::model::{F64, Record, code_of};

    include!(concat!(env!("OUT_DIR"), "/kernel_cases.rs"))
};
