//! The triangles of matrices.

use crate::error::Result;
use crate::ops::folding::Operand;
use crate::prelude::*;
use crate::shape::{AsIndex, HasAxis};

const LINE: usize = 4;

/// Keeps the elements whose column less their row is within `diagonals`, and zeroes the rest.
#[kernel]
fn keep_band<E: Element, Batch, Rows, Columns, Lines>(
    diagonals: [i32; 2],
    zero: E,
    #[each] grid: (Batch, Rows, Lines),
    #[strided] x: &Tensor<E, (Batch, Rows, Columns)>,
    #[scatter]
    #[strided]
    y: &mut Tensor<E, (Batch, Rows, Columns)>,
) {
    let (batch, row, line) = grid.index();
    let index = (batch, row, line as u32);
    let mut result = x.line::<LINE>(index);
    #[unroll]
    for lane in 0..LINE as u32 {
        let diagonal = (line as u32 * LINE as u32 + lane) as i32 - row as i32;
        let is_kept = (diagonals[0] <= diagonal) & (diagonal <= diagonals[1]);
        result[lane] = select(is_kept, result[lane], zero);
    }
    y.write_line(index, result);
}

/// A shape whose last two axes are those of a matrix.
#[diagnostic::on_unimplemented(
    message = "only matrices have triangles, but this has shape `{Self}`",
    label = "expected a rank of at least 2"
)]
pub trait Matrices: Shape {}

#[diagnostic::do_not_recommend]
impl<S: HasAxis<-2>> Matrices for S {}

fn band<X: AsView>(x: &X, diagonals: [i128; 2]) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    let x = x.view();
    if x.is_empty() {
        return Tensor::unwritten(x.device(), x.shape);
    }
    let rank = X::Shape::RANK;
    let mut copy = None;
    let matrices = Operand::of(x).folded([rank - 2, rank - 1], &mut copy)?;
    let (batch, rows, columns) = matrices.shape;
    let mut y = Tensor::unwritten(x.device(), matrices.shape)?;
    let diagonals = diagonals.map(|at| at.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    let grid = (batch, rows, columns.div_ceil(LINE));
    keep_band::launch(diagonals, X::Element::default(), grid, &matrices, &mut y)?;
    Ok(Tensor::from_storage(y.storage, x.shape))
}

/// Zeroes what lies above a diagonal of the last two axes. The main diagonal is 0, and those above
/// it are positive.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(ops::tril(&x, 0)?.to_vec()?, [1, 0, 0, 4, 5, 0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn tril<X: AsView<Shape: Matrices>>(
    x: &X,
    diagonal: impl AsIndex,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    band(x, [i128::MIN, diagonal.saturated()])
}

/// Zeroes what lies below a diagonal, which is numbered as for [`tril`].
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(ops::triu(&x, 1)?.to_vec()?, [0, 2, 3, 0, 0, 6]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn triu<X: AsView<Shape: Matrices>>(
    x: &X,
    diagonal: impl AsIndex,
) -> Result<Tensor<X::Element, X::Shape, X::Role>> {
    band(x, [diagonal.saturated(), i128::MAX])
}
