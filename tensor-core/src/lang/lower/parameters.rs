//! A kernel's parameters, as values made of the launch's words.

use std::rc::Rc;

use super::blocks::OwnPart;
use super::extents::Extent;
use super::tensors::{Axis, Indexed};
use super::{Argument, ExtentPlan, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{
    BinaryOp, Memory, MemoryInfo, Op, Param, Run, Space, Stmt, TileAxis, Type, Value, View,
    ViewAxis,
};
use crate::lang::signature::{self, Cut, Marker, Nesting, ParamKind, Signature, TensorSpec};
use crate::lang::value::Form;
use crate::tensor::LayoutClass;

/// A parameter, with what this specialisation knows of it.
pub struct Declared<'a> {
    pub param: &'a signature::Param,
    pub argument: &'a Argument,
    /// The first of its words.
    word: usize,
    /// The dimension of each axis.
    dimensions: &'a [usize],
    memory: Option<Memory>,
}

fn space_of(spec: &TensorSpec) -> Space {
    match spec.marker {
        _ if !spec.writes => Space::Input,
        Marker::Each => Space::Each,
        Marker::Tile(_) | Marker::Block(_) => Space::Tile,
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

    /// Gives each tensor its memory, in the order that a launch binds them.
    pub fn declare_all<'a>(
        &mut self,
        signature: &'a Signature,
        arguments: &'a [Argument],
        plan: &'a ExtentPlan,
    ) -> Vec<Declared<'a>> {
        let params = signature.params.iter().zip(arguments).zip(&plan.params);
        let params = params.map(|((param, argument), (word, dimensions))| {
            let memory = match (argument, &param.kind) {
                (Argument::Tensor(_, form, _), ParamKind::Tensor(spec)) => {
                    Some(self.ir.memory(MemoryInfo {
                        name: param.name,
                        element: match *form {
                            Form::Scalar(element) => element,
                            _ => ElementType::U32,
                        },
                        space: space_of(spec),
                        dims: Vec::new(),
                    }))
                }
                _ => None,
            };
            Declared {
                param,
                argument,
                word: *word,
                dimensions,
                memory,
            }
        });
        params.collect()
    }

    /// The value of a parameter, given the extents of all dimensions.
    pub fn parameter(
        &mut self,
        declared: &Declared<'_>,
        extents: &[Extent],
        position: &[Value],
    ) -> Val {
        let param = declared.param;
        match (declared.argument, param.kind) {
            (Argument::Scalar(form), _) => {
                let mut word = declared.word;
                self.assemble(form, &mut |this, element| {
                    word += element.words();
                    this.scalar_word(word - element.words(), param.name, element)
                })
            }
            (Argument::Absent(_), _) => self.none(),
            (_, kind) => {
                let own = Vec::from_iter(declared.dimensions.iter().map(|&place| extents[place]));
                let indexed = self.with_axes(declared, &own, position);
                self.indexed.push(Rc::new(indexed));
                let val = Val::Indexed(self.indexed.len() - 1);
                match kind {
                    ParamKind::Tensor(spec) if spec.is_optional => self.holding("Some", val),
                    _ => val,
                }
            }
        }
    }

    /// A tensor or a shape, with these extents.
    fn with_axes(
        &mut self,
        declared: &Declared<'_>,
        extents: &[Extent],
        position: &[Value],
    ) -> Indexed {
        let param = declared.param;
        let spec = match &param.kind {
            ParamKind::Tensor(spec) => Some(spec),
            _ => None,
        };
        let marker = param.extent_spec().map_or(Marker::None, |spec| spec.1);
        let axes = self.axes(
            marker,
            spec.is_some_and(|spec| spec.writes),
            extents,
            position,
        );
        let layout = match declared.argument {
            Argument::Tensor(_, _, class) => *class,
            _ => LayoutClass::CONTIGUOUS,
        };
        let (unit_axis, alignment) = match extents.last() {
            Some(last) if layout.is_contiguous => {
                let fixed = self
                    .ir
                    .program
                    .constant(last.value)
                    .map_or(1, |extent| 1 << extent.trailing_zeros().min(3));
                (Some(extents.len() - 1), last.multiple.max(fixed))
            }
            _ if layout.unit_axis.is_some_and(|axis| extents[axis].is_read()) => {
                (layout.unit_axis, 1)
            }
            _ => (layout.unit_axis, layout.alignment),
        };
        let mut record = None;
        if let (Argument::Tensor(_, form, _), Some(memory)) = (declared.argument, declared.memory) {
            let mut view = self.view(memory, declared.word, extents, &axes, layout);
            if matches!(form, Form::Scalar(_)) {
                view.unit = unit_axis.map(|axis| Run {
                    axis: axis as u8,
                    len: alignment,
                });
            } else {
                record = Some(self.in_words(form, &mut view));
            }
            self.ir.push(Stmt::View(view));
        }
        Indexed {
            name: param.name,
            memory: declared.memory,
            record,
            line_size: spec.and_then(|spec| spec.line_size).map(|size| size as u32),
            axes,
            unit_axis,
            alignment,
        }
    }

    fn axes(
        &mut self,
        marker: Marker,
        writes: bool,
        extents: &[Extent],
        position: &[Value],
    ) -> Vec<Axis> {
        let zero = self.ir.u32(0);
        let mut steps = position.iter().copied();
        let axes = extents.iter().enumerate().map(|(axis, extent)| {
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
                Marker::Block(cuts) => cuts[axis].step().map_or((zero, None), |size| {
                    let step = steps.next().unwrap_or(zero);
                    (
                        self.ir.with_constant(BinaryOp::Mul, step, size as u32),
                        None,
                    )
                }),
                _ => (zero, None),
            };
            let own_part = match marker {
                Marker::Block(cuts) => match cuts[axis] {
                    Cut::Index => Some(OwnPart::Index),
                    Cut::Span(size) => Some(OwnPart::Span(size as u32)),
                    Cut::Whole => extent.whole_size.map(OwnPart::Span),
                },
                _ => None,
            };
            Axis {
                extent: extent.value,
                position,
                tile,
                own_part,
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

    /// A tensor's words start at `word`: its extents, and its offset and strides unless those follow.
    fn view(
        &mut self,
        memory: Memory,
        word: usize,
        extents: &[Extent],
        axes: &[Axis],
        layout: LayoutClass,
    ) -> View {
        let word = word + extents.len();
        let name = self.ir.program[memory].name;
        let mut strides = vec![self.ir.u32(1); axes.len()];
        let offset = if layout.is_contiguous {
            for axis in (1..axes.len()).rev() {
                strides[axis - 1] =
                    self.ir
                        .binary(BinaryOp::Mul, strides[axis], extents[axis].capacity);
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
        View {
            memory,
            offset,
            axes: axes.collect(),
            unit: None,
            is_contiguous: layout.is_contiguous && !extents.iter().skip(1).any(Extent::is_read),
        }
    }
}
