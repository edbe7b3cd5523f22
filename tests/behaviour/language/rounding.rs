//! Division, square roots and casts round once, to the nearest.

use tensor_core::prelude::*;
use tests::{Random, on_every_device};

use super::{pairs, vector};

#[kernel]
fn quotients<N>(
    a: &Tensor<f32, (N,)>,
    b: &Tensor<f32, (N,)>,
    #[each] y: &mut Tensor<Line<f32, 8>, (N, Fixed<8>)>,
) {
    let (i, _) = y.index();
    let a = a[i];
    let b = b[i];
    y.write(Line::from_array([
        a / b,
        (a / b).ceil(),
        a.recip(),
        a / 7.0,
        1.0 / b,
        a.sqrt(),
        (b * b).sqrt(),
        a.div_euclid(b),
    ]));
}

#[test]
fn division_and_roots_give_the_bits_that_rust_gives() {
    let whole = (1..=60).map(|number| number as f32);
    let edges = [
        0.0,
        -0.0,
        -3.0,
        1f32.next_down(),
        1f32.next_up(),
        2f32.next_down(),
        1e-18,
        1e19,
        f32::INFINITY,
        f32::NAN,
    ];
    let (mut left, mut right) = pairs(&Vec::from_iter(whole.chain(edges)));
    let mut random = Random::new(11);
    for side in [&mut left, &mut right] {
        // Every mantissa and sign, at sizes where nothing becomes subnormal.
        side.extend((0..30_000).map(|_| {
            f32::from_bits(
                random.bits() as u32 & 0x807f_ffff | (70 + random.below(115) as u32) << 23,
            )
        }));
    }
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (left.len(), Fixed::<8>))?;
        quotients::launch(&vector(device, &left)?, &vector(device, &right)?, &mut y)?;
        for ((&a, &b), found) in left.iter().zip(&right).zip(y.to_vec()?.chunks(8)) {
            let expected = [
                a / b,
                (a / b).ceil(),
                a.recip(),
                a / 7.0,
                1.0 / b,
                a.sqrt(),
                (b * b).sqrt(),
                a.div_euclid(b),
            ];
            let agree = |(found, expected): (&f32, f32)| {
                *found == expected || found.is_nan() && expected.is_nan()
            };
            assert!(
                found.iter().zip(expected).all(agree),
                "for {a:e} and {b:e}: {found:?}, not {expected:?}"
            );
        }
        Ok(())
    });
}

/// A 16-bit format's values from zero up, and then the power of two that stands for infinity.
fn ladder(value_of: impl Fn(u16) -> f64) -> Vec<f64> {
    let mut rungs = Vec::from_iter((0..).map(value_of).take_while(|value| value.is_finite()));
    rungs.push(2.0 * rungs[rungs.len() - 1] - rungs[rungs.len() - 2]);
    rungs
}

/// The bits of the rung nearest to `x`, and of the even one in a tie.
fn nearest(rungs: &[f64], x: f64) -> u16 {
    let above = rungs
        .partition_point(|&rung| rung < x.abs())
        .clamp(1, rungs.len() - 1);
    let middle = f64::midpoint(rungs[above - 1], rungs[above]);
    let goes_down = x.abs() < middle || x.abs() == middle && above % 2 == 1;
    (above - usize::from(goes_down)) as u16 | u16::from(x < 0.0) << 15
}

/// Numbers at and around the ties of both formats, and whatever a type makes of them.
fn near_ties(ladders: &[Vec<f64>; 2]) -> Vec<f64> {
    let ties = ladders
        .iter()
        .flat_map(|rungs| rungs.windows(2).rev().step_by(31))
        .map(|pair| f64::midpoint(pair[0], pair[1]));
    let around = ties.flat_map(|tie| {
        [
            tie,
            tie + 1.0,
            tie - 1.0,
            (tie as f32).next_up().into(),
            (tie as f32).next_down().into(),
        ]
    });
    let all = around.chain([16842753.0]).filter(|x| x.abs() > 1e-36);
    all.flat_map(|x| [x, -x]).collect()
}

macro_rules! casts {
    ($($test:ident: $ty:ident, $make:expr;)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $test() {
            #[kernel]
            fn narrow<N>(x: &Tensor<$ty, (N,)>, #[each] half: &mut Tensor<f16, (N,)>, #[each] brain: &mut Tensor<bf16, (N,)>, #[each] single: &mut Tensor<f32, (N,)>) {
                let x = x[half.index()];
                half.write(x as f16);
                brain.write(x as bf16);
                single.write(x as f32);
            }
            let ladders = [ladder(|bits| f16::from_bits(bits).into()), ladder(|bits| bf16::from_bits(bits).into())];
            let values: Vec<$ty> = near_ties(&ladders).into_iter().map($make).collect();
            on_every_device(|device| {
                let x = vector(device, &values)?;
                let mut half = Tensor::zeros(device, (values.len(),))?;
                let mut brain = Tensor::zeros(device, (values.len(),))?;
                let mut single = Tensor::zeros(device, (values.len(),))?;
                narrow::launch(&x, &mut half, &mut brain, &mut single)?;
                assert_eq!(x.cast::<bf16>()?.to_vec()?, brain.to_vec()?);
                let found = half.to_vec()?.into_iter().zip(brain.to_vec()?).zip(single.to_vec()?);
                for (&value, ((half, brain), single)) in values.iter().zip(found) {
                    let exact = f64::from(value);
                    assert_eq!(half, f16::from_bits(nearest(&ladders[0], exact)), "for {exact:e}");
                    assert_eq!(brain, bf16::from_bits(nearest(&ladders[1], exact)), "for {exact:e}");
                    assert_eq!(single, exact as f32, "for {exact:e}");
                }
                Ok(())
            });
        }
    )*};
}

casts! {
    from_f32: f32, |x| x as f32;
    from_f16: f16, f16::from_f64;
    from_bf16: bf16, bf16::from_f64;
    from_i32: i32, |x| x as i32;
    from_u32: u32, |x| x as u32;
}

#[kernel(workgroup = 1)]
fn store_and_reload<N>(
    x: &Tensor<f32, (N,)>,
    #[tile(1)] half: &mut Tensor<f16, (N,)>,
    #[tile(1)] lost: &mut Tensor<f32, (N,)>,
) {
    let wide = x[half.origin()];
    let mut shared = Shared::<f16, 2>::new();
    let mut pair = Line::<f16, 2>::splat(0.0);
    half[0] = wide as f16;
    shared[0] = wide as f16;
    if wide > 0.0 {
        pair = (wide as f16).splat();
    }
    lost[0] = (wide - half[0] as f32) + (wide - shared[0] as f32) + (wide - pair[1] as f32);
}

#[test]
fn an_f16_that_is_stored_and_read_back_has_been_rounded() {
    on_every_device(|device| {
        let mut half = Tensor::zeros(device, (2,))?;
        let mut lost = Tensor::zeros(device, (2,))?;
        store_and_reload::launch(&vector(device, &[2048.5, 4099.0])?, &mut half, &mut lost)?;
        assert_eq!(lost.to_vec()?, [1.5, -3.0]);
        Ok(())
    });
}

#[kernel]
fn fast_forms<N>(
    a: &Tensor<f32, (N,)>,
    b: &Tensor<f32, (N,)>,
    #[each] y: &mut Tensor<Line<f32, 4>, (N, Fixed<4>)>,
) {
    let (i, _) = y.index();
    y.write(Line::from_array([
        a[i].fast_div(b[i]),
        b[i].fast_recip(),
        a[i].abs().fast_sqrt(),
        0.0,
    ]));
}

#[test]
fn the_fast_forms_are_as_close_as_documented() {
    let mut random = Random::new(12);
    let [left, right] = [(); 2].map(|()| {
        Vec::from_iter(
            random
                .floats(2000)
                .iter()
                .map(|x| (40.0 * x).exp().copysign(*x)),
        )
    });
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (left.len(), Fixed::<4>))?;
        fast_forms::launch(&vector(device, &left)?, &vector(device, &right)?, &mut y)?;
        for ((&a, &b), found) in left.iter().zip(&right).zip(y.to_vec()?.chunks(4)) {
            let [a, b] = [a, b].map(f64::from);
            for (&found, (exact, ulps)) in
                found
                    .iter()
                    .zip([(a / b, 2.5), (b.recip(), 2.5), (a.abs().sqrt(), 3.0)])
            {
                let ulp = f64::from(found.abs().next_up() - found.abs());
                assert!(
                    (f64::from(found) - exact).abs() <= ulps * ulp,
                    "{found:e} is not {exact:e}"
                );
            }
        }
        Ok(())
    });
}

#[kernel]
fn narrow_lines<N>(
    x: &Tensor<Line<f32, 4>, (N,)>,
    #[each] half: &mut Tensor<Line<f16, 4>, (N,)>,
    #[each] kept: &mut Tensor<Line<f32, 4>, (N,)>,
) {
    let wide = x[half.index()];
    half.write(wide.cast::<f16>());
    let mut line = Line::<f16, 4>::splat(0.0);
    for _ in 0..N.min(2) {
        line = wide.cast::<f16>();
    }
    kept.write(line.cast::<f32>());
}

#[test]
fn lines_of_f16_round_in_memory_and_in_variables() {
    let rungs = ladder(|bits| f16::from_bits(bits).into());
    let ties = near_ties(&[rungs.clone(), Vec::new()]);
    let values = Vec::from_iter(ties[..ties.len() / 4 * 4].iter().map(|&x| x as f32));
    on_every_device(|device| {
        let mut half = Tensor::zeros(device, (values.len(),))?;
        let mut kept = Tensor::zeros(device, (values.len(),))?;
        narrow_lines::launch(&vector(device, &values)?, &mut half, &mut kept)?;
        for ((&x, half), kept) in values.iter().zip(half.to_vec()?).zip(kept.to_vec()?) {
            let expected = f16::from_bits(nearest(&rungs, x.into()));
            assert_eq!((half, kept), (expected, expected.to_f32()), "for {x:e}");
        }
        Ok(())
    });
}
