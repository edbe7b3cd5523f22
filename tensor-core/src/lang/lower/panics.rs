//! Rust's panics, as faults. As after any fault the invocation goes on, and its results are void.

use super::{Flow, Lowering, Stop, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Message, Operation, SiteKind, UnaryOp, Value};
use crate::lang::syntax::Expr;

impl Lowering {
    /// Reports a fault with this message unless `ok`.
    pub fn require(&mut self, ok: Value, message: &str) {
        self.require_showing(ok, Message::new(message), &[]);
    }

    /// As [`Self::require`], with a message that has two gaps.
    pub fn require_with(&mut self, ok: Value, pieces: [&str; 3], values: [Value; 2]) {
        let mut message = Message::new(pieces[0]);
        let mut words = Vec::new();
        for (value, piece) in values.into_iter().zip(&pieces[1..]) {
            self.show(&mut message, &mut words, &Val::Item(value), "..");
            message.push(piece);
        }
        self.require_showing(ok, message, &words);
    }

    fn require_showing(&mut self, ok: Value, message: Message, words: &[Value]) {
        let ok = self.ir.reduce(BinaryOp::And, ok);
        let zero = self.ir.u32(0);
        let [first, second] = [0, 1].map(|place| words.get(place).copied().unwrap_or(zero));
        let site = self.site(SiteKind::Panic(message));
        self.ir.check(ok, first, second, site);
    }

    /// Adds `val` to a message if a fault has room for it, and otherwise `instead`.
    fn show(&mut self, message: &mut Message, words: &mut Vec<Value>, val: &Val, instead: &str) {
        match self.scalar(val) {
            Ok(value) if words.len() < 2 && self.element(value).size() <= 4 => {
                let wide = self.ir.widen(value);
                let element = self.element(wide);
                message.gap(element);
                words.push(if element.is_float() {
                    self.ir.unary(UnaryOp::Bitcast(ElementType::U32), wide)
                } else {
                    self.ir.cast(wide, ElementType::U32)
                });
            }
            _ => message.push(instead),
        }
    }

    /// Faults unless `ok`. Each argument comes with its text, and goes between two pieces.
    pub fn assert(&mut self, ok: Option<&Expr>, pieces: &[&str], args: &[(&str, Expr)]) -> Flow {
        let holds = match ok {
            Some(ok) => self.condition(ok)?,
            None => self.ir.bool(false),
        };
        let report = |this: &mut Self| {
            let mut message = Message::new(pieces[0]);
            let mut words = Vec::new();
            for ((text, arg), piece) in args.iter().zip(&pieces[1..]) {
                let val = this.expr(arg)?;
                let val = this.referent(&val)?;
                this.show(&mut message, &mut words, &val, text);
                message.push(piece);
            }
            this.require_showing(holds, message, &words);
            Ok(Val::UNIT)
        };
        if args.is_empty() {
            report(self)?;
        } else {
            // Only a failure evaluates the arguments.
            self.branch(holds, |_| Ok(Val::UNIT), report)?;
        }
        ok.map(|_| Val::UNIT).ok_or(Stop::Jumped)
    }

    /// Checks what a method of numbers would panic on.
    pub fn preconditions(&mut self, method: Operation, args: &[Value]) {
        match (method, args) {
            (Operation::Clamp, &[_, low, high]) if self.element(low) != ElementType::Bool => {
                let is_ordered = self.ir.binary(BinaryOp::Le, low, high);
                let pieces = ["`clamp` needs its bounds in order, but has ", " and ", ""];
                self.require_with(is_ordered, pieces, [low, high]);
            }
            (Operation::Ilog2, &[x]) => {
                let zero = self.ir.like(x, 0);
                let is_positive = self.ir.binary(BinaryOp::Lt, zero, x);
                self.require(is_positive, "`ilog2` needs a positive number");
            }
            _ => {}
        }
    }
}
