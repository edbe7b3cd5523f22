//! Analyses a kernel from the shapes of its arguments.

use super::Argument;
use super::argument::Value;
use super::kernel::check_names;
use super::matching::Matching;
use crate::error::{Error, Result};
use crate::lang::signature::ParamKind;
use crate::launch::{self, Analysis, Arg, ArgKind, Instance};
use crate::shape::{Extents, MAX_RANK};

/// Checks a kernel for these shapes, with no device and no data. The first fault or warning is an
/// `Err`, and otherwise the result says what is proven.
///
/// `Types` is `()`, one type or a tuple; see [`Instance`]. Give each tensor as an
/// [`Argument::shape`]. A scalar that is left out may have any value, unless a `requires` names it,
/// and an optional tensor that is left out is `None`. It goes through every workgroup if it can,
/// so small shapes with a ragged edge serve best.
///
/// ```
/// use tensor_core::analysis::{Proof, check};
/// use tensor_core::{dynamic::Argument, prelude::*};
///
/// #[kernel(workgroup = 64)]
/// fn reverse<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
///     let mut block = Shared::<f32, 64>::new();
///     block[local_id()] = y[local_id()];
///     barrier();
///     y[local_id()] = block[63 - local_id()];
/// }
///
/// let analysis = check::<reverse, _>(&[Argument::shape("y", &[100])])?;
/// assert_eq!(analysis.race_free, Proof::Proven);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn check<K: Instance<Types>, Types>(arguments: &[Argument<'_>]) -> Result<Analysis> {
    let definition = K::DEFINITION.flattened();
    let kernel = definition.signature.name;
    check_names(definition, arguments)?;
    let mut matching = Matching::new(definition);
    let params = definition.signature.params.iter();
    let mut args = Vec::new();
    for (place, (param, ty)) in params.zip(definition.param_types()).enumerate() {
        let argument = arguments.iter().find(|given| given.name() == param.name);
        let value = argument.map(|argument| &argument.value);
        args.push(match (param.kind, value) {
            (ParamKind::Tensor(spec), Some(Value::Shape(extents))) => {
                let dims = matching.shape(place, spec.shape, extents, &[None; MAX_RANK])?;
                Arg(ArgKind::Shape(Extents::of(extents), dims))
            }
            (_, Some(value)) => matching.admit(place, &ty, value)?,
            (ParamKind::Tensor(spec), None) if spec.is_optional => launch::absent(),
            (ParamKind::Scalar(_), None) => launch::absent(),
            (_, None) => {
                let argument = param.name;
                return Err(Error::MissingArgument { kernel, argument });
            }
        });
    }
    launch::analyse_shapes(definition, &args)
}
