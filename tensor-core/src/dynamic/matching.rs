//! The run-time twins of the checks that rustc makes at a typed launch.

use smallvec::SmallVec;

use super::TensorRef;
use super::argument::{Spelt, Value};
use crate::element::LineSize;
use crate::error::{Error, Result};
use crate::lang::signature::{Param, ParamKind, ShapeSpec, TensorSpec, TypeSpec};
use crate::lang::value::Form;
use crate::launch::{Arg, ArgKind, Definition, ParamType, TensorArg};
use crate::shape::{DimInfo, Extents, MAX_RANK, Plain, Role};

/// Something that the signature names once, and so all arguments must agree on.
#[derive(Clone, Copy, PartialEq)]
enum Generic {
    Role(&'static str),
    /// A dimension, or one axis of a generic shape.
    Dimension(&'static str, usize),
}

/// Checks one launch's arguments in turn, and remembers what the earlier ones settled.
pub(super) struct Matching<'a> {
    definition: Definition,
    names: SmallVec<[(Generic, &'a str); 8]>,
    ranks: SmallVec<[(&'static str, usize); 2]>,
}

/// The value that `key` was first given.
fn settle<K: PartialEq, V: Copy, const N: usize>(
    known: &mut SmallVec<[(K, V); N]>,
    key: K,
    value: V,
) -> V {
    known
        .iter()
        .find(|entry| entry.0 == key)
        .map(|entry| entry.1)
        .unwrap_or_else(|| {
            known.push((key, value));
            value
        })
}

impl<'a> Matching<'a> {
    pub fn new(definition: Definition) -> Self {
        Self {
            definition,
            names: SmallVec::new(),
            ranks: SmallVec::new(),
        }
    }

    /// Checks the argument for the parameter at `place`, and gives it as a typed launch would.
    pub fn admit(&mut self, place: usize, ty: &ParamType, value: &'a Value<'a>) -> Result<Arg<'a>> {
        let param = self.param(place);
        match (&param.kind, ty, value) {
            (_, ParamType::Scalar(form), Value::Scalar(scalar)) => {
                let single = scalar.single.as_deref().filter(|_| *form != scalar.form);
                let scalar = single.unwrap_or(scalar);
                if *form != scalar.form {
                    let fix = "give the scalar that type, with a suffix if it is a literal";
                    return Err(self.mismatch(
                        place,
                        "type",
                        Spelt(form),
                        Spelt(&scalar.form),
                        fix,
                    ));
                }
                Ok(Arg(ArgKind::Scalar(scalar)))
            }
            (ParamKind::Shape(spec, _), _, Value::Shape(extents)) => {
                let dims = self.shape(place, *spec, extents, &[None; MAX_RANK])?;
                Ok(Arg(ArgKind::Shape(Extents::of(extents), dims)))
            }
            (ParamKind::Tensor(spec), ParamType::Tensor(item), Value::Tensor(tensor)) => self
                .tensor(place, spec, item, tensor)
                .map(|tensor| Arg(ArgKind::Tensor(tensor))),
            _ => {
                let expected = match ty {
                    ParamType::Scalar(_) => "scalar",
                    ParamType::Shape => "shape",
                    ParamType::Tensor(_) | ParamType::Struct(..) => "tensor",
                };
                let found = match value {
                    Value::Scalar(_) => "scalar",
                    Value::Shape(_) => "shape",
                    Value::Tensor(_) => "tensor",
                };
                Err(self.mismatch(
                    place,
                    "kind",
                    expected,
                    found,
                    "check that no two names are swapped",
                ))
            }
        }
    }

    fn tensor(
        &mut self,
        place: usize,
        spec: &TensorSpec,
        item: &Form,
        tensor: &TensorRef<'a>,
    ) -> Result<TensorArg<'a>> {
        // A swap explains every other mismatch, so the role goes first.
        let role = match spec.role {
            Some(TypeSpec::Known(role)) => role,
            Some(TypeSpec::Generic(name)) => {
                settle(&mut self.names, Generic::Role(name), tensor.role())
            }
            None if spec.writes => Plain::NAME,
            None => tensor.role(),
        };
        let fix = "check that no two arguments are swapped, or set the role with `with_role`";
        self.require(place, "role", role, tensor.role(), fix)?;
        let fix = "convert the tensor, or make the `DynKernel` for its element type";
        let element = tensor.element();
        if *item != Form::Scalar(element) {
            return Err(self.mismatch(place, "element type", Spelt(item), element, fix));
        }
        let dims = self.shape(place, spec.shape, tensor.shape(), &tensor.dim_names)?;
        if spec.writes && !tensor.is_writable() {
            let fix = "make an output with `TensorRef::new_mut` or `from_raw_parts_mut`";
            return Err(self.mismatch(place, "access", "write", "read", fix));
        }
        if let Some(size) = spec.line_size {
            LineSize::new(size)?;
            if !tensor.has_rows() {
                let (found, fix) = (
                    tensor.strides[tensor.strides.len() - 1],
                    "copy it, since it is taken in lines",
                );
                return Err(self.mismatch(place, "innermost stride", 1, found, fix));
            }
        }
        Ok(TensorArg {
            storage: tensor.storage,
            element_size: element.size(),
            extents: tensor.extents,
            dims,
            offset: tensor.offset,
            strides: tensor.strides,
            is_contiguous: tensor.is_contiguous(),
            has_rows: tensor.has_rows(),
        })
    }

    /// Checks the rank, the fixed extents and the names, and gives what the kernel's types say
    /// about each axis. The launch compares the other extents.
    pub fn shape(
        &mut self,
        place: usize,
        spec: ShapeSpec,
        extents: &[usize],
        names: &[Option<&'a str>; MAX_RANK],
    ) -> Result<&'static [DimInfo]> {
        let dims = match spec {
            ShapeSpec::Axes(_) => Some(self.definition.dims[place]),
            ShapeSpec::Alias(dims) => Some(dims),
            ShapeSpec::Generic(_) => self.definition.shapes.get(place).copied().flatten(),
        };
        let rank = match (dims, spec) {
            (None, ShapeSpec::Generic(name)) => {
                settle(&mut self.ranks, name, extents.len().min(MAX_RANK))
            }
            _ => dims.unwrap_or_default().len(),
        };
        self.require(
            place,
            "rank",
            rank,
            extents.len(),
            "reshape it, or check that no two arguments are swapped",
        )?;
        let dims = dims.unwrap_or_default();
        let fix = "check whether it is transposed, or swapped with another argument";
        if dims
            .iter()
            .zip(extents)
            .any(|(dim, &extent)| dim.fixed.is_some_and(|fixed| fixed != extent))
        {
            return Err(self.mismatch(
                place,
                "shape",
                DimInfo::spell_all(dims),
                format!("{extents:?}"),
                fix,
            ));
        }
        for (axis, found) in names
            .iter()
            .enumerate()
            .filter_map(|(axis, name)| Some((axis, (*name)?)))
        {
            let part = if matches!(spec, ShapeSpec::Generic(_)) {
                axis
            } else {
                0
            };
            let expected = match (dims.get(axis).and_then(|dim| dim.name), spec.dim(axis).name) {
                (Some(name), _) => name,
                (None, Some(generic)) => {
                    settle(&mut self.names, Generic::Dimension(generic, part), found)
                }
                (None, None) => found,
            };
            if expected != found {
                let [expected, found] =
                    [expected, found].map(|name| format!("`{name}` for axis {axis}"));
                return Err(self.mismatch(place, "dimension", expected, found, fix));
            }
        }
        Ok(dims)
    }

    fn param(&self, place: usize) -> &'static Param {
        &self.definition.signature.params[place]
    }

    fn require<T: PartialEq + ToString>(
        &self,
        place: usize,
        what: &'static str,
        expected: T,
        found: T,
        fix: &'static str,
    ) -> Result<()> {
        if expected == found {
            Ok(())
        } else {
            Err(self.mismatch(place, what, expected, found, fix))
        }
    }

    fn mismatch(
        &self,
        place: usize,
        what: &'static str,
        expected: impl ToString,
        found: impl ToString,
        fix: &'static str,
    ) -> Error {
        let (kernel, argument) = (self.definition.signature.name, self.param(place).name);
        let (expected, found) = (expected.to_string().into(), found.to_string().into());
        Error::ArgumentMismatch {
            kernel,
            argument,
            what,
            expected,
            found,
            fix,
        }
    }
}
