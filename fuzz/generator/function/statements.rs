//! Random statements. Every loop ends after a few turns, whatever its values.

use super::writer::{Kind, Type, Writer, note};

const DEEPEST_BLOCK: usize = 4;

impl Writer {
    pub fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.indent < DEEPEST_BLOCK && self.budget > 0;
        match self.random.below(if may_nest { 25 } else { 16 }) {
            0..3 => self.binding(),
            3..7 => self.assignment(),
            7..11 => self.guarded_access(),
            11 => {
                let (condition, jump) = (self.expression(Type::Bool, 1), self.jump());
                self.line(format!("if {condition} {{ {jump}; }}"));
            }
            12 => {
                let ty = self.any_type();
                let value = self.expression(ty, 3);
                self.line(note(&value, ty));
            }
            13..16 => self.library_statement(),
            16 | 17 => self.branch(),
            18 => self.choice(),
            19 | 20 => self.counted_loop(),
            21 | 22 => self.library_block(),
            _ => self.open_loop(),
        }
    }

    /// A legal jump, more often an inner one.
    pub fn jump(&mut self) -> String {
        let [one, other] = [(); 2].map(|()| self.random.below(self.jumps.len()));
        self.jumps[one.max(other)].clone()
    }

    pub fn block(&mut self, head: String, enter: impl FnOnce(&mut Self)) {
        self.line(head + " {");
        self.scoped(|this| {
            enter(this);
            this.statement();
            while this.budget > 0 && this.one_in(2) {
                this.statement();
            }
        });
        self.line("}");
    }

    fn binding(&mut self) {
        let (name, ty, mutable) = (self.fresh_name(), self.any_type(), !self.one_in(3));
        let (kind, value) = match self.random.below(8) {
            0 | 1 => {
                let len = 2 + self.random.below(3);
                (
                    Kind::Array(ty, len),
                    format!(
                        "[{}]",
                        Vec::from_iter((0..len).map(|_| self.expression(ty, 0))).join(", ")
                    ),
                )
            }
            2 => (
                Kind::Grid,
                format!("[[{}, 1u32, b]; 2]", self.expression(Type::U32, 1)),
            ),
            3 => {
                let [count, bits, cell] =
                    [Type::I32, Type::U32, Type::U32].map(|ty| self.expression(ty, 1));
                (
                    Kind::Record,
                    format!("Record {{ bits: {bits}, count: {count}, cells: [{cell}; 3] }}"),
                )
            }
            _ => (Kind::Scalar(ty), self.expression(ty, 2)),
        };
        self.line(format!(
            "let {}{name} = {value};",
            if mutable { "mut " } else { "" }
        ));
        self.declare(&name, kind, mutable);
    }

    fn assignment(&mut self) {
        if let Some(record) = self
            .variable(|v| v.mutable && v.kind == Kind::Record)
            .filter(|_| self.one_in(2))
        {
            let value = self.expression(Type::U32, 1);
            return self.line(format!("{}.absorb({value});", record.name));
        }
        let ty = self.any_type();
        let Some(place) = self.place(ty, true) else {
            return self.binding();
        };
        let value = self.expression(ty, 2);
        if let Some(other) = self.place(ty, true).filter(|_| self.one_in(6)) {
            return self.line(format!("({place}, {other}) = ({value}, {place});"));
        }
        let operators = ["=", "^=", "|=", "=", "+=", "+=", "-=", "*=", "<<=", ">>="];
        let usable = if ty == Type::F32 {
            1
        } else if ty == Type::Bool {
            3
        } else {
            operators.len()
        };
        let operator = self.random.pick(&operators[..usable]);
        self.line(format!("{place} {operator} {value};"));
    }

    fn branch(&mut self) {
        let condition = self.expression(Type::Bool, 2);
        self.block(format!("if {condition}"), |_| {});
        if self.one_in(2) {
            self.block("else".into(), |_| {});
        }
    }

    fn choice(&mut self) {
        let (subject, name) = (self.expression(Type::I32, 1), self.fresh_name());
        let guard = self.expression(Type::Bool, 1);
        self.line(format!("match {subject} % 8i32 {{"));
        self.block(format!("{name} @ (0..=2 | 5) =>"), |this| {
            this.declare(&name, Kind::Scalar(Type::I32), false)
        });
        self.block(format!("-7..4 if {guard} =>"), |_| {});
        let jump = if self.one_in(3) {
            self.jump()
        } else {
            "digest += 1u32".into()
        };
        self.line(format!("_ => {{ {jump}; }} }}"));
    }

    fn counted_loop(&mut self) {
        let (name, (range, ty)) = (self.fresh_name(), self.range());
        self.block(format!("'{name}: for {name} in {range}"), |this| {
            this.declare(&name, Kind::Scalar(ty), false);
            this.jumps
                .extend([format!("break '{name}"), format!("continue '{name}")]);
        });
    }

    fn open_loop(&mut self) {
        let (name, condition) = (self.fresh_name(), self.expression(Type::Bool, 1));
        let (start, limit, step) = self.random.pick(&[
            (0, "< 4u32", "+= 1"),
            (1, "< x.len() as u32", "*= 2"),
            (6, "> 0u32", "/= 2"),
            (3, "!= 0u32", "-= 1"),
        ]);
        let (head, jumps) = match self.random.below(4) {
            0 => (String::new(), 1),
            1 => ("loop".into(), 2),
            2 => (format!("while {name} {limit}"), 2),
            _ => (format!("while {name} {limit} && {condition}"), 2),
        };
        self.line(format!("let mut {name} = {start}u32;"));
        // The counter is declared as immutable, so that nothing else changes it.
        self.declare(&name, Kind::Scalar(Type::U32), false);
        self.block(format!("'{name}: {head}"), |this| {
            if head == "loop" {
                this.line(format!("if !({name} {limit}) {{ break; }}"));
            }
            this.line(format!("{name} {step}u32;"));
            this.jumps.extend(
                [format!("break '{name}"), format!("continue '{name}")]
                    .into_iter()
                    .take(jumps),
            );
        });
    }
}
