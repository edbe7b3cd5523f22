//! Storage for values of any structure, in variables or in shared memory.
//!
//! An array of structs is stored as a struct of arrays: every leaf is as long as all the arrays
//! around it together, and one flat index serves them all.

use std::rc::Rc;

use super::val::Scalar;
use super::{Flow, Lowering, Val};
use crate::element::ElementType;
use crate::ir::{
    Access, FragmentRole, Lanes, Memory, MemoryInfo, SiteKind, Space, Stmt, Type, Value, Variable,
};
use crate::lang::value::Form;

/// The most items in a local array. Beyond this a driver spills them all, or gives up.
const LONGEST_LOCAL_ARRAY: u64 = 1 << 14;

pub enum Cell {
    /// A scalar or a line, with a variable for each lane. Lines of narrow elements keep whole
    /// words instead, so that moving them costs no conversions.
    Variables {
        element: ElementType,
        is_line: bool,
        packed: bool,
        variables: Vec<Variable>,
    },
    /// A scalar or a line in shared memory or in a tensor.
    Memory {
        memory: Memory,
        lanes: Option<u32>,
    },
    Fragment(FragmentRole, Vec<Variable>),
    Tuple(Vec<Rc<Cell>>),
    Struct(Vec<(&'static str, Rc<Cell>)>),
    Array(Rc<Cell>, u32),
    /// Something that has no run-time representation, such as a reference.
    Fixed(Val),
}

/// One item of a cell.
#[derive(Clone)]
pub struct Slot {
    pub cell: Rc<Cell>,
    pub index: Value,
    /// Where false, the item is out of range.
    pub guard: Value,
    pub name: &'static str,
}

impl Lowering {
    pub fn whole(&mut self, cell: Rc<Cell>, name: &'static str) -> Slot {
        Slot {
            cell,
            index: self.ir.u32(0),
            guard: self.ir.bool(true),
            name,
        }
    }

    /// Variables for `count` values with the structure of `sample`.
    pub fn local_cell(&mut self, sample: &Val, name: &'static str, count: u64) -> Flow<Rc<Cell>> {
        if count > LONGEST_LOCAL_ARRAY {
            return self.fail(
                format!("`{name}` holds over {LONGEST_LOCAL_ARRAY} items"),
                "keep large data in a tensor",
            );
        }
        let mut variables = |ty: Type, number: usize| {
            (0..number)
                .map(|_| self.ir.variable(name, ty, count as u32))
                .collect()
        };
        Ok(Rc::new(match sample {
            Val::Scalar(_) | Val::Line(_) => {
                let lanes = sample.lanes().unwrap_or_default();
                let (element, per_word) = (lanes[0].element, lanes[0].element.per_word() as usize);
                let packed = per_word > 1
                    && element != ElementType::Bool
                    && lanes.len().is_multiple_of(per_word);
                let variables = if packed {
                    variables(Type::U32, lanes.len() / per_word)
                } else {
                    variables(Type::of(element), lanes.len())
                };
                Cell::Variables {
                    element,
                    is_line: matches!(sample, Val::Line(_)),
                    packed,
                    variables,
                }
            }
            Val::Fragment(role, parts) => {
                Cell::Fragment(*role, variables(Type::Fragment(*role), parts.len()))
            }
            Val::Tuple(parts) => Cell::Tuple(
                parts
                    .iter()
                    .map(|part| self.local_cell(part, name, count))
                    .collect::<Flow<_>>()?,
            ),
            Val::Struct(fields) => Cell::Struct(
                fields
                    .iter()
                    .map(|(field, val)| Ok((*field, self.local_cell(val, field, count)?)))
                    .collect::<Flow<_>>()?,
            ),
            Val::Array(items) if !items.is_empty() => Cell::Array(
                self.local_cell(&items[0], name, count * items.len() as u64)?,
                items.len() as u32,
            ),
            Val::Array(_) => Cell::Array(Rc::new(Cell::Tuple(Vec::new())), 0),
            _ if count > 1 => {
                return self.unsupported("arrays of references, ranges or shared arrays");
            }
            _ => Cell::Fixed(sample.clone()),
        }))
    }

    /// Shared memory for `count` values of `form`.
    pub fn shared_cell(&mut self, form: &Form, count: u32) -> Flow<Rc<Cell>> {
        self.check_form(form)?;
        let mut leaf = |element, lanes: Option<u32>| {
            let space = Space::Shared {
                len: count.saturating_mul(lanes.unwrap_or(1)),
            };
            Cell::Memory {
                memory: self.ir.memory(MemoryInfo {
                    name: UNNAMED_SHARED,
                    element,
                    space,
                }),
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
                self.shared_cell(item, count.saturating_mul(*len as u32))?,
                *len as u32,
            ),
            Form::Tuple(parts) => Cell::Tuple(
                parts
                    .iter()
                    .map(|part| self.shared_cell(part, count))
                    .collect::<Flow<_>>()?,
            ),
            Form::Struct(fields) => {
                let cells = fields
                    .iter()
                    .map(|(name, field)| Ok((*name, self.shared_cell(field, count)?)));
                let mut cells = cells.collect::<Flow<Vec<_>>>()?;
                cells.sort_by_key(|field| field.0);
                Cell::Struct(cells)
            }
        }))
    }

    /// The slots directly inside an aggregate.
    pub fn inner_slots(&mut self, slot: &Slot) -> Vec<Slot> {
        let with = |cell: &Rc<Cell>| Slot {
            cell: cell.clone(),
            ..slot.clone()
        };
        match &*slot.cell {
            Cell::Tuple(parts) => parts.iter().map(with).collect(),
            Cell::Struct(fields) => fields.iter().map(|field| with(&field.1)).collect(),
            Cell::Array(item, len) => (0..*len)
                .map(|place| {
                    let place = self.ir.u32(place);
                    Slot {
                        index: self.ir.scaled_add(slot.index, *len, place),
                        ..with(item)
                    }
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn read_slot(&mut self, slot: &Slot) -> Val {
        let mut parts = || {
            self.inner_slots(slot)
                .iter()
                .map(|inner| self.read_slot(inner))
                .collect::<Vec<_>>()
        };
        match &*slot.cell {
            Cell::Tuple(_) => Val::Tuple(parts()),
            Cell::Array(..) => Val::Array(parts()),
            Cell::Struct(fields) => {
                Val::Struct(fields.iter().map(|field| field.0).zip(parts()).collect())
            }
            Cell::Fixed(val) => val.clone(),
            Cell::Fragment(role, variables) => {
                let index = self.ir.or_zero(slot.guard, slot.index);
                Val::Fragment(
                    *role,
                    variables
                        .iter()
                        .map(|variable| self.ir.get(*variable, index))
                        .collect(),
                )
            }
            &Cell::Variables {
                element,
                is_line,
                packed,
                ref variables,
            } => {
                let index = self.ir.or_zero(slot.guard, slot.index);
                let mut lanes = Vec::new();
                for variable in variables {
                    let stored = self.ir.get(*variable, index);
                    let stored = self.ir.or_zero(slot.guard, stored);
                    let values = if packed {
                        self.ir.unpack(element, stored)
                    } else {
                        vec![stored]
                    };
                    lanes.extend(values.into_iter().map(|value| Scalar { value, element }));
                }
                Val::item(lanes, is_line)
            }
            &Cell::Memory { memory, lanes } => Val::item(
                self.load(memory, slot.index, slot.guard, lanes.unwrap_or(1)),
                lanes.is_some(),
            ),
        }
    }

    /// Stores `val`. Only a new cell can take a value that has no run-time representation.
    pub fn write_slot(&mut self, slot: &Slot, val: &Val, is_new: bool) -> Flow<()> {
        match (&*slot.cell, val) {
            (Cell::Fixed(_), _) if is_new => {}
            (Cell::Fixed(_), _) => {
                return self.fail(
                    "a reference, range, tensor or shared array can't be chosen or reassigned at run time",
                    "choose between the values instead, or move their use into the branches",
                );
            }
            (Cell::Fragment(_, variables), Val::Fragment(_, parts)) => {
                self.set(slot, variables, parts)
            }
            (
                &Cell::Variables {
                    element,
                    packed,
                    ref variables,
                    ..
                },
                _,
            ) => {
                let mut values: Vec<_> = self.lanes(val)?.iter().map(|lane| lane.value).collect();
                if packed {
                    values = values
                        .chunks(element.per_word() as usize)
                        .map(|word| self.ir.pack(element, word))
                        .collect();
                }
                self.set(slot, variables, &values);
            }
            (&Cell::Memory { memory, .. }, _) => {
                self.store(memory, slot.index, slot.guard, self.lanes(val)?)
            }
            _ => {
                let (slots, parts) = (self.inner_slots(slot), val.parts());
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

    fn set(&mut self, slot: &Slot, variables: &[Variable], values: &[Value]) {
        self.ir.when(slot.guard, |ir| {
            for (&variable, &value) in variables.iter().zip(values) {
                ir.push(Stmt::Set {
                    variable,
                    index: slot.index,
                    value,
                });
            }
        });
    }

    /// Loads run number `index` of `width` elements.
    pub fn load(&mut self, memory: Memory, index: Value, guard: Value, width: u32) -> Vec<Scalar> {
        let element = self.ir.program[memory].element;
        let results: Lanes = (0..width)
            .map(|_| self.ir.fresh(Type::of(element)))
            .collect();
        let access = Access {
            memory,
            index,
            guard,
            site: self.site(SiteKind::Plain),
        };
        let lanes = results
            .iter()
            .map(|&value| Scalar { value, element })
            .collect();
        self.ir.push(Stmt::Load { results, access });
        lanes
    }

    pub fn store(&mut self, memory: Memory, index: Value, guard: Value, lanes: &[Scalar]) {
        let access = Access {
            memory,
            index,
            guard,
            site: self.site(SiteKind::Plain),
        };
        self.ir.push(Stmt::Store {
            access,
            values: lanes.iter().map(|lane| lane.value).collect(),
        });
    }
}

/// What a shared array is called until a `let` names it.
pub const UNNAMED_SHARED: &str = "shared";

impl Cell {
    /// The memories at the leaves, and the lanes of their items.
    pub fn memories(&self) -> Vec<(Memory, u32)> {
        match self {
            Self::Memory { memory, lanes } => vec![(*memory, lanes.unwrap_or(1))],
            Self::Array(item, _) => item.memories(),
            Self::Tuple(parts) => parts.iter().flat_map(|part| part.memories()).collect(),
            Self::Struct(fields) => fields.iter().flat_map(|field| field.1.memories()).collect(),
            _ => Vec::new(),
        }
    }
}
