//! Built-in methods and associated functions, chosen by their row and by their receiver.

use super::{Flow, Lowering, Place, Val};
use crate::ir::{AtomicOp, BinaryOp, Function, Operation, Value};
use crate::lang::hidden::Intrinsic;
use crate::lang::value::Form;

impl Lowering {
    pub fn method(&mut self, method: Operation, intrinsic: &Intrinsic, args: &[Val]) -> Flow {
        use Operation::*;
        let form = intrinsic.form.clone().unwrap_or(Form::Tuple(Vec::new()));
        self.check_form(&form)?;
        if let (Some(op), [memory, index, operands @ ..]) = (super::shared::atomic_op(method), args)
            && (method != Load || operands.is_empty())
        {
            return self.atomic(op, memory, index, operands);
        }
        match (method, args) {
            (Zeroed, []) if intrinsic.len == 0 => self.zero_fragment(),
            (New | Zeroed, [] | [_]) => {
                self.shared(form, intrinsic.len, args.first(), method == Zeroed)
            }
            (Load | LoadTransposed, [memory, offset, stride]) => self.load_fragment(
                intrinsic.axis,
                memory,
                offset,
                stride,
                method == LoadTransposed,
            ),
            (Store, [Val::Fragment(_, parts), memory, offset, stride]) => {
                self.store_fragment(parts, memory, offset, stride)
            }
            (Store, [memory, index, value]) => {
                let operands = std::slice::from_ref(value);
                self.atomic(AtomicOp::Swap, memory, index, operands)
                    .map(|_| Val::UNIT)
            }
            (AddProduct, [Val::Ref(sum), Val::Fragment(_, a), Val::Fragment(_, b)]) => {
                self.add_product(sum, a, b)
            }
            (Len, [receiver]) => match self.follow(Place::Value(receiver.clone())).0 {
                Place::Value(Val::Indexed(tensor)) => Ok(self.element_count(tensor)),
                Place::Value(Val::Steps(steps)) => Ok(Val::Item(steps.trips)),
                Place::Value(Val::Stream(stream)) => self.trips(&stream).map(Val::Item),
                place => self.count(&place).map(Val::Item),
            },
            (_, [Val::Indexed(tensor), rest @ ..]) => {
                self.tensor_method(*tensor, method, intrinsic, rest)
            }
            (Splat, [scalar]) => {
                let scalar = self.scalar(scalar)?;
                Ok(self.assemble(&form, &mut |_, _| scalar))
            }
            (FromArray, [Val::Array(items)]) => {
                self.check_line_size(items.len())?;
                let lanes = items
                    .iter()
                    .map(|item| self.scalar(item))
                    .collect::<Flow<Vec<_>>>()?;
                Ok(Val::Item(self.ir.join(&lanes)))
            }
            (ToArray, &[Val::Item(line)]) => Ok(Val::Array(
                self.ir.split(line).into_iter().map(Val::Item).collect(),
            )),
            (Cast | FromF32 | ToF32 | From | CastSigned | CastUnsigned, [val]) => {
                self.cast_to(val, &form)
            }
            (FromBits, &[Val::Item(bits)]) => self.float_of_bits(bits, &form).map(Val::Item),
            (SinCos, &[Val::Item(x)]) => Ok(Val::tuple_of([
                self.function(Function::Sin, &[x])?,
                self.function(Function::Cos, &[x])?,
            ])),
            (_, [Val::Item(_), ..]) => {
                let operands = self.operands(args)?;
                self.preconditions(method, &operands);
                self.across_lanes(method, &operands)
                    .map_or_else(|| self.math(method, &operands), Ok)
                    .map(Val::Item)
            }
            _ => self.on_host(method.name()),
        }
    }

    pub fn on_host<T>(&self, name: &str) -> Flow<T> {
        self.fail(
            format!("`{name}` runs on the host"),
            "mark it `#[device_fn]`",
        )
    }

    /// The methods that make one number of a line.
    fn across_lanes(&mut self, method: Operation, args: &[Value]) -> Option<Value> {
        let (op, line) = match (method, args) {
            (Operation::Dot, &[a, b]) => {
                let [a, b] = [a, b].map(|line| self.ir.widen(line));
                (BinaryOp::Add, self.arithmetic(BinaryOp::Mul, a, b))
            }
            (Operation::Sum, &[line]) => (BinaryOp::Add, line),
            (Operation::MaxLane, &[line]) => (BinaryOp::Max, line),
            (Operation::MinLane, &[line]) => (BinaryOp::Min, line),
            (Operation::Any, &[line]) => (BinaryOp::Or, line),
            (Operation::All, &[line]) => (BinaryOp::And, line),
            _ => return None,
        };
        Some(self.fold_lanes(op, line, self.element(args[0])))
    }
}
