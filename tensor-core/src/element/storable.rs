//! What a tensor can hold, and how that crosses between the host and a device.

use std::any::type_name;
use std::borrow::Cow;

use super::value::{DeviceValue, TooLarge, Words};
use super::{Element, ElementType};
use crate::error::{Error, Result, reserve};

/// What a tensor can hold: an [`Element`], a type with `#[derive(DeviceValue)]`, or an array, a
/// tuple, an `Option` or a `Result` of those.
///
/// Each number in such a type takes 4 bytes on a device, or 8 if it has 64 bits. Kernels take these
/// tensors and their views. Ops and files take only elements.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
/// struct Body {
///     place: f32,
///     speed: f32,
/// }
///
/// #[kernel]
/// fn drift<N>(#[each] bodies: &mut Tensor<Body, (N,)>) {
///     let body = bodies.read();
///     bodies.write(Body { place: body.place + body.speed, ..body });
/// }
///
/// let mut bodies = Tensor::from_slice(&Device::auto()?, (1,), &[Body { place: 1.0, speed: 2.0 }])?;
/// drift::launch(&mut bodies)?;
/// assert_eq!(bodies.to_vec()?, [Body { place: 3.0, speed: 2.0 }]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "devices can't store `{Self}`",
    label = "use f32, f16, bf16, `numbers::F64`, an integer of 8 to 64 bits or bool",
    note = "a struct or an enum of your own needs `#[derive(DeviceValue)]`"
)]
pub trait Storable: DeviceValue + Sized {
    #[doc(hidden)]
    type Kind: Storing<Self>;
}

#[diagnostic::do_not_recommend]
impl<E: Element> Storable for E {
    type Kind = Elements;
}

/// Gives `$then` the types of `std` that are stored as their words.
macro_rules! with_compounds {
    ($then:ident) => {
        $then! {
            [T: $crate::element::value::DeviceValue, const N: usize] [T; N];
            [T: $crate::element::value::DeviceValue] Option<T>;
            [T: $crate::element::value::DeviceValue, E: $crate::element::value::DeviceValue] std::result::Result<T, E>;
            [A: $crate::element::value::DeviceValue, B: $crate::element::value::DeviceValue] (A, B);
            [A: $crate::element::value::DeviceValue, B: $crate::element::value::DeviceValue, C: $crate::element::value::DeviceValue] (A, B, C);
            [A: $crate::element::value::DeviceValue, B: $crate::element::value::DeviceValue, C: $crate::element::value::DeviceValue, D: $crate::element::value::DeviceValue] (A, B, C, D);
        }
    };
}
pub(crate) use with_compounds;

macro_rules! storable {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Storable for $ty {
            type Kind = Values;
        }
    )*};
}
with_compounds!(storable);

/// One way to keep items of type `T` in a buffer.
pub trait Storing<T> {
    /// What the buffer is an array of.
    type Unit: Element;
    /// The type, if it is an element.
    const ELEMENT: Option<ElementType>;

    /// The size of one item.
    fn bytes() -> usize;
    fn to_units(items: &[T]) -> Result<Cow<'_, [Self::Unit]>>;
    /// The `count` items that `units` hold.
    fn from_units(units: Vec<Self::Unit>, count: usize) -> Result<Vec<T>>;
}

/// Items lie as they do on the host.
pub struct Elements;

/// An item lies as the words that it would be as an argument.
pub struct Values;

impl<E: Element> Storing<E> for Elements {
    type Unit = E;
    const ELEMENT: Option<ElementType> = Some(E::TYPE);

    fn bytes() -> usize {
        size_of::<E>()
    }

    fn to_units(items: &[E]) -> Result<Cow<'_, [E]>> {
        Ok(items.into())
    }

    fn from_units(units: Vec<E>, _: usize) -> Result<Vec<E>> {
        Ok(units)
    }
}

impl<T: DeviceValue> Storing<T> for Values {
    type Unit = u32;
    const ELEMENT: Option<ElementType> = None;

    fn bytes() -> usize {
        size_of::<u32>() * T::__form().words()
    }

    fn to_units(items: &[T]) -> Result<Cow<'_, [u32]>> {
        let mut units = reserve(items.len().saturating_mul(T::__form().words()))?;
        let mut words = Words::new();
        for (place, item) in items.iter().enumerate() {
            words.clear();
            if let Err(excess) = item.__encode(&mut words) {
                let part = T::__form().path_to(words.len());
                return Err(Error::InvalidArgument {
                    op: "write",
                    problem: format!("`data[{place}]{part}` {excess}"),
                    fix: TooLarge::FIX,
                });
            }
            units.extend_from_slice(&words);
        }
        Ok(units.into())
    }

    fn from_units(units: Vec<u32>, count: usize) -> Result<Vec<T>> {
        let mut items = reserve(count)?;
        let mut words = units.iter();
        for place in 0..count {
            items.push(T::__decode(&mut words).ok_or_else(|| Error::InvalidArgument {
                op: "to_vec",
                problem: format!(
                    "item {place} is no `{}`: an enum in it is 0, which none of its variants is",
                    type_name::<T>()
                ),
                fix: "write every item before reading it, or make the tensor with `from_fn`",
            })?);
        }
        Ok(items)
    }
}

/// What messages call the type `E`.
pub fn name_of<E: Storable>() -> &'static str {
    E::Kind::ELEMENT.map_or(type_name::<E>(), ElementType::name)
}
