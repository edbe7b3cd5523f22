//! A user's own function over broadcast tensors.

use tensor_core::ops::Elementwise;
use tensor_core::prelude::*;
use tests::{on_each_back_end, on_every_device};

use super::array::{refusal, vector};

dims!(Rows, Columns);
roles!(Scores);

#[derive(Clone, Copy, DeviceValue)]
struct Above<F>(F);

#[device_fn]
impl<F: Float> Elementwise<F> for Above<F> {
    type Output = bool;

    fn apply(self, x: F) -> bool {
        x > self.0
    }
}

#[derive(Clone, Copy, DeviceValue)]
struct Blend {
    fallback: i32,
}

#[device_fn]
impl Elementwise<(u8, f16, bool)> for Blend {
    type Output = i32;

    fn apply(self, (level, step, is_valid): (u8, f16, bool)) -> i32 {
        if is_valid {
            level as i32 * step as i32
        } else {
            self.fallback
        }
    }
}

#[derive(Clone, Copy, DeviceValue)]
struct Digits;

#[device_fn]
impl Elementwise<(u8, i16, u32, f32, u64, bool)> for Digits {
    type Output = u32;

    fn apply(self, (a, b, c, d, e, f): (u8, i16, u32, f32, u64, bool)) -> u32 {
        let digits = [a as u32, b as u32, c, d as u32, e as u32, f as u32];
        digits
            .into_iter()
            .fold(0, |number, digit| number * 10 + digit)
    }
}

#[derive(Clone, Copy, DeviceValue)]
struct Quotient;

#[device_fn]
impl Elementwise<(u32, u32)> for Quotient {
    type Output = u32;

    fn apply(self, (a, b): (u32, u32)) -> u32 {
        a / b
    }
}

#[test]
fn a_function_of_one_tensor_keeps_its_shape_and_role() {
    on_each_back_end(|device| {
        let x = Tensor::from_slice(device, (Rows(3),), &[1.0f32, 5.0, 2.0])?.with_role(Scores);
        let y: Tensor<bool, (Rows,), Scores> = ops::map(&x, Above(1.5))?;
        assert_eq!(y.to_vec()?, [false, true, true]);
        assert_eq!(x.map(Above(3.0))?.to_vec()?, [false, true, false]);
        Ok(())
    });
}

#[test]
fn inputs_of_different_types_and_layouts_broadcast() {
    on_each_back_end(|device| {
        for (rows, columns) in [(3, 8), (5, 7), (0, 8)] {
            let levels = Tensor::from_fn(device, (Columns(columns), Rows(rows)), |(j, i)| {
                (i * 40 + j) as u8
            })?;
            let steps = Tensor::from_fn(device, (Columns(columns),), |(j,)| {
                f16::from_f32(j as f32 - 2.0)
            })?;
            let valid = Tensor::from_fn(device, (Rows(rows), Fixed::<1>), |(i, _)| i != 1)?;
            let inputs = (&levels.transpose::<0, 1>(), &steps, &valid);
            let y: Tensor<i32, (Rows, Columns)> = ops::map(inputs, Blend { fallback: -9 })?;
            let element = |i: i32, j: i32| if i == 1 { -9 } else { (i * 40 + j) * (j - 2) };
            let expected =
                (0..rows as i32).flat_map(|i| (0..columns as i32).map(move |j| element(i, j)));
            assert_eq!(y.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[test]
fn six_inputs_fit_every_device() {
    on_every_device(|device| {
        let inputs = (
            &vector(device, &[1u8, 9])?,
            &Tensor::scalar(device, 2i16)?,
            &vector(device, &[3u32])?,
            &vector(device, &[4.0f32, 8.0])?,
            &vector(device, &[5u64, 7])?,
            &vector(device, &[true, false])?,
        );
        assert_eq!(ops::map(inputs, Digits)?.to_vec()?, [123_451, 923_870]);
        Ok(())
    });
}

#[test]
fn a_function_meets_only_real_elements_and_its_faults_name_its_line() {
    on_each_back_end(|device| {
        let a = vector(device, &[6u32, 8, 9])?;
        assert_eq!(ops::map((&a, &a), Quotient)?.to_vec()?, [1; 3]);
        let quotients = ops::map((&a, &vector(device, &[1u32, 0, 1])?), Quotient);
        assert!(refusal(quotients.and_then(|y| y.to_vec())).contains("mapping.rs"));
        assert!(refusal(ops::map((&a, &vector(device, &[1u32, 2])?), Quotient)).contains("`map`"));
        Ok(())
    });
}
