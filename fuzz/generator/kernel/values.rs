//! Random values of any item type, and conversions between them.
//!
//! Every float is a multiple of 1/16, and grows by no more than a `small` at a time. So `f32`
//! arithmetic is exact, however a GPU fuses or regroups it.

use super::items::{Element, Item};
use super::writer::{Writer, either};
use crate::feature::Feature;

/// In a template, `S` is any value of the result's type, `T` is a fresh one, and `E` is a fresh
/// element, which fills a line without `splat`.
const INTEGER: &[&str] = &[
    "(S + T)", "(T - S)", "(S * T)", "(S * E)", "(S ^ T)", "S.min(T)", "S.max(T)",
];
const FLOAT: &[&str] = &[
    "(S + T)",
    "(T - S)",
    "(T * T - T)",
    "(T * E - E)",
    "S.min(T)",
    "S.max(T)",
    "(-S)",
    "S.floor()",
];

/// On scalars of one integer type. `C` is a shift count, and `D` a positive divisor of any size.
const SCALAR: &[&str] = &[
    "(T / D)",
    "(T % D)",
    "T.rem_euclid(D)",
    "(T << C)",
    "(T >> C)",
    "T.rotate_left(C)",
    "T.saturating_add(T)",
    "T.saturating_sub(T)",
    "T.wrapping_pow(C)",
    "T.reverse_bits()",
];
/// `T` is `small`, but these round, so only `exactly` makes them the same everywhere.
const INEXACT: &[&str] = &[
    "T * 0.1 + T * 0.7",
    "(T * 0.3 + 1e6) - 1e6",
    "T * 0.1 * 0.3 * T",
    "T / 0.3 - T * 3.3",
];

fn cast(value: &str, from: Item, to: Element) -> String {
    match from.line {
        _ if from.element == to => value.into(),
        Some(_) => format!("{value}.cast::<{to}>()"),
        None => format!(
            "({value}{})",
            either(&format!(" as {to}"), &format!(".to::<{to}>()"))
        ),
    }
}

/// A statement that adds a value to the hash. It doesn't see the sign of a zero.
pub fn note(value: &str, item: Item) -> String {
    let words = match (item.element.is_float(), item.line) {
        (false, Some(_)) if item.element.is_long() => {
            format!("folds({})", cast(value, item, Element::U64))
        }
        (false, None) if item.element.is_long() => {
            format!("fold({})", cast(value, item, Element::U64))
        }
        (true, Some(_)) => format!("wholes({})", cast(value, item, Element::F32)),
        (true, None) => format!("whole({})", cast(value, item, Element::F32)),
        (false, _) => cast(value, item, Element::U32),
    };
    match item.line {
        Some(_) => format!("h = mix(h, weigh({words}));"),
        None => format!("h = mix(h, {words});"),
    }
}

impl Writer {
    /// A variable of type `u32`, more often a new one.
    pub fn variable(&mut self, must_be_uniform: bool) -> String {
        let fitting = Vec::from_iter(
            self.words
                .iter()
                .filter(|word| word.is_uniform || !must_be_uniform),
        );
        let [one, other] = [(); 2].map(|()| self.random.below(fitting.len()));
        fitting[one.max(other)].name.clone()
    }

    /// A `u32` that differs between invocations.
    pub fn word(&mut self) -> String {
        match self.random.below(6) {
            0 => format!("(h >> {}u32)", 1 + self.random.below(20)),
            1 => format!("(h + {})", self.variable(false)),
            _ => "h".into(),
        }
    }

    pub fn condition(&mut self, must_be_uniform: bool) -> String {
        let subject = if must_be_uniform || self.one_in(2) {
            self.variable(must_be_uniform)
        } else {
            self.word()
        };
        let test = self
            .random
            .pick(&["% 2u32 == 0u32", "% 3u32 != 1u32", "% 8u32 < 5u32"]);
        format!("{subject} {test}")
    }

    /// A value that reads no memory. A float is `small`.
    pub fn fresh(&mut self, item: Item) -> String {
        let word = self.word();
        let words = match item.line {
            Some(lanes) => format!("words::<{lanes}>({word})"),
            None => word,
        };
        self.convert(&words, item.of(Element::U32), item)
    }

    /// A value that may read memory, as far as that needs no barrier.
    pub fn value(&mut self, item: Item) -> String {
        let computed = match item.element {
            Element::Bool => item.of(Element::I32),
            _ => item,
        };
        let template = match self.random.below(8) {
            0..3 => return self.fresh(item),
            3 | 4 => return self.operand(item),
            5 if item.line.is_some() => {
                let choice = self.fresh(item.of(Element::Bool));
                return format!(
                    "select({choice}, {}, {})",
                    self.operand(item),
                    self.fresh(item)
                );
            }
            // A line of them has no `floor`.
            _ if computed.element == Element::F64 => self.random.pick(&FLOAT[..FLOAT.len() - 1]),
            _ if computed.element.is_float() => self.random.pick(FLOAT),
            _ => self.random.pick(INTEGER),
        };
        let fill = |symbol| match symbol {
            'S' => self.operand(computed),
            'T' => self.fresh(computed),
            'E' => self.fresh(Item::scalar(computed.element)),
            other => other.into(),
        };
        let value: String = template.chars().map(fill).collect();
        self.convert(&value, computed, item)
    }

    fn operand(&mut self, item: Item) -> String {
        let (value, found) = self.read_any_memory().unwrap_or_else(|| self.read_input());
        self.convert(&value, found, item)
    }

    pub fn convert(&mut self, value: &str, from: Item, to: Item) -> String {
        self.features.extend(from.features().chain(to.features()));
        if from.line == to.line {
            return self.convert_lanes(value, from, to.element);
        }
        let scalar = self.one_lane(value, from);
        let scalar = self.convert_lanes(&scalar, Item::scalar(from.element), to.element);
        match to.line {
            Some(_) => format!("{to}::splat({scalar})"),
            None => scalar,
        }
    }

    fn convert_lanes(&mut self, value: &str, from: Item, to: Element) -> String {
        if to == Element::Bool && from.element != to {
            let signed = cast(value, from, Element::I32);
            return match from.line {
                Some(_) => format!("{signed}.lanes_gt({}::splat(0i32))", from.of(Element::I32)),
                None => format!("({signed} > 0i32)"),
            };
        }
        if to.is_float() && from.element.is_large_integer() {
            let small = if from.line.is_some() {
                "smalls"
            } else {
                "small"
            };
            let floats = format!("{small}({})", cast(value, from, Element::U32));
            return cast(&floats, from.of(Element::F32), to);
        }
        if to.is_long() && from.element == Element::U32 {
            let spread = if from.line.is_some() {
                "spreads"
            } else {
                "spread"
            };
            return cast(&format!("{spread}({value})"), from.of(Element::U64), to);
        }
        cast(value, from, to)
    }

    /// An element made of a line's lanes.
    fn one_lane(&mut self, value: &str, item: Item) -> String {
        let Some(lanes) = item.line else {
            return value.into();
        };
        let methods: &[&str] = match item.element {
            element if element.is_float() => &["", "max_lane", "min_lane"],
            Element::Bool => &["", "any", "all"],
            _ => &["", "sum", "max_lane", "min_lane"],
        };
        match self.random.pick(methods) {
            "" => format!("{value}[{} % {lanes}u32]", self.word()),
            method => format!("{value}.{method}()"),
        }
    }

    /// Operations that lines lack, on any integer.
    pub fn scalar_arithmetic(&mut self) {
        use Element::{I8, I16, I64, U8, U16, U64};
        let item = Item::scalar(self.random.pick(&[U64, U64, I64, I64, U16, I16, U8, I8]));
        let template = self.random.pick(SCALAR);
        let mut fill = |symbol| match symbol {
            'T' => self.fresh(item),
            'C' => format!("({} % {item}::BITS)", self.word()),
            'D' => format!(
                "({} >> ({} % {item}::BITS)).max(1)",
                self.fresh(item),
                self.word()
            ),
            other => other.into(),
        };
        let value: String = template.chars().map(&mut fill).collect();
        self.line(note(&value, item));
    }

    pub fn exact_floats(&mut self) {
        self.features.insert(Feature::Exactly);
        let template = self.random.pick(INEXACT);
        let mut fill = |symbol| match symbol {
            'T' => self.fresh(Item::scalar(Element::F32)),
            other => other.into(),
        };
        let value: String = template.chars().map(&mut fill).collect();
        self.line(format!("h = mix(h, exactly({value}).abs().to_bits());"));
    }

    /// A line in a variable, one of whose lanes is replaced.
    pub fn change_lane(&mut self) {
        let mut item = Item::random(&mut self.random, self.signature.palette.all);
        item.line = item.line.or(Some(4));
        let name = self.fresh_name();
        let line = self.value(item);
        self.line(format!("let mut {name} = {line};"));
        let lane = self.probe(&format!("{}u32", item.lanes()));
        let value = self.fresh(Item::scalar(item.element));
        self.guarded(&lane.guards, &format!("{name}[{}] = {value};", lane.index));
        self.line(note(&name, item));
    }
}
