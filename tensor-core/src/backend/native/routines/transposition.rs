//! Turns a block over, in squares of sixteen by sixteen.

use super::Task;
use crate::backend::native::instructions::vectorized;
use crate::backend::native::shuffles::deinterleaved;
use crate::backend::native::vector::{LANES, Vector, array_of};

/// The frame is the result's.
pub fn transpose(task: &mut Task<'_>) {
    let source = task.input(0);
    let [rows, columns] = task.frame.lens;
    let (out, pitch) = (&mut *task.out, task.pitch);
    vectorized(
        task.arch,
        #[inline(always)]
        move |arch| {
            for left in (0..columns).step_by(LANES) {
                for top in (0..rows).step_by(LANES) {
                    // Repeating the last row also gives a result of one column its equal lanes.
                    let square: [_; LANES] = array_of(
                        Vector::ZERO,
                        #[inline(always)]
                        |row| *source.at((left + row).min(columns - 1), top / LANES),
                    );
                    for (row, vector) in deinterleaved(arch, square).iter().enumerate() {
                        if top + row < rows {
                            out[(top + row) * pitch + left / LANES] = *vector;
                        }
                    }
                }
            }
        },
    );
}
