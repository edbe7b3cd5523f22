//! Subgroup and workgroup calls, which mean something at every subgroup size.

use super::items::{Element, Item};
use super::values::note;
use super::writer::{Writer, builtin, either, together};
use crate::feature::Feature;

const SUBGROUP_FOLDS: &[&str] = &[
    "subgroup_sum",
    "subgroup_min",
    "subgroup_max",
    "subgroup_inclusive_sum",
    "subgroup_exclusive_sum",
];

impl Writer {
    /// A number that differs between lanes, and is below the size of any partial subgroup.
    pub fn lane_mask(&mut self) -> String {
        let aligned = 1 << self.signature.workgroup.trailing_zeros();
        match self.random.below(4) {
            0 => match self.random.below(aligned) {
                // A small subgroup lacks these, and naming one rightly draws a warning.
                lane @ 8.. => format!("({lane}u32 % {})", builtin("subgroup_size")),
                lane => format!("{lane}u32"),
            },
            _ => self.within(&format!("{aligned}u32")),
        }
    }

    pub fn shuffle(&mut self) {
        self.features.insert(Feature::Shuffle);
        let item = Item::random(&mut self.random, self.signature.palette.all);
        let value = self.fresh(item);
        if self.one_in(3) {
            let distance = format!("{} % 5u32", self.variable(false));
            // A partial subgroup has no lanes past its end.
            let to_last = format!("({distance}).min({}u32 - me)", self.signature.workgroup - 1);
            let (name, distance) = self.random.pick(&[
                ("subgroup_shuffle_up", &distance),
                ("subgroup_shuffle_down", &to_last),
            ]);
            return self.line(note(&together(name, &format!("{value}, {distance}")), item));
        }
        let name = self
            .random
            .pick(&["subgroup_shuffle", "subgroup_shuffle_xor"]);
        // No subgroup has more than 128 lanes, so this must make no difference.
        let excess = self.random.pick(&["", "", " + (h << 7u32)"]);
        let call = together(name, &format!("{value}, {}{excess}", self.lane_mask()));
        self.line(note(&call, item));
    }

    /// A condition that most lanes agree on.
    fn vote(&mut self, name: &str) -> String {
        let test = if name.ends_with("all") { "!=" } else { "==" };
        format!(
            "{} % {}u32 {test} 0u32",
            self.word(),
            self.random.pick(&[2, 7, 40])
        )
    }

    pub fn subgroup_call(&mut self) {
        self.features.insert(Feature::SubgroupCall);
        let word = Item::scalar(Element::U32);
        let statement = match self.random.below(8) {
            0 => {
                let name = self.random.pick(&["subgroup_any", "subgroup_all"]);
                note(
                    &together(name, &self.vote(name)),
                    Item::scalar(Element::Bool),
                )
            }
            1 => {
                let ballot = together("subgroup_ballot", &self.condition(false));
                note(&format!("weigh_ballot({ballot})"), word)
            }
            2 => note(&together("subgroup_product", "h | 1u32"), word),
            _ => {
                let name = self.random.pick(SUBGROUP_FOLDS);
                let elements = self.exact_in(name);
                let item = Item::random(&mut self.random, &elements);
                note(&together(name, &self.fresh(item)), item)
            }
        };
        if self.one_in(3) {
            self.features.insert(Feature::PartialSubgroup);
            let condition = self.condition(false);
            self.line(format!(
                "if {condition} {{ {statement} }}{}",
                either("", " c.rejoin().await;")
            ));
        } else {
            self.line(statement);
        }
    }

    /// A vote of the workgroup, which may guard a barrier.
    pub fn workgroup_vote(&mut self) -> String {
        self.features.insert(Feature::WorkgroupCall);
        let name = self.random.pick(&["workgroup_any", "workgroup_all"]);
        together(name, &self.vote(name))
    }

    pub fn workgroup_call(&mut self) {
        self.features.insert(Feature::WorkgroupCall);
        self.features.extend(&self.around);
        if self.one_in(4) {
            let name = self.fresh_name();
            self.line(format!(
                "let {name} = {};",
                together("workgroup_broadcast", "h")
            ));
            self.line(note(&name, Item::scalar(Element::U32)));
            return self.declare(&name, true);
        }
        let name = self.random.pick(&[
            "workgroup_sum",
            "workgroup_inclusive_sum",
            "workgroup_exclusive_sum",
            "workgroup_min",
            "workgroup_max",
            "workgroup_broadcast",
        ]);
        let elements = if name == "workgroup_broadcast" {
            self.signature.palette.all.to_vec()
        } else {
            self.exact_in(name)
        };
        let item = Item::scalar(self.random.pick(&elements));
        self.features.extend(
            name.ends_with("clusive_sum")
                .then_some(Feature::WorkgroupScan),
        );
        let call = together(name, &self.fresh(item));
        self.line(note(&call, item));
    }

    /// The elements for which a fold's order doesn't matter. A sum of small floats rounds on the way.
    fn exact_in(&self, fold: &str) -> Vec<Element> {
        let mut elements = self.signature.palette.numbers();
        elements.retain(|element| {
            !fold.ends_with("sum") || !matches!(element, Element::F16 | Element::BF16)
        });
        elements
    }
}
