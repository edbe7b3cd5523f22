//! Another library's error, kept inside one of ours.

use std::error::Error;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// What `Error::source` gives. It dereferences to the error instead of being one, so that a caller
/// can downcast to the original type.
#[derive(Clone)]
pub struct Source(Arc<dyn Error + Send + Sync>);

impl<E: Error + Send + Sync + 'static> From<E> for Source {
    fn from(error: E) -> Self {
        Self(Arc::new(error))
    }
}

impl Deref for Source {
    type Target = dyn Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

// Nothing changes the error, so a panic can't leave it half changed.
impl UnwindSafe for Source {}
impl RefUnwindSafe for Source {}
