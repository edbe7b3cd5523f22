//! Atomics whose outcome doesn't depend on their order.

use super::items::{Element, Item};
use super::values::note;
use super::writer::Writer;
use crate::feature::Feature;
use crate::random::Random;

/// Atomic updates that commute with each other.
#[derive(Clone, Copy, PartialEq)]
pub struct Update(&'static [&'static str]);

impl Update {
    const SUM: Self = Self(&["fetch_add", "fetch_sub"]);
    const FOR_FLOATS: &[Self] = &[Self::SUM, Self(&["fetch_min"]), Self(&["fetch_max"])];
    const FOR_BITS: &[Self] = &[
        Self::SUM,
        Self(&["fetch_and"]),
        Self(&["fetch_or"]),
        Self(&["fetch_xor"]),
    ];

    pub fn random(random: &mut Random, element: Element) -> Self {
        let on_bits = !element.is_float() && random.below(2) == 0;
        random.pick(if on_bits {
            Self::FOR_BITS
        } else {
            Self::FOR_FLOATS
        })
    }
}

impl Writer {
    fn note_atomic(&mut self, feature: Feature, item: Item) {
        self.features.insert(feature);
        self.features
            .extend(item.element.is_long().then_some(Feature::LongAtomic));
    }

    /// An update of an element that others may update too. Its result is left unused.
    pub fn contend(&mut self, name: &str, index: &str, item: Item, update: Update) -> String {
        self.note_atomic(Feature::ContendedAtomic, item);
        let value = self.fresh(item);
        if update == Update::SUM && !item.element.is_float() && self.one_in(3) {
            self.features.insert(Feature::OpenLoop);
            return format!(
                "let at = {index}; let mut seen = {name}.load(at); loop {{ \
                 let found = {name}.compare_exchange(at, seen, seen + {value}); \
                 if found == seen {{ break; }} seen = found; }}"
            );
        }
        format!("{name}.{}({index}, {value});", self.random.pick(update.0))
    }

    /// An atomic on an element that no other invocation touches, so that its result is known.
    pub fn lone_atomic(&mut self, name: &str, index: &str, item: Item) -> String {
        self.note_atomic(Feature::AtomicResult, item);
        let value = self.fresh(item);
        let call = match self.random.below(5) {
            2 => {
                let stored = note(&format!("{name}.load(at)"), item);
                return format!("let at = {index}; {name}.store(at, {value}); {stored}");
            }
            0 => format!("{name}.swap({index}, {value})"),
            1 if !item.element.is_float() => {
                let guess = format!("{name}.load({index}) ^ (h % 2u32) as {item}");
                let call = format!("{name}.compare_exchange({index}, guess, {value})");
                return format!("let guess = {guess}; {}", note(&call, item));
            }
            _ => {
                let update = Update::random(&mut self.random, item.element);
                format!("{name}.{}({index}, {value})", self.random.pick(update.0))
            }
        };
        note(&call, item)
    }
}
