//! Measures the dry run against the CPU device, on mutants of each kernel that a program launches.
//!
//! It is compiled only for the unit tests, and by `.ci/mutate`, which sums up the lines that this
//! appends to the file `TENSOR_CORE_MUTANTS`.

mod mutants;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::io::Write;
use std::time::Instant;

use parking_lot::Mutex;

use super::analysis::{self, Proof};
use super::examiner::{Examiner, Occasion};
use super::example::analyse_example;
use super::first_launch::{self, FirstLaunch};
use super::plan::Plan;
use crate::device::{Binding, Device, Executable, Storage};
use crate::error::{Error, Location, Result};
use crate::ir::Program;
use crate::lang::lower::FAULT_SLOT_WORD;
use crate::passes::dry_run::{Lint, Subject};

/// What came of one mutant.
#[derive(Debug)]
struct Outcome {
    change: String,
    /// By the CPU device, with the launch's data and no analysis.
    is_rejected: bool,
    /// By a first launch: as a fault, and as a warning of a race.
    is_found: [bool; 2],
    /// Whether what the CPU device has disproved is proven for the launch's extents, and for
    /// those that `describe` chooses.
    is_proven: [bool; 2],
}

thread_local! {
    /// Set by a test that wants this thread's outcomes.
    static OUTCOMES: RefCell<Option<Vec<Outcome>>> = const { RefCell::new(None) };
}

struct Trial<'a> {
    plan: &'a Plan,
    original: &'a Examiner,
    words: &'a [u32],
    bindings: &'a [Binding<'a>],
    workgroups: u32,
}

/// Tries each kernel once, at its first launch on a plain CPU device.
pub fn try_mutants(plan: &Plan, words: &[u32], bindings: &[Binding<'_>], workgroups: u32) {
    static TRIED: Mutex<Vec<(&str, Location)>> = Mutex::new(Vec::new());
    let file = std::env::var_os("TENSOR_CORE_MUTANTS");
    if workgroups == 0 || file.is_none() && OUTCOMES.with_borrow(Option::is_none) {
        return;
    }
    let lines = plan.first_launch.with_examiner(|original| {
        let program = &original.subject.program;
        let trial = Trial {
            plan,
            original,
            words,
            bindings,
            workgroups,
        };
        let kernel = (program.name, program.sites.first()?.location);
        let mut lines = trial.unchanged();
        let mut tried = TRIED.lock();
        if original.target != *Device::cpu().target()
            || kernel.1.file.contains("src/ops/")
            || tried.contains(&kernel)
        {
            return Some(lines);
        }
        tried.push(kernel);
        drop(tried);
        for outcome in trial.outcomes() {
            let [fault, warning] = outcome.is_found.map(u8::from);
            let [here, in_example] = outcome.is_proven.map(u8::from);
            lines += &format!(
                "mutant {} {fault} {warning} {here} {in_example} {} {}\n",
                u8::from(outcome.is_rejected),
                program.name,
                outcome.change
            );
            OUTCOMES.with_borrow_mut(|all| all.as_mut().map(|all| all.push(outcome)));
        }
        Some(lines)
    });
    if let Some((file, lines)) = file.zip(lines.flatten()) {
        let file = std::fs::File::options().append(true).open(file);
        let written = file.and_then(|mut file| file.write_all(lines.as_bytes()));
        written.expect("TENSOR_CORE_MUTANTS names a file that can be written");
    }
}

impl Trial<'_> {
    /// The microseconds that the analysis adds to this launch, and what it finds.
    fn unchanged(&self) -> String {
        let words = Vec::from_iter(self.words.iter().copied().map(Some));
        let subject = &self.original.subject;
        let name = subject.program.name;
        let compiled = &self.plan.executable.program;
        let start = Instant::now();
        let outline = subject.outline.clone();
        drop(Subject::new(
            subject.program.clone(),
            outline,
            Some(compiled),
        ));
        let report = self.original.examine(self.occasion(&words));
        let mut lines = format!("time {} {name}\n", start.elapsed().as_micros());
        lines.extend(report.fault.map(|fault| format!("fault {fault}\n")));
        lines.extend(report.warnings.iter().map(|it| format!("warning {it}\n")));
        lines
    }

    fn occasion<'w>(&self, words: &'w [Option<u32>]) -> Occasion<'w> {
        Occasion {
            words,
            workgroups: self.workgroups,
            is_example: false,
            effort: first_launch::effort(),
        }
    }

    /// None for a kernel that faults as it is.
    fn outcomes(&self) -> Vec<Outcome> {
        let mutants = mutants::all(&self.original.subject.program);
        if mutants.is_empty() || self.run(&self.original.subject.program).is_err() {
            return Vec::new();
        }
        let outcomes = mutants.into_iter().map(|(change, program)| {
            let outcome = self.outcome(change, program);
            outcome.expect("a mutant is a valid program")
        });
        outcomes.collect()
    }

    /// Runs `program` on a CPU device of its own, with copies of the launch's tensors.
    fn run(&self, program: &Program) -> Result<()> {
        let device = Device::cpu();
        let executable = Executable::new(program.clone(), device.target(), true)?;
        let copies = self.bindings.iter().map(|binding| {
            let mut copy = Storage::unwritten(&device, binding.storage.bytes())?;
            copy.upload(&binding.storage.to_bytes()?).map(|()| copy)
        });
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let pairs = self.bindings.iter().zip(&copies);
        let bindings = Vec::from_iter(pairs.map(|(&old, storage)| Binding { storage, ..old }));
        let words = &mut self.words.to_vec();
        device.dispatch(
            &executable,
            words,
            FAULT_SLOT_WORD,
            &bindings,
            self.workgroups,
        )?;
        device.check()
    }

    fn outcome(&self, change: String, program: Program) -> Result<Outcome> {
        let verdict = self.run(&program);
        let original = self.original;
        let executable = Executable::new(program.clone(), &original.target, true)?;
        let outline = original.subject.outline.clone();
        let examiner = Examiner {
            subject: Subject::new(program, outline, Some(&executable.program)),
            arguments: original.arguments.clone(),
            ..*original
        };
        let words = Vec::from_iter(self.words.iter().copied().map(Some));
        let report = examiner.examine(self.occasion(&words));
        let is_found = [report.fault.is_some(), report.has_warned(Lint::DataRace)];

        let definition = original.definition;
        let plan = Plan {
            executable,
            first_launch: FirstLaunch::new(Some(examiner)),
            ..Plan::specialise(&original.target, true, definition, &original.arguments, &[])?
        };
        let thorough = Occasion {
            effort: analysis::EFFORT,
            ..self.occasion(&words)
        };
        let here = analysis::examine(&plan, self.words, thorough).0;
        let is_proven = [Some(here), analyse_example(&plan)].map(|analysis| {
            analysis.is_some_and(|analysis| match verdict {
                Err(Error::Race { .. } | Error::UnwrittenRead { .. }) => {
                    analysis.race_free == Proof::Proven
                }
                Err(Error::OutOfRange { .. }) => analysis.in_range == Proof::Proven,
                _ => false,
            })
        });
        Ok(Outcome {
            change,
            is_rejected: verdict.is_err(),
            is_found,
            is_proven,
        })
    }
}
