//! Random statements, branches and loops. Every loop ends after a few turns, or at a fault.

use super::items::{Element, Item};
use super::memory::Use;
use super::values::note;
use super::writer::{Writer, either, load};
use crate::feature::Feature;

const DEEPEST_BLOCK: usize = 3;

/// Who enters a block.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    /// The whole workgroup or none of it, so the block may hold barriers.
    Together,
    Apart,
}

impl Writer {
    pub fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.indent < DEEPEST_BLOCK && self.budget > 0;
        let entry = if self.is_converged && !self.one_in(4) {
            Entry::Together
        } else {
            Entry::Apart
        };
        match self.random.below(33) {
            0..2 if may_nest => self.branch(entry),
            2 | 3 if may_nest => self.counted_loop(entry),
            4 | 5 if may_nest => self.open_loop(entry),
            6 => self.search(entry),
            7..9 if self.is_converged => self.subgroup_call(),
            9 if self.is_converged => self.shuffle(),
            10 if self.is_converged => self.pass_in_subgroup(),
            11 | 12 if self.is_converged => self.workgroup_call(),
            13 => self.change_lane(),
            14 | 15 => self.scatter(),
            16 => self.probe_input(),
            17 | 18 => {
                let (value, item) = self.read_input();
                self.line(note(&value, item));
            }
            19 | 20 => self.scalar_arithmetic(),
            21 => self.exact_floats(),
            22..25 => self.access_extra(),
            25 => self.assertion(),
            _ => self.access_memory(),
        }
    }

    /// A panic that few invocations of few launches meet.
    fn assertion(&mut self) {
        self.features.insert(Feature::Assertion);
        let guard = self.seldom();
        let condition = format!("{} % 16u32 != 0u32", self.word());
        let name = either("assert!", "ensure");
        self.guarded(&[guard], &format!("{name}({condition});"));
    }

    /// Writes a block, in which a barrier exercises `features`.
    fn block(
        &mut self,
        head: &str,
        entry: Entry,
        features: &[Feature],
        start: impl FnOnce(&mut Self),
    ) {
        let was_converged = self.is_converged;
        let words = self.words.len();
        let around = self.around.len();
        self.line(format!("{head} {{"));
        self.indent += 1;
        self.is_converged = entry == Entry::Together;
        self.around.extend(features);
        // Barriers inside may or may not be passed, and a turn of a loop follows any other.
        if entry == Entry::Together && features != [Feature::BarrierInBranch] {
            self.set_uses(&Use::Unknown);
        }
        start(self);
        self.statement();
        while self.budget > 0 && self.one_in(2) {
            self.statement();
        }
        if entry == Entry::Together {
            self.set_uses(&Use::Unknown);
        }
        self.around.truncate(around);
        self.words.truncate(words);
        self.is_converged = was_converged;
        self.indent -= 1;
        self.line("}");
    }

    fn test(&mut self, entry: Entry) -> String {
        match entry {
            Entry::Together if self.one_in(3) => self.workgroup_vote(),
            _ if self.signature.passing.optional.is_some() && self.one_in(3) => {
                self.random.pick(&["o.is_some()", "o.is_none()"]).into()
            }
            _ => self.condition(entry == Entry::Together),
        }
    }

    fn branch(&mut self, entry: Entry) {
        let head = format!("if {}", self.test(entry));
        self.block(&head, entry, &[Feature::BarrierInBranch], |_| {});
        if self.budget > 0 && self.one_in(3) {
            self.block("else", entry, &[Feature::BarrierInBranch], |_| {});
        }
    }

    fn maybe_jump(&mut self, entry: Entry) {
        if self.one_in(3) {
            let jump = self.random.pick(&["break", "continue"]);
            let test = self.test(entry);
            self.line(format!("if !({test}) {{ {jump}; }}"));
        }
    }

    fn counted_loop(&mut self, entry: Entry) {
        let name = self.fresh_name();
        let is_uniform = entry == Entry::Together;
        let end = match self.random.below(3) {
            0 => "2u32".into(),
            _ => format!("{} % 4u32", self.variable(is_uniform)),
        };
        self.block(
            &format!("for {name} in 0u32..{end}"),
            entry,
            &[Feature::BarrierInLoop],
            |this| {
                this.declare(&name, is_uniform);
                this.maybe_jump(entry);
            },
        );
    }

    fn open_loop(&mut self, entry: Entry) {
        self.features.insert(Feature::OpenLoop);
        let name = self.fresh_name();
        let test = format!("{name} < 3u32 && {}", self.test(entry));
        let is_while = self.one_in(2);
        let head = if is_while {
            format!("while {test}")
        } else {
            "loop".into()
        };
        self.line(format!("let mut {name} = 0u32;"));
        self.declare(&name, entry == Entry::Together);
        let features = [Feature::BarrierInLoop, Feature::BarrierInOpenLoop];
        self.block(&head, entry, &features, |this| {
            if !is_while {
                this.line(format!("if !({test}) {{ break; }}"));
            }
            this.line(format!("{name} += 1u32;"));
            this.maybe_jump(entry);
        });
    }

    /// A loop that may run off the table, and that the zeros of failed reads would never end.
    fn search(&mut self, entry: Entry) {
        self.features.extend([Feature::OpenLoop, Feature::Search]);
        let name = self.fresh_name();
        let is_uniform = entry == Entry::Together;
        let start = self.variable(is_uniform);
        self.line(format!("let mut {name} = {start} % K;"));
        self.line(format!(
            "while {} % 2u32 == 0u32 {{ {name} += 1u32; }}",
            load("t", &name)
        ));
        self.line(note(&name, Item::scalar(Element::U32)));
        self.declare(&name, is_uniform);
        if is_uniform && self.one_in(2) {
            self.line(format!("for _ in 0u32..{name} % 3u32 {{"));
            self.indent += 1;
            let words = self.words.len();
            self.workgroup_call();
            self.words.truncate(words);
            self.indent -= 1;
            self.line("}");
        }
    }
}
