//! A kernel's `println!`.

use std::fmt::Debug;

use super::workgroup::Workgroup;
use crate::ir::{Format, Type, Value};

impl Workgroup<'_> {
    pub fn print(&self, pieces: &[String], values: &[(Value, Format)]) {
        for invocation in self.active.invocations() {
            let mut line = pieces[0].clone();
            for (&(value, format), piece) in values.iter().zip(&pieces[1..]) {
                let bits = self.bits(value, invocation);
                line += &match self.program[value].ty {
                    Type::F32 => formatted(f32::from_bits(bits as u32), format),
                    Type::F64 => formatted(f64::from_bits(bits), format),
                    Type::I32 => formatted(bits as i32, format),
                    Type::I64 => formatted(bits.cast_signed(), format),
                    Type::BOOL => formatted(bits != 0, format),
                    _ => formatted(bits, format),
                };
                line += piece;
            }
            println!("{line}");
        }
    }
}

fn formatted(value: impl Debug, format: Format) -> String {
    let width = usize::from(format.width);
    match format.precision.map(usize::from) {
        Some(precision) => format!("{value:width$.precision$?}"),
        None => format!("{value:width$?}"),
    }
}
