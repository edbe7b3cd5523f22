//! Finds what must be uniform for every invocation to reach each barrier.
//!
//! The rules are stated in `tensor-core`'s `passes::uniformity`, and for each built-in in
//! [`crate::intrinsics`]. That pass applies them to the IR, and has the last word. This applies them
//! early, to one function. Only rustc knows which calls wait, and which calls and loads vary by
//! themselves, so the result is a list of questions for it.

mod graph;
mod trace;

use proc_macro2::Span;

use super::{Facts, Mistakes};
use crate::body::tree::{ExprId, Member};

/// How many of a helper's parameters its type can say anything about.
const GUARDS: usize = 8;

/// A place that may wait at a barrier.
#[derive(Clone)]
pub struct Wait {
    pub call: ExprId,
    /// The callee's name.
    pub span: Span,
    /// If set, this stands only for the barriers in the callee that the argument at this place
    /// guards, or this one field of it.
    pub argument: Option<(usize, Option<Member>)>,
}

/// If `wait` does wait, none of `conditions` may vary.
#[derive(Clone)]
pub struct Obligation {
    pub wait: Wait,
    /// Calls and loads.
    pub conditions: Vec<ExprId>,
}

/// The places that one of a helper's parameters guards.
pub enum Guarded {
    Number(Vec<Wait>),
    /// For each field that guards any. Empty for a parameter that guards none.
    Fields(Vec<(Member, Vec<Wait>)>),
}

pub struct Uniformity {
    pub obligations: Vec<Obligation>,
    /// The calls in closures, which must not wait.
    pub enclosed: Vec<Wait>,
    /// The calls that may wait.
    pub calls: Vec<ExprId>,
    /// The calls and loads that a helper's result, and what it was lent, depend on.
    pub results: Vec<ExprId>,
    /// For each of the first [`GUARDS`] parameters. Empty if none guards anything.
    pub guards: Vec<Guarded>,
}

pub fn analyse(facts: &Facts<'_>, mistakes: &Mistakes) -> Uniformity {
    let (graph, results) = trace::trace(facts, mistakes);
    Uniformity {
        obligations: graph.obligations(facts.function.header.context),
        enclosed: graph.enclosed.clone(),
        calls: graph.calls(),
        results: graph.sources(results),
        guards: graph.guards(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::check::check;
    use crate::body::testing::{calls, helper, kernel};
    use crate::body::tree::Function;

    fn names(function: &Function, ids: &[ExprId]) -> Vec<String> {
        let named = calls(function)
            .into_iter()
            .filter(|call| ids.contains(&call.0.id));
        named.map(|call| call.1.text.clone()).collect()
    }

    /// The calls that decide who reaches the call of `wait` in a kernel's body.
    fn deciders(body: &str, wait: &str) -> Vec<String> {
        let function = kernel(body);
        let obligations = check(&function).uniformity.obligations;
        let found = obligations.iter().find(|obligation| {
            obligation.wait.argument.is_none()
                && names(&function, &[obligation.wait.call]) == [wait]
        });
        found
            .map(|found| names(&function, &found.conditions))
            .unwrap_or_default()
    }

    #[test]
    fn a_barrier_depends_on_the_branches_around_it_and_the_exits_before_it() {
        for body in [
            "if a() { barrier(); }",
            "if a() { return; } barrier();",
            "let _ = a() && { barrier(); true };",
            "for _ in 0..a() { barrier(); }",
            "while a() { barrier(); }",
            "loop { barrier(); if a() { break; } }",
            "match n { 0 if a() => {} _ => barrier() }",
        ] {
            assert_eq!(deciders(body, "barrier"), ["a"], "{body}");
        }
    }

    #[test]
    fn invocations_meet_again() {
        for body in [
            "if a() { b(); } barrier();",
            "loop { if a() { break; } } barrier();",
            "for _ in 0..n { barrier(); if a() { continue; } }",
            "for _ in [a(), a()] { barrier(); }",
            "let pair = (a(), n); if pair.1 > 0 { barrier(); }",
        ] {
            assert_eq!(deciders(body, "barrier"), [""; 0], "{body}");
        }
    }

    #[test]
    fn a_variable_depends_on_all_that_is_ever_put_in_it() {
        for body in [
            "let mut v = 0; loop { if v > 0 { barrier(); } v = a(); }",
            "let mut v = 0; if a() { v += 1; } if v > 0 { barrier(); }",
            "let mut v = 0; a(&mut v); if v > 0 { barrier(); }",
            "let mut v = OWN; v.a(); if v.0 > 0 { barrier(); }",
            "let v = loop { if a() { break 1; } }; if v > 0 { barrier(); }",
        ] {
            assert_eq!(deciders(body, "barrier"), ["a"], "{body}");
        }
    }

    #[test]
    fn closures_and_iterators_pass_on_what_they_depend_on() {
        for body in [
            "let f = || a(); if f() { barrier(); }",
            "let f = |v| v; if f(a()) { barrier(); }",
            "let mut v = 0; let mut f = || v += 1; if a() { f(); } if v > 0 { barrier(); }",
            "let mut v = 0; let mut f = |w| v = w; f(a()); if v > 0 { barrier(); }",
            "let Some(_) = a() else { return }; barrier();",
            "for _ in [1, 2][..a()].iter() { barrier(); }",
        ] {
            assert!(
                deciders(body, "barrier").contains(&"a".to_owned()),
                "{body}"
            );
        }
        let body = "for _ in [a(), a()].iter().enumerate() { barrier(); }";
        assert_eq!(deciders(body, "barrier"), [""; 0]);
    }

    #[test]
    fn a_vote_and_a_length_hide_what_they_are_given() {
        assert_eq!(
            deciders("if [a()].len() > 0 { barrier(); }", "barrier"),
            ["len"]
        );
        assert_eq!(
            deciders("if workgroup_any(a()) { barrier(); }", "barrier"),
            ["workgroup_any"]
        );
    }

    #[test]
    fn a_namesake_of_a_built_in_may_wait_unless_its_receiver_is_plain() {
        for name in ["sum", "dot", "line", "len", "max", "load", "write"] {
            assert_eq!(
                deciders(&format!("if a() {{ OWN.{name}(); }}"), name),
                ["a"]
            );
            assert_eq!(
                deciders(&format!("if a() {{ n.{name}(); }}"), name),
                [""; 0]
            );
        }
    }

    #[test]
    fn a_helper_tells_which_parameters_and_fields_guard_a_call() {
        let function = helper(
            "fn f(idle: u32, steps: u32, own: Own) { for _ in 0..steps { a(); } if own.on { b(); } }",
        );
        let guards = check(&function).uniformity.guards;
        let [
            Guarded::Fields(idle),
            Guarded::Number(steps),
            Guarded::Fields(own),
            ..,
        ] = &guards[..]
        else {
            panic!("the wrong parameters guard calls");
        };
        assert!(idle.is_empty());
        assert_eq!(names(&function, &[steps[0].call]), ["a"]);
        assert_eq!(own[0].0, Member::Named("on".to_owned()));
        assert_eq!(names(&function, &[own[0].1[0].call]), ["b"]);
    }

    #[test]
    fn what_a_helper_was_lent_counts_among_its_results() {
        let function = helper("fn f(out: &mut u32) -> u32 { *out = a(); b(); c() }");
        assert_eq!(
            names(&function, &check(&function).uniformity.results),
            ["a", "c"]
        );
    }
}
