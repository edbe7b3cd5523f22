//! Integers as arrays of bytes.

use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Value};

impl Lowering {
    /// `to_le_bytes`, `to_be_bytes` or `swap_bytes`.
    pub fn byte_method(&mut self, name: &str, x: Value) -> Flow {
        let element = self.element(x);
        if element.is_float() {
            return self.fail(
                format!("a float has no `{name}` in a kernel"),
                "take its `to_bits()` first",
            );
        }
        let wide = self.ir.widen(x);
        let mut bytes = Vec::from_iter((0..element.bits()).step_by(8).map(|shift| {
            let shifted = self.ir.with_constant(BinaryOp::Shr, wide, shift);
            Val::Item(self.ir.cast(shifted, ElementType::U8))
        }));
        match name {
            "swap_bytes" => return self.of_bytes("from_be_bytes", &bytes, element),
            "to_be_bytes" => bytes.reverse(),
            _ => {}
        }
        Ok(Val::Array(bytes.into()))
    }

    /// `from_le_bytes` or `from_be_bytes`.
    pub fn of_bytes(&mut self, name: &str, bytes: &[Val], element: ElementType) -> Flow {
        if element.is_float() {
            return self.fail(
                format!("a float has no `{name}` in a kernel"),
                "make an integer, and then use `from_bits`",
            );
        }
        let register = if element.bits() > 32 {
            ElementType::U64
        } else {
            ElementType::U32
        };
        let mut bytes = bytes.to_vec();
        if name == "from_le_bytes" {
            bytes.reverse();
        }
        let mut whole = self.int_constant(0, register);
        for byte in &bytes {
            let byte = self.ir.cast(self.scalar(byte)?, register);
            let shifted = self.ir.with_constant(BinaryOp::Shl, whole, 8);
            whole = self.ir.binary(BinaryOp::Or, shifted, byte);
        }
        Ok(Val::Item(self.ir.cast(whole, element)))
    }
}
