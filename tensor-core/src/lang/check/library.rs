//! What bodies use of `std` besides methods: `?`, `Default`, `From`, panics and a few functions.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Computes, FromStd, Probe, unreached};
use crate::element::{Element, Integer};
use crate::gate::{Check, Impossible, Never, Pass};
use crate::lang::constants::{Constant, constant};
use crate::lang::hidden::{Body, Finding, Findings, Library, Method, No, Typed};
use crate::lang::syntax::{Expr, Function};
use crate::lang::variants::{UnitVariant, constructor};
use crate::lang::{Call, DeviceValue, Item, Line};
use crate::shape::Idx;

pub fn never() -> ! {
    unreached()
}

pub fn same<T>(_: T, _: T) {}

/// Checks an argument of a panic's message.
pub fn shown<T: ?Sized>(_: &T) {}

/// The result of a function that is surely `std`'s.
pub fn library<T>(_: T, _: Probe<Library>) -> T {
    unreached()
}

pub fn from_fn<T, const N: usize>(_: impl FnMut(u32) -> T) -> Call<[T; N], Library<(), N>> {
    Call::NEW
}

/// Tells the functions of `iter` from `array::from_fn`.
pub type Generates = Library<((),)>;

/// `min`, `max` or `clamp`, on a number whose type is still open.
pub fn alike<T: Computes, const N: usize>(_: [T; N], _: Probe<Method>) -> T {
    unreached()
}

#[diagnostic::on_unimplemented(
    message = "kernels can't try to make a `{Self}` of a `{From}`",
    label = "`try_into` goes between integers, from a slice to an array, and by an `impl TryFrom` under `#[device_fn]`"
)]
pub trait TriesFrom<From> {
    type Error;
    type Finding;
}

#[diagnostic::do_not_recommend]
impl<A: Integer, T: Integer + TryFrom<A>> TriesFrom<A> for T {
    type Error = T::Error;
    type Finding = Library<T>;
}

#[diagnostic::do_not_recommend]
impl<T: Copy, const N: usize> TriesFrom<&[T]> for [T; N] {
    type Error = std::array::TryFromSliceError;
    type Finding = Library<(), N>;
}

pub fn try_into<A, T: TriesFrom<A, Error = E, Finding = F>, E, F>(
    _: A,
    _: Probe<F>,
) -> Result<T, E> {
    unreached()
}

/// A struct's name is also a type's, and so has this function. A variant's is not.
pub trait IsStruct: Sized {
    fn __name_a_variant_with_its_enum(self) -> Self {
        self
    }
}

impl<T> IsStruct for T {}

#[diagnostic::on_unimplemented(
    message = "kernels can't add up or multiply items of type `{Self}`",
    label = "expected numbers or lines; mark your own `impl Sum` with `#[device_fn]`, or use `fold`"
)]
pub trait Summand<Total, const IS_PRODUCT: bool> {
    type Finding;
}

macro_rules! summands {
    ($([$($generics:tt)*] $ty:ty => $total:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const IS_PRODUCT: bool, $($generics)*> Summand<$total, IS_PRODUCT> for $ty {
            type Finding = Library<$total>;
        }
    )*};
}

summands! {
    [T: Computes + Item] &T => T;
    [D, L] Idx<D, L> => u32;
    [] &usize => u32;
}

/// Method lookup falls through to this from an iterator. It also has a range's fields.
pub struct Summands<T> {
    pub start: T,
    pub end: T,
}

impl<T> Summands<T> {
    pub fn sum<Total>(&self) -> Call<Total, <T as Summand<Total, false>>::Finding>
    where
        T: Summand<Total, false>,
    {
        Call::NEW
    }

    pub fn product<Total>(&self) -> Call<Total, <T as Summand<Total, true>>::Finding>
    where
        T: Summand<Total, true>,
    {
        Call::NEW
    }
}

/// Its single impl lets either type settle the other.
#[diagnostic::on_unimplemented(
    message = "items of type `{Item}` don't come to a `{Total}`",
    label = "convert them first, with `map` and `as`"
)]
pub trait Totals<Item, Total> {}

#[diagnostic::do_not_recommend]
impl<T> Totals<T, T> for Check {}
// Never applies. rustc would explain a lone impl at length.
#[diagnostic::do_not_recommend]
impl<T> Totals<[T; 0], Never> for Check where [T; 0]: Impossible {}

#[diagnostic::on_unimplemented(
    message = "`?` needs an `Option` or a `Result`, not `{Self}`",
    label = "remove the `?`"
)]
pub trait Tries {
    type Success;
    type Failure;
}

#[diagnostic::do_not_recommend]
impl<T> Tries for Option<T> {
    type Success = T;
    type Failure = Option<()>;
}

#[diagnostic::do_not_recommend]
impl<T, E> Tries for Result<T, E> {
    type Success = T;
    type Failure = Result<(), E>;
}

#[diagnostic::on_unimplemented(
    message = "`?` can't leave a function that returns `{Self}`",
    label = "this would return the `None`, or the `Err` as it is",
    note = "convert it first, with `ok`, `ok_or` or `map_err`"
)]
pub trait Returns<Failure> {}

#[diagnostic::do_not_recommend]
impl<T> Returns<Option<()>> for Option<T> {}
#[diagnostic::do_not_recommend]
impl<T, E> Returns<Result<(), E>> for Result<T, E> {}

pub fn attempt<T: Tries<Success = S, Failure = F>, S, F>(_: T) -> Result<S, F> {
    unreached()
}

pub fn give_up<F, T: Returns<F>>(_: F) -> T {
    unreached()
}

/// The finding for `T::default()`, which the host works out.
pub struct DefaultOf<T>(PhantomData<T>);

impl<T: DeviceValue + Default> Findings for DefaultOf<T> {
    fn collect(findings: &mut Vec<Finding>) {
        static FUNCTION: Function = Function {
            file: file!(),
            line: line!(),
            locals: 0,
            params: &[],
            borrows_self: false,
            requires: &[],
            body: Expr::Constant(0),
        };
        findings.push(Finding::Helper(|| Body {
            function: &FUNCTION,
            findings: Vec::new(),
            constants: vec![constant(&T::default(), "default()")],
        }));
    }
}

#[diagnostic::on_unimplemented(
    message = "the default value of `{Self}` can't reach a device",
    label = "the host works it out, so add `#[derive(Default, DeviceValue)]` to the type"
)]
pub trait Defaults<Gate> {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

#[diagnostic::on_unimplemented(
    message = "kernels can't make a `{Self}` of a `{From}`",
    label = "convert a number with `as`, or mark your own `impl From` with `#[device_fn]`"
)]
pub trait Converts<From, Gate> {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

macro_rules! results {
    ($($class:path, [$($generics:tt)*] $ty:ty => $output:ty, $finding:ty, $waits:ty, $varies:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $class for $ty {
            type Output = $output;
            type Finding = $finding;
            type Waits = $waits;
            type Varies = $varies;
        }
    )*};
}

results! {
    Defaults<Pass>, [T, F, W, V] Call<T, F, W, V> => T, F, W, V;
    Defaults<Pass>, [T: DeviceValue + Default] T => T, DefaultOf<T>, No, No;
    Converts<A, Pass>, [A, T, F, W, V] Call<T, F, W, V> => T, F, W, V;
    Converts<A, Pass>, [A: Element, T: Element + From<A>] T => T, Typed<T>, No, No;
    Converts<A, Pass>, [A: Element + Into<usize>] usize => u32, Typed<u32>, No, No;
    Converts<A, Pass>, [A: Element + Into<isize>] isize => i32, Typed<i32>, No, No;
    Converts<u8, Pass>, [] char => char, Typed<char>, No, No;
    Converts<char, Pass>, [] u32 => u32, Typed<u32>, No, No;
    Converts<A, Pass>, [A: Element + Into<f64>] f64 => f64, Typed<f64>, No, No;
    Converts<A, Pass>, [A: Element + Into<u128>] u128 => u128, Typed<u128>, No, No;
    Converts<A, Pass>, [A: Element + Into<i128>] i128 => i128, Typed<i128>, No, No;
    Converts<Idx<D, L>, Pass>, [D, L] u32 => u32, Typed<u32>, No, No;
    Converts<T, Pass>, [T: Element, const L: usize] Line<T, L> => Self, Typed<Self>, No, No;
    // These never apply. With two impls to choose from, a failure leaves the finding unknown, and
    // so is a single error.
    Defaults<Never>, [T: Impossible] T => T, (), No, No;
    Converts<A, Never>, [A, T: Impossible] T => T, (), No, No;
}

/// `T::default()`.
pub fn call_default<
    R: Defaults<G, Output = T, Finding = F, Waits = W, Varies = V>,
    G,
    T,
    F,
    W,
    V,
>(
    _: R,
    _: Probe<F, W, V>,
) -> T {
    unreached()
}

/// `Default::default()`, whose type comes from its use.
pub fn any_default<T: Defaults<G, Finding = F>, G, F>(_: T, _: Probe<F>) -> T {
    unreached()
}

pub fn into<A, T: Converts<A, G, Finding = F>, G, F>(_: A, _: Probe<F>) -> T {
    unreached()
}

/// `T::from(value)`. The second argument is `0`: where the callee is `From`'s, rustc's fallback
/// picks `From<T>`, which every type has.
pub fn convert<Callee: FnOnce(Taken) -> R, Taken, A, R, G, T, F, W, V>(
    _: Callee,
    _: impl TakenAs<A, R, Taken>,
    _: A,
    _: Probe<FromStd<Callee, F>, W, V>,
) -> T
where
    R: Converts<A, G, Output = T, Finding = F, Waits = W, Varies = V>,
{
    unreached()
}

#[diagnostic::on_unimplemented(
    message = "expected `{Taken}`, found `{Given}`",
    label = "convert a number with `as`"
)]
pub trait TakenAs<Given, Result, Taken> {}

#[diagnostic::do_not_recommend]
impl<A, R> TakenAs<A, R, R> for i32 {}
#[diagnostic::do_not_recommend]
impl<A, R> TakenAs<A, R, A> for i64 {}

/// The result of `clone`. Method lookup tries a `#[device_fn]` of that name first.
pub struct Cloned<R>(PhantomData<R>);
pub struct Duplicate<R>(PhantomData<R>);

pub fn cloned<R>(_: R) -> Cloned<R> {
    Cloned(PhantomData)
}

impl<T, F, W, V> Cloned<Call<T, F, W, V>> {
    pub fn get(&self, _: Probe<F, W, V>) -> T {
        unreached()
    }
}

impl<R> Deref for Cloned<R> {
    type Target = Duplicate<R>;

    fn deref(&self) -> &Duplicate<R> {
        unreached()
    }
}

impl<R> Duplicate<R> {
    pub fn get(&self, _: Probe<Library>) -> R {
        unreached()
    }
}

/// The value of a path that is spelt like a variant. Method lookup tries a [`DeviceValue`] first, then a
/// constructor; anything else is known by its name.
pub struct MaybeVariant<'a, T>(pub &'a T);
pub struct ByName;

impl<T: DeviceValue> MaybeVariant<'_, T> {
    pub fn constant(&self, path: &'static str, _name: &'static str) -> Constant {
        constant(self.0, path)
    }
}

impl<T> Deref for MaybeVariant<'_, T> {
    type Target = MaybeConstructor<T>;

    fn deref(&self) -> &MaybeConstructor<T> {
        &MaybeConstructor(PhantomData)
    }
}

pub struct MaybeConstructor<T>(PhantomData<T>);

/// A tuple struct or a variant of one field, as `map` takes it.
pub trait Constructs<Field> {
    fn constant(&self, path: &'static str, name: &'static str) -> Constant {
        let owner = path.rsplit("::").nth(1);
        let is_variant = owner.map_or(matches!(name, "Some" | "Ok" | "Err"), |owner| {
            owner.starts_with(char::is_uppercase)
        });
        constructor(is_variant.then_some(name))
    }
}

impl<F: FnOnce(Field) -> R, Field, R> Constructs<Field> for MaybeConstructor<F> {}

impl<T> Deref for MaybeConstructor<T> {
    type Target = ByName;

    fn deref(&self) -> &ByName {
        &ByName
    }
}

impl ByName {
    pub fn constant(&self, _path: &'static str, name: &'static str) -> Constant {
        UnitVariant(name).constant()
    }
}
