//! What the source shows of a number or a condition.

use std::rc::Rc;

use syn::Ident;

use crate::body::tree::Operator;

#[derive(Clone, Default)]
pub struct Known {
    /// Its value in each invocation, counted from the tile's origin if it `has_origin`.
    pub each: Option<Rc<[u32]>>,
    pub has_origin: bool,
    /// Whether it is just `local_id()`.
    pub is_id: bool,
    /// Whether it is made of literals, constants and extents alone.
    pub is_uniform: bool,
    /// The dimension that it is a position along.
    pub dimension: Option<Ident>,
    /// Whether its type still says so.
    pub is_typed: bool,
}

impl Known {
    pub fn uniform() -> Self {
        Self {
            is_uniform: true,
            ..Self::default()
        }
    }

    pub fn literal(value: u32, invocations: usize) -> Self {
        Self {
            each: Some(vec![value; invocations].into()),
            ..Self::uniform()
        }
    }

    /// Its value in each invocation of any workgroup.
    pub fn values(&self) -> Option<&[u32]> {
        self.each.as_deref().filter(|_| !self.has_origin)
    }

    /// Its value, if that is a literal's.
    pub fn constant(&self) -> Option<u32> {
        self.values()?.first().copied().filter(|_| self.is_uniform)
    }

    pub fn combine(&self, operator: Operator, other: &Self) -> Self {
        use Operator::*;
        let origins = u8::from(self.has_origin) + u8::from(other.has_origin);
        let each = match (&self.each, &other.each) {
            (Some(left), Some(right)) if origins == 0 || origins == 1 && operator == Add => {
                let pairs = left.iter().zip(right.iter());
                pairs.map(|(&a, &b)| apply(operator, a, b)).collect()
            }
            _ => None,
        };
        let dimension = match (operator, &self.dimension, &other.dimension) {
            (Add | Sub | Mul, Some(only), None) | (Add | Sub | Mul, None, Some(only)) => Some(only),
            (Div, only, None) => only.as_ref(),
            _ => None,
        };
        Self {
            each,
            has_origin: origins > 0,
            is_uniform: self.is_uniform && other.is_uniform,
            dimension: dimension.cloned(),
            ..Self::default()
        }
    }
}

/// The types are not known, so whatever one of them might wrap is left unknown.
fn apply(operator: Operator, a: u32, b: u32) -> Option<u32> {
    use Operator::*;
    let result = match operator {
        Add => a.checked_add(b)?,
        Sub => a.checked_sub(b)?,
        Mul => a.checked_mul(b)?,
        Div => a.checked_div(b)?,
        Rem => a.checked_rem(b)?,
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        Shl => a.checked_mul(1u32.checked_shl(b)?)?,
        Shr => a.checked_shr(b)?,
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        Gt => (a > b).into(),
        Ge => (a >= b).into(),
    };
    i32::try_from(result).is_ok().then_some(result)
}
