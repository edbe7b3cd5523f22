//! Finds helpers that call each other.
//!
//! rustc rejects such a cycle too, but with pages about recursive opaque types. A macro sees only
//! its own item, and the error belongs at the first helper, which is expanded before the others. So
//! for free functions this reads their file. Nothing else in the macros reads a source file.
//!
//! The file only ever adds an error, and only where it has this very function, in one scope, in a
//! cycle. Whatever it misses, such as helpers from `macro_rules!` or other modules, rustc still
//! rejects. Each compilation reads it afresh; an editor sees the siblings as they were last saved.

use std::cell::RefCell;

use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Ident, Item, Stmt};

use crate::support::{bare, name_of};

/// A helper, and the names of the siblings that it may call.
#[derive(Clone, PartialEq)]
pub struct Caller {
    name: String,
    callees: Vec<String>,
}

impl Caller {
    /// A method reaches its siblings through `self` or `Self`, and a free function by their bare names.
    pub fn new(name: &Ident, body: &Block, is_method: bool) -> Self {
        let mut finder = Callees {
            is_method,
            names: Vec::new(),
            has_items: false,
        };
        finder.visit_block(body);
        // An item in the body may hide a sibling.
        Self {
            name: name_of(name),
            callees: if finder.has_items {
                Vec::new()
            } else {
                finder.names
            },
        }
    }

    /// The callees that lead back here. Only the first helper of a cycle finds it, so it is reported once.
    pub fn cycles_among(&self, siblings: &[Self]) -> Vec<String> {
        let later: Vec<_> = siblings
            .iter()
            .skip_while(|sibling| *sibling != self)
            .skip(1)
            .collect();
        let leads_back = |callee: &&String| {
            let (mut pending, mut unseen) = (vec![*callee], later.clone());
            while let Some(name) = pending.pop() {
                if *name == self.name {
                    return true;
                }
                pending.extend(
                    unseen
                        .extract_if(.., |caller| caller.name == *name)
                        .flat_map(|caller| &caller.callees),
                );
            }
            false
        };
        self.callees.iter().filter(leads_back).cloned().collect()
    }

    /// As [`Self::cycles_among`], for the free functions beside `name` in its file.
    pub fn cycles_in_file(&self, name: &Ident) -> Vec<String> {
        thread_local! {
            /// The text of the last file, and its scopes.
            static PARSED: RefCell<(String, Scopes)> = RefCell::default();
        }
        let path = name
            .span()
            .unwrap()
            .local_file()
            .filter(|_| !self.callees.is_empty());
        let text = path
            .and_then(|path| std::fs::read_to_string(path).ok())
            .unwrap_or_default();
        if !self
            .callees
            .iter()
            .any(|callee| text.contains(&format!("fn {callee}")))
        {
            return Vec::new();
        }
        PARSED.with_borrow_mut(|(parsed, scopes)| {
            if *parsed != text {
                *scopes = Scopes::default();
                syn::parse_file(&text)
                    .iter()
                    .for_each(|file| scopes.visit_file(file));
                *parsed = text;
            }
            let mut homes = scopes.0.iter().filter(|scope| scope.contains(self));
            // With a look-alike in another scope, there is no telling which one this is.
            homes
                .next()
                .filter(|_| homes.next().is_none())
                .map(|scope| self.cycles_among(scope))
                .unwrap_or_default()
        })
    }
}

struct Callees {
    is_method: bool,
    names: Vec<String>,
    has_items: bool,
}

impl Visit<'_> for Callees {
    fn visit_item(&mut self, item: &Item) {
        self.has_items |= !matches!(item, Item::Const(_));
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let Expr::Path(syn::ExprPath {
            qself: None, path, ..
        }) = bare(&call.func)
        {
            match (
                &path
                    .segments
                    .iter()
                    .map(|segment| &segment.ident)
                    .collect::<Vec<_>>()[..],
                self.is_method,
            ) {
                ([name], false) => self.names.push(name_of(name)),
                ([owner, name], true) if *owner == "Self" => self.names.push(name_of(name)),
                _ => {}
            }
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident("self")) {
            self.names.push(name_of(&call.method));
        }
        visit::visit_expr_method_call(self, call);
    }
}

/// The free helpers of each module and block of a file.
#[derive(Default)]
struct Scopes(Vec<Vec<Caller>>);

impl Scopes {
    fn add<'a>(&mut self, items: impl IntoIterator<Item = &'a Item>) {
        let has = |attributes: &[Attribute], name: &str| {
            attributes.iter().any(|attribute| {
                attribute
                    .path()
                    .segments
                    .last()
                    .is_some_and(|last| last.ident == name)
            })
        };
        let helpers = items.into_iter().filter_map(|item| match item {
            Item::Fn(function)
                if has(&function.attrs, "device_fn") && !has(&function.attrs, "cfg") =>
            {
                Some(Caller::new(&function.sig.ident, &function.block, false))
            }
            _ => None,
        });
        self.0
            .extend(Some(Vec::from_iter(helpers)).filter(|helpers| !helpers.is_empty()));
    }
}

impl Visit<'_> for Scopes {
    fn visit_file(&mut self, file: &syn::File) {
        self.add(&file.items);
        visit::visit_file(self, file);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.add(module.content.iter().flat_map(|content| &content.1));
        visit::visit_item_mod(self, module);
    }

    fn visit_block(&mut self, block: &Block) {
        self.add(block.stmts.iter().filter_map(|stmt| {
            if let Stmt::Item(item) = stmt {
                Some(item)
            } else {
                None
            }
        }));
        visit::visit_block(self, block);
    }
}
