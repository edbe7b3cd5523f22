//! Statements that use the values of [`super::library`], whose letters their templates share.

use super::writer::{Kind, Type, Writer};

/// Each changes the variable `@`, and has worked out whatever else it needs before it does.
fn changes(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Library('O') => &[
            "@ = $O;",
            "@ = @.take().or($O);",
            "let n = $I; *@.get_or_insert(n) += 1;",
            "if let Some(p) = &mut @ { *p -= 3; }",
            "while let Some(p) = @ { digest += p as u32; @ = (p > 0).then_some(p / 64); }",
        ],
        Kind::Library('P') => &[
            "@ += $P;",
            "let (k, n) = ($Z, $I); @[k] = n;",
            "std::mem::swap(&mut @.p, &mut @.q);",
            "digest += std::mem::take(&mut @).q as u32;",
        ],
        Kind::Library('V') => &["@ = $V;", "let n = $I; @.grow(n);"],
        Kind::Array(Type::I32, _) => &[
            "let k = $Z; @.swap(k / 2, 1);",
            "let k = $Z; @[k / 2..].reverse();",
            "let (k, n) = ($Z, $I); @[..k / 2].fill(n);",
            "let (k, n) = ($Z, $I); if let Some(p) = @.get_mut(k) { *p ^= n; }",
            "let n = $I; for (k, p) in @.iter_mut().enumerate().skip(1) { *p += n * k as i32; }",
        ],
        _ => &[],
    }
}

const ALONE: &[&str] = &[
    "assert!($B || $I != 3);",
    "assert_ne!($I, 9, \"not {}\", 9);",
    "assert_eq!($I / 64, $I / 64);",
    "debug_assert!($I != 6);",
    "if $U == 8 { panic!(\"eight\") }",
    "if $I == 10 { unreachable!() }",
    "visit($A, |p| digest = digest * 3 + ($C) as u32);",
    "$J.for_each(|p| note(&mut digest, p as u32));",
    "{ let mut n = $I; let mut next = move || { n += 2; n }; next(); note(&mut digest, (next() - n) as u32); }",
];

impl Writer {
    pub fn library_statement(&mut self) {
        let changed = self.variable(|v| v.mutable && !changes(v.kind).is_empty());
        let name = self.fresh_name();
        match (self.random.below(6), changed) {
            (0..3, Some(variable)) => {
                let template = self.random.pick(changes(variable.kind));
                let line = self.expand(template, 1).replace('@', &variable.name);
                self.line(format!("{{ {line} }}"));
            }
            (0..4, _) => {
                let letter = self.random.pick(&['O', 'P', 'V']);
                let value = self.expand(&format!("${letter}"), 1);
                self.line(format!("let mut {name} = {value};"));
                self.declare(&name, Kind::Library(letter), true);
            }
            (4, _) => {
                let value = self.expand("$O", 1);
                let jump = self.jump();
                self.line(format!("let Some({name}) = ({value}) else {{ {jump} }};"));
                self.declare(&name, Kind::Scalar(Type::I32), false);
            }
            _ => {
                let template = self.random.pick(ALONE);
                let line = self.expand(template, 2);
                self.line(line);
            }
        }
    }

    /// An `if let`, or a loop over an iterator.
    pub fn library_block(&mut self) {
        let name = self.fresh_name();
        if self.one_in(2) {
            let value = self.expand("$O", 2);
            return self.block(format!("if let Some({name}) = ({value})"), |this| {
                this.declare(&name, Kind::Scalar(Type::I32), false)
            });
        }
        // The loop's body may change any variable, so the iterator must borrow none.
        let mut unchanging = self.variables.clone();
        unchanging.retain(|variable| !variable.mutable || matches!(variable.kind, Kind::Scalar(_)));
        let all = std::mem::replace(&mut self.variables, unchanging);
        let items = self.expand("$J", 2).replace("(|", "(move |");
        self.variables = all;
        self.block(format!("'{name}: for {name} in ({items})"), |this| {
            this.declare(&name, Kind::Scalar(Type::I32), false);
            this.jumps
                .extend([format!("break '{name}"), format!("continue '{name}")]);
        });
    }
}
