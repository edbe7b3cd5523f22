//! How long each kernel takes.

use std::fmt;
use std::thread::ThreadId;
use std::time::Duration;

use super::{Device, State};
use crate::backend::{Pending, TIMED_LAUNCHES};
use crate::background::Waiting;
use crate::error::{Error, Result, would_block};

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
    /// The launches whose times have not been read, in order.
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
        if !self.can_block() {
            return Err(would_block("profile"));
        }
        pollster::block_on(self.take_profile(Waiting::Here, work))
    }

    /// As [`profile`](Self::profile), without blocking the task. It does block on a GPU that has
    /// no timestamps, and after each 1,024 launches, where a browser gives an error instead.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// # pollster::block_on(async {
    /// let device = Device::auto_async().await?;
    /// let x = Tensor::<f32, _>::zeros(&device, (64, 64))?;
    /// let (_product, profile) = device.profile_async(|| ops::matmul(&x, &x)).await?;
    /// assert_eq!(profile.kernels[0].launches, 1);
    /// # Ok::<(), tensor_core::Error>(()) }).unwrap();
    /// ```
    pub async fn profile_async<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Profile)> {
        self.take_profile(Waiting::Elsewhere, work).await
    }

    async fn take_profile<T>(
        &self,
        waiting: Waiting,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Profile)> {
        self.0.state.lock().open_profile()?;
        // The profile is closed even if the work panics.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let closed = self.0.state.lock().close_profile(waiting);
        let result = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((result, closed?.await?))
    }
}

impl State {
    fn open_profile(&mut self) -> Result<()> {
        self.backend.check()?;
        self.read_times()?;
        self.profiler
            .open
            .push((std::thread::current().id(), Profile::default()));
        Ok(())
    }

    fn close_profile(&mut self, waiting: Waiting) -> Result<Pending<Profile>> {
        // Other open profiles need their times too, and may close at any moment.
        let read = match self.profiler.open.len() {
            1 => Ok(()),
            _ => self.read_times(),
        };
        let open = &mut self.profiler.open;
        let place = open
            .iter()
            .rposition(|profile| profile.0 == std::thread::current().id());
        let mut profile = place.map(|place| open.remove(place).1).unwrap_or_default();
        read?;
        let launches = std::mem::take(&mut self.profiler.pending);
        let times = self.backend.take_times(waiting)?;
        Ok(Box::pin(async move {
            for ((_, name), time) in launches.into_iter().zip(times.await?) {
                profile.add(name, time);
            }
            profile
                .kernels
                .sort_by_key(|kernel| std::cmp::Reverse(kernel.total));
            Ok(profile)
        }))
    }

    fn read_times(&mut self) -> Result<()> {
        if !self.profiler.pending.is_empty() && !self.backend.can_block() {
            return Err(Error::WouldBlock {
                call: "profile_async",
                fix: format!("take one profile at a time, of at most {TIMED_LAUNCHES} launches"),
            });
        }
        let pending = std::mem::take(&mut self.profiler.pending);
        let times = pollster::block_on(self.backend.take_times(Waiting::Here)?)?;
        pending
            .into_iter()
            .zip(times)
            .for_each(|((thread, name), time)| self.profiler.record(thread, name, time));
        Ok(())
    }

    pub(super) fn is_profiling(&self) -> bool {
        let mut threads = self.profiler.open.iter().map(|profile| profile.0);
        threads.any(|thread| thread == std::thread::current().id())
    }

    /// This thread, if it is taking a profile. The back end then has room to time a launch.
    #[inline]
    pub(super) fn timing_thread(&mut self) -> Result<Option<ThreadId>> {
        let thread = self.is_profiling().then(|| std::thread::current().id());
        if thread.is_some() && self.profiler.pending.len() == TIMED_LAUNCHES {
            self.read_times()?;
        }
        Ok(thread)
    }
}

impl Profiler {
    /// Notes a launch that the back end is timing.
    pub(super) fn expect(&mut self, thread: ThreadId, name: &'static str) {
        self.pending.push((thread, name));
    }

    fn record(&mut self, thread: ThreadId, name: &'static str, time: Duration) {
        for (_, profile) in self.open.iter_mut().filter(|profile| profile.0 == thread) {
            profile.add(name, time);
        }
    }
}

impl Profile {
    fn add(&mut self, name: &'static str, time: Duration) {
        match self.kernels.iter_mut().find(|kernel| kernel.name == name) {
            Some(kernel) => {
                kernel.launches = kernel.launches.saturating_add(1);
                kernel.total += time;
            }
            None => self.kernels.push(KernelTime {
                name,
                launches: 1,
                total: time,
            }),
        }
    }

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
