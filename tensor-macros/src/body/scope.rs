//! Variables, and what a path refers to.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident};

use super::flow::Node;
use super::{Evident, Facts, Out, Translator, error, foreign};
use crate::errors::nearest;
use crate::support::{bare, is_capitalised, name_of, spell};
use crate::width;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A shape parameter, which has no elements.
    Shape,
    Read,
    Each,
    Write,
}

/// What the signature says about a tensor or shape parameter.
#[derive(Clone)]
pub struct TensorFacts {
    pub access: Access,
    /// The dimension of each axis, if the shape is a tuple.
    pub dims: Option<Vec<Option<Ident>>>,
    pub shape: String,
    pub marker: Option<&'static str>,
    pub item: Option<Evident>,
}

impl TensorFacts {
    pub fn has_lines(&self) -> bool {
        self.item == Some(Evident::Line)
    }

    pub fn rank(&self) -> Option<usize> {
        self.dims.as_ref().map(Vec::len)
    }
}

/// A value that exists only while a body is lowered, so that a variable can't be given another.
#[derive(Clone, Copy)]
pub(super) enum Settled {
    Reference,
    Range,
}

/// What a pattern is matched against.
#[derive(Default)]
pub(super) struct Source {
    pub facts: Facts,
    pub tensor: Option<TensorFacts>,
    /// Whether the pattern is a test, so that a capitalised name in it is a constant.
    pub can_fail: bool,
}

impl Source {
    pub fn declared(facts: Facts) -> Self {
        Self {
            facts,
            ..Self::default()
        }
    }

    pub fn part(&self, facts: Facts) -> Self {
        Self {
            facts,
            tensor: None,
            can_fail: self.can_fail,
        }
    }

    pub fn tested(facts: &Facts) -> Self {
        Self {
            facts: facts.clone(),
            can_fail: true,
            tensor: None,
        }
    }
}

pub(super) struct Local {
    pub name: Ident,
    pub node: Node,
    pub facts: Facts,
    /// Whether a method call might assign to it.
    pub can_change: bool,
    pub tensor: Option<TensorFacts>,
    /// The call that it is the result of, if that gives a number for each axis.
    pub per_axis: Option<String>,
    pub settled: Option<Settled>,
    pub evident: Option<Evident>,
}

impl Translator<'_> {
    /// Declares a variable, and gives its `syntax::Pattern`.
    pub(super) fn bind(
        &mut self,
        name: &Ident,
        mutable: bool,
        by_reference: bool,
        source: &Source,
    ) -> TokenStream {
        let (local, text, node) = (
            self.locals.len() as u32,
            name_of(name),
            self.flow.node(source.facts.inputs.clone()),
        );
        let known = if mutable || by_reference {
            source.facts.blurred()
        } else {
            source.facts.clone()
        };
        let facts = Facts {
            inputs: vec![node],
            is_dynamic: known.is_dynamic || mutable,
            ..known
        };
        self.visible.push(self.locals.len());
        self.locals.push(Local {
            name: name.clone(),
            node,
            facts,
            can_change: mutable,
            tensor: source.tensor.clone(),
            per_axis: None,
            settled: None,
            evident: None,
        });
        quote!(__s::Pattern::Bind { local: #local, name: #text, mutable: #mutable, by_reference: #by_reference })
    }

    /// Runs `translate` in a scope of its own.
    pub(super) fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.visible.len();
        let result = translate(self);
        self.visible.truncate(outer);
        result
    }

    fn namesakes(&self, name: &Ident) -> Vec<usize> {
        self.visible
            .iter()
            .copied()
            .filter(|&local| self.locals[local].name.unraw() == name.unraw())
            .collect()
    }

    pub(super) fn local(&self, name: &Ident) -> Option<&Local> {
        self.namesakes(name)
            .last()
            .map(|&local| &self.locals[local])
    }

    /// The variable that an expression consists of.
    pub(super) fn variable(&self, expr: &Expr) -> Option<&Local> {
        match bare(expr) {
            Expr::Path(path) => self.local(path.path.get_ident()?),
            _ => None,
        }
    }

    /// The variable that a place is part of.
    pub(super) fn root(&self, place: &Expr) -> Option<&Local> {
        match bare(place) {
            Expr::Field(field) => self.root(&field.base),
            Expr::Index(index) => self.root(&index.expr),
            Expr::Unary(unary) => self.root(&unary.expr),
            other => self.variable(other),
        }
    }

    /// The text of `expr`, if it is a call such as `y.index()` that gives a number for each axis.
    pub(super) fn per_axis_call(&self, expr: &Expr) -> Option<(String, &TensorFacts)> {
        let Expr::MethodCall(syn::ExprMethodCall {
            receiver, method, ..
        }) = bare(expr)
        else {
            return None;
        };
        let local = self.variable(receiver).filter(|_| {
            ["index", "origin", "extents"]
                .iter()
                .any(|name| method == name)
        })?;
        Some((format!("{}.{method}()", local.name), local.tensor.as_ref()?))
    }

    /// The error for computing with `expr`, if it has a number for each axis.
    pub(super) fn reject_per_axis(&self, expr: &Expr) -> Option<Out> {
        let call = self
            .per_axis_call(expr)
            .map(|call| call.0)
            .or_else(|| self.variable(expr)?.per_axis.clone())?;
        Some(error(
            expr,
            format!(
                "this is a tuple with a number for each axis; take it apart, as in `let (i,) = {call};`"
            ),
        ))
    }

    /// What `expr` evidently is, if a variable that holds it can't be reassigned.
    pub(super) fn settled(&self, expr: &Expr) -> Option<Settled> {
        match bare(expr) {
            Expr::Reference(_) => Some(Settled::Reference),
            Expr::Range(_) => Some(Settled::Range),
            Expr::Path(path) => {
                // Under `macro_rules!` it may be any of its namesakes.
                let locals = self
                    .namesakes(path.path.get_ident()?)
                    .into_iter()
                    .map(|local| &self.locals[local]);
                let each = locals.map(|local| {
                    local
                        .settled
                        .or(local.tensor.as_ref().map(|_| Settled::Reference))
                });
                each.collect::<Option<Vec<_>>>()?.pop()
            }
            _ => None,
        }
    }

    /// Records that `place` may be assigned something computed from `inputs`.
    pub(super) fn taint(&mut self, place: &Expr, inputs: &[Node]) {
        if let Some(node) = self
            .root(place)
            .filter(|local| local.tensor.is_none())
            .map(|local| local.node)
        {
            self.flow
                .depend(node, inputs.iter().copied().chain([self.flow.control]));
        }
    }

    pub(super) fn path(&mut self, path: &ExprPath) -> Out {
        let names: Vec<_> = path
            .path
            .segments
            .iter()
            .map(|segment| &segment.ident)
            .collect();
        match names[..] {
            _ if path.qself.is_some() => {}
            [name] if self.local(name).is_some() => return self.read_local(name),
            [name] | [name, _]
                if self
                    .dimensions
                    .iter()
                    .any(|dimension| dimension.name == *name)
                    && names.get(1).is_none_or(|item| *item == "EXTENT") =>
            {
                return self.extent(name);
            }
            [name] if name == "None" => {
                return error(
                    path,
                    "kernels don't support `Option`; use a `bool` beside the value",
                );
            }
            [name] if !is_capitalised(name) => {
                let visible: Vec<_> = self
                    .visible
                    .iter()
                    .map(|&local| name_of(&self.locals[local].name))
                    .collect();
                let hint = match nearest(&name_of(name), visible.iter().map(String::as_str)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => {
                        "it sees only its parameters, its variables and `const` items".to_owned()
                    }
                };
                let hint = foreign::advice(&name_of(name)).unwrap_or(&hint);
                return error(
                    name,
                    format!("cannot find variable `{name}` in `{}`; {hint}", self.name),
                );
            }
            _ => {}
        }
        self.constant(&path.clone().into())
    }

    fn read_local(&mut self, name: &Ident) -> Out {
        let namesakes = self.namesakes(name);
        let (numbers, names): (Vec<_>, Vec<_>) = namesakes
            .iter()
            .map(|&local| (local as u32, &self.locals[local].name))
            .unzip();
        // Under `macro_rules!` two variables can share a spelling, so rustc picks among them.
        let number = match numbers[..] {
            [only] => quote!(#only),
            _ => {
                quote!({ #[allow(warnings)] const __LOCAL: u32 = { #(let #names = #numbers;)* #name }; __LOCAL })
            }
        };
        let facts = self
            .local(name)
            .map(|local| local.facts.clone())
            .unwrap_or_default();
        Out {
            checked: name.to_token_stream(),
            tree: quote!(__s::Expr::Local(#number)),
            facts,
        }
    }

    fn extent(&mut self, name: &Ident) -> Out {
        let (core, text) = (self.core.at(name.span()), name_of(name));
        let facts = Facts {
            is_dynamic: self.is_run_time(name),
            ..Facts::default()
        };
        Out {
            checked: quote_spanned!(name.span()=> #core::unreached::<u32>()),
            tree: quote!(__s::Expr::Dimension(#text)),
            facts,
        }
    }

    /// Whether a dimension's extent is surely unknown until run time.
    pub(super) fn is_run_time(&mut self, name: &Ident) -> bool {
        match self
            .dimensions
            .iter()
            .find(|dimension| dimension.name == *name)
            .map(|dimension| dimension.is_fixed)
        {
            Some(Some(is_fixed)) => !is_fixed,
            Some(None) => {
                self.used_dimensions.push(name.clone());
                false
            }
            None => name == "usize",
        }
    }

    /// Records a host expression whose value the tree needs, and gives its number.
    pub(super) fn capture(&mut self, value: &Expr) -> u32 {
        self.capture_as(value, width::captured(&self.core.at(value.span()), value))
    }

    /// As [`Self::capture`], where `value` gives the value of what the user wrote as `written`.
    pub(super) fn capture_as(&mut self, written: &Expr, value: TokenStream) -> u32 {
        let core = self.core.at(written.span());
        let name = spell(written);
        self.result
            .constants
            .push(quote_spanned!(written.span()=> #core::constant(&(#value), #name)));
        self.result.constants.len() as u32 - 1
    }

    pub(super) fn constant(&mut self, value: &Expr) -> Out {
        let (core, number) = (self.core.at(value.span()), self.capture(value));
        let checked = quote_spanned!(value.span()=> #core::constant_of(#value).get());
        Out {
            checked,
            tree: quote!(__s::Expr::Constant(#number)),
            facts: Facts::default(),
        }
    }
}
