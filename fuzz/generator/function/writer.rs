//! The state of one program as it is written: its text, and what is in scope.

use crate::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    I32,
    U32,
    F32,
    Bool,
}

impl Type {
    pub fn name(self) -> &'static str {
        ["i32", "u32", "f32", "bool"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Scalar(Type),
    Array(Type, usize),
    /// `[[u32; 3]; 2]`.
    Grid,
    Record,
    /// What this letter of [`super::library`] stands for.
    Library(char),
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub kind: Kind,
    pub mutable: bool,
}

pub struct Writer {
    pub random: Random,
    pub variables: Vec<Variable>,
    /// The jumps that are legal here, such as `continue 'v3`.
    pub jumps: Vec<String>,
    pub helpers: Vec<String>,
    /// How many more statements may be written.
    pub budget: usize,
    pub indent: usize,
    text: String,
    names: usize,
}

/// The source of the type `P<seed>`, which implements `Program`, and of its helpers.
pub fn program(seed: u64) -> String {
    let mut writer = Writer {
        random: Random::new(seed),
        variables: Vec::new(),
        jumps: Vec::new(),
        helpers: Vec::new(),
        budget: 0,
        indent: 0,
        text: String::new(),
        names: 0,
    };
    for number in 0..writer.random.pick(&[0, 0, 1, 2]) {
        let name = format!("helper_{seed}_{number}");
        writer.line(format!(
            "#[device_fn] fn {name}(a: i32, mut b: u32, x: &Table, out: &mut u32) -> u32 {{"
        ));
        writer.body(
            &[
                ("a", Type::I32, false),
                ("b", Type::U32, true),
                ("(*out)", Type::U32, true),
            ],
            2,
        );
        writer.line("}");
        writer.helpers.push(name);
    }
    writer.line(format!("pub struct P{seed};"));
    writer.line(format!("#[device_fn] impl Program for P{seed} {{"));
    writer.line("fn run(mut a: i32, b: u32, mut c: u32, f: f32, x: &Table) -> u32 {");
    writer.body(
        &[
            ("a", Type::I32, true),
            ("b", Type::U32, false),
            ("c", Type::U32, true),
            ("f", Type::F32, false),
        ],
        8,
    );
    writer.line("}}");
    writer.text
}

impl Writer {
    fn body(&mut self, parameters: &[(&str, Type, bool)], budget: usize) {
        (self.budget, self.jumps) = (budget, vec!["return digest".into()]);
        self.line("    let mut digest = 1u32;");
        self.scoped(|this| {
            parameters
                .iter()
                .for_each(|&(name, ty, mutable)| this.declare(name, Kind::Scalar(ty), mutable));
            while this.budget > 0 {
                this.statement();
            }
        });
        self.line("    digest");
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.indent), text.as_ref());
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.random.below(odds) == 0
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn declare(&mut self, name: &str, kind: Kind, mutable: bool) {
        self.variables.push(Variable {
            name: name.into(),
            kind,
            mutable,
        });
    }

    /// One of the variables in scope that pass `test`.
    pub fn variable(&mut self, test: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| test(variable))
            .collect();
        (!fitting.is_empty()).then(|| self.random.pick(&fitting).clone())
    }

    /// Writes the inside of a block. Its mutable variables end up in the digest, so none is dead.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let (variables, jumps) = (self.variables.len(), self.jumps.len());
        self.indent += 1;
        write(self);
        for Variable { name, kind, .. } in self
            .variables
            .split_off(variables)
            .into_iter()
            .filter(|v| v.mutable)
        {
            self.line(match kind {
                Kind::Scalar(ty) => note(&name, ty),
                Kind::Array(ty, _) => format!("for item in {name} {{ {} }}", note("item", ty)),
                Kind::Grid => format!(
                    "for row in {name} {{ for item in row {{ {} }} }}",
                    note("item", Type::U32)
                ),
                Kind::Record => note(&format!("{name}.total()"), Type::U32),
                Kind::Library('O') => note(&format!("{name}.unwrap_or(-9)"), Type::I32),
                Kind::Library('P') => note(&format!("({name}.p * 3 + {name}.q)"), Type::I32),
                Kind::Library(_) => note(&format!("{name}.size()"), Type::I32),
            });
        }
        self.jumps.truncate(jumps);
        self.indent -= 1;
    }
}

/// A statement that adds a value to the digest. It sees neither a NaN's bits nor a zero's sign.
pub fn note(value: &str, ty: Type) -> String {
    let word = match ty {
        Type::U32 => value.to_owned(),
        Type::F32 => format!("({value} * 16f32) as i32 as u32"),
        _ => format!("{value} as u32"),
    };
    format!("note(&mut digest, {word});")
}
