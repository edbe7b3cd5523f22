//! Walks over syn's trees.
//!
//! Each `Visit` impl compiles its own copy of syn's two hundred walking functions, which every
//! user's build pays for. So there is one impl of each trait, and it calls a closure.

use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Ident, Item, Macro, Type};

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Attribute(&'a Attribute),
    Block(&'a Block),
    Expr(&'a Expr),
    Ident(&'a Ident),
    Item(&'a Item),
    Macro(&'a Macro),
    Type(&'a Type),
}

pub enum NodeMut<'a> {
    Expr(&'a mut Expr),
    Type(&'a mut Type),
}

/// Where a walk goes from a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Into,
    Over,
}

/// Shows `see` the node `root` and those in it, each before its parts.
pub fn walk<'a>(root: Node<'a>, see: &mut dyn FnMut(Node<'a>) -> Step) {
    let mut walker = Walker(see);
    match root {
        Node::Attribute(attribute) => walker.visit_attribute(attribute),
        Node::Block(block) => walker.visit_block(block),
        Node::Expr(expr) => walker.visit_expr(expr),
        Node::Ident(ident) => walker.visit_ident(ident),
        Node::Item(item) => walker.visit_item(item),
        Node::Macro(call) => walker.visit_macro(call),
        Node::Type(ty) => walker.visit_type(ty),
    }
}

/// Lets `change` rewrite the node `root` and those in it, each after its parts.
pub fn rewrite(root: NodeMut<'_>, change: &mut dyn FnMut(NodeMut<'_>)) {
    let mut rewriter = Rewriter(change);
    match root {
        NodeMut::Expr(expr) => rewriter.visit_expr_mut(expr),
        NodeMut::Type(ty) => rewriter.visit_type_mut(ty),
    }
}

struct Walker<'a, 'see>(&'see mut dyn FnMut(Node<'a>) -> Step);

macro_rules! visits {
    ($($method:ident $node:ident;)*) => {
        impl<'a> Visit<'a> for Walker<'a, '_> {$(
            fn $method(&mut self, node: &'a $node) {
                if (self.0)(Node::$node(node)) == Step::Into {
                    visit::$method(self, node);
                }
            }
        )*}
    };
}
visits! {
    visit_attribute Attribute;
    visit_block Block;
    visit_expr Expr;
    visit_ident Ident;
    visit_item Item;
    visit_macro Macro;
    visit_type Type;
}

struct Rewriter<'change>(&'change mut dyn FnMut(NodeMut<'_>));

impl VisitMut for Rewriter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        (self.0)(NodeMut::Expr(expr));
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        (self.0)(NodeMut::Type(ty));
    }
}
