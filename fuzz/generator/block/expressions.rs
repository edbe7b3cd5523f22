//! Expressions that give a block of a wanted type, with every element between -6 and 6.

use super::writer::{Axis, FLOATS, ONE, Writer};

/// Brings any whole numbers back into range.
pub fn small(value: String, element: &str) -> String {
    format!("(({value}).cast::<i32>() % 7).cast::<{element}>()")
}

fn literal(value: i32, element: &str) -> String {
    let point = if FLOATS.contains(&element) { ".0" } else { "" };
    format!("({value}{point})")
}

fn converted(value: String, from: &str, to: &str) -> String {
    if from == to {
        value
    } else {
        format!("{value}.cast::<{to}>()")
    }
}

impl Writer {
    pub fn block(&mut self, element: &'static str, axes: [Axis; 2], depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(element, axes);
        };
        let [rows, columns] = axes;
        let reduced = axes.iter().position(|&axis| axis == ONE);
        match (self.random.below(10), reduced) {
            (0..=5, Some(axis)) => self.reduction(element, axes, axis, depth),
            (0..=2, _) => self.pair(element, axes, depth),
            (3, _) => format!(
                "{}.transpose()",
                self.block(element, [columns, rows], depth)
            ),
            (4, _) => {
                let number = literal(self.random.below(7) as i32 - 3, element);
                let operand = self.block(element, axes, depth);
                small(format!("{number} - {operand}.abs().max({number})"), element)
            }
            (5 | 6, _) if self.factor.is_none() || reduced.is_none() => {
                let summed = if self.factor.is_none() && self.random.below(8) == 0 {
                    ONE
                } else {
                    self.span()
                };
                small(self.product(axes, summed, depth), element)
            }
            (7, _) => {
                let operand = self.block("i32", axes, depth);
                let code = self.random.pick(&[
                    "if j <= i { v } else { -1 }",
                    "(v + i as i32 - 2 * j as i32) % 7",
                    // It may fault, as far as the compiler knows.
                    "6 / (v * v + 1)",
                ]);
                converted(
                    format!("{operand}.map_indexed(|v, (i, j)| {code})"),
                    "i32",
                    element,
                )
            }
            _ => self.pair(element, axes, depth),
        }
    }

    /// A block of `f32`, whose elements may be large.
    pub fn product(&mut self, [rows, columns]: [Axis; 2], summed: Axis, depth: usize) -> String {
        let element = self.factor.unwrap_or(self.random.pick(&FLOATS));
        let [left, right] = [[rows, summed], [summed, columns]].map(|axes| {
            let depth = self.random.below(depth + 1);
            self.block(element, axes, depth)
        });
        format!("{left}.dot({right})")
    }

    fn reduction(
        &mut self,
        element: &'static str,
        mut axes: [Axis; 2],
        axis: usize,
        depth: usize,
    ) -> String {
        axes[axis] = self.span();
        let name = self.random.pick(&["sum", "min", "max"]);
        // These hold any sum exactly.
        let own = if name == "sum" {
            self.random.pick(&["f32", "f16", "i32", "i64"])
        } else {
            self.element()
        };
        small(
            format!("{}.{name}_along::<{axis}>()", self.block(own, axes, depth)),
            element,
        )
    }

    /// An operation on two blocks, where one may stretch along each axis.
    fn pair(&mut self, element: &'static str, axes: [Axis; 2], depth: usize) -> String {
        let mut sides = [axes; 2];
        for axis in 0..2 {
            if let Some(side) = sides.get_mut(self.random.below(5)) {
                side[axis] = ONE;
            }
        }
        let [left, right] = sides.map(|axes| self.block(element, axes, depth));
        match self.random.pick(&["+", "-", "*", "min", "max"]) {
            method @ ("min" | "max") => format!("{left}.{method}({right})"),
            operator => small(format!("{left} {operator} {right}"), element),
        }
    }

    /// A load of a tensor's `spans`, or a gather from them or from beside them.
    fn read(&mut self, tensor: &str, element: &str, spans: &str) -> String {
        let zero = literal(0, element);
        let code = match self.random.below(8) {
            0 => format!("{tensor}[(i, j)]"),
            1 => format!("{tensor}.get_or((i as usize ^ 5, j), {zero})"),
            2 => format!(
                "{tensor}.get_or((i, j as usize + {}), {zero})",
                self.random.pick(&[1, 8])
            ),
            _ => return format!("{tensor}.load({spans})"),
        };
        format!("Block::from_fn({spans}, |(i, j)| {code})")
    }

    fn leaf(&mut self, element: &'static str, axes: [Axis; 2]) -> String {
        let [rows, columns] = axes;
        let [a, b, x, y, _] = self.elements;
        let mut sources = vec![
            (self.read("a", a, "(r, k)"), a, ["r", "k"]),
            (self.read("b", b, "(k, c)"), b, ["k", "c"]),
            ("x.load((r, c))".to_owned(), x, ["r", "c"]),
            ("y.load()".to_owned(), y, ["r", "c"]),
        ];
        sources.extend(self.variables.iter().map(|variable| {
            let name = format!("v{}.clone()", variable.number);
            let value = if variable.is_sum {
                small(name, "f32")
            } else {
                name
            };
            (value, variable.element, variable.axes)
        }));
        sources.retain(|source| source.2 == axes || source.2 == [columns, rows]);
        if !sources.is_empty() && self.random.below(12) > 0 {
            let (value, own, own_axes) = sources.swap_remove(self.random.below(sources.len()));
            let turn = if own_axes == axes { "" } else { ".transpose()" };
            return converted(value + turn, own, element);
        }
        let made = match self.random.below(3) {
            0 => format!("Block::full(({rows}, {columns}), 2i32)"),
            _ => format!(
                "Block::from_fn(({rows}, {columns}), |(i, j)| (3 * i as i32 + j as i32) % 7 - 3)"
            ),
        };
        converted(made, "i32", element)
    }
}
