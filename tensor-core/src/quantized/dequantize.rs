//! Turns all rows, or chosen ones, back into floats.

use super::format::Format;
use super::planes::Planes;
use crate::element::{ElementType, Real};
use crate::error::{Error, FaultingOp, OpCall, Result};
use crate::prelude::{AsView, Int, Line, Shape, Tensor, View, kernel};

pub(super) const GATHER: FaultingOp = FaultingOp {
    name: "gather",
    operand: "table",
    fix: "keep every index at least 0 and below the length, as `ops::clamp` can; \
        a negative one doesn't count from the end",
};

#[kernel]
fn dequantize_rows<Q: Format, F: Real, Rows, Width>(
    table: &Planes,
    #[each] y: &mut Tensor<Line<F, 4>, (Rows, Width)>,
) {
    let (row, line) = y.index();
    y.write(table.four::<Q>(row as u32, line as u32).cast::<F>());
}

#[kernel]
fn gather_rows<Q: Format, F: Real, I: Int, Picks, Width>(
    table: &Planes,
    indices: &Tensor<I, (Picks,)>,
    #[each] y: &mut Tensor<Line<F, 4>, (Picks, Width)>,
) {
    let (pick, line) = y.index();
    y.write(
        table
            .four::<Q>(indices[pick] as u32, line as u32)
            .cast::<F>(),
    );
}

#[kernel]
fn copy_indices<I: Int, S: Shape>(indices: &Tensor<I, S>, #[each] copy: &mut Tensor<I, S>) {
    copy.write(indices[copy.index()]);
}

impl Planes {
    pub(crate) fn dequantize<Q: Format, F: Real>(&self) -> Result<Tensor<F, (usize, usize)>> {
        let mut y = Tensor::unwritten(self.device(), (self.scales.shape().0, self.width()))?;
        dequantize_rows::<Q>::launch(self, &mut y)?;
        Ok(y)
    }

    /// A row for each index, in row-major order.
    pub(super) fn gather<Q: Format, F: Real, I: Int, S: Shape>(
        &self,
        call: OpCall,
        indices: View<'_, I, S>,
    ) -> Result<Tensor<F, (usize, usize)>> {
        let picks = indices.len();
        let mut y = Tensor::unwritten(self.device(), (picks, self.width()))?;
        let mut copy: Tensor<I, S>;
        let list = match indices.reshape((picks,)) {
            Ok(list) => list,
            Err(_) => {
                copy = Tensor::unwritten(indices.device(), indices.shape())?;
                copy_indices::launch(&indices, &mut copy)?;
                copy.view().strided().reshape((picks,))?
            }
        };
        let _call = call.indexing(0, I::TYPE == ElementType::I32).enter();
        gather_rows::<Q>::launch(self, &list, &mut y).map_err(|error| match error {
            Error::DeviceMismatch { .. } => Error::DeviceMismatch {
                kernel: GATHER.name,
                first: GATHER.operand,
                argument: "indices",
            },
            other => other,
        })?;
        Ok(y)
    }
}
