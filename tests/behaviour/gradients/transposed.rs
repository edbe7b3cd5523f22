//! Transposed convolution, which must equal the input's gradient plus its bias.

use tensor_core::Result;
use tensor_core::ops::ConvTranspose;
use tensor_core::prelude::*;
use tests::{on_each_back_end, on_every_device};

use super::case::{Case, DEEP, FIRST, LAST, Layouts, MIXED, configured, indices};

fn check(device: &Device, case: Case, layouts: Layouts) -> Result<()> {
    let operands = case.operands();
    let [mut expected, ..] = case.derivatives(&operands);
    let shift = |channel: usize| channel as f32 - 2.5;
    for (value, index) in expected.values.iter_mut().zip(indices(expected.extents)) {
        *value += f64::from(shift(index[1]));
    }
    // What the forward convolution's last stride leaves over.
    let rest = [0, 1, 2].map(|axis| {
        let padded = case.before[axis] + case.size[axis] + case.after[axis];
        (padded - case.dilation[axis] * (case.taps[axis] - 1) - 1) % case.stride[axis]
    });
    let w = operands[1].tensor::<f32>(device, layouts[1])?;
    let x = operands[2].tensor::<f32>(device, layouts[0])?;
    let bias = Tensor::from_fn(device, (case.ins,), |(channel,)| shift(channel))?;
    let op = configured!(ConvTranspose(&x, &w), case, layouts);
    expected.assert_is(&op.output_padding(rest).bias(&bias).run()?, layouts[0]);
    Ok(())
}

#[test]
fn every_position_gets_the_bias_even_if_no_tap_reaches_it() {
    let grouped = Case {
        ins: 6,
        outs: 4,
        groups: 2,
        ..DEEP
    };
    on_each_back_end(|device| {
        check(device, DEEP, FIRST)?;
        check(device, grouped, MIXED)?;
        check(device, grouped, LAST)?;
        check(device, Case { outs: 0, ..DEEP }, FIRST)?;
        check(device, Case { batch: 0, ..DEEP }, LAST)
    });
}

#[test]
fn a_dilation_allows_output_padding_and_names_are_kept() {
    dims!(Batch, In = 1, Out = 2);
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (Batch(1), In, 2), &[1.0f32, 10.0])?;
        let w = Tensor::from_slice(device, (In, Out, 2), &[1.0, 2.0, 3.0, 4.0])?;
        let op = ConvTranspose::new(&x, &w).dilation([3]).output_padding([2]);
        let y: Tensor<f32, (Batch, Out, usize)> = op.padding([1]).run()?;
        let expected = [[10.0, 0.0, 2.0, 20.0, 0.0], [30.0, 0.0, 4.0, 40.0, 0.0]];
        assert_eq!(y.to_vec()?, expected.concat());
        Ok(())
    });
}
