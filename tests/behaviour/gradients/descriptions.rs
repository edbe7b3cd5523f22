//! What each direction says about itself.

use tensor_core::Result;
use tensor_core::ops::{
    ChannelsFirst, ChannelsLast, Conv, ConvDirection, ConvFilterGradient, ConvInputGradient,
    ConvTranspose, Gradient, Matmul,
};
use tensor_core::prelude::*;

#[test]
fn a_filters_gradient_prints_all_that_it_will_do() -> Result<()> {
    let device = Device::cpu();
    let x = Tensor::<bf16, _>::zeros(&device, (8, 9, 9, 6))?;
    let dy = Tensor::zeros(&device, (8, 4, 9, 16))?.with_role(Gradient);
    let layouts = (ChannelsLast, ChannelsFirst);
    let op = ConvFilterGradient::grouped(&x, (16, 3, 3, 2), &dy, layouts, 2);
    let op = op.stride([2, 1]).uneven_padding([0, 0], [0, 1]);
    let expected = "\
convolution
├─ direction: gradient by the filter
├─ spatial rank: 2
├─ input: bf16, [8, 9, 9, 6], channels last
├─ gradient: bf16, [8, 4, 9, 16], channels last
├─ filter's gradient: bf16, [16, 3, 3, 2], channels first
├─ padding: [0, 0] before, [0, 1] after
├─ stride: [2, 1]
├─ groups: 2
├─ parts: 4
├─ tile: 32 x 32 x 32
├─ activation: Identity
└─ specialisation: implicit matmul";
    assert_eq!(op.describe()?.to_string(), expected);
    Ok(())
}

#[test]
fn every_direction_is_a_value() -> Result<()> {
    use ConvDirection::{FilterGradient, Forward, InputGradient, Transposed};
    let device = Device::cpu();
    let x = Tensor::<f32, _>::zeros(&device, (1, 8, 5))?;
    let w = Tensor::<f32, _>::zeros(&device, (8, 8, 1))?;
    let dy = x.view().with_role(Gradient);
    let by_input = ConvInputGradient::new(x.shape(), &w, &dy);
    let by_filter = ConvFilterGradient::new(&x, w.shape(), &dy);
    for (direction, description, result) in [
        (Forward, Conv::new(&x, &w).describe()?, [1, 8, 5]),
        (
            Transposed,
            ConvTranspose::new(&x, &w).describe()?,
            [1, 8, 5],
        ),
        (InputGradient, by_input.describe()?, [1, 8, 5]),
        (FilterGradient, by_filter.describe()?, [8, 8, 1]),
    ] {
        let text = format!("{description:#}");
        assert!(
            text.ends_with("1 x 1 with stride 1 and no padding"),
            "{text}"
        );
        let conv = description.convolution.unwrap();
        assert_eq!((conv.direction, conv.spatial_rank), (direction, 1));
        assert_eq!(conv.result.extents, result);
        assert!(conv.is_pointwise && description.tile.is_some());
    }
    let plain = Conv::new(&x, &w);
    for other in [plain.stride([2]), plain.uneven_padding([0], [1])] {
        assert!(!other.describe()?.convolution.unwrap().is_pointwise);
    }
    // Three taps reach three of a stride's four phases.
    let wide = Tensor::zeros(&device, (8, 8, 3))?;
    let spread = ConvTranspose::new(&x, &wide).stride([4]).describe()?;
    assert_eq!(spread.convolution.unwrap().parts, 3);
    assert_eq!(
        Matmul::new(&x, &x.transpose::<1, 2>())
            .describe()?
            .convolution,
        None
    );
    Ok(())
}
