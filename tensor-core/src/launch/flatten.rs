//! Puts the fields of each struct of tensors in its place, as parameters of their own.
//!
//! All that follows, from the checks on extents to the names in faults, then treats them as any other.

use std::any::TypeId;
use std::sync::LazyLock;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::argument::{Arg, ArgKind};
use super::fields::{Args, Part, TensorPart};
use super::{Definition, ParamType, launch};
use crate::error::Result;
use crate::lang::signature::{
    DimSpec, Marker, Nesting, Param, ParamKind, ShapeSpec, Signature, TensorSpec, TypeSpec,
};
use crate::shape::{DimInfo, Plain, Role};

/// The names of the kernel's generics that had stand-ins when a struct described its fields.
#[derive(Clone, Copy)]
pub struct StandIns {
    /// Dimensions and roles.
    pub names: &'static [&'static str],
    /// Each stands in as a shape of rank 1, whose dimension has its name.
    pub shapes: &'static [&'static str],
}

/// What [`Definition`] has for each parameter.
#[derive(Default)]
pub struct Flattened {
    params: Vec<Param>,
    pub(super) types: Vec<ParamType>,
    dims: Vec<&'static [DimInfo]>,
    shapes: Vec<Option<&'static [DimInfo]>>,
    /// One for each parameter as written.
    pub(super) nesting: Vec<Nesting>,
}

/// As [`launch`], for a kernel that takes a struct of tensors.
pub fn launch_structs<const N: usize>(definition: Definition, args: [Arg<'_>; N]) -> Result<()> {
    let mut flat = Args::new();
    for arg in args {
        match arg.0 {
            ArgKind::Struct(fields) => fields.append_to(&mut flat),
            _ => flat.push(arg),
        }
    }
    launch(definition.flattened(), &flat)
}

impl Definition {
    /// Each instance is flattened once, and kept as long as its code is.
    pub(crate) fn flattened(self) -> Self {
        static KNOWN: LazyLock<RwLock<FxHashMap<TypeId, Definition>>> =
            LazyLock::new(RwLock::default);
        let is_struct = |param: &Param| matches!(param.kind, ParamKind::Struct(..));
        if !self.signature.params.iter().any(is_struct) {
            return self;
        }
        let id = (self.id)();
        let known = KNOWN.read().get(&id).copied();
        known.unwrap_or_else(|| *KNOWN.write().entry(id).or_insert_with(|| self.flatten()))
    }

    #[cold]
    fn flatten(self) -> Self {
        let mut flat = Flattened::default();
        for (place, ty) in self.param_types().into_iter().enumerate() {
            let param = self.signature.params[place];
            let nesting = match (ty, param.kind) {
                (ParamType::Struct(part, stand_ins), ParamKind::Struct(_, marker)) => {
                    flat.field(param.name, part, marker, stand_ins)
                }
                (ty, _) => flat.push(
                    param,
                    ty,
                    self.dims[place],
                    self.shapes.get(place).copied().flatten(),
                ),
            };
            flat.nesting.push(nesting);
        }
        let flat: &Flattened = Box::leak(Box::new(flat));
        Self {
            signature: Box::leak(Box::new(Signature {
                params: &flat.params,
                ..*self.signature
            })),
            dims: &flat.dims,
            shapes: &flat.shapes,
            flat: Some(flat),
            ..self
        }
    }
}

impl Flattened {
    fn push(
        &mut self,
        param: Param,
        ty: ParamType,
        dims: &'static [DimInfo],
        shape: Option<&'static [DimInfo]>,
    ) -> Nesting {
        self.params.push(param);
        self.types.push(ty);
        self.dims.push(dims);
        self.shapes.push(shape);
        Nesting::Parameter
    }

    fn field(
        &mut self,
        name: &'static str,
        part: Part,
        marker: Marker,
        stand_ins: StandIns,
    ) -> Nesting {
        let mut member = |member: &dyn std::fmt::Display, part| {
            self.field(format!("{name}.{member}").leak(), part, marker, stand_ins)
        };
        match part {
            Part::Struct(fields) => {
                let fields = fields
                    .into_iter()
                    .map(|(field, part)| (field, member(&field, part)));
                Nesting::Struct(fields.collect())
            }
            Part::Tuple(parts) => {
                let parts = parts.into_iter().enumerate();
                Nesting::Tuple(parts.map(|(place, part)| member(&place, part)).collect())
            }
            Part::Scalar(form) => {
                let kind = ParamKind::Scalar("");
                self.push(Param { name, kind }, ParamType::Scalar(form), &[], None)
            }
            Part::Tensor(tensor) => {
                let kind = ParamKind::Tensor(stand_ins.spec(&tensor, marker));
                let dims = stand_ins.unnamed(tensor.dims);
                self.push(
                    Param { name, kind },
                    ParamType::Tensor(tensor.item),
                    dims,
                    None,
                )
            }
        }
    }
}

impl StandIns {
    /// What a signature would say about a parameter like `tensor`.
    fn spec(self, tensor: &TensorPart, marker: Marker) -> TensorSpec {
        let marker = if tensor.is_shared {
            Marker::None
        } else {
            marker
        };
        let axes = tensor
            .dims
            .iter()
            .map(|&DimInfo { name, fixed }| DimSpec { name, fixed });
        TensorSpec {
            element: TypeSpec::Generic(""),
            line_size: None,
            shape: match self.shape(tensor.dims) {
                Some(name) => ShapeSpec::Generic(name),
                None => ShapeSpec::Axes(Vec::from_iter(axes).leak()),
            },
            role: match tensor.role {
                role if self.names.contains(&role) => Some(TypeSpec::Generic(role)),
                role => (role != Plain::NAME).then_some(TypeSpec::Known(role)),
            },
            writes: !matches!(marker, Marker::None),
            strided: false,
            is_optional: tensor.is_optional,
            extent_of: None,
            marker,
        }
    }

    /// The generic shape that `dims` stand in for.
    fn shape(self, dims: &[DimInfo]) -> Option<&'static str> {
        dims.first()?.name.filter(|name| self.shapes.contains(name))
    }

    /// `dims`, less what only the stand-ins say.
    fn unnamed(self, dims: &[DimInfo]) -> &'static [DimInfo] {
        if self.shape(dims).is_some() {
            return &[];
        }
        let dims = dims.iter().map(|dim| DimInfo {
            name: dim.name.filter(|name| !self.names.contains(name)),
            fixed: dim.fixed,
        });
        Vec::from_iter(dims).leak()
    }
}
