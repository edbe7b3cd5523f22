//! The symbolic values that expressions evaluate to.

use super::loops::Steps;
use super::{Flow, Lowering, Place};
use crate::element::ElementType;
use crate::ir::{FragmentRole, Type, Value};
use crate::lang::syntax::Member;
use crate::lang::value::{Form, TooLarge};

/// A register, and the Rust type that it holds.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub value: Value,
    pub element: ElementType,
}

#[derive(Clone)]
pub enum Val {
    Scalar(Scalar),
    Line(Vec<Scalar>),
    /// The hardware's fragments that make up one of ours, row by row.
    Fragment(FragmentRole, Vec<Value>),
    Tuple(Vec<Val>),
    Array(Vec<Val>),
    /// Fields are sorted by name.
    Struct(Vec<(&'static str, Val)>),
    Steps(Steps),
    /// A reference, or a `Shared`.
    Ref(Box<Place>),
    /// A tensor or shape parameter, by its place in `Lowering::indexed`.
    Indexed(usize),
}

impl Scalar {
    pub fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }
}

impl Val {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn u32(value: Value) -> Self {
        Self::Scalar(Scalar {
            value,
            element: ElementType::U32,
        })
    }

    pub fn bool(value: Value) -> Self {
        Self::Scalar(Scalar {
            value,
            element: ElementType::Bool,
        })
    }

    /// A line of `lanes`, or their only one as a scalar.
    pub fn item(lanes: Vec<Scalar>, is_line: bool) -> Self {
        if is_line {
            Self::Line(lanes)
        } else {
            Self::Scalar(lanes[0])
        }
    }

    pub fn record(mut fields: Vec<(&'static str, Val)>) -> Self {
        fields.sort_by_key(|field| field.0);
        Self::Struct(fields)
    }

    /// The lanes of a scalar or a line.
    pub fn lanes(&self) -> Option<&[Scalar]> {
        match self {
            Self::Scalar(scalar) => Some(std::slice::from_ref(scalar)),
            Self::Line(lanes) => Some(lanes),
            _ => None,
        }
    }

    /// The values directly inside an aggregate.
    pub fn parts(&self) -> Vec<&Val> {
        match self {
            Self::Tuple(parts) | Self::Array(parts) => parts.iter().collect(),
            Self::Struct(fields) => fields.iter().map(|field| &field.1).collect(),
            _ => Vec::new(),
        }
    }

    /// The length of the longest array in this, with nested arrays laid out flat; 1 if there is none.
    pub fn items(&self) -> u64 {
        let inner = self.parts().into_iter().map(Self::items);
        if let Self::Array(_) = self {
            inner.sum()
        } else {
            inner.max().unwrap_or(1)
        }
    }

    /// Whether this, or anything inside it, satisfies `test`.
    pub fn contains(&self, test: &impl Fn(&Val) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.contains(test))
    }
}

/// The place of `member` among `count` parts that have `names`, if they are a struct's.
pub fn position(
    member: Member,
    mut names: impl Iterator<Item = &'static str>,
    count: usize,
) -> Option<usize> {
    match member {
        Member::Named(name) => names.position(|field| field == name),
        Member::At(place) => (place < count).then_some(place),
        Member::FromEnd(place) => count.checked_sub(place),
    }
}

impl Lowering {
    pub fn scalar(&self, val: &Val) -> Flow<Scalar> {
        match val {
            Val::Scalar(scalar) => Ok(*scalar),
            _ => self.unsupported("this where a single number is needed"),
        }
    }

    pub fn lanes<'a>(&self, val: &'a Val) -> Flow<&'a [Scalar]> {
        val.lanes().map_or_else(
            || self.unsupported("this where a number or a line is needed"),
            Ok,
        )
    }

    /// Builds a value of `form`, taking each scalar from `next`.
    pub fn assemble(
        &mut self,
        form: &Form,
        next: &mut impl FnMut(&mut Self, ElementType) -> Value,
    ) -> Val {
        match form {
            Form::Scalar(element) => Val::Scalar(Scalar {
                value: next(self, *element),
                element: *element,
            }),
            Form::Line(element, lanes) => Val::Line(
                (0..*lanes)
                    .map(|_| Scalar {
                        value: next(self, *element),
                        element: *element,
                    })
                    .collect(),
            ),
            Form::Tuple(parts) => {
                Val::Tuple(parts.iter().map(|part| self.assemble(part, next)).collect())
            }
            Form::Array(item, len) => {
                Val::Array((0..*len).map(|_| self.assemble(item, next)).collect())
            }
            Form::Struct(fields) => Val::record(
                fields
                    .iter()
                    .map(|(name, field)| (*name, self.assemble(field, next)))
                    .collect(),
            ),
        }
    }

    /// The macros check a line size that is a literal. One from a constant is known only here.
    pub fn check_line_size(&self, lanes: usize) -> Flow<()> {
        match lanes {
            1 | 2 | 4 | 8 => Ok(()),
            _ => self.fail(
                format!("line size {lanes} is not supported"),
                "use 1, 2, 4 or 8",
            ),
        }
    }

    pub fn check_form(&self, form: &Form) -> Flow<()> {
        match *form {
            Form::Line(_, lanes) => self.check_line_size(lanes),
            Form::Array(_, len) if u32::try_from(len).is_err() => self.fail(
                format!("an array of {len} items is too long"),
                "keep large data in a tensor",
            ),
            _ => Ok(()),
        }
    }

    pub fn zeros(&mut self, form: &Form) -> Val {
        self.assemble(form, &mut |this, element| {
            this.ir.constant(Type::of(element), 0)
        })
    }

    /// One of the current function's constants.
    pub fn constant(&mut self, index: u32) -> Flow {
        let constant = &self.frame.body.constants[index as usize];
        if let Some(problem) = constant.problem() {
            return self.fail(problem, TooLarge::FIX);
        }
        let (form, mut words) = (constant.form.clone(), constant.words.clone().into_iter());
        Ok(self.assemble(&form, &mut |this, element| {
            this.ir
                .constant(Type::of(element), words.next().unwrap_or(0))
        }))
    }

    /// Applies `function` to each lane of the operands. Scalars among lines serve every lane.
    pub fn lane_by_lane(
        &mut self,
        operands: &[Val],
        mut function: impl FnMut(&mut Self, &[Scalar]) -> Flow<Scalar>,
    ) -> Flow {
        let rows = operands
            .iter()
            .map(|operand| self.lanes(operand))
            .collect::<Flow<Vec<_>>>()?;
        let width = rows.iter().map(|row| row.len()).max().unwrap_or(1);
        let mut lanes = Vec::with_capacity(width);
        for lane in 0..width {
            let column: smallvec::SmallVec<[Scalar; 3]> =
                rows.iter().map(|row| row[lane % row.len()]).collect();
            lanes.push(function(self, &column)?);
        }
        Ok(Val::item(
            lanes,
            operands
                .iter()
                .any(|operand| matches!(operand, Val::Line(_))),
        ))
    }
}
