//! A body's syntax tree, as the macros write it down. rustc has checked what it describes.

#![allow(missing_docs, reason = "hidden, and the names are Rust's own")]

mod reader;

pub use reader::Reader;

use crate::ir::Format;
use reader::{Read, readable};

/// An index into `Body::findings`.
pub type ProbeId = u32;
/// Numbers a function's variables.
pub type LocalId = u32;
/// Numbers a function's loops and labelled blocks. The function itself is 0.
pub type LabelId = u32;

type Child = &'static Expr;

readable! {
    pub struct Function {
        pub file: &'static str,
        pub line: u32,
        pub locals: u32,
        pub params: &'static [Pattern],
        /// Whether the first parameter is `&self` or `&mut self`.
        pub borrows_self: bool,
        /// A kernel's relations, with their text.
        pub requires: &'static [(&'static str, Expr)],
        pub body: Expr,
    }

    /// A literal, rounded to each type by itself.
    #[derive(Clone, Copy)]
    pub struct FloatBits {
        pub single: u32,
        pub double: u64,
    }

    pub enum Expr {
        /// Marks the line that the inner expression is on.
        At(u32, Child),
        Float(FloatBits, ProbeId),
        /// Wrapped, if only a `u64` holds it.
        Int(i64, ProbeId),
        Bool(bool),
        /// An index into `Body::constants`.
        Constant(u32),
        Local(LocalId),
        /// The extent of one of the kernel's dimensions.
        Dimension(&'static str),
        Neg(Child),
        Not(Child),
        Deref(Child),
        Borrow(Child),
        Binary(Operator, Child, Child),
        And(Child, Child),
        Or(Child, Child),
        Assign(Option<Operator>, Child, Child),
        Cast(Child, ProbeId),
        Tuple(&'static [Expr]),
        Array(&'static [Expr]),
        Repeat(Child, Child),
        Struct(&'static [(&'static str, Expr)], Option<Child>),
        Field(Child, Member),
        Index(Child, Child),
        Range {
            start: Child,
            end: Child,
            inclusive: bool,
        },
        Call {
            probe: ProbeId,
            name: &'static str,
            method: bool,
            args: &'static [Expr],
        },
        /// An operator or an index, which the probe may find that the user implements.
        Overloaded(ProbeId, Child),
        /// A variant of an enum, with a tuple or a struct of its fields.
        Variant(&'static str, Child),
        /// `base[start..end]`.
        Slice {
            base: Child,
            ends: [Option<Child>; 2],
            inclusive: bool,
        },
        Closure(&'static Closure),
        /// The body of a closure that passes its arguments on to the function of this name.
        Function(ProbeId, &'static str),
        /// What a `for` loop goes over, which the probe may find to be an iterator of the user's.
        Iterable(ProbeId, Child),
        /// A call of a closure.
        Invoke(Child, &'static [Expr]),
        /// `?`, with the function or closure that it leaves.
        Try(LabelId, Child),
        /// A fault, unless the condition holds. The arguments, each with its text, go between the pieces.
        Assert(
            Option<Child>,
            &'static [&'static str],
            &'static [(&'static str, Expr)],
        ),
        /// The message of an `expect`.
        Text(&'static str),
        Let(Pattern, Option<Child>),
        LetElse(Pattern, Child, Child),
        /// Has the value of its last expression.
        Block(&'static [Expr]),
        If(Child, Child, Child),
        Match(Child, &'static [Arm]),
        Labelled(LabelId, Child),
        Loop(LabelId, Child),
        For {
            label: LabelId,
            pattern: Pattern,
            over: Child,
            body: Child,
            unroll: bool,
        },
        Break(LabelId, Child),
        Continue(LabelId),
        /// The arguments go between the pieces, each in its format.
        Print(&'static [&'static str], &'static [Format], &'static [Expr]),
    }

    pub struct Closure {
        pub label: LabelId,
        pub params: &'static [Pattern],
        /// The variables that it takes with `move`.
        pub moved: &'static [LocalId],
        pub body: Expr,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Operator {
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        BitAnd,
        BitOr,
        BitXor,
        Shl,
        Shr,
        Eq,
        Ne,
        Lt,
        Le,
        Gt,
        Ge,
    }

    #[derive(Clone, Copy)]
    pub enum Member {
        Named(&'static str),
        /// A place in a tuple or array.
        At(usize),
        /// A place counted from the end, after `..` in a pattern. The last is 1.
        FromEnd(usize),
        /// What `..` stands for, with this many items before it and after it.
        Between(usize, usize),
        /// The number of items.
        Length,
    }

    pub struct Arm {
        pub pattern: Pattern,
        pub guard: Expr,
        pub body: Expr,
    }

    pub enum Pattern {
        Any,
        Bind {
            local: LocalId,
            name: &'static str,
            mutable: bool,
            by_reference: bool,
            // Whether it is ever assigned as a whole.
            reassigned: bool,
        },
        /// All of these match, as in `x @ 1..=5`.
        All(&'static [Pattern]),
        /// Each alternative binds these variables.
        Either(&'static [Pattern], &'static [LocalId]),
        /// The fields of the variant of this name, or of a struct.
        Named(&'static str, &'static Pattern),
        Parts(&'static [(Member, Pattern)]),
        Deref(&'static Pattern),
        /// The value stands in this relation to the bound.
        Compare(Operator, Bound),
    }

    /// What a pattern compares with. A literal takes the type of the value matched.
    pub enum Bound {
        Int(i64),
        Float(FloatBits),
        Constant(u32),
    }
}
