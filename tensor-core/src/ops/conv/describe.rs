//! Describes a convolution in any direction.

use super::images::to_layout;
use super::settings::Settings;
use crate::element::ElementType;
use crate::ops::description::{ConvDescription, ConvDirection};
use crate::ops::{Activation, OpDescription, OperandDescription};
use crate::shape::Extents;

/// A tensor's name, and its extents with the channels first.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Image(&'static str, Extents),
    Filter(&'static str, Extents),
    Bias(Extents),
}

/// All that is told beside the settings.
pub(super) struct Summary<'a> {
    pub direction: ConvDirection,
    pub element: ElementType,
    pub operands: &'a [Named],
    pub result: Named,
    /// The filter's spatial extents.
    pub taps: &'a [usize],
    pub tile: Option<[usize; 3]>,
    pub parts: usize,
}

impl Summary<'_> {
    pub fn describe(&self, settings: &Settings) -> OpDescription {
        let [images_last, filter_last] = settings.channels_last;
        let laid_out = |extents, is_last| match is_last {
            true => ("channels last", to_layout(extents, true)),
            false => ("channels first", extents),
        };
        let tensor = |named: &Named| {
            let (name, (layout, extents)) = match *named {
                Named::Image(name, extents) => (name, laid_out(extents, images_last)),
                Named::Filter(name, extents) => (name, laid_out(extents, filter_last)),
                Named::Bias(extents) => ("bias", ("per channel", extents)),
            };
            OperandDescription {
                name,
                element: self.element,
                extents: extents.to_vec(),
                layout,
            }
        };
        let all = |figures: &[usize], value| figures.iter().all(|&figure| figure == value);
        let [before, after] = settings.padding;
        let has_one_tap = all(self.taps, 1);
        OpDescription {
            op: "convolution",
            operands: self.operands.iter().map(tensor).collect(),
            specialization: match self.tile {
                None => "direct",
                Some(_) if has_one_tap => "1 x 1",
                Some(_) => "implicit matmul",
            },
            tile: self.tile,
            padding: before.to_vec(),
            activation: Activation::Identity,
            convolution: Some(ConvDescription {
                direction: self.direction,
                spatial_rank: self.taps.len(),
                result: tensor(&self.result),
                groups: settings.groups,
                stride: settings.stride.to_vec(),
                dilation: settings.dilation.to_vec(),
                padding_after: after.to_vec(),
                is_pointwise: has_one_tap
                    && all(&settings.stride, 1)
                    && all(&before, 0)
                    && all(&after, 0),
                parts: self.parts,
            }),
        }
    }
}
