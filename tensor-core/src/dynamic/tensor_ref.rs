//! A borrowed tensor whose type is a run-time value.

use std::fmt;
use std::marker::PhantomData;

use crate::device::{Device, Storage};
use crate::element::{Element, ElementType};
use crate::error::{Error, Result};
use crate::shape::{DimInfo, Extents, MAX_RANK, Plain, Role, Shape};
use crate::tensor::{AsView, AsViewMut, Layout, View, ViewMut};

/// A tensor on a device, with a name, an element type and a shape that only run time knows.
///
/// Make one of a typed tensor, or of [raw parts](Self::from_raw_parts). Its layout always fits its
/// buffer, and its element count fits in `u32`.
///
/// ```
/// use tensor_core::{dynamic::TensorRef, prelude::*};
///
/// dims!(Batch, Head = 3);
/// let x = Tensor::<f32, _>::zeros(&Device::cpu(), (2, 3))?;
/// let erased = TensorRef::new("x", &x);
/// assert_eq!((erased.shape(), erased.len()), (&[2, 3][..], 6));
///
/// let typed: View<f32, (Batch, Head)> = erased.typed()?;
/// assert_eq!(typed.shape(), (Batch(2), Head));
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct TensorRef<'a> {
    name: &'a str,
    element: ElementType,
    role: &'a str,
    pub(super) dim_names: [Option<&'a str>; MAX_RANK],
    pub(crate) storage: &'a Storage,
    /// In elements, as the strides are.
    pub(crate) offset: usize,
    pub(super) extents: Extents,
    pub(super) strides: Extents,
    is_writable: bool,
}

impl<'a> TensorRef<'a> {
    /// Borrows a tensor or a view, to read. It keeps its role and its dimensions' names.
    pub fn new<T: AsView>(name: &'a str, tensor: &'a T) -> Self {
        Self::of_view(name, tensor.view(), false)
    }

    /// Borrows a tensor or a mutable view, to write.
    pub fn new_mut<T: AsViewMut>(name: &'a str, tensor: &'a mut T) -> Self {
        Self::of_view(name, tensor.view_mut().0, true)
    }

    fn of_view<E: Element, S: Shape, R: Role, L>(
        name: &'a str,
        view: View<'a, E, S, R, L>,
        is_writable: bool,
    ) -> Self {
        let layout = (view.offset, view.shape.extents(), view.strides);
        let dim_names = std::array::from_fn(|axis| S::DIMS.get(axis)?.name);
        Self {
            role: R::NAME,
            dim_names,
            ..Self::assemble(name, view.storage, E::TYPE, layout, is_writable)
        }
    }

    pub(super) fn assemble(
        name: &'a str,
        storage: &'a Storage,
        element: ElementType,
        (offset, extents, strides): (usize, Extents, Extents),
        is_writable: bool,
    ) -> Self {
        let (role, dim_names) = (Plain::NAME, [None; MAX_RANK]);
        Self {
            name,
            element,
            role,
            dim_names,
            storage,
            offset,
            extents,
            strides,
            is_writable,
        }
    }

    /// The same tensor under another name, such as that of a kernel's parameter.
    #[must_use]
    pub fn with_name(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// The same tensor with the role of this name. `"Plain"` takes a role away.
    #[must_use]
    pub fn with_role(self, role: &'a str) -> Self {
        Self { role, ..self }
    }

    /// Names each axis's dimension, so that a transposed operand is caught even when it is square.
    /// An axis without a name fits any dimension of its extent.
    pub fn with_dims(self, names: &[&'a str]) -> Result<Self> {
        if names.len() != self.extents.len() {
            return Err(self.mismatch(
                format!("rank {}", names.len()),
                format!("shape {:?}", self.extents),
            ));
        }
        Ok(Self {
            dim_names: std::array::from_fn(|axis| names.get(axis).copied()),
            ..self
        })
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Its element type.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// Its role's name.
    pub fn role(&self) -> &'a str {
        self.role
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.extents
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// Whether an extent is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it can be a kernel's output.
    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        self.storage.device()
    }

    /// Checks it against a view's type, which nothing needs to check again. A tensor without a role
    /// or without names for its dimensions takes those of the type.
    pub fn typed<E: Element, S: Shape, R: Role, L: Layout>(self) -> Result<View<'a, E, S, R, L>> {
        if self.element != E::TYPE {
            return Err(self.mismatch(
                format!("element type {}", E::TYPE),
                format!("element type {}", self.element),
            ));
        }
        let are_names_equal =
            S::DIMS
                .iter()
                .zip(self.dim_names)
                .all(|(dim, name)| match (dim.name, name) {
                    (Some(expected), Some(found)) => expected == found,
                    _ => true,
                });
        let Some(shape) = S::from_extents(&self.extents).filter(|_| are_names_equal) else {
            return Err(self.mismatch(
                format!("shape {}", DimInfo::spell_all(S::DIMS)),
                self.spell_shape(),
            ));
        };
        if ![R::NAME, Plain::NAME].contains(&self.role) && R::NAME != Plain::NAME {
            return Err(self.mismatch(
                format!("role `{}`", R::NAME),
                format!("role `{}`", self.role),
            ));
        }
        if L::IS_CONTIGUOUS && !self.is_contiguous() {
            return Err(self.mismatch(
                "a row-major layout that fills its buffer".into(),
                self.spell_layout(),
            ));
        }
        if L::HAS_ROWS && !self.has_rows() {
            return Err(self.mismatch("an innermost stride of 1".into(), self.spell_layout()));
        }
        let mut strides = if L::IS_CONTIGUOUS {
            self.extents.row_major_strides()
        } else {
            self.strides
        };
        if let Some(innermost) = strides.last_mut().filter(|_| L::HAS_ROWS) {
            *innermost = 1;
        }
        Ok(View {
            storage: self.storage,
            shape,
            offset: self.offset,
            strides,
            marker: PhantomData,
        })
    }

    /// As [`typed`](Self::typed), for a tensor that is writable.
    pub fn typed_mut<E: Element, S: Shape, R: Role, L: Layout>(
        self,
    ) -> Result<ViewMut<'a, E, S, R, L>> {
        if !self.is_writable {
            return Err(self.mismatch("write access".into(), "read access only".into()));
        }
        self.typed().map(ViewMut)
    }

    /// Whether it is laid out as a `Tensor` is.
    pub(crate) fn is_contiguous(&self) -> bool {
        let row_major = self.extents.row_major_strides();
        let is_row_major =
            |axis: usize| self.extents[axis] <= 1 || self.strides[axis] == row_major[axis];
        self.len() * self.element.size() == self.storage.bytes()
            && self.offset == 0
            && (0..self.extents.len()).all(is_row_major)
    }

    pub(super) fn has_rows(&self) -> bool {
        self.extents.last().is_none_or(|&extent| extent <= 1) || self.strides.last() == Some(&1)
    }

    pub(super) fn spell_shape(&self) -> String {
        let dims = self
            .extents
            .iter()
            .zip(self.dim_names)
            .map(|(extent, name)| match name {
                Some(name) => format!("{name} = {extent}"),
                None => extent.to_string(),
            });
        format!("shape [{}]", dims.collect::<Vec<_>>().join(", "))
    }

    pub(super) fn spell_layout(&self) -> String {
        format!(
            "strides {:?} from element {} of {} bytes",
            self.strides,
            self.offset,
            self.storage.bytes()
        )
    }

    fn mismatch(&self, expected: String, found: String) -> Error {
        Error::TensorMismatch {
            tensor: self.name.to_owned(),
            expected,
            found,
        }
    }
}

impl fmt::Debug for TensorRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            element,
            role,
            ..
        } = self;
        write!(
            f,
            "`{name}`: {element}, {}, role {role}, {}",
            self.spell_shape(),
            self.spell_layout()
        )
    }
}
