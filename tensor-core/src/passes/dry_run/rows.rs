//! What is known of one value, in each invocation of a workgroup.

use std::borrow::Cow;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::ir::mask::Mask;
use crate::ir::{BinaryOp, Op, Program, Type, Value, eval};
use crate::passes::undefined::Truth;

#[derive(Clone, Default)]
pub enum Row {
    #[default]
    Unknown,
    Same(u32),
    Each(Rc<Registers>),
}

pub struct Registers {
    bits: Vec<u32>,
    known: Mask,
}

/// Whether a row can hold values of this type. Devices differ in their floats.
pub fn is_tracked(ty: Type) -> bool {
    matches!(ty, Type::Scalar(_)) && !ty.is_float() && !ty.is_long()
}

impl Row {
    #[inline]
    pub fn get(&self, invocation: usize) -> Option<u32> {
        match self {
            Self::Unknown => None,
            Self::Same(bits) => Some(*bits),
            Self::Each(each) if each.known.has(invocation) => Some(each.bits[invocation]),
            Self::Each(_) => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    pub fn same(&self) -> Option<u32> {
        match self {
            Self::Same(bits) => Some(*bits),
            _ => None,
        }
    }

    /// What all of `who` are known to have.
    pub fn shared_by(&self, who: Mask) -> Option<u32> {
        let mut all = who.invocations().map(|invocation| self.get(invocation));
        let first = all.next()??;
        all.all(|bits| bits == Some(first)).then_some(first)
    }
}

/// Makes and combines the rows of a workgroup.
#[derive(Clone, Copy)]
pub struct Rows {
    pub size: usize,
    pub everyone: Mask,
}

impl Rows {
    pub fn new(size: usize) -> Self {
        Self {
            size,
            everyone: Mask::first(size),
        }
    }

    fn of(&self, bits: Vec<u32>, known: Mask) -> Row {
        if known.is_empty() {
            Row::Unknown
        } else if known == self.everyone && bits[1..] == bits[..self.size - 1] {
            Row::Same(bits[0])
        } else {
            Row::Each(Rc::new(Registers { bits, known }))
        }
    }

    pub fn tabulate(&self, mut bits_of: impl FnMut(usize) -> Option<u32>) -> Row {
        let mut bits = vec![0; self.size];
        let mut known = Mask::default();
        for (invocation, bits) in bits.iter_mut().enumerate() {
            if let Some(found) = bits_of(invocation) {
                *bits = found;
                known.add(invocation);
            }
        }
        self.of(bits, known)
    }

    pub fn truth(&self, row: &Row) -> Truth {
        let none = Mask::default();
        let (yes, no) = match row {
            Row::Unknown => (none, none),
            Row::Same(0) => (none, self.everyone),
            Row::Same(_) => (self.everyone, none),
            Row::Each(each) => {
                let yes = each.known & Mask::of(&each.bits);
                (yes, each.known - yes)
            }
        };
        Truth { yes, no }
    }

    /// `then` for those who are sure of `choice`, and `otherwise` for those sure of its opposite.
    pub fn choose(&self, choice: Truth, then: &Row, otherwise: &Row) -> Row {
        match (then, otherwise) {
            _ if choice.yes == self.everyone => then.clone(),
            _ if choice.no == self.everyone => otherwise.clone(),
            (Row::Unknown, Row::Unknown) => Row::Unknown,
            _ => self.tabulate(|who| match (then.get(who), otherwise.get(who)) {
                (bits, _) if choice.yes.has(who) => bits,
                (first, second) if choice.no.has(who) || first == second => second,
                _ => None,
            }),
        }
    }

    /// The row of a `Let`, given those of all values before it.
    pub fn compute(&self, program: &Program, value: Value, rows: &[Row]) -> Row {
        let op = program[value].op;
        let ty = program[value].ty;
        let row = |value: Value| &rows[value.index()];
        match op {
            _ if !is_tracked(ty) => Row::Unknown,
            Op::Select(condition, then, otherwise) => {
                self.choose(self.truth(row(condition)), row(then), row(otherwise))
            }
            // One side can settle these.
            Op::Binary(BinaryOp::And, a, b) if ty == Type::BOOL => {
                self.choose(self.truth(row(a)), row(b), &Row::Same(0))
            }
            Op::Binary(BinaryOp::Or, a, b) if ty == Type::BOOL => {
                self.choose(self.truth(row(a)), &Row::Same(1), row(b))
            }
            Op::Unary(_, a) => self.apply(program, value, &[a], rows),
            Op::Binary(_, a, b) => self.apply(program, value, &[a, b], rows),
            _ => Row::Unknown,
        }
    }

    fn apply(&self, program: &Program, value: Value, operands: &[Value], rows: &[Row]) -> Row {
        let op = program[value].op;
        let ty = program[value].ty;
        let mut registers = SmallVec::<[Cow<'_, [u32]>; 2]>::new();
        let mut known = None;
        for operand in operands {
            registers.push(match &rows[operand.index()] {
                Row::Unknown => return Row::Unknown,
                Row::Same(bits) => std::slice::from_ref(bits).into(),
                Row::Each(each) => {
                    known = Some(known.map_or(each.known, |known| known & each.known));
                    each.bits[..].into()
                }
            });
        }
        let compute = |registers: &[Cow<'_, [u32]>], out: &mut [u32]| {
            let of = |operand| &*registers[usize::from(operand != operands[0])];
            eval::compute(program, op, ty, out, of);
        };
        let Some(known) = known else {
            let mut out = [0];
            compute(&registers, &mut out);
            return Row::Same(out[0]);
        };
        for register in registers.iter_mut().filter(|all| all.len() < self.size) {
            *register = vec![register[0]; self.size].into();
        }
        let mut out = vec![0; self.size];
        compute(&registers, &mut out);
        self.of(out, known)
    }
}
