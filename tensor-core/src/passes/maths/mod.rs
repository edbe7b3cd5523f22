//! The operations that a device may lack, each defined once from simpler ones.
//!
//! A back end that has no instruction with Rust's meaning asks for the [`definition`], and compiles
//! it as a function. NaN is always tested by its bits, which no driver optimises away.

mod circular;
mod conversion;
mod division;
mod exponential;
mod hyperbolic;
mod integers;
pub(super) mod notation;
mod roots;
mod rounding;
mod signs;
pub mod special;
#[cfg(test)]
mod tests;

use super::long::double;
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Program, Type, UnaryOp, Value};
use notation::Define;

/// An operation on registers of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Defined {
    Function(Function),
    Unary(UnaryOp, Type),
    Binary(BinaryOp, Type),
    Pack(ElementType),
}

/// A pure function. Its operands are the program's parameters.
pub struct Routine {
    pub program: Program,
    pub result: Value,
}

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $definition:expr;)*) => {
        fn of_function(function: Function) -> Option<Routine> {
            match function {
                $(Function::$variant => Some($definition.define(stringify!($name))),)*
                _ => None,
            }
        }
    };
}
tensor_core_macros::with_functions!(functions, definition);

/// `None` for the operations that every back end must have.
pub fn definition(operation: Defined) -> Option<Routine> {
    use BinaryOp::{Div, DivCeil, Eq, Le, Lt, Max, Min, Pow, Rem};
    use Defined::{Binary, Unary};
    use UnaryOp::{Cast, IsNan, Narrow};
    Some(match operation {
        Defined::Function(function) => return of_function(function),
        Unary(IsNan, _) => signs::is_nan.define("is_nan"),
        Unary(Cast(ElementType::I32), Type::F32) => conversion::to_i32.define("to_i32"),
        Unary(Cast(ElementType::U32), Type::F32) => conversion::to_u32.define("to_u32"),
        Unary(Narrow(ElementType::F16), _) => conversion::round_to_f16.define("round_to_f16"),
        Unary(Narrow(ElementType::BF16), _) => conversion::round_to_bf16.define("round_to_bf16"),
        Defined::Pack(ElementType::BF16) => conversion::pack_bf16.define("pack_bf16"),
        Binary(Div, Type::F32) => division::divide.define("divide"),
        Binary(Rem, Type::F32) => division::remainder.define("rem_f32"),
        Binary(Eq, Type::F32) => signs::eq.define("eq"),
        Binary(Lt, Type::F32) => signs::lt.define("lt"),
        Binary(Le, Type::F32) => signs::le.define("le"),
        Binary(Min, Type::F32) => signs::min.define("min"),
        Binary(Max, Type::F32) => signs::max.define("max"),
        Binary(Min, Type::F64) => double::min.define("min_f64"),
        Binary(Max, Type::F64) => double::max.define("max_f64"),
        Binary(Rem, Type::I32) => integers::signed_remainder.define("rem_i32"),
        Binary(DivCeil, _) => integers::div_ceil.define("div_ceil"),
        Binary(Pow, Type::I32) => integers::signed_pow.define("pow_i32"),
        Binary(Pow, _) => integers::pow.define("pow_u32"),
        _ => return None,
    })
}
