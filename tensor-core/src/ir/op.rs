//! Pure operations. On lines they work lane by lane, and on narrow numbers they compute in the
//! register type and then round or wrap.

use std::ops::{Deref, DerefMut};

use super::{Function, Type, Value};
use crate::element::ElementType;

/// How a value is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of the register type, in every lane or element. A 64-bit type has zeros above them.
    Const(u32),
    /// The same, for 64 bits whose upper half is not zero.
    LongConst(u64),
    /// A constant line whose lanes differ, and each fit a `Const`.
    ConstLine(Parts<u32>),
    Param(u32),
    Builtin(Builtin),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Math(Function, Value, Option<Value>),
    /// The second operand if the first is true, else the third. One `bool` may serve whole lines.
    Select(Value, Value, Value),
    /// `a * b + c`, on floats or on fragments.
    MulAdd(Value, Value, Value),
    /// A line of these lanes.
    Join(Parts<Value>),
    /// One lane of a line.
    Extract(Value, u32),
    /// A line's lanes, combined from first to last.
    Reduce(BinaryOp, Value),
    /// Narrow elements as one word, lowest first. It rounds floats that come as registers.
    Pack(ElementType, Parts<Value>),
    /// One narrow element of a word.
    Unpack(ElementType, Value, u32),
    /// The result of a statement.
    Produced,
}

impl Op {
    /// The constant with these bits.
    pub fn constant(bits: u64) -> Self {
        u32::try_from(bits).map_or(Self::LongConst(bits), Self::Const)
    }

    /// Whether the value is there from the start, with no statement to compute it.
    pub fn is_leaf(&self) -> bool {
        matches!(
            self,
            Self::Const(_)
                | Self::LongConst(_)
                | Self::ConstLine(_)
                | Self::Param(_)
                | Self::Builtin(_)
        )
    }

    pub fn map_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Const(_)
            | Self::LongConst(_)
            | Self::ConstLine(_)
            | Self::Param(_)
            | Self::Builtin(_)
            | Self::Produced => {}
            Self::Unary(_, a)
            | Self::Math(_, a, None)
            | Self::Extract(a, _)
            | Self::Reduce(_, a)
            | Self::Unpack(_, a, _) => visit(a),
            Self::Binary(_, a, b) | Self::Math(_, a, Some(b)) => [a, b].into_iter().for_each(visit),
            Self::Select(a, b, c) | Self::MulAdd(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::Join(parts) | Self::Pack(_, parts) => parts.iter_mut().for_each(visit),
        }
    }

    pub fn operands(mut self, mut visit: impl FnMut(Value)) {
        self.map_operands(|value| visit(*value));
    }
}

/// As many items as the widest line has lanes, or fewer, kept inline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parts<T> {
    len: u8,
    items: [T; 8],
}

impl<T: Copy + Default> FromIterator<T> for Parts<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut parts = Self::default();
        for (slot, item) in parts.items.iter_mut().zip(items) {
            *slot = item;
            parts.len += 1;
        }
        parts
    }
}

impl<T> Deref for Parts<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len.into()]
    }
}

impl<T> DerefMut for Parts<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len.into()]
    }
}

/// What an invocation knows about its place in the launch. A back end must keep to the bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    LocalId,
    /// The workgroup's number. A folded grid can have a few more than were asked for.
    WorkgroupId,
    /// The invocation's place in its subgroup.
    LaneId {
        below: u32,
    },
    /// The subgroup's place in its workgroup.
    SubgroupId {
        below: u32,
    },
    /// From 1 to [`Builtin::LARGEST_SUBGROUP`].
    SubgroupSize,
}

impl Builtin {
    pub const LARGEST_SUBGROUP: u32 = 128;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Converts to a number as `as` does, rounding once.
    Cast(ElementType),
    /// Converts a float to an integer that can hold it. Anything else gives any integer.
    FastCast(ElementType),
    Bitcast(ElementType),
    /// Rounds an `f32` to the nearest `f16` or `bf16`, and keeps it as an `f32`.
    Narrow(ElementType),
    Neg,
    Not,
    Abs,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    IsNan,
}

impl UnaryOp {
    pub fn result(self, operand: Type) -> Type {
        match self {
            Self::Cast(to) | Self::FastCast(to) | Self::Bitcast(to) => operand.with_element(to),
            Self::IsNan => operand.with_element(ElementType::Bool),
            _ => operand,
        }
    }
}

/// Integer arithmetic wraps. A shift count is a `u32` below the width of its operand, and an
/// integer divisor is neither zero nor -1 under the least value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    /// Division of unsigned integers, rounded up.
    DivCeil,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Lt,
    Le,
    /// As `Eq`, `Lt` and `Le`, but with any result for NaN.
    FastEq,
    FastLt,
    FastLe,
    Min,
    Max,
    /// An integer to a `u32` power.
    Pow,
}

impl BinaryOp {
    pub fn result(self, left: Type) -> Type {
        match self {
            Self::Eq | Self::Lt | Self::Le | Self::FastEq | Self::FastLt | Self::FastLe => {
                left.with_element(ElementType::Bool)
            }
            _ => left,
        }
    }

    /// The type of the right operand.
    pub fn right(self, left: Type) -> Type {
        match self {
            Self::Shl | Self::Shr | Self::Pow => left.with_element(ElementType::U32),
            _ => left,
        }
    }

    pub fn divides(self) -> bool {
        matches!(self, Self::Div | Self::DivCeil | Self::Rem)
    }
}
