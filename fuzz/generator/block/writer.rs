//! A block kernel's signature and statements.

use super::expressions::small;
use crate::random::Random;

/// Sizes that divide the workgroup, that don't, and that outgrow an invocation's registers.
const SIZES: [usize; 14] = [2, 3, 4, 5, 8, 12, 16, 16, 17, 24, 32, 48, 64, 128];
/// Those that fill a matrix fragment.
const LARGE_SIZES: &[usize] = SIZES.split_at(6).1;
/// Those that a pipeline takes.
const PIPELINE_SIZES: &[usize] = &[16, 32, 48, 64, 64, 80, 128, 128, 192];
pub const FLOATS: [&str; 4] = ["f32", "f16", "f16", "bf16"];
const ELEMENTS: [&str; 8] = ["f32", "f32", "f16", "f16", "bf16", "i8", "i32", "i64"];

/// The name of a span, or `One`.
pub type Axis = &'static str;
pub const ONE: Axis = "One";

pub struct Program {
    pub workgroup: u32,
    /// Of the output's block, with `None` for `..`.
    pub sizes: [Option<usize>; 2],
    /// Of the inputs `a`, `b` and `x`, and the outputs `y` and `z`.
    pub elements: [&'static str; 5],
    pub body: String,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub number: usize,
    pub element: &'static str,
    pub axes: [Axis; 2],
    /// Whether it sums products in `f32`, and so may hold large numbers.
    pub is_sum: bool,
}

pub struct Writer {
    pub random: Random,
    pub elements: [&'static str; 5],
    /// The element of every product, in a program that is written to suit a pipeline.
    pub factor: Option<&'static str>,
    /// Those in scope: the output's `r` and `c`, and in a loop `k`.
    pub spans: Vec<Axis>,
    pub variables: Vec<Variable>,
    declared: usize,
    body: String,
}

pub fn program(seed: u64) -> Program {
    let mut random = Random::new(seed);
    let factor = (seed % 2 == 1).then(|| random.pick(&FLOATS));
    let choices = factor.map_or(random.pick(&[&SIZES, &SIZES, LARGE_SIZES]), |_| {
        PIPELINE_SIZES
    });
    let sizes = [(); 2].map(|()| (random.below(5) > 0).then(|| random.pick(choices)));
    // Few invocations with large blocks make long code, which drivers are slow to compile.
    let is_large = sizes.iter().any(|size| size.is_none_or(|size| size > 32));
    let is_spared = is_large && random.below(4) > 0;
    let workgroup = if is_spared {
        256
    } else if factor.is_some() {
        random.pick(&[128, 256])
    } else {
        random.pick(&[32, 64, 128, 256])
    };
    let mut elements = [(); 5].map(|()| {
        let any = random.pick(&ELEMENTS);
        factor.filter(|_| random.below(5) > 0).unwrap_or(any)
    });
    elements[4] = random.pick(&["f32", "i32"]);
    let mut writer = Writer {
        random,
        elements,
        factor,
        spans: vec!["r", "c"],
        variables: Vec::new(),
        declared: 0,
        body: "let (r, c) = y.spans();\n".to_owned(),
    };
    writer.declare_sum(["r", "c"]);
    writer.statements(2);
    writer.sweep(choices);
    writer.statements(1);
    // Whatever has the output's axes shows in it.
    let shown = writer.variables.iter().filter(|variable| {
        variable
            .axes
            .iter()
            .zip(["r", "c"])
            .all(|(&own, axis)| own == axis || own == ONE)
    });
    let terms =
        Vec::from_iter(shown.map(|variable| format!("v{}.clone().cast::<i32>()", variable.number)));
    let last = writer.block("i32", ["r", "c"], 2);
    writer.line(format!(
        "y.store((({last} + {}) % 101).cast::<{}>());",
        terms.join(" + "),
        elements[3]
    ));
    Program {
        workgroup,
        sizes,
        elements,
        body: writer.body,
    }
}

impl Writer {
    pub fn element(&mut self) -> &'static str {
        self.random.pick(&ELEMENTS)
    }

    pub fn span(&mut self) -> Axis {
        self.random.pick(&self.spans)
    }

    fn line(&mut self, text: String) {
        self.body += &text;
        self.body.push('\n');
    }

    fn declare(&mut self, element: &'static str, axes: [Axis; 2], is_sum: bool, value: String) {
        let number = self.declared;
        self.declared += 1;
        // Only a variable that may change gets storage of its own.
        let is_mutable = is_sum || number.is_multiple_of(2);
        self.line(format!(
            "let {}v{number} = {value};",
            if is_mutable { "mut " } else { "" }
        ));
        self.variables.push(Variable {
            number,
            element,
            axes,
            is_sum,
        });
    }

    fn declare_sum(&mut self, axes: [Axis; 2]) {
        let start = match self.random.below(3) {
            0 => self.block("f32", axes, 1),
            _ => format!("Block::full(({}, {}), 0.0f32)", axes[0], axes[1]),
        };
        self.declare("f32", axes, true, start);
    }

    /// The statements between braces, after `head`.
    fn nested(&mut self, head: String, inside: impl FnOnce(&mut Self)) {
        let variables = self.variables.len();
        self.line(format!("{head} {{"));
        inside(self);
        self.line("}".to_owned());
        self.variables.truncate(variables);
    }

    /// A loop over the spans of `K`.
    fn sweep(&mut self, sizes: &[usize]) {
        let size = if self.factor.is_none() && self.random.below(8) == 0 {
            1
        } else {
            self.random.pick(sizes)
        };
        let until = self
            .random
            .pick(&["", "", "", ".until(r.end())", ".until(c.start() + 3)"]);
        self.nested(
            format!("for k in a.spans_along::<1, {size}>(){until}"),
            |this| {
                this.spans.push("k");
                this.statements(2);
                if this.random.below(8) == 0 {
                    let jump = this.random.pick(&["break", "continue"]);
                    this.line(format!("if k.start() % 5 == 4 {{ {jump}; }}"));
                }
                let product = match this.factor {
                    Some(factor) if this.random.below(3) == 0 => this.chained_product(factor),
                    _ => this.product(["r", "c"], "k", 1),
                };
                this.line(format!("v0 += {product};"));
                if this.random.below(3) == 0 {
                    let added = this.block(this.elements[4], ["r", "k"], 2);
                    this.line(format!("z.add_block((r, k), {added});"));
                }
                this.spans.pop();
            },
        );
    }

    /// A product whose left factor comes from another, as attention's does.
    fn chained_product(&mut self, factor: &'static str) -> String {
        let mut scores = self.product(["r", "k"], "c", 0);
        if self.random.below(2) == 0 {
            let scale = self.random.pick(&["2.0", "-1.0", "sign"]);
            self.line("let sign = [-1.0, 0.0, 2.0][k.start() as usize % 3];".to_owned());
            self.line(format!("let scaled = {scores} * {scale};"));
            scores = "scaled.clone() - scaled.max_along::<1>()".to_owned();
        }
        let scores = small(scores, factor);
        let number = self.declared;
        self.declare(factor, ["r", "k"], false, scores);
        self.statements(1);
        format!(
            "v{number}.clone().dot({})",
            self.block(factor, ["k", "c"], 0)
        )
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..self.random.below(most + 1) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        let variable = self.random.pick(&self.variables);
        let Variable {
            number,
            element,
            axes,
            ..
        } = variable;
        match self.random.below(10) {
            0 | 1 if variable.is_sum => {
                let summed = self.span();
                let product = self.product(axes, summed, 1);
                self.line(format!("v{number} = v{number}.clone() + {product};"));
            }
            0..=3 if number.is_multiple_of(2) => {
                let value = self.block(element, axes, 2);
                self.line(format!("v{number} = {value};"));
            }
            4 => {
                let value = self.block(self.elements[3], ["r", "c"], 1);
                self.line(format!("y.store({value});"));
            }
            5 => {
                let span = self.span();
                self.nested(format!("if {span}.end() % 3 != 1"), Self::statement);
            }
            6 => self.nested("for _ in 0..2".to_owned(), Self::statement),
            _ => {
                let element = self.element();
                let axes = [(); 2].map(|()| {
                    if self.random.below(5) == 0 {
                        ONE
                    } else {
                        self.span()
                    }
                });
                let value = self.block(element, axes, 2);
                self.declare(element, axes, false, value);
            }
        }
    }
}
