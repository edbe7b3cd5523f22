//! Expressions. As in the syntax tree that lowering reads, a `let` is one too.

use proc_macro2::{Delimiter, Span, TokenStream};
use syn::{Attribute, Ident, Lifetime, Token, Type};

use super::{Binding, ExprId, LabelId, LocalId, Operator, Site};
use crate::intrinsics::Intrinsic;

pub struct Expr {
    pub id: ExprId,
    pub site: Site,
    pub kind: Kind,
}

type Child = Box<Expr>;

/// A `Span` here is that of the expression's brackets, unless it says otherwise.
pub enum Kind {
    /// Something that kernels don't support.
    Mistake(syn::Error),
    /// A body that isn't Rust.
    Unreadable(syn::Error),
    Paren(Span, Child),
    /// An expression that lowering must be able to work out.
    Known(Need, Child),

    Bool(syn::LitBool),
    Literal(Literal),
    /// A path, a `const` block or a `cfg!`, which the host works out.
    Constant(Box<syn::Expr>),
    /// A variable, and all in scope that are spelt like it, innermost last. It is the last of them
    /// unless `macro_rules!` keeps them apart, which only rustc can tell.
    Local(Ident, Vec<LocalId>),
    /// The extent of one of the kernel's dimensions.
    Extent(Ident),

    Neg(Child),
    Not(Child),
    Deref(Token![*], Child),
    Borrow(Token![&], Option<Token![mut]>, Child),
    /// The span is the operator's.
    Binary(Child, Operator, Span, Child),
    /// `&&` or `||`.
    Logical(Child, syn::BinOp, Child),
    Assign(Child, Token![=], Child),
    /// `+=` and the like. The span is the operator's.
    Update(Child, Operator, Span, Child),
    /// Several places on the left of an assignment.
    Places(Delimiter, Vec<Expr>),
    /// `_` on the left of an assignment.
    Blank(Token![_]),
    Cast(Child, Box<Type>),
    Range(Child, syn::RangeLimits, Child),

    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Child, Length),
    Struct(Box<Struct>),
    TupleStruct(Box<syn::Path>, Span, Vec<Expr>),
    /// The variant of this name. It holds a `Struct` or a `TupleStruct`, or `None` as a `Constant`.
    Variant(String, Child),
    Field(Child, Token![.], syn::Member),
    Slice(Box<Slice>),
    Index(Box<Index>),
    Call(Box<Call>),
    Closure(Box<Closure>),
    /// A function that is passed by its name.
    Function(Box<syn::Path>),
    /// A call of a closure, which comes first.
    Invoke(Span, Vec<Expr>),
    /// The span is that of the `?`, and the label that of what it leaves.
    Try(Child, Span, LabelId),
    Print(Print),
    Assert(Box<Assert>),
    /// The message of an `expect`.
    Text(syn::LitStr),

    Let(Box<Let>),
    Block(Span, Vec<Stmt>),
    Labelled(Label, Child),
    If(Box<If>),
    Match(Box<Match>),
    Loop(Label, Token![loop], Child),
    /// The condition, and then the body.
    While(Label, Token![while], Child, Child),
    For(Box<For>),
    Jump(Jump),
}

/// Why an expression must be a constant.
#[derive(Clone, Copy)]
pub enum Need {
    Length,
    Unroll,
}

pub struct Literal {
    pub value: Number,
    /// As a kernel's type.
    pub suffix: Option<Ident>,
    pub span: Span,
    /// The sign before it, which `value` includes.
    pub minus: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(FloatBits),
}

/// A literal, rounded to each type by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatBits {
    pub single: u32,
    pub double: u64,
}

/// The length of an array.
pub enum Length {
    /// rustc works it out: as it was written, and as a `usize`.
    Host(Box<syn::Expr>, TokenStream),
    /// Lowering does.
    Computed(Child),
}

pub struct Struct {
    pub path: syn::Path,
    pub braces: Span,
    pub fields: Vec<(Ident, Expr)>,
    pub rest: Option<Expr>,
}

pub struct Index {
    pub base: Expr,
    pub brackets: Span,
    pub index: Expr,
    /// The index, for advice that repeats it.
    pub written: syn::Expr,
}

pub struct Slice {
    pub base: Expr,
    pub brackets: Span,
    pub ends: [Option<Expr>; 2],
    pub inclusive: bool,
}

pub struct Closure {
    /// All but its body, with the types that kernels have.
    pub head: TokenStream,
    pub label: LabelId,
    pub params: Vec<(Binding, Option<Type>)>,
    /// For a `move` closure, the variables from outside that it uses.
    pub moved: Vec<LocalId>,
    pub body: Expr,
}

/// A fault, unless `condition` holds.
pub struct Assert {
    pub condition: Option<Expr>,
    /// The text around the values.
    pub pieces: Vec<String>,
    /// Each with its text.
    pub values: Vec<(String, Expr)>,
}

pub struct Call {
    pub name: Ident,
    /// The name as text, without `r#`.
    pub text: String,
    pub callee: Callee,
    /// The built-in that is called in this way, by this name. Only rustc knows whether this is that
    /// one or the user's own.
    pub namesake: Option<Intrinsic>,
    pub parens: Span,
    /// A receiver comes first, and a `Shared`'s computed length last.
    pub arguments: Vec<Expr>,
}

pub enum Callee {
    Method(Token![.], Option<syn::AngleBracketedGenericArguments>),
    Path(Box<syn::ExprPath>, Qualifier),
}

/// What stands before a function's name.
pub enum Qualifier {
    /// Nothing, and no variable has the name.
    Bare,
    /// A module, or nothing before a variable's name.
    Module,
    /// `Self`.
    OwnType,
    /// A type of numbers, lines or fragments, to which only a trait can add functions.
    Plain,
    Shared(Box<SharedArray>),
    /// A type parameter.
    Generic,
    OtherType,
}

/// A `Shared` that the body declares.
#[derive(Clone)]
pub struct SharedArray {
    pub span: Span,
    pub text: String,
    pub item: Option<Type>,
    /// Its size as a host constant, if it is one.
    pub bytes: Option<TokenStream>,
    /// Its length, if that is a literal.
    pub literal_len: Option<u32>,
    /// Whether the call's last argument is its length.
    pub is_computed: bool,
}

impl Call {
    pub fn receiver(&self) -> Option<&Expr> {
        self.arguments
            .first()
            .filter(|_| matches!(self.callee, Callee::Method(..)))
    }

    /// The name before the function's own, in its path.
    pub fn owner(&self) -> Option<&Ident> {
        match &self.callee {
            Callee::Path(path, _) => Some(&path.path.segments.iter().nth_back(1)?.ident),
            Callee::Method(..) => None,
        }
    }

    pub fn shared(&self) -> Option<&SharedArray> {
        match &self.callee {
            Callee::Path(_, Qualifier::Shared(array)) => Some(array),
            _ => None,
        }
    }

    /// The arguments between the brackets.
    pub fn listed(&self) -> &[Expr] {
        let skipped = usize::from(self.receiver().is_some());
        let hidden = usize::from(self.shared().is_some_and(|array| array.is_computed));
        &self.arguments[skipped..self.arguments.len() - hidden]
    }

    pub fn turbofish(&self) -> Option<&syn::AngleBracketedGenericArguments> {
        match &self.callee {
            Callee::Method(_, turbofish) => turbofish.as_ref(),
            Callee::Path(..) => None,
        }
    }
}

pub struct Print {
    /// The text around the values.
    pub pieces: Vec<String>,
    pub values: Vec<(Format, Expr)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub width: u16,
    pub precision: Option<u16>,
}

pub struct Let {
    pub keyword: Token![let],
    pub binding: Binding,
    pub annotation: Option<(Token![:], Type)>,
    pub value: Option<Expr>,
    pub otherwise: Option<(Token![else], Expr)>,
}

pub struct Stmt {
    pub lints: Vec<Attribute>,
    pub expr: Expr,
    pub semicolon: Option<Token![;]>,
}

/// Something that can be jumped out of.
pub struct Label {
    pub id: LabelId,
    pub written: Option<syn::Label>,
}

pub struct If {
    pub keyword: Token![if],
    /// Set for `if let`.
    pub test: Option<Binding>,
    pub subject: Expr,
    pub then: Expr,
    pub otherwise: Option<(Token![else], Expr)>,
}

pub struct Match {
    pub keyword: Token![match],
    pub subject: Expr,
    pub braces: Span,
    pub arms: Vec<Arm>,
}

pub struct Arm {
    pub test: Binding,
    pub guard: Option<(Token![if], Expr)>,
    pub arrow: Token![=>],
    pub body: Expr,
}

pub struct For {
    pub label: Label,
    pub keywords: (Token![for], Token![in]),
    pub binding: Binding,
    pub over: Expr,
    pub body: Expr,
    pub is_unrolled: bool,
}

pub struct Jump {
    pub kind: JumpKind,
    pub keyword: Span,
    pub written: Option<Lifetime>,
    pub target: LabelId,
    pub value: Option<Child>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JumpKind {
    Break,
    Continue,
    Return,
}
