//! How long each kernel takes.

use std::fmt;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use super::{Device, State};
use crate::backend::wgpu::{Gpu, TIMED_LAUNCHES};
use crate::error::Result;

/// The result of [`Device::profile`]. It prints as a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The kernels that ran, the dearest first.
    pub kernels: Vec<KernelTime>,
}

/// One row of a [`Profile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelTime {
    /// The kernel's name.
    pub name: &'static str,
    /// How often it ran.
    pub launches: u32,
    /// Its time on the device, over all launches.
    pub total: Duration,
}

/// The profiles that are being taken.
#[derive(Default)]
pub(super) struct Profiler {
    /// A thread's innermost profile comes last.
    open: Vec<(ThreadId, Profile)>,
    /// The launches whose timestamps have not been read, by slot.
    pending: Vec<(ThreadId, &'static str)>,
}

impl Device {
    /// Runs `work`, and times each kernel that it launches from this thread.
    ///
    /// A GPU's times come from timestamp queries, or from a clock if it has none. Compiling is not
    /// counted.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let x = Tensor::<f32, _>::zeros(&device, (64, 64))?;
    /// let (_product, profile) = device.profile(|| ops::matmul(&x, &x))?;
    /// assert_eq!(profile.kernels[0].launches, 1);
    /// println!("{profile}");
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn profile<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Profile)> {
        self.0.state.lock().open_profile()?;
        // The profile is closed even if the work panics.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let profile = self.0.state.lock().close_profile();
        Ok((
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            profile?,
        ))
    }
}

impl State {
    fn open_profile(&mut self) -> Result<()> {
        self.gpu.iter().try_for_each(Gpu::check)?;
        self.read_timestamps()?;
        self.profiler
            .open
            .push((std::thread::current().id(), Profile::default()));
        Ok(())
    }

    fn close_profile(&mut self) -> Result<Profile> {
        let (read, open) = (self.read_timestamps(), &mut self.profiler.open);
        let place = open
            .iter()
            .rposition(|profile| profile.0 == std::thread::current().id());
        let mut profile = place.map(|place| open.remove(place).1).unwrap_or_default();
        profile
            .kernels
            .sort_by_key(|kernel| std::cmp::Reverse(kernel.total));
        read.map(|()| profile)
    }

    fn read_timestamps(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.profiler.pending);
        let times = self
            .gpu
            .as_mut()
            .map_or(Ok(Vec::new()), |gpu| gpu.take_times(pending.len()))?;
        pending
            .into_iter()
            .zip(times)
            .for_each(|((thread, name), time)| self.profiler.record(thread, name, time));
        Ok(())
    }

    /// Runs one launch, and times it if this thread is taking a profile.
    #[inline]
    pub(super) fn timed<T>(
        &mut self,
        name: &'static str,
        launch: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut threads = self.profiler.open.iter().map(|profile| profile.0);
        let Some(thread) = threads.find(|&thread| thread == std::thread::current().id()) else {
            return launch(self);
        };
        if self.profiler.pending.len() == TIMED_LAUNCHES {
            self.read_timestamps()?;
        }
        let slot = self.profiler.pending.len();
        if self
            .gpu
            .as_mut()
            .map_or(Ok(false), |gpu| gpu.time_next(slot))?
        {
            self.profiler.pending.push((thread, name));
            let outcome = launch(self);
            self.gpu.iter_mut().for_each(Gpu::stop_timing);
            return outcome;
        }
        self.gpu.iter_mut().try_for_each(Gpu::wait)?;
        let (start, outcome) = (Instant::now(), launch(self)?);
        self.gpu.iter_mut().try_for_each(Gpu::wait)?;
        self.profiler.record(thread, name, start.elapsed());
        Ok(outcome)
    }
}

impl Profiler {
    fn record(&mut self, thread: ThreadId, name: &'static str, time: Duration) {
        for (_, Profile { kernels }) in self.open.iter_mut().filter(|profile| profile.0 == thread) {
            match kernels.iter_mut().find(|kernel| kernel.name == name) {
                Some(kernel) => {
                    (kernel.launches, kernel.total) =
                        (kernel.launches.saturating_add(1), kernel.total + time)
                }
                None => kernels.push(KernelTime {
                    name,
                    launches: 1,
                    total: time,
                }),
            }
        }
    }
}

impl Profile {
    /// The time of all kernels together.
    pub fn total(&self) -> Duration {
        self.kernels.iter().map(|kernel| kernel.total).sum()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self
            .kernels
            .iter()
            .map(|kernel| kernel.name.chars().count())
            .fold("kernel".len(), usize::max);
        write!(
            f,
            "{:width$}  launches   total, ms    mean, µs   share",
            "kernel"
        )?;
        for KernelTime {
            name,
            launches,
            total,
        } in &self.kernels
        {
            let (seconds, all) = (
                total.as_secs_f64(),
                self.total().as_secs_f64().max(f64::MIN_POSITIVE),
            );
            let (mean, share) = (1e6 * seconds / f64::from(*launches), 100.0 * seconds / all);
            write!(
                f,
                "\n{name:width$}  {launches:8}  {:10.3}  {mean:10.1}  {share:5.1}%",
                1e3 * seconds
            )?;
        }
        Ok(())
    }
}
