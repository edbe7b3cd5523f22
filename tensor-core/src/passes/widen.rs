//! Moves narrow numbers into 32-bit registers, and rounds or wraps after each operation that could
//! leave their range. They stay narrow in memory.

use super::long::conversions;
use super::rewrite::Rewriter;
use crate::element::ElementType;
use crate::ir::{BinaryOp, Builder, Op, Program, Stmt, Type, UnaryOp, Value};

pub fn to_registers(mut program: Program) -> Program {
    let types = Vec::from_iter(program.values.iter().map(|info| info.ty));
    if !types.iter().any(|ty| ty.is_narrow()) {
        return program;
    }
    for info in program
        .values
        .iter_mut()
        .filter(|info| info.op == Op::Produced)
    {
        info.ty = info.ty.widened();
    }
    program
        .variables
        .iter_mut()
        .for_each(|info| info.ty = info.ty.widened());
    let (mut rewriter, body) = Rewriter::new(program);
    for (value, ty) in (0..).map(Value).zip(&types) {
        let op = rewriter.ir.program[value].op;
        if op.is_leaf() && ty.is_narrow() {
            let wide = rewriter.ir.op(op, ty.widened());
            rewriter.replace(value, wide);
        }
    }
    rewriter.run(body, |rewriter, stmt| {
        let Stmt::Let(old) = stmt else {
            return rewriter.keep(stmt);
        };
        let op = rewriter.op(old);
        let ty = types[old.index()];
        let ir = &mut rewriter.ir;
        let new = match op {
            Op::Unary(UnaryOp::Cast(to), value) => cast(ir, value, to),
            _ if !ty.is_narrow() || stays_in_range(op, ty) => ir.op(op, ty.widened()),
            _ => {
                let wide = ir.op(op, ty.widened());
                narrow(ir, wide, ty.element())
            }
        };
        rewriter.replace(old, new);
    })
}

fn stays_in_range(op: Op, ty: Type) -> bool {
    use BinaryOp::{And, Max, Min, Or, Shr, Xor};
    match op {
        Op::Unary(UnaryOp::Neg | UnaryOp::Abs, _) => ty.is_float(),
        Op::Binary(And | Or | Xor | Shr | Min | Max, ..) => true,
        Op::Select(..) | Op::Join(_) | Op::Extract(..) | Op::Unpack(..) => true,
        _ => false,
    }
}

/// Rounds or wraps a register to what `element` can hold.
fn narrow(ir: &mut Builder, value: Value, element: ElementType) -> Value {
    match element {
        ElementType::F16 | ElementType::BF16 => ir.unary(UnaryOp::Narrow(element), value),
        ElementType::U8 | ElementType::U16 => {
            ir.with_constant(BinaryOp::And, value, (1 << element.bits()) - 1)
        }
        ElementType::I8 | ElementType::I16 => {
            let spare = 32 - element.bits();
            let raised = ir.with_constant(BinaryOp::Shl, value, spare);
            ir.with_constant(BinaryOp::Shr, raised, spare)
        }
        _ => value,
    }
}

fn cast(ir: &mut Builder, mut value: Value, to: ElementType) -> Value {
    let from = ir.ty(value);
    if from.is_long() && matches!(to, ElementType::F16 | ElementType::BF16) {
        value = conversions::round_to_odd(ir, value);
    } else if from.is_integer() && to == ElementType::BF16 {
        value = round_to_odd(ir, value);
    }
    value = ir.cast(value, Type::register(to).element());
    if !from.is_float() || to.is_float() || to.size() >= 4 {
        return narrow(ir, value, to);
    }
    // From a float, a cast saturates instead of wrapping.
    let [least, greatest] = to.limits();
    let capped = ir.with_constant(BinaryOp::Min, value, greatest as u32);
    if to.is_signed() {
        ir.with_constant(BinaryOp::Max, capped, least as u32)
    } else {
        capped
    }
}

/// An integer that `f32` holds exactly, and that rounds to the same `bf16`: the low byte of a large
/// one becomes a sticky bit.
fn round_to_odd(ir: &mut Builder, value: Value) -> Value {
    let low = ir.with_constant(BinaryOp::And, value, 0xff);
    let carry = ir.with_constant(BinaryOp::Add, low, 0xff);
    let sticky = ir.binary(BinaryOp::Or, value, carry);
    let odd = ir.with_constant(BinaryOp::And, sticky, !0xff);
    let size = ir.unary(UnaryOp::Abs, value);
    let size = ir.cast(size, ElementType::U32);
    let is_exact = ir.with_constant(BinaryOp::Lt, size, 1 << f32::MANTISSA_DIGITS);
    ir.select(is_exact, value, odd)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{assert_body, kernel, output, param};

    #[test]
    fn a_sum_is_rounded_and_a_maximum_needs_no_rounding() {
        let mut ir = kernel();
        let x = param(&mut ir, "x", Type::Scalar(ElementType::F16));
        let sum = ir.binary(BinaryOp::Add, x, x);
        let most = ir.binary(BinaryOp::Max, sum, x);
        let wide = ir.widen(most);
        output(&mut ir, wide);
        assert_body(
            &to_registers(ir.finish()),
            "%0: f32 = add $x, $x
             %1: f32 = narrow.f16 %0
             %2: f32 = max %1, $x
             store %2 to out@0",
        );
    }

    #[test]
    fn casts_through_registers_agree_with_typed_ones() {
        let integers: [i32; 8] = [
            0,
            -1,
            257,
            16842753,
            -16842753,
            16842752,
            i32::MIN,
            i32::MAX,
        ];
        let floats = [-300.5f32, 0.49316424, 255.9, 7e4, f32::INFINITY];
        let integers = integers.map(i32::cast_unsigned);
        for (from, values) in [
            (Type::I32, &integers[..]),
            (Type::U32, &integers),
            (Type::F32, &floats.map(f32::to_bits)),
        ] {
            for to in [
                ElementType::BF16,
                ElementType::F16,
                ElementType::I8,
                ElementType::U8,
                ElementType::I16,
                ElementType::U16,
            ] {
                for &bits in values {
                    let mut ir = kernel();
                    let value = ir.constant(from, bits);
                    let results = [ir.cast(value, to), cast(&mut ir, value, to)];
                    let [typed, wide] = results.map(|result| ir.program.constant(result).unwrap());
                    assert_eq!(typed, wide, "{from} {bits:#x} as {to}");
                }
            }
        }
    }
}
