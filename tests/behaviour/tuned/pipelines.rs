//! The ops' block kernels, at every size that a GPU chooses.

use std::collections::BTreeSet;

use tensor_core::bf16;
use tensor_core::ops::{ChannelsLast, Conv};
use tensor_core::prelude::*;

use super::conv::{Case, PLAIN};
use super::{assert_bounded, has_pipeline, matmul, random};

fn device() -> Option<Device> {
    tests::cuda_device().filter(has_pipeline)
}

#[test]
fn products_are_right_in_blocks_of_many_sizes() -> tensor_core::Result<()> {
    let Some(device) = device() else {
        return Ok(());
    };
    let shapes = [
        (9, 600, 1032),
        (16, 136, 16_000),
        (24, 520, 4000),
        (200, 136, 1000),
        (200, 137, 2001),
        (520, 72, 1800),
        (1000, 72, 2040),
        (1000, 8, 3000),
        (2040, 68, 2040),
    ];
    let [mut narrow, mut wide] = [BTreeSet::new(), BTreeSet::new()];
    for shape in shapes {
        narrow.insert(matmul::check::<f16>(&device, shape)?.1);
        wide.insert(matmul::check::<f32>(&device, shape)?.1);
    }
    matmul::check::<bf16>(&device, (200, 136, 1000))?;
    assert!(narrow.len() >= 5 && wide.len() >= 4, "{narrow:?} {wide:?}");
    Ok(())
}

#[test]
fn convolutions_are_right_with_channels_first_and_last() -> tensor_core::Result<()> {
    let has_large_fragments = |device: &Device| {
        let device = device.capabilities();
        device.matrix_fragments && device.subgroup_sizes == Some(32..=32)
    };
    let devices = [device(), tests::wgpu_device().filter(has_large_fragments)];
    devices.iter().flatten().try_for_each(check_convolutions)
}

fn check_convolutions(device: &Device) -> tensor_core::Result<()> {
    let small = Case {
        channels: (120, 104),
        groups: 2,
        size: [3, 6, 7],
        taps: [2, 3, 2],
        stride: [1, 1, 2],
        padding: [1, 2, 0],
        dilation: [1, 2, 1],
        ..PLAIN
    };
    let large = Case {
        batch: 40,
        channels: (92, 136),
        size: [1, 15, 16],
        taps: [1, 1, 2],
        ..PLAIN
    };
    for case in [small, large] {
        case.check::<f32>(device)?;
        case.check::<f16>(device)?;
    }

    let case = Case {
        channels: (72, 136),
        size: [1, 6, 7],
        ..PLAIN
    };
    let (input, inputs) = random::<f16, _>(device, (case.batch, 72, 6, 7), 1)?;
    let (filter, weights) = random::<f16, _>(device, (136, 72, 3, 3), 2)?;
    let [input, filter] =
        [&input, &filter].map(|x| x.transpose::<1, 2>().transpose::<2, 3>().contiguous());
    let (input, filter) = (input?, filter?);
    let conv = Conv::with_layouts(&input, &filter, (ChannelsLast, ChannelsLast));
    let (result, profile) = device.profile(|| conv.padding([1, 1]).run())?;
    assert_eq!(profile.kernels[0].name, "conv_by_pixel");
    let channels_first = result
        .transpose::<2, 3>()
        .transpose::<1, 2>()
        .contiguous()?;
    assert_bounded(&channels_first, &case.expected(&inputs, &weights));
    Ok(())
}
