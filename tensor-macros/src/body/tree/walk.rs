//! Ways through an expression, for code that cares about only some kinds.

use super::{Call, Expr, Kind, Length, LocalId};

impl Expr {
    /// The expressions directly inside this one, in the order in which Rust evaluates them.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Mistake(_)
            | Kind::Unreadable(_)
            | Kind::Bool(_)
            | Kind::Literal(_)
            | Kind::Constant(_)
            | Kind::Local(..)
            | Kind::Extent(_)
            | Kind::Text(_)
            | Kind::Function(_)
            | Kind::Blank(_) => Vec::new(),
            Kind::Paren(_, only)
            | Kind::Known(_, only)
            | Kind::Neg(only)
            | Kind::Not(only)
            | Kind::Deref(_, only)
            | Kind::Borrow(_, _, only)
            | Kind::Cast(only, _)
            | Kind::Repeat(only, Length::Host(..))
            | Kind::Field(only, ..)
            | Kind::Variant(_, only)
            | Kind::Try(only, ..)
            | Kind::Labelled(_, only)
            | Kind::Loop(_, _, only) => vec![only],
            Kind::Binary(first, _, _, second)
            | Kind::Logical(first, _, second)
            | Kind::Assign(second, _, first)
            | Kind::Update(second, _, _, first)
            | Kind::Range(first, _, second)
            | Kind::Repeat(first, Length::Computed(second))
            | Kind::While(_, _, first, second) => vec![first, second],
            Kind::Places(_, all)
            | Kind::Tuple(all)
            | Kind::Array(all)
            | Kind::Invoke(_, all)
            | Kind::TupleStruct(_, _, all) => all.iter().collect(),
            Kind::Struct(record) => record
                .fields
                .iter()
                .map(|field| &field.1)
                .chain(&record.rest)
                .collect(),
            Kind::Index(index) => vec![&index.base, &index.index],
            Kind::Call(call) => call.arguments.iter().collect(),
            Kind::Print(print) => print.values.iter().map(|value| &value.1).collect(),
            Kind::Slice(slice) => [&slice.base]
                .into_iter()
                .chain(slice.ends.iter().flatten())
                .collect(),
            Kind::Closure(closure) => vec![&closure.body],
            Kind::Assert(assert) => {
                let values = assert.values.iter().map(|value| &value.1);
                assert.condition.iter().chain(values).collect()
            }
            Kind::Let(declaration) => {
                let otherwise = declaration.otherwise.iter().map(|otherwise| &otherwise.1);
                declaration.value.iter().chain(otherwise).collect()
            }
            Kind::Block(_, stmts) => stmts.iter().map(|stmt| &stmt.expr).collect(),
            Kind::If(branch) => {
                let otherwise = branch.otherwise.iter().map(|otherwise| &otherwise.1);
                [&branch.subject, &branch.then]
                    .into_iter()
                    .chain(otherwise)
                    .collect()
            }
            Kind::Match(choice) => {
                let mut all = vec![&choice.subject];
                for arm in &choice.arms {
                    all.extend(arm.guard.iter().map(|guard| &guard.1));
                    all.push(&arm.body);
                }
                all
            }
            Kind::For(repeat) => vec![&repeat.over, &repeat.body],
            Kind::Jump(jump) => jump.value.as_deref().into_iter().collect(),
        }
    }

    /// Visits everything inside this expression, and then itself.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        for child in self.children() {
            child.walk(visit);
        }
        visit(self);
    }

    /// Without what only wraps it.
    pub fn bare(&self) -> &Self {
        match &self.kind {
            Kind::Paren(_, inner) | Kind::Known(_, inner) => inner.bare(),
            _ => self,
        }
    }

    /// The variable that it consists of.
    pub fn variable(&self) -> Option<LocalId> {
        match &self.bare().kind {
            Kind::Local(_, namesakes) => namesakes.last().copied(),
            _ => None,
        }
    }

    /// The variable that this place is part of.
    pub fn root(&self) -> Option<LocalId> {
        match &self.bare().kind {
            Kind::Field(base, ..) | Kind::Deref(_, base) => base.root(),
            Kind::Index(index) => index.base.root(),
            Kind::Slice(slice) => slice.base.root(),
            _ => self.variable(),
        }
    }

    /// Whether it names a place, and not a value.
    pub fn is_place(&self) -> bool {
        matches!(
            self.bare().kind,
            Kind::Local(..) | Kind::Field(..) | Kind::Deref(..) | Kind::Index(_) | Kind::Slice(_)
        )
    }

    /// The method call that it consists of, and the receiver.
    pub fn method_call(&self) -> Option<(&Call, &Self)> {
        match &self.bare().kind {
            Kind::Call(call) => Some((call, call.receiver()?)),
            _ => None,
        }
    }

    /// The expression that gives this block its value.
    pub fn tail(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Block(_, stmts) => stmts
                .last()
                .filter(|last| last.semicolon.is_none())
                .map(|last| &last.expr),
            _ => None,
        }
    }
}
