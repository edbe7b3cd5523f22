//! Numbers as arrays of bytes. Every device is little-endian.

use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Value};
use crate::lang::value::Form;

impl Lowering {
    /// `to_le_bytes` or its kin, or `swap_bytes`.
    pub fn byte_method(&mut self, name: &str, x: Value) -> Flow {
        let element = self.element(x);
        let x = if element.is_float() {
            self.bits_of_float(x)
        } else {
            x
        };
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

    /// `from_le_bytes` or its kin.
    pub fn of_bytes(&mut self, name: &str, bytes: &[Val], element: ElementType) -> Flow {
        let register = if element.bits() > 32 {
            ElementType::U64
        } else {
            ElementType::U32
        };
        let mut bytes = bytes.to_vec();
        if name != "from_be_bytes" {
            bytes.reverse();
        }
        let mut whole = self.int_constant(0, register);
        for byte in &bytes {
            let byte = self.ir.cast(self.scalar(byte)?, register);
            let shifted = self.ir.with_constant(BinaryOp::Shl, whole, 8);
            whole = self.ir.binary(BinaryOp::Or, shifted, byte);
        }
        if element.is_float() {
            let bits = self.ir.cast(whole, element.unsigned());
            return self
                .float_of_bits(bits, &Form::Scalar(element))
                .map(Val::Item);
        }
        Ok(Val::Item(self.ir.cast(whole, element)))
    }
}
