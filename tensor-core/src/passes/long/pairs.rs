//! Splits each 64-bit integer into two words, in registers, variables and memory.
//!
//! It takes scalars and flat addresses. An access counts runs of its own width, so it keeps its
//! address and moves twice the lanes.

use rustc_hash::FxHashMap;

use super::pair::{Pair, sign_of};
use crate::element::ElementType;
use crate::ir::{
    Access, Address, BinaryOp, Builder, Item, Lanes, Op, Program, Space, Stmt, Type, UnaryOp,
    Value, Variable, eval,
};
use crate::passes::maths::notation::{Bool, I32, Term, U32, inline};
use crate::passes::rewrite::{Rewriter, rewrite};

/// The most words that one access moves.
const WIDEST: usize = 8;

#[derive(Default)]
struct Pairs {
    values: FxHashMap<Value, Pair>,
    variables: FxHashMap<Variable, [Variable; 2]>,
}

enum Outcome {
    Pair(Pair),
    Word(Value),
}

pub fn to_pairs(mut program: Program) -> Program {
    for memory in &mut program.memories {
        if memory.element.size() == 8 {
            memory.element = ElementType::U32;
            if let Space::Shared { len } = &mut memory.space {
                *len = len.saturating_mul(2);
            }
        }
    }
    if !super::has_long_values(&program) {
        return program;
    }
    let mut pairs = Pairs::default();
    rewrite(program, |rewriter, stmt| pairs.statement(rewriter, stmt))
}

/// The accesses that move `words`, each with its share of them.
fn pieces(ir: &mut Builder, access: &Access, words: &[Value]) -> Vec<(Access, Lanes)> {
    let count = words.len().div_ceil(WIDEST) as u32;
    let pieces = (0..).zip(words.chunks(WIDEST)).map(|(number, lanes)| {
        let number = ir.u32(number);
        let address = Address::Flat(ir.scaled_add(access.address.flat(), count, number));
        let access = Access {
            address,
            ..access.clone()
        };
        (access, lanes.into())
    });
    pieces.collect()
}

impl Pairs {
    /// The low and the high word.
    fn words(&self, ir: &mut Builder, value: Value) -> [Value; 2] {
        match ir.program.constant_lanes(value) {
            Some(bits) => [bits[0], bits[0] >> 32].map(|word| ir.u32(word as u32)),
            None => [self.values[&value].low, self.values[&value].high].map(Term::value),
        }
    }

    fn define(&mut self, value: Value, words: [Value; 2]) {
        let [low, high] = words.map(Term::of);
        self.values.insert(value, Pair { low, high });
    }

    fn items(&mut self, ir: &mut Builder, item: &Item) -> [Item; 2] {
        let halves = self.variables.entry(item.variable).or_insert_with(|| {
            let info = ir.program[item.variable].clone();
            [(); 2].map(|()| ir.variable(info.name, Type::U32, &info.dims))
        });
        halves.map(|variable| Item {
            variable,
            ..item.clone()
        })
    }

    fn statement(&mut self, rewriter: &mut Rewriter, stmt: Stmt) {
        let ir = &mut rewriter.ir;
        match stmt {
            Stmt::Let(old) => self.value(rewriter, old),
            Stmt::Get { result, item } if ir.ty(result).is_long() => {
                let words = self.items(ir, &item).map(|item| ir.get_item(item));
                self.define(result, words);
            }
            Stmt::Set { item, value } if ir.ty(value).is_long() => {
                for (item, value) in self.items(ir, &item).into_iter().zip(self.words(ir, value)) {
                    ir.push(Stmt::Set { item, value });
                }
            }
            Stmt::Load { results, access } if ir.ty(results[0]).is_long() => {
                let words = Vec::from_iter((0..2 * results.len()).map(|_| ir.fresh(Type::U32)));
                for (&result, pair) in results.iter().zip(words.chunks(2)) {
                    self.define(result, [pair[0], pair[1]]);
                }
                for (access, results) in pieces(ir, &access, &words) {
                    ir.push(Stmt::Load { results, access });
                }
            }
            Stmt::Store { access, values } if ir.ty(values[0]).is_long() => {
                let words = Vec::from_iter(values.iter().flat_map(|&value| self.words(ir, value)));
                for (access, values) in pieces(ir, &access, &words) {
                    ir.push(Stmt::Store { access, values });
                }
            }
            // Only the CPU device prints, and it has 64-bit registers.
            Stmt::Print { .. } => {}
            other => ir.push(other),
        }
    }

    fn value(&mut self, rewriter: &mut Rewriter, old: Value) {
        let op = rewriter.op(old);
        let ir = &mut rewriter.ir;
        if !eval::long::is_involved(&ir.program, op, ir.ty(old)) {
            return rewriter.keep(Stmt::Let(old));
        }
        let mut is_signed = false;
        op.operands(|operand| {
            is_signed |= ir.ty(operand).element().is_signed();
            if ir.ty(operand).is_long() {
                let words = self.words(ir, operand);
                self.define(operand, words);
            }
        });
        match inline(ir, || self.compute(op, is_signed)) {
            Outcome::Pair(pair) => drop(self.values.insert(old, pair)),
            Outcome::Word(new) => rewriter.replace(old, new),
        }
    }

    fn compute(&self, op: Op, is_signed: bool) -> Outcome {
        let pair = |value| self.values[&value];
        Outcome::Pair(match op {
            Op::Select(condition, a, b) => Pair::choose(Bool::of(condition), pair(a), pair(b)),
            Op::Unary(UnaryOp::Cast(ElementType::U64), a) => U32::of(a).into(),
            Op::Unary(UnaryOp::Cast(ElementType::I64), a) => {
                let low = I32::of(a).bitcast();
                let high = sign_of(low);
                Pair { low, high }
            }
            Op::Unary(UnaryOp::Cast(_), a) if is_signed => {
                return Outcome::Word(pair(a).low.bitcast::<i32>().value());
            }
            Op::Unary(UnaryOp::Cast(_), a) => return Outcome::Word(pair(a).low.value()),
            Op::Unary(UnaryOp::Bitcast(_), a) => pair(a),
            Op::Unary(UnaryOp::Not, a) => pair(a).zip(pair(a), |word, _| !word),
            Op::Unary(UnaryOp::Neg, a) => Pair::from(U32::from(0)) - pair(a),
            Op::Unary(UnaryOp::Abs, a) => pair(a).abs(),
            Op::Binary(BinaryOp::Shl, a, count) => pair(a).shift_left(U32::of(count)),
            Op::Binary(BinaryOp::Shr, a, count) => pair(a).shift_right(U32::of(count), is_signed),
            Op::Binary(op, a, b) => return binary(op, pair(a), pair(b), is_signed),
            _ => unreachable!("{op:?} has been expanded"),
        })
    }
}

fn binary(op: BinaryOp, x: Pair, y: Pair, is_signed: bool) -> Outcome {
    use BinaryOp::*;
    Outcome::Pair(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Div => x.divide(y, is_signed),
        Rem => x - x.divide(y, is_signed) * y,
        And | Or | Xor => x.zip(y, |a, b| a.binary(op, b)),
        Min => Pair::choose(x.is_below(y, is_signed), x, y),
        Max => Pair::choose(x.is_below(y, is_signed), y, x),
        Eq => return Outcome::Word(x.equals(y).value()),
        Lt => return Outcome::Word(x.is_below(y, is_signed).value()),
        Le => return Outcome::Word((!y.is_below(x, is_signed)).value()),
        _ => unreachable!("{op:?} has been expanded"),
    })
}
