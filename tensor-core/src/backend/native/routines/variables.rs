//! Reads and writes of variables, and of arrays of them.

use super::Task;
use crate::backend::native::vector::{Vector, lanes_of};

pub fn copy(task: &mut Task<'_>) {
    let source = task.input(0);
    task.fill(
        #[inline(always)]
        move |_, row, column| *source.at(row, column),
    );
}

pub fn set(task: &mut Task<'_>) {
    let (source, frame) = (task.input(0), task.frame);
    if frame.is_whole {
        return copy(task);
    }
    let active = frame.lanes();
    task.for_each(
        #[inline(always)]
        move |arch, out, row, column| {
            out[0] = (source.at(row, column)).blend(arch, active(row, column), &out[0]);
        },
    );
}

pub fn pick(task: &mut Task<'_>, items: usize) {
    let [array, indices] = task.inputs(0);
    // A table of constants has one vector for each item.
    let len = if array.down + array.across == 0 {
        1
    } else {
        task.plane
    };
    task.fill(
        #[inline(always)]
        move |arch, row, column| {
            let indices = indices.at(row, column);
            let place = row * array.down + column * array.across;
            let item = |index: u32| &array.vectors[(index as usize).min(items - 1) * len + place];
            match indices.rises_by(arch, 0) {
                true => *item(indices.0[0]),
                false => Vector::from_fn(|lane| item(indices.0[lane]).0[lane]),
            }
        },
    );
}

pub fn put(task: &mut Task<'_>) {
    let [values, indices] = task.inputs(0);
    let (frame, len) = (task.frame, task.plane);
    task.for_each(
        #[inline(always)]
        move |arch, out, row, column| {
            let (values, indices) = (values.at(row, column), indices.at(row, column));
            let active = match frame.is_whole {
                true => u16::MAX,
                false => frame.lanes()(row, column),
            };
            let place = |lane: usize| (indices.0[lane] as usize).saturating_mul(len);
            if !indices.rises_by(arch, 0) {
                for lane in lanes_of(active) {
                    if let Some(item) = out.get_mut(place(lane)) {
                        item.0[lane] = values.0[lane];
                    }
                }
            } else if let Some(item) = out.get_mut(place(0)) {
                *item = values.blend(arch, active, item);
            }
        },
    );
}
