//! Batch norm and group norm.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{Bounded, EPSILON, Random, assert_each_within, on_each_back_end};

use super::array::{Array, ORDERS, moments, refusal, vector};

const CHANNELS: usize = 6;
const EXTENTS: [usize; 4] = [3, CHANNELS, 5, 7];
const SMALL: f32 = 1e-3;

/// Each channel's gain and bias.
fn parameters() -> [Vec<f32>; 2] {
    [1, 2].map(|seed| Random::new(seed).floats(CHANNELS))
}

/// Each element under the mean and variance that `statistics` gives for its item and channel. The
/// bound doesn't grow with the mean.
fn normalised(array: &Array<f32>, statistics: impl Fn(usize, usize) -> (f64, f64)) -> Vec<Bounded> {
    let [gain, bias] = parameters();
    let element = |(place, &x): (usize, &f32)| {
        let [item, channel, ..] = array.index(place);
        let (mean, variance) = statistics(item, channel);
        let standard = (f64::from(x) - mean) / (variance + f64::from(SMALL)).sqrt();
        let scaled = Bounded::within(standard * f64::from(gain[channel]), 16.0);
        scaled.plus(bias[channel].into()).widened(8.0 * EPSILON)
    };
    array.data.iter().enumerate().map(element).collect()
}

fn mean_and_variance(values: &[f32]) -> (f64, f64) {
    let (mean, spread) = moments(values);
    (mean, spread / values.len() as f64)
}

#[test]
fn batch_norm_finds_each_channels_statistics() {
    on_each_back_end(|device| {
        let [gain, bias] = parameters().map(|data| vector(device, &data).unwrap());
        for (order, centre) in ORDERS.into_iter().zip([3e5, -40.0]) {
            let array = Array::random(8, EXTENTS, |x| centre + x);
            let statistics = Vec::from_iter(
                array
                    .groups(&[0, 2, 3])
                    .iter()
                    .map(|group| mean_and_variance(group)),
            );
            let x = array.upload(device, order)?;
            let found = ops::batch_norm_training(&x.view(), Axis::<1>, &gain, &bias, SMALL)?;
            assert_each_within(
                &found.output.to_vec()?,
                &normalised(&array, |_, channel| statistics[channel]),
            );
            let bounded =
                |&(mean, variance)| (Bounded::within(mean, 1.0), Bounded::within(variance, 32.0));
            let (means, variances): (Vec<_>, Vec<_>) = statistics.iter().map(bounded).unzip();
            assert_each_within(&found.mean.to_vec()?, &means);
            assert_each_within(&found.variance.to_vec()?, &variances);
        }
        Ok(())
    });
}

#[test]
fn batch_norm_takes_statistics_of_another_type() {
    on_each_back_end(|device| {
        let [gain, bias] = parameters().map(|data| vector(device, &data).unwrap());
        let means = [0.5, -1.0, 0.0, 2.0, 0.25, 8.0].map(bf16::from_f32);
        let variances = [1.0, 0.0, 4.0, 0.5, 100.0, 3.0].map(bf16::from_f32);
        let array = Array::random(9, EXTENTS, |x| x);
        let expected = normalised(&array, |_, channel| {
            (means[channel].into(), variances[channel].into())
        });
        for order in ORDERS {
            let x = array.upload(device, order)?;
            let statistics = (&vector(device, &means)?, &vector(device, &variances)?);
            let y = ops::batch_norm(&x.view(), Axis::<1>, statistics, &gain, &bias, SMALL)?;
            assert_each_within(&y.to_vec()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn group_norm_shares_statistics_within_a_group() {
    on_each_back_end(|device| {
        let [gain, bias] = parameters().map(|data| vector(device, &data).unwrap());
        let array = Array::random(10, EXTENTS, |x| 3e5 + x);
        for order in ORDERS {
            let x = array.upload(device, order)?;
            for groups in [1, 2, CHANNELS] {
                let parts = array.data.chunks(array.data.len() / EXTENTS[0] / groups);
                let statistics = Vec::from_iter(parts.map(mean_and_variance));
                let expected = normalised(&array, |item, channel| {
                    statistics[item * groups + channel * groups / CHANNELS]
                });
                let y = ops::group_norm(&x.view(), Axis::<1>, groups, &gain, &bias, SMALL)?;
                assert_each_within(&y.to_vec()?, &expected);
            }
        }
        Ok(())
    });
}

#[test]
fn norms_check_their_operands_and_take_empty_batches() -> Result<()> {
    let device = Device::cpu();
    let x = Tensor::<f32, _>::zeros(&device, (0, 4, 3))?;
    let [four, three] =
        [4, 3].map(|channels| Tensor::<f32, _>::ones(&device, (channels,)).unwrap());
    assert_eq!(
        x.group_norm(Axis::<1>, 2, &four, &four, SMALL)?.shape(),
        (0, 4, 3)
    );
    assert!(
        x.batch_norm(Axis::<1>, (&four, &four), &four, &four, SMALL)?
            .is_empty()
    );
    let normed = x.batch_norm_training(Axis::<-1>, &three, &three, SMALL)?;
    assert_eq!(normed.mean.is_nan()?.to_vec()?, [true; 3]);

    assert!(refusal(x.group_norm(Axis::<1>, 3, &four, &four, SMALL)).contains("3 equal groups"));
    assert!(refusal(x.group_norm(Axis::<1>, 0, &four, &four, SMALL)).contains("0 equal groups"));
    assert!(refusal(x.group_norm(DynAxis::new(0), 1, &four, &four, SMALL)).contains("the batch's"));
    assert!(refusal(x.batch_norm_training(Axis::<1>, &four, &three, SMALL)).contains("`bias`"));
    assert!(
        refusal(x.batch_norm(Axis::<1>, (&four, &three), &four, &four, SMALL))
            .contains("`variance`")
    );
    Ok(())
}
