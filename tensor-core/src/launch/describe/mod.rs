//! What a kernel can say about itself.

mod display;

use super::example::analyse_example;
use super::listing::typical_plan;
use super::{Analysis, Instance, Kernel};
use crate::device::{Device, Resources};
use crate::error::Result;
use crate::lang::signature::{
    ConstValue, Marker, Param, ParamKind, ShapeSpec, TypeSpec, UNSETTLED,
};

/// A kernel's signature as a value. It prints as a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The kernel's name.
    pub name: &'static str,
    /// Its parameters, in order.
    pub params: Vec<ParamDescription>,
    /// The name and value of each const parameter that is written at a launch.
    pub constants: Vec<(&'static str, String)>,
    /// The relations that a launch checks.
    pub requires: Vec<&'static str>,
    /// The number of invocations in a workgroup.
    pub workgroup_size: usize,
    /// How the grid follows from the arguments.
    pub grid: String,
    /// The shared arrays that its own body declares.
    pub shared: Vec<SharedDescription>,
    /// The most shared memory that it may use, its helpers' included, in bytes.
    pub shared_budget: usize,
    /// The optional hardware that its own body uses.
    pub features: Vec<&'static str>,
    /// Its registers and spills, from [`describe_on`] a device whose driver tells them.
    pub resources: Option<Resources>,
    /// What the compiler chose for a block kernel, from [`describe_on`]. The words may change in
    /// any release.
    pub choices: Vec<String>,
    /// What is proven of a hand-scheduled kernel, and what looks wrong, for an example of its
    /// extents. [`describe`] gives it if the kernel's only generics are dimensions, shapes and roles.
    pub analysis: Option<Analysis>,
}

/// One parameter of a [`Description`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParamDescription {
    /// Its name.
    pub name: &'static str,
    /// What the kernel does with it.
    pub access: Access,
    /// A tensor's element type, or the type of a scalar or of a struct of tensors, as the signature writes it.
    pub element: Option<&'static str>,
    /// A tensor's line size, if it is taken in lines.
    pub line_size: Option<usize>,
    /// A tensor's or shape's dimensions, unless the whole shape is generic.
    pub dims: Option<Vec<DimDescription>>,
    /// The shape as text, such as `(M, Head = 64)`.
    pub shape: Option<String>,
    /// The role that a tensor must have.
    pub role: Option<&'static str>,
    /// Its marker.
    pub ownership: Option<Ownership>,
    /// Whether it is `#[strided]`.
    pub strided: bool,
    /// Whether it is an `Option` of a tensor.
    pub optional: bool,
    /// The dimension whose extent it holds, under `#[extent(..)]`.
    pub extent_of: Option<&'static str>,
}

/// What a kernel does with a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// It is a value.
    Scalar,
    /// It is a shape, without data.
    Shape,
    /// It is a tensor that is only read.
    Read,
    /// It is a tensor that may be written.
    Write,
}

/// A parameter's marker.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ownership {
    /// `#[each]`.
    Each,
    /// `#[tile(..)]`, with `None` for a whole axis.
    Tile(Vec<Option<usize>>),
    /// `#[scatter]`.
    Scatter,
    /// `#[block(..)]`, with `None` for a whole axis.
    Block(Vec<Option<usize>>),
}

/// One dimension of a [`ParamDescription`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DimDescription {
    /// Its name, or `"usize"`.
    pub name: &'static str,
    /// Its extent, if the signature fixes it.
    pub fixed: Option<usize>,
}

/// One shared array of a [`Description`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedDescription {
    /// Its type, as written.
    pub ty: &'static str,
    /// Its size, unless that depends on the arguments.
    pub bytes: Option<usize>,
}

/// Describes a kernel, as far as it is known without arguments.
///
/// A size that depends on a type or on an argument, as in `workgroup = LEN / 2` for a tensor of
/// `Fixed<LEN>`, is 0 here, and prints as `?`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn double<F: Float, N, const L: usize>(#[each] x: &mut Tensor<Line<F, L>, (N,)>) {
///     x.write(x.read() * 2.0);
/// }
///
/// let description = describe::<double<4>>();
/// assert_eq!(description.params[0].line_size, Some(4));
/// assert_eq!(description.grid, "one invocation per line of 4 of `x`");
/// println!("{description}");
/// ```
pub fn describe<K: Kernel>() -> Description {
    let plan = |definition| typical_plan(Device::cpu().target(), true, definition).ok();
    let plan = K::__example().and_then(plan);
    Description {
        analysis: plan.as_ref().and_then(analyse_example),
        ..describe_signature::<K>()
    }
}

fn describe_signature<K: Kernel>() -> Description {
    let signature = K::SIGNATURE;
    let params: Vec<_> = signature.params.iter().map(describe_param).collect();
    let constant = |value| match value {
        ConstValue::Int(number) => number.to_string(),
        ConstValue::Bool(truth) => truth.to_string(),
    };
    Description {
        name: signature.name,
        grid: params.iter().find_map(describe_grid).unwrap_or_default(),
        params,
        constants: signature
            .constants
            .iter()
            .map(|&(name, value)| (name, constant(value)))
            .collect(),
        requires: signature.requires.to_vec(),
        workgroup_size: signature.workgroup_size,
        shared: signature
            .shared
            .iter()
            .map(|&(ty, bytes)| SharedDescription { ty, bytes })
            .collect(),
        shared_budget: signature.shared_budget,
        features: signature.features.to_vec(),
        resources: None,
        choices: Vec::new(),
        analysis: None,
    }
}

/// As [`describe`], with the kernel compiled for `device`. CUDA then gives its registers and spills.
///
/// It takes the same types as [`wgsl`](crate::wgsl), and likewise assumes contiguous tensors. For a
/// block kernel it says how the blocks are computed, where a `..` of run-time extent counts as 64.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn double<F: Float, N>(#[each] x: &mut Tensor<F, (N,)>) {
///     x.write(x.read() * 2.0);
/// }
///
/// let description = tensor_core::describe_on::<double, f32>(&Device::auto()?)?;
/// assert!(description.resources.is_none_or(|resources| resources.spilled_bytes == 0));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn describe_on<K: Instance<Types>, Types>(device: &Device) -> Result<Description> {
    let plan = typical_plan(device.target(), device.optimizes(), K::DEFINITION)?;
    Ok(Description {
        resources: device.resources(&plan.executable)?,
        choices: plan.executable.program.choices.clone(),
        analysis: analyse_example(&plan),
        ..describe_signature::<K>()
    })
}

fn describe_param(param: &Param) -> ParamDescription {
    let (shape, marker) = match param.kind {
        ParamKind::Struct(_, marker) => (None, Some(marker)),
        _ => param.extent_spec().unzip(),
    };
    let dims = shape.and_then(|shape| {
        let dims = (0..shape.rank()?).map(|axis| shape.dim(axis));
        Some(
            dims.map(|dim| DimDescription {
                name: dim.name.unwrap_or("usize"),
                fixed: dim.fixed,
            })
            .collect::<Vec<_>>(),
        )
    });
    let shape = match (shape, dims.as_deref()) {
        (Some(ShapeSpec::Generic(name)), _) => Some(name.to_owned()),
        (_, Some([only])) => Some(format!("({only},)")),
        (_, dims) => dims.map(|dims| format!("({})", join(dims))),
    };
    let ownership = match marker {
        Some(Marker::Each) => Some(Ownership::Each),
        Some(Marker::Tile(sizes)) => Some(Ownership::Tile(sizes.to_vec())),
        Some(Marker::Block(cuts)) => Some(Ownership::Block(
            cuts.iter().map(|cut| cut.step()).collect(),
        )),
        Some(Marker::Scatter) => Some(Ownership::Scatter),
        Some(Marker::None) | None => None,
    };
    let plain = ParamDescription {
        name: param.name,
        access: Access::Shape,
        element: None,
        line_size: None,
        dims,
        shape,
        role: None,
        ownership,
        strided: false,
        optional: false,
        extent_of: None,
    };
    match &param.kind {
        ParamKind::Shape(..) => plain,
        ParamKind::Struct(ty, marker) => ParamDescription {
            access: match marker {
                Marker::None => Access::Read,
                _ => Access::Write,
            },
            element: Some(ty),
            ..plain
        },
        ParamKind::Scalar(ty) => ParamDescription {
            access: Access::Scalar,
            element: Some(ty),
            ..plain
        },
        ParamKind::Tensor(tensor) => ParamDescription {
            access: if tensor.writes {
                Access::Write
            } else {
                Access::Read
            },
            element: Some(match tensor.element {
                TypeSpec::Known(element) => element.name(),
                TypeSpec::Generic(name) => name,
            }),
            line_size: tensor.line_size,
            role: tensor
                .role
                .map(|(TypeSpec::Known(name) | TypeSpec::Generic(name))| name),
            strided: tensor.strided,
            optional: tensor.is_optional,
            extent_of: tensor.extent_of,
            ..plain
        },
    }
}

fn describe_grid(param: &ParamDescription) -> Option<String> {
    let name = param.name;
    match (param.ownership.as_ref()?, param.line_size) {
        (Ownership::Each, Some(size)) if size != 1 => Some(format!(
            "one invocation per line of {} of `{name}`",
            figure(size)
        )),
        (Ownership::Each, _) => Some(format!("one invocation per element of `{name}`")),
        (ownership @ (Ownership::Tile(sizes) | Ownership::Block(sizes)), _) => {
            let part = ownership.marker();
            let axes = param.dims.iter().flatten().zip(sizes);
            let counts: Vec<_> = axes
                .filter_map(|(dim, size)| {
                    Some(if (*size)? == 1 {
                        dim.name.to_owned()
                    } else {
                        format!("ceil({} / {})", dim.name, figure((*size)?))
                    })
                })
                .collect();
            Some(format!(
                "one workgroup per {part} of `{name}`: {} in all",
                if counts.is_empty() {
                    "1".to_owned()
                } else {
                    counts.join(" x ")
                }
            ))
        }
        (Ownership::Scatter, _) => None,
    }
}

fn figure(size: usize) -> String {
    if size == UNSETTLED {
        "?".to_owned()
    } else {
        size.to_string()
    }
}

fn join(parts: impl IntoIterator<Item = impl ToString>) -> String {
    parts
        .into_iter()
        .map(|part| part.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}
