//! Works out the facts of each expression, in one walk.

use super::value::Value;
use super::{Facts, Identity, Indices, Sort, Summary, Timing, Variable};
use crate::body::names;
use crate::body::tree::{
    Call, Expr, Family, Function, GenericKind, If, Kind, Length, Match, Member,
};
use crate::intrinsics::{Effect, Home, Varies};
use crate::support::name_of;

pub fn gather(function: &Function) -> Facts<'_> {
    let mut facts = Facts {
        function,
        exprs: vec![Summary::default(); function.exprs],
        variables: vec![Variable::default(); function.locals.len()],
    };
    for param in &function.params {
        facts.parameter(param);
    }
    for (_, relation) in &function.relations {
        facts.value(relation);
    }
    facts.value(&function.body);
    facts
}

impl Facts<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let value = self.work_out(expr);
        self.exprs[expr.id] = value.summary;
        value
    }

    fn summary(&mut self, expr: &Expr) -> Summary {
        self.value(expr).summary
    }

    /// A tuple of everything directly inside `expr`.
    fn inside(&mut self, expr: &Expr) -> Summary {
        Summary::holding(expr.children().into_iter().map(|child| self.summary(child)))
    }

    fn work_out(&mut self, expr: &Expr) -> Value {
        let summary = match &expr.kind {
            Kind::Paren(_, inner)
            | Kind::Known(_, inner)
            | Kind::Deref(_, inner)
            | Kind::Borrow(_, _, inner) => {
                return self.value(inner);
            }
            Kind::Local(..) => {
                return expr
                    .variable()
                    .map(|local| self.variables[local].value.clone())
                    .unwrap_or_default();
            }
            Kind::Field(base, _, member) => return self.value(base).field(&member.into()),
            Kind::Tuple(parts) => return self.numbered(parts),
            Kind::TupleStruct(_, _, parts) => return of_own_type(self.numbered(parts)),
            Kind::Struct(record) => {
                let fields = record.fields.iter();
                let fields =
                    fields.map(|(name, field)| (Member::Named(name_of(name)), self.value(field)));
                let mut value = Value::of_fields(fields.collect());
                if let Some(rest) = &record.rest {
                    value.summary = Summary::holding([value.summary, self.summary(rest)]);
                }
                return of_own_type(value);
            }
            Kind::Block(_, stmts) => {
                let last = stmts
                    .iter()
                    .map(|stmt| self.value(&stmt.expr))
                    .fold(None, |_, value| Some(value));
                return last.filter(|_| expr.tail().is_some()).unwrap_or_default();
            }
            Kind::Bool(_) | Kind::Literal(_) => Summary::plain(Timing::Unknown),
            Kind::Constant(written) => Summary {
                sort: self.sort_of_constant(written),
                ..Summary::default()
            },
            Kind::Extent(_) => Summary::plain(self.timing_of_extent(expr).unwrap_or_default()),
            Kind::Neg(_) | Kind::Not(_) | Kind::Binary(..) => {
                let sides = self.inside(expr);
                let compares = matches!(&expr.kind, Kind::Binary(_, operator, ..) if matches!(operator.family(), Family::Comparison));
                Summary {
                    sort: if compares { Sort::Plain } else { sides.sort },
                    ..Summary::plain(sides.timing)
                }
            }
            Kind::Variant(_, inner) | Kind::Try(inner, ..) => Summary {
                timing: self.summary(inner).timing,
                ..Summary::default()
            },
            Kind::Slice(slice) => Summary {
                timing: self.inside(expr).timing,
                ..self.of(&slice.base).part()
            },
            Kind::Closure(closure) => {
                for (binding, ty) in &closure.params {
                    let summary = ty
                        .as_ref()
                        .map(|ty| Summary::of_type(ty, &self.function.header));
                    self.bind(&binding.pattern, &summary.unwrap_or_default().into());
                }
                self.value(&closure.body);
                Summary::default()
            }
            Kind::Logical(..) | Kind::Cast(..) | Kind::Range(..) => {
                Summary::plain(self.inside(expr).timing)
            }
            Kind::Array(_) => self.inside(expr),
            Kind::Repeat(item, length) => {
                let item = self.summary(item);
                if let Length::Computed(length) = length {
                    self.value(length);
                }
                Summary::holding([item])
            }
            Kind::Index(index) => {
                let timing = self.inside(expr).timing;
                let is_tensor = self.tensor(&index.base).is_some();
                Summary {
                    indices: Indices::None,
                    timing: if is_tensor { Timing::RunTime } else { timing },
                    ..self.of(&index.base).part()
                }
            }
            Kind::Call(call) => self.call(expr, call),
            Kind::Let(declaration) => {
                self.declare(declaration);
                Summary::default()
            }
            Kind::If(branch) => self.branch(branch),
            Kind::Match(choice) => self.choice(choice),
            Kind::Labelled(_, body) => self.summary(body),
            Kind::Loop(_, _, body) => Summary {
                timing: Timing::RunTime,
                ..self.summary(body)
            },
            Kind::For(repeat) => {
                let timing = if repeat.is_unrolled {
                    Timing::Unknown
                } else {
                    Timing::RunTime
                };
                let item = Summary {
                    timing,
                    ..self.summary(&repeat.over).part()
                };
                self.bind(&repeat.binding.pattern, &item.into());
                self.value(&repeat.body);
                Summary::default()
            }
            Kind::Mistake(_)
            | Kind::Unreadable(_)
            | Kind::Assign(..)
            | Kind::Update(..)
            | Kind::Places(..)
            | Kind::Blank(_)
            | Kind::Print(_)
            | Kind::Assert(_)
            | Kind::Text(_)
            | Kind::Function(_)
            | Kind::Invoke(..)
            | Kind::While(..)
            | Kind::Jump(_) => {
                self.inside(expr);
                Summary::default()
            }
        };
        summary.into()
    }

    fn numbered(&mut self, parts: &[Expr]) -> Value {
        let fields = parts.iter().enumerate();
        Value::of_fields(
            fields
                .map(|(place, part)| (Member::At(place), self.value(part)))
                .collect(),
        )
    }

    fn sort_of_constant(&self, written: &syn::Expr) -> Sort {
        let syn::Expr::Path(syn::ExprPath { path, .. }) = written else {
            return Sort::Unknown;
        };
        let is_number = path.segments.first().is_some_and(|first| {
            let generic = self.function.header.generic(&first.ident);
            generic
                .is_some_and(|kind| !matches!(kind, GenericKind::OtherType | GenericKind::Closure))
                || names::is_number(&name_of(&first.ident))
        });
        if is_number {
            Sort::Plain
        } else {
            Sort::Unknown
        }
    }

    /// When the extent that `expr` reads is known, if it reads one that the signature names.
    fn timing_of_extent(&self, expr: &Expr) -> Option<Timing> {
        let name = self.dimension(expr)?;
        let is_run_time = match self.function.header.dimension(name) {
            Some(dimension) => dimension.is_fixed == Some(false),
            None => name == "usize",
        };
        Some(if is_run_time {
            Timing::RunTime
        } else {
            Timing::Unknown
        })
    }

    fn call(&mut self, expr: &Expr, call: &Call) -> Summary {
        if let Some(summary) = self.block_call(call) {
            return summary;
        }
        let arguments = self.inside(expr);
        let first = call
            .arguments
            .first()
            .map(|first| self.of(first))
            .unwrap_or_default();
        let mut timing = match call.namesake {
            Some(row) if row.varies == Varies::Never => Timing::Unknown,
            _ => arguments.timing,
        };
        let mut sort = Sort::Unknown;
        match (self.identity(call), call.shared()) {
            (Identity::BuiltIn(row), _) => {
                let gives_items = row.effect != Effect::Layout && row.name != "index";
                sort = if first.sort == Sort::Records && gives_items {
                    Sort::Unknown
                } else {
                    Sort::Plain
                };
                if first.sort.is_memory() && (row.effect == Effect::Reads || row.name == "origin") {
                    timing = Timing::RunTime;
                }
            }
            (Identity::Either(row), _) if row.home == Home::Free => {
                sort = arguments.sort;
                if matches!(row.effect, Effect::Reads | Effect::Waits) {
                    timing = timing.max(Timing::RunTimeIfBuiltIn(expr.id));
                }
            }
            (_, Some(array)) => {
                let item = array
                    .item
                    .as_ref()
                    .map(|item| Sort::of_type(item, &self.function.header));
                sort = item.unwrap_or_default().as_memory();
            }
            _ => {}
        }
        let indices = match call.text.as_str() {
            "index" | "axis" => Indices::MayBe,
            "rev" | "step_by" | "skip" | "take" | "filter" => first.indices,
            _ => Indices::None,
        };
        Summary {
            sort,
            indices,
            timing: self.timing_of_extent(expr).unwrap_or(timing),
        }
    }

    fn branch(&mut self, branch: &If) -> Summary {
        let subject = self.value(&branch.subject);
        if let Some(test) = &branch.test {
            self.bind(&test.pattern, &subject);
        }
        let mut result = self.summary(&branch.then);
        if let Some((_, otherwise)) = &branch.otherwise {
            result = result.or(self.summary(otherwise));
        }
        result.timing = result.timing.max(subject.summary.timing);
        result
    }

    fn choice(&mut self, choice: &Match) -> Summary {
        let mut subject = self.value(&choice.subject);
        // A typed index is matched as a plain number.
        if subject.summary.indices == Indices::MayBe {
            subject.summary.indices = Indices::None;
        }
        let mut result = Summary {
            timing: subject.summary.timing,
            ..Summary::default()
        };
        for arm in &choice.arms {
            self.bind(&arm.test.pattern, &subject);
            if let Some((_, guard)) = &arm.guard {
                result.timing = result.timing.max(self.summary(guard).timing);
            }
            result = result.or(self.summary(&arm.body));
        }
        result
    }
}

fn of_own_type(mut value: Value) -> Value {
    value.summary.sort = Sort::Unknown;
    value
}
