//! Finds which invocations agree on each value, and rejects a barrier or a fragment that only some
//! of them reach.
//!
//! These are the rules. The macro applies them to one function's source, to report what it can at
//! compile time; this pass applies them after inlining, and so sees everything.
//!
//! 1. A built-in's result varies as its row in the table of intrinsics says. What is read from
//!    memory that the kernel can write varies between invocations. Any other value varies as its
//!    operands do.
//! 2. Control varies as the conditions and trip counts around it do.
//! 3. After a jump, control varies as it did at the jump, until the jump lands. If that leaves a
//!    loop, the same goes for all of the loop.
//! 4. A variable varies as all that is assigned to it does, and as the control at each assignment.
//! 5. A barrier needs control that is the same for all who wait at it. A fragment's move needs that
//!    of a subgroup, for its offset too.

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::ir::streams::Step;
use crate::ir::{
    Block, Builtin, Label, Op, Operation, Program, Reach, Site, Space, Stmt, SubgroupOp, Value,
    Variable, Varies,
};

/// The widest set of invocations that agree on a value, or that run a statement together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    Uniform,
    BetweenSubgroups,
    BetweenInvocations,
}

/// A value, a variable or a point of control. The values come first, and then the variables.
type Node = usize;

/// What must vary no more than this, where, and the complaint otherwise.
type Demand = (Node, Spread, Site, &'static str);

#[derive(Default)]
pub struct Uniformity {
    spreads: Vec<Spread>,
    /// For each node, those that vary at least as much.
    followers: Vec<Vec<Node>>,
    loops: FxHashMap<Label, Node>,
    /// The control at each subgroup operation, by its result.
    exchanges: FxHashMap<Value, Node>,
    demands: Vec<Demand>,
}

/// Jumps that some invocations have taken and that have not landed yet.
#[derive(Clone, Copy)]
struct Jump {
    label: Label,
    is_break: bool,
    control: Node,
}

pub fn analyse(program: &Program) -> Uniformity {
    let has_demands = program.any(|stmt| {
        matches!(
            stmt,
            Stmt::Barrier { .. }
                | Stmt::UniformLoad { .. }
                | Stmt::Subgroup { .. }
                | Stmt::FragmentLoad { .. }
                | Stmt::FragmentStore { .. }
        )
    });
    if has_demands {
        analyse_all(program)
    } else {
        Uniformity::default()
    }
}

/// As [`analyse`], even if nothing in the program needs to be uniform.
pub fn analyse_all(program: &Program) -> Uniformity {
    let mut graph = Graph {
        program,
        found: Uniformity::default(),
    };
    let nodes = program.values.len() + program.variables.len();
    graph.found.spreads = vec![Spread::Uniform; nodes];
    graph.found.followers = vec![Vec::new(); nodes];
    for (node, info) in program.values.iter().enumerate() {
        if let Op::Builtin(builtin) = info.op {
            graph.found.spreads[node] = spread_of(builtin_row(builtin));
        }
    }
    let entry = graph.node(&[]);
    graph.block(&program.body, entry);
    graph.found.propagate();
    graph.found
}

fn builtin_row(builtin: Builtin) -> Operation {
    match builtin {
        Builtin::LocalId => Operation::LocalId,
        Builtin::LaneId { .. } => Operation::LaneId,
        Builtin::SubgroupId { .. } => Operation::SubgroupId,
        Builtin::SubgroupSize => Operation::SubgroupSize,
        Builtin::WorkgroupId => Operation::Origin,
    }
}

fn subgroup_row(op: SubgroupOp) -> Operation {
    match op {
        SubgroupOp::Reduce(_) => Operation::SubgroupSum,
        SubgroupOp::Ballot(_) => Operation::SubgroupBallot,
        SubgroupOp::InclusiveSum => Operation::SubgroupInclusiveSum,
        SubgroupOp::ExclusiveSum => Operation::SubgroupExclusiveSum,
        SubgroupOp::Shuffle => Operation::SubgroupShuffle,
        SubgroupOp::ShuffleXor => Operation::SubgroupShuffleXor,
    }
}

fn spread_of(row: Operation) -> Spread {
    match row.varies() {
        Varies::Never | Varies::WithOperands => Spread::Uniform,
        Varies::Subgroup => Spread::BetweenSubgroups,
        Varies::Invocation => Spread::BetweenInvocations,
    }
}

impl Uniformity {
    /// It needs [`analyse_all`].
    pub fn of_value(&self, value: Value) -> Spread {
        self.spreads[value.index()]
    }

    fn propagate(&mut self) {
        let mut pending = Vec::from_iter(
            (0..self.spreads.len()).filter(|&node| self.spreads[node] > Spread::Uniform),
        );
        while let Some(node) = pending.pop() {
            for &follower in &self.followers[node] {
                if self.spreads[follower] < self.spreads[node] {
                    self.spreads[follower] = self.spreads[node];
                    pending.push(follower);
                }
            }
        }
    }

    /// Between whom the turns of a loop differ. In a kernel with no barrier, that is of no account.
    pub fn of_loop(&self, label: Label) -> Spread {
        self.loops
            .get(&label)
            .map_or(Spread::BetweenInvocations, |&node| self.spreads[node])
    }

    /// The results of the subgroup operations that only part of a subgroup may reach.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub fn partial_exchanges(&self) -> impl Iterator<Item = Value> {
        self.exchanges
            .iter()
            .filter(|&(_, &control)| self.spreads[control] == Spread::BetweenInvocations)
            .map(|(&result, _)| result)
    }

    pub fn check(&self, program: &Program) -> Result<()> {
        let unmet = self
            .demands
            .iter()
            .find(|&&(node, most, ..)| self.spreads[node] > most);
        let Some(&(_, _, site, problem)) = unmet else {
            return Ok(());
        };
        Err(Error::InvalidKernel {
            kernel: program.name,
            location: program[site].location,
            problem: problem.into(),
            fix: "move it out of the branch or loop, or make the condition the same for all of them",
        })
    }
}

struct Graph<'a> {
    program: &'a Program,
    found: Uniformity,
}

impl Graph<'_> {
    fn node(&mut self, leaders: &[Node]) -> Node {
        let node = self.found.spreads.len();
        self.found.spreads.push(Spread::Uniform);
        self.found.followers.push(Vec::new());
        self.follow(node, leaders);
        node
    }

    /// A point of control that also depends on `inputs`.
    fn under(&mut self, control: Node, inputs: &[Node]) -> Node {
        self.node(&[inputs, &[control]].concat())
    }

    fn follow(&mut self, node: Node, leaders: &[Node]) {
        leaders
            .iter()
            .for_each(|&leader| self.found.followers[leader].push(node));
    }

    fn variable(&self, variable: Variable) -> Node {
        self.program.values.len() + variable.index()
    }

    fn block(&mut self, block: &Block, mut control: Node) -> Vec<Jump> {
        let mut pending = Vec::new();
        for stmt in block {
            let mut inputs = Vec::new();
            stmt.operands(self.program, |value: Value| inputs.push(value.index()));
            for jump in self.statement(stmt, control, inputs) {
                control = self.node(&[control, jump.control]);
                pending.push(jump);
            }
        }
        pending
    }

    fn statement(&mut self, stmt: &Stmt, control: Node, mut inputs: Vec<Node>) -> Vec<Jump> {
        let mut least = Spread::Uniform;
        match *stmt {
            Stmt::If {
                ref then,
                ref otherwise,
                ..
            } => {
                let here = self.under(control, &inputs);
                return [self.block(then, here), self.block(otherwise, here)].concat();
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                return vec![Jump {
                    label,
                    is_break: matches!(stmt, Stmt::Break(_)),
                    control,
                }];
            }
            Stmt::Scope { label, ref body }
            | Stmt::Loop {
                label, ref body, ..
            } => {
                let top = self.under(control, &inputs);
                let mut pending = self.block(body, top);
                if let Stmt::Loop { .. } = stmt {
                    let leaving = pending
                        .iter()
                        .filter(|jump| jump.is_break || jump.label != label);
                    leaving.for_each(|jump| self.follow(top, &[jump.control]));
                    self.found.loops.insert(label, top);
                }
                pending.retain(|jump| jump.label != label);
                return pending;
            }
            Stmt::Set { ref item, .. } => {
                let here = self.under(control, &inputs);
                self.follow(self.variable(item.variable), &[here]);
            }
            Stmt::Get { ref item, .. } => inputs.push(self.variable(item.variable)),
            Stmt::Load { ref access, .. } if self.program[access.memory].space == Space::Input => {}
            Stmt::Load { .. } | Stmt::Atomic { .. } | Stmt::Faulted { .. } => {
                least = Spread::BetweenInvocations
            }
            Stmt::Streaming(ref streaming) if !matches!(streaming.step, Step::Workgroups(_)) => {
                least = Spread::BetweenInvocations;
                let anyone = self.node(&[]);
                self.found.spreads[anyone] = least;
                for sum in stmt.sums() {
                    self.follow(self.variable(sum.variable), &[anyone]);
                }
            }
            // Those who take part agree, whatever each brings.
            Stmt::Subgroup { op, result, .. } => {
                self.found.exchanges.insert(result, control);
                (least, inputs) = (spread_of(subgroup_row(op)), vec![control])
            }
            Stmt::Barrier {
                reach: Reach::Workgroup,
                site,
            }
            | Stmt::UniformLoad { site, .. } => {
                let problem = "only some invocations of the workgroup reach this barrier";
                self.found
                    .demands
                    .push((control, Spread::Uniform, site, problem));
            }
            Stmt::Barrier {
                reach: Reach::Subgroup,
                site,
            } => {
                let problem = "only some invocations of a subgroup reach this barrier";
                self.found
                    .demands
                    .push((control, Spread::BetweenSubgroups, site, problem));
            }
            Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                let here = self.under(control, &inputs);
                let problem = "the invocations of a subgroup disagree on whether, or where, this fragment moves";
                self.found
                    .demands
                    .push((here, Spread::BetweenSubgroups, access.site, problem));
                least = spread_of(Operation::LoadTransposed);
            }
            _ => {}
        }
        for result in stmt.results() {
            self.found.spreads[result.index()] = least;
            self.follow(result.index(), &inputs);
        }
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{barrier, kernel, open_loop, param};
    use crate::ir::{BinaryOp, Builder, Type};

    /// Whether a kernel is accepted, given a condition that is uniform, one that varies between
    /// subgroups, and one that varies between invocations.
    fn verdicts(build: impl Fn(&mut Builder, Value)) -> [bool; 3] {
        [
            None,
            Some(Builtin::SubgroupId { below: 2 }),
            Some(Builtin::LocalId),
        ]
        .map(|builtin| {
            let mut ir = kernel();
            let n = param(&mut ir, "n", Type::U32);
            let number = builtin.map_or(n, |builtin| ir.builtin(builtin));
            let condition = ir.with_constant(BinaryOp::Eq, number, 1);
            build(&mut ir, condition);
            let program = ir.finish();
            analyse(&program).check(&program).is_ok()
        })
    }

    #[test]
    fn a_barrier_needs_agreement_as_far_as_it_reaches() {
        let under = |reach| verdicts(|ir, condition| ir.when(condition, |ir| barrier(ir, reach)));
        assert_eq!(under(Reach::Workgroup), [true, false, false]);
        assert_eq!(under(Reach::Subgroup), [true, true, false]);
    }

    #[test]
    fn a_break_spoils_its_whole_loop_and_nothing_after_it() {
        let with_barrier = |is_inside: bool| {
            verdicts(|ir, condition| {
                open_loop(ir, |ir, leave| {
                    if is_inside {
                        barrier(ir, Reach::Workgroup);
                    }
                    ir.when(condition, |ir| ir.push(leave));
                });
                barrier(ir, Reach::Workgroup);
            })
        };
        assert_eq!(with_barrier(true), [true, false, false]);
        assert_eq!(with_barrier(false), [true; 3]);
    }

    #[test]
    fn a_constant_that_only_some_assign_varies() {
        let found = verdicts(|ir, condition| {
            let flag = ir.variable("flag", Type::BOOL, &[]);
            let yes = ir.bool(true);
            ir.when(condition, |ir| ir.set(flag, yes));
            let flag = ir.get(flag);
            ir.when(flag, |ir| barrier(ir, Reach::Workgroup));
        });
        assert_eq!(found, [true, false, false]);
    }
}
