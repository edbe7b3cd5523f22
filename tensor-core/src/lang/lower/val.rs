//! The symbolic values that expressions evaluate to.

use std::rc::Rc;

use super::blocks::Bundle;
use super::closures::Closure;
use super::ranges::Steps;
use super::streams::Stream;
use super::{Flow, Lowering, Place};
use crate::element::ElementType;
use crate::ir::{BinaryOp, FragmentRole, Type, Value};
use crate::lang::constants::Constant;
use crate::lang::syntax::Member;
use crate::lang::value::Form;
use crate::lang::variants::tag_mask;

#[derive(Clone)]
pub enum Val {
    /// A number, a `bool` or a line.
    Item(Value),
    /// The hardware's fragments that make up one of ours, row by row.
    Fragment(FragmentRole, Vec<Value>),
    /// A span or a block.
    Bundle(Bundle, Vec<Value>),
    Tuple(Vec<Val>),
    Array(Rc<[Val]>),
    /// Fields are sorted by name.
    Struct(Vec<(&'static str, Val)>),
    Steps(Steps),
    /// Any other iterator.
    Stream(Rc<Stream>),
    Closure(Rc<Closure>),
    /// A reference, or a `Shared`.
    Ref(Box<Place>),
    /// A tensor or shape parameter, by its place in `Lowering::indexed`.
    Indexed(usize),
}

impl Val {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn record(mut fields: Vec<(&'static str, Val)>) -> Self {
        fields.sort_by_key(|field| field.0);
        Self::Struct(fields)
    }

    /// A reference to a copy of this.
    pub fn borrowed(&self) -> Self {
        Self::Ref(Box::new(Place::Value(self.clone())))
    }

    pub fn tuple_of(values: impl IntoIterator<Item = Value>) -> Self {
        Self::Tuple(values.into_iter().map(Self::Item).collect())
    }

    /// The values directly inside an aggregate.
    pub fn parts(&self) -> Vec<&Val> {
        match self {
            Self::Tuple(parts) => parts.iter().collect(),
            Self::Array(items) => items.iter().collect(),
            Self::Struct(fields) => fields.iter().map(|field| &field.1).collect(),
            _ => Vec::new(),
        }
    }

    /// The length of the longest array in this, with nested arrays laid out flat; 1 if there is none.
    pub fn items(&self) -> u64 {
        match self {
            Self::Array(items) => items
                .first()
                .map_or(0, |first| first.items() * items.len() as u64),
            _ => self.parts().into_iter().map(Self::items).max().unwrap_or(1),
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
        Member::Between(..) | Member::Length => None,
    }
}

impl Lowering {
    pub fn scalar(&self, val: &Val) -> Flow<Value> {
        match *val {
            Val::Item(value) if !self.ir.ty(value).is_line() => Ok(value),
            _ => self.unsupported("this where a single number is needed"),
        }
    }

    pub fn item(&self, val: &Val) -> Flow<Value> {
        match *val {
            Val::Item(value) => Ok(value),
            _ => self.unsupported("this where a number or a line is needed"),
        }
    }

    pub fn element(&self, value: Value) -> ElementType {
        self.ir.ty(value).element()
    }

    /// Whether `val` is a number or a line that only a running kernel knows.
    pub fn is_run_time(&self, val: &Val) -> bool {
        matches!(*val, Val::Item(value) if self.ir.program.constant_lanes(value).is_none())
    }

    /// The operands of an operation that goes lane by lane. Scalars among lines serve every lane.
    pub fn operands(&mut self, vals: &[Val]) -> Flow<Vec<Value>> {
        let mut values = vals
            .iter()
            .map(|val| self.item(val))
            .collect::<Flow<Vec<_>>>()?;
        if let Some(line) = values
            .iter()
            .map(|&value| self.ir.ty(value))
            .find(|ty| ty.is_line())
        {
            for value in &mut values {
                if !self.ir.ty(*value).is_line() {
                    *value = self.ir.join(&vec![*value; line.lanes() as usize]);
                }
            }
        }
        Ok(values)
    }

    /// Builds a value of `form`, taking each scalar from `next`.
    pub fn assemble(
        &mut self,
        form: &Form,
        next: &mut impl FnMut(&mut Self, ElementType) -> Value,
    ) -> Val {
        match form {
            Form::Scalar(element) => Val::Item(next(self, *element)),
            Form::Line(element, lanes) => {
                let lanes = Vec::from_iter((0..*lanes).map(|_| next(self, *element)));
                Val::Item(self.ir.join(&lanes))
            }
            Form::Tuple(parts) => {
                Val::Tuple(parts.iter().map(|part| self.assemble(part, next)).collect())
            }
            Form::Array(item, len) => {
                Val::Array((0..*len).map(|_| self.assemble(item, next)).collect())
            }
            Form::Struct(fields) => {
                let parts = fields.iter();
                let mut parts =
                    Vec::from_iter(parts.map(|(name, field)| (*name, self.assemble(field, next))));
                if let (Some(mask), [(_, Val::Item(tag)), ..]) = (tag_mask(fields), &mut parts[..])
                {
                    *tag = self.ir.with_constant(BinaryOp::Xor, *tag, mask);
                }
                Val::record(parts)
            }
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

    /// One of the current function's constants.
    pub fn constant(&mut self, index: u32) -> Flow {
        let instance = self.frame.instance.clone();
        let built = &instance.constants[index as usize];
        if let Some(val) = built.get() {
            return Ok(val.clone());
        }
        let val = self.captured(&instance.body.constants[index as usize])?;
        // A line of 64-bit lanes is joined where it is used.
        if val.contains(&|part| self.is_run_time(part)) {
            return Ok(val);
        }
        Ok(built.get_or_init(|| val).clone())
    }

    fn captured(&mut self, constant: &Constant) -> Flow {
        let mut all = |parts: &[Constant]| -> Flow<Vec<Val>> {
            parts.iter().map(|part| self.captured(part)).collect()
        };
        Ok(match constant {
            Constant::Array(items) => Val::Array(all(items)?.into()),
            Constant::Tuple(parts) => Val::Tuple(all(parts)?),
            Constant::Reference(target) => self.captured(target)?.borrowed(),
            Constant::Refused(problem, fix) => return self.fail(problem, fix),
            Constant::Value(form, words) => {
                let mut words = words.iter().copied();
                self.assemble(form, &mut |this, element| {
                    let halves = (0..element.words()).zip(&mut words);
                    let bits = halves.map(|(half, word)| u64::from(word) << (32 * half));
                    this.ir.of_bits(Type::Scalar(element), bits.sum())
                })
            }
        })
    }
}
