//! Binary operators.

use syn::BinOp;

/// Named as in the syntax tree that lowering reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Operators that take the same types.
#[derive(Clone, Copy)]
pub enum Family {
    Arithmetic,
    Bitwise,
    Shift,
    Comparison,
}

impl Operator {
    /// The operator that `op` applies, unless it is `&&` or `||`.
    pub fn of(op: BinOp) -> Option<Self> {
        Some(match op {
            BinOp::Add(_) => Self::Add,
            BinOp::Sub(_) => Self::Sub,
            BinOp::Mul(_) => Self::Mul,
            BinOp::Div(_) => Self::Div,
            BinOp::Rem(_) => Self::Rem,
            BinOp::BitAnd(_) => Self::BitAnd,
            BinOp::BitOr(_) => Self::BitOr,
            BinOp::BitXor(_) => Self::BitXor,
            BinOp::Shl(_) => Self::Shl,
            BinOp::Shr(_) => Self::Shr,
            BinOp::Eq(_) => Self::Eq,
            BinOp::Ne(_) => Self::Ne,
            BinOp::Lt(_) => Self::Lt,
            BinOp::Le(_) => Self::Le,
            BinOp::Gt(_) => Self::Gt,
            BinOp::Ge(_) => Self::Ge,
            _ => return None,
        })
    }

    /// The operator that `op` applies before it assigns, as `+=` does.
    pub fn of_update(op: BinOp) -> Option<Self> {
        Some(match op {
            BinOp::AddAssign(_) => Self::Add,
            BinOp::SubAssign(_) => Self::Sub,
            BinOp::MulAssign(_) => Self::Mul,
            BinOp::DivAssign(_) => Self::Div,
            BinOp::RemAssign(_) => Self::Rem,
            BinOp::BitAndAssign(_) => Self::BitAnd,
            BinOp::BitOrAssign(_) => Self::BitOr,
            BinOp::BitXorAssign(_) => Self::BitXor,
            BinOp::ShlAssign(_) => Self::Shl,
            BinOp::ShrAssign(_) => Self::Shr,
            _ => return None,
        })
    }

    pub fn family(self) -> Family {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem => Family::Arithmetic,
            Self::BitAnd | Self::BitOr | Self::BitXor => Family::Bitwise,
            Self::Shl | Self::Shr => Family::Shift,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge => Family::Comparison,
        }
    }

    /// Whether it can fault, and so needs its line.
    pub fn can_fault(self) -> bool {
        matches!(self, Self::Div | Self::Rem)
    }
}
