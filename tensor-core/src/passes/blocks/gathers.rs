//! Finds the `from_fn`s that only pick elements of a tensor, and how many neighbours each picks.
//!
//! Their code is run only for the first element of each run, which is then loaded whole, or in a
//! pipeline copied without registers.

use rustc_hash::FxHashMap;

use crate::ir::{
    Access, Address, BinaryOp, BlockOp, Blockwise, Memory, Op, Program, Stmt, Value, View, any,
    walk,
};

const LONGEST_PROOF: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Gather<'a> {
    /// The element's row and column.
    pub position: [Value; 2],
    /// All that comes before the load.
    pub code: &'a [Stmt],
    pub access: &'a Access,
    pub indices: &'a [Value],
    /// The block's axis along which it picks aligned runs, and their length.
    pub along: usize,
    pub run: u32,
}

/// How a value changes within a run, if it does.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// It counts up from a multiple of the run's length.
    Counts,
    Other,
}

/// Each gather, by the block that it gives.
pub fn find(program: &Program) -> FxHashMap<Value, Gather<'_>> {
    let (mut views, mut found) = (FxHashMap::default(), FxHashMap::default());
    walk(&program.body, &mut |stmt| match stmt {
        Stmt::View(view) => drop(views.insert(view.memory, view)),
        Stmt::Blockwise(definition) => {
            let gather = as_gather(program, &views, definition);
            found.extend(stmt.results().first().copied().zip(gather));
        }
        _ => {}
    });
    found
}

fn as_gather<'a>(
    program: &Program,
    views: &FxHashMap<Memory, &View>,
    definition: &'a Blockwise,
) -> Option<Gather<'a>> {
    let BlockOp::Map { params, body, .. } = &definition.op else {
        return None;
    };
    let [statements @ .., Stmt::Yield(given)] = &body[..] else {
        return None;
    };
    // What is computed after the load goes unused.
    let last = statements
        .iter()
        .rposition(|stmt| !matches!(stmt, Stmt::Let(_)))?;
    let [code @ .., Stmt::Load { results, access }] = &statements[..=last] else {
        return None;
    };
    let Address::Axes(axes) = &access.address else {
        return None;
    };
    let needs_element = |stmt: &Stmt| matches!(stmt, Stmt::Loop { .. } | Stmt::Print { .. });
    if results[..] != [*given] || axes.run.len > 1 || any(code, &needs_element) {
        return None;
    }
    let single = Gather {
        position: params[..].try_into().ok()?,
        code,
        access,
        indices: &axes.indices,
        along: 1,
        run: 1,
    };
    let view = views[&access.memory];
    // Neighbouring invocations should still pick neighbouring elements.
    let moves_along = |along: usize| {
        let index = view.unit.map(|unit| axes.indices[usize::from(unit.axis)]);
        index.is_some_and(|index| depends_on(program, code, index, params[along]))
    };
    let single = Gather {
        along: usize::from(moves_along(1) || !moves_along(0)),
        ..single
    };
    let runs = view.unit.into_iter().flat_map(|unit| {
        let gathers = [1, 0].map(|along| Gather {
            along,
            run: unit.len,
            ..single
        });
        let axis = usize::from(unit.axis);
        gathers
            .into_iter()
            .filter(move |own| own.picks_runs(program, axis, view.axes[axis].extent))
    });
    let size = program[access.memory].element.size();
    runs.chain([single])
        .find(|gather| gather.run as usize * size >= 4)
}

impl Gather<'_> {
    /// Whether the index along the tensor's `unit` axis counts up within a run, and all else that
    /// matters stays the same. `extent` is that axis's, and so a multiple of the run's length.
    fn picks_runs(&self, program: &Program, unit: usize, extent: Value) -> bool {
        let is_aligned = |value| value == extent || is_multiple(program, value, self.run);
        let mut changes = FxHashMap::from_iter([(self.position[self.along], Change::Counts)]);
        let mut is_steady = true;
        walk(self.code, &mut |stmt| {
            let mut has_changing = false;
            stmt.operands(program, |value| {
                has_changing |= changes.contains_key(&value)
            });
            let &Stmt::Let(value) = stmt else {
                return is_steady &= !has_changing || is_harmless(stmt, &changes);
            };
            let counts_beside = |counter, other| {
                changes.get(&counter) == Some(&Change::Counts)
                    && !changes.contains_key(&other)
                    && is_aligned(other)
            };
            let change = match program[value].op {
                Op::Binary(BinaryOp::Lt, a, b) if counts_beside(a, b) => None,
                Op::Binary(BinaryOp::Add, a, b) if counts_beside(a, b) || counts_beside(b, a) => {
                    Some(Change::Counts)
                }
                _ => has_changing.then_some(Change::Other),
            };
            changes.extend(change.map(|change| (value, change)));
        });
        let mut indices = self.indices.iter().enumerate();
        is_steady
            && !changes.contains_key(&self.access.guard)
            && indices.all(|(axis, index)| {
                changes.get(index) == (axis == unit).then_some(&Change::Counts)
            })
    }
}

/// As far as pure operations show.
fn depends_on(program: &Program, code: &[Stmt], value: Value, source: Value) -> bool {
    let mut followers = vec![source];
    walk(code, &mut |stmt| {
        let mut follows = false;
        stmt.operands(program, |operand| follows |= followers.contains(&operand));
        followers.extend(stmt.results().iter().filter(|_| follows));
    });
    followers.contains(&value)
}

/// For a statement with an operand that changes. A check's index is only for its message.
fn is_harmless(stmt: &Stmt, changes: &FxHashMap<Value, Change>) -> bool {
    match stmt {
        Stmt::Check { ok, .. } => !changes.contains_key(ok),
        _ => matches!(stmt, Stmt::Assume(_)),
    }
}

/// `factor` is a power of two, so wrapping changes nothing.
pub fn is_multiple(program: &Program, value: Value, factor: u32) -> bool {
    use BinaryOp::{Add, Max, Min, Mul, Sub};
    let mut pending = vec![value];
    for _ in 0..LONGEST_PROOF {
        match pending.pop().map(|value| program[value].op) {
            None => return true,
            Some(Op::Const(bits)) if bits.is_multiple_of(factor) => {}
            Some(Op::Binary(Mul, _, by)) => pending.push(by),
            Some(Op::Binary(Add | Sub | Min | Max, a, b)) => pending.extend([a, b]),
            _ => break,
        }
    }
    factor == 1
}
