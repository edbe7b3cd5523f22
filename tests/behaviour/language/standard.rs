//! More of `std`: iterators that pause, text, wide integers, orders and the host's widths.

use tensor_core::prelude::*;
use tests::on_every_device;

like_rust! { iterators_go_on_where_they_stopped:
    types { use std::iter; struct Collatz(i32); }
    impl Iterator for Collatz {
        type Item = i32;
        fn next(&mut self) -> Option<i32> {
            self.0 = if self.0 % 2 == 0 { self.0 / 2 } else { self.0 * 3 + 1 };
            (self.0 > 1).then_some(self.0)
        }
    }
    fn run_of<I: Iterator<Item = i32>>(items: &mut iter::Peekable<I>) -> i32 {
        let mut length = 0;
        while items.next_if(|n| n % 2 == 0).is_some() { length += 1; }
        length
    }
    pub fn run(x: i32) -> [i32; 7] {
        let mut odd = (x..x + 9).filter(|n| n % 3 != 0);
        let first = odd.next().unwrap();
        let two: i32 = odd.by_ref().take(2).sum();
        let mut steps = Collatz(x).peekable();
        let evens = run_of(&mut steps);
        let doubling = iter::successors(Some(x), |n| (n.abs() < 40 && *n != 0).then(|| n * 2));
        [
            first * 1000 + two * 10 + odd.count() as i32,
            evens * 1000 + steps.peek().copied().unwrap_or(-1),
            Collatz(x).skip(1).max().unwrap_or(0),
            doubling.zip(Collatz(27).filter(|n| n % 5 != 1)).fold(0, |all, (a, b)| all * 3 + a - b),
            [x, 2, 5].into_iter().cycle().skip(2).take(5).chain(iter::repeat_n(7, 2)).fold(0, |all, n| all * 2 + n),
            (1..6).try_fold(x, |all, n| all.checked_mul(n * 40)).unwrap_or(-1),
            (i64::from(x) << 33..(i64::from(x) << 33) + 7).rev().step_by(3).fold(0, |all, n| all * 5 + (n >> 31) as i32 + n as i32),
        ]
    }
}

like_rust! { text_and_parts_of_slices:
    types { const LINE: &str = "  One, two;THREE \t"; const WORDS: [&str; 2] = ["three", "one"]; }
    pub fn run(x: i32) -> [i32; 7] {
        let end = x.rem_euclid(19) as usize;
        let text = &LINE.as_bytes()[..end];
        let words = text.split(|byte| !byte.is_ascii_alphabetic());
        let mut loud = *b"aZ9{z";
        loud[..end % 6].make_ascii_uppercase();
        loud.copy_within(..3, end % 3);
        [
            text.trim_ascii().len() as i32 * 100 + text.trim_ascii_end().len() as i32,
            words.filter(|word| WORDS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word))).count() as i32,
            text.last_chunk().map_or(-1, |pair| u16::from_be_bytes(*pair).into()),
            text.split_first_chunk::<3>().map_or(-1, |(head, rest)| head[2] as i32 * 100 + rest.len() as i32),
            text.split_at_checked(9).map_or(-1, |(_, rest)| rest.len() as i32) + 100 * text.get(2..5).is_some() as i32,
            loud.chunk_by(|a, b| a < b).fold(0, |all, run| all * 7 + run[0] as i32),
            char::from(b'0' + end as u8).to_digit(16).map_or(-1, |digit| digit as i32),
        ]
    }
}

like_rust! { wide_and_wrapping_integers:
    types { use std::num::Wrapping; }
    pub fn run(x: i32) -> [i32; 4] {
        let a = (x as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let product = a as u128 * 0xffff_ffff_0000_0001;
        let signed = i128::from(x) << 90;
        [
            (product >> 77) as i32,
            (product % 0x1fff_ffff_ffff_ffff) as i32,
            (signed / -7 >> 70) as i32 + (signed < 5) as i32,
            (Wrapping(x as u8) * Wrapping(77) + Wrapping(200)).0.into(),
        ]
    }
}

like_rust! { the_hosts_widths_meet_a_kernels:
    types {
        const STEPS: [(isize, usize); 3] = [(-1, 2), (0, 0), (2, 1)];
        enum Step { Jump(usize), Stay }
        struct Stack { items: [i32; 4], len: usize }
    }
    fn at(items: &[i32], place: usize) -> i32 { items[place] }
    fn total(items: &[u32], more: u32) -> u32 { items[0] + more }
    fn apply(change: impl Fn(isize) -> isize, by: isize) -> isize { change(by) }
    fn double(n: isize) -> isize { n * 2 }
    pub fn run(x: i32) -> [i32; 4] {
        let (offset, place) = STEPS[x.rem_euclid(3) as usize];
        let mut stack = Stack { items: [x, 5, 6, 7], len: place };
        stack.len += 1;
        let mut next = 0;
        if let Step::Jump(target) = if x > 3 { Step::Jump(usize::from(x as u8 & 3)) } else { Step::Stay } {
            next = target;
        }
        let mut depth = 0;
        stack.items[depth] += 1;
        depth = depth.checked_sub(1).unwrap_or(2);
        stack.items[depth] += 1;
        // Nothing but their use gives these a type.
        let open = ([4, 5], 1);
        [at(&stack.items, stack.len), at(&stack.items, next), apply(double, -offset) as i32,
            total(&open.0, open.1 << 2) as i32]
    }
}

like_rust! { smaller_things:
    types { #[derive(Clone, Copy)] struct Cents(i32); enum Coin { Worth(i32) } }
    pub fn run(x: i32) -> [i32; 8] {
        let mut items = [x, 2, 3, 2];
        let mut held = x.checked_sub(i32::MAX - 2).map(|_| x);
        let taken = held.take_if(|n| *n % 2 == 0);
        *held.get_or_insert_with(|| 7) += 1;
        let [first, .., last] = items.each_mut();
        std::mem::swap(first, last);
        let (left, right) = items.split_at_mut(2);
        left[1..].swap_with_slice(&mut right[..1]);
        let strip = x as f32 - 0.5..=x as f32 + 4.0;
        let Coin::Worth(worth) = held.map(Coin::Worth).unwrap();
        [
            taken.into_iter().chain(held.iter().copied()).fold(0, |all, n| all * 50 + n) + worth,
            taken.map_or(Cents(1), Cents).0 + [taken, held].iter_mut().filter_map(Option::take).sum::<i32>() * 64,
            (items[..2] == items[2..]) as i32 + 2 * (items[2..] != [2, 5]) as i32,
            strip.contains(&9.0) as i32 + *strip.start() as i32 * 2,
            (x * x * x).abs().max(1).ilog(3) as i32 + size_of::<[u16; 3]>() as i32,
            (x << 31).wrapping_div(x | 1) + x.wrapping_rem(-1),
            (x as i8).checked_add_unsigned(130).unwrap_or(1) as i32 + 256 * (x as i8).saturating_add_unsigned(120) as i32,
            ((x as u128) << 60).count_ones() as i32 + ((x as u128) << 70).trailing_zeros() as i32 * 200,
        ]
    }
}

like_rust! { ranges_durations_and_modules:
    types {
        const TICK: std::time::Duration = std::time::Duration::from_micros(2_500_300);
        struct Cell { row: usize, column: usize }
    }
    mod spans {
        pub fn around(x: f32) -> Option<std::ops::Range<f32>> { (x > 0.0).then_some(x - 4.0..x * 2.0) }
    }
    impl TryFrom<&[i32]> for Cell {
        type Error = ();
        fn try_from(items: &[i32]) -> Result<Self, ()> {
            let [row, column] = *items else { return Err(()) };
            Ok(Cell { row: row as usize, column: column as usize })
        }
    }
    pub fn run(x: i32) -> [i32; 4] {
        let items = [x & 3, 2, 5];
        let Cell { row, column } = Cell::try_from(&items[(x & 1) as usize..]).unwrap_or(Cell { row: 1, column: 9 });
        let near = [(row + 1, column), (row, column + 1)].into_iter().fold(0, |all, (a, b)| all * 100 + a * 10 + b);
        [near as i32, spans::around(x as f32).map_or(-1, |span| span.contains(&3.0) as i32 + span.end as i32),
            (TICK.as_secs_f32() * 8.0) as i32, TICK.as_millis() as i32 + TICK.as_secs() as i32]
    }
}

like_rust! { derived_orders:
    types {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceValue)]
        struct Date { year: i16, month: u8, day: u8 }
    }
    fn larger<T: PartialOrd>(a: T, b: T) -> T { if a < b { b } else { a } }
    fn number(date: Date) -> i32 { date.year as i32 * 100 + date.month as i32 * 10 + date.day as i32 }
    pub fn run(x: i32) -> [i32; 7] {
        let date = Date { year: (x / 8) as i16, month: (x & 3) as u8, day: (x & 4) as u8 };
        let fixed = Date { year: 1, month: 1, day: 2 };
        let mut dates = [fixed, date, Date { day: 9, year: 0, month: 2 }];
        let latest = *dates.iter().max().unwrap();
        dates.sort();
        [(date >= fixed) as i32, number(latest), number(dates[1]), number(std::cmp::min(date, fixed)),
            date.cmp(&fixed) as i32, number(larger(date, fixed)) + larger(x, 3), (x % 3, x).max((1, 4)).1]
    }
}

#[derive(Clone, Copy, PartialEq, DeviceValue)]
struct Urgent(u32);

impl PartialOrd for Urgent {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

#[kernel]
fn comes_first<N>(limit: Urgent, #[each] y: &mut Tensor<bool, (N,)>) {
    y.write(Urgent(1) < limit);
}

#[test]
fn a_written_order_is_refused() -> tensor_core::Result<()> {
    let mut y = Tensor::zeros(&Device::cpu(), (1,))?;
    let error = comes_first::launch(Urgent(2), &mut y)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("can't follow the order of") && error.contains("Urgent"),
        "{error}"
    );
    Ok(())
}

#[kernel(workgroup = 4)]
fn shares<N>(x: &Tensor<[u32; 2], (N,)>, #[tile(4)] y: &mut Tensor<(u32, Result<u8, ()>), (N,)>) {
    let [a, b] = x[y.origin().0 + local_id()];
    let totals = [a, b].map(|part| workgroup_sum(part));
    y[local_id()] = (
        totals[0] - a,
        totals[1].checked_div(b).map(|n| n as u8).ok_or(()),
    );
}

#[test]
fn tensors_hold_arrays_and_tuples_and_an_arrays_map_may_wait() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (4,), &[[1, 0], [2, 2], [3, 4], [4, 6]])?;
        let mut y = Tensor::zeros(device, (4,))?;
        shares::launch(&x, &mut y)?;
        assert_eq!(
            y.to_vec()?,
            [(9, Err(())), (8, Ok(6)), (7, Ok(3)), (6, Ok(2))]
        );
        Ok(())
    });
}

#[device_fn]
fn ends(place: (usize, usize)) -> usize {
    place.0 + place.1
}

#[kernel]
fn coordinates<M, N>(#[each] y: &mut Tensor<[u32; 2], (M, N)>) {
    let (m, n) = y.index();
    let is_corner =
        Some(y.index()) == Some((1, 1)) && (m, n) != (0, 0) && ends((m, n)) == ends(y.index());
    y.write([m, n].map(|i| i + [n, 1][1] + is_corner as u32));
}

#[test]
fn indices_of_different_axes_make_an_array() -> tensor_core::Result<()> {
    let mut y = Tensor::zeros(&Device::cpu(), (2, 2))?;
    coordinates::launch(&mut y)?;
    assert_eq!(y.to_vec()?, [[1, 1], [1, 2], [2, 1], [3, 3]]);
    Ok(())
}
