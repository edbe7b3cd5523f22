//! Expressions.

use super::wide::high_half;
use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Type, UnaryOp, Value};
use crate::lang::hidden::Finding;
use crate::lang::syntax::{Expr, FloatBits, Operator, ProbeId};
use crate::lang::value::Form;

/// The most items that `[item; n]` makes, counting those of inner arrays.
const LONGEST_REPEAT: u64 = 1 << 16;

impl Lowering {
    /// Runs `lower` with `line` as the current line.
    pub fn at<T>(&mut self, line: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.line, line);
        let result = lower(self);
        self.frame.line = outer;
        result
    }

    pub fn expr(&mut self, expr: &Expr) -> Flow {
        self.spend(1)?;
        match expr {
            Expr::At(line, inner) => self.at(*line, |this| this.expr(inner)),
            Expr::Float(bits, probe) => {
                self.literal(*probe, |this, element| this.float_constant(*bits, element))
            }
            Expr::Int(value, probe) => {
                self.literal(*probe, |this, element| this.int_constant(*value, element))
            }
            Expr::Bool(value) => Ok(Val::Item(self.ir.bool(*value))),
            Expr::Constant(index) => self.constant(*index),
            Expr::Dimension(name) => {
                match self.dimensions.iter().find(|(known, _)| known == name) {
                    Some(&(_, extent)) => Ok(Val::Item(extent)),
                    None => self.unsupported("this dimension as a value"),
                }
            }
            Expr::Local(_)
            | Expr::Deref(_)
            | Expr::Field(..)
            | Expr::Index(..)
            | Expr::Slice { .. }
            | Expr::Overloaded(_, Expr::Index(..)) => {
                let place = self.place(expr)?;
                self.copy_of(&place)
            }
            Expr::Borrow(inner) => self.borrow(inner),
            Expr::Neg(inner) => self.unary(UnaryOp::Neg, inner),
            Expr::Not(inner) => self.unary(UnaryOp::Not, inner),
            Expr::Binary(operator, left, right) => {
                let operands = [self.expr(left)?, self.expr(right)?];
                self.operate(*operator, &operands)
            }
            Expr::And(left, right) => self.short_circuit(BinaryOp::And, left, right),
            Expr::Or(left, right) => self.short_circuit(BinaryOp::Or, left, right),
            Expr::Assign(operator, target, source) => self.assign(*operator, target, source),
            Expr::Cast(inner, probe) => {
                let val = self.expr(inner)?;
                self.cast_to(&val, &self.found_type(*probe)?)
            }
            Expr::Tuple(parts) => self.exprs(parts).map(Val::Tuple),
            Expr::Array(items) => Ok(Val::Array(self.exprs(items)?.into())),
            Expr::Repeat(item, len) => self.repeat(item, len),
            Expr::Struct(fields, rest) => self.record(fields, *rest),
            Expr::Range {
                start,
                end,
                inclusive,
            } => self.range(start, end, *inclusive),
            Expr::Call {
                probe,
                name,
                method,
                args,
            } => self.call(*probe, name, *method, args),
            Expr::Overloaded(probe, operation) => match self.overloaded(*probe, operation)? {
                Some(val) => Ok(val),
                None => self.expr(operation),
            },
            Expr::Variant(name, fields) => {
                let fields = self.expr(fields)?;
                Ok(self.variant(name, fields))
            }
            Expr::Closure(closure) => self.closure(closure),
            Expr::Invoke(callee, args) => {
                let callee = Val::Ref(Box::new(self.place(callee)?));
                let args = self.exprs(args)?;
                self.invoke(&callee, args)
            }
            Expr::Try(label, inner) => self.question_mark(*label, inner),
            Expr::Assert(ok, pieces, args) => self.assert(*ok, pieces, args),
            Expr::Function(..) => self.unsupported("a function as a value"),
            Expr::Iterable(probe, inner) => {
                let val = self.expr(inner)?;
                match self.frame.instance.body.findings[*probe as usize] {
                    Finding::Helper(next) => self.own_iterator(next, Place::Value(val), false),
                    _ => Ok(val),
                }
            }
            Expr::Text(_) => self.unsupported("text"),
            Expr::LetElse(pattern, value, otherwise) => self.declare_or(pattern, value, otherwise),
            Expr::Let(pattern, value) => self.declare(pattern, *value).map(|()| Val::UNIT),
            Expr::Block(parts) => parts.iter().try_fold(Val::UNIT, |_, part| self.expr(part)),
            Expr::If(condition, then, otherwise) => {
                let condition = self.condition(condition)?;
                self.branch(
                    condition,
                    |this| this.expr(then),
                    |this| this.expr(otherwise),
                )
            }
            Expr::Match(subject, arms) => {
                let subject = self.place(subject)?;
                self.arms(&subject, arms)
            }
            Expr::Labelled(label, body) => self.scope(*label, false, |this| this.expr(body)),
            Expr::Loop(label, body) => self.repeat_forever(*label, body),
            Expr::For {
                label,
                pattern,
                over,
                body,
                unroll,
            } => self.iterate(*label, pattern, over, body, *unroll),
            Expr::Break(label, value) => {
                let val = self.expr(value)?;
                self.jump(*label, false, val)
            }
            Expr::Continue(label) => self.jump(*label, true, Val::UNIT),
            Expr::Print(pieces, formats, args) => self.print(pieces, formats, args),
        }
    }

    pub fn exprs(&mut self, exprs: &[Expr]) -> Flow<Vec<Val>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn found_type(&self, probe: ProbeId) -> Flow<Form> {
        match &self.frame.instance.body.findings[probe as usize] {
            Finding::Type(form) => self.check_form(form).map(|()| form.clone()),
            _ => self.unsupported("this type"),
        }
    }

    fn literal(&mut self, probe: ProbeId, make: impl Fn(&mut Self, ElementType) -> Value) -> Flow {
        let form = self.found_type(probe)?;
        if let Some(high) = high_half(&form) {
            let value = Val::Item(make(self, high));
            return self.widened(&value, high);
        }
        Ok(self.assemble(&form, &mut |this, element| make(this, element)))
    }

    pub fn float_constant(&mut self, bits: FloatBits, element: ElementType) -> Value {
        if element == ElementType::F64 {
            return self.ir.of_bits(Type::F64, bits.double);
        }
        let value = self.ir.constant(Type::F32, bits.single);
        self.ir.cast(value, element)
    }

    pub fn int_constant(&mut self, value: i64, element: ElementType) -> Value {
        self.ir.integer(Type::Scalar(element), value.into())
    }

    /// `&place`. A temporary gets variables, in case the borrow is mutable.
    pub fn borrow(&mut self, inner: &Expr) -> Flow {
        let place = match self.place(inner)? {
            Place::Value(val @ (Val::Steps(_) | Val::Stream(_))) if !is_place(inner) => {
                Place::Value(self.resumable(&val)?)
            }
            Place::Value(val) if !is_place(inner) => Place::Slot(self.spill(&val, "temporary")?),
            place => place,
        };
        Ok(Val::Ref(Box::new(place)))
    }

    fn unary(&mut self, op: UnaryOp, inner: &Expr) -> Flow {
        let operand = self.expr(inner)?;
        let operand = self.referent(&operand)?;
        Ok(match &operand {
            _ if operand.is_block() => self.by_element(&[operand], |this, element| {
                Ok(Val::Item(this.ir.unary(op, this.item(&element[0])?)))
            })?,
            _ if operand.is_wide() => self.wide_unary(op, &operand)?,
            // A `Wrapping`.
            Val::Tuple(only) if only.len() == 1 => {
                Val::tuple_of([self.ir.unary(op, self.item(&only[0])?)])
            }
            _ => Val::Item(self.ir.unary(op, self.item(&operand)?)),
        })
    }

    fn assign(&mut self, operator: Option<Operator>, target: &Expr, source: &Expr) -> Flow {
        // On numbers Rust evaluates the right side first.
        let mut val = self.expr(source)?;
        if let Some(operator) = operator {
            let place = self.place(target)?;
            let old = self.read(&place)?;
            val = self.operate(operator, &[old, val])?;
            self.write(&place, &val)?;
        } else {
            self.assign_parts(target, &val)?;
        }
        Ok(Val::UNIT)
    }

    /// Assigns to a place, or to a tuple or array of places. `_` is the empty tuple here.
    fn assign_parts(&mut self, target: &Expr, val: &Val) -> Flow<()> {
        if let Expr::Tuple(targets) | Expr::Array(targets) = target {
            return targets
                .iter()
                .zip(val.parts())
                .try_for_each(|(target, part)| self.assign_parts(target, part));
        }
        let place = self.place(target)?;
        self.write(&place, val)
    }

    fn repeat(&mut self, item: &Expr, len: &Expr) -> Flow {
        let item = self.expr(item)?;
        let len = self.expr(len)?;
        let len = self.known(self.scalar(&len)?, "this array's length")?;
        match u64::from(len) * item.items().max(1) {
            ..=LONGEST_REPEAT => {
                self.spend(len as usize)?;
                Ok(Val::Array(vec![item; len as usize].into()))
            }
            items => self.fail(
                format!("an array of {items} items is too long"),
                "keep large data in a tensor",
            ),
        }
    }

    fn record(&mut self, fields: &[(&'static str, Expr)], rest: Option<&Expr>) -> Flow {
        let mut given = fields
            .iter()
            .map(|(name, field)| Ok((*name, self.expr(field)?)))
            .collect::<Flow<Vec<_>>>()?;
        if let Some(rest) = rest
            && let Val::Struct(others) = self.expr(rest)?
        {
            given.extend(
                others
                    .into_iter()
                    .filter(|other| fields.iter().all(|field| field.0 != other.0)),
            );
        }
        Ok(Val::record(given))
    }
}

pub fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::At(_, inner) | Expr::Overloaded(_, inner) => is_place(inner),
        _ => matches!(
            expr,
            Expr::Local(_)
                | Expr::Deref(_)
                | Expr::Field(..)
                | Expr::Index(..)
                | Expr::Slice { .. }
        ),
    }
}
