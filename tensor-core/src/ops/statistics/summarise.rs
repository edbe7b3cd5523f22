//! The kernels that give each result of a reduction its [`Summary`], in one pass over memory.
//!
//! They share out rows as the other reductions do.

use super::summaries::{FIGURES, Figures, Summary};
use crate::element::Real;
use crate::error::Result;
use crate::ops::reduce::kernels::{IN_FLIGHT, LINE, STEP, WORKGROUP, merge_team, seat};
use crate::ops::reduce::pieces::Pieces;
use crate::ops::reduce::plan::Plan;
use crate::prelude::*;

/// A summary in each row.
pub type Summaries = Tensor<f32, (usize, Fixed<FIGURES>)>;

/// Summarises each part of `steps` steps of each row of `x`, whose first two axes number the rows.
#[kernel(workgroup = WORKGROUP, requires(Inner > 0))]
fn summarise_rows<T: Summary, const TEAM: usize, F: Real, Outer, Inner, Len, Rows, Parts>(
    steps: u32,
    #[strided] x: &Tensor<F, (Outer, Inner, Len)>,
    #[tile(WORKGROUP / TEAM, 1, FIGURES)] y: &mut Tensor<
        Line<f32, FIGURES>,
        (Rows, Parts, Fixed<FIGURES>),
    >,
) {
    let (team, member, spacing) = seat::<TEAM>(x.has_unit_stride::<2>());
    let (first_row, part, _) = y.origin();
    let outer = (first_row + team) / Inner;
    let inner = (first_row + team) % Inner;

    let mut summary = T::empty();
    for step in 0..steps {
        let first_line = (part * steps + step) * IN_FLIGHT * TEAM + member;
        let mut values = [0.0; STEP];
        let mut count = 0;
        #[unroll]
        for load in 0..IN_FLIGHT {
            let place = first_line + load * TEAM;
            let line = x.line::<LINE>((outer, inner, place)).cast::<f32>();
            #[unroll]
            for lane in 0..LINE {
                values[load * LINE + lane] = line[lane];
            }
            count += Len.saturating_sub(place * LINE).min(LINE);
        }
        summary = summary.merge(T::of(values, count));
    }

    let summary = merge_team::<T, TEAM, _>(summary, member, spacing, |a, b| a.merge(b));
    if member == 0 {
        y[(team, 0, 0)] = summary.to_line();
    }
}

/// Merges the summaries of each row's parts.
#[kernel(workgroup = WORKGROUP)]
fn merge_parts<T: Summary, const TEAM: usize, Rows, Parts>(
    parts: &Tensor<Line<f32, FIGURES>, (Rows, Parts, Fixed<FIGURES>)>,
    #[tile(WORKGROUP / TEAM, FIGURES)] y: &mut Tensor<Line<f32, FIGURES>, (Rows, Fixed<FIGURES>)>,
) {
    let (team, member, spacing) = seat::<TEAM>(true);
    let (first_row, _) = y.origin();
    let mut summary = T::empty();
    if first_row + team < Rows {
        for part in (member..Parts).step_by(TEAM) {
            summary = summary.merge(T::from_line(parts[(first_row + team, part, 0)]));
        }
    }
    let summary = merge_team::<T, TEAM, _>(summary, member, spacing, |a, b| a.merge(b));
    if member == 0 {
        y[(team, 0)] = summary.to_line();
    }
}

/// The summary of each result's elements.
pub fn summarise<T: Summary + 'static, F: Real>(x: Pieces<'_, F>) -> Result<Summaries> {
    let device = x.rows.device();
    let plan = Plan::new(x.rows);
    let steps = plan.steps as u32;
    let mut parts = Tensor::unwritten(device, (plan.rows, plan.parts, Fixed))?;
    match plan.team {
        _ if plan.rows == 0 => {}
        1 => summarise_rows::<T, 1>::launch(steps, &x.rows, &mut parts)?,
        4 => summarise_rows::<T, 4>::launch(steps, &x.rows, &mut parts)?,
        32 => summarise_rows::<T, 32>::launch(steps, &x.rows, &mut parts)?,
        _ => summarise_rows::<T, WORKGROUP>::launch(steps, &x.rows, &mut parts)?,
    }
    let count = x.per_result * plan.parts;
    if count == 1 {
        return parts.reshape((x.results(), Fixed::<FIGURES>));
    }
    let parts = parts.reshape((x.results(), count, Fixed::<FIGURES>))?;
    let mut y = Tensor::unwritten(device, (x.results(), Fixed))?;
    match count {
        ..=64 => merge_parts::<T, 4>::launch(&parts, &mut y)?,
        _ => merge_parts::<T, WORKGROUP>::launch(&parts, &mut y)?,
    }
    Ok(y)
}

/// A number that follows from a summary.
#[device_fn]
pub trait Statistic: DeviceValue + Copy + 'static {
    fn of(self, figures: Figures) -> f32;
}

#[kernel]
fn conclude_rows<T: Statistic, F: Real, Rows>(
    statistic: T,
    summaries: &Tensor<Line<f32, FIGURES>, (Rows, Fixed<FIGURES>)>,
    #[each] y: &mut Tensor<F, (Rows,)>,
) {
    let (row,) = y.index();
    y.write(statistic.of(summaries[(row, 0)]) as F);
}

/// The `statistic` of each summary.
pub fn conclude<F: Real>(
    statistic: impl Statistic,
    summaries: &Summaries,
) -> Result<Tensor<F, (usize,)>> {
    let mut y = Tensor::unwritten(summaries.device(), (summaries.shape().0,))?;
    conclude_rows::launch(statistic, summaries, &mut y)?;
    Ok(y)
}
