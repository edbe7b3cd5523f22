//! Multi-head attention, fused so that its memory grows linearly with the sequence.

mod blocks;
mod checks;
mod fragments;
mod groups;
mod masks;
mod plan;
mod softmax;
mod tiled;

use std::marker::PhantomData;

use super::Holds;
use super::folding::{Operand, agree};
use crate::element::Real;
use crate::error::Result;
use crate::gate::{After, Check};
use crate::prelude::*;
use checks::{AttentionRoles, AttentionShapes, GroupedShapes, MaskShape};
use masks::Masks;
use plan::Problem;

roles!(
    /// The role of attention's queries.
    pub Query,
    /// The role of attention's keys.
    pub Key,
    /// The role of attention's values.
    pub Value,
);

/// Scaled dot-product attention: `softmax(q kᵀ / √Head) v` for every head.
///
/// Queries have shape `(Batch, Queries, Heads, Head)`, as a projection leaves them, and so has the
/// result. Keys and values have shape `(Batch, Keys, Heads, Head)`; a slice of a cache will do. A
/// query whose keys are all masked gives zeros. What a mask hides doesn't matter, even if it is
/// infinite or NaN.
///
/// ```
/// use tensor_core::ops::{Attention, Key, Query, Value};
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let tokens = |data: [f32; 2]| Tensor::from_slice(&device, (1, 2, 1, 1), &data);
/// let (q, k) = (tokens([0.0, 0.0])?.with_role(Query), tokens([1.0, 2.0])?.with_role(Key));
/// let v = tokens([4.0, 8.0])?.with_role(Value);
/// assert_eq!(Attention::new(&q, &k, &v).causal().run()?.to_vec()?, [4.0, 6.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "nothing is computed until `run`"]
pub struct Attention<'a, F, QueryShape, KeyShape, Mask = F> {
    tensors: [Operand<'a, F>; 3],
    mask: Operand<'a, Mask>,
    masks: Masks,
    scale: f32,
    is_grouped: bool,
    shape: QueryShape,
    marker: PhantomData<KeyShape>,
}

impl<'a, F: Real, QueryShape: Shape, KeyShape: Shape> Attention<'a, F, QueryShape, KeyShape> {
    /// Attention of `q` over `k` and `v`, which must have the roles [`Query`], [`Key`] and [`Value`].
    pub fn new<Q, K, V, Gate>(q: &'a Q, k: &'a K, v: &'a V) -> Self
    where
        Q: AsView<Element = F, Shape = QueryShape>,
        K: AsView<Shape = KeyShape> + Holds<F>,
        V: AsView + Holds<F>,
        Check: AttentionRoles<Q::Role, K::Role, V::Role, Ok = Gate>,
        Q: After<Gate, It: AttentionShapes<QueryShape, KeyShape, V::Shape>>,
    {
        Self::of(q.view(), [Operand::same(k), Operand::same(v)])
    }

    /// As [`new`](Self::new), with fewer heads of keys and values, each of which serves a run of the
    /// queries' heads. Their count must divide that of the queries.
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// dims!(Heads = 4, Groups = 2);
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::ones(&device, (1, 1, Heads, 1))?.with_role(Query);
    /// let k = Tensor::ones(&device, (1, 1, Groups, 1))?.with_role(Key);
    /// let v = Tensor::from_slice(&device, k.shape(), &[3.0, 5.0])?.with_role(Value);
    /// let y = Attention::grouped(&q, &k, &v).run()?;
    /// assert_eq!(ops::round(&y)?.to_vec()?, [3.0, 3.0, 5.0, 5.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn grouped<Q, K, V, Gate>(q: &'a Q, k: &'a K, v: &'a V) -> Self
    where
        Q: AsView<Element = F, Shape = QueryShape>,
        K: AsView<Shape = KeyShape> + Holds<F>,
        V: AsView + Holds<F>,
        Check: AttentionRoles<Q::Role, K::Role, V::Role, Ok = Gate>,
        Q: After<Gate, It: GroupedShapes<QueryShape, KeyShape, V::Shape>>,
    {
        let () = groups::Groups::<QueryShape, KeyShape>::ARE_EVEN;
        Self {
            is_grouped: true,
            ..Self::of(q.view(), [Operand::same(k), Operand::same(v)])
        }
    }

    fn of<R, L>(q: View<'a, F, QueryShape, R, L>, [k, v]: [Operand<'a, F>; 2]) -> Self {
        let (q, shape) = (Operand::of(q), q.shape);
        let mask = Operand::of(q.nothing::<_, 2>((0, 0)));
        Self {
            tensors: [q, k, v],
            mask,
            masks: Masks {
                is_padded: false,
                is_causal: false,
            },
            scale: (q.extents[3] as f32).sqrt().recip(),
            is_grouped: false,
            shape,
            marker: PhantomData,
        }
    }
}

impl<'a, F: Real, QueryShape: Shape, KeyShape: Shape, Mask: Element>
    Attention<'a, F, QueryShape, KeyShape, Mask>
{
    /// Hides the keys whose element of `mask`, of shape `(Batch, Keys)`, is zero or `false`.
    pub fn padding<M>(self, mask: &'a M) -> Attention<'a, F, QueryShape, KeyShape, M::Element>
    where
        M: AsView<Shape: MaskShape<KeyShape>>,
    {
        Attention {
            tensors: self.tensors,
            mask: Operand::of(mask.view()),
            masks: Masks {
                is_padded: true,
                ..self.masks
            },
            scale: self.scale,
            is_grouped: self.is_grouped,
            shape: self.shape,
            marker: PhantomData,
        }
    }

    /// Hides later keys from each query. If there are fewer queries than keys, they stand for the
    /// last positions, as they do over a cache.
    pub fn causal(self) -> Self {
        Self {
            masks: Masks {
                is_causal: true,
                ..self.masks
            },
            ..self
        }
    }

    /// Multiplies the scores by `scale` instead of `1 / √Head`.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Queues the attention.
    pub fn run(self) -> Result<Tensor<F, QueryShape>> {
        let [q, k, _] = self.tensors;
        let masks = self.masks;
        if masks.is_padded {
            agree(
                "attention",
                "Batch",
                ("k", k.extents[0]),
                ("mask", self.mask.extents[0]),
            )?;
            agree(
                "attention",
                "Keys",
                ("k", k.extents[1]),
                ("mask", self.mask.extents[1]),
            )?;
        }
        let mut result = Tensor::unwritten(q.device(), self.shape)?;
        let [mut q, k, v] = self.tensors.map(by_head);
        let (factor, scale) = split_scale(self.scale);
        let scaled;
        if factor != 1.0 {
            scaled = ops::mul_scalar(&q, F::from_f32(factor))?;
            q = scaled.view().loosened();
        }
        let ([batch, keys], strides) = self.mask.padded();
        let problem = Problem {
            tensors: [q, k, v],
            mask: self.mask.laid_out((batch, keys), strides),
            masks,
            scale,
        };
        let out = by_head(Operand::of(Tensor::view_mut(&mut result).0));
        if self.is_grouped && q.shape().1 != k.shape().1 {
            problem.launch_grouped(out)?;
        } else {
            problem.launch(&mut ViewMut(out))?;
        }
        Ok(result)
    }
}

/// A factor for the queries, and a scale for the kernels. Those take the largest product for the
/// largest score, so theirs is positive, and it gives powers of two, which are what a GPU computes.
fn split_scale(scale: f32) -> (f32, f32) {
    use std::f32::consts::LOG2_E;
    if scale.is_normal() {
        (scale.signum(), (scale.abs() * LOG2_E).min(f32::MAX))
    } else {
        (scale, LOG2_E)
    }
}

/// `(Batch, Heads, Positions, Head)`, so that neighbouring workgroups share their keys.
fn by_head<F: Real>(tensor: Operand<'_, F>) -> View<'_, F, (usize, usize, usize, usize)> {
    let ([batch, heads, positions, head], strides) = tensor.swapped(1, 2).padded();
    tensor.laid_out((batch, heads, positions, head), strides)
}
