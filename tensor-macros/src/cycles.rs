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

use syn::{Attribute, Block, Expr, Ident, Item, Stmt};

use crate::support::{bare, name_of};
use crate::walk::{Node, Step, walk};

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
        walk(Node::Block(body), &mut |node| finder.see(node));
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

    pub fn calls(&self, name: &str) -> bool {
        self.callees.iter().any(|callee| callee == name)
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
                if let Ok(file) = syn::parse_file(&text) {
                    scopes.add(&file.items);
                    for item in &file.items {
                        walk(Node::Item(item), &mut |node| scopes.see(node));
                    }
                }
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

impl Callees {
    fn see(&mut self, node: Node<'_>) -> Step {
        match node {
            Node::Item(item) => {
                self.has_items |= !matches!(item, Item::Const(_));
                return Step::Over;
            }
            Node::Expr(Expr::Call(call)) => self.call(bare(&call.func)),
            Node::Expr(Expr::MethodCall(call)) => {
                let on_self =
                    matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
                self.names.extend(on_self.then(|| name_of(&call.method)));
            }
            _ => {}
        }
        Step::Into
    }

    fn call(&mut self, callee: &Expr) {
        let Expr::Path(syn::ExprPath {
            qself: None, path, ..
        }) = callee
        else {
            return;
        };
        let segments = &path.segments;
        match (segments.len(), self.is_method) {
            (1, false) => self.names.push(name_of(&segments[0].ident)),
            (2, true) if segments[0].ident == "Self" => {
                self.names.push(name_of(&segments[1].ident))
            }
            _ => {}
        }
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

    fn see(&mut self, node: Node<'_>) -> Step {
        match node {
            Node::Item(Item::Mod(syn::ItemMod {
                content: Some((_, items)),
                ..
            })) => self.add(items),
            Node::Block(block) => self.add(block.stmts.iter().filter_map(|stmt| match stmt {
                Stmt::Item(item) => Some(item),
                _ => None,
            })),
            _ => {}
        }
        Step::Into
    }
}
