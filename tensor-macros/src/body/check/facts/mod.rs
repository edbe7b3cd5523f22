//! What the syntax alone tells of each expression and variable.

mod blocks;
mod evident;
mod gather;
mod value;
mod variables;

pub use evident::Evident;
pub use gather::gather;
pub use value::{Indices, Sort, Summary, Timing};

use syn::Ident;

use crate::body::names;
use crate::body::tree::{Call, Callee, Expr, Function, Kind, LocalId, Qualifier, TensorFacts};
use crate::intrinsics::Intrinsic;
use crate::support::{const_argument, integer};
use value::Value;

pub struct Facts<'f> {
    pub function: &'f Function,
    exprs: Vec<Summary>,
    variables: Vec<Variable>,
}

#[derive(Clone, Default)]
struct Variable {
    value: Value,
    /// The call that it is the result of, if that gives a number for each axis.
    per_axis: Option<String>,
    settled: Option<Settled>,
    evident: Option<Evident>,
}

/// A value that exists only while a body is lowered, so that a variable can't be given another.
#[derive(Clone, Copy)]
pub enum Settled {
    Reference,
    Range,
}

/// What a call calls.
#[derive(Clone, Copy)]
pub enum Identity {
    /// No built-in that the table knows by this name.
    Other,
    /// This built-in, or a function of the user's that may do anything.
    Either(Intrinsic),
    /// This built-in, or at most a trait method, which never waits at a barrier.
    BuiltIn(Intrinsic),
}

impl<'f> Facts<'f> {
    pub fn of(&self, expr: &Expr) -> Summary {
        self.exprs[expr.id]
    }

    pub fn of_variable(&self, local: LocalId) -> Summary {
        self.variables[local].value.summary
    }

    pub fn identity(&self, call: &Call) -> Identity {
        let is_certain = match &call.callee {
            Callee::Method(..) => call
                .receiver()
                .is_some_and(|receiver| self.of(receiver).sort != Sort::Unknown),
            Callee::Path(_, qualifier) => matches!(qualifier, Qualifier::Plain),
        };
        match call.namesake {
            None => Identity::Other,
            Some(row) if is_certain => Identity::BuiltIn(row),
            Some(row) => Identity::Either(row),
        }
    }

    /// The kernel's tensor or shape parameter that an expression consists of.
    pub fn tensor(&self, expr: &Expr) -> Option<(&'f Ident, &'f TensorFacts)> {
        let local = &self.function.locals[expr.variable()?];
        Some((&local.name, local.tensor.as_ref()?))
    }

    /// The text of `expr`, if it is a call such as `y.index()` that gives a number for each axis.
    pub fn per_axis_call(&self, expr: &Expr) -> Option<(String, &'f TensorFacts)> {
        let (call, receiver) = expr.method_call()?;
        let (name, tensor) = self.tensor(receiver)?;
        names::is_per_axis(&call.text).then(|| (format!("{name}.{}()", call.name), tensor))
    }

    /// As [`Self::per_axis_call`], or for a variable that holds the result.
    pub fn per_axis(&self, expr: &Expr) -> Option<String> {
        match expr.variable() {
            Some(local) => self.variables[local].per_axis.clone(),
            None => self.per_axis_call(expr).map(|call| call.0),
        }
    }

    /// What `expr` evidently is, if a variable that holds it can't be reassigned.
    pub fn settled(&self, expr: &Expr) -> Option<Settled> {
        match &expr.bare().kind {
            Kind::Borrow(..) => Some(Settled::Reference),
            Kind::Range(..) => Some(Settled::Range),
            // It may be any of its namesakes.
            Kind::Local(_, namesakes) => namesakes
                .iter()
                .try_fold(None, |_, &local| self.variables[local].settled.map(Some))?,
            _ => None,
        }
    }

    /// The dimension whose extent `expr` itself reads, as `N` and `x.axis::<0>()` do.
    pub fn dimension<'e>(&self, expr: &'e Expr) -> Option<&'e Ident>
    where
        'f: 'e,
    {
        let call = match &expr.kind {
            Kind::Extent(name) => return Some(name),
            Kind::Call(call) if call.text == "axis" || call.text == "extent" => call,
            _ => return None,
        };
        let dims = self.tensor(call.receiver()?)?.1.dims.as_ref()?;
        let axis = integer(&const_argument(call.turbofish()?.args.first()?)?)?;
        let axis = if axis < 0 {
            axis + dims.len() as i64
        } else {
            axis
        };
        dims.get(usize::try_from(axis).ok()?)?.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::testing::{calls, helper, kernel};

    /// The facts of the value that `function` ends in.
    fn last(function: &Function) -> Summary {
        gather(function).of(function.body.tail().unwrap())
    }

    #[test]
    fn only_what_surely_waits_for_the_launch_is_run_time() {
        for body in [
            "n + 1",
            "N",
            "x[0]",
            "x.extent::<0>()",
            "y.origin()",
            "let mut a = 1; a",
            "(1, n).1",
        ] {
            assert_eq!(last(&kernel(body)).timing, Timing::RunTime, "{body}");
        }
        for body in [
            "LEN * 2",
            "(1, n).0",
            "[n, n].len()",
            "index(3)",
            "Table.load(1)",
            "Table::line(1)",
        ] {
            assert_eq!(last(&kernel(body)).timing, Timing::Unknown, "{body}");
        }
    }

    #[test]
    fn an_id_is_run_time_only_if_it_is_the_built_in() {
        let function = kernel("let id = local_id(); id + 1");
        assert_eq!(
            last(&function).timing,
            Timing::RunTimeIfBuiltIn(calls(&function)[0].0.id)
        );
    }

    #[test]
    fn a_typed_index_is_followed_into_and_out_of_structs() {
        let indices = |body: &str| last(&kernel(&format!("let (i,) = y.index(); {body}"))).indices;
        assert_eq!(indices("i"), Indices::MayBe);
        assert_eq!(indices("At { i, n }"), Indices::MayHold);
        assert_eq!(indices("At { i, n }.i"), Indices::MayBe);
        assert_eq!(indices("At { i, n }.n"), Indices::None);
        assert_eq!(indices("let mut at = At { i, n }; at.n"), Indices::MayBe);
        assert_eq!(indices("i + 1"), Indices::None);
    }

    #[test]
    fn a_call_is_surely_a_built_in_only_on_a_type_that_users_cannot_add_to() {
        let is_built_in = |call: &str| {
            let params = "f: F, t: T, line: Line<f32, 4>, own: Line, s: &SharedSlice<f32>, \
                x: &Tensor<F, (N,)>, bodies: &Tensor<Body, (N,)>";
            let function = helper(&format!("fn f<F: Float, T>({params}) {{ {call} }}"));
            let identity = gather(&function).identity(calls(&function).last().unwrap().1);
            matches!(identity, Identity::BuiltIn(_))
        };
        for call in [
            "f.max(f)",
            "line.sum()",
            "s.load(0)",
            "s[0].exp().ln()",
            "(f + f).abs()",
            "x[0].abs()",
            "F::from_f32(1.0)",
        ] {
            assert!(is_built_in(call), "{call}");
        }
        for call in [
            "t.max(t)",
            "(t + t).abs()",
            "bodies[0].abs()",
            "bodies.get_or(0, t).abs()",
            "own.sum()",
            "made().dot(line)",
            "own.0.len()",
            "Own::max(f, f)",
            "barrier()",
        ] {
            assert!(!is_built_in(call), "{call}");
        }
    }
}
