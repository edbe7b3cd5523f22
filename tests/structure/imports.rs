//! Imports go in the direction that `docs/architecture.md` gives, and few modules name wgpu.

use std::collections::{BTreeSet, HashMap};

use crate::paths::{Mention, mentions};
use crate::{files_under, read};

const SOURCE: &str = "tensor-core/src";
const MAY_NAME_WGPU: [&str; 3] = ["backend", "device", "interop"];
/// The files that only pass names on, and their modules.
const FACADES: [(&str, &str); 2] = [("lib.rs", "crate"), ("private.rs", "crate::__private")];

fn segments(path: &str) -> Vec<String> {
    path.split("::").map(String::from).collect()
}

/// `a/b.rs` and `a/b/mod.rs` are `crate::a::b`.
fn module_of(file: &str) -> Vec<String> {
    segments(&format!(
        "crate::{}",
        file.trim_end_matches(".rs")
            .trim_end_matches("/mod")
            .replace('/', "::")
    ))
}

/// The library's files and their text, other than the facades.
fn sources() -> impl Iterator<Item = (String, String)> {
    let files = files_under(SOURCE, ".rs")
        .into_iter()
        .filter(|file| FACADES.iter().all(|(facade, _)| facade != file));
    files.map(|file| (file.clone(), read(&format!("{SOURCE}/{file}"))))
}

struct Layers {
    /// Each top-level module's place, from the left.
    places: HashMap<String, usize>,
    /// What the facades re-export, and the exported macros.
    exports: Vec<Mention>,
}

impl Layers {
    fn new() -> Self {
        let page = read("docs/architecture.md");
        let (_, rule) = page
            .split_once("Each imports only those to its right")
            .expect("the page has the rule");
        let order = rule.split("```").nth(1).unwrap().trim_start_matches("text");
        let layers = order.split("->").enumerate();
        let places: HashMap<_, _> = layers
            .flat_map(|(place, names)| {
                names
                    .split(',')
                    .map(move |name| (name.trim().into(), place))
            })
            .collect();

        let facades = FACADES
            .map(|(file, module)| mentions(&read(&format!("{SOURCE}/{file}")), &segments(module)));
        let macros = sources().flat_map(|(file, text)| mentions(&text, &module_of(&file)));
        let mut exports = Vec::from_iter(
            facades
                .into_iter()
                .flatten()
                .chain(macros.filter(|m| m.module.len() == 1)),
        );
        exports.retain(|export| export.path.len() > 1);
        // The root names its modules without `crate::`.
        for export in exports
            .iter_mut()
            .filter(|export| places.contains_key(&export.path[0]))
        {
            export.path.insert(0, "crate".into());
        }
        Self { places, exports }
    }

    /// The top-level modules that a path leads to. A glob, or a facade by itself, leads to all that it offers.
    fn reached_by(&self, path: &[String]) -> BTreeSet<String> {
        let path = path.strip_suffix(&["*".to_owned()]).unwrap_or(path);
        match path {
            [root, ..] if root != "crate" => return BTreeSet::new(),
            [_] => return self.places.keys().cloned().collect(),
            [_, module, ..] if self.places.contains_key(module) => {
                return BTreeSet::from([module.clone()]);
            }
            _ => {}
        }
        let follow = |is_meant: &dyn Fn(&Mention) -> bool| {
            let meant = Vec::from_iter(self.exports.iter().filter(|export| is_meant(export)));
            (!meant.is_empty()).then(|| {
                meant
                    .iter()
                    .flat_map(|export| self.reached_by(&export.path))
                    .collect()
            })
        };
        let named =
            |name: &str, export: &Mention| export.name == name && path.starts_with(&export.module);
        follow(&|export| {
            path.get(export.module.len())
                .is_some_and(|name| named(name, export))
        })
        .or_else(|| follow(&|export| export.module.starts_with(path)))
        .or_else(|| follow(&|export| named("*", export)))
        .unwrap_or_else(|| {
            panic!(
                "can't tell where `{}` leads; is it in docs/architecture.md?",
                path.join("::")
            )
        })
    }

    fn violations(&self, file: &str, text: &str) -> BTreeSet<String> {
        let module = module_of(file);
        let own = &module[1];
        let place = self
            .places
            .get(own)
            .unwrap_or_else(|| panic!("docs/architecture.md gives `{own}` no place"));
        let mut violations = BTreeSet::new();
        // A bare `$crate`, handed to another macro, imports nothing.
        for Mention { path, line, .. } in mentions(text, &module)
            .into_iter()
            .filter(|found| found.name != "crate")
        {
            if path.iter().any(|segment| segment == "wgpu")
                && !MAY_NAME_WGPU.contains(&own.as_str())
            {
                violations.insert(format!("{file}:{line} names wgpu"));
            }
            let wrong = self
                .reached_by(&path)
                .into_iter()
                .filter(|other| other != own && self.places[other] <= *place);
            violations.extend(wrong.map(|other| format!("{file}:{line} imports {other}")));
        }
        violations
    }
}

#[test]
fn the_library_keeps_to_its_layers() {
    let layers = Layers::new();
    let violations =
        Vec::from_iter(sources().flat_map(|(file, text)| layers.violations(&file, &text)));
    assert!(violations.is_empty(), "\n{}\n", violations.join("\n"));
}

#[test]
fn planted_violations_are_found() {
    let layers = Layers::new();
    let cases = [
        ("ir/mod.rs", "use crate::device::Device;", "imports device"),
        (
            "ir/mod.rs",
            "use crate::{shape::{self, Dim}, error::Error, {tensor::{Tensor as T}}};",
            "imports tensor",
        ),
        ("ir/mod.rs", "use super::gpu;", "imports gpu"),
        (
            "ir/optimize/ranges.rs",
            "use super::super::{super::lang::*};",
            "imports lang",
        ),
        (
            "ir/op.rs",
            "mod tests { use self::super::super::super::cpu::Cpu; }",
            "imports cpu",
        ),
        ("ir/op.rs", "use crate::{Error, Device};", "imports device"),
        (
            "ir/op.rs",
            "fn f() { assert!(Vec::<crate::Tensor<f32, ()>>::new().is_empty()) }",
            "imports tensor",
        ),
        (
            "ir/op.rs",
            "macro_rules! m { () => { $crate::Device::cpu() } }",
            "imports device",
        ),
        (
            "ir/op.rs",
            "use tensor_core::prelude::View;",
            "imports tensor",
        ),
        ("ir/op.rs", "use crate::__private::Arg;", "imports launch"),
        (
            "ir/op.rs",
            "use crate::__private::syntax::Expr;",
            "imports lang",
        ),
        ("launch/plan.rs", "use crate::prelude::*;", "imports ops"),
        (
            "launch/plan.rs",
            "fn f() { crate::tune!() }",
            "imports tune",
        ),
        ("element/mod.rs", "crate::dims!(Batch);", "imports shape"),
        ("gpu/mod.rs", "use crate::cpu::Cpu;", "imports cpu"),
        (
            "dynamic/mod.rs",
            "use crate::interop::Lent;",
            "imports interop",
        ),
        (
            "device/mod.rs",
            "fn f(buffer: &::wgpu::Buffer) {}",
            "names wgpu",
        ),
        (
            "device/mod.rs",
            "use crate::gpu::wgpu as backend;",
            "names wgpu",
        ),
    ];
    for (file, text, expected) in cases {
        assert_eq!(
            Vec::from_iter(layers.violations(file, text)),
            [format!("{file}:1 {expected}")],
            "{text}"
        );
    }
    assert!(
        layers
            .violations("ir/op.rs", "use crate as root;")
            .contains("ir/op.rs:1 imports ops")
    );
}

#[test]
fn what_is_allowed_passes() {
    let layers = Layers::new();
    let cases = [
        (
            "ir/op.rs",
            "use {super::Stmt, crate::{Dim, error::Result}}; pub(crate) struct Device;",
        ),
        (
            "ir/op.rs",
            "/** [`crate::Device`] */ const NAME: &str = \"wgpu\"; // crate::ops",
        ),
        ("ir/mod.rs", "mod tests { use super::*; }"),
        ("interop/mod.rs", "use {crate::Tensor, wgpu::Buffer};"),
    ];
    for (file, text) in cases {
        assert_eq!(layers.violations(file, text), BTreeSet::new(), "{text}");
    }
}
