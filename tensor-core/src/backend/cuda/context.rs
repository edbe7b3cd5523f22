//! A context and the stream that we work on, for use from any thread.

use std::ffi::c_int;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::driver::{Driver, Handle, Status};
use crate::background::{Waiter, Waiting};
use crate::error::{Error, Result};

pub struct Context {
    pub driver: &'static Driver,
    pub card: c_int,
    pub handle: Handle,
    pub stream: Handle,
    /// Whether we opened them, and so close them.
    is_ours: bool,
    lost: OnceLock<String>,
    waiter: Waiter,
}

impl Context {
    /// The card's primary context, which other CUDA libraries use too, with a new stream.
    pub fn open(driver: &'static Driver, card: c_int) -> Result<Self, Status> {
        const NON_BLOCKING: u32 = 1;
        let mut handle = Handle::default();
        // SAFETY: it writes one handle.
        let status = unsafe { (driver.retain_context)(&mut handle, card) };
        if status != Status::SUCCESS {
            return Err(status);
        }
        let mut context = Self::borrowed(driver, card, handle, Handle::default());
        context.is_ours = true;
        let mut stream = Handle::default();
        // SAFETY: it writes one handle.
        let status = context.enter(|| unsafe { (driver.create_stream)(&mut stream, NON_BLOCKING) });
        context.stream = stream;
        if status == Status::SUCCESS {
            Ok(context)
        } else {
            Err(status)
        }
    }

    pub fn borrowed(driver: &'static Driver, card: c_int, handle: Handle, stream: Handle) -> Self {
        Self {
            driver,
            card,
            handle,
            stream,
            is_ours: false,
            lost: OnceLock::new(),
            waiter: Waiter::new(),
        }
    }

    /// Makes a `call` in this context, and leaves the thread in the one that it was in.
    #[inline]
    pub fn enter(&self, call: impl FnOnce() -> Status) -> Status {
        let mut current = Handle::default();
        // SAFETY: each takes or writes one handle, and ours is alive.
        unsafe {
            let _ = (self.driver.current_context)(&mut current);
            if current == self.handle {
                return call();
            }
            let pushed = (self.driver.push_context)(self.handle);
            if pushed != Status::SUCCESS {
                return pushed;
            }
            let status = call();
            let _ = (self.driver.pop_context)(&mut current);
            status
        }
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.lost.get() {
            None => Ok(()),
            Some(cause) => Err(Error::DeviceLost {
                cause: cause.clone(),
            }),
        }
    }

    /// Makes a `call` that nothing but the loss of the context should fail.
    #[inline]
    pub fn vital(&self, call: impl FnOnce(&Driver) -> Status) -> Result<()> {
        self.attempt(call, |status| self.lose(status))
    }

    /// Makes a `call`. If that fails and the context lives on, `refusal` gives the error.
    #[inline]
    pub fn attempt(
        &self,
        call: impl FnOnce(&Driver) -> Status,
        refusal: impl FnOnce(Status) -> Error,
    ) -> Result<()> {
        self.check()?;
        match self.enter(|| call(self.driver)) {
            Status::SUCCESS => Ok(()),
            status if status.is_fatal() => Err(self.lose(status)),
            status => Err(refusal(status)),
        }
    }

    /// Makes a `call` that takes `bytes` of memory.
    pub fn allocating(&self, bytes: u64, call: impl FnOnce(&Driver) -> Status) -> Result<()> {
        self.attempt(call, |status| match status {
            Status::OUT_OF_MEMORY => Error::OutOfMemory { bytes },
            _ => self.lose(status),
        })
    }

    #[cold]
    fn lose(&self, status: Status) -> Error {
        let cause = self.lost.get_or_init(|| {
            let cause = self.driver.explain(status);
            if status.is_fatal() {
                cause + ", after which CUDA may need a new process"
            } else {
                cause
            }
        });
        Error::DeviceLost {
            cause: cause.clone(),
        }
    }

    /// Gives something back. There is nobody to tell of a failure, and a later call meets it again.
    pub fn dispose(&self, call: impl FnOnce(&Driver) -> Status) {
        let _ = self.enter(|| call(self.driver));
    }

    /// Waits for all queued work, for a caller that is about to free what it may use.
    pub fn drain(&self) {
        // SAFETY: the stream is alive.
        self.dispose(|driver| unsafe { (driver.wait_for_stream)(self.stream) });
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.is_ours {
            return;
        }
        // SAFETY: both are ours, and all that was made in the context has held on to this.
        unsafe {
            if self.stream != Handle::default() {
                self.dispose(|driver| (driver.destroy_stream)(self.stream));
            }
            let _ = (self.driver.release_context)(self.card);
        }
    }
}

#[derive(Clone, Copy)]
pub enum Timing {
    Timed = 0,
    Untimed = 2,
}

/// A point in the stream.
pub struct Event {
    context: Arc<Context>,
    handle: Handle,
}

impl Event {
    /// The point after all that is queued now.
    pub fn now(context: &Arc<Context>, timing: Timing) -> Result<Self> {
        let mut handle = Handle::default();
        // SAFETY: it writes one handle.
        context.vital(|driver| unsafe { (driver.create_event)(&mut handle, timing as u32) })?;
        let event = Self {
            context: context.clone(),
            handle,
        };
        // SAFETY: the event and the stream are alive.
        context.vital(|driver| unsafe { (driver.record_event)(handle, context.stream) })?;
        Ok(event)
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context
            .vital(|driver| unsafe { (driver.wait_for_event)(self.handle) })
    }

    pub async fn reached(self, waiting: Waiting) -> Result<()> {
        let context = self.context.clone();
        let event = Arc::new(self);
        context.waiter.run(waiting, move || event.wait()).await
    }

    /// The time since `start`, once both are reached.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and it writes one float.
        self.context.vital(|driver| unsafe {
            (driver.elapsed_time)(&mut milliseconds, start.handle, self.handle)
        })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and the driver keeps it until it is reached.
        self.context
            .dispose(|driver| unsafe { (driver.destroy_event)(self.handle) });
    }
}
