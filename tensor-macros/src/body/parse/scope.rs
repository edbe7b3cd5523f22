//! The variables and labels that are in scope, and what a path refers to.

use syn::ext::IdentExt;
use syn::{ExprPath, Ident, Lifetime};

use super::extents::extent_variable;
use super::{Parser, refuse};
use crate::body::foreign;
use crate::body::tree::{Kind, Label, LabelId, Local, LocalId, Site};
use crate::errors::nearest;
use crate::support::{is_capitalised, name_of};
use quote::ToTokens;

#[derive(Default)]
pub struct Scope {
    /// Every variable so far.
    pub locals: Vec<Local>,
    /// Those in scope, with their names as text, innermost last.
    visible: Vec<(String, LocalId)>,
    /// What can be jumped out of, innermost last.
    targets: Vec<Target>,
    pub labels: LabelId,
}

struct Target {
    id: LabelId,
    name: Option<Lifetime>,
    is_loop: bool,
    is_closure: bool,
}

impl Scope {
    pub fn declare(&mut self, name: &Ident, is_mutable: bool, by_reference: bool) -> LocalId {
        let id = self.locals.len();
        self.visible.push((name_of(name), id));
        self.locals.push(Local {
            name: name.clone(),
            is_mutable,
            by_reference,
            is_field: false,
            tensor: None,
        });
        id
    }

    /// The variables in scope that are spelt `name`, innermost last.
    fn namesakes(&self, name: &Ident) -> Vec<LocalId> {
        let name = name.unraw().to_string();
        let found = self.visible.iter().filter(|local| local.0 == name);
        found.map(|local| local.1).collect()
    }

    pub fn has(&self, name: &Ident) -> bool {
        !self.namesakes(name).is_empty()
    }

    /// Where `break` goes, with this label or without one.
    pub fn target(&self, name: Option<&Lifetime>) -> Option<LabelId> {
        let is_meant = |target: &&Target| {
            name.map_or(target.is_loop, |name| target.name.as_ref() == Some(name))
        };
        let mut reachable = self
            .targets
            .iter()
            .rev()
            .take_while(|target| !target.is_closure);
        reachable.find(is_meant).map(|target| target.id)
    }

    /// The closure or function that `return` leaves. A relation is in neither.
    pub fn function(&self) -> Option<LabelId> {
        let closure = self.targets.iter().rfind(|target| target.is_closure);
        closure.or(self.targets.first()).map(|target| target.id)
    }

    /// The variable from number `first` on that is spelt `name`.
    pub fn declared_since(&self, first: LocalId, name: &Ident) -> Option<LocalId> {
        self.namesakes(name).pop().filter(|&local| local >= first)
    }
}

/// Whether `path` is `Option`'s `None`.
pub fn is_none(path: &syn::Path) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    names.next().is_some_and(|name| name == "None")
        && names.next().is_none_or(|owner| owner == "Option")
}

impl Parser<'_> {
    /// Runs `parse` in a scope of its own.
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.visible.len();
        let result = parse(self);
        self.scope.visible.truncate(outer);
        result
    }

    /// Runs `parse` inside a loop or a block that can be left.
    pub(super) fn labelled<T>(
        &mut self,
        written: Option<&syn::Label>,
        is_loop: bool,
        parse: impl FnOnce(&mut Self) -> T,
    ) -> (Label, T) {
        let id = self.scope.labels;
        self.scope.labels += 1;
        let name = written.map(|label| label.name.clone());
        self.scope.targets.push(Target {
            id,
            name,
            is_loop,
            is_closure: false,
        });
        let result = self.scoped(parse);
        self.scope.targets.pop();
        (
            Label {
                id,
                written: written.cloned(),
            },
            result,
        )
    }

    /// Runs `parse` inside a closure.
    pub(super) fn enclosed<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> (LabelId, T) {
        let (label, result) = self.labelled(None, false, |this| {
            if let Some(target) = this.scope.targets.last_mut() {
                target.is_closure = true;
            }
            parse(this)
        });
        (label.id, result)
    }

    pub(super) fn path(&mut self, path: &ExprPath) -> syn::Result<Kind> {
        let names = Vec::from_iter(path.path.segments.iter().map(|segment| &segment.ident));
        if is_none(&path.path) {
            let written = self.node(
                Site::of(path),
                Kind::Constant(Box::new(path.clone().into())),
            );
            return Ok(Kind::Variant("None".to_owned(), Box::new(written)));
        }
        let is_dimension = |name| self.header.dimension(name).is_some();
        let constant = || Ok(Kind::Constant(Box::new(path.clone().into())));
        match names[..] {
            _ if path.qself.is_some() => constant(),
            [name] if self.scope.has(name) => {
                Ok(Kind::Local(name.clone(), self.scope.namesakes(name)))
            }
            [name] if is_dimension(name) => Ok(Kind::Extent(name.clone())),
            [name, item] if item == "EXTENT" && is_dimension(name) => {
                Ok(Kind::Extent(name.clone()))
            }
            [name] if self.extents.contains(name) => {
                self.path(&syn::parse2(extent_variable(name).into_token_stream())?)
            }
            [name] if !is_capitalised(name) => refuse(name, self.unknown_variable(name)),
            _ => constant(),
        }
    }

    /// Whether `name` is no variable, and hardly meant as one. A short name is near any other.
    pub(super) fn may_be_function(&self, name: &Ident) -> bool {
        let text = name_of(name);
        let visible = self.scope.visible.iter().map(|local| local.0.as_str());
        !self.scope.has(name)
            && self.header.dimension(name).is_none()
            && foreign::advice(&text).is_none()
            && (text.len() < 3 || nearest(&text, visible).is_none())
    }

    fn unknown_variable(&self, name: &Ident) -> String {
        let text = name_of(name);
        let visible = self.scope.visible.iter().map(|local| local.0.as_str());
        let hint = match (foreign::advice(&text), nearest(&text, visible)) {
            (Some(advice), _) => advice.to_owned(),
            (None, Some(near)) => format!("did you mean `{near}`?"),
            (None, None) => {
                "it sees only its parameters, its variables and `const` items, and a function is passed as a closure".to_owned()
            }
        };
        format!(
            "cannot find variable `{name}` in `{}`; {hint}",
            self.header.name
        )
    }
}
