//! Structs of tensors, and what their fields may be.

#![allow(missing_docs, reason = "all but `Tensors` is hidden")]

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::argument::{Arg, ArgKind, absent, codec};
use super::values::Passes;
use crate::element::storable::{Storable, Values};
use crate::lang::check::unreached;
use crate::lang::value::Form;
use crate::lang::{DeviceValue, Each, Scatter};
use crate::shape::{DimInfo, Role, Shape};
use crate::tensor::Tensor;

/// A struct of tensors that a kernel can take as one argument. Derive it.
///
/// A field is a `Tensor` or a reference to one, an `Option` of either, another such struct, or a
/// [`DeviceValue`]. Each tensor is checked as an argument is, and an error names it, as in `layer.bias`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[derive(Tensors)]
/// struct Linear<In, Out> {
///     weight: Tensor<f32, (Out, In)>,
///     bias: Tensor<f32, (Out,)>,
/// }
///
/// #[kernel]
/// fn forward<In, Out>(layer: &Linear<In, Out>, x: &Tensor<f32, (In,)>, #[each] y: &mut Tensor<f32, (Out,)>) {
///     let (row,) = y.index();
///     let mut sum = layer.bias[row];
///     for column in x.axis::<0>() {
///         sum += layer.weight[(row, column)] * x[column];
///     }
///     y.write(sum);
/// }
///
/// let device = Device::cpu();
/// let layer = Linear {
///     weight: Tensor::from_slice(&device, (1, 2), &[1.0, 2.0])?,
///     bias: Tensor::from_slice(&device, (1,), &[0.5])?,
/// };
/// let mut y = Tensor::zeros(&device, (1,))?;
/// forward::launch(&layer, &Tensor::from_slice(&device, (2,), &[3.0, 4.0])?, &mut y)?;
/// assert_eq!(y.to_vec()?, [11.5]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a reference to `{Self}` can't reach a device",
    label = "take a tensor as `&Tensor<E, S>`, spelt out, or pass a small value without `&`",
    note = "a struct of tensors needs `#[derive(Tensors)]`"
)]
pub trait Tensors: Field {
    /// What a kernel sees under `#[each]`.
    #[doc(hidden)]
    type Each;
    /// What a kernel sees under `#[scatter]`.
    #[doc(hidden)]
    type Scatter;
}

pub type Args<'a> = SmallVec<[Arg<'a>; 8]>;

/// What a type says about a field.
#[derive(Clone)]
pub enum Part {
    Scalar(Form),
    Tensor(TensorPart),
    Struct(Vec<(&'static str, Part)>),
    Tuple(Vec<Part>),
}

#[derive(Clone)]
pub struct TensorPart {
    pub(super) item: Form,
    pub(super) dims: &'static [DimInfo],
    pub(super) role: &'static str,
    /// Whether it is behind a `&` or optional, and so an input even in a struct of outputs.
    pub(super) is_shared: bool,
    pub(super) is_optional: bool,
}

#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` can't reach a device",
    label = "expected a `Tensor`, a reference to one, or a small value",
    note = "your own type needs `#[derive(Tensors)]` or `#[derive(DeviceValue)]`"
)]
pub trait Field {
    /// What a kernel sees in its place, in a struct with the marker `M`.
    type Output<M: Writes>;

    fn part() -> Part;
    fn pass_to<'a>(&'a self, args: &mut Args<'a>);
}

/// A marker that a struct of outputs can have.
pub trait Writes {
    type Tensor<E, S>;
}

pub struct EachField;
pub struct ScatterField;

impl Writes for EachField {
    type Tensor<E, S> = Each<E, S>;
}

impl Writes for ScatterField {
    type Tensor<E, S> = Scatter<E, S>;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue> Field for T {
    type Output<M: Writes> = T;

    fn part() -> Part {
        Part::Scalar(T::__form())
    }

    fn pass_to<'a>(&'a self, args: &mut Args<'a>) {
        args.push(codec().arg(self));
    }
}

macro_rules! tensor_fields {
    ($($ty:ty => $output:ty, is_shared: $is_shared:literal, is_optional: $is_optional:literal, |$this:ident| $arg:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<E: Storable, S: Shape, R: Role> Field for $ty {
            type Output<M: Writes> = $output;

            fn part() -> Part {
                Part::Tensor(TensorPart {
                    item: E::__form(),
                    dims: S::DIMS,
                    role: R::NAME,
                    is_shared: $is_shared,
                    is_optional: $is_optional,
                })
            }

            fn pass_to<'a>(&'a self, args: &mut Args<'a>) {
                let $this = self;
                args.push($arg);
            }
        }
    )*};
}

tensor_fields! {
    Tensor<E, S, R> => M::Tensor<E, S>, is_shared: false, is_optional: false, |tensor| arg(tensor);
    &mut Tensor<E, S, R> => M::Tensor<E, S>, is_shared: false, is_optional: false, |tensor| arg(tensor);
    &Tensor<E, S, R> => Self, is_shared: true, is_optional: false, |tensor| arg(tensor);
    Option<Tensor<E, S, R>> => Self, is_shared: true, is_optional: true, |tensor| tensor.as_ref().map_or_else(absent, arg);
    Option<&Tensor<E, S, R>> => Self, is_shared: true, is_optional: true, |tensor| tensor.map_or_else(absent, arg);
}

#[inline]
fn arg<E: Storable, S: Shape, R: Role>(tensor: &Tensor<E, S, R>) -> Arg<'_> {
    Passes::<Values>::arg(tensor)
}

/// Holds if every `#[each]` output in it has the shape `S`.
#[diagnostic::on_unimplemented(
    message = "under `#[each]`, every tensor of this struct must have the grid's shape",
    label = "a kernel has one grid, so give all its `#[each]` outputs one shape, or use `#[scatter]`"
)]
pub trait OnGrid<S> {}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue, S> OnGrid<S> for T {}
#[diagnostic::do_not_recommend]
impl<E, S> OnGrid<S> for Each<E, S> {}
#[diagnostic::do_not_recommend]
impl<E, Own, R, S> OnGrid<S> for &Tensor<E, Own, R> {}
#[diagnostic::do_not_recommend]
impl<E, Own, R, S> OnGrid<S> for Option<Tensor<E, Own, R>> {}
#[diagnostic::do_not_recommend]
impl<E, Own, R, S> OnGrid<S> for Option<&Tensor<E, Own, R>> {}

pub fn on_grid<T: OnGrid<S>, S>(_: PhantomData<S>, fields: &mut T) -> &mut T {
    fields
}

/// Proof that `T` is a struct of tensors, asked for as a `Codec` is. The other types are what it is
/// under each marker.
pub struct StructOf<T, Each, Scatter> {
    part: fn() -> Part,
    erase: fn(&T) -> &dyn Fields,
    marker: PhantomData<(Each, Scatter)>,
}

pub(crate) trait Fields {
    fn append_to<'a>(&'a self, args: &mut Args<'a>);
}

impl<T: Tensors> Fields for T {
    fn append_to<'a>(&'a self, args: &mut Args<'a>) {
        self.pass_to(args);
    }
}

#[inline]
pub fn struct_of<T: Tensors>() -> StructOf<T, (), ()> {
    StructOf::new()
}

#[inline]
pub fn outputs_of<T: Tensors<Each = Each, Scatter = Scatter>, Each, Scatter>()
-> StructOf<T, Each, Scatter> {
    StructOf::new()
}

impl<T, Each, Scatter> StructOf<T, Each, Scatter> {
    #[inline]
    fn new() -> Self
    where
        T: Tensors,
    {
        Self {
            part: T::part,
            erase: |fields| fields,
            marker: PhantomData,
        }
    }

    pub fn part(self) -> Part {
        (self.part)()
    }

    #[inline]
    pub fn arg(self, fields: &T) -> Arg<'_> {
        Arg(ArgKind::Struct((self.erase)(fields)))
    }

    pub fn each<'a>(self) -> &'a mut Each {
        unreached()
    }

    pub fn scatter<'a>(self) -> &'a mut Scatter {
        unreached()
    }
}

/// A struct whose generics are stand-ins, named as the kernel names them. Method lookup tries a
/// struct of tensors first, so any other type is reported only where it has its real generics.
pub struct Renamed<T>(pub PhantomData<T>);

impl<T: Tensors> Renamed<T> {
    pub fn or(self, _: Part) -> Part {
        T::part()
    }
}

pub trait Unchanged: Sized {
    fn or(self, part: Part) -> Part {
        part
    }
}

impl<T> Unchanged for Renamed<T> {}
