//! The tuned ops on slices and transposes give what they give on contiguous copies, and agree with f64.

use tensor_core::Result;
use tensor_core::ops::{Attention, Conv, Key, Query, Value};
use tensor_core::prelude::*;
use tests::{on_every_device, take_compiled_shaders};

use super::{assert_bounded, assert_matches, attention, conv, matmul, random, rows, widened};

#[test]
fn a_channel_slice_of_a_filter_convolves_as_its_copy_does() {
    on_every_device(|device| {
        let (input, filter) = (
            random::<f32, _>(device, (2, 5, 6, 7), 1)?.0,
            random::<f32, _>(device, (12, 9, 3, 3), 2)?.0,
        );
        for outs in [1..11, 3..5] {
            let slice = filter.slice::<0>(outs)?.slice::<1>(3..8)?;
            let expected = Conv::new(&input, &slice.contiguous()?).run()?.to_vec()?;
            let result = Conv::new(&input, &slice).run()?;
            assert_matches(&result, &widened(&expected));
            let channels = (5, slice.shape().0);
            let inputs = widened(&input.to_vec()?);
            assert_bounded(
                &result,
                &conv::of_pictures(channels, &inputs, &widened(&slice.to_vec()?)),
            );
        }
        Ok(())
    });
}

#[test]
fn rows_and_products_take_slices_and_transposes() {
    on_every_device(|device| {
        let (x, gains) = (
            random::<f32, _>(device, (23, 41), 1)?.0,
            random::<f32, _>(device, (30,), 2)?.0,
        );
        let (view, gain) = (
            x.slice::<0>(1..21)?.slice::<1>(3..40)?.transpose::<0, 1>(),
            gains.slice::<0>(5..25)?,
        );
        let (copy, gain_copy) = (view.contiguous()?, gain.contiguous()?);
        assert_matches(
            &ops::softmax(&view, Axis::<1>)?,
            &widened(&ops::softmax(&copy, Axis::<1>)?.to_vec()?),
        );
        let expected = ops::layer_norm(&copy, &gain_copy, &gain_copy, 1e-5)?.to_vec()?;
        assert_matches(
            &ops::layer_norm(&view, &gain, &gain, 1e-5)?,
            &widened(&expected),
        );
        let expected = ops::matmul(&copy.transpose::<0, 1>(), &copy)?.to_vec()?;
        assert_matches(
            &ops::matmul(&view.transpose::<0, 1>(), &view)?,
            &widened(&expected),
        );

        let values = widened(&copy.to_vec()?);
        let gains = widened(&gain_copy.to_vec()?);
        let expected = Vec::from_iter(values.chunks(20).flat_map(rows::softmax));
        assert_bounded(&ops::softmax(&view, Axis::<1>)?, &expected);
        let normalised = |row| rows::layer_norm(row, &gains, &gains, 1e-5);
        let expected = Vec::from_iter(values.chunks(20).flat_map(normalised));
        assert_bounded(&ops::layer_norm(&view, &gain, &gain, 1e-5)?, &expected);
        let at = |row: usize, column: usize| values[row * 20 + column];
        let expected = matmul::product((20, 37, 20), |i, s| at(s, i), at);
        assert_bounded(&ops::matmul(&view.transpose::<0, 1>(), &view)?, &expected);
        Ok(())
    });
}

#[test]
fn attending_over_more_of_a_cache_needs_no_new_shader() -> Result<()> {
    let device = tests::gpu().unwrap_or_else(Device::cpu);
    let q = random::<f32, _>(&device, (2, 1, 2, 8), 1)?
        .0
        .with_role(Query);
    let keys = random::<f32, _>(&device, (2, 70, 2, 8), 2)?
        .0
        .with_role(Key);
    let values = random::<f32, _>(&device, (2, 70, 2, 8), 3)?
        .0
        .with_role(Value);
    let mut results = Vec::new();
    for filled in [1, 2, 3, 4, 33, 70] {
        let (k, v) = (keys.slice::<1>(..filled)?, values.slice::<1>(..filled)?);
        results.push((k, v, Attention::new(&q, &k, &v).causal().run()?));
        let compiled = take_compiled_shaders();
        assert!(
            filled == 1 || compiled.is_empty(),
            "{filled} keys needed a new shader"
        );
    }
    for (k, v, result) in results {
        let inputs = [q.to_vec()?, k.to_vec()?, v.to_vec()?].map(|x| widened(&x));
        assert_bounded(&result, &attention::over_all_keys(8, &inputs));
        assert_matches(
            &result,
            &widened(
                &Attention::new(&q, &k.contiguous()?, &v.contiguous()?)
                    .run()?
                    .to_vec()?,
            ),
        );
    }
    Ok(())
}
