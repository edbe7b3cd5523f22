//! Statements and control flow.
//!
//! WGSL's `break` and `continue` reach only the innermost loop. A longer jump sets a flag and
//! breaks, and each loop on the way passes it on. Each target has its own flag, or a browser would
//! take all jumps to diverge once one does.

use super::Writer;
use super::access::operation_name;
use super::expression::{bracketed, comparison_safe};
use crate::ir::{
    BinaryOp, Block, Count, Item, Label, Program, Reach, Space, Stmt, SubgroupOp, Type, Value, walk,
};

/// The dead statements that keep a loop rolled. WGSL has no way to ask for that, and 800 are too few.
const BALLAST: usize = 1500;

/// A loop or a scope that is being written.
pub struct Enclosing {
    label: Label,
    /// The jumps that pass through it, and whether each is a `continue`.
    passing: Vec<(Label, bool)>,
    /// Whether it repeats an access to an output that a workgroup shares.
    repeats_output_access: bool,
}

fn touches_shared_output(program: &Program, stmt: &Stmt) -> bool {
    stmt.access()
        .is_some_and(|access| matches!(program[access.memory].space, Space::Tile | Space::Scatter))
}

pub fn output_accesses(program: &Program, block: &Block) -> usize {
    let mut count = 0;
    walk(block, &mut |stmt| {
        count += usize::from(touches_shared_output(program, stmt))
    });
    count
}

fn loads_fragments(block: &Block) -> bool {
    let mut found = false;
    walk(block, &mut |stmt| {
        found |= matches!(stmt, Stmt::FragmentLoad { .. })
    });
    found
}

fn jump_flag(label: Label, is_continue: bool) -> String {
    let jump = if is_continue { "continue" } else { "break" };
    format!("rs_{jump}_{}", label.0)
}

impl Writer<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    pub(super) fn braced(&mut self, head: impl std::fmt::Display, write: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{"));
        self.indent += 1;
        write(self);
        self.indent -= 1;
        self.line("}");
    }

    fn define(&mut self, value: Value, text: String) {
        let text = if self.inline[value.index()] {
            text
        } else {
            let name = self.names.unique(self.program[value].name.unwrap_or("t"));
            self.line(format!("let {name} = {text};"));
            name
        };
        self.texts.insert(value, text);
    }

    fn item(&self, item: &Item) -> String {
        let name = &self.variable_names[&item.variable];
        if self.program[item.variable].is_array() {
            format!("{name}[{}]", self.text(item.address.flat()))
        } else {
            name.clone()
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        self.output_accesses.0 += usize::from(touches_shared_output(self.program, stmt));
        match *stmt {
            Stmt::Let(value) => self.define(value, self.expression(value)),
            Stmt::Get { result, ref item } => self.define(result, self.item(item)),
            Stmt::Set { ref item, value } => {
                self.line(format!("{} = {};", self.item(item), self.text(value)))
            }
            Stmt::Load {
                ref results,
                ref access,
            } => self.load(results, access),
            Stmt::Store {
                ref access,
                ref values,
            } => self.store(access, values),
            Stmt::Atomic {
                result,
                op,
                ref access,
                operand,
                expected,
            } => self.atomic(result, op, access, operand, expected),
            Stmt::UniformLoad { result, memory, .. } => {
                self.order_outputs();
                self.define(
                    result,
                    format!(
                        "workgroupUniformLoad(&{}[0])",
                        self.memory_names[memory.index()]
                    ),
                );
            }
            Stmt::Subgroup {
                result,
                op,
                value,
                lane,
            } => self.define(result, self.exchange(op, value, lane)),
            Stmt::FragmentLoad { result, access } => {
                let ty = self.program[result].ty;
                let arguments = self.fragment_arguments(access, ty.element().size() as u64);
                let function = if access.transposed {
                    "coopLoad"
                } else {
                    "coopLoadT"
                };
                self.define(
                    result,
                    format!("{function}<{}>({arguments})", self.type_name(ty)),
                );
            }
            Stmt::FragmentStore { access, value } => self.line(format!(
                "coopStoreT({}, {});",
                self.text(value),
                self.fragment_arguments(access, 4)
            )),
            Stmt::Barrier {
                reach: Reach::Workgroup,
                ..
            } => {
                self.order_outputs();
                self.line("workgroupBarrier();");
            }
            Stmt::Barrier {
                reach: Reach::Subgroup,
                ..
            } => self.line("subgroupBarrier();"),
            Stmt::Check {
                ok,
                index,
                bound,
                site,
            } => {
                let [ok, index, bound] =
                    [ok, index, bound].map(|value| comparison_safe(&self.text(value)));
                self.line(format!(
                    "rs_check({ok}, {}u, {index}, {bound}); // line {}",
                    site.0, self.program[site].location.line
                ));
            }
            Stmt::Faulted { result } => self.define(result, "fault.x != 0u".into()),
            Stmt::Streaming(_) => unreachable!("this target has no pipeline"),
            Stmt::Blockwise(_) | Stmt::Yield(_) => unreachable!("a verified program has no blocks"),
            Stmt::View(_) | Stmt::Assume(_) | Stmt::Print { .. } => {}
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } => self.branch(condition, then, otherwise),
            Stmt::Loop {
                label,
                count,
                ref body,
                ..
            } => self.repeat(label, count, body, true),
            Stmt::Scope { label, ref body } => self.repeat(label, None, body, false),
            Stmt::Break(label) => self.jump(label, false),
            Stmt::Continue(label) => self.jump(label, true),
        }
    }

    /// A barrier covers outputs only if they are touched on both sides of it, since that is dear.
    fn order_outputs(&mut self) {
        let (behind, all) = self.output_accesses;
        if 0 < behind && behind < all
            || self
                .enclosing
                .iter()
                .any(|enclosing| enclosing.repeats_output_access)
        {
            self.orders_outputs = true;
            self.line("storageBarrier();");
        }
    }

    fn exchange(&self, op: SubgroupOp, value: Value, lane: Value) -> String {
        let text = self.text(value);
        match op {
            SubgroupOp::Reduce(BinaryOp::Or) if self.program[value].ty == Type::BOOL => {
                format!("subgroupAny({text})")
            }
            SubgroupOp::Reduce(BinaryOp::And) if self.program[value].ty == Type::BOOL => {
                format!("subgroupAll({text})")
            }
            SubgroupOp::Reduce(op) => format!("subgroup{}({text})", operation_name(op)),
            SubgroupOp::InclusiveSum => format!("subgroupInclusiveAdd({text})"),
            SubgroupOp::ExclusiveSum => format!("subgroupExclusiveAdd({text})"),
            SubgroupOp::Shuffle => format!("subgroupShuffle({text}, {})", self.text(lane)),
            SubgroupOp::ShuffleXor => format!("subgroupShuffleXor({text}, {})", self.text(lane)),
            SubgroupOp::Ballot(word) => format!("subgroupBallot({text})[{word}]"),
        }
    }

    fn branch(&mut self, condition: Value, then: &Block, otherwise: &Block) {
        let condition = self.text(condition);
        if then.is_empty() {
            return self.braced(format!("if !{}", bracketed(&condition)), |this| {
                this.block(otherwise)
            });
        }
        self.braced(format!("if {condition}"), |this| this.block(then));
        if !otherwise.is_empty() {
            self.braced("else", |this| this.block(otherwise));
        }
    }

    fn repeat(&mut self, label: Label, count: Option<Count>, body: &Block, is_loop: bool) {
        let head = count.map_or_else(
            || "loop".to_owned(),
            |Count { counter, trips }| {
                let name = self
                    .names
                    .unique(self.program[counter].name.unwrap_or("turn"));
                self.texts.insert(counter, name.clone());
                format!(
                    "for (var {name} = 0u; {name} < {}; {name}++)",
                    bracketed(&self.text(trips))
                )
            },
        );
        self.enclosing.push(Enclosing {
            label,
            passing: Vec::new(),
            repeats_output_access: is_loop && output_accesses(self.program, body) > 0,
        });
        let has_known_trips =
            count.is_some_and(|count| self.program.constant(count.trips).is_some());
        self.braced(head, |this| {
            if this.dialect.unrolls_fragment_loops
                && is_loop
                && !has_known_trips
                && loads_fragments(body)
            {
                this.line("// Dead code, which makes the loop too large for the driver to unroll.");
                this.line(format!(
                    "{{ var x = f32(grid_extent.z); {} }}",
                    "x = sin(x * x);".repeat(BALLAST)
                ));
            }
            this.block(body);
            if !is_loop && !body.last().is_some_and(Stmt::diverges) {
                this.line("break;");
            }
        });
        for (target, is_continue) in self
            .enclosing
            .pop()
            .map(|enclosing| enclosing.passing)
            .unwrap_or_default()
        {
            let flag = jump_flag(target, is_continue);
            self.braced(format!("if {flag}"), |this| {
                this.line(format!("{flag} = false;"));
                this.jump(target, is_continue);
            });
        }
    }

    fn jump(&mut self, label: Label, is_continue: bool) {
        let Some(innermost) = self
            .enclosing
            .last_mut()
            .filter(|innermost| innermost.label != label)
        else {
            return self.line(if is_continue { "continue;" } else { "break;" });
        };
        if !innermost.passing.contains(&(label, is_continue)) {
            innermost.passing.push((label, is_continue));
        }
        let flag = jump_flag(label, is_continue);
        self.line(format!("{flag} = true;"));
        self.jump_flags.insert(flag);
        self.line("break;");
    }
}
