//! Storage for values of any structure, in variables or in shared memory.
//!
//! An array of structs is stored as a struct of arrays: every leaf has the dimensions of all the
//! arrays around it, and one list of indices serves them all.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::blocks::Bundle;
use super::growing::{Growing, Target};
use super::records::Span;
use super::{Flow, Lowering, Val};
use crate::ir::{
    Access, Address, Axes, FragmentRole, Item, Memory, MemoryInfo, Run, SiteKind, Space, Stmt,
    Type, Value, Variable,
};
use crate::lang::value::Form;

/// The most items in a local array. Beyond this a driver spills them all, or gives up.
const LONGEST_LOCAL_ARRAY: u64 = 1 << 14;

/// What a shared array is called until a `let` names it.
pub const UNNAMED_SHARED: &str = "shared";

pub enum Cell {
    /// A number or a line.
    Variable(Variable),
    /// A number or a line in shared memory or in a tensor.
    Memory {
        memory: Memory,
        lanes: Option<u32>,
    },
    /// A number or a line in a tensor of structs.
    Words(Rc<Span>),
    Fragment(FragmentRole, Vec<Variable>),
    Bundle(Bundle, Vec<Variable>),
    Tuple(Vec<Rc<Cell>>),
    Struct(Vec<(&'static str, Rc<Cell>)>),
    Array(Rc<Cell>, u32),
    /// A tag, and each variant that has been assigned.
    Enum(Growing<&'static str>),
    /// A reference that is chosen at run time.
    Reference(Growing<Target>),
    /// Something that has no run-time representation, such as a reference.
    Fixed(Val),
}

/// One item of a cell.
#[derive(Clone)]
pub struct Slot {
    pub cell: Rc<Cell>,
    pub indices: SmallVec<[Value; 2]>,
    /// For a line in memory, the one lane that is meant.
    pub lane: Option<Value>,
    /// Where false, the item is out of range.
    pub guard: Value,
    pub name: &'static str,
}

impl Slot {
    /// The same item of another cell.
    pub fn with(&self, cell: &Rc<Cell>) -> Self {
        Self {
            cell: cell.clone(),
            ..self.clone()
        }
    }

    fn address(&self, lanes: Option<u32>) -> Address {
        let run = Run {
            axis: self.indices.len().saturating_sub(1) as u8,
            len: lanes.unwrap_or(1),
        };
        Address::Axes(Axes {
            indices: self.indices.clone(),
            run,
            lane: self.lane,
        })
    }

    fn item(&self, variable: Variable) -> Item {
        Item {
            variable,
            address: Address::Axes(Axes {
                indices: self.indices.clone(),
                run: Run::SINGLE,
                lane: None,
            }),
            guard: self.guard,
        }
    }
}

impl Cell {
    /// The memories at the leaves, and the lanes of their items.
    pub fn memories(&self) -> Vec<(Memory, Option<u32>)> {
        match self {
            Self::Memory { memory, lanes } => vec![(*memory, *lanes)],
            Self::Array(item, _) => item.memories(),
            Self::Tuple(parts) => parts.iter().flat_map(|part| part.memories()).collect(),
            Self::Struct(fields) => fields.iter().flat_map(|field| field.1.memories()).collect(),
            _ => Vec::new(),
        }
    }
}

impl Lowering {
    pub fn whole(&mut self, cell: Rc<Cell>, name: &'static str) -> Slot {
        Slot {
            cell,
            indices: SmallVec::new(),
            lane: None,
            guard: self.ir.bool(true),
            name,
        }
    }

    /// Variables for values with the structure of `sample`, inside arrays of the lengths `dims`.
    pub fn local_cell(&mut self, sample: &Val, name: &'static str, dims: &[u32]) -> Flow<Rc<Cell>> {
        self.cell_for(sample, name, dims, false)
    }

    /// As [`Self::local_cell`], where the references in it can be assigned too.
    pub fn changing_cell(
        &mut self,
        sample: &Val,
        name: &'static str,
        dims: &[u32],
    ) -> Flow<Rc<Cell>> {
        self.cell_for(sample, name, dims, true)
    }

    fn cell_for(
        &mut self,
        sample: &Val,
        name: &'static str,
        dims: &[u32],
        changes: bool,
    ) -> Flow<Rc<Cell>> {
        let count: u64 = dims.iter().copied().map(u64::from).product();
        if count > LONGEST_LOCAL_ARRAY {
            return self.fail(
                format!("`{name}` holds over {LONGEST_LOCAL_ARRAY} items"),
                "keep large data in a tensor",
            );
        }
        Ok(Rc::new(match sample {
            Val::Item(value) => Cell::Variable(self.ir.variable(name, self.ir.ty(*value), dims)),
            Val::Fragment(role, parts) => {
                let variables = parts
                    .iter()
                    .map(|_| self.ir.variable(name, Type::Fragment(*role), dims));
                Cell::Fragment(*role, variables.collect())
            }
            Val::Bundle(bundle, parts) => {
                let variables = parts
                    .iter()
                    .map(|&part| self.ir.variable(name, self.ir.ty(part), dims));
                Cell::Bundle(*bundle, variables.collect())
            }
            Val::Tuple(parts) => Cell::Tuple(
                parts
                    .iter()
                    .map(|part| self.cell_for(part, name, dims, changes))
                    .collect::<Flow<_>>()?,
            ),
            Val::Struct(_) if sample.is_enum() => Cell::Enum(self.growing(dims)),
            Val::Struct(fields) => {
                let cells = fields
                    .iter()
                    .map(|(field, val)| Ok((*field, self.cell_for(val, field, dims, changes)?)));
                Cell::Struct(cells.collect::<Flow<_>>()?)
            }
            Val::Array(items) if !items.is_empty() => {
                let len = items.len() as u32;
                Cell::Array(
                    self.cell_for(&items[0], name, &[dims, &[len]].concat(), changes)?,
                    len,
                )
            }
            Val::Array(_) => Cell::Array(Rc::new(Cell::Tuple(Vec::new())), 0),
            Val::Ref(_) if changes || count > 1 => Cell::Reference(self.growing(dims)),
            _ if count > 1 => {
                return self.unsupported("arrays of tensors, ranges, iterators or closures");
            }
            _ => Cell::Fixed(sample.clone()),
        }))
    }

    /// Shared memory for values of `form`, inside arrays of the lengths `dims`.
    pub fn shared_cell(&mut self, form: &Form, dims: &[u32]) -> Flow<Rc<Cell>> {
        self.check_form(form)?;
        let mut leaf = |element, lanes: Option<u32>| {
            let len = dims
                .iter()
                .fold(lanes.unwrap_or(1), |len, dim| len.saturating_mul(*dim));
            let info = MemoryInfo {
                name: UNNAMED_SHARED,
                element,
                space: Space::Shared { len },
                dims: dims.to_vec(),
            };
            Cell::Memory {
                memory: self.ir.memory(info),
                lanes,
            }
        };
        Ok(Rc::new(match form {
            Form::Scalar(element) => leaf(*element, None),
            Form::Line(element, lanes) => leaf(*element, Some(*lanes as u32)),
            Form::Array(_, 0) => {
                return self.fail("this shared array is empty", "give it at least one item");
            }
            Form::Array(item, len) => Cell::Array(
                self.shared_cell(item, &[dims, &[*len as u32]].concat())?,
                *len as u32,
            ),
            Form::Tuple(parts) => Cell::Tuple(
                parts
                    .iter()
                    .map(|part| self.shared_cell(part, dims))
                    .collect::<Flow<_>>()?,
            ),
            Form::Struct(fields) => {
                let cells = fields
                    .iter()
                    .map(|(name, field)| Ok((*name, self.shared_cell(field, dims)?)));
                let mut cells = cells.collect::<Flow<Vec<_>>>()?;
                cells.sort_by_key(|field| field.0);
                Cell::Struct(cells)
            }
        }))
    }

    /// The slots directly inside an aggregate.
    pub fn inner_slots(&mut self, slot: &Slot) -> Flow<Vec<Slot>> {
        let with = |cell: &Rc<Cell>| slot.with(cell);
        Ok(match &*slot.cell {
            Cell::Tuple(parts) => parts.iter().map(with).collect(),
            Cell::Struct(fields) => fields.iter().map(|field| with(&field.1)).collect(),
            Cell::Array(item, len) => {
                self.spend(*len as usize)?;
                let items = (0..*len).map(|place| {
                    let mut inner = with(item);
                    inner.indices.push(self.ir.u32(place));
                    inner
                });
                items.collect()
            }
            _ => Vec::new(),
        })
    }

    pub fn read_slot(&mut self, slot: &Slot) -> Flow {
        if let Some(span) = self.span_of(slot) {
            return self.read_words(slot, &span);
        }
        let mut parts = || -> Flow<Vec<Val>> {
            self.inner_slots(slot)?
                .iter()
                .map(|inner| self.read_slot(inner))
                .collect()
        };
        Ok(match *slot.cell {
            Cell::Tuple(_) => Val::Tuple(parts()?),
            Cell::Array(..) => Val::Array(parts()?.into()),
            Cell::Struct(ref fields) => {
                Val::Struct(fields.iter().map(|field| field.0).zip(parts()?).collect())
            }
            Cell::Enum(ref variants) => {
                let variants = variants.parts().into_iter();
                let variants =
                    variants.map(|(name, cell)| Ok((name, self.read_slot(&slot.with(&cell))?)));
                Val::record(variants.collect::<Flow<_>>()?)
            }
            Cell::Reference(ref targets) => self.read_reference(slot, targets)?,
            Cell::Fixed(ref val) => val.clone(),
            Cell::Words(ref span) => self.read_words(slot, span)?,
            Cell::Fragment(role, ref variables) => Val::Fragment(
                role,
                variables
                    .iter()
                    .map(|&variable| self.ir.get_item(slot.item(variable)))
                    .collect(),
            ),
            Cell::Bundle(bundle, ref variables) => {
                let parts = variables
                    .iter()
                    .map(|&variable| self.ir.get_item(slot.item(variable)));
                Val::Bundle(bundle, parts.collect())
            }
            Cell::Variable(variable) => Val::Item(self.ir.get_item(slot.item(variable))),
            Cell::Memory { memory, lanes } => {
                let access = self.slot_access(slot, memory, lanes);
                Val::Item(self.load(access, lanes.filter(|_| slot.lane.is_none())))
            }
        })
    }

    /// Stores `val`. Only a new cell can take a value that has no run-time representation.
    pub fn write_slot(&mut self, slot: &Slot, val: &Val, is_new: bool) -> Flow<()> {
        if let Some(span) = self.span_of(slot) {
            return self.write_words(slot, &span, val);
        }
        match (&*slot.cell, val) {
            (Cell::Fixed(_), _) if is_new => {}
            (Cell::Fixed(_), _) => {
                return self.fail(
                    "a tensor, range, iterator or closure can't be chosen at run time, nor can one of them, or a reference inside something else, be reassigned",
                    "choose between the values instead, or move their use into the branches",
                );
            }
            (Cell::Enum(variants), _) => self.write_enum((slot, variants), val)?,
            (Cell::Reference(targets), Val::Ref(target)) => {
                self.write_reference((slot, targets), target)?
            }
            // In shared memory an enum has room for every variant.
            (Cell::Struct(variants), _) if val.is_enum() => {
                for (name, cell) in variants {
                    match val.field(name) {
                        Some(fields) => self.write_slot(&slot.with(cell), fields, is_new)?,
                        None => self.clear_slot(&slot.with(cell))?,
                    }
                }
            }
            (Cell::Bundle(own, _), Val::Bundle(other, _)) if own != other => {
                return self.different_sizes();
            }
            (Cell::Fragment(_, variables), Val::Fragment(_, parts))
            | (Cell::Bundle(_, variables), Val::Bundle(_, parts)) => {
                for (&variable, &value) in variables.iter().zip(parts) {
                    self.ir.push(Stmt::Set {
                        item: slot.item(variable),
                        value,
                    });
                }
            }
            (&Cell::Variable(variable), _) => self.ir.push(Stmt::Set {
                item: slot.item(variable),
                value: self.item(val)?,
            }),
            (&Cell::Memory { memory, lanes }, _) => {
                let access = self.slot_access(slot, memory, lanes);
                self.store(access, self.item(val)?);
            }
            _ => {
                let slots = self.inner_slots(slot)?;
                let parts = val.parts();
                if slots.len() != parts.len() {
                    return self.fail(
                        "these arrays have different computed lengths",
                        "give them one length",
                    );
                }
                for (inner, part) in slots.iter().zip(parts) {
                    self.write_slot(inner, part, is_new)?;
                }
            }
        }
        Ok(())
    }

    /// Fills an item of shared memory with zeros.
    fn clear_slot(&mut self, slot: &Slot) -> Flow<()> {
        if let Cell::Memory { memory, lanes } = *slot.cell {
            let zero = self
                .ir
                .constant(Type::item(self.ir.program[memory].element, lanes), 0);
            return self.write_slot(slot, &Val::Item(zero), false);
        }
        let parts = self.inner_slots(slot)?;
        parts.iter().try_for_each(|part| self.clear_slot(part))
    }

    pub fn slot_access(&mut self, slot: &Slot, memory: Memory, lanes: Option<u32>) -> Access {
        self.access(memory, slot.address(lanes), slot.guard)
    }

    pub fn access(&mut self, memory: Memory, address: Address, guard: Value) -> Access {
        Access {
            memory,
            address,
            guard,
            site: self.site(SiteKind::Plain),
        }
    }

    /// Loads a line of `lanes`, or a scalar.
    pub fn load(&mut self, access: Access, lanes: Option<u32>) -> Value {
        let result = self
            .ir
            .fresh(Type::item(self.ir.program[access.memory].element, lanes));
        self.ir.push(Stmt::Load {
            results: smallvec![result],
            access,
        });
        result
    }

    pub fn store(&mut self, access: Access, value: Value) {
        self.ir.push(Stmt::Store {
            access,
            values: smallvec![value],
        });
    }
}
