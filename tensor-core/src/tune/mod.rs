//! Finds the fastest const arguments for a kernel, and remembers them for each adapter.

mod cache;
mod search;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use crate::device::Device;
use crate::error::{Error, Result};
use cache::Cache;
use search::Search;

/// Chooses among a kernel's const arguments by timing them; see [`tune!`](crate::tune).
///
/// Choices are kept on disk, in a file for each adapter and name. The folder is
/// `TENSOR_CORE_CACHE`, or else `tensor-core` in the user's cache folder. A file that is stale,
/// damaged or unwritable only costs another round of tuning. Threads and processes may share one.
///
/// A launch on a browser's GPU can't wait to be timed, so it takes the first candidate that fits.
pub struct Tuner {
    device: Device,
    cache: Cache,
    /// By their sizes, and then by the candidates as they were written.
    searches: Mutex<HashMap<Sizes, HashMap<&'static str, Search>>>,
}

type Sizes = smallvec::SmallVec<[usize; 6]>;

/// What one search is about.
#[derive(Clone, Copy)]
struct Question<'a> {
    candidates: &'static str,
    count: usize,
    sizes: &'a [usize],
}

impl Tuner {
    /// A tuner for the launches that go by `name`. Give a changed kernel a new name.
    pub fn new(device: &Device, name: &str) -> Self {
        Self::with_cache(device, name, cache::default_folder())
    }

    /// As [`new`](Self::new), with the choices kept in `folder`, or nowhere.
    pub fn with_cache(device: &Device, name: &str, folder: Option<PathBuf>) -> Self {
        Self {
            device: device.clone(),
            cache: Cache::new(folder, device.identity(), name),
            searches: Mutex::default(),
        }
    }

    /// Whether the tuning for `sizes` is over, so that launches no longer wait to be timed.
    pub fn is_settled(&self, sizes: impl AsRef<[usize]>) -> bool {
        self.searches
            .lock()
            .get(sizes.as_ref())
            .is_some_and(|searches| searches.values().all(Search::is_settled))
    }

    /// Runs one of `count` candidates, exactly once.
    #[doc(hidden)]
    pub fn run<T>(
        &self,
        candidates: &'static str,
        count: usize,
        sizes: &[usize],
        mut launch: impl FnMut(usize) -> Result<T>,
    ) -> Result<T> {
        let question = Question {
            candidates,
            count,
            sizes,
        };
        let mut unfit = Vec::new();
        let mut refusal = None;
        while let Some(turn) = self.with_search(question, |search| search.next(&unfit)) {
            // What is being recorded doesn't run yet, so it can't be timed.
            let outcome = if turn.is_timed && !crate::device::is_recording() {
                let timed = self.device.profile(|| launch(turn.candidate));
                timed.map(|(result, profile)| (result, Some(profile.total())))
            } else {
                launch(turn.candidate).map(|result| (result, None))
            };
            match outcome {
                Ok((result, time)) => {
                    if time.is_some() || !unfit.is_empty() {
                        self.record(question, turn.candidate, time, &unfit);
                    }
                    return Ok(result);
                }
                Err(error) if is_refusal(&error) => {
                    unfit.push(turn.candidate);
                    // The refusal of the choice says more than those of its stand-ins.
                    if turn.is_timed || refusal.is_none() {
                        refusal = Some(error);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        refusal.map_or_else(|| launch(0), Err)
    }

    fn with_search<T>(&self, question: Question<'_>, work: impl FnOnce(&mut Search) -> T) -> T {
        let mut searches = self.searches.lock();
        let search = searches
            .entry(question.sizes.into())
            .or_default()
            .entry(question.candidates)
            .or_insert_with(|| {
                let stored = match self.device.can_block() {
                    true => self.cache.find(question.candidates, question.sizes),
                    false => Some(0),
                };
                Search::new(question.count, stored)
            });
        work(search)
    }

    fn record(
        &self,
        question: Question<'_>,
        candidate: usize,
        time: Option<Duration>,
        unfit: &[usize],
    ) {
        let Question {
            candidates, sizes, ..
        } = question;
        let settled = self.with_search(question, |search| search.record(candidate, time, unfit));
        if let Some((choice, time)) = settled {
            log::info!(
                "candidate {choice} of `{candidates}` is the fastest for {sizes:?}, at {time:?}"
            );
            self.cache.store(candidates, sizes, choice);
        }
    }
}

/// These are found before anything is queued, so another candidate can take the launch.
fn is_refusal(error: &Error) -> bool {
    matches!(
        error,
        Error::OverLimit { .. }
            | Error::BlockTooLarge { .. }
            | Error::MissingFeature { .. }
            | Error::LineMisfit { .. }
            | Error::Requirement { .. }
    )
}

impl std::fmt::Debug for Tuner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tuner")
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

/// Launches a kernel with the fastest of some `usize` const arguments.
///
/// Each use launches exactly once, so a kernel that works in place is safe. Until the [`Tuner`] has
/// timed every combination three times for these sizes, it tries them in turn and waits for each.
/// A combination that doesn't fit the device or the arguments is passed over, even if it is the one
/// that was chosen for these sizes: a view may start where its lines can't.
///
/// ```
/// use tensor_core::prelude::*;
/// use tensor_core::{Tuner, tune};
///
/// #[kernel(workgroup = WORKGROUP)]
/// fn increment<N, #[values(64, 256)] const WORKGROUP: usize, const L: usize>(
///     #[each] x: &mut Tensor<Line<f32, L>, (N,)>,
/// ) {
///     x.write(x.read() + 1.0);
/// }
///
/// let device = Device::auto()?;
/// let tuner = Tuner::with_cache(&device, "increment", None);
/// let mut x = Tensor::zeros(&device, (1024,))?;
/// for _ in 0..20 {
///     tune!(tuner, [x.len()], W in [64, 256], L in [1, 4] => increment::<W, L>::launch(&mut x))?;
/// }
/// assert!(tuner.is_settled([1024]));
/// assert_eq!(x.to_vec()?, [20.0; 1024]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[macro_export]
macro_rules! tune {
    ($tuner:expr, $sizes:expr, $($name:ident in [$($value:expr),+ $(,)?]),+ => $launch:expr $(,)?) => {{
        let (sizes, count) = ($sizes, 1 $(* [$($value),+].len())+);
        let candidates = ::core::stringify!($($name in [$($value),+])+);
        $tuner.run(candidates, count, ::core::convert::AsRef::as_ref(&sizes), |candidate| {
            $crate::tune!(@choose candidate, [$($name [$($value),+])+], $launch)
        })
    }};
    (@choose $candidate:ident, [], $launch:expr) => {{
        let _ = $candidate;
        $launch
    }};
    (@choose $candidate:ident, [$name:ident [$($value:expr),+] $($rest:tt)*], $launch:expr) => {{
        let values: &[usize] = &[$($value),+];
        let (wanted, $candidate) = (values[$candidate % values.len()], $candidate / values.len());
        $crate::tune!(@value wanted, $candidate, $name, [$($value),+], [$($rest)*], $launch)
    }};
    (@value $wanted:ident, $candidate:ident, $name:ident, [$last:expr], $rest:tt, $launch:expr) => {{
        const $name: usize = $last;
        let _ = $wanted;
        $crate::tune!(@choose $candidate, $rest, $launch)
    }};
    (@value $wanted:ident, $candidate:ident, $name:ident, [$first:expr, $($others:expr),+], $rest:tt, $launch:expr) => {
        if $wanted == $first {
            $crate::tune!(@value $wanted, $candidate, $name, [$first], $rest, $launch)
        } else {
            $crate::tune!(@value $wanted, $candidate, $name, [$($others),+], $rest, $launch)
        }
    };
}
