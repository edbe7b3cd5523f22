//! Places: what can be read, assigned or borrowed.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cell::{Cell, Slot};
use super::slices::Slice;
use super::tensors::PastEdge;
use super::val::position;
use super::{Flow, Lowering, Stop, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Block, SiteKind, Type, Value};
use crate::lang::syntax::{Expr, Member};
use crate::lang::value::Form;

#[derive(Clone)]
pub enum Place {
    /// Something that never changes.
    Value(Val),
    Slot(Slot),
    /// One lane of a line that is not in memory, and whether it is in range.
    Lane(Box<Place>, Value, Value),
    /// A variable whose structure is known once it is first assigned.
    Deferred(Rc<OnceCell<Slot>>, &'static str),
    Slice(Rc<Slice>),
    /// Whichever of these has this number.
    Choice(Value, Vec<(u32, Place)>),
}

/// The constant arrays that are indexed at run time.
#[derive(Default)]
pub struct Tables {
    /// Fills them, before anything else runs.
    pub prologue: Block,
    /// By the array's address, which stays taken while the array is kept here.
    slots: FxHashMap<*const Val, (Val, Slot)>,
}

impl Place {
    pub fn deferred(name: &'static str) -> Self {
        Self::Deferred(Rc::default(), name)
    }

    /// What a fault calls it.
    fn name(&self) -> &'static str {
        match self {
            Self::Slot(slot) => slot.name,
            Self::Slice(slice) => slice.array.name(),
            Self::Value(Val::Indexed(_)) => "slice",
            _ => "table",
        }
    }
}

impl Lowering {
    pub fn place(&mut self, expr: &Expr) -> Flow<Place> {
        match expr {
            Expr::At(line, inner) => self.at(*line, |this| this.place(inner)),
            Expr::Local(local) => match self.frame.locals[*local as usize].clone() {
                Some(place) => Ok(place),
                None => self.unsupported("this use of a variable"),
            },
            Expr::Deref(inner) => Ok(match self.expr(inner)? {
                Val::Ref(place) => *place,
                handle => Place::Value(handle),
            }),
            Expr::Field(base, member) => {
                let base = self.place(base)?;
                self.member(base, *member)
            }
            Expr::Index(base, index) => {
                let base = self.place(base)?;
                let index = self.expr(index)?;
                self.index(base, &index)
            }
            Expr::Slice {
                base,
                ends,
                inclusive,
            } => self.slice(base, *ends, *inclusive),
            Expr::Overloaded(probe, inner @ Expr::Index(..)) => {
                match self.overloaded(*probe, inner)? {
                    Some(Val::Ref(item)) => Ok(*item),
                    _ => self.place(inner),
                }
            }
            _ => self.expr(expr).map(Place::Value),
        }
    }

    /// Follows references, as `.` and `[]` do. Also says whether there was one.
    pub fn follow(&mut self, mut place: Place) -> (Place, bool) {
        let mut followed = false;
        loop {
            place = match place {
                Place::Value(Val::Ref(target)) => {
                    followed = true;
                    *target
                }
                Place::Deferred(slot, _) if slot.get().is_some() => slot
                    .get()
                    .cloned()
                    .map_or(Place::Value(Val::UNIT), Place::Slot),
                Place::Slot(slot) => match &*slot.cell {
                    Cell::Fixed(val) => Place::Value(val.clone()),
                    Cell::Reference(_) => match self.read_slot(&slot) {
                        Ok(reference) => Place::Value(reference),
                        Err(_) => return (Place::Slot(slot), followed),
                    },
                    _ => return (Place::Slot(slot), followed),
                },
                place => return (place, followed),
            };
        }
    }

    pub fn read(&mut self, place: &Place) -> Flow {
        match place {
            Place::Value(val) => Ok(val.clone()),
            Place::Slot(slot) => self.read_slot(slot),
            Place::Deferred(slot, _) => match slot.get() {
                Some(slot) => self.read_slot(slot),
                // rustc has seen an assignment on every path, so no path leads here.
                None => Err(Stop::Jumped),
            },
            Place::Slice(_) => match self.length(place) {
                Some(len) => self.make_array(len, |this, index| {
                    let item = this.nth_item(place, index)?;
                    this.read(&item)
                }),
                None => self.unsupported("this use of a slice; go through it with `iter`"),
            },
            Place::Choice(selector, places) => self.choose(*selector, places, &Self::read),
            Place::Lane(line, lane, _) => {
                let line = self.read(line)?;
                let lanes = self.ir.split(self.item(&line)?);
                let mut chosen = self.ir.like(lanes[0], 0);
                for (place, candidate) in (0..).zip(lanes) {
                    let is_this = self.ir.with_constant(BinaryOp::Eq, *lane, place);
                    chosen = self.ir.select(is_this, candidate, chosen);
                }
                Ok(Val::Item(chosen))
            }
        }
    }

    pub fn write(&mut self, place: &Place, val: &Val) -> Flow<()> {
        match place {
            Place::Value(_) | Place::Slice(_) => {
                self.unsupported("assigning to this; put it in a `let mut` first")
            }
            Place::Choice(selector, places) => {
                let write =
                    |this: &mut Self, place: &Place| this.write(place, val).map(|()| Val::UNIT);
                self.choose(*selector, places, &write).map(drop)
            }
            Place::Slot(slot) => self.write_slot(slot, val, false),
            Place::Deferred(deferred, name) => {
                let slot = match deferred.get() {
                    Some(slot) => slot,
                    None => {
                        let cell = self.changing_cell(val, name, &[])?;
                        let slot = self.whole(cell, name);
                        deferred.get_or_init(|| slot)
                    }
                };
                self.write_slot(slot, val, false)
            }
            Place::Lane(line, lane, guard) => {
                let old = self.read(line)?;
                let new = self.scalar(val)?;
                let mut lanes = self.ir.split(self.item(&old)?);
                for (place, slot) in (0..).zip(&mut lanes) {
                    let is_this = self.ir.with_constant(BinaryOp::Eq, *lane, place);
                    let is_this = self.ir.and(is_this, *guard);
                    *slot = self.ir.select(is_this, new, *slot);
                }
                let changed = self.ir.join(&lanes);
                self.write(line, &Val::Item(changed))
            }
        }
    }

    /// New variables that hold `val`.
    pub fn spill(&mut self, val: &Val, name: &'static str) -> Flow<Slot> {
        let cell = self.local_cell(val, name, &[])?;
        let slot = self.whole(cell, name);
        self.write_slot(&slot, val, true)?;
        Ok(slot)
    }

    pub fn member(&mut self, base: Place, member: Member) -> Flow<Place> {
        let found = self.find_member(base, member)?;
        found.map_or_else(|| self.unsupported("this field"), Ok)
    }

    pub fn find_member(&mut self, base: Place, member: Member) -> Flow<Option<Place>> {
        let base = self.follow(base).0;
        if self.is_slice(&base) || matches!(member, Member::Between(..) | Member::Length) {
            return self.slice_member(&base, member);
        }
        Ok(match base {
            Place::Value(Val::Steps(steps)) => {
                let bounds = Place::Value(self.bounds_of(&steps));
                return self.find_member(bounds, member);
            }
            Place::Choice(selector, places) => {
                let mut found = Vec::new();
                for (number, place) in places {
                    found.extend(self.find_member(place, member)?.map(|part| (number, part)));
                }
                (!found.is_empty()).then_some(Place::Choice(selector, found))
            }
            Place::Value(val) => {
                let names = if let Val::Struct(fields) = &val {
                    fields.as_slice()
                } else {
                    &[]
                };
                let parts = val.parts();
                position(member, names.iter().map(|field| field.0), parts.len())
                    .map(|place| Place::Value(parts[place].clone()))
            }
            Place::Slot(slot) => {
                if let Cell::Enum(variants) = &*slot.cell {
                    let variants = variants.parts();
                    let found = position(member, variants.iter().map(|variant| variant.0), 0);
                    return Ok(found.map(|place| Place::Slot(slot.with(&variants[place].1))));
                }
                let names = if let Cell::Struct(fields) = &*slot.cell {
                    fields.as_slice()
                } else {
                    &[]
                };
                let mut parts = self.inner_slots(&slot)?;
                position(member, names.iter().map(|field| field.0), parts.len())
                    .map(|place| Place::Slot(parts.swap_remove(place)))
            }
            _ => None,
        })
    }

    /// The number of items of an array, or of lanes of a line.
    pub fn length(&self, place: &Place) -> Option<u32> {
        let lanes = |ty: Type| ty.is_line().then(|| ty.lanes());
        match place {
            Place::Value(Val::Array(items)) => Some(items.len() as u32),
            Place::Slice(slice) => self.ir.program.constant(slice.len),
            Place::Choice(_, places) => {
                let len = self.length(&places.first()?.1)?;
                places
                    .iter()
                    .all(|place| self.length(&place.1) == Some(len))
                    .then_some(len)
            }
            Place::Value(Val::Item(line)) => lanes(self.ir.ty(*line)),
            Place::Slot(slot) => match *slot.cell {
                Cell::Array(_, len) => Some(len),
                Cell::Memory { lanes, .. } if slot.lane.is_none() => lanes,
                Cell::Variable(variable) => lanes(self.ir.program[variable].ty),
                Cell::Words(ref span) => match span.form {
                    Form::Line(_, lanes) => Some(lanes as u32),
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        }
    }

    /// An index as a `u32`, where a negative one is far out of range.
    pub fn plain_index(&mut self, index: &Val) -> Flow<Value> {
        let index = match index {
            Val::Tuple(only) if only.len() == 1 => &only[0],
            _ => index,
        };
        Ok(self.ir.cast(self.scalar(index)?, ElementType::U32))
    }

    pub fn index(&mut self, base: Place, index: &Val) -> Flow<Place> {
        let base = self.follow(base).0;
        if let Place::Value(Val::Indexed(tensor)) = base {
            return self
                .tensor_item(tensor, index, PastEdge::Fault)
                .map(Place::Slot);
        }
        let bound = self.count(&base)?;
        let index = self.plain_index(index)?;
        let ok = self.ir.binary(BinaryOp::Lt, index, bound);
        let site = self.site(SiteKind::Index {
            name: base.name(),
            axis: None,
            in_tile: false,
        });
        self.ir.check(ok, index, bound, site);
        self.item_where(base, index, ok)
    }

    /// An item of an array, a slice or a line, which is out of range unless `wanted`.
    pub fn item_where(&mut self, base: Place, index: Value, wanted: Value) -> Flow<Place> {
        match base {
            Place::Slice(slice) => {
                let index = self.ir.binary(BinaryOp::Add, slice.start, index);
                return self.item_where(slice.array.clone(), index, wanted);
            }
            Place::Choice(selector, places) => {
                let items = places.into_iter();
                let items = items
                    .map(|(number, place)| Ok((number, self.item_where(place, index, wanted)?)));
                return Ok(Place::Choice(selector, items.collect::<Flow<_>>()?));
            }
            Place::Value(Val::Indexed(tensor)) => {
                let mut item = self.tensor_item(tensor, &Val::Item(index), PastEdge::Nothing)?;
                item.guard = self.ir.and(item.guard, wanted);
                return Ok(Place::Slot(item));
            }
            _ => {}
        }
        let Some(len) = self.length(&base) else {
            return self.unsupported("indexing this");
        };
        let name = base.name();
        let bound = self.ir.u32(len);
        let mut ok = self.ir.binary(BinaryOp::Lt, index, bound);
        if wanted != ok {
            ok = self.ir.and(wanted, ok);
        }
        if len == 0 {
            // No item shows what structure to go on with, and whoever gets here has faulted.
            return Err(Stop::Jumped);
        }
        let mut slot = match (base, self.ir.program.constant(index)) {
            (Place::Value(Val::Array(items)), Some(place)) if place < len => {
                return Ok(Place::Value(items[place as usize].clone()));
            }
            (Place::Value(Val::Array(items)), _) => self.table(items)?,
            (Place::Slot(slot), _) if !matches!(*slot.cell, Cell::Variable(_) | Cell::Words(_)) => {
                slot
            }
            (line, _) => return Ok(Place::Lane(Box::new(line), index, ok)),
        };
        match &*slot.cell.clone() {
            Cell::Memory { .. } => slot.lane = Some(index),
            Cell::Array(item, _) => {
                slot.cell = item.clone();
                slot.indices.push(index);
            }
            _ => return self.unsupported("indexing this"),
        }
        slot.guard = self.ir.and(slot.guard, ok);
        Ok(Place::Slot(Slot { name, ..slot }))
    }

    /// Puts an array where it can be indexed at run time; a constant one is filled only once.
    fn table(&mut self, items: Rc<[Val]>) -> Flow<Slot> {
        let address = items.as_ptr();
        if let Some((_, slot)) = self.tables.slots.get(&address) {
            return Ok(slot.clone());
        }
        let array = Val::Array(items);
        if array.contains(&|val| {
            self.is_run_time(val)
                || matches!(val, Val::Fragment(..) | Val::Bundle(..) | Val::Ref(_))
        }) {
            return self.spill(&array, "table");
        }
        self.ir.open();
        let slot = self.spill(&array, "table");
        self.tables.prologue.extend(self.ir.close());
        let slot = slot?;
        self.tables.slots.insert(address, (array, slot.clone()));
        Ok(slot)
    }
}
