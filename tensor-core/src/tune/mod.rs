//! Finds the fastest const arguments for a kernel, and remembers them for each adapter.

mod cache;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use crate::device::Device;
use crate::error::{Error, Result};
use cache::Cache;

/// How often each candidate is timed. Its best time counts.
const TRIALS: usize = 3;

/// Chooses among a kernel's const arguments by timing them; see [`tune!`](crate::tune).
///
/// Choices are kept on disk, in a file for each adapter and name. The folder is
/// `TENSOR_CORE_CACHE`, or else `tensor-core` in the user's cache folder. A file that is stale,
/// damaged or unwritable only costs another round of tuning.
pub struct Tuner {
    device: Device,
    cache: Cache,
    searches: Mutex<HashMap<Key, Search>>,
}

/// The candidates as they were written, and the sizes that the choice is for.
type Key = (&'static str, smallvec::SmallVec<[usize; 6]>);

enum Search {
    /// Each candidate's times so far, or `None` if it can't run.
    Open(Vec<Option<Vec<Duration>>>),
    Settled(usize),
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
            cache: Cache::new(folder, &device.abilities().identity, name),
            searches: Mutex::default(),
        }
    }

    /// Whether the tuning for `sizes` is over, so that launches no longer wait to be timed.
    pub fn is_settled(&self, sizes: impl AsRef<[usize]>) -> bool {
        let searches = self.searches.lock();
        let mut matching = searches
            .iter()
            .filter(|(key, _)| *key.1 == *sizes.as_ref())
            .peekable();
        matching.peek().is_some()
            && matching.all(|(_, search)| matches!(search, Search::Settled(_)))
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
        let key: Key = (candidates, sizes.into());
        loop {
            let (candidate, is_trial) = self.next(&key, count);
            if !is_trial {
                return launch(candidate);
            }
            let outcome = self.device.profile(|| launch(candidate));
            // These are found before anything is queued, so another candidate can take its place.
            let is_unfit = matches!(
                outcome,
                Err(Error::OverLimit { .. }
                    | Error::MissingFeature { .. }
                    | Error::LineMisfit { .. }
                    | Error::Requirement { .. })
            );
            let time = outcome.as_ref().ok().map(|timed| timed.1.total());
            if time.is_none() && !is_unfit || !self.record(&key, candidate, time) || time.is_some()
            {
                return outcome.map(|timed| timed.0);
            }
        }
    }

    /// The candidate to run, and whether to time it.
    fn next(&self, key: &Key, count: usize) -> (usize, bool) {
        let mut searches = self.searches.lock();
        let stored = || {
            self.cache
                .find(key.0, &key.1)
                .filter(|&choice| choice < count)
        };
        match searches.entry(key.clone()).or_insert_with(|| {
            stored().map_or_else(
                || Search::Open(vec![Some(Vec::new()); count]),
                Search::Settled,
            )
        }) {
            Search::Settled(choice) => (*choice, false),
            Search::Open(times) => {
                let tried = times
                    .iter()
                    .enumerate()
                    .filter_map(|(candidate, times)| Some((times.as_ref()?.len(), candidate)));
                (tried.min().map_or(0, |least| least.1), true)
            }
        }
    }

    /// Notes a candidate's time, or that it can't run. Gives false if none is left that can.
    fn record(&self, key: &Key, candidate: usize, time: Option<Duration>) -> bool {
        let mut searches = self.searches.lock();
        let Some(Search::Open(times)) = searches.get_mut(key) else {
            return true;
        };
        times[candidate] = times[candidate]
            .take()
            .zip(time)
            .map(|(earlier, time)| [earlier, vec![time]].concat());
        if times.iter().flatten().any(|times| times.len() < TRIALS) {
            return true;
        }
        let best = times
            .iter()
            .enumerate()
            .filter_map(|(candidate, times)| Some((*times.as_ref()?.iter().min()?, candidate)))
            .min();
        let Some((time, choice)) = best else {
            return searches.remove(key).is_none();
        };
        log::info!(
            "candidate {choice} of `{}` is the fastest for {:?}, at {time:?}",
            key.0,
            key.1
        );
        self.cache.store(key.0, &key.1, choice);
        searches.insert(key.clone(), Search::Settled(choice));
        true
    }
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
/// A combination that doesn't fit the device or the arguments is passed over.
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
