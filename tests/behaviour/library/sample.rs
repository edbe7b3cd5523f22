//! Drawing tokens, against the chances that the logits give.

use tensor_core::Result;
use tensor_core::ops::Sample;
use tensor_core::prelude::*;
use tests::on_every_device;

const DRAWS: usize = 400;
/// Two of them fall to one invocation.
const PLACES: [usize; 4] = [3, 259, 0, 298];
const VOCABULARY: usize = 300;

/// Tokens at [`PLACES`] whose chances are 0.4, 0.3, 0.2 and 0.1, among others that have none.
fn logits(device: &Device) -> Result<Tensor<f32, (usize,)>> {
    Tensor::from_fn(device, (VOCABULARY,), |(token,)| {
        match PLACES.iter().position(|&place| place == token) {
            Some(order) => (4.0 - order as f32).ln() - 1.0,
            None => [f32::NEG_INFINITY, f32::NAN, -90.0][token % 3],
        }
    })
}

/// Fails unless each token comes as often as `weights` say, to within four standard deviations.
#[track_caller]
fn assert_drawn(sample: Sample<'_, f32, usize>, weights: [f64; 4]) {
    let tokens = sample.run().unwrap().to_vec().unwrap();
    let counts = PLACES.map(|place| {
        tokens
            .iter()
            .filter(|&&token| token as usize == place)
            .count()
    });
    assert_eq!(counts.iter().sum::<usize>(), tokens.len(), "{tokens:?}");
    for (count, weight) in counts.into_iter().zip(weights) {
        let chance = weight / weights.iter().sum::<f64>();
        let mean = chance * tokens.len() as f64;
        let deviation = (mean * (1.0 - chance)).sqrt();
        assert!(
            (count as f64 - mean).abs() <= 4.0 * deviation,
            "{counts:?} for {weights:?}"
        );
    }
}

#[test]
fn tokens_come_as_often_as_their_chances_say() {
    on_every_device(|device| {
        let row = logits(device)?;
        let (many, few) = (
            row.broadcast((DRAWS, VOCABULARY))?,
            row.broadcast((40, VOCABULARY))?,
        );
        assert_drawn(Sample::new(&many, 1), [4.0, 3.0, 2.0, 1.0]);
        assert_drawn(
            Sample::new(&many, 2).temperature(0.5),
            [16.0, 9.0, 4.0, 1.0],
        );
        assert_drawn(Sample::new(&few, 3).temperature(0.0), [1.0, 0.0, 0.0, 0.0]);
        assert_drawn(Sample::new(&few, 4).top_k(2), [4.0, 3.0, 0.0, 0.0]);
        assert_drawn(Sample::new(&few, 5).top_p(0.75), [4.0, 3.0, 2.0, 0.0]);
        // Among the first three, two have seven ninths.
        assert_drawn(
            Sample::new(&few, 6).top_k(3).top_p(0.75),
            [4.0, 3.0, 0.0, 0.0],
        );
        Ok(())
    });
}

#[test]
fn the_seed_decides_the_draws_on_every_device() -> Result<()> {
    let draws = |device: &Device, seed| {
        Sample::new(&logits(device)?.broadcast((20, VOCABULARY))?, seed)
            .run()?
            .to_vec()
    };
    let expected = draws(&Device::cpu(), 9)?;
    on_every_device(|device| {
        assert_eq!(draws(device, 9)?, expected);
        assert_ne!(draws(device, 9 + (1 << 40))?, expected);
        Ok(())
    });
    Ok(())
}

#[test]
fn settings_that_leave_nothing_to_draw_are_named() -> Result<()> {
    let logits = Tensor::<f32, _>::zeros(&Device::cpu(), (1, 3))?;
    let (sample, none) = (Sample::new(&logits, 0), logits.slice::<1>(..0)?);
    for (sample, cause) in [
        (sample.temperature(-1.0), "the temperature is -1"),
        (sample.temperature(f32::NAN), "the temperature is NaN"),
        (sample.top_k(0), "`top_k` is 0"),
        (sample.top_p(0.0), "`top_p` is 0"),
        (sample.top_p(1.5), "`top_p` is 1.5"),
        (Sample::new(&none, 0), "no tokens"),
    ] {
        let error = sample.run().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}
