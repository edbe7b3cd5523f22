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
use crate::element::Real;
use crate::gate::{After, Check};
use crate::prelude::*;
use checks::{AttentionRoles, AttentionShapes, GroupedShapes, ValueElement};
use options::Options;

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
    ///   group serves a run of the queries' heads. `Groups` must divide `Heads`.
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
    pub fn grouped<Q, K, V, Gate>(q: &'a Q, k: &'a K, v: &'a V) -> Self
    where
        Q: AsView<Element = F, Shape = QueryShape>,
        K: AsView<Element = Cache, Shape = KeyShape>,
        V: AsView,
        Cache: ValueElement<V::Element>,
        Check: AttentionRoles<Q::Role, K::Role, V::Role, Ok = Gate>,
        Q: After<Gate, It: GroupedShapes<QueryShape, KeyShape, V::Shape, Output = Output>>,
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
