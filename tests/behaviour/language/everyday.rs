//! Orderings, bytes, slices chosen at run time, and other things that first drafts have.

use tensor_core::prelude::*;
use tests::on_every_device;

like_rust! { orderings:
    types { use std::cmp::{Ordering, Reverse}; }
    fn digest(items: &[i32]) -> i32 { items.iter().fold(0, |all, n| all * 3 + n) }
    pub fn run(x: i32) -> [i32; 8] {
        let mut items = [x, 4, -x, 9, x % 5, 2];
        let greatest = items.into_iter().min_by_key(|&n| Reverse(n)).unwrap();
        let key = |n: &i32| (n % 2 == 0, Reverse(*n));
        let odd_first = items.into_iter().max_by_key(key).unwrap();
        let median = *items.clone().select_nth_unstable_by(3, i32::cmp).1;
        let was_sorted = items[..2].is_sorted();
        items.sort_by_key(|&n| { if n == 9 { return Reverse(0); } Reverse(n) });
        let order = (x % 2).cmp(&0).then_with(|| x.cmp(&6)).reverse();
        [greatest, odd_first, median, was_sorted as i32, digest(&items), order as i32,
            (order == Ordering::Less) as i32 + 2 * order.then(Ordering::Less).is_le() as i32,
            ((x / 3, [x % 3, 1]) < (2, [1, 2])) as i32]
    }
}

like_rust! { bytes_and_text:
    types { const UNITS: &[u8] = b" ms+9Zz"; static SQUARES: [i32; 4] = [1, 4, 9, 99]; }
    fn scale(unit: &[u8]) -> i32 {
        match unit { b"ms" | [] => 1, b"m" => 60, [b' ', rest @ ..] => -(rest.len() as i32), _ => 0 }
    }
    pub fn run(x: i32) -> [i32; 8] {
        let end = x.rem_euclid(7) as usize;
        let byte = UNITS[end];
        let square = SQUARES.iter().find(|&&n| n > x).unwrap();
        let pair: Result<[u8; 2], _> = UNITS[end..].try_into();
        let small: Option<u8> = (x * 20).try_into().ok();
        [
            scale(&UNITS[..end]) + 100 * scale(&UNITS[1..=end]),
            byte.to_ascii_uppercase() as i32 + byte.to_ascii_lowercase() as i32 * 256,
            byte.is_ascii_digit() as i32 + 2 * byte.is_ascii_alphabetic() as i32 + 4 * byte.is_ascii_whitespace() as i32,
            UNITS[end..].strip_prefix(b"s+").map_or(-1, |rest| rest.len() as i32) + 10 * UNITS[..end].ends_with(b"ms") as i32,
            *square,
            pair.map_or(0, u16::from_le_bytes) as i32 + small.map_or(-1, i32::from),
            x.midpoint(-4) + (x as u8).midpoint(255) as i32 * 100,
            (x * x * x * x + 1).ilog10() as i32 + (x * x * 7).isqrt() * 10 + x.trailing_ones() as i32 * 1000,
        ]
    }
}

like_rust! { slices_chosen_at_run_time:
    fn digest(mut rest: &[i32]) -> i32 {
        let mut all = 1;
        while let Some((first, later)) = rest.split_first() {
            all = all * 3 + first;
            rest = later;
        }
        all
    }
    pub fn run(x: i32) -> [i32; 4] {
        let long = [x, 4, -x, 9, 1];
        let short = [7, 8];
        let chosen: &[i32] = if x < 0 { &long[1..] } else if x < 9 { &short } else { &long };
        let mut ping = [x, 1];
        let mut pong = [2, 3];
        let mut from = &mut ping;
        let mut to = &mut pong;
        for _ in 0..x % 4 {
            to[0] = from[0] + from[1];
            std::mem::swap(&mut from, &mut to);
        }
        let ends = if let [.., a, b] = chosen[..] { a - b } else { 0 };
        [digest(chosen), chosen.len() as i32 + chosen[1] * 10, ends, ping[0] * 100 + pong[0]]
    }
}

like_rust! { more_iterators:
    pub fn run(x: i32) -> [i32; 7] {
        let items = [x, 4, -x, 9, 1];
        let options = items.map(|n| (n > 0).then_some(n));
        let mut left = x;
        let mut chunks = items.chunks_exact(2);
        let mut first = 0;
        for pair in &mut chunks { if pair[0] < 5 { first = pair[1]; break; } }
        [
            options.iter().flatten().sum::<i32>() + (0..x).flat_map(|n| n.checked_rem(n - 2)).sum::<i32>(),
            items.iter().scan(0, |total, n| { *total += n; (*total < 15).then_some(*total) }).sum(),
            options.into_iter().map_while(|n| n).count() as i32,
            std::iter::successors(Some(x), |&n| (n > 1).then(|| n / 2)).chain(std::iter::once(5)).sum(),
            std::iter::from_fn(|| { left -= 3; (left > 0).then_some(left) }).take(4).sum(),
            std::iter::zip(items, 1..4).rposition(|(n, k)| n > k).map_or(-1, |at| at as i32),
            first + chunks.remainder()[0] * 10 + chunks.count() as i32 * 100,
        ]
    }
}

like_rust! { open_types_and_sizes:
    types { pub struct Cursor { at: usize } }
    pub fn run(x: i32) -> [i32; 3] {
        fn twice(n: i32) -> i32 { n * 2 }
        let items = [x, 4, -x];
        let mut best = 0;
        for item in items { best = best.max(twice(item)); }
        let mut place = 0;
        while items.get(place).is_some_and(|&n| n < 5) { place += 1; }
        let mut cursor = Cursor { at: x.rem_euclid(4) as usize };
        cursor.at += items.len();
        let moved = cursor.at as i32;
        cursor.at = items.len();
        [best + 4.min(x), place.saturating_sub(1) as i32, moved + cursor.at as i32]
    }
}

#[device_fn]
fn triangle(n: usize) -> usize {
    n * (n + 1) / 2
}

#[kernel]
fn triangles<N>(#[each] y: &mut Tensor<u32, (N,)>) {
    let (n,) = y.index();
    let square = |n: usize| n * n;
    y.write(triangle(n) + square(n));
}

#[test]
fn a_typed_index_is_a_number_to_a_helper_that_takes_one() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (4,))?;
        triangles::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [0, 2, 7, 15]);
        Ok(())
    });
}
