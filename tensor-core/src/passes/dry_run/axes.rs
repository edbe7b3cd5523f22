//! Finds indices that have changed places. Types catch that only until arithmetic strips them.

use super::sources::{Sources, indices};
use super::{Lint, Report, Subject};
use crate::ir::{BinaryOp, Op, Stmt, UnaryOp, Value, walk};

struct Positions<'a> {
    subject: &'a Subject,
    /// For each value, the one dimension that it is a position along.
    dimensions: Vec<Option<usize>>,
}

impl Positions<'_> {
    fn of(&self, value: Value) -> Option<usize> {
        self.dimensions[value.index()]
    }

    fn is_extent(&self, value: Value, dimension: usize) -> bool {
        let tensors = self.subject.outline.tensors.iter();
        let mut axes = tensors.flat_map(|tensor| &tensor.axes);
        axes.any(|axis| (axis.extent, axis.dimension) == (value, dimension))
    }

    /// A position stays one when it is moved, scaled, clamped, or wrapped at its own extent.
    fn after(&self, op: Op) -> Option<usize> {
        use BinaryOp::*;
        let program = &self.subject.program;
        match op {
            Op::Unary(UnaryOp::Cast(_) | UnaryOp::Bitcast(_), a) | Op::Binary(Div, a, _) => {
                self.of(a)
            }
            Op::Binary(Rem, a, divisor) => {
                // The divisor comes with a guard against zero.
                let mut parts = vec![divisor];
                program[divisor].op.operands(|part| parts.push(part));
                let wraps = |&own: &usize| parts.iter().any(|&part| self.is_extent(part, own));
                self.of(a).filter(wraps)
            }
            Op::Binary(Add | Sub | Mul | Min | Max, a, b) | Op::Select(_, a, b) => {
                match (self.of(a), self.of(b)) {
                    (Some(first), Some(second)) if first != second => None,
                    (first, second) => first.or(second),
                }
            }
            _ => None,
        }
    }
}

pub fn find_swaps(subject: &Subject, sources: &Sources, report: &mut Report) {
    let program = &subject.program;
    let tensors = &subject.outline.tensors;
    let all_axes = || tensors.iter().flat_map(|tensor| &tensor.axes);
    let mut positions = Positions {
        subject,
        dimensions: vec![None; program.values.len()],
    };
    for axis in all_axes() {
        if let Some(position) = axis.position.filter(|&it| program.constant(it).is_none()) {
            positions.dimensions[position.index()] = Some(axis.dimension);
        }
    }
    walk(&program.body, &mut |stmt| {
        let (result, dimension) = match *stmt {
            Stmt::Let(value) => (value, positions.after(program[value].op)),
            Stmt::Get { result, .. } => (result, positions.of(sources.original(result))),
            Stmt::Loop {
                count: Some(count), ..
            } => {
                let mut whole = all_axes().filter(|axis| axis.extent == count.trips);
                let first = whole.next().map(|axis| axis.dimension);
                // A constant may be an extent only by chance.
                let is_sure = program.constant(count.trips).is_none();
                (count.counter, first.filter(|_| is_sure))
            }
            _ => return check(subject, stmt, &positions, report),
        };
        let known = &mut positions.dimensions[result.index()];
        *known = known.or(dimension);
    });
}

fn check(subject: &Subject, stmt: &Stmt, positions: &Positions<'_>, report: &mut Report) {
    let Some(access) = stmt.access() else { return };
    let mut tensors = subject.outline.tensors.iter();
    let Some(tensor) = tensors.find(|tensor| tensor.memory == Some(access.memory)) else {
        return;
    };
    let given = indices(&access.address).iter().zip(&tensor.axes);
    let given = Vec::from_iter(given.map(|(&index, axis)| (positions.of(index), axis)));
    for (first, (found, axis)) in given.iter().enumerate() {
        for (second, (other_found, other)) in given.iter().enumerate().skip(first + 1) {
            if axis.dimension != other.dimension
                && (*found, *other_found) == (Some(other.dimension), Some(axis.dimension))
            {
                let [own, others] = [axis, other].map(|axis| axis.name.unwrap_or("usize"));
                let problem = format!(
                    "axes {first} and {second} of `{}` are `{own}` and `{others}`, but their \
                     indices come from `{others}` and `{own}`",
                    tensor.name
                );
                let location = subject.program[access.site].location;
                let fix = "swap the two indices";
                report.warn(&subject.program, Lint::SwappedAxes, location, problem, fix);
            }
        }
    }
}
