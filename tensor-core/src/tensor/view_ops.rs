//! Rearranges views without copying.

use super::{Strided, View, ViewMut};
use crate::error::{Error, Result};
use crate::shape::{HasAxis, Role, Shape};

/// Shape `S` with axes `A` and `B` swapped.
type Swapped<S, const A: i32, const B: i32> = <HalfSwapped<S, A, B> as HasAxis<B>>::With<<S as HasAxis<A>>::Dim>;
type HalfSwapped<S, const A: i32, const B: i32> = <S as HasAxis<A>>::With<<S as HasAxis<B>>::Dim>;

pub(super) fn renamed<New: Shape>(shape: impl Shape) -> Result<New> {
    New::from_extents(&shape.extents()).ok_or_else(|| {
        let dims: Vec<_> =
            New::DIMS.iter().map(|dim| dim.fixed.map_or_else(|| "_".to_owned(), |extent| extent.to_string())).collect();
        Error::TensorMismatch {
            tensor: "self".into(),
            expected: format!("shape [{}]", dims.join(", ")),
            found: format!("shape {:?}", shape.extents()),
        }
    })
}

pub(super) fn check_reshape(from: impl Shape, to: impl Shape) -> Result<()> {
    let (expected, found) = (to.extents().element_count()?, from.extents().element_count()?);
    if expected == found { Ok(()) } else { Err(Error::DataLength { shape: to.extents().to_vec(), expected, found }) }
}

impl<'a, E, S: Shape, R, L> View<'a, E, S, R, L> {
    /// The same view with a role.
    pub fn with_role<New: Role>(self, _role: New) -> View<'a, E, S, New, L> {
        self.relaid(self.shape, self.offset, self.strides)
    }

    /// The same extents under other dimensions. It fails if a fixed extent differs.
    pub fn with_dims<New: Shape<Erased = S::Erased>>(self) -> Result<View<'a, E, New, R, L>> {
        Ok(self.relaid(renamed(self.shape)?, self.offset, self.strides))
    }

    /// The same extents, with `usize` for every dimension.
    pub fn erase_dims(self) -> View<'a, E, S::Erased, R, L> {
        self.relaid(self.shape.erase(), self.offset, self.strides)
    }

    /// Swaps two axes.
    pub fn transpose<const A: i32, const B: i32>(self) -> View<'a, E, Swapped<S, A, B>, R, Strided>
    where
        S: HasAxis<A> + HasAxis<B>,
        HalfSwapped<S, A, B>: HasAxis<B>,
    {
        let (a, b) = (HasAxis::<A>::dim(&self.shape), HasAxis::<B>::dim(&self.shape));
        let mut strides = self.strides;
        strides.swap(<S as HasAxis<A>>::INDEX, <S as HasAxis<B>>::INDEX);
        self.relaid(HasAxis::<B>::with(&HasAxis::<A>::with(&self.shape, b), a), self.offset, strides)
    }
}

impl<'a, E, S: Shape, R, L> ViewMut<'a, E, S, R, L> {
    /// The same view with a role.
    pub fn with_role<New: Role>(self, role: New) -> ViewMut<'a, E, S, New, L> {
        ViewMut(self.0.with_role(role))
    }

    /// The same extents, with `usize` for every dimension.
    pub fn erase_dims(self) -> ViewMut<'a, E, S::Erased, R, L> {
        ViewMut(self.0.erase_dims())
    }
}
