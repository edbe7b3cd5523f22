//! Enums with fields, `Option` and `Result`.

use tensor_core::prelude::*;
use tests::on_every_device;

like_rust! { variants_hold_their_fields:
    types {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Figure { Dot, Square(i32), Oblong { wide: i32, high: i32 }, Pair(i32, [i32; 2]) }
        const UNIT: i32 = 1;
    }
    impl Figure {
        fn numbered(n: i32) -> Self {
            match n.rem_euclid(4) {
                0 => Self::Dot,
                1 => Figure::Square(n),
                2 => Self::Oblong { wide: n, high: 3 },
                _ => Self::Pair(n, [n, 2]),
            }
        }
        fn area(&self) -> i32 {
            match *self {
                Self::Dot => 0,
                Self::Square(UNIT) => -1,
                Self::Square(side) => side * side,
                Self::Oblong { wide, high } if wide > 0 => wide * high,
                Self::Oblong { wide: n, .. } | Self::Pair(_, [n, _]) => n,
            }
        }
        fn grow(&mut self) {
            match self {
                Self::Square(side) => *side += 1,
                Self::Oblong { high, .. } => *high *= 2,
                other => *other = Self::Square(9),
            }
        }
    }
    pub fn run(x: i32) -> [i32; 5] {
        let mut all = [Figure::Dot; 3];
        for i in 0..3 {
            all[i] = Figure::numbered(x + i as i32);
        }
        all[x.rem_euclid(3) as usize].grow();
        let is_square = matches!(all[0], Figure::Square(2..));
        [all[0].area(), all[1].area(), all[2].area(), is_square as i32, (all[1] == Figure::Square(9)) as i32]
    }
}

like_rust! { imported_variants:
    types {
        #[derive(Clone, Copy)]
        pub enum Token { End, Number(i32), Span { from: i32 } }
        use Token::*;
    }
    pub fn run(x: i32) -> [i32; 1] {
        let token = if x < 0 { End } else if x < 9 { Token::Number(x) } else { Token::Span { from: x } };
        [match token { End => 0, Number(n) => n + 1, Span { from } => -from }]
    }
}

like_rust! { a_variant_that_a_later_turn_assigns:
    pub fn run(x: i32) -> [i32; 2] {
        let mut previous = None;
        let mut best: Option<(i32, u32)> = None;
        let mut total = 0;
        for i in 0..5u32 {
            let item = (x + 3 * i as i32) % 7;
            if let Some(before) = previous {
                total += item * before;
            }
            previous = Some(item);
            if best.is_none_or(|(so_far, _)| item > so_far) {
                best = Some((item, i));
            }
        }
        [total, best.map_or(-1, |best| best.1 as i32)]
    }
}

like_rust! { methods_of_options:
    fn half(n: i32) -> Option<i32> { (n % 2 == 0).then_some(n / 2) }
    pub fn run(x: i32) -> [i32; 13] {
        let a = half(x);
        let b = (x % 3 == 0).then(|| x / 3);
        let mut held = a;
        let taken = held.take();
        *held.get_or_insert(4) += 1;
        if let Some(inner) = held.as_mut() { *inner *= x; }
        [
            a.unwrap_or(-1),
            a.and_then(half).map(|n| n + 1).unwrap_or_default(),
            a.or(b).unwrap_or_else(|| x * x),
            a.xor(b).is_some() as i32,
            a.zip(b).map_or_else(|| 7, |(a, b)| a - b),
            a.filter(|n| *n > 2).is_none() as i32,
            a.is_some_and(|n| n < 0) as i32,
            a.and(b).or_else(|| Some(1)).unwrap(),
            taken.ok_or(x).unwrap_or_else(|n| -n),
            held.expect("it was inserted"),
            (a == b) as i32,
            (a != None) as i32,
            Some(a).flatten().map(i32::abs).unwrap_or(0),
        ]
    }
}

like_rust! { question_marks_and_results:
    types {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Problem { Negative, Large(i32) }
    }
    fn checked(n: i32) -> Result<i32, Problem> {
        if n < 0 { return Err(Problem::Negative); }
        if n > 20 { Err(Problem::Large(n)) } else { Ok(n) }
    }
    fn twice(n: i32) -> Result<i32, Problem> { Ok(checked(checked(n)? * 2)? + 1) }
    fn ratio(a: i32, b: i32) -> Option<i32> { Some(a.checked_div(b)? + checked(b).ok()?) }
    pub fn run(x: i32) -> [i32; 5] {
        let code = match twice(x) {
            Ok(n) => n,
            Err(Problem::Negative) => -1,
            Err(Problem::Large(n)) => -n,
        };
        let mapped = twice(x).map(|n| n * 3).map_err(|problem| problem == Problem::Negative);
        [code, ratio(100, x).unwrap_or(-1), mapped.unwrap_or(0), mapped.err().unwrap_or(false) as i32, twice(x).is_ok() as i32]
    }
}

like_rust! { let_else_while_let_and_chains:
    fn next(n: i32) -> Option<i32> {
        if n <= 1 { None } else if n % 2 == 0 { Some(n / 2) } else { Some(3 * n + 1) }
    }
    pub fn run(x: i32) -> [i32; 3] {
        let Some(mut n) = next(x) else { return [-1; 3] };
        let mut steps = 0;
        while let Some(after) = next(n) {
            n = after;
            if n % 5 == 0 { continue; }
            steps += 1;
        }
        let chained = if let Some(a) = next(x) && a > 4 && let Some(b) = next(a) { a + b } else { 0 };
        [n, steps, chained]
    }
}

/// Compares every `checked_*` and `overflowing_*` method of a type, near both of its limits.
macro_rules! overflows {
    ($($test:ident: $ty:ident;)*) => {$(
        like_rust! { $test:
            fn word(result: Option<$ty>) -> i32 { result.map_or(-77, |n| n as i32) }
            fn both((n, overflows): ($ty, bool)) -> i32 { (n as i32).wrapping_mul(2) | overflows as i32 }
            pub fn run(x: i32) -> [i32; 17] {
                let all = [$ty::MIN, $ty::MAX, $ty::MAX / 2, 0, 3, !0];
                let a = all[((x + 9) / 6) as usize];
                let b = all[((x + 9) % 6) as usize];
                let count = (x + 9) as u32 * 2;
                [
                    word(a.checked_add(b)), word(a.checked_sub(b)), word(a.checked_mul(b)),
                    word(a.checked_div(b)), word(a.checked_rem_euclid(b)), word(b.checked_neg()),
                    word(b.checked_shl(count)), word(b.checked_pow(count)),
                    both(a.overflowing_add(b)), both(a.overflowing_sub(b)), both(a.overflowing_mul(b)),
                    (a.saturating_mul(b) >> 1) as i32, (a.swap_bytes() / 3) as i32,
                    ($ty::from_be_bytes((a / 5).to_le_bytes()) / 3) as i32,
                    u16::try_from(a).map_or(-1, i32::from),
                    (b as u32).checked_add_signed(a as i32).unwrap_or(b'?'.into()) as i32,
                    match a.cmp(&b) { std::cmp::Ordering::Less => -1, std::cmp::Ordering::Equal => 0, _ => 1 },
                ]
            }
        }
    )*};
}

overflows! {
    overflow_of_i8: i8;
    overflow_of_u32: u32;
    overflow_of_i64: i64;
}

#[derive(Clone, Copy, DeviceValue)]
enum Edge {
    Wrap,
    Fill(f32),
    Fade { by: f32, floor: f32 },
}

const FADE: Edge = Edge::Fade {
    by: 0.5,
    floor: 1.0,
};

#[kernel(workgroup = 4)]
fn beyond<N>(edge: Edge, limit: Option<f32>, #[tile(4)] y: &mut Tensor<f32, (N,)>) {
    let mut edges = Shared::<Edge, 4>::new();
    edges[local_id()] = match local_id() {
        0 => Edge::Wrap,
        1 => Edge::Fill(9.0),
        2 => FADE,
        _ => edge,
    };
    barrier();
    let value = match edges[3 - local_id()] {
        Edge::Wrap => -1.0,
        Edge::Fill(value) => value,
        Edge::Fade { by, floor } => by + floor,
    };
    y[local_id()] = limit.map_or(value, |limit| value.min(limit));
}

#[test]
fn an_enum_is_an_argument_a_constant_and_an_item_of_shared_memory() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (4,))?;
        beyond::launch(Edge::Fill(4.0), None, &mut y)?;
        assert_eq!(y.to_vec()?, [4.0, 1.5, 9.0, -1.0]);
        let fade = Edge::Fade {
            by: 1.0,
            floor: 2.0,
        };
        beyond::launch(fade, Some(5.0), &mut y)?;
        assert_eq!(y.to_vec()?, [3.0, 1.5, 5.0, -1.0]);
        Ok(())
    });
}
