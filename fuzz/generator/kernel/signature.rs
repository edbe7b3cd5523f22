//! A kernel's parameters and relations.
//!
//! Each has the scalars `a` and `b`, a table `t` of `K` words, an input `x`, and an output `y` of
//! shape `(M, N)`, which sets the grid. Some also have a `#[scatter]` output `z` of shape `(P, Q)`,
//! and [`Passing`] has the rest.

use super::atomics::Update;
use super::items::{Element, Item, Palette};
use super::passing::Passing;
use crate::random::Random;

#[derive(Clone, Copy)]
pub struct Parameter {
    pub item: Item,
    pub is_strided: bool,
}

/// A tile of `y`, in slots. A slot is one item, or a line of a scalar tensor.
#[derive(Clone, Copy)]
pub struct Tile {
    pub rows: usize,
    pub columns: usize,
    /// Whether `N` is fixed, and the tile takes all of it.
    pub takes_rows: bool,
}

/// The axis that a relation bounds.
#[derive(Clone, Copy, PartialEq)]
pub enum Bounded {
    P,
    K,
}

/// A relation, and an index that it keeps in range, or nearly does, for `i < M`.
pub type Relation = (&'static str, Bounded, &'static str);

const RELATIONS: &[Relation] = &[
    ("M <= P", Bounded::P, "i"),
    ("M < P", Bounded::P, "(i + 1u32)"),
    ("M + a <= P, a < 1000", Bounded::P, "(i + a)"),
    ("M + a <= P", Bounded::P, "(i + a)"),
    ("M <= P + 1", Bounded::P, "i"),
    ("M <= P", Bounded::P, "(i + 1u32)"),
    ("M <= P - a", Bounded::P, "(i + a)"),
    ("K == M.div_ceil(2)", Bounded::K, "(i / 2u32)"),
    ("K == M / 2", Bounded::K, "(i / 2u32)"),
    ("M * 2 <= K", Bounded::K, "(i * 2u32 + 1u32)"),
    ("M * 2 <= K + 1", Bounded::K, "(i * 2u32 + 1u32)"),
    ("b < K", Bounded::K, "b"),
    ("b <= K", Bounded::K, "b"),
    ("a + b < K", Bounded::K, "b"),
    ("K % 2 == 0, M <= K", Bounded::K, "(i ^ 1u32)"),
    ("K >= M", Bounded::K, "(K - 1u32 - i)"),
    ("a * M < K", Bounded::K, "(a * i)"),
];

pub struct Signature {
    pub palette: Palette,
    pub workgroup: usize,
    /// None under `#[each]`.
    pub tile: Option<Tile>,
    pub x: Parameter,
    /// Whether `x` has the shape of `y`, and not `(P, Q)`.
    pub x_is_like_y: bool,
    pub y: Parameter,
    /// What an invocation reads and writes of `y` at once.
    pub slot: Item,
    pub z: Option<Parameter>,
    /// The update that all invocations may make anywhere in `z`. Without one, each has its own part.
    pub update: Option<Update>,
    pub relation: Option<Relation>,
    pub passing: Passing,
}

impl Parameter {
    fn new(random: &mut Random, item: Item) -> Self {
        let is_strided = item.line.is_none() && random.below(2) == 0;
        Self { item, is_strided }
    }

    pub fn of(element: Element) -> Self {
        Self {
            item: Item::scalar(element),
            is_strided: false,
        }
    }

    pub fn describe(self) -> String {
        let Item { element, line } = self.item;
        format!("Parameter {{ element: ElementType::{element:?}, line: {line:?} }}")
    }
}

impl Signature {
    pub fn random(random: &mut Random) -> Self {
        let workgroup: usize = random.pick(&[1, 4, 6, 8, 12, 16, 24, 32, 32, 40, 64, 64, 96]);
        let divisors = Vec::from_iter((1..=8).filter(|divisor| workgroup.is_multiple_of(*divisor)));
        let columns = random.pick(&divisors);
        let tile = (random.below(5) > 0).then(|| Tile {
            rows: workgroup / columns * random.pick(&[1, 1, 2]),
            columns,
            takes_rows: random.below(6) == 0,
        });
        let palette = match random.below(5) {
            0 => Palette::OPTIONAL,
            _ => Palette::PORTABLE,
        };
        let x = Item::random(random, palette.all);
        let slot = Item::random(random, palette.all);
        let y = match tile {
            Some(_) if random.below(2) == 0 => Item::scalar(slot.element),
            _ => slot,
        };
        let is_contended = random.below(2) == 0;
        let z = (random.below(2) == 0).then(|| {
            let is_atomic = is_contended || random.below(2) == 0;
            Item::scalar(random.pick(if is_atomic {
                palette.atomic
            } else {
                palette.all
            }))
        });
        let x_is_like_y = random.below(3) == 0 && !tile.is_some_and(|tile| tile.takes_rows);
        let has_p = z.is_some() || !x_is_like_y;
        let relation = Some(random.pick(RELATIONS))
            .filter(|relation| (has_p || relation.1 != Bounded::P) && random.below(2) == 0);
        let mut this = Self {
            palette,
            workgroup,
            tile,
            x: Parameter::new(random, x),
            x_is_like_y,
            y: Parameter::new(random, y),
            slot,
            z: z.map(|z| Parameter::new(random, z)),
            update: z
                .filter(|_| is_contended)
                .map(|z| Update::random(random, z.element)),
            relation,
            passing: Passing::default(),
        };
        this.passing = Passing::random(random, &this);
        // A field has no attributes.
        let parameters = [("x", &mut this.x), ("y", &mut this.y)];
        for (name, parameter) in parameters
            .into_iter()
            .chain(this.z.as_mut().map(|z| ("z", z)))
        {
            parameter.is_strided &= !this.passing.fields.contains(&name);
        }
        this
    }

    /// The tile's extents, in elements.
    pub fn tile_extents(&self) -> Option<[usize; 2]> {
        self.tile
            .map(|tile| [tile.rows, tile.columns * self.slot.lanes()])
    }

    pub fn fixed_columns(&self) -> Option<usize> {
        self.tile_extents()
            .filter(|_| self.tile.is_some_and(|tile| tile.takes_rows))
            .map(|[_, columns]| columns)
    }

    /// The extents of `x`, in elements.
    pub fn x_extents(&self) -> [&'static str; 2] {
        if self.x_is_like_y {
            ["M", "N"]
        } else {
            ["P", "Q"]
        }
    }

    /// The kernel's generics.
    pub fn dimensions(&self) -> Vec<&'static str> {
        let mut dimensions = vec!["K", "M"];
        if self.fixed_columns().is_none() {
            dimensions.push("N");
        }
        if self.z.is_some() || !self.x_is_like_y {
            dimensions.extend(["P", "Q"]);
        }
        dimensions
    }
}
