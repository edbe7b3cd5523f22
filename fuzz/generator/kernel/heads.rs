//! The text of a signature: the first line of each form, and the entry in the table of cases.

use std::collections::BTreeSet;

use super::items::{Element, Item};
use super::signature::{Parameter, Signature, Tile};
use crate::feature::Feature;

/// A pattern that gives plain Rust the names that a kernel has.
const SIZES: &str = "Sizes { a, b, k: K, m: M, n: N, p: P, q: Q }";

/// One of a kernel's arguments.
struct Argument {
    name: &'static str,
    /// Its attributes, each with a space after it.
    marker: String,
    kind: Kind,
    /// Its type, without `&` or `Option`.
    ty: String,
    /// What a typed launch passes, in terms of its `given`.
    value: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar,
    Input,
    Optional,
    Output,
}

impl Argument {
    fn scalar(name: &'static str) -> Self {
        Self {
            name,
            marker: String::new(),
            kind: Kind::Scalar,
            ty: "u32".into(),
            value: format!("given.trial.sizes.{name}"),
        }
    }

    /// It is an output if it has a marker.
    fn tensor(name: &'static str, parameter: Parameter, marker: &str, shape: &str) -> Self {
        let Parameter { item, is_strided } = parameter;
        let layout = item.line.map_or("Strided", |_| "Rows");
        let (kind, borrow, method) = match marker {
            "" => (Kind::Input, "&", "typed"),
            _ => (Kind::Output, "&mut ", "typed_mut"),
        };
        Self {
            name,
            marker: format!("{}{marker}", if is_strided { "#[strided] " } else { "" }),
            kind,
            ty: format!("Tensor<{}, {shape}>", item.to_string().replace("::", "")),
            value: format!(
                "{borrow}given.view({name:?}).{method}::<{}, {}, Plain, {layout}>()?",
                item.element,
                if name == "t" {
                    "(usize,)"
                } else {
                    "(usize, usize)"
                }
            ),
        }
    }

    /// One that is no view of numbers, and so has a `value` of its own.
    fn other(name: &'static str, marker: &str, kind: Kind, ty: String, value: &str) -> Self {
        Self {
            name,
            marker: marker.into(),
            kind,
            ty,
            value: value.into(),
        }
    }

    fn as_parameter(&self) -> String {
        let Self {
            name, marker, ty, ..
        } = self;
        match self.kind {
            Kind::Scalar => format!("{name}: {ty}"),
            Kind::Input => format!("{marker}{name}: &{ty}"),
            Kind::Optional => format!("{name}: Option<&{ty}>"),
            Kind::Output => format!("{marker}{name}: &mut {ty}"),
        }
    }

    fn as_field(&self, is_beside_output: bool) -> String {
        let Self { name, ty, .. } = self;
        match self.kind {
            Kind::Input if is_beside_output => format!("pub {name}: &'a {ty}"),
            Kind::Optional => format!("pub {name}: Option<&'a {ty}>"),
            _ => format!("pub {name}: {ty}"),
        }
    }

    fn as_field_value(&self) -> String {
        match self.kind {
            Kind::Input => format!("{0}: given.whole({0:?})?", self.name),
            _ => format!("{}: {}", self.name, self.value),
        }
    }
}

fn list<T>(items: &[T], write: impl Fn(&T) -> String) -> String {
    Vec::from_iter(items.iter().map(write)).join(", ")
}

fn describe(parameter: Option<Parameter>) -> String {
    parameter.map_or("None".into(), |parameter| {
        format!("Some({})", parameter.describe())
    })
}

impl Signature {
    fn grid_marker(&self) -> String {
        match (self.tile_extents(), self.fixed_columns()) {
            (Some([rows, _]), Some(_)) => format!("#[tile({rows}, ..)] "),
            (Some([rows, columns]), None) => format!("#[tile({rows}, {columns})] "),
            (None, _) => "#[each] ".into(),
        }
    }

    /// Every argument, as if none were in a struct.
    fn separate_arguments(&self, seed: u64) -> Vec<Argument> {
        let x_shape = format!("({})", self.x_extents().join(", "));
        let y_shape = match self.fixed_columns() {
            Some(columns) => format!("(M, Fixed<{columns}>)"),
            None => "(M, N)".into(),
        };
        let mut arguments = vec![
            Argument::scalar("a"),
            Argument::scalar("b"),
            Argument::tensor("t", Parameter::of(Element::U32), "", "(K,)"),
            Argument::tensor("x", self.x, "", &x_shape),
            Argument::tensor("y", self.y, &self.grid_marker(), &y_shape),
        ];
        if let Some(z) = self.z {
            arguments.push(Argument::tensor("z", z, "#[scatter] ", "(P, Q)"));
        }
        if let Some(element) = self.passing.optional {
            let ty = format!("Tensor<{element}, (K, M)>");
            let value = "given.optional(\"o\")?.as_ref()";
            arguments.push(Argument::other("o", "", Kind::Optional, ty, value));
        }
        if let Some(dimension) = self.passing.counted {
            let marker = format!("#[extent({dimension})] ");
            let ty = "Tensor<u32, ()>".into();
            let value = "&given.view(\"count\").typed::<u32, (), Plain, Strided>()?";
            arguments.push(Argument::other("count", &marker, Kind::Input, ty, value));
        }
        if self.passing.record.is_some() {
            let marker = match self.shares_out_records() {
                true => self.grid_marker(),
                false => "#[scatter] ".into(),
            };
            let [r, w] = ["(K,)", "(M, N)"].map(|shape| format!("Tensor<R{seed}, {shape}>"));
            arguments.push(Argument::other("r", "", Kind::Input, r, "&r"));
            arguments.push(Argument::other("w", &marker, Kind::Output, w, "&mut w"));
        }
        arguments
    }

    /// The kernel's arguments, and the declaration of the struct among them.
    fn arguments(&self, seed: u64) -> (Vec<Argument>, String) {
        let (fields, mut arguments): (Vec<_>, Vec<_>) = self
            .separate_arguments(seed)
            .into_iter()
            .partition(|argument| self.passing.fields.contains(&argument.name));
        if fields.is_empty() {
            return (arguments, String::new());
        }
        let output = fields.iter().find(|field| field.kind == Kind::Output);
        let members = list(&fields, |field| field.as_field(output.is_some()));
        let mut dimensions = self.dimensions();
        dimensions.retain(|name| members.contains(name));
        // The struct's generics then have other places than the kernel's.
        dimensions.reverse();
        let dimensions = dimensions.join(", ");
        let lifetime = if members.contains("'a") { "'a, " } else { "" };
        let values = list(&fields, Argument::as_field_value);
        arguments.push(Argument::other(
            "s",
            output.map_or("", |output| &output.marker),
            output.map_or(Kind::Input, |_| Kind::Output),
            format!("S{seed}<{dimensions}>"),
            &format!("&kernels::S{seed} {{ {values} }}"),
        ));
        let declaration = format!(
            "#[derive(Tensors)] pub struct S{seed}<{lifetime}{dimensions}> {{ {members} }} "
        );
        (arguments, declaration)
    }

    /// Whether `w` can have the marker of `y`, which takes an invocation for each of its items.
    pub fn shares_out_records(&self) -> bool {
        let is_covered = |tile: Tile| tile.rows * tile.columns == self.workgroup;
        self.slot.lanes() == 1 && self.tile.is_none_or(is_covered)
    }

    /// The kernel's first line.
    pub fn kernel_head(&self, seed: u64) -> String {
        let (arguments, declaration) = self.arguments(seed);
        let record = self.passing.record.as_ref();
        let requires = self
            .relation
            .map(|(text, ..)| format!(", requires({text})"));
        format!(
            "{}{declaration}#[kernel(workgroup = {}{})] pub fn k{seed}<{}>({}) {{",
            record.map_or(String::new(), |record| record.declaration(seed)),
            self.workgroup,
            requires.unwrap_or_default(),
            self.dimensions().join(", "),
            list(&arguments, Argument::as_parameter)
        )
    }

    /// The model's first line.
    pub fn model_head(&self, seed: u64) -> String {
        let z = self.z.map_or(Item::scalar(Element::U32), |z| z.item);
        let mut head = format!(
            "pub fn m{seed}(c: Invocation) -> Running {{ Box::pin(async move {{ let {SIZES} = c.sizes(); \
             let Tensors {{ t, x, y, z }} = &c.tensors::<{}, {}, {z}>();",
            self.x.item, self.y.item
        );
        if let Some(element) = self.passing.optional {
            head += &format!(" let o = c.optional::<{element}>(); let o = o.as_ref();");
        }
        if self.passing.record.is_some() {
            let is_tiled = self.shares_out_records();
            head += &format!(" let [r, w] = &c.records::<R{seed}>({is_tiled});");
        }
        head
    }

    fn launcher(&self, seed: u64) -> String {
        if self.passing.record.is_none() {
            return format!("Launcher::ByName(DynKernel::new::<kernels::k{seed}, ()>())");
        }
        format!(
            "Launcher::WithRecords {{ make: |word| code_of(kernels::R{seed}::make(word)), \
             launch: |given| given.with_records::<kernels::R{seed}>(|given, r, mut w| kernels::k{seed}::launch({})) }}",
            list(&self.arguments(seed).0, |argument| argument.value.clone())
        )
    }

    /// The entry in the table of cases.
    pub fn case(&self, seed: u64, features: &BTreeSet<Feature>) -> String {
        let holds = self.relation.map_or("None".into(), |(text, ..)| {
            format!("Some(|{SIZES}| {})", text.replace(',', " &&"))
        });
        let counted = self.passing.counted.map_or("None".into(), |dimension| {
            format!("Some(|sizes| &mut sizes.{})", dimension.to_lowercase())
        });
        let features = Vec::from_iter(features.iter().map(|name| format!("Feature::{name:?}")));
        format!(
            "Case {{ seed: {seed}, launcher: {}, model: models::m{seed}, \
             requires: {holds}, workgroup: {}, tile: {:?}, fixed_columns: {:?}, x: {}, x_is_like_y: {}, y: {}, \
             z: {}, o: {}, counted: {counted}, fields: &{:?}, features: &[{}] }},\n",
            self.launcher(seed),
            self.workgroup,
            self.tile_extents(),
            self.fixed_columns(),
            self.x.describe(),
            self.x_is_like_y,
            self.y.describe(),
            describe(self.z),
            describe(self.passing.optional.map(Parameter::of)),
            self.passing.fields,
            features.join(", ")
        )
    }
}
