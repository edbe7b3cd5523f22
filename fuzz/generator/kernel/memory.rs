//! Accesses to a workgroup's tile and `Shared` arrays, which are free of races by construction.
//!
//! Between two barriers a memory has one [`Use`]. An access for another use first gets a barrier,
//! or is left out where the workgroup can't wait.

use super::atomics::Update;
use super::items::Item;
use super::values::note;
use super::writer::{Writer, builtin, either, load, store, together};
use crate::feature::Feature;

#[derive(Clone, PartialEq)]
pub enum Use {
    Idle,
    /// Anyone reads any slot.
    Read,
    /// Each invocation has the slots that this function of `me` gives it, one to one.
    Owned(String),
    /// Anyone updates any slot.
    Updated(Update),
    /// It needs a barrier before any use.
    Unknown,
}

#[derive(Clone)]
pub struct Memory {
    pub name: String,
    pub item: Item,
    /// The slots for each invocation.
    pub share: usize,
    pub state: Use,
}

/// The place of the tile among the memories.
const TILE: usize = 0;

impl Writer {
    pub fn declare_memories(&mut self) {
        let Some(tile) = self.signature.tile else {
            return;
        };
        let workgroup = self.signature.workgroup;
        self.memories.push(Memory {
            name: "y".into(),
            item: self.signature.slot,
            share: tile.rows * tile.columns / workgroup,
            state: Use::Idle,
        });
        for number in 0..self.random.pick(&[0, 1, 1, 1, 2]) {
            self.features.insert(Feature::Shared);
            let item = if self.one_in(3) {
                Item::scalar(self.random.pick(self.signature.palette.atomic))
            } else {
                Item::random(&mut self.random, self.signature.palette.all)
            };
            self.features.extend(item.features());
            let name = format!("s{number}");
            let is_zeroed = self.one_in(2);
            let share = if is_zeroed && !item.element.is_long() {
                self.random.pick(&[1, 2])
            } else {
                1
            };
            let len = workgroup * share;
            let made = if is_zeroed { "zeroed" } else { "new" };
            let array = either(
                &format!(
                    "Shared::<{}, {len}>::{made}()",
                    item.to_string().replace("::", "")
                ),
                &format!("&c.shared::<{item}>({number}, {len})"),
            );
            self.line(format!("let mut {name} = {array};"));
            let mut state = Use::Idle;
            if !is_zeroed {
                let value = self.fresh(item);
                self.line(store(&name, "me", &value));
                state = Use::Owned("me".into());
            }
            self.memories.push(Memory {
                name,
                item,
                share,
                state,
            });
        }
    }

    pub fn barrier(&mut self) {
        assert!(self.is_converged, "only the whole workgroup can wait");
        self.line(together("barrier", "") + ";");
        self.features.insert(Feature::Barrier);
        self.features.extend(&self.around);
        self.set_uses(&Use::Idle);
    }

    pub fn set_uses(&mut self, state: &Use) {
        for memory in &mut self.memories {
            memory.state = state.clone();
        }
    }

    /// Puts a memory to a use. Call it before making any part of the statement.
    fn claim(&mut self, number: usize, wanted: &Use) {
        if ![&Use::Idle, wanted].contains(&&self.memories[number].state) {
            self.barrier();
        }
        self.memories[number].state = wanted.clone();
    }

    fn slots(&self, number: usize) -> String {
        format!(
            "{}u32",
            self.memories[number].share * self.signature.workgroup
        )
    }

    fn own_slot(&mut self, number: usize, owner: &str) -> String {
        match self.memories[number].share {
            1 => owner.into(),
            share => format!("({owner} * {share}u32 + {} % {share}u32)", self.word()),
        }
    }

    fn index(&self, number: usize, slot: &str) -> String {
        match self.signature.tile {
            Some(tile) if number == TILE => {
                format!("({slot} / {0}u32, {slot} % {0}u32)", tile.columns)
            }
            _ => slot.into(),
        }
    }

    /// Whether a slot is a line of a scalar tensor.
    fn needs_line_calls(&mut self, number: usize) -> bool {
        let needs = number == TILE && self.signature.slot != self.signature.y.item;
        self.features
            .extend(needs.then_some(Feature::LineOfScalars));
        needs
    }

    fn read_slot(&mut self, number: usize, slot: &str) -> String {
        let index = self.index(number, slot);
        if self.needs_line_calls(number) {
            format!("y.line::<{}>({index})", self.signature.slot.lanes())
        } else {
            load(&self.memories[number].name, &index)
        }
    }

    fn write_slot(&mut self, number: usize, slot: &str, value: &str) -> String {
        let index = self.index(number, slot);
        self.has_written |= number == TILE;
        if self.needs_line_calls(number) {
            format!("y.write_line({index}, {value});")
        } else {
            store(&self.memories[number].name, &index, value)
        }
    }

    /// A read that needs no barrier and can't fault.
    pub fn read_any_memory(&mut self) -> Option<(String, Item)> {
        let number = self.random.below(self.memories.len() + 1);
        let memory = self.memories.get(number)?.clone();
        let slot = match memory.state {
            Use::Idle | Use::Read => {
                self.memories[number].state = Use::Read;
                self.within(&self.slots(number))
            }
            Use::Owned(owner) if owner == "me" => self.own_slot(number, &owner),
            _ => return None,
        };
        Some((self.read_slot(number, &slot), memory.item))
    }

    pub fn access_memory(&mut self) {
        if self.memories.is_empty() {
            return self.access_own_item();
        }
        let number = self.random.below(self.memories.len());
        let Memory { name, item, .. } = self.memories[number].clone();
        let has_atomics = number != TILE && self.signature.palette.is_atomic(item);
        let workgroup = self.signature.workgroup;
        let wanted = match self.random.below(if has_atomics { 10 } else { 7 }) {
            _ if !self.is_converged && self.memories[number].state != Use::Idle => {
                self.memories[number].state.clone()
            }
            0..3 => Use::Read,
            3 => Use::Owned("me".into()),
            4 => Use::Owned(format!("({}u32 - me)", workgroup - 1)),
            5 => Use::Owned(format!("((me + b % 8u32) % {workgroup}u32)")),
            6 => Use::Owned("(me + a)".into()),
            _ => Use::Updated(Update::random(&mut self.random, item.element)),
        };
        self.claim(number, &wanted);
        match wanted {
            Use::Read if number != TILE && self.one_in(3) => {
                self.read_slice(&name, &self.slots(number), &note("item", item));
            }
            Use::Read => {
                self.features
                    .extend((number == TILE && self.has_written).then_some(Feature::TileRead));
                let probe = self.probe(&self.slots(number));
                let value = self.read_slot(number, &probe.index);
                self.guarded(&probe.guards, &note(&value, item));
            }
            Use::Owned(owner) => {
                let slot = self.own_slot(number, &owner);
                let statement = if has_atomics && self.one_in(2) {
                    self.lone_atomic(&name, &slot, item)
                } else if number != TILE && self.memories[number].share > 1 && self.one_in(2) {
                    let swap = either("[..].swap", ".swap_items");
                    let other = self.own_slot(number, &owner);
                    format!("{name}{swap}({slot} as usize, {other} as usize);")
                } else {
                    let value = self.value(item);
                    self.write_slot(number, &slot, &value)
                };
                self.line(statement);
            }
            Use::Updated(update) => {
                let probe = self.probe(&self.slots(number));
                let statement = self.contend(&name, &probe.index, item, update);
                self.guarded(&probe.guards, &statement);
            }
            Use::Idle | Use::Unknown => self.probe_input(),
        }
    }

    fn access_own_item(&mut self) {
        if self.one_in(2) {
            self.line(note("y.read()", self.signature.slot));
        } else {
            let value = self.value(self.signature.slot);
            self.line(format!("y.write({value});"));
            self.has_written = true;
        }
    }

    /// Passes values between the lanes of a subgroup, through the last `Shared` array.
    pub fn pass_in_subgroup(&mut self) {
        let number = self.memories.len() - 1;
        if number == TILE {
            return self.shuffle();
        }
        self.features.insert(Feature::SubgroupBarrier);
        if self.memories[number].state != Use::Idle {
            self.barrier();
        }
        self.memories[number].state = Use::Unknown;
        let Memory { name, item, .. } = self.memories[number].clone();
        let value = self.fresh(item);
        self.line(store(&name, "me", &value));
        self.line(together("subgroup_barrier", "") + ";");
        let partner = format!("me ^ ({} % {})", self.lane_mask(), builtin("subgroup_size"));
        self.line(note(&load(&name, &partner), item));
    }

    /// Hashes a part of each `Shared` array, so that no write to one is dead.
    pub fn collect_memories(&mut self) {
        for number in 1..self.memories.len() {
            self.claim(number, &Use::Read);
            let slot = self.within(&self.slots(number));
            let value = self.read_slot(number, &slot);
            self.line(note(&value, self.memories[number].item));
        }
    }

    pub fn write_result(&mut self) {
        let item = self.signature.slot;
        let slot = self.signature.tile.map(|_| {
            self.claim(TILE, &Use::Owned("me".into()));
            self.own_slot(TILE, "me")
        });
        if self.has_written {
            let earlier = match &slot {
                Some(slot) => self.read_slot(TILE, slot),
                None => "y.read()".into(),
            };
            self.line(note(&earlier, item));
        }
        let value = self.fresh(item);
        let statement = match &slot {
            Some(slot) => self.write_slot(TILE, slot, &value),
            None => format!("y.write({value});"),
        };
        self.line(statement);
    }
}
