//! The methods that slices share with arrays and with text.

use std::rc::Rc;

use super::streams::Stream;
use super::{Flow, Lowering, Place, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::{Member, Operator};
use crate::lang::value::Form;

impl Lowering {
    /// `plan` is that of the items' order.
    pub fn slice_method(&mut self, name: &str, base: &Place, plan: &Form, args: &[Val]) -> Flow {
        let len = self.count(base)?;
        let zero = self.ir.u32(0);
        match (name, args) {
            ("iter" | "iter_mut" | "into_iter", []) => Ok(Stream::borrowing(base).into()),
            ("is_empty", []) => Ok(Val::Item(self.compare(Operator::Eq, len, zero))),
            ("as_slice" | "as_mut_slice" | "as_bytes", []) => Ok(Val::Ref(Box::new(base.clone()))),
            ("bytes", []) => Ok(Stream::Copied(Rc::new(Stream::borrowing(base))).into()),
            ("chars", []) => Ok(Stream::Widened(Rc::new(Stream::borrowing(base))).into()),
            ("split", [test]) => Ok(Stream::Split(base.clone(), test.clone()).into()),
            ("chunk_by", [test]) => Ok(Stream::ChunkBy(base.clone(), test.clone()).into()),
            ("get" | "get_mut", [Val::Steps(range)]) => {
                let [start, end] = self.positions(range, len);
                let is_ordered = self.ir.binary(BinaryOp::Le, start, end);
                let fits = self.ir.binary(BinaryOp::Le, end, len);
                let is_inside = self.ir.and(is_ordered, fits);
                let part = Val::Ref(Box::new(self.part(base, [start, end])?));
                Ok(self.some_if(is_inside, part))
            }
            ("copy_within", [Val::Steps(range), to]) => {
                let ends = self.positions(range, len);
                let to = self.plain_index(to)?;
                self.copy_within(base, ends, to)
            }
            ("fill_with", [make]) => self.each_item(base, len, |this, item, _| {
                let val = this.invoke(make, Vec::new())?;
                this.write(&item, &val)
            }),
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
                self.any_item(&Rc::new(Stream::borrowing(base)), test)
                    .map(Val::Item)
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
            ("copy_from_slice" | "clone_from_slice", [source]) => {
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
            ("each_ref" | "each_mut", []) => {
                let items = (0..self.length(base).unwrap_or(0)).map(|index| {
                    let index = self.ir.u32(index);
                    Ok(Val::Ref(Box::new(self.nth_item(base, index)?)))
                });
                items.collect::<Flow<_>>().map(Val::Array)
            }
            ("swap_with_slice", [other]) => {
                let other = self.follow(Place::Value(other.clone())).0;
                let given = self.count(&other)?;
                let agree = self.compare(Operator::Eq, given, len);
                self.require_with(
                    agree,
                    ["`swap_with_slice` has ", " items for a slice of ", ""],
                    [given, len],
                );
                let common = self.ir.binary(BinaryOp::Min, given, len);
                self.each_item(base, common, |this, item, index| {
                    let other = this.nth_item(&other, index)?;
                    this.swap_places(&item, &other).map(drop)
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
            ("split_at_checked" | "split_at_mut_checked", [middle]) => {
                let middle = self.plain_index(middle)?;
                let fits = self.ir.binary(BinaryOp::Le, middle, len);
                let halves = [
                    self.part(base, [zero, middle])?,
                    self.part(base, [middle, len])?,
                ];
                Ok(self.some_if(
                    fits,
                    Val::Tuple(halves.map(|half| Val::Ref(Box::new(half))).into()),
                ))
            }
            ("split_first" | "split_last" | "split_first_mut" | "split_last_mut", []) => {
                let (member, rest) = match name {
                    "split_first" | "split_first_mut" => (Member::At(0), Member::Between(1, 0)),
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
                    let rises = this.compare_by(
                        plan,
                        Operator::Le,
                        &sides.map(|side| Val::Ref(Box::new(side))),
                    )?;
                    Ok(this.ir.not(rises))
                })?;
                Ok(Val::Item(self.ir.not(falls)))
            }
            ("select_nth_unstable" | "select_nth_unstable_by", [index, compare @ ..]) => {
                let item = self.index(base.clone(), index)?;
                self.sort(name, base, plan, compare.first())?;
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
            _ if name.contains("ascii") => self.ascii_method(name, base, args),
            _ if name.starts_with("binary_search") => self.binary_search(name, base, plan, args),
            _ if name.starts_with("sort") => self.sort(name, base, plan, args.first()),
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

    /// `first_chunk` and its kin, for an array of `size` items.
    pub fn chunk(&mut self, name: &str, base: &Place, size: u32) -> Flow {
        let len = self.count(base)?;
        let [zero, wanted] = [0, size].map(|bound| self.ir.u32(bound));
        let fits = self.ir.binary(BinaryOp::Le, wanted, len);
        let taken = self.ir.binary(BinaryOp::Min, wanted, len);
        let before = self.ir.binary(BinaryOp::Sub, len, taken);
        let [end, rest] = match name.contains("first") {
            true => [[zero, taken], [taken, len]],
            false => [[before, len], [zero, before]],
        };
        let end = self.part(base, end)?;
        let array = self.array_of(&end, size, fits)?.borrowed();
        let rest = Val::Ref(Box::new(self.part(base, rest)?));
        let found = match name {
            "split_first_chunk" => Val::Tuple(vec![array, rest]),
            "split_last_chunk" => Val::Tuple(vec![rest, array]),
            _ => array,
        };
        Ok(self.some_if(fits, found))
    }

    /// A copy of the `len` items of `slice`, where it `fits`.
    pub fn array_of(&mut self, slice: &Place, len: u32, fits: Value) -> Flow {
        self.make_array(len, |this, index| {
            let item = this.item_where(slice.clone(), index, fits)?;
            this.read(&item)
        })
    }

    /// Goes backwards where the target lies after the source, so that an overlap is read first.
    fn copy_within(&mut self, base: &Place, ends: [Value; 2], to: Value) -> Flow {
        let source = self.checked_part(base, ends)?;
        let len = self.count(&source)?;
        let end = self.ir.binary(BinaryOp::Add, to, len);
        let target = self.checked_part(base, [to, end])?;
        let goes_back = self.ir.binary(BinaryOp::Lt, ends[0], to);
        let last = self.ir.with_constant(BinaryOp::Sub, len, 1);
        self.count_to(len, false, &mut |this, turn| {
            let opposite = this.ir.binary(BinaryOp::Sub, last, turn);
            let index = this.ir.select(goes_back, opposite, turn);
            let [from, to] = [
                this.nth_item(&source, index)?,
                this.nth_item(&target, index)?,
            ];
            let val = this.read(&from)?;
            this.write(&to, &val).map(|()| Val::UNIT)
        })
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

    pub fn each_item(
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
}
