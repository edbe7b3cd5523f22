//! Extents and options that don't go together.

use tensor_core::ops::{
    ChannelsFirst, ConvFilterGradient, ConvInputGradient, ConvTranspose, Gradient,
};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};

#[track_caller]
fn assert_says<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("it should fail").to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_gradient_must_have_the_extents_of_the_forward_result() -> Result<()> {
    let device = Device::cpu();
    let x = Tensor::<f32, _>::zeros(&device, (1, 4, 9))?;
    let w = Tensor::<f32, _>::zeros(&device, (6, 4, 3))?;
    let dy = Tensor::zeros(&device, (1, 6, 7))?.with_role(Gradient);
    let by_input = ConvInputGradient::new(x.shape(), &w, &dy);
    let by_filter = ConvFilterGradient::new(&x, w.shape(), &dy);
    assert_says(by_input.stride([2]).run(), "[1, 6, 4]");
    assert_says(by_filter.uneven_padding([0], [1]).describe(), "[1, 6, 8]");
    assert_says(by_input.dilation([0]).run(), "the dilation is [0]");
    let far = by_filter.uneven_padding([0], [usize::MAX]);
    assert_says(far.run(), "the padding is");
    let layouts = (ChannelsFirst, ChannelsFirst);
    let grouped = ConvFilterGradient::grouped(&x, w.shape(), &dy, layouts, 0);
    assert_says(grouped.run(), "don't make 0 groups");
    let huge = ConvInputGradient::new((1, 4, usize::MAX), &w, &dy).run();
    assert!(matches!(huge, Err(Error::TooManyElements { .. })));
    let elsewhere = dy.to_device(&Device::builder().cpu_subgroup_size(8).cpu())?;
    let apart = ConvInputGradient::new(x.shape(), &w, &elsewhere).run();
    assert_says(apart, "`gradient`");
    Ok(())
}

#[test]
fn an_impossible_transposed_convolution_is_an_error() -> Result<()> {
    let device = Device::cpu();
    let x = Tensor::<f32, _>::zeros(&device, (1, 4, 2))?;
    let w = Tensor::<f32, _>::zeros(&device, (4, 6, 3))?;
    let op = ConvTranspose::new(&x, &w);
    assert_says(op.output_padding([1]).run(), "the output padding is [1]");
    assert_says(op.padding([2]).run(), "leave nothing along spatial axis 0");
    assert_says(op.bias(&Tensor::zeros(&device, (4,))?).run(), "`bias`");
    let turned = w.transpose::<0, 1>();
    assert_says(ConvTranspose::new(&x, &turned).run(), "input channels");
    let grouped = ConvTranspose::grouped(&x, &w, (ChannelsFirst, ChannelsFirst), 3);
    assert_says(grouped.run(), "don't make 3 groups");
    Ok(())
}
