//! Lets one piece of code serve both the blocking calls and their async twins.

use futures_channel::oneshot;

/// Which thread waits for the driver.
#[derive(Clone, Copy)]
pub enum Waiting {
    /// The caller's.
    Here,
    /// Another one, which wakes the caller's task. That needs nothing of an executor.
    Elsewhere,
}

impl Waiting {
    /// Gives the result of `work`, which may block.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Clone + Send + 'static,
    ) -> T {
        if let Self::Elsewhere = self {
            let ((sender, receiver), work) = (oneshot::channel(), work.clone());
            let thread = std::thread::Builder::new().name("tensor-core".into());
            if thread.spawn(move || drop(sender.send(work()))).is_ok()
                && let Ok(result) = receiver.await
            {
                return result;
            }
        }
        work()
    }
}
