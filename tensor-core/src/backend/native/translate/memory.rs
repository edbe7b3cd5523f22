//! The steps for each lane's own accesses to memory.

use smallvec::smallvec;

use super::Translator;
use super::emitter::{Planes, planes_of, spread_of};
use crate::backend::native::routines::words;
use crate::backend::native::steps::{Action, Operand, Words};
use crate::backend::native::vector::LANES;
use crate::ir::{Access, BinaryOp, FragmentAccess, Memory, Space, Stmt};

impl Translator<'_> {
    /// How so many `elements` of `memory` are moved.
    pub(super) fn words_of(&self, memory: Memory, elements: usize) -> Words {
        let element = self.program[memory].element;
        Words {
            memory,
            bytes: element.size().min(4),
            count: elements * element.words(),
        }
    }

    pub(super) fn decoded(&mut self, memory: Memory, mut planes: Planes) -> Planes {
        let routine = words::decode(self.program[memory].element);
        for plane in &mut planes {
            *plane = self.emitter.convert(routine, *plane);
        }
        planes
    }

    pub(super) fn encoded(&mut self, memory: Memory, mut planes: Planes) -> Planes {
        let routine = words::encode(self.program[memory].element);
        for plane in &mut planes {
            *plane = self.emitter.convert(routine, *plane);
        }
        planes
    }

    fn place(&mut self, access: &Access) -> [Operand; 2] {
        self.words([access.address.flat(), access.guard])
    }

    fn load(&mut self, memory: Memory, place: [Operand; 2], elements: usize) -> Planes {
        let words = self.words_of(memory, elements);
        // Another thread may be writing the elements that idle lanes point to.
        let is_masked = !matches!(
            self.program[memory].space,
            Space::Input | Space::Shared { .. }
        );
        let spread = match is_masked {
            true => self.emitter.shape.spread,
            false => spread_of(&place),
        };
        let action = Action::Load { words, is_masked };
        let planes = self.emitter.produce(action, &place, spread, words.count);
        self.decoded(memory, planes)
    }

    fn store(&mut self, memory: Memory, place: [Operand; 2], planes: Planes) {
        let count = planes.len();
        let words = Words {
            count,
            ..self.words_of(memory, 1)
        };
        let inputs = [&place[..], &self.encoded(memory, planes)].concat();
        self.emitter.push(Action::Store(words), &inputs, None);
    }

    /// Where each row of a fragment lies.
    fn fragment_rows(&mut self, access: FragmentAccess) -> Vec<[Operand; 2]> {
        let offset = self.word(access.offset);
        let emitter = &mut *self.emitter;
        let [down, across] = match access.transposed {
            true => [1, access.stride],
            false => [access.stride, 1],
        };
        let [_, invocation] = emitter.positions();
        let lane = emitter.with_constant(BinaryOp::And, invocation, LANES as u32 - 1);
        let distance = emitter.with_constant(BinaryOp::Mul, lane, across);
        let first = emitter.binary(BinaryOp::Add, offset, distance);
        let always = emitter.constant(1);
        let rows = 0..LANES as u32;
        (rows.map(|row| {
            [
                emitter.with_constant(BinaryOp::Add, first, row * down),
                always,
            ]
        }))
        .collect()
    }

    pub(super) fn access(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Load {
                ref results,
                ref access,
            } => {
                let place = self.place(access);
                let planes = self.load(access.memory, place, results.len());
                for (&result, own) in results
                    .iter()
                    .zip(planes.chunks(planes.len() / results.len()))
                {
                    self.define(result, own.into());
                }
            }
            Stmt::Store {
                ref access,
                ref values,
            } => {
                let place = self.place(access);
                let planes = values.iter().flat_map(|&own| self.planes(own)).collect();
                self.store(access.memory, place, planes);
            }
            Stmt::Atomic {
                result,
                op,
                ref access,
                operand,
                expected,
            } => {
                let ty = self.program[result].ty;
                let [operand, expected] = [operand, expected].map(|value| {
                    let planes = self.planes(value);
                    self.emitter.halves(&planes)
                });
                let inputs = [self.place(access), operand, expected].concat();
                let action = Action::Atomic(access.memory, op, ty);
                let spread = self.emitter.shape.spread;
                let planes = self.emitter.produce(action, &inputs, spread, planes_of(ty));
                self.define(result, planes);
            }
            Stmt::UniformLoad { result, memory, .. } => {
                let place = [0, 1].map(|bits| self.emitter.constant(bits));
                let planes = self.load(memory, place, 1);
                self.define(result, planes);
            }
            Stmt::FragmentLoad { result, access } => {
                let rows = self.fragment_rows(access).into_iter();
                let planes = rows
                    .map(|row| self.load(access.memory, row, 1)[0])
                    .collect();
                self.define(result, planes);
            }
            Stmt::FragmentStore { access, value } => {
                let rows = self.fragment_rows(access).into_iter();
                for (row, plane) in rows.zip(self.planes(value)) {
                    self.store(access.memory, row, smallvec![plane]);
                }
            }
            _ => unreachable!("only these reach memory"),
        }
    }
}
