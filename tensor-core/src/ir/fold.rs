//! Constant folding, and the identities that hold for every input.
//!
//! Float arithmetic is never rearranged: `x * 0.0` and `x + 0.0` are not always what they seem.

use super::{BinaryOp, Builder, Op, Type, UnaryOp, Value, eval};
use crate::element::ElementType;

impl Builder {
    /// A simpler value equal to `op`, if there is one.
    pub(super) fn fold(&mut self, op: Op, ty: Type) -> Option<Value> {
        if op.is_leaf() || matches!((op, ty), (Op::MulAdd(..), Type::Fragment(_))) {
            return None;
        }
        if let Some(bits) = eval::scalar(&self.program, op, |value| self.program.constant(value)) {
            return Some(self.constant(ty, bits));
        }
        match op {
            Op::Unary(op, a) => self.fold_unary(op, a),
            Op::Binary(op, a, b) if self.ty(a) != Type::F32 => self.fold_integer(op, a, b),
            Op::Select(condition, a, b) => self.fold_select(condition, a, b),
            Op::Pack(element, parts) => self.fold_pack(element, parts),
            Op::Unpack(element, word, place) => match self.program[word].op {
                Op::Pack(packed, parts) if packed == element => {
                    let part = parts[place as usize];
                    Some(if element.is_float() {
                        self.unary(UnaryOp::Narrow(element), part)
                    } else {
                        part
                    })
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        match (op, self.program[a].op) {
            (UnaryOp::Cast(ty) | UnaryOp::Bitcast(ty), _) if ty == self.ty(a) => Some(a),
            (UnaryOp::Abs, _) if self.ty(a) == Type::U32 => Some(a),
            (UnaryOp::Not, Op::Unary(UnaryOp::Not, inner)) => Some(inner),
            (UnaryOp::Bitcast(ty), Op::Unary(UnaryOp::Bitcast(_), inner)) => {
                Some(self.unary(UnaryOp::Bitcast(ty), inner))
            }
            (UnaryOp::Narrow(to), Op::Unary(UnaryOp::Narrow(from), _) | Op::Unpack(from, ..))
                if to == from =>
            {
                Some(a)
            }
            _ => None,
        }
    }

    fn fold_integer(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;
        let ty = self.ty(a);
        let commutes = matches!(op, Add | Mul | And | Or | Xor | Eq | Min | Max);
        if commutes && self.program.constant(a).is_some() {
            return Some(self.binary(op, b, a));
        }
        if a == b {
            return match op {
                And | Or | Min | Max => Some(a),
                Sub | Xor => Some(self.constant(ty, 0)),
                Eq | Le | Lt => Some(self.bool(op != Lt)),
                _ => None,
            };
        }
        let ones = if ty == Type::Bool { 1 } else { u32::MAX };
        let constant = self.program.constant(b)?;
        match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div | DivCeil, 1) => return Some(a),
            (Mul | And, 0) | (Rem, 1) => return Some(self.constant(ty, 0)),
            // This never runs, but shader compilers refuse it all the same.
            (Div | DivCeil | Rem, 0) => return Some(b),
            (And, _) if constant == ones => return Some(a),
            (Or, _) if constant == ones => return Some(b),
            _ => {}
        }
        let Op::Binary(inner, x, y) = self.program[a].op else {
            return None;
        };
        let earlier = self.program.constant(y)?;
        match (inner, op) {
            (Add, Add) | (Mul, Mul) => {
                Some(self.with_constant(op, x, eval::combine(op, ty, earlier, constant)))
            }
            // Constants move outwards, where they become the offsets of addresses.
            (Add, Mul) => {
                let scaled = self.binary(Mul, x, b);
                Some(self.with_constant(Add, scaled, earlier.wrapping_mul(constant)))
            }
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.program.constant(condition) {
            return Some(if bits == 0 { b } else { a });
        }
        match (
            self.ty(a),
            self.program.constant(a),
            self.program.constant(b),
        ) {
            _ if a == b => Some(a),
            (Type::Bool, _, Some(0)) => Some(self.and(condition, a)),
            (Type::Bool, Some(1), _) => Some(self.binary(BinaryOp::Or, condition, b)),
            _ => None,
        }
    }

    fn fold_pack(&mut self, element: ElementType, parts: [Value; 4]) -> Option<Value> {
        // Packing rounds by itself.
        let unrounded = parts.map(|part| self.unrounded(part, element));
        if unrounded != parts {
            return Some(self.op(Op::Pack(element, unrounded), Type::U32));
        }
        let Op::Unpack(_, word, _) = self.program[parts[0]].op else {
            return None;
        };
        let mut places = (0..element.per_word()).zip(parts);
        places
            .all(|(place, part)| self.program[part].op == Op::Unpack(element, word, place))
            .then_some(word)
    }

    /// What `value` was before it was rounded to `element`, if it was.
    pub fn unrounded(&self, value: Value, element: ElementType) -> Value {
        match self.program[value].op {
            Op::Unary(UnaryOp::Narrow(to), wide) if to == element => wide,
            _ => value,
        }
    }

    /// One word of narrow elements.
    pub fn pack(&mut self, element: ElementType, parts: &[Value]) -> Value {
        self.op(
            Op::Pack(
                element,
                std::array::from_fn(|place| parts[place % parts.len()]),
            ),
            Type::U32,
        )
    }

    /// The narrow elements of one word.
    pub fn unpack(&mut self, element: ElementType, word: Value) -> Vec<Value> {
        (0..element.per_word())
            .map(|place| self.op(Op::Unpack(element, word, place), Type::of(element)))
            .collect()
    }
}
