//! Drops the steps that nothing needs, saves copies of variables, and lets values share room.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::steps::{Action, Leaf, Operand, Register, Step};

/// The registers that are left, which the steps and the leaves now name.
pub struct Layout {
    pub starts: Vec<usize>,
    pub room: usize,
}

pub fn allocate(
    steps: &mut Vec<Step>,
    leaves: &mut Vec<(Leaf, usize)>,
    registers: &[Register],
) -> Layout {
    let mut is_read = vec![false; registers.len()];
    remove_dead(steps, &mut is_read);
    let mut lifetimes = Lifetimes {
        spans: vec![Span::default(); registers.len()],
        ..Lifetimes::default()
    };
    lifetimes.walk(steps);
    let mut allocator = Allocator {
        registers,
        spans: lifetimes.spans,
        homes: vec![None; registers.len()],
        position: 0,
        free: FxHashMap::default(),
        expiring: BinaryHeap::new(),
        layout: Layout {
            starts: Vec::new(),
            room: 0,
        },
    };
    allocator.walk(steps);
    leaves.retain_mut(|(_, register)| {
        let home = allocator.homes[*register];
        home.map(|home| *register = home.register).is_some()
    });
    allocator.layout
}

fn remove_dead(steps: &mut Vec<Step>, is_read: &mut [bool]) {
    steps.reverse();
    steps.retain_mut(|step| {
        for body in step.bodies.iter_mut().rev() {
            remove_dead(body, is_read);
        }
        let is_live = step.action.has_effect()
            || !step.bodies[0].is_empty()
            || step.output.is_some_and(|out| is_read[out.first.register]);
        for input in step.inputs.iter().filter(|_| is_live) {
            is_read[input.register] = true;
        }
        is_live
    });
    steps.reverse();
}

/// Steps are numbered from 1, outer ones first, and the end of a loop has a number too.
#[derive(Clone, Default)]
struct Span {
    writes: Vec<usize>,
    /// The last read. One in a loop that the first write is outside of lasts to the loop's end.
    needed_until: usize,
}

#[derive(Default)]
struct Lifetimes {
    spans: Vec<Span>,
    position: usize,
    /// Where each open loop starts, and what must last to its end.
    loops: Vec<(usize, Vec<usize>)>,
}

impl Lifetimes {
    fn walk(&mut self, steps: &[Step]) {
        for step in steps {
            self.position += 1;
            let is_loop = matches!(step.action, Action::Loop);
            if is_loop {
                self.loops.push((self.position, Vec::new()));
            }
            for input in &step.inputs {
                let span = &mut self.spans[input.register];
                span.needed_until = self.position;
                let written = span.writes.first().copied().unwrap_or(0);
                if let Some(outermost) = self.loops.iter_mut().find(|open| open.0 > written) {
                    outermost.1.push(input.register);
                }
            }
            if let Some(output) = step.output {
                self.spans[output.first.register].writes.push(self.position);
            }
            step.bodies.iter().for_each(|body| self.walk(body));
            if is_loop && let Some((_, lasting)) = self.loops.pop() {
                self.position += 1;
                for register in lasting {
                    self.spans[register].needed_until = self.position;
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Home {
    register: usize,
    offset: usize,
}

struct Allocator<'a> {
    registers: &'a [Register],
    spans: Vec<Span>,
    homes: Vec<Option<Home>>,
    position: usize,
    /// By length.
    free: FxHashMap<usize, Vec<usize>>,
    /// When each is free again, with its length.
    expiring: BinaryHeap<Reverse<(usize, usize, usize)>>,
    layout: Layout,
}

impl Allocator<'_> {
    fn walk(&mut self, steps: &mut Vec<Step>) {
        steps.retain_mut(|step| {
            self.position += 1;
            if self.borrow(step) {
                return false;
            }
            if self.can_move(step) {
                step.action = Action::Move;
            }
            let output = step.output.as_mut().map(|output| &mut output.first);
            for operand in step.inputs.iter_mut().chain(output) {
                self.rename(operand);
            }
            // Freed only now, so that an output never shares room with an input.
            while let Some(&Reverse((end, len, register))) = self.expiring.peek()
                && end <= self.position
            {
                self.expiring.pop();
                self.free.entry(len).or_default().push(register);
            }
            step.bodies.iter_mut().for_each(|body| self.walk(body));
            self.position += usize::from(matches!(step.action, Action::Loop));
            !(matches!(step.action, Action::Frame { .. }) && step.bodies[0].is_empty())
        });
    }

    /// Lets a copy of a variable be the variable itself, if that doesn't change while it is needed.
    fn borrow(&mut self, step: &Step) -> bool {
        let (Action::Get, Some(output)) = (step.action, step.output) else {
            return false;
        };
        let mut variable = step.inputs[0];
        let writes = &self.spans[variable.register].writes;
        let next = writes.get(writes.partition_point(|&write| write < self.position));
        if next.is_some_and(|&next| next <= self.spans[output.first.register].needed_until) {
            return false;
        }
        self.rename(&mut variable);
        self.homes[output.first.register] = Some(Home {
            register: variable.register,
            offset: variable.offset,
        });
        // It has no room of its own to trade.
        self.spans[output.first.register].needed_until = usize::MAX;
        true
    }

    fn can_move(&self, step: &Step) -> bool {
        let (Action::Set, Some(output)) = (step.action, step.output) else {
            return false;
        };
        let [value, variable] = [step.inputs[0], output.first];
        let is_all = |operand: Operand| self.registers[operand.register].len == output.len;
        is_all(value)
            && is_all(variable)
            && value.spread() == variable.spread()
            && !self.registers[value.register].is_lasting
            && self.spans[value.register].needed_until == self.position
    }

    fn rename(&mut self, operand: &mut Operand) {
        let home = self.homes[operand.register].unwrap_or_else(|| self.settle(operand.register));
        self.homes[operand.register] = Some(home);
        operand.register = home.register;
        *operand = operand.shifted(home.offset);
    }

    fn settle(&mut self, old: usize) -> Home {
        let Register { len, is_lasting } = self.registers[old];
        let free = self.free.get_mut(&len).filter(|_| !is_lasting);
        let register = free.and_then(Vec::pop).unwrap_or_else(|| {
            self.layout.starts.push(self.layout.room);
            self.layout.room = self.layout.room.saturating_add(len);
            self.layout.starts.len() - 1
        });
        if !is_lasting {
            let end = self.spans[old].needed_until;
            self.expiring.push(Reverse((end, len, register)));
        }
        Home {
            register,
            offset: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::native::steps::Output;

    const VARIABLE: usize = 0;

    fn step(action: Action, inputs: &[usize], output: Option<usize>) -> Step {
        let operand = |register| Operand {
            register,
            offset: 0,
            down: 0,
            across: 0,
        };
        Step {
            action,
            inputs: inputs.iter().copied().map(operand).collect(),
            output: output.map(|register| Output {
                first: operand(register),
                len: 1,
                planes: 1,
            }),
            bodies: Default::default(),
        }
    }

    fn get(value: usize) -> Step {
        step(Action::Get, &[VARIABLE], Some(value))
    }

    fn compute(inputs: &[usize], value: usize) -> Step {
        step(Action::Compute(|_| {}), inputs, Some(value))
    }

    fn set(value: usize) -> Step {
        step(Action::Set, &[value], Some(VARIABLE))
    }

    fn allocated(mut steps: Vec<Step>) -> (Vec<Step>, usize) {
        let registers = Vec::from_iter((0..8).map(|register| Register {
            len: 1,
            is_lasting: register == VARIABLE,
        }));
        let room = allocate(&mut steps, &mut Vec::new(), &registers).room;
        (steps, room)
    }

    #[test]
    fn an_update_copies_nothing_and_what_is_not_read_goes() {
        let (steps, room) = allocated(vec![get(1), compute(&[1], 2), compute(&[2], 3), set(2)]);
        let actions = Vec::from_iter(steps.iter().map(|step| step.action));
        assert!(matches!(actions[..], [Action::Compute(_), Action::Move]));
        assert_eq!(room, 2);
    }

    #[test]
    fn a_value_that_outlives_an_assignment_is_copied() {
        let (steps, _) = allocated(vec![get(1), compute(&[], 2), set(2), set(1)]);
        assert!(matches!(steps[0].action, Action::Get));
    }

    #[test]
    fn a_value_from_outside_a_loop_keeps_its_room_through_it() {
        let mut repeated = step(Action::Loop, &[], None);
        repeated.bodies[0] = vec![set(1), compute(&[], 2), set(2)];
        let (steps, room) = allocated(vec![compute(&[], 1), repeated]);
        assert!(matches!(steps[1].bodies[0][0].action, Action::Set));
        assert_eq!(room, 3);
    }
}
