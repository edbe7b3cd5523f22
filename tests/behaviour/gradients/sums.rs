//! Both gradients, against exact sums and against the forward convolution.

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::ops::{ChannelsLast, Conv, ConvFilterGradient, ConvInputGradient, Gradient};
use tensor_core::prelude::*;
use tests::{Random, on_each_back_end, on_every_device};

use super::case::{Case, DEEP, FIRST, LAST, Layouts, MIXED, PLAIN, Shape5, configured};

/// Checks both gradients, and gives the parts of the filter's.
fn check<F: Real>(device: &Device, case: Case, layouts: Layouts) -> Result<usize> {
    println!("{} with channels last {layouts:?}: {case:?}", F::TYPE);
    let operands = case.operands();
    let expected = case.derivatives(&operands);
    let x = operands[0].tensor::<F>(device, layouts[0])?;
    let w = operands[1].tensor::<F>(device, layouts[1])?;
    let dy = operands[2].tensor::<F>(device, layouts[0])?;
    let dy = dy.with_role(Gradient);
    let by_input = configured!(ConvInputGradient(x.shape(), &w, &dy), case, layouts);
    expected[0].assert_is(&by_input.run()?, layouts[0]);
    let by_filter = configured!(ConvFilterGradient(&x, w.shape(), &dy), case, layouts);
    expected[1].assert_is(&by_filter.run()?, layouts[1]);
    Ok(by_filter.describe()?.convolution.unwrap().parts)
}

#[test]
fn strides_padding_dilation_and_groups_are_right() {
    let grouped = Case {
        ins: 18,
        outs: 22,
        groups: 2,
        ..DEEP
    };
    on_every_device(|device| check::<f32>(device, PLAIN, FIRST).map(drop));
    on_each_back_end(|device| {
        check::<f32>(device, grouped, FIRST)?;
        check::<f32>(device, grouped, MIXED)?;
        check::<f32>(device, DEEP, LAST).map(drop)
    });
}

#[test]
fn random_geometries_of_few_channels_are_right() {
    on_each_back_end(|device| {
        let mut random = Random::new(18);
        for layouts in [FIRST, MIXED, LAST].repeat(8) {
            let mut three = |least, count| [(); 3].map(|()| least + random.below(count));
            let [taps, stride, dilation] = [3, 4, 3].map(|count| three(1, count));
            let [before, after, spare] = [4, 4, 6].map(|count| three(0, count));
            let size = [0, 1, 2].map(|axis| {
                let reach = (taps[axis] - 1) * dilation[axis] + 1;
                reach.saturating_sub(before[axis] + after[axis]).max(1) + spare[axis]
            });
            let [groups, ins, outs] = three(1, 3);
            let case = Case {
                batch: 2,
                ins: groups * ins,
                outs: groups * outs,
                groups,
                size,
                taps,
                stride,
                before,
                after,
                dilation,
            };
            check::<f32>(device, case, layouts)?;
        }
        Ok(())
    });
}

/// It has the channels for a card's pipelines, and ragged blocks along every axis.
const WIDE: Case = Case {
    batch: 3,
    ins: 56,
    outs: 88,
    size: [1, 9, 11],
    taps: [1, 2, 1],
    before: [0, 1, 0],
    after: [0; 3],
    ..PLAIN
};

#[test]
fn long_sums_are_split_within_images_and_across_them() {
    let depthwise = Case {
        batch: 40,
        ins: 3,
        outs: 3,
        groups: 3,
        size: [1, 3, 2],
        ..PLAIN
    };
    let one_image = Case {
        batch: 1,
        ins: 3,
        outs: 40,
        size: [1, 23, 29],
        ..PLAIN
    };
    on_each_back_end(|device| {
        for case in [WIDE, depthwise, one_image] {
            let parts = check::<f32>(device, case, FIRST)?;
            // A few cores are kept busy without that.
            assert!(parts > 1 || device.name().starts_with("Native"));
        }
        Ok(())
    });
}

#[test]
fn narrow_floats_are_summed_in_f32_and_rounded_once() {
    let strided = Case {
        size: [1, 8, 16],
        taps: [1, 2, 2],
        stride: [1, 1, 2],
        ..WIDE
    };
    on_each_back_end(|device| {
        check::<f16>(device, WIDE, LAST)?;
        check::<bf16>(device, PLAIN, MIXED)?;
        check::<f16>(device, strided, FIRST).map(drop)
    });
}

#[test]
fn empty_tensors_give_zeros_or_nothing() {
    let padding_only = Case {
        size: [1, 0, 9],
        before: [0, 2, 1],
        ..PLAIN
    };
    let cases = [
        Case { batch: 0, ..PLAIN },
        Case { ins: 0, ..PLAIN },
        Case { outs: 0, ..DEEP },
        padding_only,
    ];
    on_every_device(|device| {
        let mut cases = cases.into_iter();
        cases.try_for_each(|case| check::<f32>(device, case, FIRST).map(drop))
    });
}

#[test]
fn padding_may_differ_at_the_two_ends_of_a_forward_convolution() {
    let operands = DEEP.operands();
    let [.., expected] = DEEP.derivatives(&operands);
    on_each_back_end(|device| {
        let x = operands[0].tensor::<f32>(device, false)?;
        let w = operands[1].tensor::<f32>(device, false)?;
        expected.assert_is(&configured!(Conv(&x, &w), DEEP, FIRST).run()?, false);
        Ok(())
    });
}

/// The inner product, and that of the magnitudes.
fn inner<R, T>(a: &Tensor<f32, Shape5, R>, b: &Tensor<f32, Shape5, T>) -> Result<[f64; 2]> {
    assert_eq!(a.shape(), b.shape());
    let pairs = a.to_vec()?.into_iter().zip(b.to_vec()?);
    let terms = pairs.map(|(a, b)| f64::from(a) * f64::from(b));
    Ok(terms.fold([0.0; 2], |[sum, size], term| {
        [sum + term, size + term.abs()]
    }))
}

#[test]
fn both_gradients_are_adjoint_to_the_forward_convolution_and_repeat() {
    on_each_back_end(|device| {
        let mut random = Random::new(19);
        for case in [PLAIN, DEEP, WIDE] {
            let [x, w, dy] = case.extents().map(|extents| {
                let values = random.floats(extents.iter().product());
                Tensor::from_slice(device, Shape5::from(extents), &values).unwrap()
            });
            let dy = dy.with_role(Gradient);
            let y = configured!(Conv(&x, &w), case, FIRST).run()?;
            let dx = configured!(ConvInputGradient(x.shape(), &w, &dy), case, FIRST).run()?;
            let by_filter = configured!(ConvFilterGradient(&x, w.shape(), &dy), case, FIRST);
            let dw = by_filter.run()?;
            let [forward, size] = inner(&y, &dy)?;
            for [backward, _] in [inner(&x, &dx)?, inner(&w, &dw)?] {
                let error = (forward - backward).abs() / size;
                assert!(error < 2e-7, "{forward} and {backward} in {case:?}");
            }
            assert_eq!(by_filter.run()?.to_vec()?, dw.to_vec()?);
        }
        Ok(())
    });
}

dims!(Batch, In = 2, Out = 3, Taps = 3, Time);

#[test]
fn views_of_signals_and_pictures_keep_their_names() {
    let signal = Case {
        ins: 2,
        outs: 3,
        size: [1, 1, 12],
        taps: [1, 1, 3],
        stride: [1, 1, 2],
        before: [0; 3],
        after: [0, 0, 1],
        ..PLAIN
    };
    let picture = Case {
        size: [1, 6, 2],
        taps: [1, 3, 1],
        stride: [1, 2, 1],
        after: [0, 1, 0],
        ..signal
    };
    on_every_device(|device| {
        // These have their channels last in memory, and first by their types.
        let operands = signal.operands();
        let expected = signal.derivatives(&operands);
        let [x, w, dy] = operands.map(|own| own.tensor::<f32>(device, true).unwrap());
        let x = x.reshape((Batch(2), Time(12), In))?;
        let w = w.reshape((Out, Taps, In))?;
        let dy = dy.reshape((Batch(2), Fixed::<6>, Out))?.with_role(Gradient);
        let x = x.transpose::<1, 2>();
        let w = w.transpose::<1, 2>();
        let dy = dy.transpose::<1, 2>();
        let op = ConvInputGradient::new(x.shape(), &w, &dy).stride([2]);
        let dx: Tensor<f32, (Batch, In, Time), Gradient> = op.uneven_padding([0], [1]).run()?;
        expected[0].assert_is(&dx, false);
        let op = ConvFilterGradient::new(&x, w.shape(), &dy).stride([2]);
        let dw: Tensor<f32, (Out, In, Taps), Gradient> = op.uneven_padding([0], [1]).run()?;
        expected[1].assert_is(&dw, false);

        // This gradient's pixels don't lie along one axis.
        let operands = picture.operands();
        let expected = picture.derivatives(&operands);
        let [x, w, dy] = operands.map(|own| own.tensor::<f32>(device, true).unwrap());
        let x = x.reshape((Batch(2), 6, 2, In))?;
        let w = w.reshape((Out, Taps, 1, In))?;
        let dy = dy.reshape((Batch(2), 3, 2, Out))?.with_role(Gradient);
        let turned = dy.transpose::<1, 2>().contiguous()?;
        let dy = turned.transpose::<1, 2>();
        let layouts = (ChannelsLast, ChannelsLast);
        let op = ConvInputGradient::with_layouts(x.shape(), &w, &dy, layouts).stride([2, 1]);
        expected[0].assert_is(&op.uneven_padding([0, 0], [1, 0]).run()?, true);
        let op = ConvFilterGradient::with_layouts(&x, w.shape(), &dy, layouts).stride([2, 1]);
        expected[1].assert_is(&op.uneven_padding([0, 0], [1, 0]).run()?, true);
        Ok(())
    });
}
