//! Structs, enums, traits, constants and helpers from another crate.

use tensor_core::prelude::*;
use tests::device_fns::{Combine, Largest, Total, accumulate};
use tests::on_every_device;

use super::vector;

like_rust! { structs_and_their_methods:
    types {
        #[derive(Clone, Copy)]
        struct Point {
            y: i32,
            x: i32,
        }
        struct Path {
            points: [Point; 3],
            closed: bool,
        }
        struct Meters(i32);
    }
    impl Point {
        const STEP: i32 = 3;
        fn new(x: i32, y: i32) -> Self {
            Self { x, y }
        }
        fn length(&self) -> Meters {
            Meters(self.x.abs() + self.y.abs())
        }
        fn advance(&mut self) {
            self.x += Self::STEP;
        }
        fn flipped(mut self) -> Self {
            (self.x, self.y) = (self.y, self.x);
            self
        }
    }
    pub fn run(x: i32) -> [i32; 6] {
        let start = Point::new(x, 2);
        let mut path = Path { closed: x > 4, points: [start, start.flipped(), Point { y: 9, ..start }] };
        path.points[x.rem_euclid(3) as usize].advance();
        if path.closed {
            path.points[2] = path.points[0];
        }
        let mut total = 0;
        for point in &path.points {
            let Meters(length) = point.length();
            total += length;
        }
        let Point { x: across, y } = path.points[1];
        let kind = match path.points[2] {
            Point { x: 0..=3, .. } => 1,
            Point { y: 9, x } => x,
            _ => 2,
        };
        [start.x, total, across, y, kind, Point::new(x, -x).flipped().length().0]
    }
}

like_rust! { methods_may_share_names_with_those_of_numbers:
    types {
        #[derive(Clone, Copy)]
        struct Span {
            low: i32,
            high: i32,
        }
    }
    impl Span {
        fn len(&self) -> i32 {
            self.high - self.low
        }
        fn max(self, other: Self) -> Self {
            Self { low: self.low.min(other.low), high: self.high.max(other.high) }
        }
        fn swap(&mut self) {
            (self.low, self.high) = (self.high, self.low);
        }
    }
    pub fn run(x: i32) -> [i32; 2] {
        let mut span = Span { low: x, high: x + 2 }.max(Span { low: 0, high: 5 });
        let before = span.len();
        span.swap();
        [before, span.len()]
    }
}

like_rust! { enums_without_fields:
    types {
        #[derive(Clone, Copy, PartialEq, DeviceValue)]
        enum Light {
            Red = -1,
            Amber = 4,
            Green,
        }
    }
    impl Light {
        fn next(self) -> Self {
            match self {
                Self::Red => Self::Green,
                Light::Green => Light::Amber,
                Light::Amber => Light::Red,
            }
        }
    }
    pub fn run(x: i32) -> [i32; 3] {
        let mut light = Light::Red;
        for _ in 0..x {
            light = light.next();
        }
        [light as i32, (light == Light::Green) as i32, matches!(light, Light::Red | Light::Amber) as i32]
    }
}

like_rust! { traits_with_defaults_and_constants:
    types {
        struct Square(i32);
        struct Scaled<T> {
            inner: T,
            factor: i32,
        }
    }
    trait Figure {
        const CORNERS: i32;
        fn area(&self) -> i32;
        fn score(&self) -> i32 {
            self.area() + Self::CORNERS
        }
    }
    impl Figure for Square {
        const CORNERS: i32 = 4;
        fn area(&self) -> i32 {
            self.0 * self.0
        }
    }
    impl<T: Figure> Figure for Scaled<T> {
        const CORNERS: i32 = T::CORNERS;
        fn area(&self) -> i32 {
            self.inner.area() * self.factor
        }
    }
    impl Figure for i32 {
        const CORNERS: i32 = 0;
        fn area(&self) -> i32 {
            *self
        }
        fn score(&self) -> i32 {
            -*self
        }
    }
    fn both(a: &impl Figure, b: &impl Figure) -> i32 {
        a.score() + Figure::area(b)
    }
    pub fn run(x: i32) -> [i32; 4] {
        let scaled = Scaled { inner: Square(x), factor: 3 };
        [Square(x).score(), scaled.score(), x.score(), both(&scaled, &x)]
    }
}

like_rust! { constants:
    types {
        const OFFSET: (i32, f32) = (3, 0.5);
        mod nested {
            pub const MASK: u32 = 0xf0;
        }
    }
    fn times<const FACTOR: i32, const NEGATE: bool>(x: i32) -> i32 {
        if NEGATE { -FACTOR * x } else { FACTOR * x }
    }
    pub fn run(x: i32) -> [i32; 7] {
        const LOCAL: i32 = 6 * 7;
        [
            i32::MAX - x.abs(),
            (x as u32 & nested::MASK | u32::BITS) as i32,
            (x as f32 * std::f32::consts::PI) as i32,
            OFFSET.0 + (OFFSET.1 * x as f32) as i32,
            LOCAL + const { 1i32 << 4 },
            times::<3, true>(x),
            times::<-2, false>(x),
        ]
    }
}

#[kernel]
fn reduce<Op: Combine, const L: usize, M, N>(
    x: &Tensor<Line<f32, L>, (M, N)>,
    #[each] y: &mut Tensor<f32, (M,)>,
) {
    let (m,) = y.index();
    let mut total = Op::IDENTITY;
    for n in x.axis::<1>() {
        accumulate::<Op, L>(&mut total, x[(m, n)]);
    }
    y.write(total);
}

#[test]
fn one_kernel_serves_two_operations_from_another_crate() {
    on_every_device(|device| {
        let x = Tensor::from_slice(
            device,
            (2, 4),
            &[1.0, 5.0, -2.0, 3.0, -4.0, -1.0, -8.0, -2.0],
        )?;
        let mut y = Tensor::zeros(device, (2,))?;
        reduce::<Total, 4>::launch(&x, &mut y)?;
        assert_eq!(y.to_vec()?, [7.0, -15.0]);
        reduce::<Largest, 2>::launch(&x, &mut y)?;
        assert_eq!(y.to_vec()?, [5.0, -1.0]);
        Ok(())
    });
}

#[derive(Clone, Copy, DeviceValue)]
enum Edge {
    Wrap,
    Clamp,
}

#[derive(Clone, Copy, DeviceValue)]
struct Lookup<F> {
    table: [F; 3],
    edge: Edge,
    shift: (i8, bool),
}

#[kernel]
fn look_up<F: Float, N>(lookup: Lookup<F>, #[each] y: &mut Tensor<F, (N,)>) {
    let (i,) = y.index();
    let place = i as i32
        + if lookup.shift.1 {
            lookup.shift.0 as i32
        } else {
            0
        };
    y.write(match lookup.edge {
        Edge::Wrap => lookup.table[place.rem_euclid(3)],
        Edge::Clamp => lookup.table[place.clamp(0, 2)],
    });
}

#[test]
fn a_struct_is_a_scalar_argument() {
    let table = [1.5, 2.5, 3.5].map(f16::from_f32);
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (5,))?;
        look_up::launch(
            Lookup {
                table,
                edge: Edge::Wrap,
                shift: (-1, true),
            },
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [2, 0, 1, 2, 0].map(|place| table[place]));
        look_up::launch(
            Lookup {
                table,
                edge: Edge::Clamp,
                shift: (-1, false),
            },
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [0, 1, 2, 2, 2].map(|place| table[place]));
        Ok(())
    });
}

#[kernel]
fn maybe_root<const ROOT: bool>(#[each] x: &mut Tensor<f32, (usize,)>) {
    x.write(if ROOT {
        x.read().sqrt()
    } else {
        x.read() + 1.0
    });
}

#[test]
fn a_branch_on_a_const_parameter_vanishes() -> tensor_core::Result<()> {
    assert!(tensor_core::wgsl::<maybe_root<true>, _>()?.contains("sqrt("));
    assert!(!tensor_core::wgsl::<maybe_root<false>, _>()?.contains("sqrt("));
    let mut x = vector(&Device::cpu(), &[8.0])?;
    maybe_root::<false>::launch(&mut x)?;
    maybe_root::<true>::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [3.0]);
    Ok(())
}
