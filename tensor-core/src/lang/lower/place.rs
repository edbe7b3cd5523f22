//! Places: what can be read, assigned or borrowed.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cell::{Cell, Slot};
use super::val::{Scalar, position};
use super::{Flow, Lowering, Stop, Val};
use crate::ir::{BinaryOp, SiteKind, Type, UnaryOp, Value};
use crate::lang::syntax::{Expr, Member};

#[derive(Clone)]
pub enum Place {
    /// Something that never changes.
    Value(Val),
    Slot(Slot),
    /// One lane of a line that is not in memory, and whether it is in range.
    Lane(Box<Place>, Value, Value),
    /// A variable whose structure is known once it is first assigned.
    Deferred(Rc<OnceCell<Slot>>, &'static str),
}

impl Place {
    pub fn deferred(name: &'static str) -> Self {
        Self::Deferred(Rc::default(), name)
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
            _ => self.expr(expr).map(Place::Value),
        }
    }

    /// Follows references, as `.` and `[]` do. Also says whether there was one.
    pub fn follow(&self, mut place: Place) -> (Place, bool) {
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
                    _ => return (Place::Slot(slot), followed),
                },
                place => return (place, followed),
            };
        }
    }

    pub fn read(&mut self, place: &Place) -> Flow {
        match place {
            Place::Value(val) => Ok(val.clone()),
            Place::Slot(slot) => Ok(self.read_slot(slot)),
            Place::Deferred(slot, _) => match slot.get() {
                Some(slot) => Ok(self.read_slot(slot)),
                // rustc has seen an assignment on every path, so no path leads here.
                None => Err(Stop::Jumped),
            },
            Place::Lane(line, lane, _) => {
                let line = self.read(line)?;
                let lanes = self.lanes(&line)?;
                let mut chosen = self.ir.constant(Type::of(lanes[0].element), 0);
                for (place, candidate) in (0..).zip(lanes) {
                    let is_this = self.ir.with_constant(BinaryOp::Eq, *lane, place);
                    chosen = self.ir.select(is_this, candidate.value, chosen);
                }
                Ok(Val::Scalar(lanes[0].with(chosen)))
            }
        }
    }

    pub fn write(&mut self, place: &Place, val: &Val) -> Flow<()> {
        match place {
            Place::Value(_) => self.unsupported("assigning to this; put it in a `let mut` first"),
            Place::Slot(slot) => self.write_slot(slot, val, false),
            Place::Deferred(deferred, name) => {
                let slot = match deferred.get() {
                    Some(slot) => slot,
                    None => {
                        let cell = self.local_cell(val, name, 1)?;
                        let slot = self.whole(cell, name);
                        deferred.get_or_init(|| slot)
                    }
                };
                self.write_slot(slot, val, false)
            }
            Place::Lane(line, lane, guard) => {
                let (old, new) = (self.read(line)?, self.scalar(val)?);
                let mut lanes: Vec<Scalar> = self.lanes(&old)?.to_vec();
                for (place, slot) in (0..).zip(&mut lanes) {
                    let is_this = self.ir.with_constant(BinaryOp::Eq, *lane, place);
                    let is_this = self.ir.and(is_this, *guard);
                    slot.value = self.ir.select(is_this, new.value, slot.value);
                }
                self.write(line, &Val::Line(lanes))
            }
        }
    }

    /// New variables that hold `val`.
    pub fn spill(&mut self, val: &Val, name: &'static str) -> Flow<Slot> {
        let cell = self.local_cell(val, name, 1)?;
        let slot = self.whole(cell, name);
        self.write_slot(&slot, val, true)?;
        Ok(slot)
    }

    pub fn member(&mut self, base: Place, member: Member) -> Flow<Place> {
        let found = match self.follow(base).0 {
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
                let names = if let Cell::Struct(fields) = &*slot.cell {
                    fields.as_slice()
                } else {
                    &[]
                };
                let mut parts = self.inner_slots(&slot);
                position(member, names.iter().map(|field| field.0), parts.len())
                    .map(|place| Place::Slot(parts.swap_remove(place)))
            }
            _ => None,
        };
        found.map_or_else(|| self.unsupported("this field"), Ok)
    }

    /// The number of items of an array, or of lanes of a line.
    pub fn length(&self, place: &Place) -> Option<u32> {
        match place {
            Place::Value(Val::Array(items)) => Some(items.len() as u32),
            Place::Value(Val::Line(lanes)) => Some(lanes.len() as u32),
            Place::Slot(slot) => match &*slot.cell {
                Cell::Array(_, len)
                | Cell::Memory {
                    lanes: Some(len), ..
                } => Some(*len),
                Cell::Variables {
                    element,
                    is_line: true,
                    packed,
                    variables,
                } => Some(variables.len() as u32 * if *packed { element.per_word() } else { 1 }),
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
        Ok(self
            .ir
            .unary(UnaryOp::Cast(Type::U32), self.scalar(index)?.value))
    }

    pub fn index(&mut self, base: Place, index: &Val) -> Flow<Place> {
        let base = self.follow(base).0;
        if let Place::Value(Val::Indexed(tensor)) = base {
            return self.tensor_item(tensor, index, true).map(Place::Slot);
        }
        let Some(len) = self.length(&base) else {
            return self.unsupported("indexing this");
        };
        let index = self.plain_index(index)?;
        let name = if let Place::Slot(slot) = &base {
            slot.name
        } else {
            "table"
        };
        let bound = self.ir.u32(len);
        let ok = self.ir.binary(BinaryOp::Lt, index, bound);
        let site = self.site(SiteKind::Index {
            name,
            axis: None,
            in_tile: false,
        });
        self.ir.check(ok, index, bound, site);
        if len == 0 {
            // No item shows what structure to go on with, and whoever gets here has faulted.
            return Err(Stop::Jumped);
        }
        let slot = match (base, self.ir.program.constant(index)) {
            (Place::Value(Val::Array(mut items)), Some(place)) if place < len => {
                return Ok(Place::Value(items.swap_remove(place as usize)));
            }
            (Place::Value(array @ Val::Array(_)), _) => self.table(&array)?,
            (Place::Slot(slot), _) if !matches!(*slot.cell, Cell::Variables { .. }) => slot,
            (line, _) => return Ok(Place::Lane(Box::new(line), index, ok)),
        };
        let cell = match &*slot.cell {
            Cell::Memory { memory, .. } => Rc::new(Cell::Memory {
                memory: *memory,
                lanes: None,
            }),
            Cell::Array(item, _) => item.clone(),
            _ => return self.unsupported("indexing this"),
        };
        Ok(Place::Slot(Slot {
            cell,
            index: self.ir.scaled_add(slot.index, len, index),
            guard: self.ir.and(slot.guard, ok),
            name,
        }))
    }

    /// Puts an array where it can be indexed at run time; a constant one is filled only once.
    fn table(&mut self, array: &Val) -> Flow<Slot> {
        let varies = |val: &Val| match val.lanes() {
            Some(lanes) => lanes
                .iter()
                .any(|lane| self.ir.program.constant(lane.value).is_none()),
            None => matches!(val, Val::Fragment(..)),
        };
        if array.contains(&varies) {
            return self.spill(array, "table");
        }
        self.ir.open();
        let slot = self.spill(array, "table");
        let fill = self.ir.close();
        self.prologue.extend(fill);
        slot
    }
}
