//! Loads and stores. A line is one vector access, or one for each 16 of its bytes.

use std::fmt;

use super::Writer;
use super::code::{Class, List, Operand, emit};
use crate::element::ElementType;
use crate::ir::{Access, Memory, Space, Value};

/// A register that holds an address, and a constant to add.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Operand,
    offset: u32,
}

impl Place {
    pub fn plus(self, bytes: u32) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }
}

impl From<Operand> for Place {
    fn from(base: Operand) -> Self {
        Self { base, offset: 0 }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => write!(f, "[{}]", self.base),
            offset => write!(f, "[{}+{offset}]", self.base),
        }
    }
}

fn per_register(element: ElementType) -> usize {
    4usize.div_ceil(element.size())
}

/// How an instruction names `bytes`, and their registers.
fn shaped(bytes: usize, words: &[Operand]) -> (String, String) {
    match words {
        [word] => (format!("b{}", 8 * bytes), word.to_string()),
        _ => (
            format!("v{}.b{}", words.len(), 8 * bytes / words.len()),
            format!("{{{}}}", List(words)),
        ),
    }
}

impl Writer<'_> {
    fn is_shared(&self, memory: Memory) -> bool {
        matches!(self.program[memory].space, Space::Shared { .. })
    }

    pub(super) fn space(&self, memory: Memory) -> &'static str {
        if self.is_shared(memory) {
            "shared"
        } else {
            "global"
        }
    }

    /// Where run number `index` starts, among runs of `width` elements.
    pub(super) fn place(&mut self, memory: Memory, index: Value, width: u32) -> Place {
        let base = self.frame.bases[memory.index()];
        let bytes = width * self.program[memory].element.size() as u32;
        let operands = [self.operand(index), bytes.into(), base];
        Place::from(match self.is_shared(memory) {
            true => self.code.word("mad.lo.u32", &operands),
            false => self.code.compute(Class::Double, "mad.wide.u32", &operands),
        })
    }

    /// The most elements that one instruction moves.
    fn piece(&self, memory: Memory) -> usize {
        if self.dialect.scalar_tensors && !self.is_shared(memory) {
            1
        } else {
            16 / self.program[memory].element.size()
        }
    }

    /// No input is `.nc`, since the driver would then move its loads across barriers.
    fn qualifiers(&self, memory: Memory) -> String {
        match self.frame.is_volatile[memory.index()] {
            true => format!("volatile.{}", self.space(memory)),
            false => self.space(memory).into(),
        }
    }

    pub(super) fn load(&mut self, results: &[Value], access: &Access) {
        let element = self.program[access.memory].element;
        let qualifiers = self.qualifiers(access.memory);
        let guard = self.guard(access.guard);
        let class = if element.size() == 8 {
            Class::Double
        } else {
            Class::Word
        };
        let mut place = self.place(access.memory, access.address.flat(), results.len() as u32);
        for piece in results.chunks(self.piece(access.memory)) {
            let bytes = piece.len() * element.size();
            let words = piece
                .chunks(per_register(element))
                .map(|_| match guard.is_empty() {
                    true => self.code.register(class),
                    false => self.code.filled(class, 0),
                });
            let words = Vec::from_iter(words);
            let (shape, registers) = shaped(bytes, &words);
            emit!(
                self.code,
                "{guard}ld.{qualifiers}.{shape} {registers}, {place}"
            );
            self.define_from(element, piece, &words);
            place = place.plus(bytes as u32);
        }
    }

    fn define_from(&mut self, element: ElementType, values: &[Value], words: &[Operand]) {
        for (values, &word) in values.chunks(per_register(element)).zip(words) {
            for (place, &value) in (0..).zip(values) {
                let operand = match element.size() {
                    4.. => word,
                    _ => self.unpack(value, element, word, place),
                };
                self.values.insert(value, operand);
            }
        }
    }

    pub(super) fn store(&mut self, access: &Access, values: &[Value]) {
        let element = self.program[access.memory].element;
        let qualifiers = self.qualifiers(access.memory);
        let guard = self.guard(access.guard);
        let mut place = self.place(access.memory, access.address.flat(), values.len() as u32);
        for piece in values.chunks(self.piece(access.memory)) {
            let bytes = piece.len() * element.size();
            let words = piece.chunks(per_register(element)).map(|values| {
                let word = match element.size() {
                    4.. => self.operand(values[0]),
                    _ => self.pack(element, values),
                };
                match word {
                    Operand::Register(..) => word,
                    constant => self.code.copy(constant),
                }
            });
            let (shape, registers) = shaped(bytes, &Vec::from_iter(words));
            emit!(
                self.code,
                "{guard}st.{qualifiers}.{shape} {place}, {registers}"
            );
            place = place.plus(bytes as u32);
        }
    }
}
