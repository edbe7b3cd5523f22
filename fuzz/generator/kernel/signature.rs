//! A kernel's parameters and relations.
//!
//! Each has the scalars `a` and `b`, a table `t` of `K` words, an input `x`, and an output `y` of
//! shape `(M, N)`, which sets the grid. Some also have a `#[scatter]` output `z` of shape `(P, Q)`.

use std::collections::BTreeSet;

use super::atomics::Update;
use super::items::{Element, Item, Palette};
use crate::feature::Feature;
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
}

impl Parameter {
    fn new(random: &mut Random, item: Item) -> Self {
        let is_strided = item.line.is_none() && random.below(2) == 0;
        Self { item, is_strided }
    }

    fn declare(self, name: &str, marker: &str, shape: &str) -> String {
        let strided = if self.is_strided { "#[strided] " } else { "" };
        let access = if marker.is_empty() { "&" } else { "&mut " };
        let item = self.item.to_string().replace("::", "");
        format!("{strided}{marker}{name}: {access}Tensor<{item}, {shape}>")
    }

    fn describe(self) -> String {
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
        Self {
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
        }
    }

    /// The tile's extents, in elements.
    fn tile_extents(&self) -> Option<[usize; 2]> {
        self.tile
            .map(|tile| [tile.rows, tile.columns * self.slot.lanes()])
    }

    fn fixed_columns(&self) -> Option<usize> {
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

    /// The kernel's first line.
    pub fn kernel_head(&self, seed: u64) -> String {
        let mut generics = vec!["K", "M"];
        let y_shape = match self.fixed_columns() {
            Some(columns) => format!("(M, Fixed<{columns}>)"),
            None => {
                generics.push("N");
                "(M, N)".into()
            }
        };
        if self.z.is_some() || !self.x_is_like_y {
            generics.extend(["P", "Q"]);
        }
        let marker = match (self.tile_extents(), self.fixed_columns()) {
            (Some([rows, _]), Some(_)) => format!("#[tile({rows}, ..)] "),
            (Some([rows, columns]), None) => format!("#[tile({rows}, {columns})] "),
            (None, _) => "#[each] ".into(),
        };
        let mut tensors = vec![
            self.x
                .declare("x", "", &format!("({})", self.x_extents().join(", "))),
            self.y.declare("y", &marker, &y_shape),
        ];
        tensors.extend(self.z.map(|z| z.declare("z", "#[scatter] ", "(P, Q)")));
        let requires = self
            .relation
            .map(|(text, ..)| format!(", requires({text})"));
        format!(
            "#[kernel(workgroup = {}{})] pub fn k{seed}<{}>(a: u32, b: u32, t: &Tensor<u32, (K,)>, {}) {{",
            self.workgroup,
            requires.unwrap_or_default(),
            generics.join(", "),
            tensors.join(", ")
        )
    }

    /// The model's first line.
    pub fn model_head(&self, seed: u64) -> String {
        let z = self.z.map_or(Item::scalar(Element::U32), |z| z.item);
        format!(
            "pub fn m{seed}(c: Invocation) -> Running {{ Box::pin(async move {{ let {SIZES} = c.sizes(); \
             let Tensors {{ t, x, y, z }} = &c.tensors::<{}, {}, {z}>();",
            self.x.item, self.y.item
        )
    }

    /// The entry in the table of cases.
    pub fn case(&self, seed: u64, features: &BTreeSet<Feature>) -> String {
        let holds = self.relation.map_or("None".into(), |(text, ..)| {
            format!("Some(|{SIZES}| {})", text.replace(',', " &&"))
        });
        let z = self
            .z
            .map_or("None".into(), |z| format!("Some({})", z.describe()));
        let features = Vec::from_iter(features.iter().map(|name| format!("Feature::{name:?}")));
        format!(
            "Case {{ seed: {seed}, kernel: DynKernel::new::<kernels::k{seed}, ()>(), model: models::m{seed}, \
             requires: {holds}, workgroup: {}, tile: {:?}, fixed_columns: {:?}, x: {}, x_is_like_y: {}, y: {}, \
             z: {z}, features: &[{}] }},\n",
            self.workgroup,
            self.tile_extents(),
            self.fixed_columns(),
            self.x.describe(),
            self.x_is_like_y,
            self.y.describe(),
            features.join(", ")
        )
    }
}

/// A pattern that gives plain Rust the names that a kernel has.
const SIZES: &str = "Sizes { a, b, k: K, m: M, n: N, p: P, q: Q }";
