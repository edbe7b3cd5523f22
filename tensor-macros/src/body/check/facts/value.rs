//! The facts of one value, and how they combine.

use syn::{GenericArgument, Type};

use crate::body::names;
use crate::body::tree::{ExprId, GenericKind, Header, Member};
use crate::kernel::tensor_type::may_be_a_struct;
use crate::support::{bare_type, mentions, name_of, type_parts};

/// How much is known of a value's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    #[default]
    Unknown,
    /// A number, a line, a range, or a tuple or array of them. Only a trait can add methods to it.
    Plain,
    /// A tensor, a shape or a shared array, whose items are plain.
    Memory,
    /// A tensor whose items may be structs.
    Records,
}

/// Whether a typed index may be in a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Indices {
    #[default]
    None,
    /// As a part of it.
    MayHold,
    /// As the whole, or as a part.
    MayBe,
}

/// When a value is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// Perhaps while the kernel is compiled.
    #[default]
    Unknown,
    /// Not until it runs, unless this call of a function such as `local_id` is of the user's own.
    RunTimeIfBuiltIn(ExprId),
    RunTime,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub sort: Sort,
    pub indices: Indices,
    pub timing: Timing,
}

#[derive(Clone, Default)]
pub struct Value {
    pub summary: Summary,
    /// For a tuple or struct that was written out, the facts of each field.
    pub fields: Vec<(Member, Value)>,
}

impl From<Summary> for Value {
    fn from(summary: Summary) -> Self {
        Self {
            summary,
            fields: Vec::new(),
        }
    }
}

impl Summary {
    pub fn plain(timing: Timing) -> Self {
        Self {
            sort: Sort::Plain,
            indices: Indices::None,
            timing,
        }
    }

    /// A tuple or an array of `parts`.
    pub fn holding(parts: impl IntoIterator<Item = Self>) -> Self {
        parts
            .into_iter()
            .fold(Self::plain(Timing::Unknown), |all, part| Self {
                sort: all.sort.min(part.sort.of_items()),
                indices: all.indices.max(part.indices.min(Indices::MayHold)),
                timing: all.timing.max(part.timing),
            })
    }

    /// One of `self` and `other`, which have one type.
    pub fn or(self, other: Self) -> Self {
        Self {
            sort: self.sort.max(other.sort),
            indices: self.indices.max(other.indices),
            timing: self.timing.max(other.timing),
        }
    }

    /// Any field or item of this.
    pub fn part(self) -> Self {
        Self {
            sort: self.sort.of_items(),
            indices: if self.indices == Indices::None {
                Indices::None
            } else {
                Indices::MayBe
            },
            timing: self.timing,
        }
    }

    /// A parameter of type `ty`.
    pub fn of_type(ty: &Type, header: &Header) -> Self {
        let is_index = |name: &syn::Ident| name == "Idx" || name == "Index";
        let indices = match type_parts(ty) {
            Some((name, _)) if is_index(name) => Indices::MayBe,
            _ if mentions(ty, &is_index) => Indices::MayHold,
            _ => Indices::None,
        };
        Self {
            sort: Sort::of_type(ty, header),
            indices,
            timing: Timing::Unknown,
        }
    }
}

impl Sort {
    pub fn of_type(ty: &Type, header: &Header) -> Self {
        let of = |ty| Self::of_type(ty, header);
        let (name, arguments) = match (bare_type(ty), type_parts(ty)) {
            (Type::Reference(reference), _) => return of(&reference.elem),
            (
                Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }),
                _,
            ) => {
                return of(elem).min(Self::Plain);
            }
            (Type::Tuple(tuple), _) => {
                return tuple
                    .elems
                    .iter()
                    .map(|part| of(part).of_items())
                    .fold(Self::Plain, Self::min);
            }
            (_, Some(parts)) => parts,
            (_, None) => return Self::Unknown,
        };
        // A user's own type may have one of our names, but hardly our generics too.
        match (name_of(name).as_str(), &arguments[..]) {
            ("Line", [_, _]) | ("Idx", [_, ..]) => Self::Plain,
            ("Shared" | "SharedSlice", [GenericArgument::Type(item), ..]) => of(item).as_memory(),
            (text, [GenericArgument::Type(item), _, ..])
                if names::is_tensor(text) || text == "Input" =>
            {
                Self::of_tensor(item, header)
            }
            (text, [])
                if names::is_number(text) || header.generic(name) == Some(GenericKind::Number) =>
            {
                Self::Plain
            }
            _ => Self::Unknown,
        }
    }

    pub fn of_tensor(item: &Type, header: &Header) -> Self {
        if may_be_a_struct(item, &|name| header.generic(name).is_some()) {
            Self::Records
        } else {
            Self::Memory
        }
    }

    pub fn is_memory(self) -> bool {
        self >= Self::Memory
    }

    pub fn of_items(self) -> Self {
        match self {
            Self::Unknown | Self::Records => Self::Unknown,
            Self::Plain | Self::Memory => Self::Plain,
        }
    }

    /// Shared memory whose items are of this sort.
    pub fn as_memory(self) -> Self {
        if self == Self::Unknown {
            self
        } else {
            Self::Memory
        }
    }
}

impl Value {
    /// A tuple or a struct, as it is written out.
    pub fn of_fields(fields: Vec<(Member, Self)>) -> Self {
        let summary = Summary::holding(fields.iter().map(|field| field.1.summary));
        Self { summary, fields }
    }

    pub fn field(&self, member: &Member) -> Self {
        let known = self.fields.iter().find(|field| field.0 == *member);
        known.map_or_else(|| self.summary.part().into(), |field| field.1.clone())
    }
}
