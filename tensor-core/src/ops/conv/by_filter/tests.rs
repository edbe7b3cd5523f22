//! How the sum is shared out, and the blocks that only a card would choose.

use super::{Blocks, Choice, Correlation, Family, Settings, Sizes, share_of};
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::Operand;
use crate::prelude::*;
use crate::shape::Extents;

/// From -2 to 2, so that sums are exact.
fn small((image, channel, position): (usize, usize, usize)) -> f32 {
    ((position * position / 3 + (image + 2) * channel + image) % 5) as f32 - 2.0
}

/// Under two taps. A part ends within the second image.
fn check_pipelined<F: Real>(is_flat: bool) -> Result<()> {
    let device = Device::cpu();
    let [images, ins, outs, pixels] = [2, 8, 5, 72];
    let tensor = |shape| Tensor::from_fn(&device, shape, |index| F::from_f32(small(index)));
    let input = tensor((images, ins, pixels + 1))?;
    let gradient = tensor((images, outs, pixels))?;
    let correlation = Correlation {
        input: Operand::of(input.view()),
        gradient: Operand::of(gradient.view()),
        filter: Extents::from([outs, ins, 2]),
        settings: Settings::new::<1>([false; 2], 1),
    };
    let expected = (0..outs * ins * 2).map(|at| {
        let [out, channel, tap] = [at / 2 / ins, at / 2 % ins, at % 2];
        let term = |step: usize| {
            let [image, pixel] = [step / pixels, step % pixels];
            small((image, out, pixel)) * small((image, channel, pixel + tap))
        };
        F::from_f32((0..images * pixels).map(term).sum()).to_f32()
    });
    for blocking in if size_of::<F>() == 2 {
        Sizes::table(Family::Narrow)
    } else {
        Sizes::table(Family::Wide)
    } {
        let choice = Choice::Blocks {
            blocks: Blocks::Pipelined(blocking.choice),
            tile: blocking.sizes,
            is_flat,
            share: pixels.div_ceil(blocking.sizes[2]) + 1,
        };
        let found = correlation.run_in(choice, 2)?.to_vec()?;
        assert!(found.into_iter().map(F::to_f32).eq(expected.clone()));
    }
    Ok(())
}

#[test]
fn a_cards_blocks_are_right() -> Result<()> {
    check_pipelined::<f32>(false)?;
    check_pipelined::<f32>(true)?;
    check_pipelined::<f16>(false)?;
    check_pipelined::<bf16>(true)
}

#[test]
fn parts_fill_whole_waves() {
    let slots = 264;
    for tiles in [1, 9, 18, 72, 100, 288] {
        let turns = 50_000;
        let share = share_of(turns, tiles, slots, 3);
        let waves = (tiles * turns.div_ceil(share)).div_ceil(slots);
        let used = (tiles * turns) as f64 / (waves * slots * share) as f64;
        assert!(used > 0.93, "{tiles} tiles use {used} of the device");
    }
}

#[test]
fn a_sum_is_not_split_for_nothing() {
    assert_eq!(share_of(7, 1, 264, 3), 7);
    assert_eq!(share_of(1000, 264 * 20, 264, 3), 1000);
}
