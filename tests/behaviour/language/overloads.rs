//! Operators on the user's types and on references, `==`, `Default`, `From` and `mem`.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

like_rust! { operators_of_a_struct:
    types {
        use std::ops::{Add, AddAssign, BitXor, Mul, MulAssign, Neg, Not, Shl, Sub};
        #[derive(Clone, Copy)]
        pub struct Gauss { re: i32, im: i32 }
    }
    impl Add for Gauss {
        type Output = Self;
        fn add(self, other: Self) -> Self { Self { re: self.re + other.re, im: self.im + other.im } }
    }
    impl Sub for Gauss {
        type Output = Gauss;
        fn sub(self, other: Gauss) -> Self::Output { self + -other }
    }
    impl Mul for Gauss {
        type Output = Self;
        fn mul(self, o: Self) -> Self {
            Gauss { re: self.re * o.re - self.im * o.im, im: self.re * o.im + self.im * o.re }
        }
    }
    impl Mul<i32> for Gauss {
        type Output = Self;
        fn mul(self, k: i32) -> Self { Self { re: self.re * k, im: self.im * k } }
    }
    impl Mul<Gauss> for i32 {
        type Output = Gauss;
        fn mul(self, z: Gauss) -> Gauss { z * self }
    }
    impl<'a> BitXor<&'a Gauss> for &Gauss {
        type Output = i32;
        fn bitxor(self, other: &'a Gauss) -> i32 { self.re * other.im - self.im * other.re }
    }
    impl Shl<u32> for Gauss {
        type Output = Self;
        fn shl(self, by: u32) -> Self { self * (1 << by) }
    }
    impl Neg for Gauss {
        type Output = Self;
        fn neg(self) -> Self { Self { re: -self.re, im: -self.im } }
    }
    impl Not for Gauss {
        type Output = bool;
        fn not(self) -> bool { self.re == 0 }
    }
    impl AddAssign for Gauss {
        fn add_assign(&mut self, other: Self) { *self = *self + other; }
    }
    impl MulAssign<i32> for Gauss {
        fn mul_assign(&mut self, k: i32) { self.re *= k; self.im *= k + 1; }
    }
    pub fn run(x: i32) -> [i32; 6] {
        let z = Gauss { re: x, im: 3 };
        let mut all = [z * z - z, 2 * z + z * 3];
        all[(x & 1) as usize] += z << 2;
        all[0] *= x;
        let scaled = (x * z).im + (-all[1] * 2).re;
        [all[0].re, all[0].im, all[1].re, scaled, &z ^ &all[1], !z as i32]
    }
}

like_rust! { indexing_a_struct:
    types {
        use std::ops::{Index, IndexMut};
        pub struct Matrix([i32; 6]);
        pub struct Point { x: i32, y: i32, z: i32 }
    }
    impl Index<(usize, usize)> for Matrix {
        type Output = i32;
        fn index(&self, (row, column): (usize, usize)) -> &i32 { &self.0[row * 3 + column] }
    }
    impl IndexMut<(usize, usize)> for Matrix {
        fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut i32 { &mut self.0[row * 3 + column] }
    }
    impl Index<usize> for Point {
        type Output = i32;
        fn index(&self, axis: usize) -> &Self::Output {
            match axis { 0 => &self.x, 1 => &self.y, _ => &self.z }
        }
    }
    impl IndexMut<usize> for Point {
        fn index_mut(&mut self, axis: usize) -> &mut i32 {
            match axis { 0 => &mut self.x, 1 => &mut self.y, _ => &mut self.z }
        }
    }
    pub fn run(x: i32) -> [i32; 6] {
        let axis = x.rem_euclid(3) as usize;
        let mut matrix = Matrix([1, 2, 3, 4, 5, 6]);
        matrix[(1, axis)] += x;
        let fixed = Point { x, y: 2 * x, z: 7 };
        let mut point = Point { x: 1, y: 2, z: 3 };
        point[axis] = fixed[2 - axis];
        [matrix[(1, 1)], matrix[(0, axis)], fixed[0], point.x, point.y, point[2]]
    }
}

like_rust! { operators_on_references:
    fn mix(a: &i32, b: &i32, total: &mut i32) -> i32 {
        *total += a;
        a * b + (a - 1) + (2 * b) + -a + (a & b) + (a < b) as i32 + (a == b) as i32
    }
    pub fn run(x: i32) -> [i32; 3] {
        let mut total = 1;
        let mixed = mix(&x, &4, &mut total);
        let pair = [x, 5];
        let larger = if pair[0] > pair[1] { &pair[0] } else { &pair[1] };
        [mixed, total, larger + 1]
    }
}

like_rust! { equality_goes_part_by_part:
    types {
        #[derive(Clone, Copy, PartialEq)]
        pub struct Cell { at: (i32, i32), weight: f32 }
        pub struct Angle(i32);
    }
    impl PartialEq for Angle {
        fn eq(&self, other: &Self) -> bool { (self.0 - other.0) % 4 == 0 }
    }
    pub fn run(x: i32) -> [i32; 6] {
        let cell = Cell { at: (x, 1), weight: if x == 2 { f32::NAN } else { 1.0 } };
        let angle = Angle(x);
        [
            ((x, x > 0) == (3, true)) as i32,
            ([x % 2, 1] != [1, 1]) as i32,
            (cell == Cell { at: (4, 1), weight: 1.0 }) as i32,
            (cell == cell.clone()) as i32,
            (angle == Angle(1)) as i32,
            (angle != Angle(2)) as i32,
        ]
    }
}

like_rust! { defaults_conversions_and_swaps:
    types {
        use std::mem::{self, swap};
        #[derive(Clone, Copy, Default, DeviceValue)]
        pub struct Tally { count: u32, sums: [i32; 2] }
        pub struct Meters(i32);
    }
    impl From<i32> for Meters {
        fn from(kilometers: i32) -> Self { Self(kilometers * 1000) }
    }
    impl From<Meters> for i32 {
        fn from(length: Meters) -> i32 { length.0 + 1 }
    }
    pub fn run(x: i32) -> [i32; 9] {
        let mut a = Tally::default();
        let mut b = Tally { count: 3, ..Default::default() };
        a.sums[1] = x;
        swap(&mut a, &mut b);
        let mut n = x;
        std::mem::swap(&mut n, &mut b.sums[0]);
        let old = mem::replace(&mut n, 5);
        let taken = mem::take(&mut b.sums);
        let length: Meters = x.into();
        let wide: i32 = (x as u8).into();
        let back: i32 = Meters::from(2).into();
        [a.count as i32, old + n, taken[0], taken[1], b.sums[1], i32::from(length), wide, back, i32::from(x > 0)]
    }
}

#[kernel]
fn affine<F: Float, N>(gain: F, offset: F, #[each] y: &mut Tensor<Line<F, 4>, (N,)>) {
    let mut line = offset - y.read() * gain;
    line *= gain;
    y.write(2.0 * line / gain + offset);
}

#[test]
fn a_number_serves_every_lane() {
    on_every_device(|device| {
        let values = [1.0f32, 2.0, -3.0, 0.5];
        let mut y = vector(device, &values)?;
        affine::launch(4.0, 1.0, &mut y)?;
        assert_eq!(y.to_vec()?, values.map(|x| 2.0 * (1.0 - x * 4.0) + 1.0));
        Ok(())
    });
}
