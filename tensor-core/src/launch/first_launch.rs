//! Examines a specialisation at its first launch, and again only while it is known to go wrong.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::examiner::{Examiner, Occasion};
use crate::background::Instant;
use crate::device::Device;
use crate::error::{Error, OpCall, Result};
use crate::passes::dry_run::Effort;

/// How many launches of a faulty kernel are remembered.
const MOST_VERDICTS: usize = 32;

/// The first two workgroups and the last, in a few milliseconds.
pub fn effort() -> Effort {
    Effort {
        steps: 5_000_000,
        workgroups: 3,
        deadline: Some(Instant::now() + Duration::from_millis(120)),
    }
}

pub struct FirstLaunch {
    is_over: AtomicBool,
    pending: Mutex<Option<Pending>>,
}

struct Pending {
    examiner: Examiner,
    /// The words of the latest launches, each with what is to come of it.
    verdicts: VecDeque<(Vec<u32>, Verdict)>,
    /// Whether it has had a fault that a GPU would miss. Any launch might have it again.
    is_suspect: bool,
    has_warned: bool,
}

/// A fault to poison the outputs with, or an error for the launch to return.
type Verdict = Result<Option<Error>>;

impl FirstLaunch {
    pub fn new(examiner: Option<Examiner>) -> Self {
        Self {
            is_over: examiner.is_none().into(),
            pending: Mutex::new(examiner.map(|examiner| Pending {
                examiner,
                verdicts: VecDeque::new(),
                is_suspect: false,
                has_warned: false,
            })),
        }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }

    /// What `work` gives, for a hand-scheduled kernel that has not been launched.
    pub fn with_examiner<T>(&self, work: impl FnOnce(&Examiner) -> T) -> Option<T> {
        let pending = self.pending.lock();
        Some(work(&pending.as_ref()?.examiner))
    }

    #[cold]
    pub fn review(&self, device: &Device, words: &[u32], workgroups: u32) -> Verdict {
        let mut guard = self.pending.lock();
        let Some(pending) = guard.as_mut().filter(|_| workgroups > 0) else {
            return Ok(None);
        };
        if let Some((_, verdict)) = pending.verdicts.iter().find(|old| old.0 == words) {
            return verdict.clone();
        }
        let start = Instant::now();
        let report = pending.examiner.examine(Occasion {
            words: &Vec::from_iter(words.iter().copied().map(Some)),
            workgroups,
            is_example: false,
            effort: effort(),
        });
        let name = pending.examiner.subject.program.name;
        log::debug!("analysed `{name}` in {:.1?}", start.elapsed());
        let fault = report
            .fault
            .map(|fault| OpCall::reword(OpCall::current(), fault));
        pending.is_suspect |= fault.as_ref().is_some_and(escapes_gpus);
        let is_faulty = fault.is_some();
        let verdict = if device.is_strict() {
            let mut findings = fault.into_iter().chain(report.warnings);
            findings.next().map_or(Ok(None), Err)
        } else {
            fault.iter().for_each(|fault| log::error!("{fault}"));
            for warning in report.warnings.iter().filter(|_| !pending.has_warned) {
                log::warn!("{warning}");
            }
            pending.has_warned |= !report.warnings.is_empty();
            // The device reports the others itself, and so the CPU device still names the first.
            Ok(fault.filter(escapes_gpus))
        };
        if is_faulty || verdict.is_err() || pending.is_suspect {
            pending.verdicts.truncate(MOST_VERDICTS - 1);
            pending
                .verdicts
                .push_front((words.to_vec(), verdict.clone()));
        } else {
            *guard = None;
            self.is_over.store(true, Relaxed);
        }
        verdict
    }
}

fn escapes_gpus(fault: &Error) -> bool {
    matches!(
        fault,
        Error::Race { .. } | Error::UnwrittenRead { .. } | Error::InactiveLane { .. }
    )
}
