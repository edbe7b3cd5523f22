//! The functions that a shader calls. Each is written when it is first needed.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::mends::mend;
use super::names::Names;
use super::{Dialect, Writer};
use crate::passes::maths::{self, Defined, Routine};

#[derive(Default)]
pub struct Routines {
    /// `None` for an operation that has no definition.
    names: RefCell<FxHashMap<Defined, Option<String>>>,
    sources: RefCell<BTreeMap<String, String>>,
    needs_mends: bool,
}

impl Routines {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            needs_mends: dialect.needs_mends,
            ..Self::default()
        }
    }

    /// The name of the function that stands in for the built-in `operation`, if one must.
    pub fn mended(&self, operation: Defined) -> Option<&'static str> {
        let (name, source) = mend(operation).filter(|_| self.needs_mends)?;
        self.sources
            .borrow_mut()
            .entry(name.into())
            .or_insert_with(|| format!("\nfn {name}{source}"));
        Some(name)
    }

    /// The name of the function for `operation`, if it has a definition.
    pub fn name(&self, operation: Defined) -> Option<String> {
        if let Some(known) = self.names.borrow().get(&operation) {
            return known.clone();
        }
        let name = maths::definition(operation).map(|routine| self.write(&routine));
        self.names.borrow_mut().insert(operation, name.clone());
        name
    }

    fn write(&self, Routine { program, result }: &Routine) -> String {
        let name = format!("rs_{}", program.name);
        let mut names = Names::default();
        let params = Vec::from_iter(program.params.iter().map(|param| names.unique(&param.name)));
        let typed = Vec::from_iter(
            params
                .iter()
                .zip(&program.params)
                .map(|(name, param)| format!("{name}: {}", param.ty)),
        );
        let mut writer = Writer::new(program, Dialect::default(), self, params, names);
        writer.block(&program.body);
        writer.line(format!("return {};", writer.text(*result)));
        let source = format!(
            "\nfn {name}({}) -> {} {{\n{}}}",
            typed.join(", "),
            program[*result].ty,
            writer.body
        );
        self.sources.borrow_mut().insert(name.clone(), source);
        name
    }

    /// A `u32` that the shader compiler can't evaluate, and so won't refuse what is made of it.
    pub fn opaque(&self, word: &str) -> String {
        let source = "\nfn rs_opaque(word: u32) -> u32 {\n    return word;\n}";
        self.sources
            .borrow_mut()
            .entry("rs_opaque".into())
            .or_insert_with(|| source.into());
        format!("rs_opaque({word})")
    }

    pub fn sources(&self) -> Vec<String> {
        self.sources.borrow().values().cloned().collect()
    }
}
