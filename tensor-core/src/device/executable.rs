//! A program that has been readied for a target, and found to fit it.

use std::sync::{Arc, OnceLock};

use crate::backend::Kernel;
use crate::error::{Error, Result};
use crate::ir::{Program, Target, Verified};
use crate::passes::{self, nesting};

pub struct Executable {
    pub program: Arc<Verified>,
    pub(super) can_fault: bool,
    /// By the ending of its buffers. Each is compiled at its first real launch.
    pub(super) kernels: [OnceLock<Kernel>; 2],
}

impl Executable {
    pub fn new(program: Program, target: &Target, optimize: bool) -> Result<Self> {
        let program = passes::run(program, target, optimize)?;
        check_limits(&program, target)?;
        if optimize && program.operations() > u64::from(target.operations) {
            return Err(Error::OverLimit {
                subject: format!("`{}`", program.name),
                limit: "operations, with its helpers inlined and its loops unrolled",
                needed: program.operations(),
                allowed: target.operations.into(),
            });
        }
        Ok(Self {
            can_fault: program.can_fault(),
            program: Arc::new(program),
            kernels: Default::default(),
        })
    }
}

fn check_limits(program: &Program, target: &Target) -> Result<()> {
    let check = |limit, needed: u64, allowed: u64| {
        if needed <= allowed {
            return Ok(());
        }
        Err(Error::OverLimit {
            subject: format!("`{}`", program.name),
            limit,
            needed,
            allowed,
        })
    };
    check(
        "invocations in a workgroup",
        program.workgroup_size.into(),
        target.workgroup_size.into(),
    )?;
    check(
        "bytes of shared memory",
        program.shared_bytes(),
        target.shared_bytes.into(),
    )?;
    let can_fault = program.can_fault();
    check(
        if can_fault {
            "storage buffers, one of them for faults"
        } else {
            "storage buffers"
        },
        (program.tensor_count() + usize::from(can_fault)) as u64,
        target.buffers.into(),
    )?;
    check(
        "bytes of scalar arguments",
        4 * program.params.len() as u64,
        target.param_bytes,
    )?;
    check(
        if target.exits_nest {
            "nested blocks, counting one for each early exit of an `#[unroll]` loop"
        } else {
            "nested blocks, counting one for each `else if`"
        },
        nesting::depth(&program.body, target.exits_nest),
        target.nesting.into(),
    )
}
