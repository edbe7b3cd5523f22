//! Functions that the host can call too. Each keeps its own signature, and has a twin for kernels.
//!
//! A body finds the twin of a method through its receiver, that of a constructor through its
//! result, and that of a free function through an enum of the same name.

use std::any::type_name;
use std::marker::PhantomData;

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

/// The twin of a constructor.
pub trait Constructor: Findings {
    /// The type name of the function that it is the twin of.
    fn original() -> &'static str;
}

/// The twin `Tag`, unless `Callee` is another type's function of the same name and result.
pub struct TwinOf<Callee, Tag>(PhantomData<(Callee, Tag)>);

impl<Callee, Tag: Constructor> Findings for TwinOf<Callee, Tag> {
    fn collect(findings: &mut Vec<Finding>) {
        if type_name::<Callee>() == Tag::original() {
            Tag::collect(findings);
        } else {
            findings.push(Finding::Host);
        }
    }
}

/// The result of a type's function, whose name hashes to `KEY` and may be one of `std`'s.
#[diagnostic::on_unimplemented(
    message = "kernels can't call this function",
    label = "this runs on the host",
    note = "if it is your own, mark it `#[device_fn]`; docs/language.md lists what is built in"
)]
pub trait Made<const KEY: u64, const IS_STD: bool, Callee> {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

macro_rules! results {
    ($([$($generics:tt)*] $ty:ty, $is_std:tt => $output:ty, $finding:ty, $waits:ty, $varies:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const K: u64, C, $($generics)*> Made<K, $is_std, C> for $ty {
            type Output = $output;
            type Finding = $finding;
            type Waits = $waits;
            type Varies = $varies;
        }
    )*};
}

results! {
    [const S: bool, T, F, W, V] Call<T, F, W, V>, S => T, F, W, V;
    [const S: bool, T: Made<K, S, C>] Option<T>, S => Self, T::Finding, No, No;
    [const S: bool, T: Made<K, S, C>, E] Result<T, E>, S => Self, T::Finding, No, No;
    [T: Element] T, true => T, FromStd<C, Typed<T>>, No, No;
    [T: Element, U: Element] (T, U), true => Self, FromStd<C, <Self as BuiltIn>::Finding>, No, No;
    [] (), true => (), FromStd<C, <() as BuiltIn>::Finding>, No, No;
    [] usize, true => u32, FromStd<C, Typed<u32>>, No, No;
}

pub struct Key<const KEY: u64, const IS_STD: bool>;

pub fn made<const KEY: u64, const IS_STD: bool, R, C, T, F, W, V>(
    _: R,
    _: Key<KEY, IS_STD>,
    _: Slot<C>,
    _: Probe<F, W, V>,
) -> T
where
    R: Made<KEY, IS_STD, C, Output = T, Finding = F, Waits = W, Varies = V>,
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
