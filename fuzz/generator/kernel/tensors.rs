//! Accesses to the inputs and to the `#[scatter]` output.

use super::items::{Element, Item, LINE_SIZES};
use super::signature::Bounded;
use super::values::note;
use super::writer::{Writer, either, load, over, store, times};
use crate::feature::Feature;

impl Writer {
    /// The extents of `x`, in items.
    fn x_items(&self) -> [String; 2] {
        let [rows, columns] = self.signature.x_extents();
        [rows.into(), over(columns, self.signature.x.item.lanes())]
    }

    /// The column that this invocation's slot starts in, counted in lines of `lanes`.
    fn own_column(&self, lanes: usize) -> String {
        match self.signature.slot.lanes() {
            own if own == lanes => "j".into(),
            own => over(&times("j", own), lanes),
        }
    }

    /// A read that can't fault.
    pub fn read_input(&mut self) -> (String, Item) {
        let item = self.signature.x.item;
        let [rows, columns] = self.x_items();
        let row = self.random.pick(&["i", "i", "(i + a)", "(i - 1u32)"]);
        let column = self.own_column(item.lanes());
        let value = match self.random.below(6) {
            0..3 if item.line.is_none() => return self.read_input_line(row),
            0..4 if self.signature.x_is_like_y && self.signature.tile.is_none() => {
                load("x", &format!("(i, {column})"))
            }
            0..4 => format!("x.get_or(({row}, {column}), {})", self.fresh(item)),
            _ => load(
                "x",
                &format!("({}, {})", self.within(&rows), self.within(&columns)),
            ),
        };
        (value, item)
    }

    fn read_input_line(&mut self, row: &str) -> (String, Item) {
        let lanes = self.random.pick(LINE_SIZES);
        let item = Item {
            line: Some(lanes),
            ..self.signature.x.item
        };
        self.features
            .extend(item.features().chain([Feature::LineOfScalars]));
        let value = match self.random.below(4) {
            0 => format!("x.line_along::<0, {lanes}>(({}, j))", over(row, lanes)),
            1 => format!("x.line::<{lanes}>(({row}, j + a))"),
            _ => format!("x.line::<{lanes}>(({row}, {}))", self.own_column(lanes)),
        };
        (value, item)
    }

    /// A read that may fault.
    pub fn probe_input(&mut self) {
        let [rows, columns] = self.x_items();
        let (name, item, probe) = if self.one_in(3) {
            ("t", Item::scalar(Element::U32), self.probe("K"))
        } else {
            (
                "x",
                self.signature.x.item,
                self.probe_pair([&rows, &columns]),
            )
        };
        self.guarded(&probe.guards, &note(&load(name, &probe.index), item));
    }

    /// Runs `statements` for a few of the `len` items of an input or a `Shared` array, as `item`.
    pub fn read_slice(&mut self, name: &str, len: &str, statements: &str) {
        self.features.insert(Feature::Slice);
        let edge = self.within(len);
        let range = match self.one_in(2) {
            true => format!("{edge} as usize.."),
            false => format!("..={edge} as usize"),
        };
        let slice = format!("{name}{}[{range}]", either("", ".items()"));
        let head = match self.random.below(4) {
            0 => format!(
                "if let Some(&item) = {slice}.get({} as usize)",
                self.variable(false)
            ),
            1 => format!("for &item in {slice}.iter().rev().take(2)"),
            2 => format!("for &item in {slice}.iter().step_by(2).take(3)"),
            _ => format!("h += {slice}.len() as u32; if let Some(&item) = {slice}.last()"),
        };
        self.line(format!("{head} {{ {statements} }}"));
    }

    /// Reads the optional tensor and the records, if there are any.
    pub fn read_extra_inputs(&mut self) {
        if let Some(element) = self.signature.passing.optional {
            // If no index followed from the tile's place, that would rightly draw a warning.
            let own = note(&load("given", "(0u32, i)"), Item::scalar(element));
            self.line(format!(
                "if K > 0u32 && i < M {{ if let Some(given) = o {{ {own} }} }}"
            ));
            self.read_optional(Item::scalar(element));
        }
        if self.signature.passing.record.is_some() {
            self.read_record();
        }
    }

    /// An access to one of the tensors that not every kernel has, or else to a slice of the table.
    pub fn access_extra(&mut self) {
        let has_records = self.signature.passing.record.is_some();
        let optional = self.signature.passing.optional;
        match optional {
            Some(element) if self.one_in(2) => self.read_optional(Item::scalar(element)),
            _ if has_records && self.one_in(2) => self.read_record(),
            _ if has_records => self.access_own_record(),
            _ => self.read_slice("t", "K", &note("item", Item::scalar(Element::U32))),
        }
    }

    fn read_optional(&mut self, item: Item) {
        let probe = self.probe_pair(["K", "M"]);
        let value = load("given", &probe.index);
        let seen = note(&value, item);
        let mut guards = probe.guards;
        let statement = match self.random.below(7) {
            0 | 1 => note(
                &format!("o.map_or({}, |given| {value})", self.fresh(item)),
                item,
            ),
            2 => format!(
                "match o {{ Some(given) if {} => {{ {seen} }} Some(_) => h += 1u32, None => h += 2u32 }}",
                self.condition(false)
            ),
            3 => format!("'absent: {{ let Some(given) = o else {{ break 'absent }}; {seen} }}"),
            4 => {
                guards.push(self.seldom());
                let check = either("", "ensure(o.is_some()); ");
                format!("{check}let given = o.expect(\"it is given\"); {seen}")
            }
            _ => format!("if let Some(given) = o {{ {seen} }}"),
        };
        self.guarded(&guards, &statement);
    }

    /// An access that only the kernel's relation can keep in range.
    pub fn required_access(&mut self) {
        let Some((_, bounded, index)) = self.signature.relation else {
            return;
        };
        self.features.insert(Feature::RequiredIndex);
        let mut guards = Vec::from_iter(self.signature.tile.map(|_| "i < M".to_owned()));
        let statement = match (bounded, self.signature.z, self.signature.update) {
            (Bounded::K, ..) => note(&load("t", index), Item::scalar(Element::U32)),
            (Bounded::P, Some(z), Some(update)) => {
                let place = format!("({index}, {})", self.within("Q"));
                self.contend("z", &place, z.item, update)
            }
            (Bounded::P, Some(z), None) => {
                let column = self.own_column(1);
                guards.push(format!("{column} < Q"));
                self.features.insert(Feature::Scatter);
                store("z", &format!("({index}, {column})"), &self.fresh(z.item))
            }
            (Bounded::P, None, _) => {
                let [_, columns] = self.x_items();
                let place = format!("({index}, {})", self.within(&columns));
                note(&load("x", &place), self.signature.x.item)
            }
        };
        self.guarded(&guards, &statement);
    }

    /// An access to `z`. No barrier orders workgroups, so all of a kernel's follow one rule.
    pub fn scatter(&mut self) {
        let Some(z) = self.signature.z else {
            return self.probe_input();
        };
        if let Some(update) = self.signature.update {
            let probe = self.probe_pair(["P", "Q"]);
            let statement = self.contend("z", &probe.index, z.item, update);
            return self.guarded(&probe.guards, &statement);
        }
        self.features.insert(Feature::Scatter);
        let row = match self.signature.relation {
            Some((_, Bounded::P, index)) => index,
            _ => "i",
        };
        if self.one_in(3) {
            self.features.insert(Feature::LineOfScalars);
            let line = Item {
                line: Some(self.signature.slot.lanes()),
                ..z.item
            };
            let value = self.value(line);
            return self.line(format!("z.write_line(({row}, j), {value});"));
        }
        let column = self.own_column(1);
        let guards = match self.random.below(6) {
            0 => vec![self.seldom(), format!("{row} <= P && {column} < Q")],
            1 => vec![self.seldom(), format!("{row} < P && {column} <= Q")],
            _ => vec![format!("{row} < P && {column} < Q")],
        };
        let place = format!("({row}, {column})");
        let statement = if self.signature.palette.is_atomic(z.item) && self.one_in(2) {
            self.lone_atomic("z", &place, z.item)
        } else {
            store("z", &place, &self.value(z.item))
        };
        self.guarded(&guards, &statement);
    }
}
