//! Words a race or a read of unwritten memory, and works out its mend.

use super::Lint;
use super::clock::{Kind, Stamp};
use super::shadow::Trouble;
use super::walk::{Outcome, Stop, Walk};
use crate::error::{Error, Mend, RacingAccess};
use crate::ir::{Memory, Site};

impl Walk<'_> {
    /// Warns if data alone places one access, while others cover the whole array and no barrier lies
    /// between. Only data that sends each invocation to its own element avoids a race.
    pub fn watch_free_access(
        &mut self,
        memory: Memory,
        kind: Kind,
        stamp: Stamp,
        is_free: bool,
    ) -> Outcome {
        let Some(free) = self
            .shadows
            .free_access(memory, is_free.then_some((kind, stamp)))
        else {
            return Ok(());
        };
        let program = self.program;
        self.spend(program[memory].shared_len().map_or(0, u64::from) * 4)?;
        if let Some(other) = self.shadows.covering_rival(memory, free.0) {
            let location = |stamp: Stamp| program[stamp.site].location;
            let problem = format!(
                "the data picks an element of `{}` at {}, and other invocations may be using it at \
                 {}",
                program[memory].name,
                location(free.1),
                location(other)
            );
            let earlier = if is_free { other } else { free.1 };
            let fix = self.mend(earlier, stamp, false).to_string();
            self.report
                .warn(program, Lint::DataRace, location(stamp), problem, fix);
        }
        Ok(())
    }

    /// `is_crowded` says whether others go to the same place in this statement.
    pub fn troubled(
        &mut self,
        trouble: Trouble,
        (memory, place): (Memory, u64),
        (kind, stamp): (Kind, Stamp),
        is_crowded: impl FnOnce() -> bool,
    ) -> Outcome {
        let program = self.program;
        let target = || format!("element {place} of `{}`", program[memory].name);
        self.report.fault = Some(match trouble {
            Trouble::Doubt(site) => {
                self.report.race_doubts.add(program[site].location);
                return Ok(());
            }
            // What wrote it may have been in a branch that this run has passed by.
            Trouble::Unwritten if self.supposing.is_some() => return Ok(()),
            Trouble::Unwritten => Error::UnwrittenRead {
                kernel: program.name,
                location: program[stamp.site].location,
                target: target(),
            },
            Trouble::Race { earlier, writes } => {
                let location = |stamp: Stamp| program[stamp.site].location;
                let reads_first = !writes && location(earlier) == location(stamp);
                let mend = match kind == Kind::Write && is_crowded() {
                    true if reads_first => Mend::Atomic,
                    true => Mend::OneWriter,
                    false => match self.mend(earlier, stamp, reads_first) {
                        Mend::BarrierAfterTurn { .. } if program[memory].shared_len().is_none() => {
                            Mend::OwnTurns
                        }
                        mend => mend,
                    },
                };
                let access = |stamp: Stamp, writes| RacingAccess {
                    location: location(stamp),
                    workgroup: stamp.workgroup,
                    invocation: stamp.invocation.into(),
                    writes,
                    mend,
                };
                Error::Race {
                    kernel: program.name,
                    target: target().into(),
                    first: access(earlier, writes),
                    second: access(stamp, kind.writes()),
                }
            }
        });
        Err(Stop::Faulted)
    }

    /// Where a barrier would order two accesses. With `reads_first`, one line reads and then writes.
    fn mend(&self, earlier: Stamp, later: Stamp, reads_first: bool) -> Mend {
        let location = |site: Site| self.program[site].location;
        let mut loops = self.loops.iter();
        if earlier.workgroup != later.workgroup {
            Mend::AcrossWorkgroups
        } else if earlier.time == later.time {
            Mend::OneWriter
        } else if self.shadows.has_subgroup_waited(earlier, later) {
            Mend::WiderBarrier
        } else if let Some(open) =
            loops.find(|it| (it.start..it.turn_start).contains(&earlier.time))
        {
            let loop_line = location(open.site).into();
            Mend::BarrierAfterTurn { loop_line }
        } else if reads_first {
            Mend::SplitLine
        } else {
            let line = location(later.site).into();
            Mend::BarrierBefore { line }
        }
    }
}
