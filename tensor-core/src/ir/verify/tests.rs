//! Each invariant, kept and broken.

use smallvec::smallvec;

use super::{Verified, guards, structure};
use crate::element::ElementType::{F16, F32};
use crate::ir::testing::{at, buffer, flat, kernel, load, output, param, tensor};
use crate::ir::{Address, Axes, BinaryOp, Builder, Item, Op, Run, Space, Stmt, Type, Value};

/// What a kernel with the parameters `i` and `n` breaks, if anything.
fn complaint(build: impl FnOnce(&mut Builder, Value, Value)) -> String {
    let mut ir = kernel();
    let i = param(&mut ir, "i", Type::U32);
    let n = param(&mut ir, "n", Type::U32);
    build(&mut ir, i, n);
    let program = ir.finish();
    let outcome = structure(&program).and_then(|()| guards(&program));
    outcome.map_or_else(
        |invalid| invalid.0.split(',').next().unwrap().into(),
        |()| String::new(),
    )
}

#[test]
fn a_value_is_not_seen_outside_its_block() {
    let escaped = complaint(|ir, i, n| {
        let small = ir.binary(BinaryOp::Lt, i, n);
        let mut sum = i;
        ir.when(small, |ir| sum = ir.binary(BinaryOp::Add, i, n));
        ir.not(sum);
    });
    assert_eq!(escaped, "a value is defined wherever it is used");
}

#[test]
fn operands_have_the_types_of_their_operation() {
    let mixed = complaint(|ir, i, _| {
        let float = ir.cast(i, F32);
        ir.op(Op::Binary(BinaryOp::Add, i, float), Type::U32);
    });
    assert_eq!(mixed, "types agree");
    assert_eq!(complaint(|ir, i, _| ir.when(i, |_| {})), "types agree");
}

#[test]
fn a_jump_has_a_target() {
    let stray = complaint(|ir, _, _| {
        let label = ir.label();
        ir.push(Stmt::Scope {
            label,
            body: vec![Stmt::Continue(label)],
        });
    });
    assert_eq!(stray, "a jump lies inside its target");
}

#[test]
fn an_input_is_not_written() {
    let written = complaint(|ir, i, _| {
        let memory = buffer(ir, "x", F32, Space::Input);
        let access = flat(ir, memory, i);
        let values = smallvec![ir.cast(i, F32)];
        ir.push(Stmt::Store { access, values });
    });
    assert_eq!(written, "an input is only read");
}

#[test]
fn every_axis_of_a_tensor_is_guarded_in_units_of_its_run() {
    let read = |rows_guarded: bool, lanes_of_bound: u32| {
        complaint(|ir, i, n| {
            let eight = ir.u32(8);
            let memory = tensor(ir, F32, Space::Input, &[eight, n]);
            let lines = ir.with_constant(BinaryOp::Div, n, lanes_of_bound);
            let mut guard = ir.binary(BinaryOp::Lt, i, lines);
            if rows_guarded {
                let in_rows = ir.binary(BinaryOp::Lt, i, eight);
                guard = ir.and(guard, in_rows);
            }
            load(ir, at(memory, &[i, i], 4, guard), Type::Line(F32, 4));
        })
    };
    assert_eq!(read(true, 4), "");
    assert_eq!(read(false, 4), "an index is guarded");
    assert_eq!(read(true, 2), "an index is guarded");
}

#[test]
fn an_index_into_a_local_array_is_guarded() {
    let read = |bound: u32| {
        complaint(|ir, i, _| {
            let variable = ir.variable("items", Type::F32, &[4]);
            let guard = ir.with_constant(BinaryOp::Lt, i, bound);
            let address = Address::Axes(Axes {
                indices: smallvec![i],
                run: Run::SINGLE,
                lane: None,
            });
            ir.get_item(Item {
                variable,
                address,
                guard,
            });
        })
    };
    assert_eq!([read(4), read(5)], ["", "an index is guarded"]);
}

#[test]
fn divisors_and_shift_counts_are_guarded() {
    let apply = |op, limit, bits| {
        complaint(|ir, i, n| {
            let right = ir.with_constant(limit, n, bits);
            ir.binary(op, i, right);
        })
    };
    let refusal = "a divisor or a shift count is guarded";
    assert_eq!(apply(BinaryOp::Rem, BinaryOp::Max, 1), "");
    assert_eq!(apply(BinaryOp::Rem, BinaryOp::Min, 1), refusal);
    assert_eq!(apply(BinaryOp::Shl, BinaryOp::And, 31), "");
    assert_eq!(apply(BinaryOp::Shl, BinaryOp::And, 63), refusal);
}

#[test]
fn a_back_end_gets_no_line_and_no_narrow_number() {
    for (ty, is_accepted) in [
        (Type::F32, true),
        (Type::Line(F32, 2), false),
        (Type::Scalar(F16), false),
    ] {
        let mut ir = kernel();
        let zero = ir.constant(ty, 0);
        output(&mut ir, zero);
        assert_eq!(Verified::new(ir.finish()).is_ok(), is_accepted, "{ty}");
    }
}
