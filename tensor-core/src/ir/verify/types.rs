//! The types that each operation and statement takes and gives.

use super::{Outcome, require};
use crate::element::ElementType;
use crate::ir::{
    Address, BinaryOp, FragmentRole, Op, Program, Stmt, SubgroupOp, Type, UnaryOp, Value,
};

/// Whether a value of type `ty` can go to or come from memory of `element`.
fn holds(ty: Type, element: ElementType) -> bool {
    !ty.is_fragment()
        && !ty.is_block()
        && [element, Type::register(element).element()].contains(&ty.element())
}

fn is_word(ty: Type) -> bool {
    ty.element().size() == 4
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Cast(to) => to != ElementType::Bool,
        FastCast(to) => ty.is_float() && !to.is_float() && to.size() >= 4,
        Bitcast(to) => to.size() >= 4 && to.size() == ty.element().size(),
        Narrow(to) => {
            ty.element() == ElementType::F32 && matches!(to, ElementType::F16 | ElementType::BF16)
        }
        Neg | Abs => ty.element() != ElementType::Bool,
        Not => !ty.is_float(),
        CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_integer() && is_word(ty),
        IsNan => ty.is_float(),
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        Eq => true,
        Add | Sub | Mul | Div | Rem | Lt | Le | Min | Max => ty.element() != ElementType::Bool,
        And | Or | Xor => !ty.is_float(),
        Shl | Shr | Pow => ty.is_integer(),
        DivCeil => ty.element() == ty.element().unsigned(),
        FastEq | FastLt | FastLe => ty.is_float(),
    }
}

pub fn is_well_typed(program: &Program, value: Value) -> bool {
    let of = |operand: Value| program[operand].ty;
    let ty = of(value);
    let scalar = Type::Scalar(ty.element());
    match program[value].op {
        Op::Produced => true,
        _ if ty.is_block() => false,
        Op::Const(_) => true,
        Op::LongConst(bits) => ty.is_long() && bits > u64::from(u32::MAX),
        Op::MulAdd(a, b, c) if ty.is_fragment() => {
            let roles = [FragmentRole::A, FragmentRole::B, FragmentRole::Accumulator];
            [of(a), of(b), of(c)] == roles.map(Type::Fragment) && ty == of(c)
        }
        _ if ty.is_fragment() => false,
        Op::ConstLine(lanes) => ty.is_line() && lanes.len() == ty.lanes() as usize,
        Op::Param(word) => program
            .params
            .get(word as usize)
            .is_some_and(|param| param.ty == ty.widened()),
        Op::Builtin(_) => ty == Type::U32,
        Op::Unary(op, a) => unary_takes(op, of(a)) && ty == op.result(of(a)),
        Op::Binary(op, a, b) => {
            binary_takes(op, of(a)) && of(b) == op.right(of(a)) && ty == op.result(of(a))
        }
        Op::Math(function, a, b) => {
            ty.is_float() && of(a) == ty && b.map(of) == function.is_binary().then_some(ty)
        }
        Op::Select(condition, a, b) => {
            [Type::BOOL, ty.with_element(ElementType::Bool)].contains(&of(condition))
                && [of(a), of(b)] == [ty; 2]
        }
        Op::MulAdd(a, b, c) => ty.is_float() && [of(a), of(b), of(c)] == [ty; 3],
        Op::Join(lanes) => {
            ty.is_line()
                && lanes.len() == ty.lanes() as usize
                && lanes.iter().all(|&lane| of(lane) == scalar)
        }
        Op::Extract(line, lane) => {
            of(line).is_line() && lane < of(line).lanes() && ty == Type::Scalar(of(line).element())
        }
        Op::Reduce(op, line) => {
            of(line).is_line() && binary_takes(op, ty) && ty == Type::Scalar(of(line).element())
        }
        Op::Pack(element, parts) => {
            let fits = |&part: &Value| holds(of(part), element) && !of(part).is_line();
            ty == Type::U32 && parts.len() == element.per_word() as usize && parts.iter().all(fits)
        }
        Op::Unpack(element, word, place) => {
            of(word) == Type::U32
                && place < element.per_word()
                && holds(ty, element)
                && !ty.is_line()
        }
    }
}

pub fn statement(program: &Program, stmt: &Stmt) -> Outcome {
    let of = |value: Value| program[value].ty;
    let is_place = |address: &Address, guard: Value| {
        let mut holds = of(guard) == Type::BOOL;
        address
            .clone()
            .map_operands(|index| holds &= of(*index) == Type::U32);
        holds
    };
    let is_right = match *stmt {
        Stmt::Let(value) => {
            return require(
                is_well_typed(program, value),
                "types agree",
                &program[value],
            );
        }
        Stmt::View(_) => {
            let mut holds = true;
            stmt.operands(program, |value| holds &= of(value) == Type::U32);
            holds
        }
        Stmt::Get {
            result: value,
            ref item,
        }
        | Stmt::Set { ref item, value } => {
            is_place(&item.address, item.guard) && of(value) == program[item.variable].ty
        }
        Stmt::Load {
            results: ref lanes,
            ref access,
        }
        | Stmt::Store {
            ref access,
            values: ref lanes,
        } => {
            let width = stmt.width(program);
            let is_whole = match &access.address {
                Address::Axes(axes) => width == if axes.lane.is_some() { 1 } else { axes.run.len },
                Address::Flat(_) => true,
            };
            is_place(&access.address, access.guard)
                && matches!(width, 1 | 2 | 4 | 8)
                && is_whole
                && lanes
                    .iter()
                    .all(|&lane| holds(of(lane), program[access.memory].element))
        }
        Stmt::Atomic {
            result,
            ref access,
            operand,
            expected,
            ..
        } => {
            let ty = Type::Scalar(program[access.memory].element);
            is_place(&access.address, access.guard)
                && ty.element().size() >= 4
                && [result, operand, expected].map(of) == [ty; 3]
        }
        Stmt::UniformLoad { result, memory, .. } => {
            of(result) == Type::U32
                && program[memory].element == ElementType::U32
                && program[memory].shared_len().is_some()
        }
        Stmt::Subgroup {
            result,
            op,
            value,
            lane,
        } => match op {
            SubgroupOp::Ballot(word) => {
                word < 4 && of(value) == Type::BOOL && of(result) == Type::U32
            }
            SubgroupOp::Shuffle => [result, value, lane].map(of) == [Type::U32; 3],
            SubgroupOp::ShuffleXor => {
                [result, value, lane].map(of) == [Type::U32; 3] && program.constant(lane).is_some()
            }
            _ => {
                [Type::F32, Type::I32, Type::U32, Type::BOOL].contains(&of(value))
                    && of(result) == of(value)
            }
        },
        Stmt::FragmentLoad {
            result: value,
            access,
        }
        | Stmt::FragmentStore { access, value } => {
            let memory = &program[access.memory];
            of(value).is_fragment()
                && of(value).element() == memory.element
                && memory.shared_len().is_some()
                && of(access.offset) == Type::U32
        }
        Stmt::Check {
            ok, index, bound, ..
        } => [ok, index, bound].map(of) == [Type::BOOL, Type::U32, Type::U32],
        Stmt::Faulted { result: condition }
        | Stmt::Assume(condition)
        | Stmt::If { condition, .. } => of(condition) == Type::BOOL,
        Stmt::Loop {
            count: Some(count), ..
        } => [count.counter, count.trips].map(of) == [Type::U32; 2],
        Stmt::Print {
            ref pieces,
            ref values,
        } => pieces.len() == values.len() + 1,
        Stmt::Blockwise(ref blockwise) => super::blockwise::is_well_typed(program, blockwise),
        Stmt::Streaming(_) => {
            let mut holds = stmt
                .sums()
                .iter()
                .all(|sum| program[sum.variable].ty == Type::F32);
            stmt.operands(program, |value| {
                holds &= [Type::U32, Type::BOOL].contains(&of(value))
            });
            holds
        }
        Stmt::Yield(_)
        | Stmt::Barrier { .. }
        | Stmt::Loop { .. }
        | Stmt::Scope { .. }
        | Stmt::Break(_)
        | Stmt::Continue(_) => true,
    };
    require(is_right, "types agree", stmt)
}
