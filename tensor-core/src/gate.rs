//! Chains trait checks so that only the first failure is reported.
//!
//! Each check yields [`Pass`], and the next is stated on `<T as After<that>>::It`. After a failure
//! the later checks stay ambiguous, and rustc says nothing about them.

/// What a check that holds yields.
pub struct Pass;

/// A second possibility, which keeps rustc from guessing.
pub struct Never;

/// Implemented for nothing. An impl with this bound makes rustc weigh the bounds of its rival.
pub trait Impossible {}

/// The type that checks are implemented for.
pub struct Check;

/// Gives [`Check`] and `Self`, once `Gate` is known.
pub trait After<Gate> {
    /// Always [`Check`].
    type It;
    /// Always `Self`.
    type Same: ?Sized;
}

impl<T: ?Sized> After<Pass> for T {
    type It = Check;
    type Same = T;
}

impl<T: ?Sized> After<Never> for T {
    type It = Check;
    type Same = T;
}

/// Lets a bound open a gate: `T` is in the class that `Class` stands for. Being unnameable, it
/// also seals the traits that require it.
pub trait Member<Class> {
    /// Always [`Pass`].
    type Ok;
}

/// The classes of [`Member`].
pub mod class {
    /// Types that implement `Element`.
    pub struct Element;
    /// Types that implement `Number`.
    pub struct Number;
    /// Types that implement `Float`.
    pub struct Float;
    /// Types that implement `Int`.
    pub struct Int;
    /// Supported line sizes.
    pub struct Line;
    /// Layouts.
    pub struct Layout;
    /// Layouts with contiguous rows.
    pub struct Rows;
}
