//! The shared arrays through which invocations exchange elements.
//!
//! Each exchange waits for the last one's readers, writes, waits again, and reads.

use smallvec::smallvec;

use super::emitter::Emitter;
use crate::element::ElementType;
use crate::ir::{Access, Address, BinaryOp, Memory, MemoryInfo, Space, Stmt, Type, UnaryOp, Value};

/// One of the arrays. Fragments move only to and from one of their own element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// Holds any element, as the bits of its register.
    Words,
    /// Holds `f16`.
    Factors,
    /// Holds `f32`.
    Sums,
}

impl Area {
    fn name(self) -> &'static str {
        match self {
            Self::Words => "scratch",
            Self::Factors => "factors",
            Self::Sums => "sums",
        }
    }

    pub fn element(self) -> ElementType {
        match self {
            Self::Words => ElementType::U32,
            Self::Factors => ElementType::F16,
            Self::Sums => ElementType::F32,
        }
    }
}

impl Emitter<'_> {
    /// How many of these elements fit in [`Area::Words`].
    pub fn capacity(&self, element: ElementType) -> u32 {
        self.dots.spare_words / element.words() as u32
    }

    pub fn memory(&mut self, area: Area) -> Memory {
        *self.areas.entry(area).or_insert_with(|| {
            self.ir.memory(MemoryInfo {
                element: area.element(),
                ..MemoryInfo::shared_word(area.name())
            })
        })
    }

    /// Makes room for `count` elements.
    pub fn reserve(&mut self, area: Area, count: u32, element: ElementType) {
        let memory = self.memory(area);
        let info = &mut self.ir.program.memories[memory.index()];
        let items = (count * element.words() as u32).next_multiple_of(4);
        let len = items.max(info.dims[0]);
        info.space = Space::Shared { len };
        info.dims = vec![len];
    }

    /// `index` counts runs of `width` items.
    fn items_at(&mut self, area: Area, index: Value, width: u32, guard: Value) -> Access {
        let memory = self.memory(area);
        let len = self.ir.program[memory].dims[0];
        let is_inside = self.ir.with_constant(BinaryOp::Lt, index, len / width);
        Access {
            memory,
            address: Address::Flat(index),
            guard: self.ir.and(guard, is_inside),
            site: self.site,
        }
    }

    /// Writes neighbouring elements. `index` counts runs of as many.
    pub fn put(&mut self, area: Area, index: Value, elements: &[Value], guard: Value) {
        let items = match area {
            Area::Words => {
                Vec::from_iter(elements.iter().flat_map(|&element| self.words_of(element)))
            }
            Area::Factors | Area::Sums => elements.to_vec(),
        };
        let access = self.items_at(area, index, items.len() as u32, guard);
        let values = smallvec![self.line(&items)];
        self.ir.push(Stmt::Store { access, values });
    }

    /// Reads `count` neighbouring elements. `index` counts runs of as many.
    pub fn take(
        &mut self,
        area: Area,
        index: Value,
        count: u32,
        element: ElementType,
    ) -> Vec<Value> {
        let width = count * element.words() as u32;
        let always = self.ir.bool(true);
        let access = self.items_at(area, index, width, always);
        let lanes = Some(width).filter(|&width| width > 1);
        let result = self.ir.fresh(Type::item(area.element(), lanes));
        self.ir.push(Stmt::Load {
            results: smallvec![result],
            access,
        });
        let items = self.ir.split(result);
        if area != Area::Words {
            return items;
        }
        let elements = items.chunks(element.words());
        elements
            .map(|words| self.number_from(words, element))
            .collect()
    }

    /// Fills the first `count` items with zeros.
    pub fn clear(&mut self, area: Area, count: u32) {
        let invocations = self.invocations();
        self.repeat(count.div_ceil(invocations), false, &mut |this, turn| {
            let id = this.id();
            let index = this.ir.scaled_add(turn, invocations, id);
            let is_inside = this.ir.with_constant(BinaryOp::Lt, index, count);
            let zero = this.ir.constant(Type::Scalar(area.element()), 0);
            this.put(area, index, &[zero], is_inside);
        });
    }

    /// The bits of a number's register.
    pub fn words_of(&mut self, value: Value) -> Vec<Value> {
        let wide = self.ir.widen(value);
        match self.ir.ty(wide) {
            ty if ty.is_long() => self.ir.halves(wide).to_vec(),
            Type::BOOL => vec![self.ir.cast(wide, ElementType::U32)],
            _ => vec![self.ir.unary(UnaryOp::Bitcast(ElementType::U32), wide)],
        }
    }

    pub fn number_from(&mut self, words: &[Value], element: ElementType) -> Value {
        let wide = match (words, Type::register(element)) {
            (&[low, high], _) => self.ir.of_halves(element, [low, high]),
            (_, Type::BOOL) => words[0],
            (_, register) => self
                .ir
                .unary(UnaryOp::Bitcast(register.element()), words[0]),
        };
        self.ir.cast(wide, element)
    }
}
