//! Decides which blocks get registers, and which are computed where they are used.
//!
//! So a chain of operations on elements becomes one loop, and a load that feeds a `dot` goes
//! straight to shared memory. Only what gives the same result later is put off.

use rustc_hash::{FxHashMap, FxHashSet};

use super::borrows;
use super::gathers::{self, Gather};
use super::scaling::Scaling;
use super::settled::Settled;
use crate::ir::{BinaryOp, Block, BlockOp, Blockwise, Program, Space, Stmt, Value, any, walk};

/// The longest chain of blocks that are computed at one use, which bounds the emitter's recursion.
const LONGEST_CHAIN: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Each invocation keeps its elements, as the layout says.
    Held,
    /// It is computed at its use from held blocks, and so in their layout.
    Derived,
    /// Any invocation can compute any element, so it has no layout of its own.
    Anywhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Each element is taken once.
    Element,
    /// The greatest along an axis is found.
    Greatest,
    /// Each element serves a whole row or column.
    Stretched,
    Factor,
    Transposed,
}

struct Use {
    role: Role,
    /// The number of the list of statements that it is in.
    scope: usize,
}

/// The number of a definition's list of statements, and those that follow it there.
type Scope<'a> = (usize, &'a [Stmt]);

pub struct Placements<'a> {
    definitions: FxHashMap<Value, &'a Blockwise>,
    /// For those that are not held, also the length of the chain that they end.
    deferred: FxHashMap<Value, (Placement, u32)>,
    borrowed: FxHashSet<Value>,
    gathers: FxHashMap<Value, Gather<'a>>,
}

#[derive(Default)]
struct Survey<'a> {
    definitions: Vec<(Value, &'a Blockwise, Scope<'a>)>,
    uses: FxHashMap<Value, Vec<Use>>,
    scopes: usize,
}

impl<'a> Placements<'a> {
    pub fn new(program: &'a Program, settled: &Settled) -> Self {
        let mut survey = Survey::default();
        survey.gather(program, &program.body);
        let mut placements = Self {
            definitions: FxHashMap::default(),
            deferred: FxHashMap::default(),
            borrowed: FxHashSet::default(),
            gathers: gathers::find(program),
        };
        for (value, definition, scope) in survey.definitions {
            let uses = survey.uses.remove(&value).unwrap_or_default();
            let found = placements.place(program, settled, definition, scope, &uses);
            let found = found.filter(|&(_, chain)| chain <= LONGEST_CHAIN);
            placements
                .deferred
                .extend(found.map(|found| (value, found)));
            placements.definitions.insert(value, definition);
        }
        placements.borrowed =
            borrows::find(program, |value| placements.of(value) != Placement::Held);
        placements
    }

    /// Whether a block that is read from a variable can stay there for as long as it is needed.
    pub fn is_borrowed(&self, value: Value) -> bool {
        self.borrowed.contains(&value)
    }

    pub fn of(&self, value: Value) -> Placement {
        let found = self.deferred.get(&value);
        found.map_or(Placement::Held, |found| found.0)
    }

    /// The statement that defines a block, if that is not held.
    pub fn deferred(&self, value: Value) -> Option<&'a Blockwise> {
        self.deferred.get(&value)?;
        self.definitions.get(&value).copied()
    }

    pub fn gather(&self, block: Value) -> Option<Gather<'a>> {
        self.gathers.get(&block).copied()
    }

    /// The axis along which a deferred block's first load has stride 1, and its longest aligned run.
    pub fn grain(&self, block: Value) -> Option<(usize, u32)> {
        match &self.deferred(block)?.op {
            BlockOp::Load { region, .. } => {
                let unit = region.unit?;
                let mut axes = region.axes.iter();
                Some((
                    axes.position(|axis| *axis == Some(unit.axis.into()))?,
                    unit.len,
                ))
            }
            BlockOp::Transpose { input, .. } => {
                self.grain(*input).map(|(axis, run)| (1 - axis, run))
            }
            BlockOp::Map { inputs, .. } => match self.gather(block) {
                Some(gather) => Some((gather.along, gather.run)),
                None => inputs.iter().find_map(|&input| self.grain(input)),
            },
            _ => None,
        }
    }

    /// What a deferred block multiplies the sums of a `dot` by, if it does no more.
    pub fn scaling(&self, program: &Program, block: Value) -> Option<Scaling> {
        self.scaling_by(program, self.deferred(block)?)
    }

    fn scaling_by(&self, program: &Program, definition: &Blockwise) -> Option<Scaling> {
        Scaling::of(program, definition).filter(|scaling| {
            let sums = self.definitions.get(&scaling.input);
            sums.is_some_and(|sums| matches!(sums.op, BlockOp::Dot { .. }))
        })
    }

    fn chain(&self, inputs: &[Value]) -> u32 {
        let chains = inputs.iter().filter_map(|input| self.deferred.get(input));
        chains.map(|found| found.1).max().unwrap_or(0) + 1
    }

    fn place(
        &self,
        program: &Program,
        settled: &Settled,
        definition: &Blockwise,
        (scope, later): Scope<'_>,
        uses: &[Use],
    ) -> Option<(Placement, u32)> {
        let is_used_once =
            matches!(uses, [only] if only.scope == scope && only.role != Role::Stretched);
        let all_are = |roles: &[Role]| uses.iter().all(|user| roles.contains(&user.role));
        let is_cheap_to_repeat = is_used_once || all_are(&[Role::Factor, Role::Transposed]);
        let is_anywhere = |input: &Value| self.of(*input) == Placement::Anywhere;
        match &definition.op {
            BlockOp::Load { region, .. } => {
                let is_input = program[region.memory].space == Space::Input;
                (is_input && is_cheap_to_repeat).then_some((Placement::Anywhere, 1))
            }
            BlockOp::Map { inputs, body, .. } => {
                let is_fill = inputs.is_empty() && body.len() == 1;
                let placement = if inputs.iter().all(is_anywhere) {
                    Placement::Anywhere
                } else {
                    Placement::Derived
                };
                // The greatest is then found before the scaling, which can fuse with the other use.
                let is_scaled_once = uses.len() == 2
                    && uses.iter().all(|user| user.scope == scope)
                    && all_are(&[Role::Element, Role::Greatest])
                    && !all_are(&[Role::Element])
                    && self.scaling_by(program, definition).is_some();
                (is_fill || is_scaled_once || is_used_once && can_wait(body, later, settled))
                    .then(|| (placement, self.chain(inputs)))
            }
            BlockOp::Transpose { input, .. } if is_anywhere(input) => {
                is_cheap_to_repeat.then(|| (Placement::Anywhere, self.chain(&[*input])))
            }
            // Staging can write a factor either way round.
            BlockOp::Transpose { input, .. } => {
                all_are(&[Role::Factor]).then(|| (Placement::Derived, self.chain(&[*input])))
            }
            BlockOp::Store { .. } | BlockOp::Reduce { .. } | BlockOp::Dot { .. } => None,
        }
    }
}

/// Whether an element's code prints nothing, and reads no variable that a `later` statement changes.
fn can_wait(body: &Block, later: &[Stmt], settled: &Settled) -> bool {
    let mut read = FxHashSet::default();
    walk(body, &mut |stmt| {
        if let Stmt::Get { item, .. } = stmt
            && !settled.contains_key(&item.variable)
        {
            read.insert(item.variable);
        }
    });
    let changes =
        |stmt: &Stmt| matches!(stmt, Stmt::Set { item, .. } if read.contains(&item.variable));
    !any(body, &|stmt| matches!(stmt, Stmt::Print { .. }))
        && (read.is_empty() || !any(later, &changes))
}

impl<'a> Survey<'a> {
    fn gather(&mut self, program: &Program, block: &'a Block) {
        self.scopes += 1;
        let scope = self.scopes;
        for (place, stmt) in block.iter().enumerate() {
            stmt.operands(program, |value| {
                if program[value].ty.is_block() {
                    let role = role(program, stmt, value);
                    self.uses
                        .entry(value)
                        .or_default()
                        .push(Use { role, scope });
                }
            });
            match (stmt, stmt.results()) {
                (Stmt::Blockwise(blockwise), &[result]) => {
                    self.definitions
                        .push((result, blockwise, (scope, &block[place + 1..])))
                }
                _ => stmt.blocks().for_each(|inner| self.gather(program, inner)),
            }
        }
    }
}

fn role(program: &Program, user: &Stmt, value: Value) -> Role {
    let Stmt::Blockwise(blockwise) = user else {
        return Role::Element;
    };
    match blockwise.op {
        BlockOp::Map { result, .. } if program[result].ty.sizes() != program[value].ty.sizes() => {
            Role::Stretched
        }
        BlockOp::Dot { addend, .. } if addend != Some(value) => Role::Factor,
        BlockOp::Transpose { .. } => Role::Transposed,
        BlockOp::Reduce {
            op: BinaryOp::Max, ..
        } => Role::Greatest,
        _ => Role::Element,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::F32;
    use crate::ir::BinaryOp::{Div, Mul};
    use crate::ir::testing::{SITE, kernel};
    use crate::passes::blocks::testing::{binary, dot, load, row_sums, store};
    use Placement::{Anywhere, Derived, Held};

    fn placed<const N: usize>(program: &Program, blocks: [Value; N]) -> [Placement; N] {
        let placements = Placements::new(program, &Settled::default());
        blocks.map(|block| placements.of(block))
    }

    #[test]
    fn only_what_is_used_twice_or_combined_is_held() {
        let mut ir = kernel();
        let [x, y] = [(); 2].map(|()| load(&mut ir, F32, [4, 8]));
        let weights = binary(&mut ir, Mul, x, y);
        let totals = row_sums(&mut ir, weights);
        let shares = binary(&mut ir, Div, weights, totals);
        store(&mut ir, shares);
        let found = placed(&ir.finish(), [x, weights, totals, shares]);
        assert_eq!(found, [Anywhere, Held, Held, Derived]);
    }

    #[test]
    fn a_loop_loads_a_factor_again_but_repeats_no_other_work() {
        let mut ir = kernel();
        let [loaded, x, y] = [(); 3].map(|()| load(&mut ir, F32, [8, 8]));
        let computed = binary(&mut ir, Mul, x, y);
        let trips = ir.u32(3);
        ir.repeat(trips, SITE, |ir, _| {
            let product = dot(ir, [loaded, computed]);
            store(ir, product);
        });
        assert_eq!(placed(&ir.finish(), [loaded, computed]), [Anywhere, Held]);
    }
}
