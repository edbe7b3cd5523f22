//! One specialisation of a kernel on one device, and the checks on a launch's extents.

use smallvec::SmallVec;

use super::argument::{Arg, ArgKind};
use super::examiner::Examiner;
use super::first_launch::FirstLaunch;
use super::{Definition, ParamType};
use crate::device::{Device, Executable};
use crate::error::{Error, Location, Result};
use crate::ir::{Target, Type};
use crate::lang::lower::{
    self, Argument, ExtentPlan, GRID_WORD, HEADER_WORDS, LARGEST_EXTENT, Lowered, Relations,
};
use crate::lang::signature::{ParamKind, Signature};
use crate::passes::dry_run::Subject;
use crate::shape::DimInfo;
use crate::tensor::LayoutClass;

pub struct Plan {
    pub signature: &'static Signature,
    pub executable: Executable,
    pub extents: ExtentPlan,
    pub requires: Relations,
    pub overwrites: Vec<bool>,
    pub first_launch: FirstLaunch,
}

/// What a specialisation may know of each argument, and the size of each `..` of a `#[block]`.
pub fn classify(definition: Definition, args: &[Arg<'_>]) -> (Vec<Argument>, SmallVec<[u32; 12]>) {
    let params = definition
        .signature
        .params
        .iter()
        .zip(definition.param_types())
        .zip(definition.dims);
    let arguments = params.zip(args).map(|(((param, ty), declared), arg)| {
        let fixed = |rank: usize, typed: &[DimInfo]| {
            (0..rank)
                .map(|axis| typed.get(axis).or(declared.get(axis))?.fixed)
                .collect()
        };
        match (ty, &arg.0, &param.kind) {
            (ParamType::Scalar(form), ..) => Argument::Scalar(form),
            (ParamType::Tensor(element), ArgKind::Tensor(tensor), ParamKind::Tensor(spec)) => {
                Argument::Tensor(
                    fixed(tensor.extents.len(), tensor.dims),
                    element,
                    tensor.layout(spec),
                )
            }
            // An analysis is given a tensor's shape alone.
            (ParamType::Tensor(element), ArgKind::Shape(extents, dims), _) => {
                Argument::Tensor(fixed(extents.len(), dims), element, LayoutClass::CONTIGUOUS)
            }
            (_, ArgKind::Shape(extents, dims), _) => Argument::Shape(fixed(extents.len(), dims)),
            (_, ArgKind::Absent, _) => Argument::Absent(fixed(declared.len(), &[])),
            _ => Argument::Shape(Vec::new()),
        }
    });
    let arguments: Vec<_> = arguments.collect();
    let mut whole_sizes = Default::default();
    for (param, arg) in definition.signature.params.iter().zip(args) {
        arg.push_whole_sizes(param, &mut whole_sizes);
    }
    (arguments, whole_sizes)
}

impl Plan {
    #[cold]
    pub fn new(device: &Device, definition: Definition, args: &[Arg<'_>]) -> Result<Self> {
        let (arguments, whole_sizes) = classify(definition, args);
        let specialise = |target: &Target| {
            Self::specialise(
                target,
                device.optimizes(),
                definition,
                &arguments,
                &whole_sizes,
            )
        };
        let plan = specialise(device.target())?;
        #[cfg(feature = "cuda")]
        super::dump::dump_ptx(specialise)?;
        Ok(plan)
    }

    pub fn specialise(
        target: &Target,
        optimize: bool,
        definition: Definition,
        arguments: &[Argument],
        whole_sizes: &[u32],
    ) -> Result<Self> {
        let signature = definition.signature;
        let body = (definition.body)();
        let location = Location {
            file: body.function.file,
            line: body.function.line,
        };
        let Lowered {
            program,
            extents,
            requires,
            overwrites,
            outline,
        } = lower::lower(
            signature,
            body,
            arguments,
            whole_sizes,
            definition.nesting(),
            *target,
        )?;
        let used = program.shared_bytes();
        let budget = signature.shared_budget;
        if used > budget as u64 {
            let problem = format!(
                "with its helpers it uses {used} bytes of shared memory, but its budget is {budget}"
            );
            let fix = "shrink the arrays, or raise the budget with `#[kernel(shared_bytes = ..)]`";
            return Err(Error::InvalidKernel {
                kernel: signature.name,
                location,
                problem,
                fix,
            });
        }
        // A block kernel has no schedule of its own to get wrong.
        let written = (!program.is_blockwise).then(|| program.clone());
        let executable = Executable::new(program, target, optimize)?;
        let examiner = written.map(|written| Examiner {
            subject: Subject::new(written, outline, Some(&executable.program)),
            definition,
            arguments: arguments.to_vec(),
            target: *target,
        });
        Ok(Self {
            signature,
            executable,
            first_launch: FirstLaunch::new(examiner),
            extents,
            requires,
            overwrites,
        })
    }

    /// Compares extents, tests the relations, and sizes the grid. Gives the number of workgroups.
    #[inline]
    pub fn check(&self, words: &mut [u32]) -> Result<u32> {
        let kernel = self.signature.name;
        let dimensions = &self.extents.dimensions;
        for dimension in dimensions {
            let expected = words[dimension.first.word];
            if let Some(other) = dimension
                .others
                .iter()
                .find(|other| words[other.word] != expected)
            {
                return Err(Error::ExtentMismatch {
                    kernel,
                    dimension: dimension.name.unwrap_or("usize"),
                    first: dimension.first.argument,
                    expected: expected as usize,
                    argument: other.argument,
                    found: words[other.word] as usize,
                });
            }
        }
        let program = &self.executable.program;
        if let Some((relation, _)) = self
            .requires
            .iter()
            .find(|(_, relation)| !relation.holds(words))
        {
            return Err(Error::Requirement {
                kernel,
                relation,
                values: self.mentioned_values(relation, words),
            });
        }
        let steps = self
            .extents
            .grid
            .iter()
            .map(|&(dimension, step)| words[dimensions[dimension].first.word].div_ceil(step));
        let total = steps.fold(1u64, |total, count| total.saturating_mul(count.into()));
        if total > u64::from(LARGEST_EXTENT) {
            let limit = if self.extents.is_each {
                "invocations"
            } else {
                "workgroups"
            };
            return Err(Error::OverLimit {
                subject: format!("`{kernel}`"),
                limit,
                needed: total,
                allowed: LARGEST_EXTENT.into(),
            });
        }
        words[GRID_WORD] = total as u32;
        Ok(if self.extents.is_each {
            words[GRID_WORD].div_ceil(program.workgroup_size)
        } else {
            words[GRID_WORD]
        })
    }

    /// The extents and scalars that a relation names, as `N = 5, step = 2`.
    fn mentioned_values(&self, relation: &str, words: &[u32]) -> String {
        let dimensions = self.extents.dimensions.iter().filter_map(|dimension| {
            Some((dimension.name?, words[dimension.first.word].to_string()))
        });
        let is_scalar = |name: &str| {
            self.signature
                .params
                .iter()
                .any(|param| param.name == name && matches!(param.kind, ParamKind::Scalar(_)))
        };
        let params = self
            .executable
            .program
            .params
            .iter()
            .zip(words)
            .skip(HEADER_WORDS)
            .filter(|(param, _)| is_scalar(&param.name));
        let scalars = params.map(|(param, &bits)| {
            let value = match param.ty {
                Type::F32 => f32::from_bits(bits).to_string(),
                Type::I32 => bits.cast_signed().to_string(),
                _ => bits.to_string(),
            };
            (param.name.as_str(), value)
        });
        let values: Vec<_> = dimensions
            .chain(scalars)
            .filter(|value| mentions(relation, value.0))
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        if values.is_empty() {
            "these const arguments".to_owned()
        } else {
            values.join(", ")
        }
    }
}

pub fn mentions(relation: &str, name: &str) -> bool {
    relation
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word == name)
}
