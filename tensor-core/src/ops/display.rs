//! Printing tensors. A large one shows only its corners, and only those leave the device.

use std::fmt::{self, Write};

use super::concat;
use crate::element::ElementType;
use crate::error::Result;
use crate::prelude::*;
use crate::shape::Extents;
use crate::tensor::Layout;

/// A tensor with more elements than this is abridged.
const MOST_ELEMENTS: usize = 1000;
/// The elements that an abridged axis shows at each end.
const EDGE: usize = 3;
/// A row wraps after about this many characters.
const LINE_WIDTH: usize = 100;

/// No `f32` has more digits after its point, and `format!` panics on a cell that is far wider.
const MOST_DIGITS: usize = 149;

/// The elements to print, as text of one width.
struct Table {
    extents: Extents,
    /// The extents that are left once the middles of long axes are dropped.
    shown: Extents,
    cells: Vec<String>,
}

impl Table {
    fn new<X: AsView>(x: &X, precision: Option<usize>) -> Result<Self> {
        let x = x.view().erase_dims();
        let extents = x.shape.extents();
        let mut corners: Option<Tensor<_, _, _>> = None;
        for axis in
            (0..extents.len()).filter(|&axis| x.len() > MOST_ELEMENTS && extents[axis] > 2 * EDGE)
        {
            let rest = corners
                .as_ref()
                .map_or(x, |corners| corners.view().loosened());
            let ends =
                [0, extents[axis] - EDGE].map(|start| rest.narrow(DynAxis::new(axis), start, EDGE));
            let [first, last] = ends;
            corners = Some(concat(&[first?, last?], DynAxis::new(axis))?);
        }
        let (shown, elements) = match corners {
            Some(corners) => (corners.shape().extents(), corners.to_vec()?),
            None => (extents, x.to_vec()?),
        };
        let cells = cells(&elements, precision);
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        Ok(Self {
            extents,
            shown,
            cells: cells.iter().map(|cell| format!("{cell:>width$}")).collect(),
        })
    }

    /// Writes one slice, whose outermost axis is `axis`.
    fn write(&self, f: &mut fmt::Formatter<'_>, axis: usize, cells: &[String]) -> fmt::Result {
        let rank = self.extents.len();
        if axis == rank {
            return f.write_str(&cells[0]);
        }
        let is_row = axis + 1 == rank;
        let new_line = format!(
            ",{}{}",
            "\n".repeat((rank - axis - 1).max(1)),
            " ".repeat(axis + 1)
        );
        let per_line = if is_row {
            (LINE_WIDTH / (cells[0].len() + 2)).max(2 * EDGE)
        } else {
            1
        };
        f.write_char('[')?;
        for (index, slice) in cells.chunks(cells.len() / self.shown[axis]).enumerate() {
            let separator = if index % per_line == 0 {
                &new_line
            } else {
                ", "
            };
            if index == EDGE && self.shown[axis] < self.extents[axis] {
                write!(f, "{separator}...")?;
            }
            if index > 0 {
                f.write_str(separator)?;
            }
            self.write(f, axis + 1, slice)?;
        }
        f.write_char(']')
    }
}

/// Floats share one notation, so that their points line up.
fn cells<E: Element>(elements: &[E], precision: Option<usize>) -> Vec<String> {
    if !E::TYPE.is_float() {
        return elements.iter().map(E::to_string).collect();
    }
    let values = || {
        elements.iter().map(|element| match E::TYPE {
            ElementType::F64 => f64::from_bits(element.to_register()),
            _ => f32::from_bits(element.to_register() as u32).into(),
        })
    };
    let sizes = || {
        values()
            .map(f64::abs)
            .filter(|size| size.is_finite() && *size > 0.0)
    };
    let largest = sizes().fold(0.0, f64::max);
    let is_scientific = largest >= 1e8 || precision.is_none() && largest > 0.0 && largest < 1e-3;
    let is_whole = !is_scientific && sizes().all(|size| size.fract() == 0.0);
    let digits = precision
        .unwrap_or(if is_whole { 1 } else { 4 })
        .min(MOST_DIGITS);
    values()
        .map(|value| {
            if is_scientific {
                format!("{value:.digits$e}")
            } else {
                format!("{value:.digits$}")
            }
        })
        .collect()
}

fn display<X: AsView>(x: &X, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{} {:?}", X::Element::TYPE, x.view().shape)?;
    if X::Role::NAME != Plain::NAME {
        write!(f, " {}", X::Role::NAME)?;
    }
    f.write_char('\n')?;
    match Table::new(x, f.precision()) {
        Ok(table) if table.cells.is_empty() => f.write_str("[]"),
        Ok(table) => table.write(f, 0, &table.cells),
        // Returning `fmt::Error` would make `println!` panic.
        Err(error) => write!(f, "unreadable: {error}"),
    }
}

macro_rules! displays {
    ($([$($layout:tt)*] $ty:ty;)*) => {$(
        /// Waits for the elements and prints them under their type and shape. Past 1,000 elements,
        /// long axes show only their ends. A precision, as in `{:.2}`, applies to floats.
        impl<E: Element, S: Shape, R: Role, $($layout)*> fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                display(self, f)
            }
        }
    )*};
}

displays! {
    [] Tensor<E, S, R>;
    [L: Layout] View<'_, E, S, R, L>;
    [L: Layout] ViewMut<'_, E, S, R, L>;
}
