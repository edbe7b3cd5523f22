//! Loads, stores and atomics, on tensors and on shared memory.

use std::sync::atomic::Ordering::Relaxed;

use super::races::{Kind, Who};
use super::workgroup::{Outcome, Workgroup};
use crate::ir::{Access, AtomicOp, Memory, Type, Value, eval};

impl Workgroup<'_> {
    /// An element of either width.
    #[inline]
    fn read_element(&self, memory: Memory, place: usize) -> u64 {
        if self.program[memory].element.words() == 1 {
            return self.read(memory, place).into();
        }
        let [low, high] = [0, 1].map(|half| u64::from(self.read(memory, 2 * place + half)));
        high << 32 | low
    }

    #[inline]
    fn write_element(&mut self, memory: Memory, place: usize, bits: u64) {
        let words = self.program[memory].element.words();
        for half in 0..words {
            self.write(memory, words * place + half, (bits >> (32 * half)) as u32);
        }
    }

    /// An element of at most 32 bits, or half of a longer one.
    #[inline]
    pub fn read(&self, memory: Memory, place: usize) -> u32 {
        match self.launch.buffers.get(memory.index()) {
            Some(Some(buffer)) => {
                let element = self.program[memory].element;
                let byte = place * element.size().min(4);
                eval::from_stored(element, buffer.0[byte / 4].load(Relaxed) >> (byte % 4 * 8))
            }
            _ => self.shared[memory.index()][place],
        }
    }

    #[inline]
    pub fn write(&mut self, memory: Memory, place: usize, bits: u32) {
        let Some(Some(buffer)) = self.launch.buffers.get(memory.index()) else {
            return self.shared[memory.index()][place] = bits;
        };
        let element = self.program[memory].element;
        let byte = place * element.size().min(4);
        let stored = eval::to_stored(element, bits);
        let word = &buffer.0[byte / 4];
        let shift = byte % 4 * 8;
        if element.size() >= 4 {
            word.store(stored, Relaxed);
        } else {
            // Another thread may own the rest of the word.
            word.fetch_and(!(((1 << (8 * element.size())) - 1) << shift), Relaxed);
            word.fetch_or(stored << shift, Relaxed);
        }
    }

    pub fn load(&mut self, results: &[Value], access: &Access) -> Outcome {
        let readers = self.those(access.guard);
        for (lane, &result) in results.iter().enumerate() {
            self.define(result, |this, out| {
                out.fill(0);
                for invocation in readers.invocations() {
                    let place =
                        this.row(access.address.flat())[invocation] as usize * results.len() + lane;
                    this.races.access(
                        access.memory,
                        place,
                        Kind::Read,
                        Who::invocation(invocation),
                        access.site,
                    )?;
                    this.put(out, invocation, this.read_element(access.memory, place));
                }
                Outcome::Ok(())
            })?;
        }
        Ok(())
    }

    pub fn store(&mut self, access: &Access, values: &[Value]) -> Outcome {
        for invocation in self.those(access.guard).invocations() {
            for (lane, &value) in values.iter().enumerate() {
                let place =
                    self.row(access.address.flat())[invocation] as usize * values.len() + lane;
                self.races.access(
                    access.memory,
                    place,
                    Kind::Write,
                    Who::invocation(invocation),
                    access.site,
                )?;
                self.write_element(access.memory, place, self.bits(value, invocation));
            }
        }
        Ok(())
    }

    /// No other thread runs a kernel with `#[scatter]` outputs, so nothing more is needed.
    pub fn atomic(
        &mut self,
        result: Value,
        op: AtomicOp,
        access: &Access,
        operands: [Value; 2],
    ) -> Outcome {
        let ty = Type::register(self.program[access.memory].element);
        let kind = if op == AtomicOp::Swap {
            Kind::Swap
        } else {
            Kind::Atomic
        };
        self.row_mut(result).fill(0);
        for invocation in self.those(access.guard).invocations() {
            let place = self.row(access.address.flat())[invocation] as usize;
            self.races.access(
                access.memory,
                place,
                kind,
                Who::invocation(invocation),
                access.site,
            )?;
            let old = self.read_element(access.memory, place);
            let [operand, expected] = operands.map(|value| self.bits(value, invocation));
            let new = match op {
                AtomicOp::Swap => operand,
                AtomicOp::CompareExchange if old == expected => operand,
                AtomicOp::Load | AtomicOp::CompareExchange => old,
                AtomicOp::Update(op) => eval::combine_any(op, ty, old, operand),
            };
            self.write_element(access.memory, place, new);
            self.define(result, |this, out| this.put(out, invocation, old));
        }
        Ok(())
    }
}
