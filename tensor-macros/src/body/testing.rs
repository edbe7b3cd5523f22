//! Makes trees from text, for the phases' tests.

use proc_macro2::TokenStream;
use syn::{FnArg, ItemFn};

use super::tree::{Call, Expr, Function, Kind};
use super::{Access, Context, Dimension, Header, Marker, Parser, TensorFacts};
use crate::support::Core;

pub fn helper(text: &str) -> Function {
    let item: ItemFn = syn::parse_str(text).unwrap();
    let core = Core::find();
    let header = Header::new(&item.sig.ident, Context::Helper, &[&item.sig.generics]);
    let mut parser = Parser::new(&core, header);
    item.sig
        .inputs
        .iter()
        .for_each(|input| parser.helper_parameter(input));
    parser.finish(&Ok(*item.block), None)
}

/// A kernel with a scalar `n`, an input `x` and a `#[tile]` output `y`, both of shape `(N,)`.
pub fn kernel(body: &str) -> Function {
    let text =
        format!("fn k(n: u32, x: &Tensor<f32, (N,)>, y: &mut Tensor<f32, (N,)>) {{ {body} }}");
    let item: ItemFn = syn::parse_str(&text).unwrap();
    let core = Core::find();
    let mut header = Header::new(&item.sig.ident, Context::TileKernel, &[]);
    header.dimensions.push(Dimension {
        name: syn::parse_quote!(N),
        is_fixed: Some(false),
    });
    let tensor = |access, marker| TensorFacts {
        access,
        marker,
        dims: Some(vec![Some(syn::parse_quote!(N))]),
        shape: "(N,)".to_owned(),
        item: Some(syn::parse_quote!(f32)),
    };
    let tensors = [
        None,
        Some(tensor(Access::Read, None)),
        Some(tensor(Access::Write, Some(Marker::Tile))),
    ];
    let mut parser = Parser::new(&core, header);
    for (input, tensor) in item.sig.inputs.iter().zip(tensors) {
        if let FnArg::Typed(param) = input {
            parser.kernel_parameter(&param.pat, &param.ty, tensor, TokenStream::new());
        }
    }
    parser.finish(&Ok(*item.block), None)
}

/// The messages of the mistakes that parsing found.
pub fn mistakes(function: &Function) -> Vec<String> {
    let mut messages = Vec::new();
    function.body.walk(&mut |expr| {
        if let Kind::Mistake(error) = &expr.kind {
            messages.push(error.to_string());
        }
    });
    messages
}

/// Every call, in the order of evaluation.
pub fn calls(function: &Function) -> Vec<(&Expr, &Call)> {
    let mut calls = Vec::new();
    function.body.walk(&mut |expr| {
        if let Kind::Call(call) = &expr.kind {
            calls.push((expr, &**call));
        }
    });
    calls
}
