//! Blocks in plain Rust, with the methods of the real ones. Only elements that exist are kept, and
//! each is an `i32` whatever the kernel's type.

use std::ops::{Add, AddAssign, Index, Mul, Rem, Sub};

#[derive(Clone, Copy)]
pub struct Span {
    start: usize,
    len: usize,
}

pub struct One;

/// `None` stands for `One`.
type Axis = Option<Span>;

impl From<One> for Axis {
    fn from(_: One) -> Self {
        None
    }
}

fn len(axis: Axis) -> usize {
    axis.map_or(1, |span| span.len)
}

impl Span {
    pub fn covering(end: usize, size: usize) -> Vec<Self> {
        let starts = (0..end).step_by(size);
        Vec::from_iter(starts.map(|start| Self {
            start,
            len: size.min(end - start),
        }))
    }

    pub fn start(self) -> usize {
        self.start
    }

    pub fn end(self) -> usize {
        self.start + self.len
    }
}

pub struct Spans {
    end: usize,
    size: usize,
}

impl Spans {
    pub fn until(self, end: usize) -> Self {
        Self {
            end: end.min(self.end),
            ..self
        }
    }
}

impl IntoIterator for Spans {
    type Item = Span;
    type IntoIter = std::vec::IntoIter<Span>;

    fn into_iter(self) -> Self::IntoIter {
        Span::covering(self.end, self.size).into_iter()
    }
}

#[derive(Clone)]
pub struct Block {
    axes: [Axis; 2],
    elements: Vec<i32>,
}

impl From<i32> for Block {
    fn from(number: i32) -> Self {
        Self::new([None; 2], |_| number)
    }
}

impl From<f64> for Block {
    fn from(number: f64) -> Self {
        Self::from(number as i32)
    }
}

impl Block {
    /// `element` is given a row and a column within the block.
    fn new(axes: [Axis; 2], element: impl Fn([usize; 2]) -> i32) -> Self {
        let [rows, columns] = axes.map(len);
        let places = (0..rows * columns).map(|place| [place / columns, place % columns]);
        Self {
            axes,
            elements: places.map(element).collect(),
        }
    }

    fn at(&self, place: [usize; 2]) -> i32 {
        let [row, column] = [0, 1].map(|axis| self.axes[axis].map_or(0, |_| place[axis]));
        self.elements[row * len(self.axes[1]) + column]
    }

    fn with(self, other: Self, combine: fn(i32, i32) -> i32) -> Self {
        let axes = [0, 1].map(|axis| self.axes[axis].or(other.axes[axis]));
        Self::new(axes, |place| combine(self.at(place), other.at(place)))
    }

    fn reduced(self, axis: usize, identity: i32, combine: fn(i32, i32) -> i32) -> Self {
        let mut axes = self.axes;
        let count = len(axes[axis].take());
        Self::new(axes, |mut place| {
            (0..count).fold(identity, |total, step| {
                place[axis] = step;
                combine(total, self.at(place))
            })
        })
    }

    pub fn full(
        (rows, columns): (impl Into<Axis>, impl Into<Axis>),
        value: impl Into<f64>,
    ) -> Self {
        let value = value.into() as i32;
        Self::new([rows.into(), columns.into()], |_| value)
    }

    pub fn from_fn(
        axes: (impl Into<Axis>, impl Into<Axis>),
        element: impl Fn((usize, usize)) -> i32,
    ) -> Self {
        Self::full(axes, 0).map_indexed(|_, indices| element(indices))
    }

    pub fn map_indexed(self, change: impl Fn(i32, (usize, usize)) -> i32) -> Self {
        let [top, left] = self.axes.map(|axis| axis.map_or(0, Span::start));
        Self::new(self.axes, |place| {
            change(self.at(place), (top + place[0], left + place[1]))
        })
    }

    #[expect(
        clippy::extra_unused_type_parameters,
        reason = "the kernel's text has one"
    )]
    pub fn cast<E>(self) -> Self {
        self
    }

    pub fn abs(self) -> Self {
        self.map_indexed(|element, _| element.abs())
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        self.with(other.into(), i32::min)
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        self.with(other.into(), i32::max)
    }

    pub fn transpose(self) -> Self {
        Self::new([self.axes[1], self.axes[0]], |[row, column]| {
            self.at([column, row])
        })
    }

    pub fn dot(self, other: Self) -> Self {
        Self::new([self.axes[0], other.axes[1]], |[row, column]| {
            let steps = 0..len(self.axes[1]);
            steps
                .map(|step| self.at([row, step]) * other.at([step, column]))
                .sum()
        })
    }

    pub fn sum_along<const AXIS: usize>(self) -> Self {
        self.reduced(AXIS, 0, i32::add)
    }

    pub fn min_along<const AXIS: usize>(self) -> Self {
        self.reduced(AXIS, i32::MAX, i32::min)
    }

    pub fn max_along<const AXIS: usize>(self) -> Self {
        self.reduced(AXIS, i32::MIN, i32::max)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident;)*) => {$(
        impl<Other: Into<Self>> $name<Other> for Block {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.with(other.into(), i32::$method)
            }
        }
    )*};
}

operators! {
    Add add;
    Sub sub;
    Mul mul;
    Rem rem;
}

impl AddAssign for Block {
    fn add_assign(&mut self, other: Self) {
        *self = self.clone() + other;
    }
}

macro_rules! subtracted_from {
    ($($number:ty)*) => {$(
        impl Sub<Block> for $number {
            type Output = Block;

            fn sub(self, block: Block) -> Block {
                Block::from(self) - block
            }
        }
    )*};
}

subtracted_from!(i32 f64);

#[derive(Clone)]
pub struct Matrix {
    pub shape: (usize, usize),
    pub elements: Vec<i32>,
}

impl Index<(usize, usize)> for Matrix {
    type Output = i32;

    fn index(&self, (row, column): (usize, usize)) -> &i32 {
        &self.elements[row * self.shape.1 + column]
    }
}

impl Matrix {
    pub fn spans_along<const AXIS: usize, const SIZE: usize>(&self) -> Spans {
        let end = [self.shape.0, self.shape.1][AXIS];
        Spans { end, size: SIZE }
    }

    pub fn load(&self, spans: (Span, Span)) -> Block {
        Block::from_fn(spans, |place| self[place])
    }

    pub fn get_or(&self, place: (usize, usize), default: impl Into<f64>) -> i32 {
        let is_inside = place.0 < self.shape.0 && place.1 < self.shape.1;
        if is_inside {
            self[place]
        } else {
            default.into() as i32
        }
    }

    pub fn add_block(&mut self, spans: (Span, Span), block: Block) {
        self.store(spans, self.load(spans) + block);
    }

    fn store(&mut self, (rows, columns): (Span, Span), block: Block) {
        for (place, element) in block.elements.into_iter().enumerate() {
            let row = rows.start + place / columns.len;
            self.elements[row * self.shape.1 + columns.start + place % columns.len] = element;
        }
    }
}

/// One workgroup's part of a `#[block]` output.
pub struct Output<'a> {
    pub matrix: &'a mut Matrix,
    pub spans: (Span, Span),
}

impl Output<'_> {
    pub fn spans(&self) -> (Span, Span) {
        self.spans
    }

    pub fn load(&self) -> Block {
        self.matrix.load(self.spans)
    }

    pub fn store(&mut self, block: Block) {
        self.matrix.store(self.spans, block);
    }
}
