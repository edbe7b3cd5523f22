//! Exchanges within a subgroup, which is the lanes of one vector.

use super::Task;
use crate::backend::native::vector::{LANES, Vector, lanes_of};
use crate::ir::{SubgroupOp, Type};

/// For any but a reduction.
pub fn exchange(task: &mut Task<'_>, op: SubgroupOp, ty: Type) {
    let [values, lanes] = task.inputs(0);
    let active = task.frame.lanes();
    task.fill(
        #[inline(always)]
        move |arch, row, column| {
            let (values, lanes) = (values.at(row, column), lanes.at(row, column));
            let active = active(row, column);
            let from = |lane: u32| values.0[lane as usize % LANES];
            match op {
                SubgroupOp::Shuffle => Vector::from_fn(|lane| from(lanes.0[lane])),
                SubgroupOp::ShuffleXor => Vector::from_fn(|lane| from(lane as u32 ^ lanes.0[0])),
                SubgroupOp::Ballot(0) => Vector::splat((values.truth(arch) & active).into()),
                SubgroupOp::Ballot(_) | SubgroupOp::Reduce(_) => Vector::ZERO,
                SubgroupOp::InclusiveSum | SubgroupOp::ExclusiveSum => {
                    running_sums(values, active, op == SubgroupOp::InclusiveSum, ty)
                }
            }
        },
    );
}

fn running_sums(values: &Vector, active: u16, is_inclusive: bool, ty: Type) -> Vector {
    let mut sums = Vector::ZERO;
    let mut sum = 0u32;
    for lane in lanes_of(active) {
        let before = sum;
        sum = match ty {
            Type::F32 => (f32::from_bits(sum) + f32::from_bits(values.0[lane])).to_bits(),
            _ => sum.wrapping_add(values.0[lane]),
        };
        sums.0[lane] = if is_inclusive { sum } else { before };
    }
    sums
}
