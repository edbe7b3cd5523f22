//! Closures.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

like_rust! { closures_capture_as_rust_does:
    pub fn run(x: i32) -> [i32; 5] {
        let mut total = 0;
        let mut gain = x;
        let frozen = move |n: i32| n * gain;
        gain += 1;
        let live = |n| n * gain;
        let mut add = |n: i32| {
            if n < 0 { return total; }
            total += n;
            total
        };
        let first = add(x);
        let second = add(live(2));
        let mut count = x;
        let mut tick = move || { count += 1; count };
        tick();
        let mut copy = tick;
        copy();
        [frozen(3), first + second, total, tick(), count + copy()]
    }
}

like_rust! { closures_are_arguments_of_helpers:
    fn twice(change: impl Fn(i32) -> i32, n: i32) -> i32 { change(change(n)) }
    fn repeat<Act: FnMut(usize)>(times: usize, mut act: Act) {
        for turn in 0..times { act(turn); }
    }
    fn lazily<T, Make>(make: Make) -> T where Make: FnOnce() -> T { make() }
    fn through(change: &impl Fn(i32) -> i32, n: i32) -> i32 { twice(|m| change(m) + 1, n) }
    fn cube(n: i32) -> i32 { n * n * n }
    pub fn run(x: i32) -> [i32; 6] {
        let mut marks = [0; 4];
        repeat(x.rem_euclid(5) as usize, |turn| marks[turn] += x);
        marks[0] += 1;
        let shift = |n: i32| -> i32 { n + x };
        [twice(shift, 1), twice(|n| n * x, 2), marks[0] + marks[3], lazily(|| (x, 2)).0, through(&shift, 3), twice(|n| cube(n), x % 3)]
    }
}

like_rust! { a_closure_borrows_a_generic_value:
    types { pub struct Slope(i32); }
    pub trait Curve { fn at(&self, n: i32) -> i32; }
    impl Curve for Slope { fn at(&self, n: i32) -> i32 { self.0 * n } }
    fn rise(sample: impl Fn(i32) -> i32) -> i32 { sample(3) - sample(1) }
    fn rise_of<C: Curve>(curve: &C) -> i32 { rise(|n| curve.at(n) + n) }
    pub fn run(x: i32) -> [i32; 1] { [rise_of(&Slope(x))] }
}

#[device_fn]
fn trapezoid<F: Float>(steps: u32, sample: impl Fn(u32) -> F) -> F {
    let mut total = 0.0;
    for k in 0..steps {
        total += (sample(k) + sample(k + 1)) * 0.5;
    }
    total
}

#[kernel]
fn areas<M, N>(x: &Tensor<f32, (M,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (n,) = y.index();
    let mut put = |value| y.write(value);
    put(trapezoid(n as u32, |k| x[k] * 2.0));
}

#[test]
fn a_closure_reads_and_writes_tensors() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (3,))?;
        areas::launch(&vector(device, &[1.0, 2.0, 4.0])?, &mut y)?;
        assert_eq!(y.to_vec()?, [0.0, 3.0, 9.0]);
        Ok(())
    });
}

like_rust! { a_named_closure_borrows_a_loops_variable_for_one_turn:
    fn twice(change: impl Fn(i32) -> i32) -> i32 { change(change(1)) }
    pub fn run(x: i32) -> [i32; 3] {
        let mut sums = [0; 3];
        for row in 0..3 {
            let term = |step: i32| row * x + step;
            sums[0] += (0..4).map(term).sum::<i32>();
            sums[1] += Some(3).map(term).unwrap_or(0) + [1, 2].map(term)[1];
            sums[2] += twice(term);
        }
        sums
    }
}
