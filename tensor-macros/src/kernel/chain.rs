//! Builds a launcher's `where` clause as a chain of checks, each with its own trait and message.
//!
//! A check is stated only once the one before it has passed, so one mistake gives one error.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;

use crate::support::Core;

/// What a failed check says. `{Name}` stands for one of the trait's parameters.
#[derive(Default)]
pub struct Message {
    pub headline: String,
    pub label: String,
    pub note: Option<String>,
}

/// The argument that a check is about, and its place in the kernel's signature.
#[derive(Clone)]
pub struct Subject {
    pub ty: TokenStream,
    pub span: Span,
    pub name: String,
}

pub struct Chain<'a> {
    core: &'a Core,
    /// The traits and their impls.
    pub items: TokenStream,
    /// The launcher's hidden generic parameters.
    pub generics: Vec<TokenStream>,
    pub predicates: Vec<TokenStream>,
    gate: TokenStream,
    names: Vec<String>,
}

pub fn message(headline: String, label: impl Into<String>) -> Message {
    Message { headline, label: label.into(), note: None }
}

/// Text that `on_unimplemented` must not take for a placeholder.
pub fn verbatim(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

impl<'a> Chain<'a> {
    pub fn new(core: &'a Core) -> Self {
        Self {
            core,
            items: TokenStream::new(),
            generics: Vec::new(),
            predicates: Vec::new(),
            gate: quote!(#core::Pass),
            names: Vec::new(),
        }
    }

    /// A new hidden type parameter.
    pub fn fresh(&mut self) -> TokenStream {
        let name = format_ident!("__{}", self.generics.len()).into_token_stream();
        self.generics.push(name.clone());
        name
    }

    /// A new hidden const parameter.
    pub fn fresh_size(&mut self) -> TokenStream {
        let name = format_ident!("__{}", self.generics.len());
        self.generics.push(quote!(const #name: usize));
        name.into_token_stream()
    }

    /// Declares a check's trait.
    pub fn declare(
        &mut self,
        subject: &Subject,
        what: &str,
        params: TokenStream,
        members: TokenStream,
        message: Message,
    ) -> Ident {
        let stem: String =
            subject.name.chars().filter(|character| character.is_alphanumeric() || *character == '_').collect();
        let mut name = format!("{stem}_{what}");
        while self.names.contains(&name) {
            name.push('_');
        }
        let ident = Ident::new(&name, Span::call_site());
        self.names.push(name);
        let Message { headline, label, note } = message;
        let note = note.into_iter();
        self.items.extend(quote! {
            #[diagnostic::on_unimplemented(message = #headline, label = #label #(, note = #note)*)]
            pub trait #ident<#params> { type Ok; #members }
        });
        ident
    }

    /// Implements a check. Hiding the impl keeps rustc from reporting its bounds instead.
    pub fn implement(&mut self, params: TokenStream, check: TokenStream, ok: TokenStream, members: TokenStream) {
        let core = self.core;
        self.items.extend(quote! {
            #[diagnostic::do_not_recommend]
            impl<#params> #check for #core::Check { type Ok = #ok; #members }
        });
    }

    /// Requires `check<arguments>`, with the associated types in `bindings`. Gives the path to its items.
    pub fn require(
        &mut self,
        subject: &Subject,
        check: &Ident,
        arguments: TokenStream,
        bindings: TokenStream,
    ) -> TokenStream {
        let next = self.fresh();
        let (core, ty, gate) =
            (self.core.at(subject.span), &subject.ty, std::mem::replace(&mut self.gate, next.clone()));
        let bound = respan(quote!(#check<#arguments, Ok = #next, #bindings>), subject.span);
        self.predicates.push(quote_spanned!(subject.span=> #ty: #core::After<#gate, It: #bound>));
        quote!(<<#ty as #core::After<#gate>>::It as #check<#arguments>>)
    }

    /// Requires that `found` is `expected`. The message can also name `{Context}`.
    pub fn same(
        &mut self,
        subject: &Subject,
        what: &str,
        [found, expected, context]: [&TokenStream; 3],
        message: Message,
    ) {
        let (core, check) =
            (self.core, self.declare(subject, what, quote!(Found, Expected, Context), quote!(), message));
        self.implement(quote!(__T, __C), quote!(#check<__T, __T, __C>), quote!(#core::Pass), quote!());
        // With a single impl rustc would infer from it, and report a plain mismatch.
        self.implement(quote!(__C), quote!(#check<#core::Never, #core::Pass, __C>), quote!(#core::Never), quote!());
        self.require(subject, &check, quote!(#found, #expected, #context), quote!());
    }

    /// Requires `bound` of `Self`, after every check. Gives the type to call it through.
    pub fn finally(&mut self, bound: TokenStream, span: Span) -> TokenStream {
        let (core, gate) = (self.core.at(span), &self.gate);
        let bound = respan(bound, span);
        self.predicates.push(quote_spanned!(span=> Self: #core::After<#gate, Same: #bound>));
        quote!(<Self as #core::After<#gate>>::Same)
    }
}

/// Moves tokens to `span`, so that rustc's note shows the user's signature.
fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    moved.collect()
}
