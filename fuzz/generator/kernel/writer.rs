//! The state of one kernel as it is written: its text in both forms, and what is in scope.
//!
//! An invocation has its place in `y` as `i` and `j`, and under `#[tile]` its `local_id()` as `me`.
//! All that it sees goes into the hash `h`, from which it makes all that it writes.

use std::collections::BTreeSet;

use super::items::Item;
use super::memory::Memory;
use super::signature::Signature;
use crate::feature::Feature;
use crate::random::Random;

/// How many statements a kernel has, besides its first and last few.
const STATEMENTS: usize = 6;

#[derive(Clone, Copy)]
pub enum Form {
    Kernel,
    Model,
}

/// Text that differs between the forms. Neither part may hold more of it.
pub fn either(kernel: &str, model: &str) -> String {
    format!("«{kernel}¦{model}»")
}

/// `text`, with one part of each [`either`].
fn render(text: &str, form: Form) -> String {
    let mut parts = text.split(['«', '¦', '»']);
    let mut source = String::new();
    while let Some(common) = parts.next() {
        source += common;
        source += [parts.next(), parts.next()][form as usize].unwrap_or_default();
    }
    source
}

/// A call that doesn't wait for other invocations.
pub fn builtin(name: &str) -> String {
    format!("{}{name}()", either("", "c."))
}

/// A call that several invocations make together.
pub fn together(name: &str, arguments: &str) -> String {
    format!(
        "{}{name}({arguments}){}",
        either("", "c."),
        either("", ".await")
    )
}

pub fn load(name: &str, index: &str) -> String {
    format!("{name}{}{index}{}", either("[", ".get("), either("]", ")"))
}

pub fn store(name: &str, index: &str, value: &str) -> String {
    let [open, middle, close] = [either("[", ".set("), either("] = ", ", "), either("", ")")];
    format!("{name}{open}{index}{middle}{value}{close};")
}

/// A variable of type `u32`.
#[derive(Clone)]
pub struct Word {
    pub name: String,
    pub is_uniform: bool,
}

pub struct Writer {
    pub seed: u64,
    pub random: Random,
    pub signature: Signature,
    pub features: BTreeSet<Feature>,
    pub words: Vec<Word>,
    /// The memory that the workgroup shares: its tile, and its `Shared` arrays.
    pub memories: Vec<Memory>,
    /// Whether the whole workgroup is here, so that it may wait.
    pub is_converged: bool,
    /// What a barrier would exercise here.
    pub around: Vec<Feature>,
    /// How many more statements may be written.
    pub budget: usize,
    pub indent: usize,
    /// Whether a statement has written `y`.
    pub has_written: bool,
    /// What the model needs besides its function.
    model_items: String,
    /// The body, from the end of the first line.
    text: String,
    names: usize,
}

impl Writer {
    pub fn kernel(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let signature = Signature::random(&mut random);
        let mut this = Self {
            seed,
            random,
            is_converged: signature.tile.is_some(),
            signature,
            features: BTreeSet::new(),
            words: Vec::new(),
            memories: Vec::new(),
            around: Vec::new(),
            budget: STATEMENTS,
            indent: 1,
            has_written: false,
            model_items: String::new(),
            text: "\n".into(),
            names: 0,
        };
        this.define_record();
        this.prologue();
        this.required_access();
        this.read_extra_inputs();
        while this.budget > 0 {
            this.statement();
        }
        this.epilogue();
        this.text += &either("}\n", "}) }\n");
        this
    }

    /// Tells the model how to make a random record of the hash alone.
    fn define_record(&mut self) {
        if self.signature.passing.record.is_some() {
            self.declare("h", false);
            let seed = self.seed;
            let record = self.fresh_record();
            self.model_items = format!(
                "use super::kernels::R{seed}; impl Record for R{seed} {{ fn make(mut h: u32) -> Self {{ {record} }} }} "
            );
            self.words.clear();
        }
    }

    fn prologue(&mut self) {
        self.features.extend(self.signature.passing.features());
        let Signature { x, y, z, slot, .. } = self.signature;
        if x.is_strided || y.is_strided || z.is_some_and(|z| z.is_strided) {
            self.features.insert(Feature::Strided);
        }
        let tensors = [x, y].into_iter().chain(z);
        let elements = tensors.map(|tensor| tensor.item.element);
        let elements = elements
            .chain(self.signature.passing.optional)
            .map(Item::scalar);
        self.features.extend(elements.flat_map(Item::features));
        self.declare("a", true);
        self.declare("b", true);
        self.declare("i", false);
        self.declare("j", false);
        if let Some(tile) = self.signature.tile {
            self.features.insert(Feature::Tile);
            self.line(format!(
                "let me = {}; let (top, left) = y.origin();",
                builtin("local_id")
            ));
            let columns = tile.columns;
            let left = over("left", slot.lanes());
            self.line(format!(
                "let i = top + me / {columns}u32; let j = {left} + me % {columns}u32;"
            ));
            self.declare("top", true);
            self.declare("me", false);
        } else {
            self.features.insert(Feature::Each);
            self.line("let (i, j) = y.index(); let i = i as u32; let j = j as u32;");
        }
        self.line("let mut h = mix(i, j << 8u32);");
        self.declare_memories();
    }

    fn epilogue(&mut self) {
        self.collect_memories();
        if self.signature.z.is_some() {
            self.scatter();
        }
        if self.signature.passing.record.is_some() {
            self.access_own_record();
        }
        self.write_result();
    }

    pub fn source(&self, form: Form) -> String {
        let body = render(&self.text, form);
        match form {
            Form::Kernel => {
                let body = self.signature.passing.through_fields(&body);
                self.signature.kernel_head(self.seed) + &body
            }
            Form::Model => {
                render(&self.model_items, form) + &self.signature.model_head(self.seed) + &body
            }
        }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.indent), text.as_ref());
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.random.below(odds) == 0
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn declare(&mut self, name: &str, is_uniform: bool) {
        self.words.push(Word {
            name: name.into(),
            is_uniform,
        });
    }
}

/// `value / divisor`.
pub fn over(value: &str, divisor: usize) -> String {
    match divisor {
        1 => value.into(),
        _ => format!("({value} / {divisor}u32)"),
    }
}

/// `value * factor`.
pub fn times(value: &str, factor: usize) -> String {
    match factor {
        1 => value.into(),
        _ => format!("({value} * {factor}u32)"),
    }
}
