//! Slices: their parts and their items.

use std::rc::Rc;

use super::streams::Stream;
use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::{Expr, Member, Operator};

/// The most items that `from_fn` and `map` lay out one by one. Beyond it they loop.
const LONGEST_LAID_OUT: u32 = 32;

/// Part of an array, or of an input of one axis. It lies inside the array even after a fault.
pub struct Slice {
    pub array: Place,
    pub start: Value,
    pub len: Value,
}

impl Lowering {
    /// The number of items of an array or a slice, or of lanes of a line.
    pub fn count(&mut self, place: &Place) -> Flow<Value> {
        match (place, self.length(place)) {
            (Place::Slice(slice), _) => Ok(slice.len),
            (Place::Choice(selector, places), None) => {
                let count = |this: &mut Self, place: &Place| this.count(place).map(Val::Item);
                let len = self.choose(*selector, places, &count)?;
                self.scalar(&len)
            }
            (Place::Value(Val::Indexed(tensor)), _) => self.item_count(*tensor),
            (_, Some(len)) => Ok(self.ir.u32(len)),
            _ => self.fail(
                "kernels can't iterate over a value of this type, or slice it",
                "if it is an iterator of your own, call `.into_iter()` on it",
            ),
        }
    }

    /// Whether `place` is a slice, or one of several that may be.
    pub fn is_slice(&self, place: &Place) -> bool {
        match place {
            Place::Choice(_, places) => {
                let is_array = |place: &(u32, Place)| self.length(&place.1).is_some();
                places.iter().any(|place| self.is_slice(&place.1))
                    || self.length(place).is_none() && places.iter().any(is_array)
            }
            other => matches!(other, Place::Slice(_)),
        }
    }

    /// Whether two slices or arrays have equal items.
    pub fn equal_slices(&mut self, left: &Place, right: &Place) -> Flow<Value> {
        let [len, other_len] = [self.count(left)?, self.count(right)?];
        let agree = self.compare(Operator::Eq, len, other_len);
        let [first, second] = [left, right].map(|side| Rc::new(Stream::borrowing(side)));
        let differ = self.any_item(&Rc::new(Stream::Zip(first, second)), &mut |this, pair| {
            let equal = this.equal(pair.parts()[0], pair.parts()[1])?;
            Ok(this.ir.not(equal))
        })?;
        let match_up = self.ir.not(differ);
        Ok(self.ir.and(agree, match_up))
    }

    /// `base[start..end]`.
    pub fn slice(&mut self, base: &Expr, ends: [Option<&Expr>; 2], inclusive: bool) -> Flow<Place> {
        let base = self.place(base)?;
        let base = self.follow(base).0;
        let mut bounds = [self.ir.u32(0), self.count(&base)?];
        for (bound, end) in bounds.iter_mut().zip(ends) {
            if let Some(end) = end {
                let end = self.expr(end)?;
                *bound = self.plain_index(&end)?;
            }
        }
        if inclusive {
            bounds[1] = self.position_after(bounds[1]);
        }
        self.checked_part(&base, bounds)
    }

    pub fn checked_part(&mut self, base: &Place, [start, end]: [Value; 2]) -> Flow<Place> {
        let len = self.count(base)?;
        let is_ordered = self.ir.binary(BinaryOp::Le, start, end);
        let pieces = ["a slice starts at ", " but ends at ", ""];
        self.require_with(is_ordered, pieces, [start, end]);
        let fits = self.ir.binary(BinaryOp::Le, end, len);
        let pieces = ["a slice ends at ", ", but there are ", " items"];
        self.require_with(fits, pieces, [end, len]);
        self.part(base, [start, end])
    }

    /// As much of `base[start..end]` as there is.
    pub fn part(&mut self, base: &Place, [start, end]: [Value; 2]) -> Flow<Place> {
        if let Place::Choice(selector, places) = base {
            let parts = places
                .iter()
                .map(|(number, place)| Ok((*number, self.part(place, [start, end])?)));
            return Ok(Place::Choice(*selector, parts.collect::<Flow<_>>()?));
        }
        let len = self.count(base)?;
        let end = self.ir.binary(BinaryOp::Min, end, len);
        let start = self.ir.binary(BinaryOp::Min, start, end);
        let len = self.ir.binary(BinaryOp::Sub, end, start);
        let (array, start) = match base {
            Place::Slice(outer) => (
                outer.array.clone(),
                self.ir.binary(BinaryOp::Add, outer.start, start),
            ),
            array => (array.clone(), start),
        };
        Ok(Place::Slice(Rc::new(Slice { array, start, len })))
    }

    /// What a pattern takes of a slice. It may be too short, and then the pattern doesn't match.
    pub fn slice_member(&mut self, base: &Place, member: Member) -> Flow<Option<Place>> {
        let len = self.count(base)?;
        let index = match member {
            Member::Named(_) => return Ok(None),
            Member::Length => return Ok(Some(Place::Value(Val::Item(len)))),
            Member::Between(before, after) => {
                let start = self.ir.u32(before as u32);
                let end = self.ir.with_constant(BinaryOp::Sub, len, after as u32);
                return self.part(base, [start, end]).map(Some);
            }
            Member::At(place) => self.ir.u32(place as u32),
            Member::FromEnd(place) => self.ir.with_constant(BinaryOp::Sub, len, place as u32),
        };
        let is_inside = self.ir.binary(BinaryOp::Lt, index, len);
        self.item_where(base.clone(), index, is_inside).map(Some)
    }

    /// The item at an index that is known to be in range.
    pub fn nth_item(&mut self, base: &Place, index: Value) -> Flow<Place> {
        let always = self.ir.bool(true);
        self.item_where(base.clone(), index, always)
    }

    pub fn get(&mut self, base: &Place, index: Value) -> Flow {
        let len = self.count(base)?;
        let is_inside = self.ir.binary(BinaryOp::Lt, index, len);
        match self.item_where(base.clone(), index, is_inside) {
            Ok(item) => Ok(self.some_if(is_inside, Val::Ref(Box::new(item)))),
            Err(Stop::Jumped) => Ok(self.none()),
            Err(failure) => Err(failure),
        }
    }

    pub fn swap_places(&mut self, first: &Place, second: &Place) -> Flow {
        let olds = [self.read(first)?, self.read(second)?];
        self.write(first, &olds[1])?;
        self.write(second, &olds[0])?;
        Ok(Val::UNIT)
    }

    /// An array of what `item` gives for each index.
    pub fn make_array(&mut self, len: u32, item: impl Fn(&mut Self, Value) -> Flow) -> Flow {
        if len <= LONGEST_LAID_OUT {
            let items = (0..len).map(|index| {
                let index = self.ir.u32(index);
                item(self, index)
            });
            return items.collect::<Flow<_>>().map(Val::Array);
        }
        let mut array = None;
        let trips = self.ir.u32(len);
        self.count_to(trips, false, &mut |this, index| {
            let val = item(this, index)?;
            let sample = Val::Array(vec![val.clone(); len as usize].into());
            let cell = this.changing_cell(&sample, "array", &[])?;
            let whole = array.insert(Place::Slot(this.whole(cell, "array")));
            let place = this.nth_item(whole, index)?;
            this.write(&place, &val).map(|()| Val::UNIT)
        })?;
        self.read(&array.ok_or(Stop::Jumped)?)
    }
}
