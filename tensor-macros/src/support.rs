//! Small questions about tokens, and the path to `tensor-core`.

use std::cell::RefCell;
use std::fmt;

use proc_macro_crate::FoundCrate;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, FnArg, GenericArgument, PathArguments, Type};

/// The hidden module that generated code goes through.
#[derive(Clone)]
pub struct Core {
    name: String,
    path: TokenStream,
}

impl Core {
    /// Finds the dependency under whatever name the user's manifest gives it.
    pub fn find() -> Self {
        thread_local! {
            static FOUND: RefCell<Option<(Option<std::ffi::OsString>, String)>> = const { RefCell::new(None) };
        }
        // An editor expands many crates in one process.
        let manifest = std::env::var_os("CARGO_MANIFEST_DIR");
        FOUND.with_borrow_mut(|found| {
            found.take_if(|found| found.0 != manifest);
            let lookup = || match proc_macro_crate::crate_name("tensor-core") {
                Ok(FoundCrate::Name(name)) => name,
                Ok(FoundCrate::Itself) | Err(_) => "tensor_core".to_owned(),
            };
            let name = found.get_or_insert_with(|| (manifest, lookup())).1.clone();
            let path = lexed(&format!("::{name}::__private"));
            Self { name, path }
        })
    }

    /// The path, placed so that errors about it point to `span`.
    pub fn at(&self, span: Span) -> TokenStream {
        let name = Ident::new(&self.name, span);
        quote_spanned!(span=> ::#name::__private)
    }
}

impl fmt::Display for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "::{}::__private", self.name)
    }
}

impl ToTokens for Core {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.path.to_tokens(tokens);
    }
}

pub fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub fn is_capitalised(ident: &Ident) -> bool {
    name_of(ident)
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

/// The line of `span` in its file.
pub fn line_of(span: Span) -> u32 {
    span.unwrap().line() as u32
}

/// Tokens as a person would write them.
pub fn spell(tokens: impl ToTokens) -> String {
    spell_tokens(&tokens)
}

// The functions that take `dyn ToTokens` are compiled once, and not for each type of tokens.
fn spell_tokens(tokens: &dyn ToTokens) -> String {
    let mut text = tokens.to_token_stream().to_string().replace('\n', " ");
    for (from, to) in [
        (" :: ", "::"),
        (" ,", ","),
        (" . ", "."),
        ("& ", "&"),
        ("&&", "&& "),
        ("# [", "#["),
    ] {
        text = text.replace(from, to);
    }
    let is_indexed = |before: &str| {
        before.ends_with(|last: char| last.is_alphanumeric() || "_)]".contains(last))
            && !before.ends_with("mut")
    };
    let mut pieces = text.split(" [");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |before, piece| {
        format!(
            "{before}{}[{piece}",
            if is_indexed(&before) { "" } else { " " }
        )
    })
}

/// A type, as a person would write it.
pub fn spell_type(tokens: impl ToTokens) -> String {
    spell(tokens)
        .replace(" < ", "<")
        .replace("::< ", "::<")
        .replace(" >", ">")
        .replace(" : ", ": ")
}

/// Whether any identifier in `tokens` satisfies `test`.
pub fn mentions(tokens: impl ToTokens, test: &dyn Fn(&Ident) -> bool) -> bool {
    any_name(&tokens, &mut |name| test(&name))
}

/// Every identifier in `tokens`.
pub fn names_in(tokens: impl ToTokens) -> Vec<Ident> {
    let mut names = Vec::new();
    any_name(&tokens, &mut |name| {
        names.push(name);
        false
    });
    names
}

fn any_name(tokens: &dyn ToTokens, test: &mut dyn FnMut(Ident) -> bool) -> bool {
    tokens
        .to_token_stream()
        .into_iter()
        .any(|token| match token {
            TokenTree::Ident(ident) => test(ident),
            TokenTree::Group(group) => any_name(&group.stream(), test),
            _ => false,
        })
}

/// Replaces each `Self` with `ty`, bracketed where a path goes on from it.
pub fn replace_self(tokens: TokenStream, ty: &TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let mut replaced = TokenStream::new();
    while let Some(token) = tokens.next() {
        let continues = matches!(tokens.peek(), Some(TokenTree::Punct(punct)) if punct.as_char() == ':' && punct.spacing() == proc_macro2::Spacing::Joint);
        replaced.extend(match token {
            TokenTree::Ident(ident) if ident == "Self" && continues => {
                quote_spanned!(ident.span()=> <#ty>)
            }
            TokenTree::Ident(ident) if ident == "Self" => ty.clone(),
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), replace_self(group.stream(), ty));
                inner.set_span(group.span());
                inner.into_token_stream()
            }
            other => other.into_token_stream(),
        });
    }
    replaced
}

/// A type without the brackets and invisible groups around it.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        _ => ty,
    }
}

/// An expression without the brackets and invisible groups around it.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}

pub fn param_type(input: &FnArg) -> &Type {
    match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(param) => &param.ty,
    }
}

/// The identifier that a type consists of.
pub fn type_ident(ty: &Type) -> Option<&Ident> {
    match bare_type(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The last name in a type's path, and its generic arguments.
pub fn type_parts(ty: &Type) -> Option<(&Ident, Vec<&GenericArgument>)> {
    let Type::Path(path) = bare_type(ty) else {
        return None;
    };
    let segment = path.path.segments.last()?;
    Some((&segment.ident, generic_arguments(&segment.arguments)))
}

pub fn generic_arguments(arguments: &PathArguments) -> Vec<&GenericArgument> {
    match arguments {
        PathArguments::AngleBracketed(list) => list
            .args
            .iter()
            .filter(|arg| !matches!(arg, GenericArgument::Lifetime(_)))
            .collect(),
        _ => Vec::new(),
    }
}

/// A const argument as an expression. A lone name parses as a type.
pub fn const_argument(argument: &GenericArgument) -> Option<Expr> {
    let expr: Expr = syn::parse2(argument.to_token_stream()).ok()?;
    match bare(&expr) {
        Expr::Block(block) => match block.block.stmts.as_slice() {
            [syn::Stmt::Expr(inner, None)] => Some(inner.clone()),
            _ => Some(expr),
        },
        other => Some(other.clone()),
    }
}

/// The value of an integer literal, which may be negated.
pub fn integer(expr: &Expr) -> Option<i64> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Int(int),
            ..
        }) => int.base10_parse().ok(),
        Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Neg(_),
            expr,
            ..
        }) => integer(expr).map(|value| -value),
        _ => None,
    }
}

pub fn is_lint(attribute: &Attribute) -> bool {
    ["allow", "expect", "warn", "deny", "forbid"]
        .iter()
        .any(|name| attribute.path().is_ident(name))
}

/// Nests tuples eight wide, which keeps trait solving shallow.
pub fn balanced_tuple(mut items: Vec<TokenStream>) -> TokenStream {
    while items.len() > 8 {
        items = items.chunks(8).map(|chunk| quote!((#(#chunk,)*))).collect();
    }
    quote!((#(#items,)*))
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(
        || quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

/// Silences the lints that generated code would set off in the user's name.
pub fn quiet() -> TokenStream {
    lexed(
        "#[allow(
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction, non_camel_case_types,
            unused_braces, unused_parens, unused_qualifications, unused_results, trivial_numeric_casts, unreachable_pub,
            private_bounds, private_interfaces, missing_debug_implementations, missing_copy_implementations
        )]",
    )
}

/// The tokens of our own text. Macros are built unoptimised, so rustc's lexer is far quicker than `quote!`.
pub fn lexed(text: &str) -> TokenStream {
    if proc_macro::is_available() {
        // `proc_macro2` would first run a lexer of its own.
        let tokens = text.parse::<proc_macro::TokenStream>();
        return tokens.unwrap_or_default().into();
    }
    text.parse().unwrap_or_default()
}

/// The spans of an expression's first and last tokens. A call that takes its place starts at the
/// one and ends at the other, so that an error about its value underlines the whole of it.
pub fn ends(expr: &dyn ToTokens) -> (Span, Span) {
    let mut spans = expr.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// Whether generated code reports a mistake. It then leaves out uses of the user's variables.
pub fn has_error(tokens: &TokenStream) -> bool {
    mentions(tokens, &|name| name == "compile_error")
}
