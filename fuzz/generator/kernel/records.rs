//! Random structs with `#[derive(DeviceValue)]`, and accesses to the tensors `r` and `w` of them.

use super::items::{Element, Item, Palette};
use super::values::note;
use super::writer::{Writer, either, load, store};
use crate::feature::Feature;
use crate::random::Random;

/// The types that fields may have. The model uses the same ones.
pub const TYPES: &str = "
#[derive(Clone, Copy, Debug, Default, DeviceValue)]
pub enum Shade { #[default] Clear, Grey(u8), Mixed { depth: i64, tint: Option<f32> } }
";

#[derive(Clone, Copy)]
enum Field {
    Number(Element),
    Array(Element, usize),
    Pair(Element, Element),
    Optional(Element),
    Shade,
}

#[derive(Clone)]
pub struct Record {
    fields: Vec<Field>,
}

impl Field {
    fn random(random: &mut Random) -> Self {
        let [one, other] = [(); 2].map(|()| random.pick(Palette::PORTABLE.all));
        match random.below(7) {
            0 | 1 => Self::Array(one, 2 + random.below(3)),
            2 => Self::Pair(one, other),
            3 => Self::Optional(one),
            4 => Self::Shade,
            _ => Self::Number(one),
        }
    }

    fn ty(self) -> String {
        match self {
            Self::Number(element) => element.to_string(),
            Self::Array(element, len) => format!("[{element}; {len}]"),
            Self::Pair(first, second) => format!("({first}, {second})"),
            Self::Optional(element) => format!("Option<{element}>"),
            Self::Shade => "Shade".into(),
        }
    }

    /// Statements that add all of the field at `place` to the hash.
    fn note(self, place: &str) -> String {
        let number = |value: &str, element| note(value, Item::scalar(element));
        match self {
            Self::Number(element) => number(place, element),
            Self::Array(element, _) => format!("for v in {place} {{ {} }}", number("v", element)),
            Self::Pair(first, second) => format!(
                "let (u, v) = {place}; {} {}",
                number("u", first),
                number("v", second)
            ),
            Self::Optional(element) => {
                format!("if let Some(v) = {place} {{ {} }}", number("v", element))
            }
            Self::Shade => number(&format!("weigh_shade({place})"), Element::U32),
        }
    }
}

impl Record {
    pub fn random(random: &mut Random) -> Self {
        let fields = (0..1 + random.below(4)).map(|_| Field::random(random));
        Self {
            fields: fields.collect(),
        }
    }

    pub fn declaration(&self, seed: u64) -> String {
        let declare = |(number, field): (usize, &Field)| format!("pub f{number}: {}, ", field.ty());
        let fields: String = self.fields.iter().enumerate().map(declare).collect();
        format!(
            "#[derive(Clone, Copy, Debug, Default, DeviceValue)] pub struct R{seed} {{ {fields}}} "
        )
    }
}

impl Writer {
    fn record_fields(&self) -> Vec<Field> {
        let record = self.signature.passing.record.as_ref();
        record.expect("the kernel has records").fields.clone()
    }

    fn fresh_field(&mut self, field: Field) -> String {
        // Each number has a hash of its own, so that a mix-up of two shows.
        let mut number = |element| {
            format!(
                "{{ h = mix(h, 1u32); {} }}",
                self.fresh(Item::scalar(element))
            )
        };
        match field {
            Field::Number(element) => number(element),
            Field::Array(element, len) => {
                let items = Vec::from_iter((0..len).map(|_| number(element)));
                format!("[{}]", items.join(", "))
            }
            Field::Pair(first, second) => format!("({}, {})", number(first), number(second)),
            Field::Optional(element) => {
                let value = number(element);
                format!("({}).then_some({value})", self.condition(false))
            }
            Field::Shade => format!("shade({})", self.word()),
        }
    }

    pub fn fresh_record(&mut self) -> String {
        let fields = self.record_fields().into_iter().enumerate();
        let fields: String = fields
            .map(|(number, field)| format!("f{number}: {}, ", self.fresh_field(field)))
            .collect();
        format!("R{} {{ {fields}}}", self.seed)
    }

    /// A field or a part of one, as in `.f1[2]`, and the guards of its index.
    fn record_part(&mut self) -> (String, Field, Vec<String>) {
        let fields = self.record_fields();
        let number = self.random.below(fields.len());
        match fields[number] {
            Field::Array(element, len) if !self.one_in(3) => {
                let probe = self.probe(&format!("{len}u32"));
                let [open, close] = [either("", "below("), either("", &format!(", {len})"))];
                let path = format!(".f{number}[{open}{}{close}]", probe.index);
                (path, Field::Number(element), probe.guards)
            }
            Field::Pair(_, second) if self.one_in(2) => {
                (format!(".f{number}.1"), Field::Number(second), Vec::new())
            }
            whole => (format!(".f{number}"), whole, Vec::new()),
        }
    }

    /// Hashes a part of the record that `value` gives.
    fn note_record(&mut self, guards: &[String], value: &str) {
        let (path, field, inner) = self.record_part();
        let statements = match self.one_in(3) {
            true => format!("let item = {value}; {}", field.note(&format!("item{path}"))),
            false => field.note(&format!("{value}{path}")),
        };
        self.guarded(&[guards, &inner].concat(), &statements);
    }

    pub fn read_record(&mut self) {
        match self.random.below(5) {
            0 => {
                let (path, field, guards) = self.record_part();
                let statements = field.note(&format!("item{path}"));
                let condition = guards.into_iter().chain(["true".into()]);
                let condition = Vec::from_iter(condition).join(" && ");
                self.read_slice("r", "K", &format!("if {condition} {{ {statements} }}"));
            }
            1 => {
                let index = self.variable(false);
                let value = format!("r.get_or({index}, {})", self.fresh_record());
                self.note_record(&[], &value);
            }
            _ => {
                let probe = self.probe("K");
                self.note_record(&probe.guards, &load("r", &probe.index));
            }
        }
    }

    /// An access to the one item of `w` that this invocation has.
    pub fn access_own_record(&mut self) {
        let lanes = self.signature.slot.lanes();
        let (guards, index) = match self.signature.tile {
            _ if !self.signature.shares_out_records() => (
                vec![format!("i < M && j * {lanes}u32 < N")],
                format!("(i, j * {lanes}u32)"),
            ),
            Some(tile) => (
                Vec::new(),
                format!("(me / {0}u32, me % {0}u32)", tile.columns),
            ),
            None => return self.access_each_record(),
        };
        match self.random.below(5) {
            0 => self.note_record(&guards, &load("w", &index)),
            1 => {
                let value = self.whole_record();
                self.guarded(&guards, &store("w", &index, &value));
            }
            _ => {
                self.features.insert(Feature::FieldWrite);
                let (change, inner) = self.change_of_record();
                let statement = format!(
                    "w{}{index}{}{change}{};",
                    either("[", ".update("),
                    either("]", ", |item| item"),
                    either("", ")")
                );
                self.guarded(&[guards, inner].concat(), &statement);
            }
        }
    }

    fn access_each_record(&mut self) {
        if self.one_in(3) {
            let value = self.whole_record();
            return self.line(format!("w.write({value});"));
        }
        let (change, guards) = self.change_of_record();
        let statements = format!("let mut item = w.read(); item{change}; w.write(item);");
        self.guarded(&guards, &statements);
    }

    fn whole_record(&mut self) -> String {
        match self.one_in(2) {
            true => self.fresh_record(),
            false => load("r", &self.within("K")),
        }
    }

    /// The rest of an assignment to a record's part, and its guards.
    fn change_of_record(&mut self) -> (String, Vec<String>) {
        let (path, field, guards) = self.record_part();
        let operator = match field {
            Field::Number(element) if element.is_large_integer() => {
                self.random.pick(&["=", "+=", "^="])
            }
            _ => "=",
        };
        let value = self.fresh_field(field);
        (format!("{path} {operator} {value}"), guards)
    }
}
