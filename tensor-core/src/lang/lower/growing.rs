//! Variables whose structure shows only as they are assigned: enums, and references.
//!
//! Each new variant or target adds storage. A loop's body may read such a variable before it
//! assigns the new part, so the body is lowered again until nothing older than it has grown.

use std::cell::{self, RefCell};
use std::rc::Rc;

use super::cell::{Cell, Slot};
use super::slices::Slice;
use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::{BinaryOp, Value};

pub struct Growing<Key> {
    /// How many such variables there were before it.
    age: usize,
    /// The lengths of the arrays around it.
    dims: Vec<u32>,
    was_read: cell::Cell<bool>,
    parts: RefCell<Vec<(Key, Rc<Cell>)>>,
}

/// What one part of a reference's variable holds.
#[derive(Clone)]
pub enum Target {
    /// The number of the part that is meant.
    Selector,
    /// The guard and the indices of an item of this cell.
    Item(Slot),
    /// The value itself, which stays as it is while it is borrowed.
    Copy,
    /// A reference to an array, and the start and the length of a part of it.
    Slice,
    /// Nothing, for this tensor or constant array.
    Constant(Val),
}

#[derive(Default)]
pub struct Growth {
    count: usize,
    /// The age of the oldest variable that has grown after it was read.
    oldest: Option<usize>,
}

impl<Key: Clone> Growing<Key> {
    pub fn parts(&self) -> Vec<(Key, Rc<Cell>)> {
        self.was_read.set(true);
        self.parts.borrow().clone()
    }
}

impl Lowering {
    pub fn growing<Key>(&mut self, dims: &[u32]) -> Growing<Key> {
        self.growth.count += 1;
        Growing {
            age: self.growth.count - 1,
            dims: dims.to_vec(),
            was_read: cell::Cell::new(false),
            parts: RefCell::default(),
        }
    }

    /// Repeats `attempt` until it has seen the whole of each variable that was there before it.
    pub fn until_settled<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Flow<T>) -> Flow<T> {
        let memories = self.ir.program.memories.len();
        loop {
            let count = self.growth.count;
            let outer = self.growth.oldest.take();
            let result = attempt(self)?;
            let inner = self.growth.oldest;
            self.growth.oldest = outer.into_iter().chain(inner).min();
            if inner.is_none_or(|age| age >= count) {
                return Ok(result);
            }
            self.ir.program.memories.truncate(memories);
        }
    }

    /// Stores `val` in the part that `is_meant` picks, or in a new one, and gives its number.
    fn write_part<Key>(
        &mut self,
        (slot, growing): (&Slot, &Growing<Key>),
        key: Key,
        is_meant: impl Fn(&Key) -> bool,
        val: &Val,
    ) -> Flow<u32> {
        let found = growing
            .parts
            .borrow()
            .iter()
            .position(|part| is_meant(&part.0));
        let number = found.unwrap_or(growing.parts.borrow().len());
        if found.is_none() {
            let cell = self.changing_cell(val, slot.name, &growing.dims)?;
            growing.parts.borrow_mut().push((key, cell));
            if growing.was_read.get() {
                let oldest = self.growth.oldest.unwrap_or(usize::MAX);
                self.growth.oldest = Some(oldest.min(growing.age));
            }
        }
        let cell = growing.parts.borrow()[number].1.clone();
        self.write_slot(&slot.with(&cell), val, false)?;
        Ok(number as u32)
    }

    pub fn write_enum(&mut self, to: (&Slot, &Growing<&'static str>), val: &Val) -> Flow<()> {
        let Val::Struct(fields) = val else {
            return self.unsupported("this value of an enum");
        };
        for &(name, ref field) in fields {
            self.write_part(to, name, |known| *known == name, field)?;
        }
        Ok(())
    }

    pub fn write_reference(&mut self, to: (&Slot, &Growing<Target>), target: &Place) -> Flow<()> {
        let number = match target {
            Place::Choice(selector, places) => {
                let write = |this: &mut Self, place: &Place| {
                    this.write_reference(to, place).map(|()| Val::UNIT)
                };
                return self.choose(*selector, places, &write).map(drop);
            }
            Place::Deferred(slot, _) => {
                let slot = slot.get().cloned().ok_or(Stop::Jumped)?;
                return self.write_reference(to, &Place::Slot(slot));
            }
            Place::Slice(slice) => {
                let array = Val::Ref(Box::new(slice.array.clone()));
                let parts = Val::Tuple(vec![array, Val::Item(slice.start), Val::Item(slice.len)]);
                self.write_part(
                    to,
                    Target::Slice,
                    |key| matches!(key, Target::Slice),
                    &parts,
                )?
            }
            // These have no storage, so each is a target of its own.
            Place::Value(val @ (Val::Indexed(_) | Val::Array(_)))
                if !val.contains(&|part| {
                    self.is_run_time(part)
                        || matches!(part, Val::Ref(_) | Val::Fragment(..) | Val::Bundle(..))
                }) =>
            {
                let is_same = |key: &Target| match (key, val) {
                    (Target::Constant(Val::Indexed(old)), Val::Indexed(new)) => old == new,
                    (Target::Constant(old @ Val::Array(_)), _) => is_same_constant(old, val),
                    _ => false,
                };
                self.write_part(to, Target::Constant(val.clone()), is_same, &Val::UNIT)?
            }
            Place::Slot(item) if item.lane.is_none() && self.bounds(item).is_some() => {
                let address = Val::tuple_of([item.guard].into_iter().chain(item.indices.clone()));
                let is_same = |key: &Target| matches!(key, Target::Item(old) if Rc::ptr_eq(&old.cell, &item.cell));
                self.write_part(to, Target::Item(item.clone()), is_same, &address)?
            }
            _ => {
                let val = self.read(target)?;
                self.write_part(to, Target::Copy, |key| matches!(key, Target::Copy), &val)?
            }
        };
        let number = Val::Item(self.ir.u32(number));
        let is_selector = |key: &Target| matches!(key, Target::Selector);
        self.write_part(to, Target::Selector, is_selector, &number)
            .map(drop)
    }

    pub fn read_reference(&mut self, slot: &Slot, growing: &Growing<Target>) -> Flow {
        let mut selector = None;
        let mut places = Vec::new();
        for (number, (key, cell)) in (0..).zip(growing.parts()) {
            let val = self.read_slot(&slot.with(&cell))?;
            match key {
                Target::Selector => selector = Some(self.scalar(&val)?),
                Target::Copy => places.push((number, Place::Value(val))),
                Target::Constant(val) => places.push((number, Place::Value(val))),
                Target::Slice => {
                    let parts = val.parts();
                    let array = self.follow(Place::Value(parts[0].clone())).0;
                    let start = self.scalar(parts[1])?;
                    let len = self.scalar(parts[2])?;
                    places.push((number, Place::Slice(Rc::new(Slice { array, start, len }))));
                }
                Target::Item(item) => places.push((number, self.item_again(item, &val)?)),
            }
        }
        let place = match (selector, &places[..]) {
            (_, [(_, only)]) => only.clone(),
            (Some(selector), _) => Place::Choice(selector, places),
            (None, _) => return Err(Stop::Jumped),
        };
        Ok(Val::Ref(Box::new(place)))
    }

    /// `item`, at the guard and the indices that are in `address`.
    fn item_again(&mut self, mut item: Slot, address: &Val) -> Flow<Place> {
        let bounds = self.bounds(&item).unwrap_or_default();
        let address = address.parts();
        item.guard = self.scalar(address[0])?;
        for (place, bound) in bounds.into_iter().enumerate() {
            item.indices[place] = self.scalar(address[place + 1])?;
            let bound = self.ir.u32(bound);
            let is_inside = self.ir.binary(BinaryOp::Lt, item.indices[place], bound);
            item.guard = self.ir.and(item.guard, is_inside);
        }
        Ok(Place::Slot(item))
    }

    /// The length that each index of `slot` is below, unless it is in a tensor.
    fn bounds(&self, slot: &Slot) -> Option<Vec<u32>> {
        let dims = self.dims(&slot.cell)?;
        dims.get(..slot.indices.len()).map(<[u32]>::to_vec)
    }

    fn dims(&self, cell: &Cell) -> Option<Vec<u32>> {
        let program = &self.ir.program;
        match cell {
            Cell::Variable(variable) => Some(program[*variable].dims.clone()),
            Cell::Memory { memory, .. } => {
                let memory = &program[*memory];
                memory.shared_len().map(|_| memory.dims.clone())
            }
            Cell::Array(item, _) => self.dims(item),
            Cell::Tuple(parts) => parts.iter().find_map(|part| self.dims(part)),
            Cell::Struct(fields) => fields.iter().find_map(|field| self.dims(&field.1)),
            Cell::Enum(Growing { dims, .. }) | Cell::Reference(Growing { dims, .. }) => {
                Some(dims.clone())
            }
            Cell::Words(_) | Cell::Fragment(..) | Cell::Bundle(..) | Cell::Fixed(_) => None,
        }
    }

    /// Runs `lower` on the place whose number `selector` is.
    pub fn choose(
        &mut self,
        selector: Value,
        places: &[(u32, Place)],
        lower: &dyn Fn(&mut Self, &Place) -> Flow,
    ) -> Flow {
        match places {
            [] => Err(Stop::Jumped),
            [(_, last)] => lower(self, last),
            [(number, first), rest @ ..] => {
                let number = self.ir.u32(*number);
                let is_first = self.ir.binary(BinaryOp::Eq, selector, number);
                self.branch(
                    is_first,
                    |this| lower(this, first),
                    |this| this.choose(selector, rest, lower),
                )
            }
        }
    }
}

/// Equal constants are one value of the IR.
fn is_same_constant(left: &Val, right: &Val) -> bool {
    if let (Val::Item(left), Val::Item(right)) = (left, right) {
        return left == right;
    }
    let [left, right] = [left.parts(), right.parts()];
    left.len() == right.len()
        && left
            .iter()
            .zip(right)
            .all(|(left, right)| is_same_constant(left, right))
}
