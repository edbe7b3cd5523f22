//! `as` between every two element types.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

/// Declares a test that casts `values` to every type. `widen` makes a primitive of a value.
macro_rules! casts {
    ($($test:ident: $ty:ident, $widen:expr, $values:expr;)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $test() {
            #[kernel(workgroup = 64)]
            fn convert<M>(x: &Tensor<$ty, (M,)>, #[each] y: &mut Tensor<u32, (M, Fixed<7>)>) {
                let (m, n) = y.index();
                let x = x[m];
                let [wide, half, brain] = [x as f32, x as f16 as f32, x as bf16 as f32];
                let results = [bits(wide), bits(half), bits(brain), x as i32 as u32, x as u32, x as i8 as u32, x as u8 as u32];
                y.write(results[n as u32]);
            }
            let values: Vec<$ty> = Vec::from_iter($values);
            on_every_device(|device| {
                let mut y = Tensor::zeros(device, (values.len(), Fixed::<7>))?;
                convert::launch(&vector(device, &values)?, &mut y)?;
                for (&value, found) in values.iter().zip(y.to_vec()?.chunks(7)) {
                    let x = $widen(value);
                    let floats = [x as f32, f16::from_f32(x as f32).to_f32(), bf16::from_f32(x as f32).to_f32()];
                    assert_eq!(found[..3], floats.map(|x| if x.is_nan() { NAN } else { x.to_bits() }), "for {value}");
                    assert_eq!(found[3..], [x as i32 as u32, x as u32, x as i8 as u32, x as u8 as u32], "for {value}");
                }
                Ok(())
            });
        }
    )*};
}

const NAN: u32 = u32::MAX;

#[device_fn]
fn bits(x: f32) -> u32 {
    if x.is_nan() { NAN } else { x.to_bits() }
}

/// Values on both sides of each type's limits and rounding ties.
fn awkward() -> impl Iterator<Item = f32> {
    let small = [
        0.0, 2.9e-8, 3e-8, 8.95e-8, 6.1e-5, 0.9, 1.5, 127.9, 128.5, 129.0, 255.5, 257.0, 259.0,
        2049.0, 2051.0,
    ];
    let large = [
        65_519.0,
        65_520.0,
        2_147_483_520.0,
        2_147_483_648.0,
        4_294_967_040.0,
        4_294_967_296.0,
        f32::MAX,
    ];
    small
        .into_iter()
        .chain(large)
        .chain([f32::INFINITY, f32::NAN])
        .flat_map(|x| [x, -x])
}

casts! {
    from_f32: f32, f32::from, awkward();
    from_f16: f16, f32::from, awkward().map(f16::from_f32);
    from_bf16: bf16, f32::from, awkward().map(bf16::from_f32);
    from_i32: i32, i32::from, awkward().map(|x| x as i32).chain([16_777_217, -16_777_219]);
    from_u32: u32, u32::from, awkward().map(|x| x as u32).chain([16_777_217, 0x8000_0081]);
    from_i8: i8, i8::from, i8::MIN..=i8::MAX;
    from_u8: u8, u8::from, u8::MIN..=u8::MAX;
    from_bool: bool, u8::from, [false, true];
}

#[test]
fn a_zero_that_cannot_be_positive_stays_zero_as_f16() {
    #[kernel]
    fn shortfall<N>(x: &Tensor<i8, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
        y.write((1.0 - (x[y.index()] as f32).abs().max(1.0)) as f16 as f32);
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (3,))?;
        shortfall::launch(&vector(device, &[-3, 0, 1])?, &mut y)?;
        assert_eq!(y.to_vec()?, [-2.0, 0.0, 0.0]);
        Ok(())
    });
}
