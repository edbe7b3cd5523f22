//! The arguments that only some kernels have, and the struct of tensors that some come in.

use super::items::Element;
use super::records::Record;
use super::signature::Signature;
use crate::feature::Feature;
use crate::random::Random;

#[derive(Clone, Default)]
pub struct Passing {
    /// The dimension whose extent is read from the tensor `count`.
    pub counted: Option<&'static str>,
    /// The element of the optional input `o`, of shape `(K, M)`.
    pub optional: Option<Element>,
    /// The item of the input `r`, of shape `(K,)`, and of the output `w`, of the shape of `y`.
    pub record: Option<Record>,
    /// The arguments that are fields of the struct `s`. At most one is an output.
    pub fields: Vec<&'static str>,
    /// Whether the body first gives each field a variable, and doesn't write `s.x`.
    pub is_unpacked: bool,
}

impl Passing {
    pub fn random(random: &mut Random, signature: &Signature) -> Self {
        let may_have_records = signature.fixed_columns().is_none();
        let mut this = Self {
            counted: (random.below(4) == 0).then(|| random.pick(&countable(signature))),
            optional: (random.below(4) == 0).then(|| random.pick(signature.palette.all)),
            record: (may_have_records && random.below(5) == 0).then(|| Record::random(random)),
            fields: Vec::new(),
            is_unpacked: random.below(3) == 0,
        };
        // A portable device binds seven tensors.
        if signature.z.is_some() && this.counted.is_some() && this.record.is_some() {
            this.optional = None;
        }
        if random.below(3) == 0 {
            this.fields = this.random_fields(random, signature);
        }
        this
    }

    fn random_fields(&self, random: &mut Random, signature: &Signature) -> Vec<&'static str> {
        let is_b_required = signature
            .relation
            .is_some_and(|(text, ..)| text.contains('b'));
        let mut fields = vec!["t"];
        let inputs = [
            ("b", !is_b_required),
            ("x", signature.x.item.line.is_none()),
            ("o", self.optional.is_some()),
        ];
        for (name, is_possible) in inputs {
            fields.extend((is_possible && random.below(3) > 0).then_some(name));
        }
        // Records need a typed launch, whose structs can't hold the views that outputs are.
        if self.record.is_none() {
            if signature.tile.is_none() && signature.y.item.line.is_none() {
                fields.push("y");
            } else if signature.z.is_some() && random.below(3) > 0 {
                fields.push("z");
            }
        }
        fields
    }

    pub fn has_output_field(&self) -> bool {
        self.fields.iter().any(|name| ["y", "z"].contains(name))
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> {
        [
            (self.counted.is_some(), Feature::Counted),
            (self.record.is_some(), Feature::Records),
            (!self.fields.is_empty(), Feature::StructOfTensors),
            (self.has_output_field(), Feature::StructOfOutputs),
        ]
        .into_iter()
        .filter_map(|(is_used, feature)| is_used.then_some(feature))
    }

    /// A kernel's body, written for separate arguments, as it reaches those that are fields.
    pub fn through_fields(&self, body: &str) -> String {
        if self.is_unpacked {
            let borrow = |name| match name {
                "b" | "o" => "",
                "y" | "z" => "&mut ",
                _ => "&",
            };
            let unpack = |&name: &&'static str| format!(" let {name} = {}s.{name};", borrow(name));
            return self.fields.iter().map(unpack).collect::<String>() + body;
        }
        let ends_word = |symbol: char| !symbol.is_alphanumeric() && symbol != '_';
        let qualify = |piece: &str| match self.fields.contains(&piece.trim_end_matches(ends_word)) {
            true => format!("s.{piece}"),
            false => piece.into(),
        };
        body.split_inclusive(ends_word).map(qualify).collect()
    }
}

/// The run-time dimensions along which no parameter is taken in lines.
fn countable(signature: &Signature) -> Vec<&'static str> {
    let mut dimensions = signature.dimensions();
    if signature.y.item.line.is_some() {
        dimensions.retain(|&name| name != "N");
    }
    if signature.x.item.line.is_some() {
        dimensions.retain(|&name| name != signature.x_extents()[1]);
    }
    dimensions
}
