//! Imports go in the direction that `docs/architecture.md` gives, and back ends stay behind their trait.

use std::collections::{BTreeSet, HashMap};

use crate::paths::{Mention, mentions};
use crate::{files_under, read};

const SOURCE: &str = "tensor-core/src";
const MAY_NAME_WGPU: [&str; 2] = ["backend/wgpu", "interop"];
/// Besides `interop`, only this file may name a back end from outside.
const OPENER: &str = "device/builder.rs";
/// `is_cpu` is there for users: these files pass it on from a back end, and no other may ask.
const MAY_NAME_IS_CPU: [&str; 2] = ["backend/mod.rs", "device/mod.rs"];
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

/// A file's top-level module, or its back end, as in `backend/wgpu`.
fn layer_of(file: &str) -> String {
    match *file.split('/').collect::<Vec<_>>() {
        ["backend", folder, _, ..] => format!("backend/{folder}"),
        _ => module_of(file).remove(1),
    }
}

struct Layers {
    /// Each layer's place, from the left.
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

    /// The back ends that a path names, however it gets to `backend`.
    fn back_ends_in<'a>(&'a self, path: &'a [String]) -> impl Iterator<Item = &'a String> {
        let layers = self.places.keys();
        layers.filter(move |layer| {
            let Some(folder) = layer.strip_prefix("backend/") else {
                return false;
            };
            path.windows(2).any(|pair| match [&*pair[0], &*pair[1]] {
                ["backend", next] => next == folder || next == "*",
                // A bare `wgpu` is the crate, which has a rule of its own.
                [first, _] => first == folder && first != "wgpu",
            })
        })
    }

    fn violations(&self, file: &str, text: &str) -> BTreeSet<String> {
        let own = layer_of(file);
        let place = self
            .places
            .get(&own)
            .unwrap_or_else(|| panic!("docs/architecture.md gives `{own}` no place"));
        let mut violations = BTreeSet::new();
        // A bare `$crate`, handed to another macro, imports nothing.
        for Mention { path, line, .. } in mentions(text, &module_of(file))
            .into_iter()
            .filter(|found| found.name != "crate")
        {
            let mut report = |what: String| violations.insert(format!("{file}:{line} {what}"));
            if names_the_wgpu_crate(&path) && !MAY_NAME_WGPU.contains(&own.as_str()) {
                report("names wgpu".into());
            }
            if path.iter().any(|segment| segment == "is_cpu")
                && !own.starts_with("backend/")
                && !MAY_NAME_IS_CPU.contains(&file)
            {
                report("asks which back end it is on".into());
            }
            if file != OPENER && own != "interop" {
                for other in self.back_ends_in(&path).filter(|other| **other != own) {
                    report(format!("names {other}"));
                }
            }
            for other in self.reached_by(&path) {
                if other != own && self.places[&other] <= *place {
                    report(format!("imports {other}"));
                }
            }
        }
        violations
    }
}

fn names_the_wgpu_crate(path: &[String]) -> bool {
    (0..path.len()).any(|at| path[at] == "wgpu" && (at == 0 || path[at - 1] != "backend"))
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
        ("ir/mod.rs", "use super::backend;", "imports backend"),
        (
            "ir/optimize/ranges.rs",
            "use super::super::{super::lang::*};",
            "imports lang",
        ),
        (
            "ir/op.rs",
            "mod tests { use self::super::super::super::passes::run; }",
            "imports passes",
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
        (
            "dynamic/mod.rs",
            "use crate::interop::Lent;",
            "imports interop",
        ),
        (
            "backend/wgpu/pool.rs",
            "use crate::device::Storage;",
            "imports device",
        ),
        (
            "passes/mod.rs",
            "use crate::backend::Info;",
            "imports backend",
        ),
        (
            "device/mod.rs",
            "fn f(buffer: &::wgpu::Buffer) {}",
            "names wgpu",
        ),
        ("device/builder.rs", "use wgpu as driver;", "names wgpu"),
        ("backend/mod.rs", "use wgpu::Gpu;", "names wgpu"),
        (
            "backend/interpreter/mod.rs",
            "use wgpu::Buffer;",
            "names wgpu",
        ),
        (
            "device/dispatch.rs",
            "use crate::backend::{Launch, wgpu as gpu};",
            "names backend/wgpu",
        ),
        (
            "launch/plan.rs",
            "use crate::backend; type Cpu = backend::interpreter::Interpreter;",
            "names backend/interpreter",
        ),
        (
            "backend/mod.rs",
            "pub use interpreter::Interpreter;",
            "names backend/interpreter",
        ),
        (
            "backend/launch.rs",
            "use super::wgpu::Gpu;",
            "names backend/wgpu",
        ),
        (
            "backend/wgpu/probe.rs",
            "use super::super::interpreter;",
            "names backend/interpreter",
        ),
        (
            "backend/interpreter/mod.rs",
            "use crate::backend::wgpu::wgsl;",
            "names backend/wgpu",
        ),
        (
            "ops/mod.rs",
            "fn f() -> bool { x.device().is_cpu() }",
            "asks which back end it is on",
        ),
        (
            "device/storage.rs",
            "fn f() -> bool { device.0.info.is_cpu }",
            "asks which back end it is on",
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
    assert!(
        layers
            .violations("device/mod.rs", "use crate::backend::*;")
            .contains("device/mod.rs:1 names backend/wgpu")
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
        ("backend/mod.rs", "pub mod interpreter; pub mod wgpu;"),
        (
            "backend/wgpu/pool.rs",
            "use {super::Gpu, crate::backend::Allocation, wgpu::Buffer};",
        ),
        (
            "device/builder.rs",
            "use crate::backend::{interpreter::Interpreter, wgpu as gpu};",
        ),
    ];
    for (file, text) in cases {
        assert_eq!(layers.violations(file, text), BTreeSet::new(), "{text}");
    }
}

#[test]
#[should_panic = "gives `backend/other` no place"]
fn a_new_back_end_must_be_given_its_place() {
    Layers::new().violations("backend/other/mod.rs", "");
}
