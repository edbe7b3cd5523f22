//! What a tuned op tells about the kernel that it chose.

use std::fmt;

use super::folding::Operand;
use super::{Activation, Attention, Conv, Matmul};
use crate::{Element, ElementType};

/// What a matrix product or a convolution is about to do. It prints as a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpDescription {
    /// `"matmul"` or `"convolution"`.
    pub op: &'static str,
    /// Its inputs.
    pub operands: Vec<OperandDescription>,
    /// The kind of kernel that was chosen for these shapes and this device, such as `"1 x 1"`.
    pub specialization: &'static str,
    /// The rows, columns and steps of the sum that a workgroup takes at a time, if it works in tiles.
    pub tile: Option<[usize; 3]>,
    /// A convolution's padding along each spatial axis.
    pub padding: Vec<usize>,
    /// The fused activation.
    pub activation: Activation,
}

/// One input of an [`OpDescription`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandDescription {
    /// Its name.
    pub name: &'static str,
    /// Its element type. Sums are always f32.
    pub element: ElementType,
    /// Its extents. A matrix product's leading axes are folded into one.
    pub extents: Vec<usize>,
    /// How it lies in memory, such as `"column-major"` or `"channels last"`.
    pub layout: &'static str,
}

impl OperandDescription {
    pub(crate) fn of<E: Element>(
        name: &'static str,
        layout: &'static str,
        operand: Operand<'_, E>,
    ) -> Self {
        Self {
            name,
            element: E::TYPE,
            extents: operand.extents.to_vec(),
            layout,
        }
    }
}

impl fmt::Display for OpDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.op)?;
        for OperandDescription {
            name,
            element,
            extents,
            layout,
        } in &self.operands
        {
            writeln!(f, "├─ {name}: {element}, {extents:?}, {layout}")?;
        }
        if !self.padding.is_empty() {
            writeln!(f, "├─ padding: {:?}", self.padding)?;
        }
        if let Some([rows, columns, steps]) = self.tile {
            writeln!(f, "├─ tile: {rows} x {columns} x {steps}")?;
        }
        write!(
            f,
            "├─ activation: {:?}\n└─ specialisation: {}",
            self.activation, self.specialization
        )
    }
}

/// Describing can fail, so `Debug` gives only the op's name.
macro_rules! debug_by_name {
    ($($op:ident [$($generics:tt)*] [$($argument:ident),*];)*) => {$(
        impl<$($generics)*> fmt::Debug for $op<'_, $($argument),*> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($op)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_by_name! {
    Attention [F, QueryShape, KeyShape, Mask, Cache, Output] [F, QueryShape, KeyShape, Mask, Cache, Output];
    Conv [F, S, Out, const RANK: usize, E] [F, S, Out, RANK, E];
    Matmul [F, S, R, E] [F, S, R, E];
}

pub mod public {
    pub use super::{OpDescription, OperandDescription};
}
