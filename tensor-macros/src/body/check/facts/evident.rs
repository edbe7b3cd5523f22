//! What the syntax alone tells of a value's type. It only ever picks a better check, so it may miss.

use syn::Type;

use super::Facts;
use crate::body::tree::{Call, Expr, Family, Kind, Operator, TensorFacts};
use crate::support::{type_ident, type_parts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evident {
    /// Made of literals without suffixes, so only its use can give it a type.
    Literal,
    /// Made of those, and of variables that hold them.
    Inferred,
    Line,
    /// A `Shared` of numbers that have atomics.
    Counters,
}

impl Evident {
    pub fn of_type(ty: &Type) -> Option<Self> {
        match type_parts(ty)? {
            (name, arguments) if name == "Line" && arguments.len() == 2 => Some(Self::Line),
            _ => None,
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

impl TensorFacts {
    fn evident_item(&self) -> Option<Evident> {
        Evident::of_type(self.item.as_ref()?)
    }

    pub fn has_lines(&self) -> bool {
        self.evident_item() == Some(Evident::Line)
    }
}

impl Facts<'_> {
    pub fn evident(&self, expr: &Expr) -> Option<Evident> {
        match &expr.bare().kind {
            Kind::Literal(literal) => literal.suffix.is_none().then_some(Evident::Literal),
            Kind::Local(..) => self.variables[expr.variable()?].evident,
            Kind::Neg(inner) | Kind::Not(inner) => self.evident(inner),
            Kind::Binary(left, operator, _, right) => {
                self.evident_operation(left, *operator, right)
            }
            Kind::Index(index) => self.tensor(&index.base)?.1.evident_item(),
            Kind::Call(call) => self.evident_result(call),
            _ => None,
        }
    }

    fn evident_operation(&self, left: &Expr, operator: Operator, right: &Expr) -> Option<Evident> {
        use Evident::{Inferred, Line, Literal};
        match operator.family() {
            Family::Shift => self.evident(left),
            Family::Arithmetic => match (self.evident(left), self.evident(right)) {
                (Some(Line), _) | (_, Some(Line)) => Some(Line),
                (Some(Literal), Some(Literal)) => Some(Literal),
                (Some(Literal | Inferred), Some(Literal | Inferred)) => Some(Inferred),
                _ => None,
            },
            Family::Bitwise | Family::Comparison => None,
        }
    }

    fn evident_result(&self, call: &Call) -> Option<Evident> {
        let Some(receiver) = call.receiver() else {
            let item = type_ident(call.shared()?.item.as_ref()?)?;
            let has_atomics = ["f32", "i32", "u32", "i64", "u64"]
                .iter()
                .any(|name| item == name);
            return has_atomics.then_some(Evident::Counters);
        };
        match (call.text.as_str(), self.tensor(receiver)) {
            ("read" | "get_or", Some((_, tensor))) => tensor.evident_item(),
            ("line" | "line_along", Some(_)) => Some(Evident::Line),
            (name, _) if name == "cast" || call.namesake?.is_from_std() => self
                .evident(receiver)
                .filter(|receiver| *receiver == Evident::Line),
            _ => None,
        }
    }
}
