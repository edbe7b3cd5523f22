//! The methods that treat a slice of bytes as ASCII text.

use super::{Flow, Lowering, Place, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::Operator;

impl Lowering {
    pub fn ascii_method(&mut self, name: &str, text: &Place, args: &[Val]) -> Flow {
        let len = self.count(text)?;
        let zero = self.ir.u32(0);
        match (name, args) {
            ("is_ascii", []) => {
                let run =
                    self.run_length(len, &|this, index| this.of_byte(name, text, index, &[]))?;
                Ok(Val::Item(self.compare(Operator::Eq, run, len)))
            }
            ("eq_ignore_ascii_case", [other]) => {
                let other = self.follow(Place::Value(other.clone())).0;
                let other_len = self.count(&other)?;
                let common = self.ir.binary(BinaryOp::Min, len, other_len);
                let run = self.run_length(common, &|this, index| {
                    let byte = Val::Ref(Box::new(this.nth_item(&other, index)?));
                    this.of_byte(name, text, index, &[byte])
                })?;
                let longer = self.ir.binary(BinaryOp::Max, len, other_len);
                Ok(Val::Item(self.compare(Operator::Eq, run, longer)))
            }
            ("make_ascii_lowercase" | "make_ascii_uppercase", []) => {
                self.each_item(text, len, |this, item, index| {
                    let changed = this.of_byte(&name.replace("make", "to"), text, index, &[])?;
                    this.write(&item, &Val::Item(changed))
                })
            }
            ("trim_ascii", []) => {
                let rest = self.ascii_method("trim_ascii_start", text, &[])?;
                let rest = self.follow(Place::Value(rest)).0;
                self.ascii_method("trim_ascii_end", &rest, &[])
            }
            ("trim_ascii_start" | "trim_ascii_end", []) => {
                let is_at_start = name.ends_with("start");
                let last = self.ir.with_constant(BinaryOp::Sub, len, 1);
                let blanks = self.run_length(len, &|this, index| {
                    let index = match is_at_start {
                        true => index,
                        false => this.ir.binary(BinaryOp::Sub, last, index),
                    };
                    this.of_byte("is_ascii_whitespace", text, index, &[])
                })?;
                let ends = match is_at_start {
                    true => [blanks, len],
                    false => [zero, self.ir.binary(BinaryOp::Sub, len, blanks)],
                };
                Ok(Val::Ref(Box::new(self.part(text, ends)?)))
            }
            _ => self.on_host(name),
        }
    }

    /// What the method `name` of one byte gives.
    fn of_byte(&mut self, name: &str, text: &Place, index: Value, args: &[Val]) -> Flow<Value> {
        let byte = self.nth_item(text, index)?;
        let byte = self.read(&byte)?;
        let result = self.number_method(name, self.scalar(&byte)?, args)?;
        self.scalar(&result)
    }

    /// How many of the indices below `len` pass `test`, before the first that fails it.
    fn run_length(
        &mut self,
        len: Value,
        test: &dyn Fn(&mut Self, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let run = self.leavable(|this, found| {
            this.count_to(len, false, &mut |this, index| {
                let passes = test(this, index)?;
                let fails = this.ir.not(passes);
                this.leave_if(fails, found, Val::Item(index))
            })?;
            Ok(Val::Item(len))
        })?;
        self.scalar(&run)
    }
}
