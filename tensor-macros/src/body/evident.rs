//! What the syntax alone tells of a value's type. It only ever picks a better check, so it may miss.

use syn::{BinOp, Expr, Lit, Type, UnOp};

use super::{Translator, names};
use crate::support::{bare, generic_arguments, name_of, spell, type_parts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evident {
    /// Made of literals without suffixes, so only its use can give it a type.
    Literal,
    /// Made of those, and of variables that hold them.
    Inferred,
    Line,
    /// A number of a type that is only for storage.
    Stored,
    /// A `Shared` of numbers that have atomics.
    Counters,
}

impl Evident {
    pub fn of_type(ty: &Type) -> Option<Self> {
        match type_parts(ty)? {
            (name, arguments) if name == "Line" && arguments.len() == 2 => Some(Self::Line),
            (name, _) => names::is_stored(&name_of(name)).then_some(Self::Stored),
        }
    }

    /// What is evident of a variable that holds this.
    pub fn held(self) -> Self {
        if self == Self::Literal {
            Self::Inferred
        } else {
            self
        }
    }
}

impl Translator<'_> {
    pub(super) fn evident(&self, expr: &Expr) -> Option<Evident> {
        match bare(expr) {
            Expr::Lit(syn::ExprLit {
                lit: literal @ (Lit::Int(_) | Lit::Float(_)),
                ..
            }) => literal.suffix().is_empty().then_some(Evident::Literal),
            Expr::Path(_) => self.variable(expr)?.evident,
            Expr::Unary(syn::ExprUnary {
                op: UnOp::Neg(_) | UnOp::Not(_),
                expr,
                ..
            }) => self.evident(expr),
            Expr::Binary(binary) => self.evident_result(binary),
            Expr::Index(index) => self.tensor(&index.expr)?.1.item,
            Expr::MethodCall(call) => {
                match (name_of(&call.method).as_str(), self.tensor(&call.receiver)) {
                    ("read" | "get_or", Some((_, tensor))) => tensor.item,
                    ("line" | "line_along", Some(_)) => Some(Evident::Line),
                    (name, _) if names::is_from_std(name) || name == "cast" => self
                        .evident(&call.receiver)
                        .filter(|receiver| *receiver == Evident::Line),
                    _ => None,
                }
            }
            Expr::Call(call) => {
                let Expr::Path(callee) = bare(&call.func) else {
                    return None;
                };
                let shared = callee
                    .path
                    .segments
                    .iter()
                    .find(|segment| segment.ident == "Shared")?;
                let item = spell(generic_arguments(&shared.arguments).first()?);
                ["f32", "i32", "u32"]
                    .contains(&item.as_str())
                    .then_some(Evident::Counters)
            }
            _ => None,
        }
    }

    fn evident_result(&self, binary: &syn::ExprBinary) -> Option<Evident> {
        use Evident::{Inferred, Line, Literal};
        match binary.op {
            BinOp::Shl(_) | BinOp::Shr(_) => self.evident(&binary.left),
            BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) => {
                match (self.evident(&binary.left), self.evident(&binary.right)) {
                    (Some(Line), _) | (_, Some(Line)) => Some(Line),
                    (Some(Literal), Some(Literal)) => Some(Literal),
                    (Some(Literal | Inferred), Some(Literal | Inferred)) => Some(Inferred),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
