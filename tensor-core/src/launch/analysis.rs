//! What is proven of a kernel, for users.

use std::fmt;

use super::argument::{Arg, ArgKind};
use super::examiner::{Examiner, Occasion};
use super::plan::{Plan, classify, mentions};
use super::{Definition, ParamType};
use crate::device::Device;
use crate::error::{Error, Location, Result};
use crate::ir::{Space, Stmt};
use crate::lang::lower::HEADER_WORDS;
use crate::lang::signature::ParamKind;
use crate::lang::value::Words;
use crate::passes::dry_run::{Doubts, Effort, Report, is_about_range};

/// A test can wait for about a second.
pub const EFFORT: Effort = Effort {
    steps: 400_000_000,
    workgroups: u32::MAX,
    deadline: None,
};

/// What is proven of a kernel at certain extents, whatever its data. It prints as a list.
///
/// [`check`](crate::analysis::check) and [`describe`](crate::describe) give one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Analysis {
    /// The extents that are not fixed, as in `M = 40, N = 96`.
    pub extents: String,
    /// That no two invocations race, and that none reads unwritten shared memory.
    pub race_free: Proof,
    /// That every element of every output is written.
    pub all_written: Proof,
    /// That every index is in range.
    pub in_range: Proof,
    /// The message of the first fault, and those of the warnings.
    pub findings: Vec<String>,
}

/// How one claim of an [`Analysis`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Proof {
    /// It holds for any data.
    Proven,
    /// It fails for any data.
    Refuted,
    /// What these lines do depends on data, or on a scalar that is not known.
    DependsOnData(Vec<Location>),
    /// These lines need other extents than those of the example that `describe` chose.
    DependsOnExtents(Vec<Location>),
    /// The analysis stopped short: at a fault, or because there was too much to follow.
    Unfinished,
}

impl Analysis {
    /// Puts a dry run together with what the compiler has proven for all extents.
    pub(super) fn new(plan: &Plan, words: &[u32], report: &Report, can_race: bool) -> Self {
        let unless = |doubts: &Doubts| {
            let mut lines = doubts.0.clone();
            lines.sort_by_key(|location| (location.file, location.line));
            match lines[..] {
                _ if !report.is_complete => Proof::Unfinished,
                [] => Proof::Proven,
                _ => Proof::DependsOnData(lines),
            }
        };
        let program = &plan.executable.program;
        let has_range_checks = program.any(
            |stmt| matches!(stmt, Stmt::Check { site, .. } if is_about_range(&program[*site].kind)),
        );
        let mut outputs = program.memories.iter().zip(&plan.overwrites);
        let is_overwritten = outputs.all(|(memory, &is)| is || memory.space == Space::Input);
        let needs_other_extents = &report.extent_doubts.0;
        let dimensions = plan.extents.dimensions.iter();
        let extents = dimensions.filter(|it| it.fixed.is_none()).map(|dimension| {
            let extent = words[dimension.first.word];
            match dimension.name {
                Some(name) => format!("{name} = {extent}"),
                None => format!("{extent} in `{}`", dimension.first.argument),
            }
        });
        let findings = report.fault.iter().chain(&report.warnings);
        Self {
            extents: Vec::from_iter(extents).join(", "),
            race_free: match report.fault {
                Some(Error::Race { .. } | Error::UnwrittenRead { .. }) => Proof::Refuted,
                _ if !can_race => Proof::Proven,
                _ => unless(&report.race_doubts),
            },
            all_written: match report.leaves_gaps {
                _ if is_overwritten => Proof::Proven,
                true if !needs_other_extents.is_empty() => {
                    Proof::DependsOnExtents(needs_other_extents.clone())
                }
                true if report.is_complete => Proof::Refuted,
                _ => unless(&report.write_doubts),
            },
            in_range: match report.fault {
                Some(Error::OutOfRange { .. }) => Proof::Refuted,
                _ if !has_range_checks => Proof::Proven,
                _ if !needs_other_extents.is_empty() => {
                    Proof::DependsOnExtents(needs_other_extents.clone())
                }
                _ => unless(&report.index_doubts),
            },
            findings: findings.map(Error::to_string).collect(),
        }
    }

    pub(super) fn heading(&self) -> String {
        match self.extents.as_str() {
            "" => "analysis".to_owned(),
            extents => format!("analysis, with {extents}"),
        }
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let claims = [
            ("free of races", &self.race_free),
            ("every output element written", &self.all_written),
            ("every index in range", &self.in_range),
        ];
        let claims = claims.map(|(claim, proof)| format!("{claim}: {proof}"));
        let findings = self.findings.iter().map(|text| format!("found: {text}"));
        claims.into_iter().chain(findings).collect()
    }
}

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n- {}", self.heading(), self.lines().join("\n- "))
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cause, lines) = match self {
            Self::Proven => return f.write_str("proven"),
            Self::Refuted => return f.write_str("no"),
            Self::Unfinished => return f.write_str("unknown, since the analysis stopped short"),
            Self::DependsOnData(lines) => ("data", lines),
            Self::DependsOnExtents(lines) => ("the extents", lines),
        };
        let lines = Vec::from_iter(lines.iter().map(Location::to_string));
        write!(f, "depends on {cause} at {}", lines.join(", "))
    }
}

/// Runs the kernel of a plan that has not been launched. A block kernel has nothing to run.
pub(super) fn examine(plan: &Plan, words: &[u32], occasion: Occasion<'_>) -> (Analysis, Report) {
    let run = |examiner: &Examiner| (examiner.examine(occasion), examiner.subject.can_race());
    let (report, can_race) = plan.first_launch.with_examiner(run).unwrap_or_default();
    (Analysis::new(plan, words, &report, can_race), report)
}

/// As a launch, but a tensor may be a shape, and a scalar may be absent.
pub fn analyse_shapes(definition: Definition, args: &[Arg<'_>]) -> Result<Analysis> {
    let signature = definition.signature;
    let kernel = signature.name;
    let mut words = Words::new();
    (0..HEADER_WORDS).for_each(|_| words.push(0));
    let mut unknown = Vec::new();
    let params = signature.params.iter().zip(definition.param_types());
    for ((param, ty), arg) in params.zip(args) {
        let argument = param.name;
        match (&arg.0, ty, param.kind) {
            (ArgKind::Absent, ParamType::Scalar(form), _) => {
                let mut relations = signature.requires.iter();
                if relations.any(|relation| mentions(relation, argument)) {
                    return Err(Error::MissingArgument { kernel, argument });
                }
                unknown.extend(words.len()..words.len() + form.words());
                (0..form.words()).for_each(|_| words.push(0));
            }
            (ArgKind::Shape(extents, _), _, ParamKind::Tensor(spec)) => {
                if let (Some(line_size), Some(&found)) = (spec.line_size, extents.last())
                    && !found.is_multiple_of(line_size)
                {
                    return Err(Error::LineMisfit {
                        kernel,
                        argument,
                        what: "innermost extent",
                        found,
                        line_size,
                    });
                }
            }
            _ => {}
        }
        arg.encode(kernel, param, &mut words, &mut Default::default())?;
    }
    let (arguments, whole_sizes) = classify(definition, args);
    let target = *Device::cpu().target();
    let plan = Plan::specialise(&target, true, definition, &arguments, &whole_sizes)?;
    let workgroups = plan.check(&mut words)?;
    let mut known = Vec::from_iter(words.iter().copied().map(Some));
    unknown.into_iter().for_each(|word| known[word] = None);
    let occasion = Occasion {
        words: &known,
        workgroups,
        is_example: false,
        effort: EFFORT,
    };
    let (analysis, report) = examine(&plan, &words, occasion);
    let mut findings = report.fault.into_iter().chain(report.warnings);
    findings.next().map_or(Ok(analysis), Err)
}
