//! Elements smaller than a word, between their registers and their bits in memory.

use rustc_hash::FxHashMap;

use super::code::{Class, Operand, emit};
use super::{Generation, Writer};
use crate::element::ElementType;
use crate::ir::{Op, Type, UnaryOp, Value, eval};
use crate::passes::maths::Defined;

/// The word that each narrow value was taken from, so that a copy needs no conversion.
pub type Origins = FxHashMap<Value, Origin>;

#[derive(Clone, Copy)]
pub struct Origin {
    element: ElementType,
    word: Operand,
    place: u32,
}

impl Writer<'_> {
    /// Gives `value` from one `place` of a word of elements.
    pub(super) fn unpack(
        &mut self,
        value: Value,
        element: ElementType,
        word: Operand,
        place: u32,
    ) -> Operand {
        let bits = 8 * element.size() as u32;
        let field = [word, (place * bits).into(), bits.into()];
        if element == ElementType::Bool {
            let byte = self.code.word("bfe.u32", &field);
            return self.code.predicate("setp.ne.u32", &[byte, 0.into()]);
        }
        self.origins.insert(
            value,
            Origin {
                element,
                word,
                place,
            },
        );
        match element {
            _ if element.is_float() => self.widen(element, word, place),
            _ if Type::register(element) == Type::I32 => self.code.word("bfe.s32", &field),
            _ => self.code.word("bfe.u32", &field),
        }
    }

    fn widen(&mut self, element: ElementType, word: Operand, place: u32) -> Operand {
        match (element, place) {
            (ElementType::BF16, 0) => self.code.word("shl.b32", &[word, 16.into()]),
            (ElementType::BF16, _) => self.code.word("and.b32", &[word, 0xffff0000.into()]),
            _ => {
                let low = self.code.registers(Class::Half, 2);
                emit!(self.code, "mov.b32 {{{low}, {}}}, {word}", low.part(1));
                self.code.word("cvt.f32.f16", &[low.part(place)])
            }
        }
    }

    /// If `value` rounds what came from memory in that very type, it is that.
    pub(super) fn rounded_already(&mut self, value: Value) -> Option<Operand> {
        let Op::Unary(UnaryOp::Narrow(element), wide) = self.program[value].op else {
            return None;
        };
        let origin = *self
            .origins
            .get(&wide)
            .filter(|origin| origin.element == element)?;
        self.origins.insert(value, origin);
        Some(self.operand(wide))
    }

    /// An `f32`, rounded to the nearest `element`.
    pub(super) fn round(&mut self, element: ElementType, float: Operand) -> Operand {
        let word = self.pack_floats(element, float, float);
        self.widen(element, word, 0)
    }

    fn pack_floats(&mut self, element: ElementType, low: Operand, high: Operand) -> Operand {
        match element {
            _ if self.dialect.generation >= Generation::Ampere => self
                .code
                .word(format_args!("cvt.rn.{element}x2.f32"), &[high, low]),
            ElementType::BF16 => self.defined(Defined::Pack(element), &[low, high]),
            _ => {
                let [low, high] = [low, high]
                    .map(|float| self.code.compute(Class::Half, "cvt.rn.f16.f32", &[float]));
                let word = self.code.register(Class::Word);
                emit!(self.code, "mov.b32 {word}, {{{low}, {high}}}");
                word
            }
        }
    }

    /// A word that holds a constant in every place.
    pub(super) fn pack_constant(&self, element: ElementType, bits: u32) -> Operand {
        let stored = eval::to_stored(element, bits);
        let shifts = (0..32).step_by(8 * element.size());
        shifts.fold(0, |word, shift| word | stored << shift).into()
    }

    /// A word with `values` from its lowest place on. The other places may hold anything.
    pub(super) fn pack(&mut self, element: ElementType, values: &[Value]) -> Operand {
        if let Some(word) = self.repack(element, values) {
            return word;
        }
        let parts = values.iter().map(|&value| match self.program[value].op {
            // Packing rounds alike.
            Op::Unary(UnaryOp::Narrow(to), wide) if to == element => self.operand(wide),
            _ if element == ElementType::Bool => {
                let truth = self.operand(value);
                self.cast(Type::BOOL, ElementType::U32, truth)
            }
            _ => self.operand(value),
        });
        let parts = Vec::from_iter(parts);
        if element.is_float() {
            return self.pack_floats(element, parts[0], parts[parts.len() - 1]);
        }
        let bits = 8 * element.size() as u32;
        (1..)
            .zip(&parts[1..])
            .fold(parts[0], |word, (place, &part)| {
                let operands = [part, word, (place * bits).into(), bits.into()];
                self.code.word("bfi.b32", &operands)
            })
    }

    /// Picks the bytes from where they were, if that is at most two words.
    fn repack(&mut self, element: ElementType, values: &[Value]) -> Option<Operand> {
        let size = element.size() as u32;
        let mut words = Vec::new();
        let mut selector = 0x3210;
        for (place, value) in (0..).zip(values) {
            let origin = self
                .origins
                .get(value)
                .filter(|origin| origin.element == element)?;
            if !words.contains(&origin.word) {
                words.push(origin.word);
            }
            let start = 4 * u32::from(words[0] != origin.word) + origin.place * size;
            for byte in 0..size {
                let shift = 4 * (place * size + byte);
                selector = selector & !(0xf << shift) | (start + byte) << shift;
            }
        }
        match words[..] {
            [word] if selector == 0x3210 => Some(word),
            [first] => Some(self.code.word("prmt.b32", &[first, first, selector.into()])),
            [first, second] => Some(
                self.code
                    .word("prmt.b32", &[first, second, selector.into()]),
            ),
            _ => None,
        }
    }
}
