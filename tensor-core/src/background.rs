//! Lets one piece of code serve both the blocking calls and their async twins.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{OnceLock, mpsc};
#[cfg(not(target_family = "wasm"))]
pub use std::time::Instant;

use futures_channel::oneshot;
// The standard one panics in a browser.
#[cfg(target_family = "wasm")]
pub use web_time::Instant;

/// There a GPU answers only once the thread has gone back to the event loop.
pub const IN_BROWSER: bool = cfg!(target_family = "wasm");

/// Which thread waits for the driver.
#[derive(Clone, Copy)]
pub enum Waiting {
    /// The caller's.
    Here,
    /// A [`Waiter`]'s, or a browser's event loop. Neither needs anything of an executor.
    Elsewhere,
}

type Job = Box<dyn FnOnce() + Send>;

/// A thread that blocks on behalf of tasks, for one after another. It starts when it is first
/// needed, and ends with this. Each device has its own, so that a slow one holds up no other.
#[derive(Default)]
pub struct Waiter(OnceLock<mpsc::Sender<Job>>);

#[cfg_attr(target_family = "wasm", expect(dead_code))]
impl Waiter {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Gives the result of `work`, which may block.
    pub async fn run<T: Send + 'static>(
        &self,
        waiting: Waiting,
        work: impl FnOnce() -> T + Clone + Send + 'static,
    ) -> T {
        if let Waiting::Elsewhere = waiting {
            let (sender, receiver) = oneshot::channel();
            let work = work.clone();
            let job = Box::new(move || drop(sender.send(work())));
            if self.0.get_or_init(start).send(job).is_ok()
                && let Ok(result) = receiver.await
            {
                return result;
            }
        }
        // The task also gets here if there is no thread to be had, or to meet a panic itself.
        work()
    }
}

fn start() -> mpsc::Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    let thread = std::thread::Builder::new().name("tensor-core".into());
    drop(thread.spawn(|| {
        for job in jobs {
            drop(catch_unwind(AssertUnwindSafe(job)));
        }
    }));
    sender
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::sync::{Arc, Barrier};
    use std::task::{Context, Waker};
    use std::thread;

    use super::*;

    fn thread_of(waiter: &Waiter, waiting: Waiting) -> thread::ThreadId {
        pollster::block_on(waiter.run(waiting, || thread::current().id()))
    }

    #[test]
    fn one_thread_serves_every_call() {
        let waiter = Waiter::new();
        assert_eq!(thread_of(&waiter, Waiting::Here), thread::current().id());
        assert!(waiter.0.get().is_none());
        let first = thread_of(&waiter, Waiting::Elsewhere);
        assert_ne!(first, thread::current().id());
        assert_eq!(thread_of(&waiter, Waiting::Elsewhere), first);
    }

    #[test]
    fn a_busy_waiter_holds_up_no_other() {
        let [slow, quick] = [Waiter::new(), Waiter::new()];
        let gate = Arc::new(Barrier::new(2));
        let far_side = gate.clone();
        let mut stuck = pin!(slow.run(Waiting::Elsewhere, move || _ = far_side.wait()));
        let mut context = Context::from_waker(Waker::noop());
        assert!(stuck.as_mut().poll(&mut context).is_pending());
        assert_eq!(pollster::block_on(quick.run(Waiting::Elsewhere, || 7)), 7);
        gate.wait();
        pollster::block_on(stuck);
    }

    #[test]
    fn a_panic_reaches_the_task_and_spares_the_thread() {
        let waiter = Waiter::new();
        let before = thread_of(&waiter, Waiting::Elsewhere);
        let doomed = waiter.run(Waiting::Elsewhere, || panic!("on purpose"));
        assert!(catch_unwind(AssertUnwindSafe(|| pollster::block_on(doomed))).is_err());
        assert_eq!(thread_of(&waiter, Waiting::Elsewhere), before);
    }
}
