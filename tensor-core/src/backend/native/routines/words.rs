//! The routine for each operation on 32 bits. They mean what `ir::eval` says.

use super::floats::{self, bf16_bits, f16_bits, from_f16};
use super::{Routine, Scalar, Task};
use crate::backend::native::vector::Word;
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Type, UnaryOp};

/// A function of each lane, for many and for one.
#[derive(Clone, Copy)]
pub struct Lanewise {
    pub routine: Routine,
    pub scalar: Scalar,
}

/// Applies an expression to each lane.
macro_rules! lanewise {
    (|$($name:ident: $ty:ty),*| $body:expr) => {{
        #[inline(always)]
        fn function($($name: $ty),*) -> impl Word {
            $body
        }
        Lanewise {
            routine: |task: &mut Task<'_>| {
                task.map(#[inline(always)] |[$($name),*]: [u32; _]| function($(Word::read($name)),*).bits())
            },
            scalar: |&[$($name,)* ..]| function($(Word::read($name)),*).bits(),
        }
    }};
}

pub const SELECT: Lanewise = lanewise!(|is: bool, a: u32, b: u32| if is { a } else { b });

/// It puts bits into a float, as decoding quantised weights does for each one.
pub const AND_OR: Lanewise = lanewise!(|x: u32, mask: u32, y: u32| x & mask | y);

pub fn mul_add(has_fma: bool) -> Lanewise {
    match has_fma {
        true => lanewise!(|a: f32, b: f32, c: f32| a.mul_add(b, c)),
        false => lanewise!(|a: f32, b: f32, c: f32| a * b + c),
    }
}

/// `None` if the bits stay as they are.
pub fn unary(op: UnaryOp, ty: Type) -> Option<Lanewise> {
    use UnaryOp::*;
    Some(match (op, ty) {
        (Cast(ElementType::I32), Type::F32) => lanewise!(|x: f32| x as i32),
        (Cast(ElementType::U32), Type::F32) => lanewise!(|x: f32| x as u32),
        (FastCast(_), _) => lanewise!(|x: f32| floats::whole(x.trunc().into())),
        (Cast(ElementType::F32), Type::I32) => lanewise!(|x: i32| x as f32),
        (Cast(ElementType::F32), Type::U32 | Type::BOOL) => lanewise!(|x: u32| x as f32),
        (Cast(_) | Bitcast(_), _) | (Abs, Type::U32) => return None,
        (Narrow(ElementType::F16), _) => lanewise!(|x: f32| from_f16(f16_bits(x))),
        (Narrow(_), _) => lanewise!(|x: f32| bf16_bits(x) << 16),
        (Neg, Type::F32) => lanewise!(|x: f32| -x),
        (Neg, _) => lanewise!(|x: u32| x.wrapping_neg()),
        (Not, Type::BOOL) => lanewise!(|x: u32| x ^ 1),
        (Not, _) => lanewise!(|x: u32| !x),
        (Abs, Type::F32) => lanewise!(|x: f32| x.abs()),
        (Abs, _) => lanewise!(|x: i32| x.wrapping_abs()),
        (CountOnes, _) => lanewise!(|x: u32| x.count_ones()),
        (LeadingZeros, _) => lanewise!(|x: u32| x.leading_zeros()),
        (TrailingZeros, _) => lanewise!(|x: u32| x.trailing_zeros()),
        (ReverseBits, _) => lanewise!(|x: u32| x.reverse_bits()),
        (IsNan, _) => lanewise!(|x: f32| x.is_nan()),
    })
}

pub fn binary(op: BinaryOp, ty: Type) -> Lanewise {
    use BinaryOp::*;
    use floats::{quotient, quotient_up};
    const F32: Type = Type::F32;
    const I32: Type = Type::I32;
    match (op, ty) {
        (Add, F32) => lanewise!(|x: f32, y: f32| x + y),
        (Add, _) => lanewise!(|x: u32, y: u32| x.wrapping_add(y)),
        (Sub, F32) => lanewise!(|x: f32, y: f32| x - y),
        (Sub, _) => lanewise!(|x: u32, y: u32| x.wrapping_sub(y)),
        (Mul, F32) => lanewise!(|x: f32, y: f32| x * y),
        (Mul, _) => lanewise!(|x: u32, y: u32| x.wrapping_mul(y)),
        (Div, F32) => lanewise!(|x: f32, y: f32| x / y),
        (Div, I32) => lanewise!(|x: i32, y: i32| quotient(x, y)),
        (Div, _) => lanewise!(|x: u32, y: u32| quotient(x, y)),
        (DivCeil, _) => lanewise!(|x: u32, y: u32| quotient_up(x, y)),
        (Rem, F32) => lanewise!(|x: f32, y: f32| x % y),
        (Rem, I32) => {
            lanewise!(|x: i32, y: i32| x.wrapping_sub(i32::read(quotient(x, y)).wrapping_mul(y)))
        }
        (Rem, _) => lanewise!(|x: u32, y: u32| x.wrapping_sub(quotient(x, y).wrapping_mul(y))),
        (And, _) => lanewise!(|x: u32, y: u32| x & y),
        (Or, _) => lanewise!(|x: u32, y: u32| x | y),
        (Xor, _) => lanewise!(|x: u32, y: u32| x ^ y),
        (Shl, _) => lanewise!(|x: u32, y: u32| x.wrapping_shl(y)),
        (Shr, I32) => lanewise!(|x: i32, y: u32| x.wrapping_shr(y)),
        (Shr, _) => lanewise!(|x: u32, y: u32| x.wrapping_shr(y)),
        (Eq | FastEq, F32) => lanewise!(|x: f32, y: f32| x == y),
        (Eq | FastEq, _) => lanewise!(|x: u32, y: u32| x == y),
        (Lt | FastLt, F32) => lanewise!(|x: f32, y: f32| x < y),
        (Lt | FastLt, I32) => lanewise!(|x: i32, y: i32| x < y),
        (Lt | FastLt, _) => lanewise!(|x: u32, y: u32| x < y),
        (Le | FastLe, F32) => lanewise!(|x: f32, y: f32| x <= y),
        (Le | FastLe, I32) => lanewise!(|x: i32, y: i32| x <= y),
        (Le | FastLe, _) => lanewise!(|x: u32, y: u32| x <= y),
        (Min, F32) => lanewise!(|x: f32, y: f32| x.min(y)),
        (Min, I32) => lanewise!(|x: i32, y: i32| x.min(y)),
        (Min, _) => lanewise!(|x: u32, y: u32| x.min(y)),
        (Max, F32) => lanewise!(|x: f32, y: f32| x.max(y)),
        (Max, I32) => lanewise!(|x: i32, y: i32| x.max(y)),
        (Max, _) => lanewise!(|x: u32, y: u32| x.max(y)),
        (Pow, _) => lanewise!(|x: u32, y: u32| x.wrapping_pow(y)),
    }
}

/// A function's routine, or else the function whose definition in `passes::maths` serves for it.
pub fn function(function: Function, has_fma: bool) -> Result<Lanewise, Function> {
    use Function::*;
    Ok(match function {
        Floor => lanewise!(|x: f32| x.floor()),
        Ceil => lanewise!(|x: f32| x.ceil()),
        Trunc => lanewise!(|x: f32| x.trunc()),
        RoundTiesEven => lanewise!(|x: f32| x.round_ties_even()),
        Copysign => lanewise!(|x: f32, y: f32| x.copysign(y)),
        Recip | FastRecip => lanewise!(|x: f32| x.recip()),
        Sqrt | FastSqrt => lanewise!(|x: f32| x.sqrt()),
        Rsqrt => lanewise!(|x: f32| x.sqrt().recip()),
        Exp if has_fma => lanewise!(|x: f32| floats::exp::<true>(x)),
        Exp => lanewise!(|x: f32| floats::exp::<false>(x)),
        Exp2 if has_fma => lanewise!(|x: f32| floats::exp2::<true>(x)),
        Exp2 => lanewise!(|x: f32| floats::exp2::<false>(x)),
        Erf if has_fma => lanewise!(|x: f32| floats::erf(x)),
        FastDiv => binary(BinaryOp::Div, Type::F32),
        FastMax => binary(BinaryOp::Max, Type::F32),
        FastMin => binary(BinaryOp::Min, Type::F32),
        FastSin => return Err(Sin),
        FastCos => return Err(Cos),
        FastLog2 => return Err(Log2),
        defined => return Err(defined),
    })
}

/// Makes a register of an element's bits in memory, if they differ. The bits above are zeros.
pub fn decode(element: ElementType) -> Option<Lanewise> {
    Some(match element {
        ElementType::F16 => lanewise!(|x: u32| from_f16(x)),
        ElementType::BF16 => lanewise!(|x: u32| x << 16),
        ElementType::I8 => lanewise!(|x: u32| i32::from(x as i8)),
        ElementType::I16 => lanewise!(|x: u32| i32::from(x as i16)),
        ElementType::Bool => lanewise!(|x: u32| x != 0),
        _ => return None,
    })
}

/// The other way, but the bits above may be anything.
pub fn encode(element: ElementType) -> Option<Lanewise> {
    Some(match element {
        ElementType::F16 => lanewise!(|x: f32| f16_bits(x)),
        ElementType::BF16 => lanewise!(|x: f32| bf16_bits(x)),
        _ => return None,
    })
}
