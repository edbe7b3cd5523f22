//! What an invocation can ask for, and what it does together with others.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::ops::{Add, Range};
use std::rc::Rc;
use std::task::Poll;

use super::memory::{Matrix, Memory, Tile};
use super::numbers::{Code, Item, Scalar, larger, smaller};
use super::records::{Record, Records};
use super::{Launch, Sizes};

/// Whom an invocation waits for.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// The lanes that make the same call.
    Subgroup,
    /// The lanes that are still inside a branch.
    Rejoin,
    Workgroup,
}

/// The lanes of an item.
type Offer = [Code; 8];

/// What each member of a subgroup or workgroup offered, if it took part.
type Offers = Rc<[Option<Offer>]>;

#[derive(Clone)]
enum State {
    Running,
    Waiting(Wait, Offer),
    Released(Offers),
}

pub struct Workgroup {
    launch: Rc<Launch>,
    tile: Tile,
    shared: RefCell<BTreeMap<usize, Rc<RefCell<Matrix>>>>,
    states: RefCell<Vec<State>>,
}

impl Workgroup {
    pub fn new(launch: Rc<Launch>, tile: Tile) -> Self {
        Self {
            states: RefCell::new(vec![State::Running; launch.workgroup_size]),
            shared: RefCell::default(),
            launch,
            tile,
        }
    }

    /// Lets those of `members` go on that wait in this way, and tells whether there were any.
    pub fn release(&self, members: Range<usize>, wait: Wait) -> bool {
        let states = &mut self.states.borrow_mut()[members];
        let offer = |state: &State| match state {
            State::Waiting(kind, offer) if *kind == wait => Some(*offer),
            _ => None,
        };
        let offers: Offers = states.iter().map(offer).collect();
        for state in states.iter_mut().filter(|state| offer(state).is_some()) {
            *state = State::Released(offers.clone());
        }
        offers.iter().any(Option::is_some)
    }
}

pub struct Tensors<X, Y, Z> {
    pub t: Memory<u32>,
    pub x: Memory<X>,
    pub y: Memory<Y>,
    pub z: Memory<Z>,
}

pub struct Invocation {
    group: Rc<Workgroup>,
    id: usize,
}

fn item<T: Item>(offer: &Offer) -> T {
    T::from_fn(|lane| Scalar::from_code(offer[lane]))
}

/// Combines the offers lane by lane. None at all give zero.
fn fold<T: Item>(offers: &[Option<Offer>], combine: fn(T::Element, T::Element) -> T::Element) -> T {
    T::from_fn(|lane| {
        let values = offers
            .iter()
            .flatten()
            .map(|offer| Scalar::from_code(offer[lane]));
        values.reduce(combine).unwrap_or(Scalar::from_code(0))
    })
}

macro_rules! folds {
    ($($name:ident[$($generics:tt)*]($ty:ty), $wait:ident, $combine:expr;)*) => {$(
        pub async fn $name<$($generics)*>(&self, value: $ty) -> $ty {
            fold(&self.exchange(Wait::$wait, value).await, $combine)
        }
    )*};
}

/// An item whose elements add up.
pub trait Summed: Item<Element: Add<Output = <Self as Item>::Element>> {}

impl<T: Item<Element: Add<Output = T::Element>>> Summed for T {}

impl Invocation {
    pub fn new(group: Rc<Workgroup>, id: usize) -> Self {
        Self { group, id }
    }

    pub fn sizes(&self) -> Sizes {
        self.group.launch.sizes
    }

    /// A tensor that the launch lacks is empty.
    fn tensor<T: Item>(&self, name: &str, is_tiled: bool) -> Memory<T> {
        let matrix = self.group.launch.tensors.get(name).cloned();
        Memory::new(
            &matrix.unwrap_or_default(),
            is_tiled.then_some(self.group.tile),
        )
    }

    pub fn tensors<X: Item, Y: Item, Z: Item>(&self) -> Tensors<X, Y, Z> {
        Tensors {
            t: self.tensor("t", false),
            x: self.tensor("x", false),
            y: self.tensor("y", true),
            z: self.tensor("z", false),
        }
    }

    pub fn optional<T: Item>(&self) -> Option<Memory<T>> {
        let is_given = self.group.launch.tensors.contains_key("o");
        is_given.then(|| self.tensor("o", false))
    }

    /// `r` and `w`. If `is_tiled`, the latter is shared out as `y` is.
    pub fn records<R: Record>(&self, is_tiled: bool) -> [Records<R>; 2] {
        [self.tensor("r", false), self.tensor("w", is_tiled)].map(Records::new)
    }

    /// The workgroup's array of this number, which starts as zeros.
    pub fn shared<T: Item>(&self, number: usize, len: usize) -> Memory<T> {
        let zeros = || {
            Rc::new(RefCell::new(Matrix {
                extents: [1, len * T::LANES],
                elements: vec![0; len * T::LANES],
            }))
        };
        Memory::new(
            self.group
                .shared
                .borrow_mut()
                .entry(number)
                .or_insert_with(zeros),
            None,
        )
    }

    pub fn local_id(&self) -> u32 {
        self.id as u32
    }

    pub fn subgroup_size(&self) -> u32 {
        self.group.launch.subgroup_size as u32
    }

    pub fn subgroup_count(&self) -> u32 {
        (self.group.launch.workgroup_size as u32).div_ceil(self.subgroup_size())
    }

    pub fn subgroup_id(&self) -> u32 {
        self.local_id() / self.subgroup_size()
    }

    pub fn lane_id(&self) -> u32 {
        self.local_id() % self.subgroup_size()
    }

    async fn exchange<T: Item>(&self, wait: Wait, value: T) -> Offers {
        let offer = std::array::from_fn(|lane| value.lane(lane % T::LANES).to_code());
        self.group.states.borrow_mut()[self.id] = State::Waiting(wait, offer);
        poll_fn(|_| match &self.group.states.borrow()[self.id] {
            State::Released(offers) => Poll::Ready(offers.clone()),
            _ => Poll::Pending,
        })
        .await
    }

    pub async fn barrier(&self) {
        self.exchange(Wait::Workgroup, 0u32).await;
    }

    pub async fn subgroup_barrier(&self) {
        self.exchange(Wait::Subgroup, 0u32).await;
    }

    /// Follows a branch that holds a subgroup call.
    pub async fn rejoin(&self) {
        self.exchange(Wait::Rejoin, 0u32).await;
    }

    folds! {
        workgroup_sum[T: Summed](T), Workgroup, |a, b| a + b;
        workgroup_min[T: Item](T), Workgroup, smaller;
        workgroup_max[T: Item](T), Workgroup, larger;
        workgroup_broadcast[T: Item](T), Workgroup, |first, _| first;
        workgroup_any[](bool), Workgroup, |a, b| a | b;
        workgroup_all[](bool), Workgroup, |a, b| a & b;
        subgroup_sum[T: Summed](T), Subgroup, |a, b| a + b;
        subgroup_product[](u32), Subgroup, u32::wrapping_mul;
        subgroup_min[T: Item](T), Subgroup, smaller;
        subgroup_max[T: Item](T), Subgroup, larger;
        subgroup_any[](bool), Subgroup, |a, b| a | b;
        subgroup_all[](bool), Subgroup, |a, b| a & b;
    }

    pub async fn workgroup_inclusive_sum<T: Summed>(&self, value: T) -> T {
        let offers = self.exchange(Wait::Workgroup, value).await;
        fold(&offers[..=self.id], |a, b| a + b)
    }

    pub async fn workgroup_exclusive_sum<T: Summed>(&self, value: T) -> T {
        let offers = self.exchange(Wait::Workgroup, value).await;
        fold(&offers[..self.id], |a, b| a + b)
    }

    pub async fn subgroup_inclusive_sum<T: Summed>(&self, value: T) -> T {
        let offers = self.exchange(Wait::Subgroup, value).await;
        fold(&offers[..=self.lane_id() as usize], |a, b| a + b)
    }

    pub async fn subgroup_exclusive_sum<T: Summed>(&self, value: T) -> T {
        let offers = self.exchange(Wait::Subgroup, value).await;
        fold(&offers[..self.lane_id() as usize], |a, b| a + b)
    }

    pub async fn subgroup_shuffle<T: Item>(&self, value: T, lane: u32) -> T {
        let offers = self.exchange(Wait::Subgroup, value).await;
        // Only a lane that has faulted offers nothing.
        offers[(lane % self.subgroup_size()) as usize]
            .as_ref()
            .map_or(value, item)
    }

    pub async fn subgroup_shuffle_xor<T: Item>(&self, value: T, mask: u32) -> T {
        self.subgroup_shuffle(value, self.lane_id() ^ mask).await
    }

    pub async fn subgroup_shuffle_up<T: Item>(&self, value: T, distance: u32) -> T {
        let lane = self.lane_id().checked_sub(distance);
        self.subgroup_shuffle(value, lane.unwrap_or(self.lane_id()))
            .await
    }

    pub async fn subgroup_shuffle_down<T: Item>(&self, value: T, distance: u32) -> T {
        let lane = Some(self.lane_id() + distance).filter(|&lane| lane < self.subgroup_size());
        self.subgroup_shuffle(value, lane.unwrap_or(self.lane_id()))
            .await
    }

    pub async fn subgroup_ballot(&self, vote: bool) -> [u32; 4] {
        let mut ballot = [0; 4];
        for (lane, offer) in self.exchange(Wait::Subgroup, vote).await.iter().enumerate() {
            ballot[lane / 32] |= u32::from(offer.as_ref().is_some_and(item::<bool>)) << (lane % 32);
        }
        ballot
    }
}
