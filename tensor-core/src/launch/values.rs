//! Tensors whose items the macro can't tell from a struct: their type's name is the user's own.

#![allow(missing_docs, reason = "all of it is hidden")]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::argument::{Arg, PartsOf, tensor_arg, view_arg};
use crate::element::ElementType;
use crate::element::storable::{Elements, Storable, Storing, Values};
use crate::gate::{Impossible, Never, Pass};
use crate::lang::blocks::Output;
use crate::lang::check::unreached;
use crate::lang::signature::TypeSpec;
use crate::lang::value::Form;
use crate::lang::{Each, Input, Scatter, Tile};
use crate::shape::{Role, Shape};
use crate::tensor::{AsView, AsViewMut, Contiguous, Layout, Tensor, View, ViewMut};

/// An argument for an input whose items are of this kind. [`AsView`] promises elements, so a tensor
/// of structs can't have it.
pub trait Passes<Kind> {
    /// As [`PartsOf`].
    type Parts;

    fn arg(&self) -> Arg<'_>;
}

/// The same for an output.
pub trait PassesMut<Kind>: Passes<Kind> {}

impl<T: AsView> Passes<Elements> for T {
    type Parts = PartsOf<T>;

    #[inline]
    fn arg(&self) -> Arg<'_> {
        tensor_arg(self)
    }
}

impl<T: AsViewMut> PassesMut<Elements> for T {}

impl<E: Storable, S: Shape, R: Role> Passes<Values> for Tensor<E, S, R> {
    type Parts = (E, S, R, Contiguous, S::Last);

    #[inline]
    fn arg(&self) -> Arg<'_> {
        // Asking a struct for its size would build its form at every launch.
        let size = match E::Kind::ELEMENT {
            Some(element) => element.size(),
            None => self.storage.bytes() / self.len().max(1),
        };
        view_arg(self.whole(), size)
    }
}

impl<E: Storable, S: Shape, R: Role, L: Layout> Passes<Values> for View<'_, E, S, R, L> {
    type Parts = (E, S, R, L, S::Last);

    fn arg(&self) -> Arg<'_> {
        view_arg(*self, E::Kind::bytes())
    }
}

impl<E: Storable, S: Shape, R: Role, L: Layout> Passes<Values> for ViewMut<'_, E, S, R, L> {
    type Parts = (E, S, R, L, S::Last);

    fn arg(&self) -> Arg<'_> {
        view_arg(self.0, E::Kind::bytes())
    }
}

impl<P: Deref<Target: Passes<Values>>> Passes<Values> for P {
    type Parts = <P::Target as Passes<Values>>::Parts;

    #[inline]
    fn arg(&self) -> Arg<'_> {
        (**self).arg()
    }
}

impl<E: Storable, S: Shape, R: Role> PassesMut<Values> for Tensor<E, S, R> {}
impl<E: Storable, S: Shape, R: Role, L: Layout> PassesMut<Values> for ViewMut<'_, E, S, R, L> {}
impl<P: DerefMut<Target: PassesMut<Values>>> PassesMut<Values> for P {}

/// Proof that a tensor can hold `T`, asked for as a `Codec` is.
pub struct Holding<T> {
    element: Option<ElementType>,
    form: fn() -> Form,
    marker: PhantomData<fn() -> T>,
}

/// [`Storable`], with a gate. If it fails `Same` stays unknown, so a body that uses it adds no errors.
#[diagnostic::on_unimplemented(
    message = "devices can't store `{Self}`",
    label = "expected a number, a `bool`, or a type with `#[derive(DeviceValue)]`"
)]
pub trait CanBeHeld<Gate> {
    type Same;
    const PROOF: Option<Holding<Self::Same>>;
}

#[diagnostic::do_not_recommend]
impl<T: Storable> CanBeHeld<Pass> for T {
    type Same = T;
    const PROOF: Option<Holding<T>> = Some(Holding {
        element: T::Kind::ELEMENT,
        form: T::__form,
        marker: PhantomData,
    });
}

#[diagnostic::do_not_recommend]
impl<T: Impossible> CanBeHeld<Never> for T {
    type Same = Never;
    const PROOF: Option<Holding<Never>> = None;
}

pub const fn holding<T: CanBeHeld<Gate, Same = Same>, Same, Gate>() -> Holding<Same> {
    T::PROOF.expect("nothing is `Impossible`")
}

impl<T> Holding<T> {
    /// What a signature says of the type, which it spells as `name`.
    pub const fn spec(self, name: &'static str) -> TypeSpec<ElementType> {
        match self.element {
            Some(element) => TypeSpec::Known(element),
            None => TypeSpec::Generic(name),
        }
    }

    pub fn form(self) -> Form {
        (self.form)()
    }

    /// The parameter, as the body sees it.
    pub fn parameter<P: Parameter<T>>(self) -> P {
        unreached()
    }
}

/// A tensor parameter that holds `T`.
pub trait Parameter<T> {}

impl<T, S, R> Parameter<T> for &Tensor<T, S, R> {}
impl<T, S, R, Marker> Parameter<T> for &Input<T, S, R, Marker> {}
impl<T, S> Parameter<T> for &mut Each<T, S> {}
impl<T, S> Parameter<T> for &mut Tile<T, S> {}
impl<T, S, Spans> Parameter<T> for &mut Output<T, S, Spans> {}
impl<T, S> Parameter<T> for &mut Scatter<T, S> {}
impl<T, P: Parameter<T>> Parameter<T> for Option<P> {}
