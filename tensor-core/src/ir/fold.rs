//! Constant folding, and the identities that hold for every input.
//!
//! Float arithmetic is never rearranged: `x * 0.0` and `x + 0.0` are not always what they seem.

use super::{BinaryOp, Builder, Op, Parts, Type, UnaryOp, Value, eval};
use crate::element::ElementType;

impl Builder {
    /// A simpler value equal to `op`, if there is one.
    pub(super) fn fold(&mut self, op: Op, ty: Type) -> Option<Value> {
        if op.is_leaf() || ty.is_fragment() {
            return None;
        }
        if let Some(lanes) = eval::lanes(&self.program, op, ty, |value| {
            self.program.constant_lanes(value)
        }) {
            return self.fold_constant(op, lanes, ty);
        }
        match op {
            Op::Unary(op, a) => self.fold_unary(op, a),
            Op::Binary(BinaryOp::Div, a, b) if ty.element() == ElementType::F32 => {
                self.fold_halving(a, b)
            }
            Op::Binary(op, a, b) if !self.ty(a).is_float() => self.fold_integer(op, a, b),
            Op::Select(condition, a, b) => self.fold_select(condition, a, b),
            Op::Join(lanes) => self.fold_join(lanes, ty),
            Op::Extract(line, lane) => match self.program[line].op {
                Op::Join(lanes) => Some(lanes[lane as usize]),
                _ => None,
            },
            Op::Pack(element, parts) => self.fold_pack(element, parts),
            Op::Unpack(element, word, place) => self.fold_unpack(element, word, place, ty),
            _ => None,
        }
    }

    /// The constant result of `op`. A line that no leaf can hold is joined from its lanes.
    fn fold_constant(&mut self, op: Op, lanes: Parts<u64>, ty: Type) -> Option<Value> {
        if lanes.iter().all(|&bits| bits == lanes[0]) {
            return Some(self.of_bits(ty, lanes[0]));
        }
        if let Ok(words) = lanes.iter().copied().map(u32::try_from).collect() {
            return Some(self.op(Op::ConstLine(words), ty));
        }
        if matches!(op, Op::Join(_)) {
            return None;
        }
        let scalar = Type::Scalar(ty.element());
        let lanes = Vec::from_iter(lanes.iter().map(|&bits| self.of_bits(scalar, bits)));
        Some(self.join(&lanes))
    }

    fn fold_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let element = self.ty(a).element();
        match (op, self.program[a].op) {
            (UnaryOp::Cast(to) | UnaryOp::Bitcast(to), _) if to == element => Some(a),
            (UnaryOp::Abs, _) if element == element.unsigned() => Some(a),
            (UnaryOp::Not, Op::Unary(UnaryOp::Not, inner)) => Some(inner),
            (UnaryOp::Bitcast(_), Op::Unary(UnaryOp::Bitcast(_), inner)) => {
                Some(self.unary(op, inner))
            }
            (UnaryOp::Narrow(to), Op::Unary(UnaryOp::Narrow(from), _) | Op::Unpack(from, ..))
                if to == from =>
            {
                Some(a)
            }
            _ => None,
        }
    }

    /// A power of two has an exact reciprocal, and a product is far cheaper than exact division.
    fn fold_halving(&mut self, a: Value, b: Value) -> Option<Value> {
        let divisor = f32::from_bits(self.program.constant(b)?);
        let is_exact =
            divisor.to_bits() << 9 == 0 && divisor.is_normal() && divisor.recip().is_normal();
        is_exact.then(|| self.with_constant(BinaryOp::Mul, a, divisor.recip().to_bits()))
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
                Eq | Le | Lt => Some(self.constant(op.result(ty), (op != Lt).into())),
                _ => None,
            };
        }
        let constant = self.program.constant(b)?;
        let is_ones = !ty.is_long() && constant == if ty.is_integer() { u32::MAX } else { 1 };
        match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div | DivCeil, 1) => return Some(a),
            (Mul | And, 0) | (Rem, 1) => return Some(self.constant(ty, 0)),
            // This never runs, but shader compilers refuse it all the same.
            (Div | DivCeil | Rem, 0) => return Some(b),
            (And, _) if is_ones => return Some(a),
            (Or, _) if is_ones => return Some(b),
            _ => {}
        }
        let Op::Binary(inner, x, earlier) = self.program[a].op else {
            return None;
        };
        self.program.constant(earlier)?;
        match (inner, op) {
            (Add, Add) | (Mul, Mul) => {
                let both = self.binary(op, earlier, b);
                Some(self.binary(op, x, both))
            }
            // Constants move outwards, where they become the offsets of addresses.
            (Add, Mul) => {
                let scaled = self.binary(Mul, x, b);
                let offset = self.binary(Mul, earlier, b);
                Some(self.binary(Add, scaled, offset))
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
            (Type::BOOL, _, Some(0)) => Some(self.and(condition, a)),
            (Type::BOOL, Some(1), _) => Some(self.binary(BinaryOp::Or, condition, b)),
            _ => None,
        }
    }

    fn fold_join(&self, lanes: Parts<Value>, ty: Type) -> Option<Value> {
        let Op::Extract(line, _) = self.program[lanes[0]].op else {
            return None;
        };
        let mut places = (0..).zip(lanes.iter());
        let is_whole =
            places.all(|(place, &lane)| self.program[lane].op == Op::Extract(line, place));
        (is_whole && self.ty(line) == ty).then_some(line)
    }

    fn fold_pack(&self, element: ElementType, parts: Parts<Value>) -> Option<Value> {
        let Op::Unpack(_, word, _) = self.program[parts[0]].op else {
            return None;
        };
        let mut places = (0..).zip(parts.iter());
        places
            .all(|(place, &part)| self.program[part].op == Op::Unpack(element, word, place))
            .then_some(word)
    }

    fn fold_unpack(
        &mut self,
        element: ElementType,
        word: Value,
        place: u32,
        ty: Type,
    ) -> Option<Value> {
        let Op::Pack(packed, parts) = self.program[word].op else {
            return None;
        };
        let part = *parts
            .get(place as usize)
            .filter(|&&part| packed == element && self.ty(part) == ty)?;
        Some(if ty == Type::F32 {
            self.unary(UnaryOp::Narrow(element), part)
        } else {
            part
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{kernel, param};

    #[test]
    fn constant_lines_are_computed_lane_by_lane() {
        let mut ir = kernel();
        let lanes = [200, 7].map(|bits| ir.constant(Type::Scalar(ElementType::U8), bits));
        let line = ir.join(&lanes);
        let doubled = ir.binary(BinaryOp::Add, line, line);
        assert_eq!(ir.program.constant_lanes(doubled).unwrap()[..], [144, 14]);
        assert!(ir.statements().is_empty());
    }

    #[test]
    fn only_an_exact_reciprocal_replaces_a_division() {
        let mut ir = kernel();
        let x = param(&mut ir, "x", Type::F32);
        for (divisor, expected) in [
            (-8.0, BinaryOp::Mul),
            (3.0, BinaryOp::Div),
            (0.0, BinaryOp::Div),
            (2f32.powi(127), BinaryOp::Div),
        ] {
            let quotient = ir.with_constant(BinaryOp::Div, x, f32::to_bits(divisor));
            assert!(
                matches!(ir.program[quotient].op, Op::Binary(op, ..) if op == expected),
                "{divisor}"
            );
        }
    }

    #[test]
    fn float_arithmetic_stays_as_written() {
        let mut ir = kernel();
        let x = param(&mut ir, "x", Type::F32);
        ir.with_constant(BinaryOp::Mul, x, 0);
        ir.binary(BinaryOp::Sub, x, x);
        ir.binary(BinaryOp::Eq, x, x);
        assert_eq!(ir.statements().len(), 3);
    }
}
