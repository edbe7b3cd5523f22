//! Shifting elements round in a circle, along any number of axes in one pass.

use super::elementwise::{line_size, start};
use super::walk::Walk;
use crate::element::LineSize;
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AsIndex, AxisOf, Extents, HasAxis, MAX_RANK};
use crate::tensor::Contiguous;

/// Stores are whole, aligned lines. Loads are single elements, since a shift breaks their alignment.
///
/// Axes that a launch doesn't need are `Fixed<1>`, and cost nothing.
#[kernel]
fn roll_lines<T, A, B, C, D, E, F, const L: usize>(
    shifts: [u32; MAX_RANK],
    x: &Tensor<T, (A, B, C, D, E, F)>,
    #[each] y: &mut Tensor<Line<T, L>, (A, B, C, D, E, F)>,
) {
    let (a, b, c, d, e, line) = y.index();
    let a = source(a as u32, shifts[0], x.extent::<0>());
    let b = source(b as u32, shifts[1], x.extent::<1>());
    let c = source(c as u32, shifts[2], x.extent::<2>());
    let d = source(d as u32, shifts[3], x.extent::<3>());
    let e = source(e as u32, shifts[4], x.extent::<4>());
    let first = line as u32 * L as u32;
    let mut result = x[(a, b, c, d, e, source(first, shifts[5], x.extent::<5>()))].splat::<L>();
    #[unroll]
    for lane in 1..L as u32 {
        result[lane] = x[(
            a,
            b,
            c,
            d,
            e,
            source(first + lane, shifts[5], x.extent::<5>()),
        )];
    }
    y.write(result);
}

/// Where the element at `index` comes from. The `min` changes nothing, but it proves the result in range.
#[device_fn]
fn source(index: u32, shift: u32, extent: u32) -> u32 {
    (select(index < shift, index + extent, index) - shift).min(extent - 1)
}

/// One shift and one axis of shape `S`, or as many of each.
///
/// | Shifts | Axes |
/// | --- | --- |
/// | `3` | `Axis::<0>` or a [`DynAxis`] |
/// | `[3, -5]` or `(3, -5)` | `(Axis::<0>, Axis::<-1>)` or `[DynAxis; 2]` |
/// | `&[i64]`, or any integers | `&[DynAxis]` |
#[diagnostic::on_unimplemented(
    message = "`roll` can't shift shape `{S}` by `{Self}` along these axes",
    label = "expected the shift first, and then an axis that the shape has",
    note = "write `roll(&x, 3, Axis::<0>)`, or `roll(&x, [3, 5], (Axis::<0>, Axis::<1>))` with a shift for each axis"
)]
pub trait Shifts<Axes, S> {
    #[doc(hidden)]
    fn add_to(self, axes: Axes, totals: &mut Totals) -> Result<()>;
}

/// The shift along each axis so far, below its extent.
pub struct Totals {
    extents: Extents,
    shifts: Extents,
}

impl Totals {
    fn add(&mut self, shift: impl AsIndex, axis: usize) -> Result<()> {
        let extent = self.extents[axis].max(1);
        self.shifts[axis] = (self.shifts[axis] + shift.wrapped_index(extent)?) % extent;
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<I: AsIndex, S: Shape> Shifts<DynAxis, S> for I {
    fn add_to(self, axis: DynAxis, totals: &mut Totals) -> Result<()> {
        totals.add(self, axis.resolve(S::RANK)?)
    }
}

#[diagnostic::do_not_recommend]
impl<I: AsIndex, S: HasAxis<AXIS>, const AXIS: i32> Shifts<Axis<AXIS>, S> for I {
    fn add_to(self, _axis: Axis<AXIS>, totals: &mut Totals) -> Result<()> {
        totals.add(self, S::INDEX)
    }
}

#[diagnostic::do_not_recommend]
impl<I: AsIndex, S: Shape> Shifts<&[DynAxis], S> for &[I] {
    fn add_to(self, axes: &[DynAxis], totals: &mut Totals) -> Result<()> {
        if self.len() != axes.len() {
            let problem = format!("there are {} shifts for {} axes", self.len(), axes.len());
            return Err(Error::InvalidArgument {
                op: "roll",
                problem,
                fix: "give one shift for each axis",
            });
        }
        self.iter()
            .zip(axes)
            .try_for_each(|(&shift, axis)| totals.add(shift, axis.resolve(S::RANK)?))
    }
}

#[diagnostic::do_not_recommend]
impl<I: AsIndex, S: Shape, const N: usize> Shifts<[DynAxis; N], S> for [I; N] {
    fn add_to(self, axes: [DynAxis; N], totals: &mut Totals) -> Result<()> {
        Shifts::<_, S>::add_to(&self[..], &axes[..], totals)
    }
}

macro_rules! tuples {
    ($($count:literal: $($shift:ident $axis:ident $place:tt)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Shape, $($shift: AsIndex, $axis: AxisOf<S>),*> Shifts<($($axis,)*), S> for ($($shift,)*) {
            fn add_to(self, axes: ($($axis,)*), totals: &mut Totals) -> Result<()> {
                $(totals.add(self.$place, axes.$place.index()?)?;)*
                Ok(())
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S: Shape, I: AsIndex, $($axis: AxisOf<S>),*> Shifts<($($axis,)*), S> for [I; $count] {
            fn add_to(self, axes: ($($axis,)*), totals: &mut Totals) -> Result<()> {
                Shifts::<_, S>::add_to(($(self[$place],)*), axes, totals)
            }
        }
    )*};
}

tuples! {
    1: I0 A0 0;
    2: I0 A0 0 I1 A1 1;
    3: I0 A0 0 I1 A1 1 I2 A2 2;
    4: I0 A0 0 I1 A1 1 I2 A2 2 I3 A3 3;
    5: I0 A0 0 I1 A1 1 I2 A2 2 I3 A3 3 I4 A4 4;
    6: I0 A0 0 I1 A1 1 I2 A2 2 I3 A3 3 I4 A4 4 I5 A5 5;
}

/// Moves each element `shifts` places on along `axes`, and those that pass the end round to the
/// start, as `torch.roll` does. It is one pass, however many axes there are.
///
/// A shift may be negative or longer than its axis, and shifts along one axis add up. See [`Shifts`].
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(ops::roll(&x, -1, Axis::<-1>)?.to_vec()?, [2, 3, 1, 5, 6, 4]);
/// assert_eq!(ops::roll(&x, [1, 7], (Axis::<0>, Axis::<1>))?.to_vec()?, [6, 4, 5, 3, 1, 2]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn roll<X: AsView, By: Shifts<Axes, X::Shape>, Axes>(
    x: &X,
    shifts: By,
    axes: Axes,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    let x = x.view();
    let mut totals = Totals {
        extents: x.shape.extents(),
        shifts: x.shape.extents(),
    };
    totals.shifts.fill(0);
    shifts.add_to(axes, &mut totals)?;
    let y = Tensor::unwritten(x.device(), x.shape)?;
    if !y.is_empty() {
        let (walk, shifts) = merged(&totals, [&x.strides, &y.view().strides]);
        type One = Fixed<1>;
        let (x, out) = (start(x), start(y.view()));
        match walk.rank {
            ..=2 => launch::<_, One, One>(walk, shifts, x, out)?,
            3 | 4 => launch::<_, One, usize>(walk, shifts, x, out)?,
            _ => launch::<_, usize, usize>(walk, shifts, x, out)?,
        }
    }
    Ok(y)
}

/// Joins each axis that stays still to the one outside it, whose shift then counts single elements.
fn merged(totals: &Totals, strides: [&[usize]; 2]) -> (Walk<2>, [u32; MAX_RANK]) {
    let (mut walk, mut shifts) = (Walk::padded(&[], [&[]; 2]), [0; MAX_RANK]);
    for (axis, &extent) in totals
        .extents
        .iter()
        .enumerate()
        .rev()
        .filter(|axis| *axis.1 > 1)
    {
        let strides = strides.map(|strides| strides[axis]);
        if shifts.get(MAX_RANK - walk.rank) != Some(&0) || !walk.join(extent, strides) {
            walk.prepend(extent, strides);
        }
        let place = MAX_RANK - walk.rank;
        shifts[place] = (totals.shifts[axis] * (walk.extents[place] / extent)) as u32;
    }
    (walk, shifts)
}

/// The outermost axis goes before the padding, where its index needs no division.
fn launch<E: Element, Outer: Dim, Middle: Dim>(
    mut walk: Walk<2>,
    mut shifts: [u32; MAX_RANK],
    x: View<'_, E, ()>,
    y: View<'_, E, ()>,
) -> Result<()> {
    let outermost = MAX_RANK - walk.rank.max(2);
    shifts.swap(0, outermost);
    walk.strides
        .iter_mut()
        .chain([&mut walk.extents])
        .for_each(|figures| figures.swap(0, outermost));
    let x: View<_, (usize, Outer, Outer, Middle, Middle, usize)> = walk.view(0, x);
    let y = &mut ViewMut::<_, (usize, Outer, Outer, Middle, Middle, usize), _, Contiguous>(
        walk.view(1, y),
    );
    match line_size::<E, E>(walk.row()) {
        LineSize::One => roll_lines::<1>::launch(shifts, &x, y),
        LineSize::Two => roll_lines::<2>::launch(shifts, &x, y),
        LineSize::Four => roll_lines::<4>::launch(shifts, &x, y),
        LineSize::Eight => roll_lines::<8>::launch(shifts, &x, y),
    }
}
