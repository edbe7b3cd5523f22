//! Keeps barriers where every invocation reaches them.
//!
//! The macro knows which calls and loads each branch depends on. Their types know which of those
//! vary between invocations, and which calls wait.

use std::marker::PhantomData;
use std::ops::Deref;

use super::Probe;
use crate::lang::Call;
use crate::lang::hidden::{Finding, Findings, No};

pub fn waits<F, W, V>(_: Probe<F, W, V>) -> Effect<W> {
    Effect(PhantomData)
}

pub fn varies<F, W, V>(_: Probe<F, W, V>) -> Effect<V> {
    Effect(PhantomData)
}

pub fn effects<F, W, V>(_: Probe<F, W, V>) -> Effect<(W, V)> {
    Effect(PhantomData)
}

/// Is `Send` if the effect is absent.
pub struct Effect<E>(PhantomData<E>);

pub const NONE: No = No;

impl<W: Send> Effect<W> {
    /// A call that doesn't wait may be guarded by anything.
    pub fn guarded_by<Conditions>(&self, _: Conditions) {}
}

/// Method lookup falls through to this for a call that waits.
pub struct Barrier;

impl<W> Deref for Effect<W> {
    type Target = Barrier;

    fn deref(&self) -> &Barrier {
        &Barrier
    }
}

impl Barrier {
    pub fn guarded_by<Conditions: Uniform>(&self, _: Conditions) {}
}

type Eight<A, B, C, D, E, F, G, H> = PhantomData<(A, B, C, D, E, F, G, H)>;

/// The effect of what each argument of a call guards.
type EachGuard<A, B, C, D, E, F, G, H> = (
    Effect<A>,
    Effect<B>,
    Effect<C>,
    Effect<D>,
    Effect<E>,
    Effect<F>,
    Effect<G>,
    Effect<H>,
);

pub fn each_guard<A, B, C, D, E, F, G, H>(
    _: Eight<A, B, C, D, E, F, G, H>,
) -> EachGuard<A, B, C, D, E, F, G, H> {
    (
        effect(),
        effect(),
        effect(),
        effect(),
        effect(),
        effect(),
        effect(),
        effect(),
    )
}

fn effect<E>() -> Effect<E> {
    Effect(PhantomData)
}

/// The findings of a helper whose parameters may decide who reaches a barrier. `Guards` has the
/// effect of what each of the first eight guards.
pub struct Guarded<F, Guards>(PhantomData<(F, Guards)>);

impl<F: Findings, Guards> Findings for Guarded<F, Guards> {
    fn collect(findings: &mut Vec<Finding>) {
        F::collect(findings);
    }
}

pub fn guarded<T, F, W, V, Guards>(
    _: Call<T, F, W, V>,
    _: Guards,
) -> Call<T, Guarded<F, Guards>, W, V> {
    Call::NEW
}

impl<F, Guards, W, V> Probe<Guarded<F, Guards>, W, V> {
    pub fn guards(&self) -> PhantomData<Guards> {
        PhantomData
    }
}

/// Method lookup falls through to this for any other callee.
pub struct Unguarded;

impl<F, W, V> Deref for Probe<F, W, V> {
    type Target = Unguarded;

    fn deref(&self) -> &Unguarded {
        &Unguarded
    }
}

impl Unguarded {
    pub fn guards(&self) -> Eight<No, No, No, No, No, No, No, No> {
        PhantomData
    }
}

/// What the fields of a parameter guard: `W` for the one whose name hashes to `KEY`, and then the `Rest`.
/// It is `Send`, since the parameter as a whole may vary.
pub struct Field<const KEY: u64, W, Rest>(PhantomData<fn(W, Rest)>);

pub fn field<const KEY: u64, W, Rest>(_: W, _: Rest) -> Field<KEY, W, Rest> {
    Field(PhantomData)
}

/// Method lookup walks `Fields` until it finds `KEY`.
pub struct FindField<const KEY: u64, Fields>(PhantomData<Fields>);

pub fn find_field<const KEY: u64, Fields>(_: Effect<Fields>) -> FindField<KEY, Fields> {
    FindField(PhantomData)
}

impl<const KEY: u64, W, Rest> FindField<KEY, Field<KEY, W, Rest>> {
    pub fn get(&self) -> Effect<W> {
        effect()
    }
}

impl<const KEY: u64> FindField<KEY, No> {
    pub fn get(&self) -> Effect<No> {
        effect()
    }
}

impl<const KEY: u64, const OTHER: u64, W, Rest> Deref for FindField<KEY, Field<OTHER, W, Rest>> {
    type Target = FindField<KEY, Rest>;

    fn deref(&self) -> &Self::Target {
        &FindField(PhantomData)
    }
}

macro_rules! absences {
    ($($name:ident($message:literal, $label:literal, $note:literal);)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label, note = $note)]
        pub trait $name {}

        #[diagnostic::do_not_recommend]
        impl<T: Send> $name for T {}
    )*};
}

absences! {
    Uniform(
        "only some invocations of the workgroup would reach this barrier",
        "this waits for all of them, but a branch, loop or early exit on the way differs between them",
        "move it out of the branch, or branch only on scalars, extents, `origin()`, inputs or `workgroup_any(..)`"
    );
    RunsAlone(
        "an `#[each]` kernel can't wait at a barrier",
        "this waits for the workgroup",
        "mark the output `#[tile(..)]` to have invocations work together"
    );
    Enclosed(
        "a closure can't wait at a barrier",
        "this waits for the workgroup",
        "whoever calls a closure may do so in a branch; use a `#[device_fn]`, or a `for` loop"
    );
    NeverWaits(
        "a trait method can't wait at a barrier",
        "this waits for the workgroup",
        "generic callers rely on that; move the barrier to the caller or to a free `#[device_fn]`"
    );
}

pub fn in_each_kernel<W: RunsAlone>(_: W) {}

pub fn in_closure<W: Enclosed>(_: W) {}

pub fn in_trait_method<W: NeverWaits>(_: W) {}
