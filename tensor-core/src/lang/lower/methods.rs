//! Intrinsic methods and associated functions, chosen by name and by receiver.

use super::cell::{Cell, UNNAMED_SHARED};
use super::val::Scalar;
use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{
    Access, AtomicOp, BinaryOp, Builtin, Count, Op, Reach, SiteKind, Space, Stmt, Type, UnaryOp,
};
use crate::lang::hidden::Intrinsic;
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

fn atomic_op(name: &str) -> Option<AtomicOp> {
    Some(AtomicOp::Update(match name {
        "load" => return Some(AtomicOp::Load),
        "swap" => return Some(AtomicOp::Swap),
        "compare_exchange" => return Some(AtomicOp::CompareExchange),
        "fetch_add" => BinaryOp::Add,
        "fetch_sub" => BinaryOp::Sub,
        "fetch_min" => BinaryOp::Min,
        "fetch_max" => BinaryOp::Max,
        "fetch_and" => BinaryOp::And,
        "fetch_or" => BinaryOp::Or,
        "fetch_xor" => BinaryOp::Xor,
        _ => return None,
    }))
}

impl Lowering {
    pub fn method(&mut self, name: &str, intrinsic: &Intrinsic, args: &[Val]) -> Flow {
        let form = intrinsic.form.clone().unwrap_or(Form::Tuple(Vec::new()));
        self.check_form(&form)?;
        match (name, args) {
            ("zeroed", []) if intrinsic.len == 0 => self.zero_fragment(),
            ("new" | "zeroed", [] | [_]) => {
                self.shared(form, intrinsic.len, args.first(), name == "zeroed")
            }
            ("load" | "load_transposed", [memory, offset, stride]) => {
                self.load_fragment(intrinsic.axis, memory, offset, stride, name != "load")
            }
            ("store", [Val::Fragment(_, parts), memory, offset, stride]) => {
                self.store_fragment(parts, memory, offset, stride)
            }
            ("add_product", [Val::Ref(sum), Val::Fragment(_, a), Val::Fragment(_, b)]) => {
                self.add_product(sum, a, b)
            }
            (_, [memory, index, operands @ ..]) if atomic_op(name).is_some() => {
                self.atomic(name, memory, index, operands)
            }
            ("len", [receiver]) => match self.follow(Place::Value(receiver.clone())).0 {
                Place::Value(Val::Indexed(tensor)) => Ok(self.element_count(tensor)),
                place => self
                    .length(&place)
                    .map_or_else(|| self.unsupported("`len` on this"), Ok)
                    .map(|len| Val::u32(self.ir.u32(len))),
            },
            ("iter" | "iter_mut", [array]) => Ok(array.clone()),
            (_, [Val::Indexed(tensor), rest @ ..]) => {
                self.tensor_method(*tensor, name, intrinsic, rest)
            }
            ("rev", [Val::Steps(steps)]) => Ok(self.reversed(steps)),
            ("step_by", [Val::Steps(steps), step]) => {
                Ok(self.stepped(steps, self.scalar(step)?.value))
            }
            ("splat", [Val::Scalar(scalar)]) => Ok(self.assemble(&form, &mut |_, _| scalar.value)),
            ("from_array", [Val::Array(items)]) => {
                self.check_line_size(items.len())?;
                items
                    .iter()
                    .map(|item| self.scalar(item))
                    .collect::<Flow<_>>()
                    .map(Val::Line)
            }
            ("to_array", [Val::Line(lanes)]) => {
                Ok(Val::Array(lanes.iter().copied().map(Val::Scalar).collect()))
            }
            ("cast" | "from_f32" | "to_f32" | "from" | "cast_signed" | "cast_unsigned", [val]) => {
                self.cast_to(val, &form)
            }
            ("from_bits", [Val::Scalar(bits)]) if form == Form::Scalar(ElementType::F32) => {
                Ok(Val::Scalar(Scalar {
                    value: self.ir.unary(UnaryOp::Bitcast(Type::F32), bits.value),
                    element: ElementType::F32,
                }))
            }
            ("sin_cos", [x]) => ["sin", "cos"]
                .iter()
                .map(|part| self.method(part, intrinsic, std::slice::from_ref(x)))
                .collect::<Flow<_>>()
                .map(Val::Tuple),
            ("dot", [Val::Line(a), Val::Line(b)]) => {
                let mut products = Vec::new();
                for (a, b) in a.iter().zip(b) {
                    let [a, b] = [*a, *b].map(|lane| self.widened(lane));
                    products.push(self.operator(Operator::Mul, a, b));
                }
                Ok(self.fold_lanes(BinaryOp::Add, &products, a[0].element))
            }
            ("sum", [Val::Line(lanes)]) => {
                Ok(self.fold_lanes(BinaryOp::Add, lanes, lanes[0].element))
            }
            ("max_lane", [Val::Line(lanes)]) => {
                Ok(self.fold_lanes(BinaryOp::Max, lanes, lanes[0].element))
            }
            ("min_lane", [Val::Line(lanes)]) => {
                Ok(self.fold_lanes(BinaryOp::Min, lanes, lanes[0].element))
            }
            ("any", [Val::Line(lanes)]) => {
                Ok(self.fold_lanes(BinaryOp::Or, lanes, ElementType::Bool))
            }
            ("all", [Val::Line(lanes)]) => {
                Ok(self.fold_lanes(BinaryOp::And, lanes, ElementType::Bool))
            }
            (_, [first, ..]) if first.lanes().is_some() => {
                self.lane_by_lane(args, |this, lanes| this.math(name, lanes))
            }
            _ => self.fail(
                format!("`{name}` runs on the host"),
                "mark it `#[device_fn]`",
            ),
        }
    }

    fn widened(&mut self, lane: Scalar) -> Scalar {
        if lane.element.is_float() {
            self.cast(lane, ElementType::F32)
        } else {
            lane
        }
    }

    /// Combines the lanes from first to last, and rounds once.
    fn fold_lanes(&mut self, op: BinaryOp, lanes: &[Scalar], element: ElementType) -> Val {
        let value = lanes[1..].iter().fold(lanes[0].value, |total, lane| {
            self.ir.binary(op, total, lane.value)
        });
        Val::Scalar(self.narrow(Scalar { value, element }))
    }

    fn shared(&mut self, item: Form, len: usize, computed: Option<&Val>, zeroed: bool) -> Flow {
        let len = match computed {
            Some(computed) => {
                self.known(self.scalar(computed)?.value, "this shared array's length")? as usize
            }
            None => len,
        };
        let cell = self.shared_cell(&Form::Array(Box::new(item), len), 1)?;
        if zeroed {
            self.zero_shared(&cell);
        }
        Ok(Val::Ref(Box::new(Place::Slot(
            self.whole(cell, UNNAMED_SHARED),
        ))))
    }

    fn zero_shared(&mut self, cell: &Cell) {
        let site = self.site(SiteKind::Plain);
        // In a loop, the last turn's readers may not have finished.
        self.ir.push(Stmt::Barrier {
            reach: Reach::Workgroup,
            site,
        });
        let (size, me) = (
            self.ir.program.workgroup_size,
            self.ir.op(Op::Builtin(Builtin::LocalId), Type::U32),
        );
        for (memory, lanes) in cell.memories() {
            let info = &self.ir.program[memory];
            let Space::Shared { len } = info.space else {
                continue;
            };
            let (zeros, items) = (
                self.zeros(&Form::Line(info.element, lanes as usize)),
                len / lanes,
            );
            let count = Count {
                counter: self.ir.fresh(Type::U32),
                trips: self.ir.u32(items.div_ceil(size)),
            };
            self.ir.open();
            let index = self.ir.scaled_add(count.counter, size, me);
            let guard = self.ir.with_constant(BinaryOp::Lt, index, items);
            self.store(memory, index, guard, zeros.lanes().unwrap_or_default());
            let (body, label) = (self.ir.close(), self.ir.label());
            self.ir.push(Stmt::Loop {
                label,
                count: Some(count),
                body,
            });
        }
        self.ir.push(Stmt::Barrier {
            reach: Reach::Workgroup,
            site,
        });
    }

    fn atomic(&mut self, name: &str, memory: &Val, index: &Val, operands: &[Val]) -> Flow {
        let (Some(op), Place::Slot(slot)) = (
            atomic_op(name),
            self.index(Place::Value(memory.clone()), index)?,
        ) else {
            return self.unsupported("an atomic on this");
        };
        let Cell::Memory {
            memory,
            lanes: None,
        } = *slot.cell
        else {
            return self.unsupported("an atomic on this");
        };
        let element = self.ir.program[memory].element;
        let zero = self.ir.constant(Type::of(element), 0);
        let operands = operands
            .iter()
            .map(|operand| Ok(self.scalar(operand)?.value))
            .collect::<Flow<Vec<_>>>()?;
        let (expected, operand) = (
            operands.first().copied().unwrap_or(zero),
            operands.last().copied().unwrap_or(zero),
        );
        let access = Access {
            memory,
            index: slot.index,
            guard: slot.guard,
            site: self.site(SiteKind::Plain),
        };
        let result = self.ir.fresh(Type::of(element));
        self.ir.push(Stmt::Atomic {
            result,
            op,
            access,
            operand,
            expected,
        });
        Ok(Val::Scalar(Scalar {
            value: result,
            element,
        }))
    }
}
