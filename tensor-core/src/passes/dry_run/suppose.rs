//! A second run, which supposes that the data leads the workgroup into each branch and twice round
//! each loop. A race that it finds comes whenever that code runs, so it is worth a warning.
//!
//! Only what the whole workgroup decides alike is supposed. Branches may exclude each other, so each
//! is set apart as if by barriers.

use super::walk::{Outcome, Walk};
use super::{Launch, Lint, Report, Sources, Subject};
use crate::error::Error;
use crate::ir::{Block, Reach, Stmt, Value};
use crate::passes::uniformity::{self, Spread};

/// How often a loop is supposed to go round.
pub const SUPPOSED_TURNS: u32 = 2;

pub fn find_races(subject: &Subject, sources: &Sources, launch: Launch<'_>, report: &mut Report) {
    let program = &subject.program;
    let uniformity = uniformity::analyse_all(program);
    let mut walk = Walk::new(subject, sources, launch, Report::default());
    walk.supposing = Some(&uniformity);
    // Whatever ends it early is in the report, or is of no interest.
    let _ = walk.workgroup(0, launch.effort.steps / 4);
    let lint = Lint::DataRace;
    if let Some(Error::Race {
        target,
        first,
        second,
        ..
    }) = walk.report.fault
    {
        let problem = format!(
            "whenever the data leads here, there is a race on {target}: {first}, and {second}"
        );
        let fix = second.mend.to_string();
        report.warn(program, lint, second.location, problem, fix);
    }
    report.adopt(walk.report.warnings, lint);
}

impl<'a> Walk<'a> {
    /// Whether this run takes an unknown condition or trip count to be as suits it.
    pub fn supposes(&self, value: Value) -> bool {
        let Some(uniformity) = self.supposing else {
            return false;
        };
        uniformity.of_value(value) == Spread::Uniform
            && self.row(value).is_unknown()
            && self.active.sure == self.active.possible
    }

    pub fn suppose_branch(&mut self, arms: [&'a Block; 2]) -> Outcome {
        let jumps = |arm: &&Block| arm.last().is_some_and(Stmt::diverges);
        if let Some(jumping) = arms.iter().position(jumps) {
            self.jumps_not_taken += 1;
            return self.block(arms[1 - jumping]);
        }
        let entered = self.active;
        for arm in arms.into_iter().filter(|arm| !arm.is_empty()) {
            self.active = entered;
            self.shadows.barrier(Reach::Workgroup, entered.possible);
            self.block(arm)?;
            self.shadows.barrier(Reach::Workgroup, entered.possible);
            self.forget_assigned(arm)?;
        }
        self.rejoin(entered.sure, entered.possible);
        Ok(())
    }
}
