//! Pure operations.

use super::{Type, Value};
use crate::element::ElementType;

/// How a value is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits. A constant fragment has them in every element.
    Const(u32),
    Param(u32),
    Builtin(Builtin),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    /// The second operand if the first is true, else the third.
    Select(Value, Value, Value),
    /// `a * b + c`, on floats or on fragments.
    MulAdd(Value, Value, Value),
    /// Narrow elements as one word, lowest first. Only the first `per_word` operands count.
    Pack(ElementType, [Value; 4]),
    /// One narrow element of a word.
    Unpack(ElementType, Value, u32),
    /// The result of a statement.
    Produced,
}

impl Op {
    /// Whether the value is there from the start, with no statement to compute it.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Const(_) | Self::Param(_) | Self::Builtin(_))
    }

    pub fn map_operands(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Const(_) | Self::Param(_) | Self::Builtin(_) | Self::Produced => {}
            Self::Unary(_, a) | Self::Unpack(_, a, _) => visit(a),
            Self::Binary(_, a, b) => [a, b].into_iter().for_each(visit),
            Self::Select(a, b, c) | Self::MulAdd(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::Pack(_, parts) => parts.iter_mut().for_each(visit),
        }
    }

    pub fn operands(mut self, mut visit: impl FnMut(Value)) {
        self.map_operands(|value| visit(*value));
    }
}

/// What an invocation knows about its place in the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    LocalId,
    /// The workgroup's number. A folded grid can have a few more than were asked for.
    WorkgroupId,
    /// The invocation's place in its subgroup, and a bound on that.
    LaneId {
        below: u32,
    },
    /// The subgroup's place in its workgroup, and a bound on that.
    SubgroupId {
        below: u32,
    },
    SubgroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Converts as `as` does.
    Cast(Type),
    Bitcast(Type),
    /// Rounds a float to the nearest `f16` or `bf16`.
    Narrow(ElementType),
    Neg,
    Not,
    Abs,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    IsNan,
    Floor,
    Ceil,
    Round,
    RoundTiesEven,
    Trunc,
    Sqrt,
    Rsqrt,
    Cbrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    FastSin,
    FastCos,
    FastLn,
}

impl UnaryOp {
    pub fn result(self, operand: Type) -> Type {
        match self {
            Self::Cast(ty) | Self::Bitcast(ty) => ty,
            Self::IsNan => Type::Bool,
            _ => operand,
        }
    }
}

/// Integer arithmetic wraps. A shift count is a `u32` below 32, and an integer divisor is neither
/// zero nor -1 under `i32::MIN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    /// Division of `u32`, rounded up.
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
    Min,
    Max,
    FastMin,
    FastMax,
    /// A float to a float power, or an integer to a `u32` power.
    Pow,
    FastPow,
    Atan2,
    Hypot,
}

impl BinaryOp {
    pub fn result(self, left: Type) -> Type {
        match self {
            Self::Eq | Self::Lt | Self::Le => Type::Bool,
            _ => left,
        }
    }
}
