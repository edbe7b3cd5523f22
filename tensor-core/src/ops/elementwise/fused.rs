//! A user's own function of elements, in one pass over several tensors.

use super::inputs::{MapInputs, Private};
use super::kernels::Unary;
use super::{specialised, start};
use crate::element::LineSize;
use crate::error::Result;
use crate::ops::walk::Walk;
use crate::prelude::*;
use crate::tensor::Rows;

/// A function that [`map`] applies to each element of a tensor, or to a tuple with an element of each
/// of several.
///
/// It is kernel code, and its fields are the kernel's arguments: other values need no new kernel.
#[device_fn]
#[diagnostic::on_unimplemented(
    message = "`map` can't apply this to elements of type `{Elements}`",
    label = "expected a value whose type has a `#[device_fn] impl Elementwise<{Elements}>`",
    note = "a closure can't reach a device, so put what it captures in a `#[derive(DeviceValue)]` struct"
)]
pub trait Elementwise<Elements>: DeviceValue + Copy + 'static {
    /// The element type of the result.
    type Output: Element;

    /// The result's element, from those of the inputs at its place.
    fn apply(self, elements: Elements) -> Self::Output;
}

/// Applies your own [`Elementwise`] function in one pass over memory, to `&x` or to a tuple of two to
/// six tensors. Their element types may differ, and their shapes [broadcast](crate::Broadcast).
///
/// ```
/// use tensor_core::ops::Elementwise;
/// use tensor_core::prelude::*;
///
/// #[derive(Clone, Copy, DeviceValue)]
/// struct Dequantize {
///     zero: f32,
/// }
///
/// #[device_fn]
/// impl Elementwise<(u8, f32)> for Dequantize {
///     type Output = f32;
///
///     fn apply(self, (level, step): (u8, f32)) -> f32 {
///         (level as f32 - self.zero) * step
///     }
/// }
///
/// let device = Device::auto()?;
/// let levels = Tensor::from_slice(&device, (2, 2), &[128u8, 130, 0, 127])?;
/// let steps = Tensor::from_slice(&device, (2,), &[0.5f32, 2.0])?;
/// let y = ops::map((&levels, &steps), Dequantize { zero: 128.0 })?;
/// assert_eq!(y.to_vec()?, [0.0, 4.0, -64.0, -2.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn map<Elements, Out, S, R>(
    inputs: impl MapInputs<Elements = Elements, Shape = S, Role = R>,
    function: impl Elementwise<Elements, Output = Out>,
) -> Result<Tensor<Out, S, R>> {
    inputs.__apply(function, Private)
}

/// A function of one tensor runs in the kernels of the library's own.
#[derive(Clone, Copy, DeviceValue)]
pub struct OfOne<F>(pub F);

#[device_fn]
impl<E: Element, Out: Element, F: Elementwise<E, Output = Out>> Unary<E, Out> for OfOne<F> {
    fn apply(&self, x: E) -> Out {
        self.0.apply(x)
    }
}

/// A tuple of the first few of six elements.
#[device_fn]
pub trait FirstOf<A, B, C, D, E, F>: Sized {
    fn first_of(all: (A, B, C, D, E, F)) -> Self;
}

macro_rules! first_of {
    ($($($element:ident $place:tt)*;)*) => {$(
        #[device_fn]
        impl<A: Element, B: Element, C: Element, D: Element, E: Element, F: Element>
            FirstOf<A, B, C, D, E, F> for ($($element),*)
        {
            fn first_of(all: (A, B, C, D, E, F)) -> Self {
                ($(all.$place),*)
            }
        }
    )*};
}

first_of! {
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
}

#[kernel]
fn map_lines<
    Elements: FirstOf<A, B, C, D, E, F>,
    Op: Elementwise<Elements, Output = Out>,
    A: Element,
    B: Element,
    C: Element,
    D: Element,
    E: Element,
    F: Element,
    Out: Element,
    S,
    const L: usize,
>(
    op: Op,
    #[strided] first: &Tensor<A, S>,
    #[strided] second: &Tensor<B, S>,
    #[strided] third: Option<&Tensor<C, S>>,
    #[strided] fourth: Option<&Tensor<D, S>>,
    #[strided] fifth: Option<&Tensor<E, S>>,
    #[strided] sixth: Option<&Tensor<F, S>>,
    #[each] y: &mut Tensor<Line<Out, L>, S>,
) {
    let at = y.index();
    let a = first.line::<L>(at);
    let b = second.line::<L>(at);
    // What stands in for an absent input is never used.
    let c = third.map_or(a.cast::<C>(), |x| x.line::<L>(at));
    let d = fourth.map_or(a.cast::<D>(), |x| x.line::<L>(at));
    let e = fifth.map_or(a.cast::<E>(), |x| x.line::<L>(at));
    let f = sixth.map_or(a.cast::<F>(), |x| x.line::<L>(at));
    let mut result = a.cast::<Out>();
    #[unroll]
    for i in 0..L {
        result[i] = op.apply(Elements::first_of((a[i], b[i], c[i], d[i], e[i], f[i])));
    }
    y.write(result);
}

/// The inputs of one pass, which have one shape. Those that are absent come last.
pub type Inputs<'a, S, A, B, C, D, E, F> = (
    View<'a, A, S>,
    View<'a, B, S>,
    Option<View<'a, C, S>>,
    Option<View<'a, D, S>>,
    Option<View<'a, E, S>>,
    Option<View<'a, F, S>>,
);

/// No input. Its small elements don't narrow the lines.
pub fn absent<'a, S>() -> Option<View<'a, u8, S>> {
    None
}

/// Applies `op` to each place of the inputs.
pub fn fuse<Elements, Op, S: Shape, A, B, C, D, E, F>(
    op: Op,
    (a, b, c, d, e, f): Inputs<'_, S, A, B, C, D, E, F>,
) -> Result<Tensor<Op::Output, S>>
where
    Elements: FirstOf<A, B, C, D, E, F> + 'static,
    Op: Elementwise<Elements>,
    A: Element,
    B: Element,
    C: Element,
    D: Element,
    E: Element,
    F: Element,
{
    let y = Tensor::unwritten(a.device(), a.shape)?;
    let out = y.view();
    // With the result's strides, an absent input keeps no axes from merging.
    let [third, fourth, fifth, sixth] = [
        c.map(|view| view.strides),
        d.map(|view| view.strides),
        e.map(|view| view.strides),
        f.map(|view| view.strides),
    ]
    .map(|strides| strides.unwrap_or(out.strides));
    let strides: [&[usize]; 7] = [
        &a.strides,
        &b.strides,
        &third,
        &fourth,
        &fifth,
        &sixth,
        &out.strides,
    ];
    let walk = Walk::merged(&a.shape.extents(), strides);
    let inputs = (
        start(a),
        start(b),
        c.map(start),
        d.map(start),
        e.map(start),
        f.map(start),
    );
    launch(op, &walk, inputs, start(out))?;
    Ok(y)
}

fn launch<Elements, Op, A, B, C, D, E, F>(
    op: Op,
    walk: &Walk<7>,
    (a, b, c, d, e, f): Inputs<'_, (), A, B, C, D, E, F>,
    y: View<'_, Op::Output, ()>,
) -> Result<()>
where
    Elements: FirstOf<A, B, C, D, E, F> + 'static,
    Op: Elementwise<Elements>,
    A: Element,
    B: Element,
    C: Element,
    D: Element,
    E: Element,
    F: Element,
{
    let types = [
        A::TYPE,
        B::TYPE,
        C::TYPE,
        D::TYPE,
        E::TYPE,
        F::TYPE,
        Op::Output::TYPE,
    ];
    // A line holds at most 16 bytes of any of them.
    let limits = types
        .iter()
        .fold(walk.row(), |limits, element| limits | (16 / element.size()));
    specialised!(walk, LineSize::widest_dividing(limits), |S, L| {
        let a: View<_, S> = walk.view(0, a);
        let b: View<_, S> = walk.view(1, b);
        let c: Option<View<_, S>> = c.map(|c| walk.view(2, c));
        let d: Option<View<_, S>> = d.map(|d| walk.view(3, d));
        let e: Option<View<_, S>> = e.map(|e| walk.view(4, e));
        let f: Option<View<_, S>> = f.map(|f| walk.view(5, f));
        let y: View<_, S, _, Rows> = walk.view(6, y);
        let y = &mut ViewMut(y);
        map_lines::<Elements, L>::launch(
            op,
            &a,
            &b,
            c.as_ref(),
            d.as_ref(),
            e.as_ref(),
            f.as_ref(),
            y,
        )
    })
}
