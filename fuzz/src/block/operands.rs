//! A kernel's tensors, each a view into a larger one.

use tensor_core::prelude::*;
use tensor_core::{Plain, Result, Strided};
use tests::Random;

use super::model::Matrix;
use super::programs::Outputs;

/// What lies around a view.
const FILLER: i32 = 5;

type Shape = (usize, usize);
type Input<'a, E> = View<'a, E, Shape, Plain, Strided>;
type Output<'a, E> = ViewMut<'a, E, Shape, Plain, Strided>;

#[derive(Clone)]
pub struct Operand {
    pub matrix: Matrix,
    /// The rows and columns on each side of the view.
    margin: usize,
    is_transposed: bool,
}

/// An element that holds small integers exactly.
pub trait Whole: Element {
    fn of(number: i32) -> Self;
    /// `i32::MIN`, which no result has, stands for anything but an integer.
    fn number(self) -> i32;
}

macro_rules! whole {
    ($($ty:ty: $of:expr, $float:expr;)*) => {$(
        impl Whole for $ty {
            fn of(number: i32) -> Self {
                $of(number as i8)
            }

            fn number(self) -> i32 {
                let float: f64 = $float(self);
                if float.fract() == 0.0 { float as i32 } else { i32::MIN }
            }
        }
    )*};
}

whole! {
    f32: f32::from, f64::from;
    f16: f16::from, f64::from;
    bf16: bf16::from, f64::from;
    i8: i8::from, f64::from;
    i32: i32::from, f64::from;
    i64: i64::from, |long| long as f64;
}

impl Operand {
    pub fn new(random: &mut Random, shape: Shape) -> Self {
        let elements = (0..shape.0 * shape.1).map(|_| random.below(13) as i32 - 6);
        Self {
            matrix: Matrix {
                shape,
                elements: elements.collect(),
            },
            margin: random.pick(&[0, 0, 1, 8]),
            is_transposed: random.below(3) == 0,
        }
    }

    fn outer_shape(&self) -> Shape {
        let (rows, columns) = self.matrix.shape;
        let [rows, columns] = [rows, columns].map(|extent| extent + 2 * self.margin);
        if self.is_transposed {
            (columns, rows)
        } else {
            (rows, columns)
        }
    }

    /// The elements of the larger tensor.
    pub fn outer(&self) -> Vec<i32> {
        let (height, width) = self.outer_shape();
        let (rows, columns) = self.matrix.shape;
        let elements = (0..height * width).map(|place| {
            let mut at =
                [place / width, place % width].map(|index| index.wrapping_sub(self.margin));
            if self.is_transposed {
                at.reverse();
            }
            let is_inside = at[0] < rows && at[1] < columns;
            if is_inside {
                self.matrix.elements[at[0] * columns + at[1]]
            } else {
                FILLER
            }
        });
        elements.collect()
    }

    fn upload<E: Whole>(&self, device: &Device) -> Result<Tensor<E, Shape>> {
        let elements = Vec::from_iter(self.outer().into_iter().map(E::of));
        Tensor::from_slice(device, self.outer_shape(), &elements)
    }
}

/// The part of `$whole`, a view of either kind, that `$operand` stands for.
macro_rules! inner {
    ($whole:expr, $operand:expr) => {{
        let Operand {
            matrix,
            margin,
            is_transposed,
        } = $operand;
        let mut view = $whole.transpose::<0, 1>();
        if !is_transposed {
            view = view.transpose::<0, 1>();
        }
        let rows = view.slice::<0>(*margin..margin + matrix.shape.0)?;
        rows.slice::<1>(*margin..margin + matrix.shape.1)?
    }};
}

#[cfg_attr(
    not(small_batch),
    allow(dead_code, reason = "a batch may have no block kernels")
)]
pub fn run<A: Whole, B: Whole, X: Whole, Y: Whole, Z: Whole>(
    device: &Device,
    [a, b, x, y, z]: &[Operand; 5],
    launch: impl FnOnce(
        &Input<'_, A>,
        &Input<'_, B>,
        &Input<'_, X>,
        &mut Output<'_, Y>,
        &mut Output<'_, Z>,
    ) -> Result<()>,
) -> Result<Outputs> {
    let a_outer = a.upload(device)?;
    let b_outer = b.upload(device)?;
    let x_outer = x.upload(device)?;
    let mut y_outer = y.upload(device)?;
    let mut z_outer = z.upload(device)?;
    launch(
        &inner!(a_outer.view(), a),
        &inner!(b_outer.view(), b),
        &inner!(x_outer.view(), x),
        &mut inner!(y_outer.view_mut(), y),
        &mut inner!(z_outer.view_mut(), z),
    )?;
    Ok([download(&y_outer)?, download(&z_outer)?])
}

fn download<E: Whole>(tensor: &Tensor<E, Shape>) -> Result<Vec<i32>> {
    Ok(tensor.to_vec()?.into_iter().map(E::number).collect())
}
