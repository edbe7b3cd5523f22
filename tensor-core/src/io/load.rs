//! The types that a checkpoint can fill.

use super::walk::{Walk, join};
use crate::element::Element;
use crate::quantized::{FixedWidth, Format, Quantized, WholeBlocks};
use crate::shape::{Dim, Role, Shape};
use crate::tensor::Tensor;

/// A tensor, or a struct of them, that a [`Loader`](super::Loader) can fill. Derive it.
///
/// A field's tensors are named by the path to it, joined with dots.
///
/// | Field type | Loads |
/// | --- | --- |
/// | `Tensor<E, S, R>` | The tensor of that name, with role `R` |
/// | [`Quantized<Q, S, R>`](Quantized) | The blocks of that name, or with `convert` a float matrix |
/// | A struct with `#[derive(Load)]` | Its fields, under `name.` |
/// | `Vec<T>`, `[T; N]` | `name.0`, `name.1` and so on |
/// | `Option<T>` | `None` if no tensor is at or under the name |
///
/// | Attribute | Meaning |
/// | --- | --- |
/// | `#[load(name = "a.b")]` on a field | Its name in the checkpoint |
/// | `#[load(flatten)]` on a field | Its own fields add nothing to the path |
/// | `#[load(prefix = "a.b")]` on the struct | Goes before each field's name |
///
/// ```
/// use tensor_core::{io::Load, prelude::*};
///
/// dims!(Hidden);
///
/// #[derive(Load)]
/// #[load(prefix = "encoder")]
/// struct Encoder {
///     #[load(name = "layer")]
///     layers: Vec<Layer>, // encoder.layer.0.dense.weight, ...
/// }
///
/// #[derive(Load)]
/// struct Layer {
///     #[load(name = "dense.weight")]
///     weight: Tensor<f32, (Hidden, Hidden)>,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be loaded from a checkpoint",
    label = "expected a `Tensor`, a struct with `#[derive(Load)]`, or a `Vec`, array or `Option` of them",
    note = "keep what is not a weight in a struct around this one"
)]
pub trait Load: Sized {
    /// Visits every tensor under `path`, even after one has failed. It gives `None` unless the
    /// walk made them all.
    #[doc(hidden)]
    fn visit(walk: &mut Walk<'_>, path: &str) -> Option<Self>;
}

/// What the derive uses.
pub(crate) mod hidden {
    pub use super::Load;
    pub use crate::io::walk::Walk;

    /// Visits the field `name` of the struct at `path`.
    pub fn load_field<T: Load>(walk: &mut Walk<'_>, path: &str, name: &str) -> Option<T> {
        T::visit(walk, &super::join(path, name))
    }
}

#[diagnostic::do_not_recommend]
impl<E: Element, S: Shape, R: Role> Load for Tensor<E, S, R> {
    fn visit(walk: &mut Walk<'_>, path: &str) -> Option<Self> {
        Some(walk.tensor(path)?.with_role(R::default()))
    }
}

// This one is recommended, so that the error names a dimension that the blocks don't divide.
impl<Q: Format, Out: Dim, In: WholeBlocks<Q>, R: Role> Load for Quantized<Q, (Out, In), R> {
    fn visit(walk: &mut Walk<'_>, path: &str) -> Option<Self> {
        let () = FixedWidth::<Q, In>::FITS;
        Some(walk.quantized(path)?.with_role(R::default()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Load> Load for Option<T> {
    fn visit(walk: &mut Walk<'_>, path: &str) -> Option<Self> {
        if walk.has_any(path) {
            T::visit(walk, path).map(Some)
        } else {
            Some(None)
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Load> Load for Vec<T> {
    fn visit(walk: &mut Walk<'_>, path: &str) -> Option<Self> {
        let count = walk.count(path);
        repeated(walk, path, count)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Load, const N: usize> Load for [T; N] {
    fn visit(walk: &mut Walk<'_>, path: &str) -> Option<Self> {
        repeated(walk, path, N)?.try_into().ok()
    }
}

fn repeated<T: Load>(walk: &mut Walk<'_>, path: &str, count: usize) -> Option<Vec<T>> {
    let items: Vec<_> = (0..count)
        .map(|index| T::visit(walk, &join(path, &index.to_string())))
        .collect();
    items.into_iter().collect()
}
