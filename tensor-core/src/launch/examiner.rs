//! Runs one specialisation dry: at the device's subgroup size, and then at others.

use super::Definition;
use crate::error::{Error, Location};
use crate::ir::Target;
use crate::lang::lower::{self, Argument};
use crate::passes;
use crate::passes::dry_run::{Effort, Launch, Lint, Report, Subject};

/// Real devices have these, and code that is right at both is hardly wrong in between.
const OTHER_SIZES: [u32; 2] = [8, 64];
/// A larger program takes too long to lower again for each of them.
const MOST_VALUES_TO_REPEAT: usize = 1 << 12;

pub struct Examiner {
    pub subject: Subject,
    pub definition: Definition,
    pub arguments: Vec<Argument>,
    pub target: Target,
}

/// What a dry run is given, but for the subgroup size.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub words: &'a [Option<u32>],
    pub workgroups: u32,
    pub is_example: bool,
    pub effort: Effort,
}

impl<'a> Occasion<'a> {
    fn at(self, subgroup_size: u32) -> Launch<'a> {
        Launch {
            words: self.words,
            workgroups: self.workgroups,
            subgroup_size,
            is_example: self.is_example,
            effort: self.effort,
        }
    }
}

impl Examiner {
    pub fn examine(&self, occasion: Occasion<'_>) -> Report {
        let (least, greatest) = self.target.subgroup_sizes;
        let mut report = self.subject.run(occasion.at(greatest));
        let program = &self.subject.program;
        if program.subgroup_use.is_any {
            if least != greatest {
                self.allow_for_any_size(occasion, &mut report);
            }
            let lint = Lint::AssumedSubgroupSize;
            for size in OTHER_SIZES.into_iter().filter(|&size| size != greatest) {
                if report.fault.is_none()
                    && !report.has_warned(lint)
                    && !self.allows(lint.name())
                    && program.values.len() <= MOST_VALUES_TO_REPEAT
                {
                    self.try_size(size, occasion, &mut report);
                }
            }
        }
        let is_allowed =
            |warning: &Error| matches!(warning, Error::Warning { name, .. } if self.allows(name));
        report.warnings.retain(|warning| !is_allowed(warning));
        report
    }

    fn allows(&self, name: &str) -> bool {
        self.definition.signature.allowed.contains(&name)
    }

    /// The driver chooses the size, so nothing is proven, and a fault must come at every size.
    fn allow_for_any_size(&self, mut occasion: Occasion<'_>, report: &mut Report) {
        report.is_complete = false;
        let (least, greatest) = self.target.subgroup_sizes;
        occasion.effort.steps /= 4;
        let mut smaller = (least.ilog2()..greatest.ilog2()).map(|power| 1 << power);
        if report.fault.is_some()
            && smaller.any(|size| self.subject.run(occasion.at(size)).fault.is_none())
            && let Some(fault) = report.fault.take()
        {
            self.warn_of(fault, greatest, report);
        }
    }

    /// Adds a warning if the kernel goes wrong with subgroups of `size`.
    fn try_size(&self, size: u32, mut occasion: Occasion<'_>, report: &mut Report) -> Option<()> {
        // The host may have made its tensors for its own device's size.
        occasion.is_example = true;
        occasion.effort = Effort {
            steps: occasion.effort.steps / 4,
            workgroups: 1,
            ..occasion.effort
        };
        let target = Target {
            subgroup_sizes: (size, size),
            ..self.target
        };
        let definition = self.definition;
        let lowered = lower::lower(
            definition.signature,
            (definition.body)(),
            &self.arguments,
            &[],
            definition.nesting(),
            target,
        );
        let lowered = lowered.ok()?;
        let subject = Subject::new(lowered.program, lowered.outline.clone(), None);
        let mut other = subject.run(occasion.at(size));
        if let Some(Error::Race { .. } | Error::UnwrittenRead { .. }) = other.fault {
            // Only the passes can say whether the read matters.
            let compiled = passes::run(subject.program.clone(), &target, true).ok()?;
            let subject = Subject::new(subject.program, lowered.outline, Some(&compiled));
            other = subject.run(occasion.at(size));
        }
        report.adopt(other.warnings, Lint::AssumedSubgroupSize);
        self.warn_of(other.fault?, size, report);
        Some(())
    }

    /// Words a fault that comes with subgroups of `size` as a warning. One that the author has
    /// asked for, as with `assert!`, needs none.
    fn warn_of(&self, fault: Error, size: u32, report: &mut Report) {
        let derive = "derive counts and offsets from `subgroup_size()`, which may be as small as 1";
        let (location, what, fix): (Location, _, _) = match fault {
            Error::Race {
                target,
                first,
                second,
                ..
            } => (
                second.location,
                format!("there is a data race on {target}: {first}, and {second}"),
                "use `barrier()` and `local_id()` for what the whole workgroup shares, or derive \
                 each subgroup's part from `subgroup_size()`",
            ),
            Error::UnwrittenRead {
                location, target, ..
            } => (location, format!("nothing writes {target}"), derive),
            Error::OutOfRange {
                location,
                target,
                index,
                ..
            } => {
                let what = format!("index {index} is out of range for {target}");
                (location, what, derive)
            }
            Error::InactiveLane {
                location,
                lane,
                reason,
                ..
            } => (location, format!("lane {lane} {reason}"), derive),
            _ => return,
        };
        let problem = format!("on a device with subgroups of {size}, {what}");
        let program = &self.subject.program;
        report.warn(program, Lint::AssumedSubgroupSize, location, problem, fix);
    }
}
