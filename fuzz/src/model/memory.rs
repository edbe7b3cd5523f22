//! Tensors and shared arrays as a kernel sees them: indices, edges, tiles and atomics.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};
use std::rc::Rc;

use super::check;
use super::numbers::{Code, Item, Line, Scalar, larger, smaller};

/// Elements in row-major order. An array of one axis is one row.
#[derive(Clone, Default)]
pub struct Matrix {
    pub extents: [usize; 2],
    pub elements: Vec<Code>,
}

/// The part of a matrix that indices are relative to, in elements.
#[derive(Clone, Copy)]
pub struct Tile {
    pub origin: [usize; 2],
    pub extents: [usize; 2],
}

pub trait Place: Copy {
    fn row_and_column(self) -> [usize; 2];
}

impl Place for u32 {
    fn row_and_column(self) -> [usize; 2] {
        [0, self as usize]
    }
}

impl Place for (u32, u32) {
    fn row_and_column(self) -> [usize; 2] {
        [self.0 as usize, self.1 as usize]
    }
}

/// A matrix whose items are of type `T`.
pub struct Memory<T> {
    matrix: Rc<RefCell<Matrix>>,
    tile: Option<Tile>,
    item: PhantomData<T>,
}

impl<T: Item> Memory<T> {
    pub fn new(matrix: &Rc<RefCell<Matrix>>, tile: Option<Tile>) -> Self {
        Self {
            matrix: matrix.clone(),
            tile,
            item: PhantomData,
        }
    }

    /// Where an element is stored, unless it is past an edge. Leaving a tile is a fault.
    #[track_caller]
    fn locate(&self, [mut row, mut column]: [usize; 2]) -> Option<usize> {
        if let Some(Tile { origin, extents }) = self.tile {
            check(row < extents[0] && column < extents[1]);
            row += origin[0];
            column += origin[1];
        }
        let [rows, columns] = self.matrix.borrow().extents;
        (row < rows && column < columns).then(|| row * columns + column)
    }

    /// Where the lanes of an item are stored. Along `axis`, the index counts items.
    #[track_caller]
    fn lanes<U: Item>(&self, index: impl Place, axis: usize) -> [Option<usize>; 8] {
        let mut places = [None; 8];
        let mut position = index.row_and_column();
        position[axis] *= U::LANES;
        for place in &mut places[..U::LANES] {
            *place = self.locate(position);
            position[axis] += 1;
        }
        places
    }

    fn gather<U: Item>(&self, places: [Option<usize>; 8]) -> U {
        let elements = &self.matrix.borrow().elements;
        U::from_fn(|lane| Scalar::from_code(places[lane].map_or(0, |place| elements[place])))
    }

    fn scatter<U: Item>(&self, places: [Option<usize>; 8], value: U) {
        for (lane, place) in places.into_iter().enumerate() {
            if let Some(place) = place {
                self.matrix.borrow_mut().elements[place] = value.lane(lane).to_code();
            }
        }
    }

    /// As `lanes`, where only a tile excuses an index past the edge.
    #[track_caller]
    fn item(&self, index: impl Place) -> [Option<usize>; 8] {
        let places = self.lanes::<T>(index, 1);
        check(self.tile.is_some() || places[0].is_some());
        places
    }

    #[track_caller]
    pub fn get(&self, index: impl Place) -> T {
        self.gather(self.item(index))
    }

    #[track_caller]
    pub fn set(&self, index: impl Place, value: T) {
        self.scatter(self.item(index), value);
    }

    pub fn get_or(&self, index: impl Place, default: T) -> T {
        let places = self.lanes::<T>(index, 1);
        places[0].map_or(default, |_| self.gather(places))
    }

    #[track_caller]
    pub fn line<const L: usize>(&self, index: impl Place) -> Line<T::Element, L> {
        self.line_along::<1, L>(index)
    }

    #[track_caller]
    pub fn line_along<const AXIS: usize, const L: usize>(
        &self,
        index: impl Place,
    ) -> Line<T::Element, L> {
        self.gather(self.lanes::<Line<T::Element, L>>(index, AXIS))
    }

    #[track_caller]
    pub fn write_line<const L: usize>(&self, index: impl Place, value: Line<T::Element, L>) {
        self.scatter(self.lanes::<Line<T::Element, L>>(index, 1), value);
    }

    /// All the items of an array of one axis.
    pub fn items(&self) -> Vec<T> {
        let len = self.matrix.borrow().extents[1] / T::LANES;
        (0..len as u32).map(|index| self.get(index)).collect()
    }

    #[track_caller]
    pub fn swap_items(&self, one: usize, other: usize) {
        let first = self.get(one as u32);
        self.set(one as u32, self.get(other as u32));
        self.set(other as u32, first);
    }

    pub fn origin(&self) -> (u32, u32) {
        let [row, column] = self.tile.map_or([0, 0], |tile| tile.origin);
        (row as u32, column as u32)
    }

    // Under `#[each]`, an invocation has a tile of one item.

    pub fn index(&self) -> (u32, u32) {
        let (row, column) = self.origin();
        (row, column / T::LANES as u32)
    }

    pub fn read(&self) -> T {
        self.get(0)
    }

    pub fn write(&self, value: T) {
        self.set(0, value);
    }
}

macro_rules! updates {
    ($($name:ident $(: $bound:ident)?, $combine:expr;)*) => {$(
        #[track_caller]
        pub fn $name(&self, index: impl Place, value: T) -> T $(where T: $bound<Output = T>)? {
            let earlier = self.get(index);
            self.set(index, $combine(earlier, value));
            earlier
        }
    )*};
}

/// Only one invocation runs at a time, so anything is atomic.
impl<T: Item + PartialOrd> Memory<T> {
    updates! {
        fetch_add: Add, |a, b| a + b;
        fetch_sub: Sub, |a, b| a - b;
        fetch_and: BitAnd, |a, b| a & b;
        fetch_or: BitOr, |a, b| a | b;
        fetch_xor: BitXor, |a, b| a ^ b;
        fetch_min, smaller;
        fetch_max, larger;
        swap, |_, new| new;
    }

    #[track_caller]
    pub fn load(&self, index: impl Place) -> T {
        self.get(index)
    }

    #[track_caller]
    pub fn store(&self, index: impl Place, value: T) {
        self.set(index, value);
    }

    #[track_caller]
    pub fn compare_exchange(&self, index: impl Place, current: T, new: T) -> T {
        let earlier = self.get(index);
        if earlier == current {
            self.set(index, new);
        }
        earlier
    }
}
