//! Expressions of options, enums, iterators, slices and a struct with operators, from a grammar.
//!
//! In a template, `$` and a letter stand for:
//!
//! | Letter | Is |
//! | --- | --- |
//! | `I`, `U`, `F`, `B` | An `i32`, a `u32`, an `f32` or a `bool` |
//! | `L` | An `i32` that can't fault |
//! | `Z` | A small `usize` |
//! | `C`, `T` | A function of the `i32` called `p`, and a test of it |
//! | `O`, `R` | An `Option<i32>` and a `Result<i32, u32>` |
//! | `P`, `V` | A `Pair` and a `Figure` |
//! | `A` | A `&[i32]` |
//! | `E`, `J` | An iterator of `i32` that knows its length, and any other |
//!
//! Rust leaves it open how often some adaptors call a closure, so no closure here can fault.

use super::writer::{Kind, Type, Writer};

/// The types and functions that the templates use.
pub const ITEMS: &str = "
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, DeviceValue)] struct Pair { q: i32, p: i32 }
#[device_fn] impl std::ops::Add for Pair { type Output = Self; fn add(self, o: Self) -> Self { Pair { p: self.p + o.q, q: self.q - o.p } } }
#[device_fn] impl std::ops::Mul<i32> for Pair { type Output = Self; fn mul(self, k: i32) -> Self { Pair { p: self.p * k, q: self.q + k } } }
#[device_fn] impl std::ops::Div<Pair> for i32 { type Output = Pair; fn div(self, o: Pair) -> Pair { Pair { p: self / (o.p | 1), q: o.q } } }
#[device_fn] impl std::ops::Sub<&Pair> for &Pair { type Output = Pair; fn sub(self, o: &Pair) -> Pair { Pair { p: self.p - o.q, q: self.q ^ o.p } } }
#[device_fn] impl std::ops::Mul<f32> for Pair { type Output = Self; fn mul(self, k: f32) -> Self { Pair { p: self.p + k as i32, q: self.q } } }
#[device_fn] impl std::ops::Neg for Pair { type Output = Self; fn neg(self) -> Self { Pair { p: self.q, q: -self.p } } }
#[device_fn] impl std::ops::AddAssign for Pair { fn add_assign(&mut self, o: Self) { self.p ^= o.q; self.q += o.p; } }
#[device_fn] impl std::ops::Index<usize> for Pair { type Output = i32; fn index(&self, at: usize) -> &i32 { match at { 0 | 2 | 4 => &self.p, 1 | 3 | 5 => &self.q, _ => panic!() } } }
#[device_fn] impl std::ops::IndexMut<usize> for Pair { fn index_mut(&mut self, at: usize) -> &mut i32 { match at { 0 | 2 | 4 => &mut self.p, 1 | 3 | 5 => &mut self.q, _ => panic!() } } }
#[device_fn(host)] impl From<i32> for Pair { fn from(n: i32) -> Self { Pair { p: n, q: n >> 1 } } }
#[derive(Clone, Copy, PartialEq)] enum Figure { Dot, Bar(i32), Block { sides: Pair, filled: bool }, Maybe(Option<i32>) }
#[device_fn(host)] impl Figure {
    fn of(n: i32) -> Self { match n & 3 { 0 => Self::Dot, 1 => Self::Bar(n), 2 => Self::Block { sides: n.into(), filled: n > 4 }, _ => Self::Maybe(n.checked_mul(n)) } }
    fn size(&self) -> i32 { match *self { Self::Dot | Self::Maybe(None) => 1, Self::Bar(n) | Self::Maybe(Some(n)) => n * 3, Self::Block { sides, filled } => sides.p * 5 + sides.q + filled as i32 } }
    fn grow(&mut self, by: i32) { match self { Self::Bar(n) => *n += by, Self::Block { filled, .. } => *filled ^= true, other => *other = Self::of(by) } }
}
#[device_fn] fn both(a: Option<i32>, b: Option<i32>) -> Option<i32> { Some(a? * 3 - b?) }
#[device_fn(host)] fn even(n: i32) -> Result<i32, u32> { if n % 2 == 0 { Ok(n / 2) } else { Err(n as u32) } }
#[device_fn] const fn triangle(n: i32) -> i32 { let mut sum = 0; let mut k = n & 7; while k > 0 { sum += k; k -= 1; } sum }
const TRIANGLE: i32 = triangle(5);
#[device_fn] fn quarter(n: i32) -> Result<i32, u32> { even(even(n)?) }
#[device_fn] fn twice(change: impl Fn(i32) -> i32, n: i32) -> i32 { change(change(n)) }
#[device_fn] fn visit(items: &[i32], mut act: impl FnMut(i32)) { for &item in items { act(item); } }
#[device_fn(host)] impl std::iter::Sum for Pair { fn sum<I: Iterator<Item = Pair>>(all: I) -> Self { all.fold(Pair { p: 1, q: 0 }, |a, b| Pair { p: a.q ^ b.p, q: a.p + b.q }) } }
#[device_fn(host)] trait Sizes { fn area(&self) -> i32; fn beside(&self, other: &impl Sizes) -> i32 { self.area() * 2 - other.area() } }
#[device_fn(host)] impl Sizes for Pair { fn area(&self) -> i32 { self.p * self.q } }
#[device_fn(host)] impl Sizes for Figure { fn area(&self) -> i32 { self.size() } }
#[derive(Clone, Copy)] struct Halves(i32);
#[device_fn] impl Iterator for Halves { type Item = i32; fn next(&mut self) -> Option<i32> { self.0 /= 8; (self.0 != 0).then_some(self.0) } }
#[device_fn] fn after_run(items: impl Iterator<Item = i32>, limit: i32) -> i32 { let mut ahead = items.peekable(); while ahead.next_if(|&p| p < limit).is_some() {} ahead.peek().copied().unwrap_or(1) }
#[device_fn] fn split(mut items: impl Iterator<Item = i32>, limit: i32) -> i32 { let first = items.find(|&p| p < limit); first.unwrap_or(2) * 3 + items.next().unwrap_or(5) }
";

const SIGNED: &[&str] = &[
    "$O.unwrap_or($I)",
    "$O.unwrap_or_default()",
    "$O.map_or($I, |p| $C)",
    "$O.or(Some($I).filter(|&p| p != 7)).unwrap()",
    "$O.or(Some($I).filter(|&p| p != 8)).expect(\"not 8\")",
    "(triangle($I) - TRIANGLE)",
    "(match $O { Some(p) if $T => p, Some(3..) | None => $I, Some(p) => -p })",
    "$R.unwrap_or_else(|e| e as i32 + $L)",
    "$P.p",
    "$P[$Z]",
    "$V.size()",
    "twice(|p| $C, $I)",
    "(|p: i32| $C)($I)",
    // These must not overflow: `std`'s may be shared with a crate that checks for that.
    "$J.map(|p| p % 4096).sum::<i32>()",
    "$E.take(9).map(|p| p % 8).product::<i32>()",
    "$J.fold($I, |all, p| all * 7 + p)",
    "$J.fold($I, |all, p| all * 7 + p)",
    "$A.iter().filter(|p| p.unsigned_abs() < 4096).sum::<i32>()",
    "$A[$Z]",
    "[$I, $I].map(|p| $C)[$Z % 2]",
    "std::array::from_fn::<i32, 7, _>(|k| k as i32 * $L)[$Z]",
    "(&$I * $I + &$I)",
    "$I.overflowing_mul($I).0",
    "i32::from($U as u16)",
    "(($I as i64 * $I as i64 >> $U) as i32)",
    "(((($I as i128) << 70 | $U as i128) / ($U as i128 + 1) >> $U % 90) as i32)",
    "{ let pair = $P; $V.beside(&pair) }",
    "split($E.filter(|&p| $T), $I)",
    "after_run($E.skip_while(|&p| $T), $I)",
    "{ let mut items = [$I, $I, $I, $L]; items.sort_unstable(); items[$Z % 4] }",
    "{ let mut items = [$I, $I, $I, $L]; items.sort_by_key(|&p| $C); items[$Z % 4] }",
    "($I.cmp(&$I).then($P.cmp(&$P)) as i32)",
    "(($I as i8).wrapping_mul($I as i8) as i32)",
];
const UNSIGNED: &[&str] = &[
    "($J.count() as u32)",
    "($A.len() as u32)",
    "$J.position(|p| $T).map_or(99, |k| k as u32)",
    "$R.err().unwrap_or($U)",
    "$U.checked_sub($U).unwrap_or($U)",
    "$U.checked_pow($U % 40).unwrap_or(1)",
    "($U | $U).ilog2()",
    "(($U as u64) << 31).checked_mul($U as u64).map_or(7, |w| (w >> 20) as u32)",
    "($U as u8).checked_add($U as u8).map_or($U, u32::from)",
    "x.iter().zip(&x[1..]).fold(0u32, |all, (v, w)| all * 3 + v * w)",
    "((($U as u64) << 32 | $U as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) / ($U as u64 + 1)) as u32",
    "(($U as u16 + $U as u16).rotate_left($U) as u32)",
];
const FLOAT: &[&str] = &[
    "[$F, $F, $F].into_iter().fold(f32::INFINITY, f32::min)",
    "$J.map(|p| (p % 64) as f32 * 0.5f32).sum::<f32>()",
    "$B.then(|| $L as f32).unwrap_or($F)",
];
const BOOLEAN: &[&str] = &[
    "$O.is_some()",
    "$O.is_some_and(|p| $T)",
    "$R.is_err()",
    "($O == $O)",
    "($P != $P)",
    "($P < $P)",
    "($V == $V)",
    "(($I, $B) == ($I, $B))",
    "([$I & 1, $I & 1] != [1, $I & 1])",
    "matches!($V, Figure::Bar(2..) | Figure::Block { filled: true, .. })",
    "$J.any(|p| $T)",
    "$J.all(|p| $T)",
    "$A.contains(&$I)",
    "($I..=$I).contains(&$I)",
    "$I.overflowing_add($I).1",
    "$U.overflowing_sub($U).1",
    "(($I as i64) << 32).overflowing_sub(($I as i64) << 32).1",
    "($I as i16).overflowing_mul($I as i16).1",
];

/// The templates for a letter: those that end a recursion, and the rest.
fn rules(letter: char) -> [&'static [&'static str]; 2] {
    match letter {
        'Z' => [
            &["(($U % 7u32) as usize)", "(($U & 1u32) as usize)", "1usize"],
            &[],
        ],
        'C' => [&["p + $L", "p * p - $L", "(p ^ $L) % 5", "p.max($L)"], &[]],
        'T' => [&["p < $L", "p % 2 == 0", "p != $L", "p > 1"], &[]],
        'O' => [
            &[
                "Some($I)",
                "None::<i32>",
                "$I.checked_add($I)",
                "$I.checked_mul($I)",
                "$I.checked_div($I)",
                "$B.then_some($I)",
            ],
            &[
                "$O.map(|p| $C)",
                "$O.filter(|&p| $T)",
                "$O.or($O)",
                "$O.xor($O)",
                "$O.and_then(|p| p.checked_rem($L))",
                "$O.zip($O).map(|(p, q)| p - q)",
                "both($O, $O)",
                "$R.ok()",
                "(if $B { $O } else { None })",
                "$J.max()",
                "$J.min()",
                "$J.min_by_key(|&p| $C)",
                "$J.max_by_key(|&p| $C)",
                "$J.find(|&p| $T)",
                "$J.last()",
                "$J.try_fold($I, |all, p| all.checked_add(p))",
                "$A.last_chunk::<2>().map(|[p, q]| p - q)",
                "$J.nth($Z)",
                "$J.reduce(|all, p| all * 3 - p)",
                "$A.get($Z).copied()",
                "$A.last().copied()",
            ],
        ],
        'R' => [
            &["even($I)", "quarter($I)"],
            &[
                "$O.ok_or($U)",
                "$R.map(|p| $C)",
                "$R.map_err(|e| e / 2)",
                "$R.and_then(even)",
            ],
        ],
        'P' => [
            &[
                "(Pair { p: $I, q: $I })",
                "Pair::from($I)",
                "Pair::default()",
            ],
            &[
                "($P + $P)",
                "($P * $I)",
                "($P * $F)",
                "(&$P - &$P)",
                "($I / $P)",
                "(-$P)",
                "$P.max($P)",
                "$J.map(Pair::from).sum::<Pair>()",
                "(Pair { q: $I, ..$P })",
            ],
        ],
        'V' => [
            &[
                "Figure::Dot",
                "Figure::Bar($I)",
                "Figure::of($I)",
                "Figure::of($I)",
            ],
            &[
                "(Figure::Block { sides: $P, filled: $B })",
                "Figure::Maybe($O)",
                "(if $B { $V } else { $V })",
            ],
        ],
        'A' => [
            &["(&[$I, $I, $I, $L, 5, $L][..])"],
            &[
                "(&$A[$Z..])",
                "(&$A[..$Z])",
                "(&$A[1..=$Z])",
                "$A.split_at($Z).1",
            ],
        ],
        'E' => [
            &[
                "($I % 4..$I % 9)",
                "(0..$I & 7)",
                "[$I, $I, $I].into_iter()",
                "x.iter().map(|&w| w as i32)",
                "x.axis::<0>().map(|k| x[k] as i32)",
            ],
            &[
                "$A.iter().copied()",
                "$A.windows(2).map(|w| w[0] - w[1])",
                "$A.chunks($Z + 1).map(|w| w[0] * w.len() as i32)",
                "$E.map(|p| $C)",
                "$E.rev()",
                "$E.skip($Z)",
                "$E.take($Z)",
                "$E.step_by($Z + 1)",
                "$E.zip($E).map(|(p, q)| p * 3 + q)",
                "$E.enumerate().map(|(k, p)| k as i32 * p + 1)",
            ],
        ],
        'J' => [
            &[
                "$E",
                "$E",
                "(-2..=$I % 5)",
                "$E.filter(|&p| $T)",
                "Halves($I).take(9)",
            ],
            &[
                "$E",
                "$J.filter(|&p| $T)",
                "$J.map(|p| $C)",
                "$J.chain($E)",
                "$J.skip($Z)",
                "$J.take($Z)",
                "$J.step_by(2)",
                "$J.take_while(|&p| $T)",
                "$J.skip_while(|&p| $T)",
                "$J.filter_map(|p| p.checked_sub($L))",
                "$J.flat_map(|p| 0..p % 3)",
                "$J.zip($E).map(|(p, q)| p - q)",
                "$E.zip($J).map(|(p, q)| p - q)",
                "$J.scan($I, |all, p| { *all ^= p; (*all != 3).then_some(*all) })",
                "$E.filter(|&p| $T).zip(Halves($I).into_iter()).map(|(p, q)| p - q)",
                "$A.split(|&p| $T).map(|w| w.len() as i32)",
                "$J.zip(1..).map(|(p, q)| p * q)",
                "$J.enumerate().map(|(k, p)| p << k as u32)",
                "$E.chain($E).filter(|&p| $T).rev()",
            ],
        ],
        _ => unreachable!("no template has `${letter}`"),
    }
}

impl Writer {
    /// An expression of type `ty` that goes through the library.
    pub fn library_expression(&mut self, ty: Type, depth: usize) -> String {
        let template = self.random.pick(match ty {
            Type::I32 => SIGNED,
            Type::U32 => UNSIGNED,
            Type::F32 => FLOAT,
            Type::Bool => BOOLEAN,
        });
        format!("({})", self.expand(template, depth))
    }

    /// `template`, with something for each letter.
    pub fn expand(&mut self, template: &str, depth: usize) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let mut rest = piece.chars();
            text += &self.produce(rest.next().expect("a letter"), depth);
            text += rest.as_str();
        }
        text
    }

    fn produce(&mut self, letter: char, depth: usize) -> String {
        // A leaf changes no variable, which a closure beside it may have borrowed.
        match letter {
            'I' => return self.expression(Type::I32, 0),
            'U' => return self.expression(Type::U32, 0),
            'F' => return self.expression(Type::F32, 0),
            'B' => return format!("({})", self.expand("$I < $I", 0)),
            'L' => {
                let variable = self.variable(|v| v.kind == Kind::Scalar(Type::I32));
                return variable.expect("a parameter").name;
            }
            _ => {}
        }
        let held = self.variable(|v| match v.kind {
            Kind::Array(Type::I32, _) => letter == 'A',
            kind => kind == Kind::Library(letter),
        });
        match held.filter(|_| self.one_in(2)) {
            Some(array) if letter == 'A' => return format!("(&{}[..])", array.name),
            Some(variable) => return variable.name,
            None => {}
        }
        let [ending, going_on] = rules(letter);
        let ends = depth == 0 || going_on.is_empty() || self.one_in(4);
        let template = self.random.pick(if ends { ending } else { going_on });
        self.expand(template, depth.saturating_sub(1))
    }
}
