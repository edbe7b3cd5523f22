//! Indices and guards that are right, or nearly so. A check that range analysis wrongly removes
//! shows as a fault that plain Rust has and the device lacks.

use super::writer::{Kind, Type, Writer, note};

/// In these, `I` and `J` are variables, `N` is the length, and `K` is a small number.
const TERMS: &[&str] = &[
    "I",
    "I",
    "(I + K)",
    "(I - K)",
    "(I * K)",
    "(I / K)",
    "(I % K)",
    "(I >> 1u32)",
    "(I << 1u32)",
    "(I + J)",
    "(I - J)",
    "(I * K + J)",
    "(N - I)",
    "(N - 1# - I)",
    "(I / K * K)",
    "(I ^ K)",
    "(I | K)",
    "(I & J)",
    "I.max(J)",
    "(I * J)",
];
const GUARDS: &[&str] = &[
    "T < N",
    "T < N",
    "T <= N",
    "!(T >= N)",
    "T <= N && T != N",
    "0# <= T && T < N",
    "T < N && J < K",
    "T < N || J == K",
    "T + K < N",
    "T < N - K",
    "T / K < N / K",
    "T > 0# && T <= N",
    "I < J && J <= N",
    "T * K < N * K",
];
const BOUNDED: &[&str] = &[
    "(T % N)",
    "T.min(N - 1#)",
    "(T & (N - 1#))",
    "(T % K)",
    "(if T < N { T } else { 0# })",
    "T.clamp(0#, N - 1#)",
    "(N - 1# - T % N)",
    "(T % N / K)",
    "T.rem_euclid(N)",
];
const NEARLY_BOUNDED: &[&str] = &[
    "T.min(N)",
    "(T % (N + 1#))",
    "(T & N)",
    "(N - T % N)",
    "(T % N + J % 2#)",
    "T",
];

/// What a template's letters stand for.
struct Letters {
    ty: Type,
    variables: [String; 2],
    length: String,
    small: usize,
}

impl Letters {
    fn fill(&self, template: &str, term: &str) -> String {
        let fill = |symbol| match symbol {
            'I' => self.variables[0].clone(),
            'J' => self.variables[1].clone(),
            'N' => self.length.clone(),
            'K' => format!("{}{}", self.small, self.ty.name()),
            '#' => self.ty.name().into(),
            other => other.into(),
        };
        template.replace('T', term).chars().map(fill).collect()
    }
}

impl Writer {
    /// Letters for an array of `len` items, or else for the tensor.
    fn letters(&mut self, len: Option<usize>, signed_odds: usize) -> Letters {
        let ty = if self.one_in(signed_odds) {
            Type::I32
        } else {
            Type::U32
        };
        // The newest variable is often a loop's counter.
        let newest = self
            .variables
            .iter()
            .rfind(|variable| variable.kind == Kind::Scalar(ty))
            .cloned();
        let first = if self.one_in(2) {
            newest
        } else {
            self.variable(|variable| variable.kind == Kind::Scalar(ty))
        };
        let second = self.variable(|variable| variable.kind == Kind::Scalar(ty));
        Letters {
            ty,
            variables: [first, second].map(|variable| variable.expect("a parameter").name),
            length: len.map_or(format!("(x.len() as {})", ty.name()), |len| {
                format!("{len}{}", ty.name())
            }),
            small: 1 + self.random.below(len.unwrap_or(5).min(4)),
        }
    }

    /// An index in brackets, which is usually in range.
    pub fn subscript(&mut self, len: usize) -> String {
        if self.one_in(3) {
            return format!("[{}]", self.random.below(len));
        }
        let (letters, forms) = (
            self.letters(Some(len), 12),
            if self.one_in(12) {
                NEARLY_BOUNDED
            } else {
                BOUNDED
            },
        );
        let form = self.random.pick(forms);
        format!(
            "[{} as usize]",
            letters.fill(form, self.random.pick(&TERMS[..8]))
        )
    }

    /// An access to an array or to the tensor, behind a guard that may not be enough.
    pub fn guarded_access(&mut self) {
        let array = self
            .variable(|variable| matches!(variable.kind, Kind::Array(..)))
            .filter(|_| self.one_in(2));
        let (name, ty, len, mutable) = match array.map(|array| (array.kind, array)) {
            Some((Kind::Array(ty, len), array)) => (array.name, ty, Some(len), array.mutable),
            _ => ("x".into(), Type::U32, None, false),
        };
        let (letters, term) = (self.letters(len, 4), self.random.pick(TERMS));
        let guard = letters.fill(self.random.pick(GUARDS), term);
        let index = match self.random.below(10) {
            0 => letters.fill("T", self.random.pick(TERMS)),
            1 => letters.fill(
                self.random
                    .pick(&["(T + K)", "(T - 1#)", "(N - T)", "(N - 1# - T)"]),
                term,
            ),
            _ => letters.fill("T", term),
        };
        let item = format!("{name}[{index} as usize]");
        let access = if mutable && self.one_in(2) {
            format!("{item} = {};", self.expression(ty, 1))
        } else {
            note(&item, ty)
        };
        let line = match self.random.below(7) {
            0 => format!("if !({guard}) {{ {}; }} {access}", self.jump()),
            1 => note(
                &format!("({guard} && {item} == {})", self.expression(ty, 0)),
                Type::Bool,
            ),
            2 => format!("if {guard} {{ {}{access} }}", self.change_to(&letters)),
            3 => {
                let forms = self.random.pick(&[BOUNDED, BOUNDED, NEARLY_BOUNDED]);
                note(
                    &format!(
                        "{name}[{} as usize]",
                        letters.fill(self.random.pick(forms), term)
                    ),
                    ty,
                )
            }
            _ => format!("if {guard} {{ {access} }}"),
        };
        self.line(line);
    }

    /// A statement that makes a guard stale, if its variable can change.
    fn change_to(&self, letters: &Letters) -> String {
        let can_change = self
            .variables
            .iter()
            .any(|v| v.mutable && v.name == letters.variables[0]);
        if can_change {
            letters.fill("I += 1#; ", "")
        } else {
            String::new()
        }
    }

    /// A range of a few turns, and its type.
    pub fn range(&mut self) -> (String, Type) {
        const RANGES: &[&str] = &[
            "0#..N",
            "0#..N",
            "0#..=N",
            "K..N",
            "0#..N / K",
            "0#..I.min(N)",
            "I % 4#..J % 7#",
            "I..I + K",
            "I.saturating_sub(K)..=I",
        ];
        let len = self.random.pick(&[None, None, Some(3), Some(4)]);
        let (letters, range) = (self.letters(len, 3), self.random.pick(RANGES));
        let adapters = [
            "",
            "",
            "",
            ".rev()",
            ".step_by(2)",
            ".rev().step_by(3)",
            ".step_by(3).rev()",
        ];
        // Rust can't reverse a stepped `..=` of 32-bit numbers.
        let adapter = self
            .random
            .pick(&adapters[..adapters.len() - usize::from(range.contains('='))]);
        (
            format!("({}){adapter}", letters.fill(range, "")),
            letters.ty,
        )
    }
}
