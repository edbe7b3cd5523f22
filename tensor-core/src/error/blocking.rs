//! Names the async twin of a call that a browser can't wait in.

use super::{Error, Result};

/// The refusal of a `call` that has a twin.
pub fn would_block(call: &'static str) -> Error {
    let fix = format!("await `{call}_async` instead");
    Error::WouldBlock { call, fix }
}

/// Runs the body of the blocking `call`, and puts its name on a refusal to wait.
pub fn block_on<T>(call: &'static str, body: impl Future<Output = Result<T>>) -> Result<T> {
    pollster::block_on(body).map_err(|error| match error {
        Error::WouldBlock { .. } => would_block(call),
        other => other,
    })
}
