//! Finds the mistakes that the macro can explain better than rustc.
//!
//! It goes from the outside in, and doesn't look inside an expression that is a mistake.

mod blocks;
mod calls;
mod places;
mod tensors;

use std::collections::HashMap;

use super::facts::{Facts, Identity, Timing};
use crate::body::tree::{Expr, ExprId, Kind, Need, Site};

#[derive(Default)]
pub struct Mistakes {
    /// The error that takes the place of each such expression.
    pub certain: HashMap<ExprId, syn::Error>,
    /// What rustc must look into at each such expression, and what to say if it is so.
    pub suspected: HashMap<ExprId, (Suspicion, String)>,
}

/// Something that is a mistake only if a callee is the built-in of its name.
#[derive(Clone, Copy)]
pub enum Suspicion {
    /// A constant is needed at this site, and it depends on this call.
    RunTime(ExprId, Site),
    /// This method call may be one on an iterator.
    Adaptor,
}

struct Finder<'a> {
    facts: &'a Facts<'a>,
    found: Mistakes,
}

type Verdict = Result<(), syn::Error>;

pub fn find(facts: &Facts<'_>) -> Mistakes {
    let function = facts.function;
    let mut finder = Finder {
        facts,
        found: Mistakes::default(),
    };
    if let Some(tail) = function.body.tail()
        && function.header.context.is_kernel()
        && finder.is_only_a_value(tail)
    {
        // rustc would suggest dropping it with a semicolon.
        let message =
            "a kernel returns nothing; write this value to an output, as in `y.write(value);`";
        finder.record(tail, Err(tail.site.error(message)));
    }
    for (_, relation) in &function.relations {
        finder.visit(relation);
    }
    finder.visit(&function.body);
    finder.found
}

impl Finder<'_> {
    fn visit(&mut self, expr: &Expr) {
        if self.found.certain.contains_key(&expr.id) {
            return;
        }
        match self.examine(expr) {
            Ok(()) => expr
                .children()
                .into_iter()
                .for_each(|child| self.visit(child)),
            mistake => self.record(expr, mistake),
        }
    }

    fn record(&mut self, expr: &Expr, verdict: Verdict) {
        self.found
            .certain
            .extend(verdict.err().map(|error| (expr.id, error)));
    }

    /// Judges `expr` itself, and records the mistakes that it shows in its parts.
    fn examine(&mut self, expr: &Expr) -> Verdict {
        match &expr.kind {
            Kind::Neg(operand) | Kind::Not(operand) => self.record(operand, self.operand(operand)),
            Kind::Cast(operand, _) => self.operand(operand)?,
            Kind::Binary(left, _, _, right) => {
                self.operand(left).and_then(|()| self.operand(right))?
            }
            Kind::Update(place, _, _, value) => {
                self.single_number(place)?;
                self.operand(value)?;
                self.target(place);
            }
            Kind::Assign(place, ..) => self.target(place),
            Kind::Index(index) => {
                self.not_a_block_output(expr, &index.base)?;
                self.tensor_index(expr, index)?
            }
            Kind::Slice(slice) => {
                if let Some((name, tensor)) = self.facts.tensor(&slice.base)
                    && !tensor.may_be_vector()
                {
                    let message = format!(
                        "only an input of one axis can be sliced; go through the indices, as in `(a..b).map(|i| {name}[..])`"
                    );
                    return Err(expr.site.error(message));
                }
            }
            Kind::Call(call) => {
                self.block_call(call)?;
                self.call(expr, call)?
            }
            Kind::Known(need, _) => self.constant(expr, expr, expr.site, need.message())?,
            Kind::If(branch) => self.choice(expr, &branch.subject, branch.then.tail())?,
            Kind::Match(choice) => self.choice(
                expr,
                &choice.subject,
                choice.arms.first().map(|arm| &arm.body),
            )?,
            Kind::For(repeat) => {
                if let Some((name, _)) = self.facts.tensor(&repeat.over) {
                    let message =
                        format!("loop over a tensor's axis, as in `for i in {name}.axis::<0>()`");
                    return Err(repeat.over.site.error(message));
                }
            }
            Kind::Let(declaration) => {
                if let Some(value) = &declaration.value {
                    self.record(value, self.destructured_index(declaration, value));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether an expression evidently does nothing but give a value.
    fn is_only_a_value(&self, expr: &Expr) -> bool {
        match &expr.bare().kind {
            Kind::Call(call) => {
                call.receiver().is_some()
                    && matches!(self.facts.identity(call), Identity::BuiltIn(row) if row.is_from_std())
            }
            Kind::Bool(_)
            | Kind::Literal(_)
            | Kind::Constant(_)
            | Kind::Local(..)
            | Kind::Extent(_)
            | Kind::Neg(_)
            | Kind::Not(_)
            | Kind::Deref(..)
            | Kind::Binary(..)
            | Kind::Logical(..)
            | Kind::Cast(..)
            | Kind::Field(..)
            | Kind::Index(_) => true,
            _ => false,
        }
    }

    /// `whole` is a mistake at `site`, unless `value` may be a constant.
    fn constant(&mut self, whole: &Expr, value: &Expr, site: Site, message: &str) -> Verdict {
        match self.facts.of(value).timing {
            Timing::RunTime => return Err(site.error(message)),
            Timing::RunTimeIfBuiltIn(call) => {
                self.suspect(whole, Suspicion::RunTime(call, site), message)
            }
            Timing::Unknown => {}
        }
        Ok(())
    }

    fn suspect(&mut self, expr: &Expr, suspicion: Suspicion, message: &str) {
        self.found
            .suspected
            .insert(expr.id, (suspicion, message.to_owned()));
    }

    /// A branch's value must be plain data, if the choice is made on the device.
    fn choice(&mut self, whole: &Expr, subject: &Expr, first: Option<&Expr>) -> Verdict {
        let is_reference = |value: &&Expr| match &value.bare().kind {
            Kind::Borrow(_, _, inner) => self.facts.tensor(inner).is_some(),
            _ => self.facts.tensor(value).is_some(),
        };
        let message =
            "kernels can't choose between tensors at run time; read the value in each branch";
        match first.filter(is_reference) {
            Some(reference) => self.constant(whole, subject, reference.site, message),
            None => Ok(()),
        }
    }
}

impl Need {
    fn message(self) -> &'static str {
        match self {
            Self::Length => {
                "this length is not a constant; compute it from literals, const parameters and fixed dimensions"
            }
            Self::Unroll => {
                "`#[unroll]` needs bounds that are constant: literals, const parameters, or dimensions that are fixed \
                 or bounded by `FixedDim`. Remove `#[unroll]` to keep the loop"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::body::check::check;
    use crate::body::testing::kernel;

    /// How many mistakes are certain in a kernel's body, and how many suspected.
    fn count(body: &str) -> (usize, usize) {
        let mistakes = check(&kernel(body)).mistakes;
        (mistakes.certain.len(), mistakes.suspected.len())
    }

    #[test]
    fn each_independent_mistake_is_found_once() {
        assert_eq!(count("y[0] = x[0] + n as f32;"), (0, 0));
        assert_eq!(count("x[0] = 1.0; y[0] = x * x;"), (2, 0));
        assert_eq!(count("y[0] = x[(x + 1, -x)];"), (1, 0));
    }

    #[test]
    fn a_name_alone_never_makes_a_mistake_certain() {
        for (certain, suspected, allowed) in [
            (
                "#[unroll] for _ in 0..y.origin().0 {}",
                "#[unroll] for _ in 0..lane_id() {}",
                "#[unroll] for _ in 0..OWN.origin() {}",
            ),
            (
                "if n > 0 { x } else { x };",
                "if local_id() > 0 { x } else { x };",
                "if load(1) { x } else { x };",
            ),
            ("(0..n).rev().fuse();", "OWN.rev().fuse();", "OWN.fuse();"),
        ] {
            assert_eq!(
                [certain, suspected, allowed].map(count),
                [(1, 0), (0, 1), (0, 0)],
                "{certain}"
            );
        }
        for (certain, allowed) in [
            ("x.line::<3>(0);", "OWN.line::<3>(0);"),
            ("x[0].max(1.0)", "OWN.max(1.0)"),
        ] {
            assert_eq!([certain, allowed].map(count), [(1, 0), (0, 0)], "{certain}");
        }
    }
}
