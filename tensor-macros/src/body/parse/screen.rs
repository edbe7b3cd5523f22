//! Rejects a body whose translation would mean something else.
//!
//! The syntax tree is built before `#[cfg]` is applied. Its constants are evaluated outside the
//! body, so the body's items move to its top, where one from an inner block could hide a namesake.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Attribute, Block, Ident, Item, Stmt, UseTree};

use crate::walk::{Node, Step, walk};

pub fn check(body: &Block) -> syn::Result<()> {
    let mut checker = Checker {
        body,
        result: Ok(()),
    };
    walk(Node::Block(body), &mut |node| checker.see(node));
    checker.result
}

pub fn reject_cfg(attribute: &Attribute) -> syn::Result<()> {
    let message = "kernels support `#[cfg]` only on whole items; inside one, use `if cfg!(..)`, which vanishes too";
    if attribute.path().is_ident("cfg") {
        Err(syn::Error::new_spanned(attribute, message))
    } else {
        Ok(())
    }
}

struct Checker<'a> {
    body: &'a Block,
    /// The first mistake.
    result: syn::Result<()>,
}

impl Checker<'_> {
    fn inner_item(&self, item: &Item, block: &Block) -> syn::Result<()> {
        match item {
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Fn(syn::ItemFn {
                sig: syn::Signature { ident, .. },
                ..
            })
            | Item::Mod(syn::ItemMod { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => self.inner_name(ident, block),
            Item::Use(import) => self.inner_import(&import.tree, block),
            _ => Ok(()),
        }
    }

    fn inner_import(&self, tree: &UseTree, block: &Block) -> syn::Result<()> {
        match tree {
            UseTree::Path(path) => self.inner_import(&path.tree, block),
            UseTree::Group(group) => group
                .items
                .iter()
                .try_for_each(|tree| self.inner_import(tree, block)),
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { rename: ident, .. }) => {
                self.inner_name(ident, block)
            }
            UseTree::Glob(glob) => Err(syn::Error::new_spanned(
                glob,
                "kernels support `use ..::*` only in a function's outermost block; move it there, or list the names",
            )),
        }
    }

    fn inner_name(&self, name: &Ident, block: &Block) -> syn::Result<()> {
        if name == "_" || occurrences(block, name) == occurrences(self.body, name) {
            return Ok(());
        }
        let message = format!(
            "`{name}` also appears outside this block, but in a kernel an item is seen by the whole function; rename it"
        );
        Err(syn::Error::new_spanned(name, message))
    }

    fn see(&mut self, node: Node<'_>) -> Step {
        match node {
            // These two reach rustc as they are written.
            Node::Item(_) | Node::Expr(syn::Expr::Const(_)) => return Step::Over,
            Node::Attribute(attribute) => {
                if self.result.is_ok() {
                    self.result = reject_cfg(attribute);
                }
                return Step::Over;
            }
            Node::Block(block) if !std::ptr::eq(block, self.body) => {
                for stmt in &block.stmts {
                    if let (Stmt::Item(item), Ok(())) = (stmt, &self.result) {
                        self.result = self.inner_item(item, block);
                    }
                }
            }
            _ => {}
        }
        Step::Into
    }
}

fn occurrences(tokens: impl ToTokens, name: &Ident) -> usize {
    let counts = tokens
        .into_token_stream()
        .into_iter()
        .map(|token| match token {
            TokenTree::Ident(ident) => usize::from(ident == *name),
            TokenTree::Group(group) => occurrences(group.stream(), name),
            _ => 0,
        });
    counts.sum()
}
