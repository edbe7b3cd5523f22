//! Goes through a plan's steps for one batch of workgroups, with all of their lanes in lockstep.

use std::mem::take;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pulp::Arch;
use smallvec::SmallVec;

use super::buffer::Window;
use super::mask::Mask;
use super::routines::{self, Frame, Inputs, Loan, Scalar, Task};
use super::steps::{Action, Jump, Leaf, Operand, Plan, Step, Words};
use super::vector::{LANES, Vector, first_lanes, lanes_of};
use crate::backend::FaultReport;
use crate::ir::Site;

/// Why a batch ended early. The first fault ends a launch, since its results are poisoned anyway.
pub enum Stop {
    Fault(FaultReport),
    /// Another thread has faulted, and an open loop might wait for it for ever.
    Abandoned,
}

type Outcome = Result<(), Stop>;

pub struct Machine<'a> {
    plan: &'a Plan,
    arch: Arch,
    room: &'a mut [Vector],
    starts: SmallVec<[usize; 128]>,
    loans: SmallVec<[Loan<'a>; 4]>,
    memories: &'a [Window<'a>],
    has_faulted: &'a AtomicBool,
    frame: Frame,
    everyone: Mask,
    /// For each open loop and scope, who waits after each kind of jump.
    landings: Vec<[Mask; 2]>,
}

impl<'a> Machine<'a> {
    pub fn new(
        plan: &'a Plan,
        arch: Arch,
        words: &[u32],
        room: &'a mut [Vector],
        memories: &'a [Window<'a>],
        has_faulted: &'a AtomicBool,
    ) -> Self {
        for &(leaf, register) in &plan.leaves {
            let vectors = &mut room[plan.starts[register]..];
            match leaf {
                Leaf::Constant(bits) => vectors[0] = Vector::splat(bits),
                Leaf::Word(word) => vectors[0] = Vector::splat(words[word as usize]),
                Leaf::Workgroup => {}
                Leaf::Rows(len) => {
                    for (row, vector) in (0..).zip(&mut vectors[..len]) {
                        *vector = Vector::splat(row);
                    }
                }
                Leaf::Columns(len) => {
                    for (column, vector) in vectors[..len].iter_mut().enumerate() {
                        *vector = Vector::from_fn(|lane| (column * LANES + lane) as u32);
                    }
                }
            }
        }
        Self {
            plan,
            arch,
            room,
            starts: SmallVec::from_slice(&plan.starts),
            loans: SmallVec::new(),
            memories,
            has_faulted,
            frame: Frame::default(),
            everyone: Mask::default(),
            landings: Vec::new(),
        }
    }

    /// Runs `count` workgroups, which are no more than a batch.
    pub fn run(&mut self, first: u32, count: usize) -> Outcome {
        let plan = self.plan;
        if let Some(&(_, register)) = plan.leaves.iter().find(|leaf| leaf.0 == Leaf::Workgroup) {
            self.room[self.starts[register]] = Vector::splat(first);
        }
        self.frame.resize([count, plan.invocations.unwrap_or(1)]);
        self.activate_all(plan.invocations.is_some());
        self.steps(&plan.steps)
    }

    /// Unless the frame `is_wide`, the lanes of a vector are copies of one.
    fn activate_all(&mut self, is_wide: bool) {
        let [rows, columns] = self.frame.lens;
        let in_last = if is_wide { columns % LANES } else { 0 };
        let last = first_lanes(if in_last == 0 { LANES } else { in_last });
        self.everyone = Mask::whole(rows, self.frame.width, last);
        self.frame.active = self.everyone.copy();
        self.frame.is_whole = true;
    }

    /// To be called when the active lanes have changed.
    fn refresh(&mut self) {
        self.frame.is_whole = self.frame.active.words() == self.everyone.words();
        self.frame.narrow();
    }

    #[inline]
    fn word(&self, operand: Operand) -> u32 {
        self.room[self.starts[operand.register] + operand.offset].0[0]
    }

    #[inline(always)]
    fn task<'b>(&'b mut self, step: &'b Step) -> Task<'b> {
        let written = step.output.as_ref().map_or(0..0, |output| {
            let start = self.starts[output.first.register] + output.first.offset;
            start..start + output.len * output.planes
        });
        let (before, rest) = self.room.split_at_mut(written.start);
        let (out, after) = rest.split_at_mut(written.len());
        let inputs = Inputs {
            operands: &step.inputs,
            starts: &self.starts,
            loans: &self.loans,
            before,
            after,
            gap: written.len(),
        };
        let memories = self.memories;
        Task::new(
            self.arch,
            &self.frame,
            memories,
            inputs,
            step.output.as_ref(),
            out,
        )
    }

    fn steps(&mut self, steps: &[Step]) -> Outcome {
        for step in steps {
            match step.action {
                Action::Compute(routine) => routine(&mut self.task(step)),
                Action::Scalar(function) => self.compute_scalar(step, function),
                Action::Borrow(words) if self.borrow(step, words).is_some() => {}
                Action::Move if self.frame.is_whole => {
                    let variable = step.output.map_or(0, |output| output.first.register);
                    self.starts.swap(step.inputs[0].register, variable);
                }
                Action::Check(site) => self.check(step, site)?,
                Action::Frame { sizes, is_masked } => self.enter(step, sizes, is_masked)?,
                Action::Jump(jump, target) => {
                    self.landings[target][jump as usize].take_in(&mut self.frame.active);
                    break;
                }
                Action::If | Action::Loop | Action::Scope => {
                    self.control(step)?;
                    if self.frame.active.is_empty() {
                        break;
                    }
                }
                _ => routines::perform(&step.action, &mut self.task(step)),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn compute_scalar(&mut self, step: &Step, function: Scalar) {
        let mut words = [0; 3];
        for (word, &input) in words.iter_mut().zip(&step.inputs) {
            *word = self.word(input);
        }
        if let Some(output) = &step.output {
            let place = self.starts[output.first.register] + output.first.offset;
            self.room[place] = Vector::splat(function(&words));
        }
    }

    /// Saves a copy, if the row starts at a vector. Every step searches the loans, so there are few.
    fn borrow(&mut self, step: &Step, words: Words) -> Option<()> {
        let output = step.output?;
        self.loans.retain(|loan| loan.0 != output.first.register);
        let origin = self.word(step.inputs[0]) as usize;
        let vectors = self.memories[words.memory.index()].vectors()?;
        let row = vectors.get(origin / LANES..)?.get(..output.len)?;
        let is_allowed =
            origin.is_multiple_of(LANES) && self.loans.len() < self.loans.inline_size();
        is_allowed.then(|| self.loans.push((output.first.register, row)))
    }

    fn control(&mut self, step: &Step) -> Outcome {
        if let Action::If = step.action {
            return self.branch(step);
        }
        self.landings.push(Default::default());
        match step.action {
            Action::Loop => self.repeat(step)?,
            _ => self.steps(&step.bodies[0])?,
        }
        self.land(Jump::Break);
        self.landings.pop();
        Ok(())
    }

    /// Wakes those who jumped to the innermost loop or scope in one way.
    fn land(&mut self, jump: Jump) {
        if let Some(landing) = self.landings.last_mut()
            && !landing[jump as usize].is_empty()
        {
            self.frame.active.take_in(&mut landing[jump as usize]);
            self.refresh();
        }
    }

    /// Leaves active only those whose first input is above `floor`, and gives the others.
    fn split_off(&mut self, step: &Step, floor: u32) -> Mask {
        let mut active = take(&mut self.frame.active);
        let rest = active.split_off(|words| self.task(step).keep_above(floor, words));
        self.frame.active = active;
        if !rest.is_empty() {
            self.refresh();
        }
        rest
    }

    fn branch(&mut self, step: &Step) -> Outcome {
        let [then, otherwise] = &step.bodies;
        if step.inputs[0].is_uniform() {
            let is_taken = self.word(step.inputs[0]) != 0;
            return self.steps(if is_taken { then } else { otherwise });
        }
        let mut rest = self.split_off(step, 0);
        if !self.frame.active.is_empty() {
            self.steps(then)?;
        }
        if rest.is_empty() {
            return Ok(());
        }
        if !otherwise.is_empty() {
            std::mem::swap(&mut self.frame.active, &mut rest);
            self.refresh();
            self.steps(otherwise)?;
        }
        self.frame.active.take_in(&mut rest);
        self.refresh();
        Ok(())
    }

    fn repeat(&mut self, step: &Step) -> Outcome {
        let innermost = self.landings.len() - 1;
        let mut turn = 0u32;
        loop {
            match step.inputs.first() {
                Some(&trips) if trips.is_uniform() && turn >= self.word(trips) => return Ok(()),
                Some(trips) if trips.is_uniform() => {}
                Some(_) => {
                    let mut finished = self.split_off(step, turn);
                    self.landings[innermost][Jump::Break as usize].take_in(&mut finished);
                }
                None if self.has_faulted.load(Relaxed) => return Err(Stop::Abandoned),
                None => {}
            }
            if self.frame.active.is_empty() {
                return Ok(());
            }
            if let Some(counter) = step.output {
                self.room[self.starts[counter.first.register]] = Vector::splat(turn);
            }
            self.steps(&step.bodies[0])?;
            self.land(Jump::Continue);
            if self.frame.active.is_empty() {
                return Ok(());
            }
            turn = turn.wrapping_add(1);
        }
    }

    fn check(&mut self, step: &Step, site: Site) -> Outcome {
        if step.inputs[0].is_uniform() && self.word(step.inputs[0]) != 0 {
            return Ok(());
        }
        let failed = self.split_off(step, 0);
        let place = failed.span().start;
        let Some(lane) = (failed.words().get(place)).and_then(|&word| lanes_of(word).next()) else {
            return Ok(());
        };
        let width = self.frame.width;
        let task = self.task(step);
        let [index, bound] = [1, 2].map(|input| task.input(input).at(place / width, place % width));
        Err(Stop::Fault(FaultReport {
            site,
            index: index.0[lane],
            bound: bound.0[lane],
        }))
    }

    /// Frames don't nest, and around one there are only scalars.
    fn enter(&mut self, step: &Step, sizes: [usize; 2], is_masked: bool) -> Outcome {
        let lens = [0, 1].map(|axis| sizes[axis].min(self.word(step.inputs[axis]) as usize));
        self.frame.resize(lens);
        if is_masked {
            self.activate_all(sizes[1] > 1);
        }
        if !self.frame.active.is_empty() {
            self.steps(&step.bodies[0])?;
        }
        self.frame.resize([1, 1]);
        if is_masked {
            self.activate_all(false);
        }
        Ok(())
    }
}
