//! A kernel's parameters, as values made of the launch's words.

use std::rc::Rc;

use super::tensors::{Axis, Indexed};
use super::{Argument, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{
    BinaryOp, Memory, MemoryInfo, Op, Param, Space, Stmt, TileAxis, Type, Value, View, ViewAxis,
};
use crate::lang::signature::{self, Marker, Nesting, ParamKind, TensorSpec};
use crate::lang::value::Form;
use crate::tensor::LayoutClass;

fn space_of(spec: &TensorSpec) -> Space {
    match spec.marker {
        _ if !spec.writes => Space::Input,
        Marker::Each => Space::Each,
        Marker::Tile(_) => Space::Tile,
        Marker::None | Marker::Scatter => Space::Scatter,
    }
}

/// The kernel's parameters as they are written, made of `vals`, which has structs' fields in turn.
pub fn nested(nesting: &[Nesting], vals: Vec<Val>) -> Vec<Val> {
    fn build(nesting: &Nesting, vals: &mut std::vec::IntoIter<Val>) -> Val {
        match nesting {
            Nesting::Parameter => vals.next().unwrap_or(Val::UNIT),
            Nesting::Tuple(parts) => {
                Val::Tuple(parts.iter().map(|part| build(part, vals)).collect())
            }
            Nesting::Struct(fields) => Val::record(
                fields
                    .iter()
                    .map(|(name, field)| (*name, build(field, vals)))
                    .collect(),
            ),
        }
    }
    if nesting.is_empty() {
        return vals;
    }
    let mut vals = vals.into_iter();
    let params = nesting
        .iter()
        .map(|param| match (param, build(param, &mut vals)) {
            (Nesting::Parameter, val) => val,
            (_, fields) => Val::Ref(Box::new(Place::Value(fields))),
        });
    params.collect()
}

impl Lowering {
    pub fn word(&mut self, word: usize, name: String, ty: Type, max: u32) -> Value {
        let params = &mut self.ir.program.params;
        let unused = Param {
            name: "unused".into(),
            ty: Type::U32,
            max: u32::MAX,
        };
        params.resize(params.len().max(word + 1), unused);
        params[word] = Param {
            name,
            ty: ty.widened(),
            max,
        };
        self.ir.op(Op::Param(word as u32), ty)
    }

    /// The parameter whose words start at `word`. Each extent comes with what it is a multiple of.
    pub fn parameter(
        &mut self,
        param: &signature::Param,
        argument: &Argument,
        mut word: usize,
        extents: &[(Value, u32)],
        position: &[Value],
    ) -> Val {
        let tensor = match (argument, &param.kind) {
            (Argument::Scalar(form), _) => {
                return self.assemble(form, &mut |this, element| {
                    word += element.words();
                    this.scalar_word(word - element.words(), param.name, element)
                });
            }
            (Argument::Tensor(_, Form::Scalar(element), layout), ParamKind::Tensor(spec)) => {
                Some((*element, *layout, spec))
            }
            _ => None,
        };
        let marker = param.extent_spec().map_or(Marker::None, |spec| spec.1);
        let axes = self.axes(
            marker,
            tensor.is_some_and(|tensor| tensor.2.writes),
            extents,
            position,
        );
        let memory = tensor.map(|(element, layout, spec)| {
            let memory = self.ir.memory(MemoryInfo {
                name: param.name,
                element,
                space: space_of(spec),
                dims: Vec::new(),
            });
            self.declare_view(memory, word + extents.len(), &axes, layout);
            memory
        });
        let layout = tensor.map_or(LayoutClass::CONTIGUOUS, |tensor| tensor.1);
        let (unit_axis, alignment) = match extents.last() {
            Some(&(extent, multiple)) if layout.is_contiguous => {
                let fixed = self
                    .ir
                    .program
                    .constant(extent)
                    .map_or(1, |extent| 1 << extent.trailing_zeros().min(3));
                (Some(extents.len() - 1), multiple.max(fixed))
            }
            _ => (layout.unit_axis, layout.alignment),
        };
        let line_size = tensor
            .and_then(|tensor| tensor.2.line_size)
            .map(|size| size as u32);
        self.indexed.push(Rc::new(Indexed {
            name: param.name,
            memory,
            line_size,
            axes,
            unit_axis,
            alignment,
        }));
        Val::Indexed(self.indexed.len() - 1)
    }

    fn axes(
        &mut self,
        marker: Marker,
        writes: bool,
        extents: &[(Value, u32)],
        position: &[Value],
    ) -> Vec<Axis> {
        let zero = self.ir.u32(0);
        let mut steps = position.iter().copied();
        let axes = extents.iter().enumerate().map(|(axis, &(extent, _))| {
            let (position, tile) = match marker {
                Marker::Each => (steps.next().unwrap_or(zero), None),
                Marker::Tile(sizes) => sizes[axis].map_or((zero, None), |size| {
                    let origin = self.ir.with_constant(
                        BinaryOp::Mul,
                        steps.next().unwrap_or(zero),
                        size as u32,
                    );
                    (origin, writes.then_some(size as u32))
                }),
                _ => (zero, None),
            };
            Axis {
                extent,
                position,
                tile,
            }
        });
        axes.collect()
    }

    fn scalar_word(&mut self, word: usize, name: &str, element: ElementType) -> Value {
        if element.words() == 2 {
            let halves =
                [word, word + 1].map(|word| self.scalar_word(word, name, ElementType::U32));
            return self.ir.of_halves(element, halves);
        }
        if element != ElementType::Bool {
            return self.word(word, name.to_owned(), Type::Scalar(element), u32::MAX);
        }
        let bits = self.word(word, name.to_owned(), Type::U32, 1);
        self.ir.cast(bits, element)
    }

    /// A tensor's offset and strides start at `word`, unless they follow from the extents.
    fn declare_view(&mut self, memory: Memory, word: usize, axes: &[Axis], layout: LayoutClass) {
        let name = self.ir.program[memory].name;
        let mut strides = vec![self.ir.u32(1); axes.len()];
        let offset = if layout.is_contiguous {
            for axis in (1..axes.len()).rev() {
                strides[axis - 1] = self
                    .ir
                    .binary(BinaryOp::Mul, strides[axis], axes[axis].extent);
            }
            self.ir.u32(0)
        } else {
            for (axis, stride) in strides
                .iter_mut()
                .enumerate()
                .filter(|(axis, _)| layout.unit_axis != Some(*axis))
            {
                *stride = self.word(
                    word + 1 + axis,
                    format!("{name}_stride_{axis}"),
                    Type::U32,
                    u32::MAX,
                );
            }
            self.word(word, format!("{name}_offset"), Type::U32, u32::MAX)
        };
        let axes = axes.iter().zip(strides).map(|(axis, stride)| ViewAxis {
            extent: axis.extent,
            stride,
            tile: axis.tile.map(|size| TileAxis {
                origin: axis.position,
                size,
            }),
        });
        self.ir.push(Stmt::View(View {
            memory,
            offset,
            axes: axes.collect(),
            is_contiguous: layout.is_contiguous,
        }));
    }
}
