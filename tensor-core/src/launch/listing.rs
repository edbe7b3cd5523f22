//! What the compiler makes of a kernel, as text.

use super::plan::Plan;
use super::{Definition, Instance, ParamType};
use crate::backend::Printer;
use crate::device::WGSL_PRINTER;
use crate::error::Result;
use crate::ir::Target;
use crate::lang::lower::{self, Argument};
use crate::lang::signature::{Marker, ShapeSpec};
use crate::lang::value::Form;
use crate::tensor::LayoutClass;

/// The WGSL of a kernel for given element types, with no device needed.
///
/// `Types` is `()`, one type or a tuple; see [`Instance`]. The shader is the one for contiguous
/// tensors, on a GPU with subgroups of 32, `f16` and 16 x 16 fragments. A generic shape has rank 1.
/// At log level `trace`, every shader that really runs is logged.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn halve<F: Float, N>(#[each] signal: &mut Tensor<F, (N,)>) {
///     signal.write(signal.read() * 0.5);
/// }
///
/// assert!(tensor_core::wgsl::<halve, f32>()?.contains("signal: array<f32>"));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn wgsl<K: Instance<Types>, Types>() -> Result<String> {
    print(WGSL_PRINTER, K::DEFINITION)
}

/// The PTX of a kernel for given element types, with no device needed.
///
/// It takes the same types as [`wgsl`], and is written for `sm_90`. Its `.loc` lines are those of the
/// Rust source. `TENSOR_CORE_DUMP_PTX=folder` saves that of every kernel that a program launches.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn halve<N>(#[each] signal: &mut Tensor<Line<f32, 4>, (N,)>) {
///     signal.write(signal.read() * 0.5);
/// }
///
/// assert!(tensor_core::ptx::<halve, _>()?.contains("ld.global.v4"));
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[cfg(feature = "cuda")]
pub fn ptx<K: Instance<Types>, Types>() -> Result<String> {
    let [.., newest] = crate::device::PTX_PRINTERS;
    print(newest, K::DEFINITION)
}

fn print(printer: Printer, definition: Definition) -> Result<String> {
    let plan = typical_plan(&printer.target, true, definition)?;
    (printer.print)(&plan.executable.program)
}

/// The specialisation for contiguous tensors.
pub(super) fn typical_plan(
    target: &Target,
    optimize: bool,
    definition: Definition,
) -> Result<Plan> {
    let definition = definition.flattened();
    Plan::specialise(
        target,
        optimize,
        definition,
        &typical_arguments(definition),
        &[],
    )
}

/// The compiler's own form of a kernel: first as written, and then as a back end gets it.
///
/// It takes the same types and assumes the same device as [`wgsl`]. Each `check` in the second
/// part is one that could not be proven. The text is for people, and may change in any release.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
///     y.write(x[y.index()]);
/// }
///
/// let text = tensor_core::ir::<copy, _>()?;
/// let (written, optimised) = text.split_once("// As a back end gets it").unwrap();
/// assert!(written.contains("check") && !optimised.contains("check"));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn ir<K: Instance<Types>, Types>() -> Result<String> {
    let definition = K::DEFINITION.flattened();
    let target = WGSL_PRINTER.target;
    let arguments = typical_arguments(definition);
    let written = lower::lower(
        definition.signature,
        (definition.body)(),
        &arguments,
        &[],
        definition.nesting(),
        target,
    )?
    .program;
    let plan = Plan::specialise(&target, true, definition, &arguments, &[])?;
    Ok(format!(
        "// As written\n{written}\n// As a back end gets it\n{}",
        **plan.executable.program
    ))
}

/// What a launch knows of a contiguous tensor in a block kernel, if its rows are aligned.
fn aligned_rows(fixed: &[Option<usize>], form: &Form) -> LayoutClass {
    let (Some(last), Form::Scalar(element)) = (fixed.last(), form) else {
        return LayoutClass::CONTIGUOUS;
    };
    LayoutClass {
        is_contiguous: false,
        unit_axis: Some(fixed.len() - 1),
        alignment: LayoutClass::alignment_of(last.unwrap_or(0), element.size()),
    }
}

fn typical_arguments(definition: Definition) -> Vec<Argument> {
    let mut specs = definition
        .signature
        .params
        .iter()
        .filter_map(|param| param.extent_spec());
    let is_blockwise = specs.any(|spec| matches!(spec.1, Marker::Block(_)));
    let arguments = definition
        .signature
        .params
        .iter()
        .zip(definition.param_types())
        .zip(definition.dims)
        .map(|((param, ty), dims)| {
            let shape = param
                .extent_spec()
                .map_or(ShapeSpec::Axes(&[]), |spec| spec.0);
            let fixed: Vec<_> = (0..shape.rank().unwrap_or(1))
                .map(|axis| {
                    dims.get(axis)
                        .map_or(shape.dim(axis).fixed, |dim| dim.fixed)
                })
                .collect();
            match ty {
                ParamType::Scalar(form) => Argument::Scalar(form),
                ParamType::Shape | ParamType::Struct(..) => Argument::Shape(fixed),
                ParamType::Tensor(element) if is_blockwise => {
                    let layout = aligned_rows(&fixed, &element);
                    Argument::Tensor(fixed, element, layout)
                }
                ParamType::Tensor(element) => {
                    Argument::Tensor(fixed, element, LayoutClass::CONTIGUOUS)
                }
            }
        });
    arguments.collect()
}
