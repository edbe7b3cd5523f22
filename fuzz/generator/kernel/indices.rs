//! Indices that are in range, or just out of it. A check that is wrongly proved away shows as a
//! fault that the model has and the device lacks.

use super::writer::{Writer, builtin};
use crate::feature::Feature;

/// Guards and indices, in which `T` is a term and `E` the extent.
const SOUND: &[(&str, &str)] = &[
    ("T < E", "T"),
    ("T + 1u32 < E", "(T + 1u32)"),
    ("T > 0u32 && T <= E", "(T - 1u32)"),
    ("T < E", "(E - 1u32 - T)"),
    ("T / 2u32 < E / 2u32", "T"),
    ("", "T.min(E - 1u32)"),
];
const NEARLY_SOUND: &[(&str, &str)] = &[
    ("T <= E", "T"),
    ("T < E", "(T + 1u32)"),
    ("T < E", "(T - 1u32)"),
    ("T < E", "(E - T)"),
    ("T + a < E", "T"),
    ("T < E - a", "(T + a)"),
    ("T / 2u32 <= E / 2u32", "T"),
    ("", "T.min(E)"),
    ("", "(T % (E + 1u32))"),
    ("", "(T + 1u32)"),
    ("", "T"),
];

/// An index, and the conditions under which it is used.
pub struct Probe {
    pub guards: Vec<String>,
    pub index: String,
}

impl Writer {
    /// An index that is always below `extent`.
    pub fn within(&mut self, extent: &str) -> String {
        let subject = if self.one_in(2) {
            self.word()
        } else {
            self.variable(false)
        };
        format!("({subject} % {extent})")
    }

    /// A condition that few launches meet, so that the others get past a faulty access.
    pub fn seldom(&mut self) -> String {
        self.features.insert(Feature::NearMiss);
        format!("b % 4u32 == {}u32", self.random.below(4))
    }

    pub fn probe(&mut self, extent: &str) -> Probe {
        let variable = self.variable(false);
        let term = match self.random.below(8) {
            0 => format!("({variable} + a)"),
            1 => format!("({variable} * 2u32)"),
            2 if self.signature.tile.is_some() => builtin(self.random.pick(&[
                "lane_id",
                "subgroup_id",
                "subgroup_size",
                "subgroup_count",
            ])),
            _ => variable,
        };
        let mut guards = Vec::new();
        let (guard, index) = if self.one_in(2) {
            self.random.pick(SOUND)
        } else {
            guards.push(self.seldom());
            self.random.pick(NEARLY_SOUND)
        };
        let fill = |template: &str| template.replace('E', extent).replace('T', &term);
        guards.extend((!guard.is_empty()).then(|| fill(guard)));
        Probe {
            guards,
            index: fill(index),
        }
    }

    /// A probe along one of two axes.
    pub fn probe_pair(&mut self, [rows, columns]: [&str; 2]) -> Probe {
        let is_row = self.one_in(2);
        let Probe { guards, index } = self.probe(if is_row { rows } else { columns });
        let index = if is_row {
            format!("({index}, {})", self.within(columns))
        } else {
            format!("({}, {index})", self.within(rows))
        };
        Probe { guards, index }
    }

    pub fn guarded(&mut self, guards: &[String], statement: &str) {
        if guards.is_empty() {
            self.line(statement);
        } else {
            self.line(format!("if {} {{ {statement} }}", guards.join(" && ")));
        }
    }
}
