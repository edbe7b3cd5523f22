//! Functions that the host can call too. Each keeps its own signature, and has a twin for kernels.
//!
//! A body finds the twin of a method through its receiver, that of a type's function through its
//! name and signature, and that of a free function through an enum of the same name.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Deref;

use super::{BuiltIn, Probe, Slot, unreached};
use crate::element::Element;
use crate::lang::Call;
use crate::lang::hidden::{Body, Finding, Findings, No, Typed};

/// The twin that `Tag` stands for. It is implemented for the type that `Self` means in its body.
pub trait Twin<Tag> {
    fn body() -> Body;
}

/// What a body imports where a free function has no twin.
pub mod no_twin {
    pub struct __Twin;

    impl __Twin {
        pub fn callee<F>(self, function: F) -> F {
            function
        }
    }
}

/// Passes a callee on, and notes which it is.
pub fn named<F>(function: F, _: Slot<F>) -> F {
    function
}

/// The finding `F`, unless that is a built-in and `Callee` is the user's namesake of it.
pub struct FromStd<Callee, F>(PhantomData<(Callee, F)>);

impl<Callee, F: Findings> Findings for FromStd<Callee, F> {
    fn collect(findings: &mut Vec<Finding>) {
        F::collect(findings);
        if let Some(last) = findings.last_mut()
            && !matches!(last, Finding::Helper(_))
            && !is_built_in(type_name::<Callee>())
        {
            *last = Finding::Host;
        }
    }
}

/// Whether the function with this path is from `std`, from `half` or from this crate.
fn is_built_in(path: &str) -> bool {
    let home = match path.strip_prefix('<') {
        Some(qualified) => qualified
            .split_once(" as ")
            .map_or(qualified, |parts| parts.1),
        None => path,
    };
    let root = home.split("::").next();
    matches!(root, Some("core" | "std" | "half")) || root == module_path!().split("::").next()
}

/// `#[device_fn(host)]` implements this for the [`Key`] of a function's name, if `Callee` has its
/// signature. `Pointer` is the twin's.
pub trait Links<Tag, Owner, Callee, Pointer> {}

/// What a path says of the type that its function belongs to.
pub trait Owns<T: ?Sized> {}

impl<T: ?Sized> Owns<T> for Slot<T> {}
impl<T: ?Sized> Owns<T> for () {}

/// Method lookup tries a function that has a twin first, and any other after it.
pub struct Linking<Callee, Key, Owner, Tag, Pointer>(
    PhantomData<(Callee, Key, Owner, Tag, Pointer)>,
);
pub struct Unlinked<Callee, Tag, Pointer>(PhantomData<(Callee, Tag, Pointer)>);

pub fn linking<C, K, O, Tag, P>(_: C, _: K, _: O) -> Linking<C, K, O, Tag, P> {
    unreached()
}

impl<C, K: Links<Tag, O, C, P>, O, Tag, P> Linking<C, K, O, Tag, P> {
    pub fn callee(&self) -> P {
        unreached()
    }
}

impl<C, K, O, Tag, P> Deref for Linking<C, K, O, Tag, P> {
    type Target = Unlinked<C, Tag, P>;

    fn deref(&self) -> &Self::Target {
        unreached()
    }
}

impl<C> Unlinked<C, (), ()> {
    pub fn callee(&self) -> C {
        unreached()
    }
}

/// The twin of a type's function.
pub trait Linked: Findings {
    /// The type name of the function that it is the twin of.
    fn original() -> &'static str;
}

/// The twin `Tag`, unless `Callee` is another type's function of the same name and signature.
pub struct TwinOf<Callee, Tag>(PhantomData<(Callee, Tag)>);

impl<Callee, Tag: Linked> Findings for TwinOf<Callee, Tag> {
    fn collect(findings: &mut Vec<Finding>) {
        if type_name::<Callee>() == Tag::original() {
            Tag::collect(findings);
        } else {
            findings.push(Finding::Host);
        }
    }
}

/// A method for both sides, whose arguments and result settle its own generics.
pub trait Answers<Result> {
    type Output;
    type Finding;
}

/// `#[device_fn(host)]` implements this for the name of a trait's method, if `Receiver` has the trait.
pub trait OfTrait<Method, Receiver: ?Sized> {}

/// The result of a type's function, whose name may be one of `std`'s.
#[diagnostic::on_unimplemented(
    message = "kernels can't call this function",
    label = "this runs on the host",
    note = "if it is your own, mark it `#[device_fn]`; docs/language.md lists what is built in"
)]
pub trait Made<const IS_STD: bool, Callee> {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

macro_rules! results {
    ($([$($generics:tt)*] $ty:ty, $is_std:tt => $output:ty, $finding:ty, $waits:ty, $varies:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<C, $($generics)*> Made<$is_std, C> for $ty {
            type Output = $output;
            type Finding = $finding;
            type Waits = $waits;
            type Varies = $varies;
        }
    )*};
}

results! {
    [const S: bool, T, F, W, V] Call<T, F, W, V>, S => T, F, W, V;
    [const S: bool, T: Made<S, C>] Option<T>, S => Self, T::Finding, No, No;
    [const S: bool, T: Made<S, C>, E] Result<T, E>, S => Self, T::Finding, No, No;
    [T: Element] T, true => T, FromStd<C, Typed<T>>, No, No;
    [T: Element, U: Element] (T, U), true => Self, FromStd<C, <Self as BuiltIn>::Finding>, No, No;
    [] (), true => (), FromStd<C, <() as BuiltIn>::Finding>, No, No;
    [] usize, true => u32, FromStd<C, Typed<u32>>, No, No;
    [] isize, true => i32, FromStd<C, Typed<i32>>, No, No;
    [] char, true => char, FromStd<C, Typed<char>>, No, No;
    [] f64, true => f64, FromStd<C, Typed<f64>>, No, No;
}

/// Stands for the name that hashes to `KEY`.
pub struct Key<const KEY: u64>;
pub struct IsStd<const IS_STD: bool>;

pub fn made<const IS_STD: bool, R, C, T, F, W, V>(
    _: R,
    _: IsStd<IS_STD>,
    _: Slot<C>,
    _: Probe<F, W, V>,
) -> T
where
    R: Made<IS_STD, C, Output = T, Finding = F, Waits = W, Varies = V>,
{
    unreached()
}

#[cfg(test)]
mod tests {
    use std::any::type_name_of_val;

    use super::is_built_in;
    use crate::{Float, f16};

    #[test]
    fn a_function_is_built_in_by_where_it_is_defined() {
        assert!(is_built_in(type_name_of_val(&f32::sqrt)));
        assert!(is_built_in(type_name_of_val(&<u32 as Ord>::max)));
        assert!(is_built_in(type_name_of_val(&f16::from_f32)));
        assert!(is_built_in(type_name_of_val(&<f16 as Float>::sqrt)));
        assert!(!is_built_in("game::Foo::max"));
        assert!(!is_built_in("<f32 as game::Own>::max"));
    }
}
