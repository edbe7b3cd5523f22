//! Multi-head attention, fused so that its memory grows linearly with the sequence.

mod blocks;
mod checks;
mod decoding;
mod fragments;
mod general;
mod groups;
mod masks;
mod options;
mod partials;
mod plan;
mod rules;
mod run;
mod softmax;
mod splits;
mod task;
mod tiled;

use std::marker::PhantomData;

use super::Holds;
use super::folding::Operand;
use super::operand::named;
use crate::element::Real;
use crate::error::{FaultingOp, OpCall, Result};
use crate::gate::{After, Check};
use crate::prelude::*;
use crate::shape::shaped;
use checks::{
    AttentionRoles, AttentionShapes, FitsScores, GroupedShapes, HoldsBias, HoldsMask,
    HoldsPositions, HoldsValues, MaskShape, PositionsShape,
};
use options::{Options, over_scores};

pub use checks::GroupsInto;

const OP: &str = "attention";

const POSITIONS: FaultingOp = FaultingOp {
    name: OP,
    operand: "k",
    fix: "keep every position below the length of the cache",
};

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
/// The options combine freely, and a query sees a key only if all of them let it.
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
pub struct Attention<'a, F, QueryShape, KeyShape, Mask = F, Cache = F, Output = QueryShape> {
    q: Operand<'a, F>,
    /// The keys and the values.
    cache: [Operand<'a, Cache>; 2],
    padding: Option<Operand<'a, Mask>>,
    options: Options<'a, F>,
    is_grouped: bool,
    marker: PhantomData<(QueryShape, KeyShape, Output)>,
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
        Self::of(Operand::of(q.view()), [Operand::same(k), Operand::same(v)])
    }
}

impl<'a, F: Real, QueryShape: Shape, KeyShape: Shape, Cache: Real, Output: Shape>
    Attention<'a, F, QueryShape, KeyShape, F, Cache, Output>
{
    /// As [`new`](Self::new), but the keys and values may differ from the queries in three ways.
    ///
    /// - They have shapes `(Batch, Keys, Groups, Head)` and `(Batch, Keys, Groups, Width)`, where each
    ///   group serves a run of the queries' heads. `Groups` must [divide](GroupsInto) `Heads`.
    /// - `Width` is free, and the result has shape `(Batch, Queries, Heads, Width)`.
    /// - Both may hold another float type. No converted copy is made, though they may be rounded to
    ///   the queries' type as they are read.
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// dims!(Heads = 4, Groups = 2);
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::ones(&device, (1, 1, Heads, 8))?.with_role(Query);
    /// let k = Tensor::<f16, _>::ones(&device, (1, 1, Groups, 8))?.with_role(Key);
    /// let v = Tensor::from_slice(&device, (1, 1, Groups, 1), &[3.0, 5.0].map(f16::from_f32))?;
    /// let y = Attention::grouped(&q, &k, &v.with_role(Value)).run()?;
    /// assert_eq!(ops::round(&y)?.to_vec()?, [3.0, 3.0, 5.0, 5.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn grouped<Q, K, V, Gate, Heads, Groups>(q: &'a Q, k: &'a K, v: &'a V) -> Self
    where
        Q: AsView<Element = F, Shape = QueryShape>,
        K: AsView<Element = Cache, Shape = KeyShape>,
        V: AsView + HoldsValues<Cache>,
        Check: AttentionRoles<Q::Role, K::Role, V::Role, Ok = Gate>,
        Q: After<
                Gate,
                It: GroupedShapes<
                    QueryShape,
                    KeyShape,
                    V::Shape,
                    Heads = Heads,
                    Groups = Groups,
                    Output = Output,
                >,
            >,
        Heads: GroupsInto<Groups>,
    {
        let () = groups::Groups::<QueryShape, KeyShape>::ARE_EVEN;
        let cache = [Operand::of(k.view()), Operand::of(v.view().retyped())];
        Self {
            is_grouped: true,
            ..Self::of(Operand::of(q.view()), cache)
        }
    }

    fn of(q: Operand<'a, F>, cache: [Operand<'a, Cache>; 2]) -> Self {
        Self {
            q,
            cache,
            padding: None,
            options: Options {
                is_causal: false,
                scale: (q.extents[3] as f32).sqrt().recip(),
                window: None,
                cap: None,
                positions: None,
                mask: None,
                bias: None,
            },
            is_grouped: false,
            marker: PhantomData,
        }
    }
}

impl<'a, F, QueryShape, KeyShape, Mask, Cache, Output>
    Attention<'a, F, QueryShape, KeyShape, Mask, Cache, Output>
where
    F: Real,
    QueryShape: Shape,
    KeyShape: Shape,
    Mask: Element,
    Cache: Real,
    Output: Shape,
{
    /// Hides the keys whose element of `mask`, of shape `(Batch, Keys)`, is zero or `false`.
    pub fn padding<M>(
        self,
        mask: &'a M,
    ) -> Attention<'a, F, QueryShape, KeyShape, M::Element, Cache, Output>
    where
        M: AsView<Shape: MaskShape<KeyShape>>,
    {
        Attention {
            q: self.q,
            cache: self.cache,
            padding: Some(Operand::of(mask.view())),
            options: self.options,
            is_grouped: self.is_grouped,
            marker: self.marker,
        }
    }

    /// Hides later keys from each query. If there are fewer queries than keys, they stand for the
    /// last positions, as they do over a cache.
    pub fn causal(mut self) -> Self {
        self.options.is_causal = true;
        self
    }

    /// Multiplies the scores by `scale` instead of `1 / √Head`.
    pub fn scale(mut self, scale: f32) -> Self {
        self.options.scale = scale;
        self
    }

    /// Stands each query at a position of the cache, where it sees the keys `0..=position`.
    ///
    /// `positions` holds `u32`s, has shape `(Batch, Queries)`, and stays on the device. So the shapes
    /// stay the same as a cache fills, while the time follows the positions. One that is past the last
    /// key is a fault.
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::zeros(&device, (1, 1, 1, 1))?.with_role(Query);
    /// let k = Tensor::zeros(&device, (1, 3, 1, 1))?.with_role(Key);
    /// let v = Tensor::from_slice(&device, k.shape(), &[2.0, 4.0, f32::NAN])?.with_role(Value);
    /// let position = Tensor::from_slice(&device, (1, 1), &[1])?;
    /// assert_eq!(Attention::new(&q, &k, &v).positions(&position).run()?.to_vec()?, [3.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn positions<P>(mut self, positions: &'a P) -> Self
    where
        P: AsView<Shape: PositionsShape<QueryShape>> + HoldsPositions<u32>,
    {
        self.options.positions = Some(Operand::of(positions.view().retyped()));
        self.causal()
    }

    /// Lets each query see only the last `keys` keys, of which its own is one. It implies
    /// [`causal`](Self::causal).
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::zeros(&device, (1, 3, 1, 1))?.with_role(Query);
    /// let k = Tensor::zeros(&device, q.shape())?.with_role(Key);
    /// let v = Tensor::from_slice(&device, q.shape(), &[2.0, 4.0, 8.0])?.with_role(Value);
    /// assert_eq!(Attention::new(&q, &k, &v).window(2).run()?.to_vec()?, [2.0, 3.0, 6.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn window(mut self, keys: usize) -> Self {
        self.options.window = Some(keys);
        self.causal()
    }

    /// Hides a key from a query where `mask` is `false`. Its shape must
    /// [broadcast](crate::Broadcast) to the scores', `(Batch, Heads, Queries, Keys)`.
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::zeros(&device, (1, 2, 1, 1))?.with_role(Query);
    /// let k = Tensor::zeros(&device, q.shape())?.with_role(Key);
    /// let v = Tensor::from_slice(&device, q.shape(), &[2.0, 4.0])?.with_role(Value);
    /// let others = Tensor::from_fn(&device, (2, 2), |(query, key)| query != key)?;
    /// assert_eq!(Attention::new(&q, &k, &v).mask(&others).run()?.to_vec()?, [4.0, 2.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn mask<M>(mut self, mask: &'a M) -> Self
    where
        M: AsView<Shape: FitsScores<QueryShape, KeyShape>> + HoldsMask<bool>,
    {
        self.options.mask = Some(over_scores(
            mask.view().retyped(),
            self.q.extents,
            self.cache[0].extents,
        ));
        self
    }

    /// Adds `bias` to the scores, after the scale and the cap. Negative infinity hides a key. It holds
    /// the queries' type, and its shape is as a [`mask`](Self::mask)'s.
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::zeros(&device, (1, 1, 1, 1))?.with_role(Query);
    /// let k = Tensor::zeros(&device, (1, 3, 1, 1))?.with_role(Key);
    /// let v = Tensor::from_slice(&device, k.shape(), &[4.0, 8.0, 9.0])?.with_role(Value);
    /// let bias = Tensor::from_slice(&device, (3,), &[1.0, 3.0, 0.0].map(f32::ln))?;
    /// let y = Attention::new(&q, &k, &v).bias(&bias).run()?;
    /// assert!((y.to_vec()?[0] - 7.0).abs() < 1e-5);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn bias<B>(mut self, bias: &'a B) -> Self
    where
        B: AsView<Shape: FitsScores<QueryShape, KeyShape>> + HoldsBias<F>,
    {
        self.options.bias = Some(over_scores(
            bias.view().retyped(),
            self.q.extents,
            self.cache[0].extents,
        ));
        self
    }

    /// Replaces each scaled score with `cap * tanh(score / cap)`. `cap` must be positive and finite.
    ///
    /// ```
    /// use tensor_core::ops::{Attention, Key, Query, Value};
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let q = Tensor::<f32, _>::ones(&device, (1, 1, 1, 1))?.with_role(Query);
    /// let k = Tensor::from_slice(&device, (1, 2, 1, 1), &[1000.0, 2000.0])?.with_role(Key);
    /// let v = Tensor::from_slice(&device, k.shape(), &[2.0, 4.0])?.with_role(Value);
    /// assert_eq!(Attention::new(&q, &k, &v).soft_cap(30.0).run()?.to_vec()?, [3.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn soft_cap(mut self, cap: f32) -> Self {
        self.options.cap = Some(cap);
        self
    }

    /// Queues the attention.
    #[track_caller]
    pub fn run(self) -> Result<Tensor<F, Output>> {
        let _call = OpCall::new(&POSITIONS).indexing(1, false).enter();
        let Self {
            q,
            cache,
            padding,
            options,
            ..
        } = self;
        run::check_tensors(q, cache, self.is_grouped)?;
        options.check(q, cache[0].extents[1], padding)?;
        let shape = shaped(&q.extents.with(3, cache[1].extents[3]))?;
        let mut result = Tensor::unwritten(q.device(), shape)?;
        if !result.is_empty() {
            let out = Operand::of(Tensor::view_mut(&mut result).0);
            run::launch(q, cache, padding, options, out).map_err(named(OP))?;
        }
        Ok(result)
    }
}
