//! Multi-head attention, fused so that its memory grows linearly with the sequence.

mod checks;
mod fragments;
mod softmax;
mod tiled;

use std::marker::PhantomData;

use super::Holds;
use super::folding::{Operand, agree};
use super::matmul::{AMPLE_SHARED_BYTES, BUSY, LAVISH_SHARED_BYTES};
use crate::error::Result;
use crate::gate::{After, Check};
use crate::prelude::*;
use crate::{ElementType, ViewMut};
use checks::{AttentionRoles, AttentionShapes, MaskShape};
use fragments::fragment_attention;
use tiled::tiled_attention;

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
/// query whose keys are all masked gives zeros.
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
    options: Options,
    shape: QueryShape,
    marker: PhantomData<KeyShape>,
}

/// What the kernels need to know besides their tensors.
#[derive(Clone, Copy, DeviceValue)]
struct Options {
    scale: f32,
    is_masked: bool,
    is_causal: bool,
}

#[device_fn]
impl Options {
    /// Whether a key exists and is not padding. It has no branch, so the load's wait comes late.
    fn is_real<E: Element, B, K>(
        self,
        mask: &Tensor<E, (B, K)>,
        (batch, key): (u32, u32),
        keys: u32,
    ) -> bool {
        (key < keys) & (!self.is_masked | (mask.get_or((batch, key), 0 as E) as f32 != 0.0))
    }

    /// What to add to the scores of one key: zero, or negative infinity if nothing may attend to it.
    fn key_bias<E: Element, B, K>(
        self,
        mask: &Tensor<E, (B, K)>,
        place: (u32, u32),
        keys: u32,
    ) -> f32 {
        select(self.is_real(mask, place, keys), 0.0, f32::NEG_INFINITY)
    }

    /// How many keys `query` can see. The last query lines up with the last key.
    fn visible_keys(self, query: u32, (queries, keys): (u32, u32)) -> u32 {
        select(
            self.is_causal,
            (query + 1 + keys).saturating_sub(queries).min(keys),
            keys,
        )
    }

    /// Scores are scaled into powers of two, which are what a GPU computes.
    fn binary_scale(self) -> f32 {
        self.scale * std::f32::consts::LOG2_E
    }
}

impl<'a, F: Float, QueryShape: Shape, KeyShape: Shape> Attention<'a, F, QueryShape, KeyShape> {
    /// Attention of `q` over `k` and `v`, which must have the roles [`Query`], [`Key`] and [`Value`].
    pub fn new<Q, K, V, Gate>(q: &'a Q, k: &'a K, v: &'a V) -> Self
    where
        Q: AsView<Element = F, Shape = QueryShape>,
        K: AsView<Shape = KeyShape> + Holds<F>,
        V: AsView + Holds<F>,
        Check: AttentionRoles<Q::Role, K::Role, V::Role, Ok = Gate>,
        Q: After<Gate, It: AttentionShapes<QueryShape, KeyShape, V::Shape>>,
    {
        let (q, shape) = (Operand::of(q.view()), q.view().shape());
        let options = Options {
            scale: (q.extents[3] as f32).sqrt().recip(),
            is_masked: false,
            is_causal: false,
        };
        let mask = Operand::of(q.nothing::<_, 2>((0, 0)));
        Self {
            tensors: [q, Operand::<F>::same(k), Operand::<F>::same(v)],
            mask,
            options,
            shape,
            marker: PhantomData,
        }
    }
}

impl<'a, F: Float, QueryShape: Shape, KeyShape: Shape, Mask: Element>
    Attention<'a, F, QueryShape, KeyShape, Mask>
{
    /// Hides the keys whose element of `mask`, of shape `(Batch, Keys)`, is zero or `false`.
    pub fn padding<M>(self, mask: &'a M) -> Attention<'a, F, QueryShape, KeyShape, M::Element>
    where
        M: AsView<Shape: MaskShape<KeyShape>>,
    {
        let Self {
            tensors,
            options,
            shape,
            marker,
            ..
        } = self;
        Attention {
            tensors,
            mask: Operand::of(mask.view()),
            options: Options {
                is_masked: true,
                ..options
            },
            shape,
            marker,
        }
    }

    /// Hides later keys from each query. If there are fewer queries than keys, they stand for the
    /// last positions, as they do over a cache.
    pub fn causal(self) -> Self {
        Self {
            options: Options {
                is_causal: true,
                ..self.options
            },
            ..self
        }
    }

    /// Multiplies the scores by `scale` instead of `1 / √Head`.
    pub fn scale(self, scale: f32) -> Self {
        Self {
            options: Options {
                scale,
                ..self.options
            },
            ..self
        }
    }

    /// Queues the attention.
    pub fn run(self) -> Result<Tensor<F, QueryShape>> {
        let ([q, k, _], options) = (self.tensors, self.options);
        if options.is_masked {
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
        let (device, head) = (q.device().capabilities(), q.extents[3]);
        let mut result = Tensor::unwritten(q.device(), self.shape)?;
        let [q, k, v] = &self.tensors.map(by_head);
        let out = &mut ViewMut(by_head(Operand::of(Tensor::view_mut(&mut result).0)));
        let ([batch, keys], strides) = self.mask.padded();
        let mask = &self.mask.laid_out((batch, keys), strides);
        let subgroup_size = device.subgroup_sizes.map_or(1, |sizes| *sizes.start());
        let room = if subgroup_size == 32 {
            LAVISH_SHARED_BYTES
        } else {
            AMPLE_SHARED_BYTES
        };
        let has_fragments = F::TYPE == ElementType::F16
            && device.matrix_fragments
            && device.max_shared_bytes >= room;
        // A subgroup with two blocks of queries loads each key half as often, if there is work for all.
        let (batch, heads, queries, _) = q.shape();
        let is_large = queries > 64 && batch * heads * queries.div_ceil(128) >= BUSY;
        match (has_fragments.then_some(subgroup_size), head) {
            (Some(32), ..=32) if is_large => {
                fragment_attention::<32, 128, 128>::launch(q, k, v, mask, options, out)
            }
            (Some(32), ..=64) if is_large => {
                fragment_attention::<64, 128, 128>::launch(q, k, v, mask, options, out)
            }
            (Some(32), ..=128) if is_large => {
                fragment_attention::<128, 128, 256>::launch(q, k, v, mask, options, out)
            }
            (Some(32), ..=32) => {
                fragment_attention::<32, 64, 128>::launch(q, k, v, mask, options, out)
            }
            (Some(32), ..=64) => {
                fragment_attention::<64, 64, 128>::launch(q, k, v, mask, options, out)
            }
            (Some(32), ..=128) => {
                fragment_attention::<128, 64, 128>::launch(q, k, v, mask, options, out)
            }
            (Some(8), ..=32) => {
                fragment_attention::<32, 64, 32>::launch(q, k, v, mask, options, out)
            }
            (Some(8), ..=64) => {
                fragment_attention::<64, 64, 32>::launch(q, k, v, mask, options, out)
            }
            (_, ..=32) => tiled_attention::<64, 32, 1>::launch(q, k, v, mask, options, out),
            (_, 33..=64) => tiled_attention::<32, 64, 1>::launch(q, k, v, mask, options, out),
            _ => tiled_attention::<32, 64, 2>::launch(q, k, v, mask, options, out),
        }?;
        Ok(result)
    }
}

/// `(Batch, Heads, Positions, Head)`, so that neighbouring workgroups share their keys.
fn by_head<F: Float>(tensor: Operand<'_, F>) -> View<'_, F, (usize, usize, usize, usize)> {
    let ([batch, heads, positions, head], strides) = tensor.swapped(1, 2).padded();
    tensor.laid_out((batch, heads, positions, head), strides)
}
