//! Tensors of structs.
//!
//! Such a tensor is one of words, with one more axis for those of an item. A field is reached
//! without the rest of its item, and a whole item moves in the widest lines that divide it.

use std::rc::Rc;

use smallvec::SmallVec;

use super::cell::{Cell, Slot};
use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{Access, Address, Axes, BinaryOp, Memory, Run, UnaryOp, Value, View, ViewAxis};
use crate::lang::value::Form;
use crate::lang::variants::tag_mask;

/// The items of a tensor of structs.
pub struct Record {
    pub cell: Rc<Cell>,
    whole: Rc<Span>,
}

/// The words of a value inside an item.
pub struct Span {
    pub form: Form,
    memory: Memory,
    item_words: u32,
    first: u32,
    /// For each array around it, the words from one of its items to the next.
    strides: Vec<u32>,
    /// If this is an enum's tag, what its word differs from it by.
    mask: u32,
}

impl Span {
    fn part(&self, form: &Form, first: u32) -> Self {
        Self {
            form: form.clone(),
            first,
            strides: self.strides.clone(),
            mask: 0,
            ..*self
        }
    }

    /// The cells of `forms`, which lie one after another in this.
    fn in_turn<'a>(&self, forms: impl Iterator<Item = &'a Form>) -> Vec<Rc<Cell>> {
        let mut next = self.first;
        let cells = forms.map(|form| {
            let part = self.part(form, next);
            next += form.words() as u32;
            part.into_cell()
        });
        cells.collect()
    }

    fn into_cell(self) -> Rc<Cell> {
        Rc::new(match &self.form {
            Form::Scalar(_) | Form::Line(..) => Cell::Words(Rc::new(self)),
            Form::Tuple(parts) => Cell::Tuple(self.in_turn(parts.iter())),
            Form::Struct(fields) => {
                let mut cells = self.in_turn(fields.iter().map(|field| &field.1));
                if let Some(mask) = tag_mask(fields) {
                    let tag = self.part(&fields[0].1, self.first);
                    cells[0] = Self { mask, ..tag }.into_cell();
                }
                let mut cells = Vec::from_iter(fields.iter().map(|field| field.0).zip(cells));
                cells.sort_by_key(|field| field.0);
                Cell::Struct(cells)
            }
            Form::Array(item, len) => {
                let mut part = self.part(item, self.first);
                part.strides.push(item.words() as u32);
                Cell::Array(part.into_cell(), *len as u32)
            }
        })
    }

    /// How many words move at once: all figures that place them are multiples of it.
    fn width(&self) -> u32 {
        let own = self.item_words | self.first | self.form.words() as u32;
        let figures = self.strides.iter().fold(own, |all, stride| all | stride);
        1 << figures.trailing_zeros().min(2)
    }
}

impl Lowering {
    /// Turns `view`, which counts items of `form`, into one that counts their words.
    pub fn in_words(&mut self, form: &Form, view: &mut View) -> Record {
        let item_words = form.words() as u32;
        let strides = view.axes.iter_mut().map(|axis| &mut axis.stride);
        for figure in strides.chain([&mut view.offset]) {
            *figure = self.ir.with_constant(BinaryOp::Mul, *figure, item_words);
        }
        view.axes.push(ViewAxis {
            extent: self.ir.u32(item_words),
            stride: self.ir.u32(1),
            tile: None,
        });
        let whole = Span {
            form: form.clone(),
            memory: view.memory,
            item_words,
            first: 0,
            strides: Vec::new(),
            mask: 0,
        };
        Record {
            cell: whole.part(form, 0).into_cell(),
            whole: Rc::new(whole),
        }
    }

    /// The words of `slot`, if it is an item of a tensor of structs, or a number or a line in one.
    pub fn span_of(&self, slot: &Slot) -> Option<Rc<Span>> {
        if let Cell::Words(span) = &*slot.cell {
            return Some(span.clone());
        }
        let mut records = self.indexed.iter().flat_map(|tensor| &tensor.record);
        let record = records.find(|record| Rc::ptr_eq(&record.cell, &slot.cell))?;
        Some(record.whole.clone())
    }

    /// One access for each run of the span's words.
    fn runs(&mut self, slot: &Slot, span: &Span) -> Flow<Vec<Access>> {
        self.spend(span.form.words())?;
        let width = span.width();
        let (outer, inner) = slot
            .indices
            .split_at(slot.indices.len() - span.strides.len());
        let mut first = self.ir.u32(span.first / width);
        for (&index, stride) in inner.iter().zip(&span.strides) {
            first = self.ir.scaled_add(index, stride / width, first);
        }
        let runs = (0..span.form.words() as u32 / width).map(|run| {
            let index = self.ir.with_constant(BinaryOp::Add, first, run);
            let inside = self
                .ir
                .with_constant(BinaryOp::Lt, index, span.item_words / width);
            let guard = self.ir.and(slot.guard, inside);
            let axes = Axes {
                indices: SmallVec::from_iter(outer.iter().copied().chain([index])),
                run: Run {
                    axis: outer.len() as u8,
                    len: width,
                },
                lane: None,
            };
            self.access(span.memory, Address::Axes(axes), guard)
        });
        Ok(runs.collect())
    }

    pub fn read_words(&mut self, slot: &Slot, span: &Span) -> Flow {
        let lanes = Some(span.width()).filter(|&width| width > 1);
        let mut words = Vec::new();
        for access in self.runs(slot, span)? {
            let run = self.load(access, lanes);
            words.extend(self.ir.split(run));
        }
        self.flip_tag(span.mask, &mut words);
        let mut unread = &words[..];
        Ok(self.assemble(&span.form, &mut |this, element| {
            let own;
            (own, unread) = unread.split_at(element.words());
            this.of_words(element, own)
        }))
    }

    pub fn write_words(&mut self, slot: &Slot, span: &Span, val: &Val) -> Flow<()> {
        let mut words = Vec::new();
        self.push_words(&span.form, Some(val), &mut words)?;
        self.flip_tag(span.mask, &mut words);
        let runs = self.runs(slot, span)?;
        for (access, run) in runs.into_iter().zip(words.chunks(span.width() as usize)) {
            let run = match run {
                [word] => *word,
                words => self.ir.join(words),
            };
            self.store(access, run);
        }
        Ok(())
    }

    fn flip_tag(&mut self, mask: u32, words: &mut [Value]) {
        if mask != 0 {
            words[0] = self.ir.with_constant(BinaryOp::Xor, words[0], mask);
        }
    }

    fn of_words(&mut self, element: ElementType, words: &[Value]) -> Value {
        let register = match *words {
            [low, high] => return self.ir.of_halves(element, [low, high]),
            _ if element.is_float() => self.ir.unary(UnaryOp::Bitcast(ElementType::F32), words[0]),
            _ => words[0],
        };
        self.ir.cast(register, element)
    }

    /// Appends the words of `val`. A variant that an enum can't be has no value, and takes zeros.
    fn push_words(&mut self, form: &Form, val: Option<&Val>, words: &mut Vec<Value>) -> Flow<()> {
        let Some(val) = val else {
            words.resize(words.len() + form.words(), self.ir.u32(0));
            return Ok(());
        };
        let parts = val.parts();
        match form {
            Form::Scalar(element) | Form::Line(element, _) => {
                for lane in self.ir.split(self.item(val)?) {
                    if element.words() == 2 {
                        words.extend(self.ir.halves(lane));
                    } else if element.is_float() {
                        let single = self.ir.widen(lane);
                        words.push(self.ir.unary(UnaryOp::Bitcast(ElementType::U32), single));
                    } else {
                        words.push(self.ir.cast(lane, ElementType::U32));
                    }
                }
            }
            Form::Tuple(forms) => {
                for (place, form) in forms.iter().enumerate() {
                    self.push_words(form, parts.get(place).copied(), words)?;
                }
            }
            Form::Array(item, len) => {
                for place in 0..*len {
                    self.push_words(item, parts.get(place).copied(), words)?;
                }
            }
            Form::Struct(fields) => {
                let start = words.len();
                for (name, form) in fields {
                    self.push_words(form, val.field(name), words)?;
                }
                self.flip_tag(tag_mask(fields).unwrap_or(0), &mut words[start..]);
            }
        }
        Ok(())
    }
}
