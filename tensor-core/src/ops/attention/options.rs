//! The options of attention.

use super::Attention;
use super::checks::{BiasElement, FitsScores, MaskElement, MaskShape};
use super::checks::{PositionElement, PositionsShape};
use crate::element::Real;
use crate::ops::folding::Operand;
use crate::prelude::*;
use crate::shape::Extents;

/// All but the padding, whose type is the caller's.
#[derive(Clone, Copy)]
pub(super) struct Options<'a, F> {
    pub is_causal: bool,
    pub scale: f32,
    pub window: Option<usize>,
    pub cap: Option<f32>,
    pub positions: Option<Operand<'a, u32>>,
    /// Like the bias, it has been stretched to the scores' four axes wherever it can be.
    pub mask: Option<Operand<'a, bool>>,
    pub bias: Option<Operand<'a, F>>,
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
        P: AsView<Shape: PositionsShape<QueryShape>>,
        u32: PositionElement<P::Element>,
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
        M: AsView<Shape: FitsScores<QueryShape, KeyShape>>,
        bool: MaskElement<M::Element>,
    {
        self.options.mask = Some(self.over_scores(mask.view().retyped()));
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
        B: AsView<Shape: FitsScores<QueryShape, KeyShape>>,
        F: BiasElement<B::Element>,
    {
        self.options.bias = Some(self.over_scores(bias.view().retyped()));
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

    /// Repeats `view` along the axes of the scores that it lacks. `run` checks the others.
    fn over_scores<E: Element, S: Shape, R, L>(
        &self,
        view: View<'a, E, S, R, L>,
    ) -> Operand<'a, E> {
        let [batch, queries, heads, _] = self.q.padded().0;
        let scores = [batch, heads, queries, self.cache[0].extents[1]];
        let mut operand = Operand::of(view);
        let (mut extents, mut strides) = operand.padded::<4>();
        for axis in 0..4 {
            let own = (axis + S::RANK).checked_sub(4);
            let is_named = own.is_some_and(|own| S::DIMS[own].name.is_some());
            if extents[axis] == 1 && !is_named {
                extents[axis] = scores[axis];
                strides[axis] = 0;
            }
        }
        operand.extents = Extents::from(extents);
        operand.strides = Extents::from(strides);
        operand
    }
}
