//! The bounds on what a back end makes: `Send` and `Sync`, except in a browser, where nothing is.

use std::any::Any;
use std::pin::Pin;

pub use bounds::{Erased, Pending, Shareable};

use crate::error::Result;

#[cfg(not(target_family = "wasm"))]
mod bounds {
    use super::{Any, Pin, Result};

    pub trait Shareable: Send + Sync {}
    impl<T: Send + Sync> Shareable for T {}

    /// A value whose type only its maker knows.
    pub type Erased = dyn Any + Send + Sync;

    /// The result of work that has been started. Dropping it gives up the result, not the work.
    pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;
}

#[cfg(target_family = "wasm")]
mod bounds {
    use super::{Any, Pin, Result};

    pub trait Shareable {}
    impl<T> Shareable for T {}

    pub type Erased = dyn Any;

    pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T>>>>;
}

/// For work that is done already.
pub fn ready<T: Shareable + 'static>(value: T) -> Pending<T> {
    Box::pin(std::future::ready(Ok(value)))
}
