//! Matrix fragments, for tensor cores.

use std::marker::PhantomData;

use super::hidden::{Method, Varying};
use super::{Call, Item, SharedSlice};
use crate::element::{Element, f16};

/// A 16 x 16 matrix that one subgroup holds in its registers.
///
/// Every invocation of the subgroup must make the same call with the same offset. The elements
/// are out of reach until [`store`](Fragment::store) puts them in shared memory. Offsets and
/// strides count elements, even in an array of lines. A stride is a constant, and both figures
/// are multiples of 8 for f16 and of 4 for f32.
///
/// ```
/// use tensor_core::lang::{Accumulator, Fragment, MatrixA, MatrixB};
/// use tensor_core::prelude::*;
///
/// /// Squares a 16 x 16 matrix.
/// #[kernel(workgroup = 256)]
/// fn square(x: &Tensor<f16, (Fixed<256>,)>, #[tile(256)] y: &mut Tensor<f32, (Fixed<256>,)>) {
///     let mut input = Shared::<f16, 256>::new();
///     let mut output = Shared::<f32, 256>::new();
///     input[local_id()] = x[local_id()];
///     barrier();
///     if subgroup_id() == 0 {
///         let a = Fragment::<MatrixA>::load(&input, 0, 16);
///         let b = Fragment::<MatrixB>::load(&input, 0, 16);
///         let mut product = Fragment::<Accumulator>::zeroed();
///         product.add_product(a, b);
///         product.store(&mut output, 0, 16);
///     }
///     barrier();
///     y[local_id()] = output[local_id()];
/// }
///
/// let device = Device::cpu();
/// let mut y = Tensor::zeros(&device, (Fixed,))?;
/// square::launch(&Tensor::from_slice(&device, (Fixed,), &[f16::ONE; 256])?, &mut y)?;
/// assert_eq!(y.to_vec()?, [16.0; 256]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Fragment<Role>(PhantomData<Role>);

/// A fragment's place in `accumulator += a * b`.
pub trait FragmentRole: Copy {
    /// What the fragment holds.
    type Element: Element;
    #[doc(hidden)]
    type Callee: super::hidden::Findings;
}

macro_rules! fragment_roles {
    ($($(#[$doc:meta])* $role:ident: $element:ty = $number:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $role;

        impl FragmentRole for $role {
            type Element = $element;
            type Callee = Method<(), $number>;
        }
    )*};
}
fragment_roles! {
    /// The left factor, of f16.
    MatrixA: f16 = 0;
    /// The right factor, of f16.
    MatrixB: f16 = 1;
    /// The sum of products, of f32.
    Accumulator: f32 = 2;
}

/// The factors of a product, in the right order.
#[diagnostic::on_unimplemented(
    message = "`add_product` takes a `MatrixA` fragment and then a `MatrixB`, but the first is a `{Self}`",
    label = "are the two factors swapped?"
)]
pub trait Factors<Right> {}

#[diagnostic::do_not_recommend]
impl Factors<MatrixB> for MatrixA {}
#[diagnostic::do_not_recommend]
impl Factors<crate::gate::Never> for crate::gate::Never {}

impl<Role: FragmentRole> Fragment<Role> {
    /// The matrix whose rows start at `offset`, `stride` apart.
    pub fn load<T: Item<Element = Role::Element>>(
        from: &SharedSlice<T>,
        offset: u32,
        stride: u32,
    ) -> Varying<Self, Role::Callee> {
        let _ = (from, offset, stride);
        Call::NEW
    }

    /// The matrix whose columns start at `offset`, `stride` apart.
    pub fn load_transposed<T: Item<Element = Role::Element>>(
        from: &SharedSlice<T>,
        offset: u32,
        stride: u32,
    ) -> Varying<Self, Role::Callee> {
        let _ = (from, offset, stride);
        Call::NEW
    }
}

impl Fragment<Accumulator> {
    /// A matrix of zeros.
    pub fn zeroed() -> Call<Self> {
        Call::NEW
    }

    /// Adds the matrix product of `a` and `b`.
    pub fn add_product<Left: Factors<Right>, Right>(
        &mut self,
        a: Fragment<Left>,
        b: Fragment<Right>,
    ) -> Call<()> {
        let _ = (a, b);
        Call::NEW
    }

    /// Writes the rows from `offset` on, `stride` apart.
    pub fn store<T: Item<Element = f32>>(
        self,
        to: &mut SharedSlice<T>,
        offset: u32,
        stride: u32,
    ) -> Call<()> {
        let _ = (to, offset, stride);
        Call::NEW
    }
}
