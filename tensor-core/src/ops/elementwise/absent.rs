//! What people try on a tensor that it doesn't have. None of it can be called, and each error names the op to use.

use crate::Tensor;

/// Implemented for nothing. Without the lifetime, rustc would reject the bound where it is declared.
#[diagnostic::on_unimplemented(
    message = "tensors have no `clone`, since a copy can fail",
    label = "borrow it, copy it with `.contiguous()?`, or share it in an `Arc`"
)]
pub trait Clones<'a> {}

impl<E, S, R> Tensor<E, S, R> {
    #[doc(hidden)]
    #[allow(clippy::should_implement_trait)]
    pub fn clone(&self) -> Self
    where
        for<'a> Self: Clones<'a>,
    {
        unreachable!("no tensor meets the bound")
    }
}
