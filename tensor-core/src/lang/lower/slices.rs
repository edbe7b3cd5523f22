//! Slices, and the methods that they share with arrays.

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
            _ => self.unsupported("iterating over a value of this type, or slicing it"),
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
        let differ = self.any_item(&Stream::Zip(first, second), &mut |this, pair| {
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
            // The greatest index must stay out of range.
            let last = self.ir.with_constant(BinaryOp::Min, bounds[1], 0xffff_fffe);
            bounds[1] = self.ir.with_constant(BinaryOp::Add, last, 1);
        }
        self.checked_part(&base, bounds)
    }

    fn checked_part(&mut self, base: &Place, [start, end]: [Value; 2]) -> Flow<Place> {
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

    pub fn slice_method(&mut self, name: &str, base: &Place, args: &[Val]) -> Flow {
        let len = self.count(base)?;
        let zero = self.ir.u32(0);
        match (name, args) {
            ("iter" | "iter_mut" | "into_iter", []) => Ok(Stream::borrowing(base).into()),
            ("is_empty", []) => Ok(Val::Item(self.compare(Operator::Eq, len, zero))),
            ("as_slice" | "as_mut_slice", []) => Ok(Val::Ref(Box::new(base.clone()))),
            ("get" | "get_mut", [index]) => {
                let index = self.plain_index(index)?;
                self.get(base, index)
            }
            ("first" | "first_mut", []) => self.get(base, zero),
            ("last" | "last_mut", []) => {
                let last = self.ir.with_constant(BinaryOp::Sub, len, 1);
                self.get(base, last)
            }
            ("swap", [first, second]) => {
                let first = self.index(base.clone(), first)?;
                let second = self.index(base.clone(), second)?;
                self.swap_places(&first, &second)
            }
            ("contains", [wanted]) => {
                let test = &mut |this: &mut Self, item: Val| this.equal(&item, wanted);
                self.any_item(&Stream::borrowing(base), test).map(Val::Item)
            }
            ("split_at" | "split_at_mut", [middle]) => {
                let middle = self.plain_index(middle)?;
                let halves = [
                    self.checked_part(base, [zero, middle])?,
                    self.part(base, [middle, len])?,
                ];
                Ok(Val::Tuple(
                    halves.map(|half| Val::Ref(Box::new(half))).into(),
                ))
            }
            ("windows" | "chunks" | "chunks_mut" | "chunks_exact" | "chunks_exact_mut", [size]) => {
                self.pieces(name, base, size)
            }
            ("fill", [val]) => self.each_item(base, len, |this, item, _| this.write(&item, val)),
            ("copy_from_slice", [source]) => {
                let source = self.follow(Place::Value(source.clone())).0;
                let given = self.count(&source)?;
                let agree = self.compare(Operator::Eq, given, len);
                let pieces = ["`copy_from_slice` has ", " items for a slice of ", ""];
                self.require_with(agree, pieces, [given, len]);
                self.each_item(base, len, |this, item, index| {
                    let original = this.nth_item(&source, index)?;
                    let val = this.read(&original)?;
                    this.write(&item, &val)
                })
            }
            ("reverse", []) => self.reverse(base),
            ("rotate_left" | "rotate_right", [count]) => {
                let count = self.plain_index(count)?;
                let fits = self.ir.binary(BinaryOp::Le, count, len);
                let pieces = ["a rotation by ", " is too far for ", " items"];
                self.require_with(fits, pieces, [count, len]);
                let middle = match name {
                    "rotate_left" => count,
                    _ => self.ir.binary(BinaryOp::Sub, len, count),
                };
                for ends in [[zero, middle], [middle, len]] {
                    let half = self.part(base, ends)?;
                    self.reverse(&half)?;
                }
                self.reverse(base)
            }
            ("split_first" | "split_last", []) => {
                let (member, rest) = match name {
                    "split_first" => (Member::At(0), Member::Between(1, 0)),
                    _ => (Member::FromEnd(1), Member::Between(0, 1)),
                };
                let parts = [
                    self.slice_member(base, member)?,
                    self.slice_member(base, rest)?,
                ];
                let parts = parts
                    .into_iter()
                    .flatten()
                    .map(|part| Val::Ref(Box::new(part)));
                let has_items = self.compare(Operator::Gt, len, zero);
                Ok(self.some_if(has_items, Val::Tuple(parts.collect())))
            }
            ("starts_with" | "ends_with" | "strip_prefix" | "strip_suffix", [affix]) => {
                let affix = self.follow(Place::Value(affix.clone())).0;
                let size = self.count(&affix)?;
                let size = self.ir.binary(BinaryOp::Min, size, len);
                let before = self.ir.binary(BinaryOp::Sub, len, size);
                let [end, rest] = match name {
                    "starts_with" | "strip_prefix" => [[zero, size], [size, len]],
                    _ => [[before, len], [zero, before]],
                };
                let end = self.part(base, end)?;
                let has_it = self.equal_slices(&end, &affix)?;
                if name.ends_with("with") {
                    return Ok(Val::Item(has_it));
                }
                let rest = Val::Ref(Box::new(self.part(base, rest)?));
                Ok(self.some_if(has_it, rest))
            }
            ("is_sorted", []) => {
                let two = Val::Item(self.ir.u32(2));
                let pairs = self.pieces("windows", base, &two)?;
                let pairs = self.stream(&pairs)?;
                let falls = self.any_item(&pairs, &mut |this, pair| {
                    let pair = this.follow(Place::Value(pair)).0;
                    let one = this.ir.u32(1);
                    let sides = [this.nth_item(&pair, zero)?, this.nth_item(&pair, one)?];
                    let rises = this
                        .compare_parts(Operator::Le, &sides.map(|side| Val::Ref(Box::new(side))))?;
                    Ok(this.ir.not(rises))
                })?;
                Ok(Val::Item(self.ir.not(falls)))
            }
            ("select_nth_unstable" | "select_nth_unstable_by", [index, compare @ ..]) => {
                let item = self.index(base.clone(), index)?;
                self.sort(name, base, compare.first())?;
                let index = self.plain_index(index)?;
                let after = self.ir.with_constant(BinaryOp::Add, index, 1);
                let parts = [
                    self.part(base, [zero, index])?,
                    item,
                    self.part(base, [after, len])?,
                ];
                Ok(Val::Tuple(
                    parts.map(|part| Val::Ref(Box::new(part))).into(),
                ))
            }
            ("partition_point", [test]) => self
                .partition_point(base, &|this, item| this.test(test, item))
                .map(Val::Item),
            ("binary_search", [wanted]) => self.binary_search(base, wanted),
            _ if name.starts_with("sort") => self.sort(name, base, args.first()),
            ("map", [change]) => {
                let len = self.length(base).unwrap_or(0);
                self.make_array(len, |this, index| {
                    let item = this.nth_item(base, index)?;
                    let item = this.read(&item)?;
                    this.invoke(change, vec![item])
                })
            }
            _ => self.on_host(name),
        }
    }

    fn reverse(&mut self, base: &Place) -> Flow {
        let len = self.count(base)?;
        let half = self.ir.with_constant(BinaryOp::Div, len, 2);
        let last = self.ir.with_constant(BinaryOp::Sub, len, 1);
        self.each_item(base, half, |this, item, index| {
            let opposite = this.ir.binary(BinaryOp::Sub, last, index);
            let opposite = this.nth_item(base, opposite)?;
            this.swap_places(&item, &opposite).map(drop)
        })
    }

    fn each_item(
        &mut self,
        base: &Place,
        trips: Value,
        turn: impl Fn(&mut Self, Place, Value) -> Flow<()>,
    ) -> Flow {
        self.count_to(trips, false, &mut |this, index| {
            let item = this.nth_item(base, index)?;
            turn(this, item, index).map(|()| Val::UNIT)
        })
    }

    fn pieces(&mut self, name: &str, base: &Place, size: &Val) -> Flow {
        let len = self.count(base)?;
        let size = self.plain_index(size)?;
        let one = self.ir.u32(1);
        let is_positive = self.ir.binary(BinaryOp::Le, one, size);
        self.require(is_positive, &format!("`{name}` needs a size above zero"));
        let size = self.ir.binary(BinaryOp::Max, size, one);
        let (stride, count) = match name {
            "windows" => {
                let overlap = self.ir.binary(BinaryOp::Sub, size, one);
                let enough = self.ir.binary(BinaryOp::Max, len, overlap);
                (one, self.ir.binary(BinaryOp::Sub, enough, overlap))
            }
            "chunks" | "chunks_mut" => (size, self.ir.binary(BinaryOp::DivCeil, len, size)),
            _ => (size, self.ir.binary(BinaryOp::Div, len, size)),
        };
        let source = base.clone();
        Ok(Stream::Pieces {
            source,
            size,
            stride,
            count,
        }
        .into())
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
