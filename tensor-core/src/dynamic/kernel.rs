//! A kernel as a value, launched with named arguments.

use std::fmt;

use smallvec::SmallVec;

use super::Argument;
use super::matching::Matching;
use crate::error::{Error, Result};
use crate::lang::signature::ParamKind;
use crate::launch::{self, Arg, Definition, Instance};

/// A kernel with its generics chosen, as a value that a table of ops can hold.
///
/// Its launch makes at run time the checks that a typed launch leaves to the compiler, and then
/// runs the same code.
///
/// ```
/// use tensor_core::dynamic::{DynKernel, TensorRef};
/// use tensor_core::{Error, prelude::*};
///
/// roles!(Logits, Labels);
///
/// #[kernel]
/// fn double<N>(x: &Tensor<f32, (N,), Logits>, #[each] y: &mut Tensor<f32, (N,)>) {
///     y.write(2.0 * x[y.index()]);
/// }
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2,), &[1.0f32, 2.0])?.with_role(Labels);
/// let mut y = Tensor::<f32, _>::zeros(&device, (2,))?;
/// let arguments = [TensorRef::new("x", &x).into(), TensorRef::new_mut("y", &mut y).into()];
/// let result = DynKernel::new::<double, ()>().launch(&arguments);
/// assert!(matches!(result, Err(Error::ArgumentMismatch { argument: "x", what: "role", .. })));
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct DynKernel(Definition);

impl DynKernel {
    /// The kernel `K`, written with its const arguments, for the element types `Types`: `()`, one
    /// type, or a tuple. A dimension that must be fixed counts among them. See [`Instance`].
    pub const fn new<K: Instance<Types> + 'static, Types: 'static>() -> Self {
        Self(K::DEFINITION.for_erased_arguments::<K, Types>())
    }

    /// The kernel's name.
    pub fn name(&self) -> &'static str {
        self.0.signature.name
    }

    /// Checks the arguments, which may come in any order, and queues the kernel on their device.
    ///
    /// The fields of a struct of tensors are arguments of their own, with names such as `layer.bias`.
    /// An optional tensor is `None` if it is left out.
    pub fn launch(&self, arguments: &[Argument<'_>]) -> Result<()> {
        let definition = self.0.flattened();
        let kernel = self.name();
        let params = definition.signature.params;
        check_names(definition, arguments)?;
        let mut matching = Matching::new(definition);
        let mut args = SmallVec::<[Arg<'_>; 8]>::new();
        for (place, (param, ty)) in params.iter().zip(definition.param_types()).enumerate() {
            let argument = arguments
                .iter()
                .find(|argument| argument.name() == param.name);
            if argument.is_none()
                && matches!(param.kind, ParamKind::Tensor(spec) if spec.is_optional)
            {
                args.push(launch::absent());
                continue;
            }
            let argument = argument.ok_or(Error::MissingArgument {
                kernel,
                argument: param.name,
            })?;
            args.push(matching.admit(place, &ty, &argument.value)?);
        }
        launch::launch(definition, &args)
    }
}

/// Each name must be a parameter's, and come only once.
pub(super) fn check_names(definition: Definition, arguments: &[Argument<'_>]) -> Result<()> {
    let kernel = definition.signature.name;
    let params = definition.signature.params;
    for (place, argument) in arguments.iter().enumerate() {
        let name = argument.name();
        if params.iter().all(|param| param.name != name) {
            let known = params.iter().map(|param| param.name).collect();
            return Err(Error::UnknownArgument {
                kernel,
                argument: name.to_owned(),
                known,
            });
        }
        if arguments[..place]
            .iter()
            .any(|earlier| earlier.name() == name)
        {
            return Err(Error::DuplicateName {
                owner: kernel.to_owned(),
                name: name.to_owned(),
            });
        }
    }
    Ok(())
}

impl fmt::Debug for DynKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynKernel({})", self.name())
    }
}
