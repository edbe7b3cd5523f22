//! Setting every element to one value.

use super::{specialised, start, writable_lines};
use crate::element::{LineSize, Numeric};
use crate::error::Result;
use crate::ops::walk::{AllAxes, Walk};
use crate::prelude::*;
use crate::shape::FixedExtents;
use crate::tensor::{Layout, Rows};

#[kernel]
fn fill_lines<E: Element, S, const L: usize>(value: E, #[each] y: &mut Tensor<Line<E, L>, S>) {
    y.write(value.splat());
}

fn fill<E: Element>(value: E, walk: &Walk<1>, y: View<'_, E, ()>) -> Result<()> {
    let Some(lines) = writable_lines::<E, 1>(walk, y.offset) else {
        let y: View<_, AllAxes> = walk.view(0, y);
        return ViewMut(y).copy_from(&Tensor::scalar(y.device(), value)?);
    };
    specialised!(walk, lines, |S, L| {
        let y: View<_, S, _, Rows> = walk.view(0, y);
        fill_lines::<L>::launch(value, &mut ViewMut(y))
    })
}

impl<E: Element, S: Shape, R: Role, L: Layout> ViewMut<'_, E, S, R, L> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: E) -> Result<()> {
        fill(
            value,
            &Walk::merged(&self.shape().extents(), [&self.0.strides]),
            start(self.0),
        )
    }
}

impl<E: Element, S: Shape, R: Role> Tensor<E, S, R> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: E) -> Result<()> {
        self.view_mut().fill(value)
    }
}

impl<E, S> Tensor<E, S> {
    /// A tensor with `value` in every element.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// assert_eq!(Tensor::full(&Device::auto()?, (3,), 7u8)?.to_vec()?, [7, 7, 7]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn full(device: &Device, shape: S, value: E) -> Result<Self>
    where
        E: Element,
        S: Shape,
    {
        let () = FixedExtents::<S>::FIT;
        let mut tensor = Self::unwritten(device, shape)?;
        tensor.fill(value)?;
        Ok(tensor)
    }

    /// A tensor of ones.
    pub fn ones(device: &Device, shape: S) -> Result<Self>
    where
        E: Numeric,
        S: Shape,
    {
        let () = FixedExtents::<S>::FIT;
        // A call to `full` would add a note to that error.
        let mut tensor = Self::unwritten(device, shape)?;
        tensor.fill(E::ONE)?;
        Ok(tensor)
    }
}
