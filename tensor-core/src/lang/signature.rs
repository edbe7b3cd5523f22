//! A kernel's signature as data, as `#[kernel]` writes it down.

#![allow(missing_docs, reason = "hidden; `describe` is the public view of this")]

use crate::element::ElementType;

/// Stands for a size that depends on a kernel's types, until an instance settles them.
pub const UNSETTLED: usize = 0;

#[derive(Clone, Copy)]
pub struct Signature {
    pub name: &'static str,
    pub workgroup_size: usize,
    /// The most shared memory that the kernel may use, in bytes.
    pub shared_budget: usize,
    /// The shared arrays that the body itself declares, as written.
    pub shared: &'static [(&'static str, Option<usize>)],
    /// The optional hardware that the body itself names.
    pub features: &'static [&'static str],
    pub constants: &'static [(&'static str, ConstValue)],
    pub requires: &'static [&'static str],
    /// The names of the warnings that are not to be given.
    pub allowed: &'static [&'static str],
    pub params: &'static [Param],
}

#[derive(Clone, Copy)]
pub enum ConstValue {
    Int(i128),
    Bool(bool),
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub kind: ParamKind,
}

#[derive(Clone, Copy)]
pub enum ParamKind {
    /// A value, with its type as written.
    Scalar(&'static str),
    Shape(ShapeSpec, Marker),
    Tensor(TensorSpec),
    /// A struct of tensors, with its type as written. It is an output if it has a marker. Only
    /// `describe` meets one: a launch puts its fields in its place.
    Struct(&'static str, Marker),
}

/// How the fields of a struct of tensors, which are parameters in turn, make up its value.
pub enum Nesting {
    Parameter,
    Struct(Vec<(&'static str, Nesting)>),
    Tuple(Vec<Nesting>),
}

#[derive(Clone, Copy)]
pub struct TensorSpec {
    pub element: TypeSpec<ElementType>,
    pub line_size: Option<usize>,
    pub shape: ShapeSpec,
    pub role: Option<TypeSpec<&'static str>>,
    pub writes: bool,
    /// Whether the kernel is specialised for the argument's unit axis and alignment.
    pub strided: bool,
    /// Whether it is an `Option`.
    pub is_optional: bool,
    /// The dimension whose extent it holds, under `#[extent(..)]`.
    pub extent_of: Option<&'static str>,
    pub marker: Marker,
}

#[derive(Clone, Copy)]
pub enum TypeSpec<T> {
    Known(T),
    Generic(&'static str),
}

#[derive(Clone, Copy)]
pub enum ShapeSpec {
    Axes(&'static [DimSpec]),
    /// A type parameter that stands for a shape of any rank.
    Generic(&'static str),
    /// An alias of a shape.
    Alias(&'static [crate::shape::DimInfo]),
}

#[derive(Clone, Copy)]
pub struct DimSpec {
    /// Axes of one name have one extent. `usize` has none.
    pub name: Option<&'static str>,
    pub fixed: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Marker {
    None,
    Each,
    /// A size for each axis, or `None` for `..`.
    Tile(&'static [Option<usize>]),
    Block(&'static [Cut]),
    Scatter,
}

/// What `#[block]` says about one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// A literal `1`.
    Index,
    Span(usize),
    /// `..`.
    Whole,
}

impl Cut {
    /// The positions that one workgroup takes, unless that is all of them.
    pub(crate) fn step(self) -> Option<usize> {
        match self {
            Self::Index => Some(1),
            Self::Span(size) => Some(size),
            Self::Whole => None,
        }
    }
}

impl Param {
    /// The shape and marker of a tensor or shape parameter.
    #[inline]
    pub(crate) fn extent_spec(&self) -> Option<(ShapeSpec, Marker)> {
        match &self.kind {
            ParamKind::Scalar(_) | ParamKind::Struct(..) => None,
            ParamKind::Shape(shape, marker) => Some((*shape, *marker)),
            ParamKind::Tensor(tensor) => Some((tensor.shape, tensor.marker)),
        }
    }
}

impl ShapeSpec {
    /// What the signature says about one axis.
    pub(crate) fn dim(self, axis: usize) -> DimSpec {
        match self {
            Self::Axes(dims) => dims[axis],
            Self::Generic(name) => DimSpec {
                name: Some(name),
                fixed: None,
            },
            Self::Alias(dims) => DimSpec {
                name: dims[axis].name,
                fixed: dims[axis].fixed,
            },
        }
    }

    pub(crate) fn rank(self) -> Option<usize> {
        match self {
            Self::Axes(dims) => Some(dims.len()),
            Self::Generic(_) => None,
            Self::Alias(dims) => Some(dims.len()),
        }
    }
}
