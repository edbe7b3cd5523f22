//! From a launch's arguments to a dispatch.
//!
//! The types have been checked at compile time. A warm launch gathers extents and scalars into
//! words, finds its specialisation, compares a few of the words, and queues the work.

mod analysis;
mod argument;
mod describe;
#[cfg(feature = "cuda")]
mod dump;
mod examiner;
mod example;
pub(crate) mod fields;
mod first_launch;
mod flatten;
mod listing;
mod message;
#[cfg(any(test, mutation))]
mod mutation;
mod plan;
pub(crate) mod values;

use std::any::TypeId;

use smallvec::SmallVec;

pub(crate) use analysis::analyse_shapes;
pub use analysis::{Analysis, Proof};
pub use argument::{Arg, PartsOf, ShapeParts, absent, codec, shape_arg, tensor_arg};
pub(crate) use argument::{ArgKind, Encode, TensorArg};
pub use describe::{
    Access, Description, DimDescription, Ownership, ParamDescription, SharedDescription, describe,
    describe_on,
};
pub use example::{HasExample, HasNoExample, example};
pub use fields::Tensors;
pub use flatten::{StandIns, launch_structs};
#[cfg(feature = "cuda")]
pub use listing::ptx;
pub use listing::{ir, wgsl};
pub use message::{Message, Row};

use crate::device::{Binding, CacheKey};
use crate::error::{Error, Result};
use crate::ir::Stmt;
use crate::lang::hidden::Body;
use crate::lang::lower::{FAULT_SLOT_WORD, HEADER_WORDS};
use crate::lang::signature::{Nesting, ParamKind, Signature};
use crate::lang::value::{Form, Words};
use crate::shape::DimInfo;
use fields::Part;
use flatten::Flattened;
use plan::Plan;

/// A `#[kernel]`, with the generic arguments that are written out at a launch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    label = "expected the name of a `#[kernel]` function, with its const arguments"
)]
pub trait Kernel {
    /// The kernel's dimensions, shapes and roles when no argument names them.
    #[doc(hidden)]
    type Unnamed;
    #[doc(hidden)]
    const SIGNATURE: &'static Signature;
    /// Its one instance, if it has no generics but names.
    #[doc(hidden)]
    #[inline]
    fn __example() -> Option<Definition> {
        None
    }
}

/// A [`Kernel`] with the types that its arguments settle.
///
/// `Types` holds its element types in the order of its generics: `()`, one type, or a tuple. A
/// dimension that must be fixed counts among them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be made for the types `{Types}`",
    label = "give its element types: `()` for none, a type for one, and a tuple for more"
)]
pub trait Instance<Types, Names = <Self as Kernel>::Unnamed>: Kernel {
    /// The dimensions of each parameter whose shape is written as a tuple.
    #[doc(hidden)]
    const DIMS: &'static [&'static [DimInfo]];
    /// The dimensions of each other parameter, where `Types` settles its shape.
    #[doc(hidden)]
    const SHAPES: &'static [Option<&'static [DimInfo]>] = &[];
    /// The signature, with the sizes that depend on `Types`.
    #[doc(hidden)]
    const SETTLED: &'static Signature = Self::SIGNATURE;
    #[doc(hidden)]
    const DEFINITION: Definition;
    #[doc(hidden)]
    fn param_types() -> Vec<ParamType>;
    #[doc(hidden)]
    fn body() -> Body;
}

/// What an instance says about one parameter.
#[derive(Clone)]
pub enum ParamType {
    /// A scalar of this form.
    Scalar(Form),
    /// A shape.
    Shape,
    /// A tensor whose items have this form.
    Tensor(Form),
    /// A struct of tensors.
    Struct(Part, StandIns),
}

/// An [`Instance`] without its generics, so that launching is compiled only once.
#[derive(Clone, Copy)]
pub struct Definition {
    id: fn() -> TypeId,
    pub(crate) signature: &'static Signature,
    pub(crate) dims: &'static [&'static [DimInfo]],
    pub(crate) shapes: &'static [Option<&'static [DimInfo]>],
    param_types: fn() -> Vec<ParamType>,
    body: fn() -> Body,
    /// Set once the fields of its structs have taken their places.
    flat: Option<&'static Flattened>,
}

impl Definition {
    pub(crate) fn param_types(&self) -> Vec<ParamType> {
        self.flat
            .map_or_else(self.param_types, |flat| flat.types.clone())
    }

    /// It is empty for a kernel without structs.
    fn nesting(&self) -> &'static [Nesting] {
        self.flat.map_or(&[], |flat| &flat.nesting)
    }

    /// A cache key leaves fixed extents to the arguments' types. Arguments without types therefore
    /// get specialisations of their own, which assume only the extents that were checked for them.
    pub(crate) const fn for_erased_arguments<K: 'static, Types: 'static>(self) -> Self {
        Self {
            id: TypeId::of::<(K, Types)>,
            ..self
        }
    }
}

/// The definition of an instance.
pub const fn definition<K: Instance<Types, Names> + 'static, Types: 'static, Names: 'static>()
-> Definition {
    Definition {
        id: TypeId::of::<(K, Types, Names)>,
        signature: K::SETTLED,
        dims: K::DIMS,
        shapes: K::SHAPES,
        param_types: K::param_types,
        body: K::body,
        flat: None,
    }
}

/// Checks what only run time knows, and queues the kernel.
pub fn launch(definition: Definition, args: &[Arg<'_>]) -> Result<()> {
    let signature = definition.signature;
    let mut words = Words::new();
    (0..HEADER_WORDS).for_each(|_| words.push(0));
    let mut key: CacheKey = ((definition.id)(), SmallVec::new());
    let mut bindings = SmallVec::<[Binding<'_>; 8]>::new();
    for (param, arg) in signature.params.iter().zip(args) {
        arg.encode(signature.name, param, &mut words, &mut key.1)?;
        if let (ArgKind::Tensor(tensor), ParamKind::Tensor(spec)) = (&arg.0, &param.kind) {
            // Until the plan is known, `replaces` says only that an output covers its whole buffer.
            let storage = tensor.storage;
            let writes = spec.writes;
            let binding = Binding {
                name: param.name,
                storage,
                writes,
                replaces: writes && tensor.is_whole(),
            };
            check_storage(signature.name, &binding, &bindings)?;
            bindings.push(binding);
        }
    }
    // Without a tensor there is no device, and nothing that the kernel could change.
    let Some(device) = bindings.first().map(|binding| binding.storage.device()) else {
        return Ok(());
    };
    let plan = device.cached(&key, || Plan::new(device, definition, args))?;
    let workgroups = plan.check(&mut words)?;
    bindings
        .iter_mut()
        .zip(&plan.overwrites)
        .for_each(|(binding, overwrites)| binding.replaces &= overwrites);
    #[cfg(any(test, mutation))]
    mutation::try_mutants(&plan, &words, &bindings, workgroups);
    if !plan.first_launch.is_over()
        && let Some(fault) = plan.first_launch.review(device, &words, workgroups)?
    {
        // What it prints on the way to its fault helps to find the cause.
        if plan
            .executable
            .program
            .any(|stmt| matches!(stmt, Stmt::Print { .. }))
        {
            let executable = &plan.executable;
            device.dispatch(
                executable,
                &mut words,
                FAULT_SLOT_WORD,
                &bindings,
                workgroups,
            )?;
        }
        return device.poison(fault, &bindings);
    }
    device.dispatch(
        &plan.executable,
        &mut words,
        FAULT_SLOT_WORD,
        &bindings,
        workgroups,
    )
}

/// Checks one tensor against the earlier ones.
fn check_storage(kernel: &'static str, new: &Binding<'_>, earlier: &[Binding<'_>]) -> Result<()> {
    for old in earlier {
        if old.storage.device() != new.storage.device() {
            return Err(Error::DeviceMismatch {
                kernel,
                first: old.name,
                argument: new.name,
            });
        }
        if (new.writes || old.writes) && old.storage.aliases(new.storage) {
            let (written, other) = if new.writes {
                (new.name, old.name)
            } else {
                (old.name, new.name)
            };
            return Err(Error::Aliased {
                kernel,
                written,
                other,
            });
        }
    }
    Ok(())
}
