//! What a tuned op tells about the kernel that it chose.

use std::fmt;

use super::folding::Operand;
use super::{
    Activation, Attention, Conv, ConvFilterGradient, ConvInputGradient, ConvTranspose, Matmul,
};
use crate::{Element, ElementType};

/// What a matrix product or a convolution is about to do. It prints as a tree, which for
/// a forward convolution is whole only under `{:#}`.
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
    /// A convolution's padding along each spatial axis. Where the two ends differ, it is that before.
    pub padding: Vec<usize>,
    /// The fused activation.
    pub activation: Activation,
    /// What only a convolution has.
    pub convolution: Option<ConvDescription>,
}

/// The part of an [`OpDescription`] that only a convolution has.
///
/// ```
/// use tensor_core::ops::{Conv, ConvDirection};
/// use tensor_core::prelude::*;
///
/// let x = Tensor::<f32, _>::zeros(&Device::auto()?, (1, 16, 5, 5))?;
/// let filter = Tensor::zeros(x.device(), (8, 16, 1, 1))?;
/// let description = Conv::new(&x, &filter).describe()?;
/// println!("{description:#}");
/// let conv = description.convolution.unwrap();
/// assert_eq!((conv.direction, conv.spatial_rank), (ConvDirection::Forward, 2));
/// assert!(conv.is_pointwise);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConvDescription {
    /// What it computes.
    pub direction: ConvDirection,
    /// The number of spatial axes.
    pub spatial_rank: usize,
    /// The tensor that it gives.
    pub result: OperandDescription,
    /// The number of groups of channels.
    pub groups: usize,
    /// The stride along each spatial axis.
    pub stride: Vec<usize>,
    /// The dilation along each spatial axis.
    pub dilation: Vec<usize>,
    /// The padding after each spatial axis. [`OpDescription::padding`] has that before.
    pub padding_after: Vec<usize>,
    /// Whether it is 1 x 1 with stride 1 and no padding, and so a plain matrix product.
    pub is_pointwise: bool,
    /// The pieces that the work is done in: the partial sums of a filter's gradient, or the phases
    /// of a stride in an input's gradient or a transposed convolution.
    pub parts: usize,
}

/// What a convolution computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConvDirection {
    /// A [`Conv`].
    Forward,
    /// A [`ConvTranspose`].
    Transposed,
    /// A [`ConvInputGradient`].
    InputGradient,
    /// A [`ConvFilterGradient`].
    FilterGradient,
}

/// One tensor of an [`OpDescription`].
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

impl fmt::Display for ConvDirection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Forward => "forward",
            Self::Transposed => "transposed",
            Self::InputGradient => "gradient by the input",
            Self::FilterGradient => "gradient by the filter",
        })
    }
}

impl ConvDescription {
    /// Leaves out the options that have their defaults.
    fn write_options(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, steps) in [("stride", &self.stride), ("dilation", &self.dilation)] {
            if steps.iter().any(|&step| step != 1) {
                writeln!(f, "├─ {name}: {steps:?}")?;
            }
        }
        for (name, count) in [("groups", self.groups), ("parts", self.parts)] {
            if count > 1 {
                writeln!(f, "├─ {name}: {count}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for OpDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Programs may count on the short form of a forward convolution.
        let is_whole =
            |conv: &&ConvDescription| f.alternate() || conv.direction != ConvDirection::Forward;
        let conv = self.convolution.as_ref().filter(is_whole);
        writeln!(f, "{}", self.op)?;
        if let Some(conv) = conv {
            writeln!(f, "├─ direction: {}", conv.direction)?;
            writeln!(f, "├─ spatial rank: {}", conv.spatial_rank)?;
        }
        for OperandDescription {
            name,
            element,
            extents,
            layout,
        } in self.operands.iter().chain(conv.map(|conv| &conv.result))
        {
            writeln!(f, "├─ {name}: {element}, {extents:?}, {layout}")?;
        }
        if let Some(conv) = &self.convolution {
            match (&self.padding, &conv.padding_after) {
                (before, after) if before == after => writeln!(f, "├─ padding: {before:?}")?,
                (before, after) => writeln!(f, "├─ padding: {before:?} before, {after:?} after")?,
            }
        }
        conv.map_or(Ok(()), |conv| conv.write_options(f))?;
        if let Some([rows, columns, steps]) = self.tile {
            writeln!(f, "├─ tile: {rows} x {columns} x {steps}")?;
        }
        writeln!(f, "├─ activation: {:?}", self.activation)?;
        write!(f, "└─ specialisation: {}", self.specialization)?;
        match conv {
            Some(conv) if conv.is_pointwise => {
                let size = if self.tile.is_some() { "" } else { ", 1 x 1" };
                write!(f, "{size} with stride 1 and no padding")
            }
            _ => Ok(()),
        }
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
    ConvFilterGradient [F, S, const RANK: usize] [F, S, RANK];
    ConvInputGradient [F, S, const RANK: usize] [F, S, RANK];
    ConvTranspose [F, S, Out, const RANK: usize] [F, S, Out, RANK];
    Matmul [F, S, R, E] [F, S, R, E];
}
