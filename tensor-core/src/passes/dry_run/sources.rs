//! What each value of a program is computed from, whichever way its branches go.

use crate::ir::BinaryOp::{Rem, Shl, Shr, Xor};
use crate::ir::{Address, Builtin, Op, Program, Stmt, Value, walk};

/// A set of the constants below.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Source(u8);

impl Source {
    pub const WORKGROUP: Self = Self(1);
    pub const INVOCATION: Self = Self(2);
    /// An extent or a scalar.
    pub const ARGUMENT: Self = Self(4);
    pub const DATA: Self = Self(8);
    /// The place of a subgroup, or in one. It comes with `INVOCATION`.
    pub const SUBGROUP: Self = Self(16);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Known {
    source: Source,
    /// The first of the program's subgroup totals that goes into it.
    total: Option<u16>,
}

impl Known {
    fn with(self, other: Self) -> Self {
        Self {
            source: Source(self.source.0 | other.source.0),
            total: self.total.into_iter().chain(other.total).min(),
        }
    }

    fn of(source: Source) -> Self {
        Self {
            source,
            total: None,
        }
    }
}

pub struct Sources {
    values: Vec<Known>,
    variables: Vec<Known>,
    /// For each variable, the value that it is given, if only one statement gives it any.
    only_values: Vec<Option<Value>>,
    /// For each value, the variable's only value that it reads, or else itself.
    aliases: Vec<Value>,
}

/// Longer chains of variables through a loop are so rare that all variables are then given up.
const MOST_ROUNDS: usize = 4;

impl Sources {
    pub fn of(program: &Program) -> Self {
        let leaves = program.values.iter().map(|info| match info.op {
            Op::Param(_) => Known::of(Source::ARGUMENT),
            Op::Builtin(Builtin::WorkgroupId) => Known::of(Source::WORKGROUP),
            Op::Builtin(Builtin::LocalId) => Known::of(Source::INVOCATION),
            Op::Builtin(_) => Known::of(Source::INVOCATION).with(Known::of(Source::SUBGROUP)),
            _ => Known::default(),
        });
        let mut this = Self {
            values: leaves.collect(),
            variables: vec![Known::default(); program.variables.len()],
            only_values: vec![None; program.variables.len()],
            aliases: (0..program.values.len() as u32).map(Value).collect(),
        };
        for (number, total) in (0..=u16::MAX).zip(&program.subgroup_use.totals) {
            this.values[total.result.index()].total = Some(number);
        }
        this.find_aliases(program);
        let is_settled = (0..MOST_ROUNDS).any(|_| {
            let before = this.variables.clone();
            walk(&program.body, &mut |stmt| this.spread(program, stmt));
            before == this.variables
        });
        if !is_settled {
            for variable in &mut this.variables {
                variable.source = Source(u8::MAX);
            }
            walk(&program.body, &mut |stmt| this.spread(program, stmt));
        }
        this
    }

    fn find_aliases(&mut self, program: &Program) {
        let mut assignments = vec![0u32; program.variables.len()];
        walk(&program.body, &mut |stmt| {
            if let Stmt::Set { item, value } = stmt {
                let count = &mut assignments[item.variable.index()];
                *count += 1;
                self.only_values[item.variable.index()] = Some(*value).filter(|_| *count == 1);
            }
        });
        walk(&program.body, &mut |stmt| {
            if let Stmt::Get { result, item } = stmt
                && let Some(only) = self.only_values[item.variable.index()]
            {
                self.aliases[result.index()] = only;
            }
        });
    }

    fn spread(&mut self, program: &Program, stmt: &Stmt) {
        let mut known = Known::default();
        let mut add = |value: Value| known = known.with(self.values[value.index()]);
        match stmt {
            Stmt::Let(value) => {
                let op = program[*value].op;
                op.operands(add);
                // What is taken apart into bits no longer stands for an amount.
                if matches!(op, Op::Binary(Xor | Shl | Shr | Rem, ..)) {
                    known.total = None;
                }
            }
            Stmt::Get { item, .. } => {
                indices(&item.address).iter().copied().for_each(add);
                known = known.with(self.variables[item.variable.index()]);
            }
            Stmt::Set { item, value } => {
                add(*value);
                let variable = &mut self.variables[item.variable.index()];
                *variable = variable.with(known);
            }
            Stmt::Loop { count, .. } => count.iter().for_each(|count| add(count.trips)),
            _ => known = Known::of(Source::DATA),
        }
        for result in stmt.results() {
            self.values[result.index()] = self.values[result.index()].with(known);
        }
    }

    pub fn source(&self, value: Value) -> Source {
        self.values[value.index()].source
    }

    /// The place among the program's subgroup totals of one that goes into `value`.
    pub fn total(&self, value: Value) -> Option<usize> {
        self.values[value.index()].total.map(usize::from)
    }

    /// What `value` is a copy of, through a variable that is assigned once.
    pub fn original(&self, value: Value) -> Value {
        self.aliases[value.index()]
    }
}

pub fn indices(address: &Address) -> &[Value] {
    match address {
        Address::Axes(axes) => &axes.indices,
        Address::Flat(index) => std::slice::from_ref(index),
    }
}
