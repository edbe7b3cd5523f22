//! Builds a launcher's `where` clause as a chain of checks, each with its own trait and message.
//!
//! A check's last parameter is a gate, which its impl sets to `Pass`. The next check is stated only
//! once that gate is known, so one mistake gives one error. A failed check leaves its gate unknown,
//! which also keeps rustc from suggesting the check as a `where` clause.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;

use crate::support::{Core, lexed};

/// What a failed check says. `{Name}` stands for one of the trait's parameters.
#[derive(Default)]
pub struct Message {
    headline: String,
    label: String,
    notes: Vec<String>,
}

impl Message {
    pub fn new(headline: String, label: impl Into<String>) -> Self {
        Self {
            headline,
            label: label.into(),
            notes: Vec::new(),
        }
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// Text that `on_unimplemented` must not take for a placeholder.
pub fn verbatim(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// The argument that a check is about, and its place in the kernel's signature.
#[derive(Clone)]
pub struct Subject {
    pub ty: TokenStream,
    pub span: Span,
    pub name: String,
}

impl Subject {
    pub fn at(&self, span: Span) -> Self {
        Self {
            span,
            ..self.clone()
        }
    }
}

/// The path of a check's trait.
pub struct Check(TokenStream);

impl ToTokens for Check {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

pub struct Chain<'a> {
    core: &'a Core,
    /// Holds the traits. The impls stay outside it, where the user's names are in scope.
    pub module: Ident,
    pub traits: TokenStream,
    pub impls: TokenStream,
    /// The launcher's hidden generic parameters.
    pub generics: Vec<TokenStream>,
    pub predicates: Vec<TokenStream>,
    gate: TokenStream,
    names: Vec<String>,
}

impl<'a> Chain<'a> {
    pub fn new(core: &'a Core, kernel: &Ident) -> Self {
        Self {
            core,
            module: format_ident!("__{}", kernel, span = Span::call_site()),
            traits: TokenStream::new(),
            impls: TokenStream::new(),
            generics: Vec::new(),
            predicates: Vec::new(),
            gate: quote!(#core::Pass),
            names: Vec::new(),
        }
    }

    /// A new hidden type parameter.
    pub fn fresh(&mut self) -> TokenStream {
        let name = format_ident!("__T{}", self.generics.len()).into_token_stream();
        self.generics.push(name.clone());
        name
    }

    /// A new hidden const parameter.
    pub fn fresh_size(&mut self) -> TokenStream {
        let name = format_ident!("__N{}", self.generics.len());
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
    ) -> Check {
        let stem: String = subject
            .name
            .chars()
            .filter(|character| character.is_ascii_alphanumeric() || *character == '_')
            .collect();
        // rustc would mention a namesake from another kernel.
        let mut name = format!("{}_{stem}_{what}", &self.module.to_string()[2..]);
        while self.names.contains(&name) {
            name.push('_');
        }
        let (module, ident) = (&self.module, Ident::new(&name, Span::call_site()));
        self.names.push(name);
        let Message {
            headline,
            label,
            notes,
        } = message;
        quote! {
            #[diagnostic::on_unimplemented(message = #headline, label = #label #(, note = #notes)*)]
            pub trait #ident<#params, __Gate> { #members }
        }
        .to_tokens(&mut self.traits);
        Check(quote!(#module::#ident))
    }

    /// Makes `check<arguments>` pass. `rest` is the impl's `where` clause and body.
    pub fn accept(
        &mut self,
        check: &Check,
        params: TokenStream,
        arguments: TokenStream,
        rest: TokenStream,
    ) {
        self.implement(check, params, arguments, quote!(Pass), rest);
    }

    /// Adds an impl that never applies. rustc takes a lone impl on trust: it would infer from it, and
    /// open the gate without looking at its bounds.
    pub fn decoy(
        &mut self,
        check: &Check,
        params: TokenStream,
        arguments: TokenStream,
        rest: TokenStream,
    ) {
        self.implement(check, params, arguments, quote!(Never), rest);
    }

    fn implement(
        &mut self,
        check: &Check,
        params: TokenStream,
        arguments: TokenStream,
        gate: TokenStream,
        rest: TokenStream,
    ) {
        let core = self.core;
        quote! {
            #[diagnostic::do_not_recommend]
            impl<#params> #check<#arguments, #core::#gate> for #core::Check #rest
        }
        .to_tokens(&mut self.impls);
    }

    /// Requires `check<arguments>`, with the associated types in `bindings`. Gives the path to its items.
    pub fn require(
        &mut self,
        subject: &Subject,
        check: &Check,
        arguments: TokenStream,
        bindings: TokenStream,
    ) -> TokenStream {
        let next = self.fresh();
        let (core, ty) = (self.core.at(subject.span), &subject.ty);
        let gate = std::mem::replace(&mut self.gate, next.clone());
        let bound = respan(quote!(#check<#arguments, #next, #bindings>), subject.span);
        self.predicates
            .push(quote_spanned!(subject.span=> #ty: #core::After<#gate, It: #bound>));
        quote!(<<#ty as #core::After<#gate>>::It as #check<#arguments, #next>>)
    }

    /// Requires that `found` is `expected`. The message can also name `{Context}`.
    pub fn same(
        &mut self,
        subject: &Subject,
        what: &str,
        [found, expected, context]: [&TokenStream; 3],
        message: Message,
    ) {
        let core = self.core;
        let check = self.declare(
            subject,
            what,
            quote!(Found, Expected, Context),
            quote!(),
            message,
        );
        // Most of a kernel's impls are these.
        let path = &check.0;
        lexed(&format!(
            "#[diagnostic::do_not_recommend]
            impl<__T, __C> {path}<__T, __T, __C, {core}::Pass> for {core}::Check {{}}
            #[diagnostic::do_not_recommend]
            impl<__C> {path}<{core}::Never, {core}::Pass, __C, {core}::Never> for {core}::Check {{}}"
        ))
.to_tokens(&mut self.impls);
        self.require(
            subject,
            &check,
            quote!(#found, #expected, #context),
            quote!(),
        );
    }

    /// Requires that `found` implements `bound`.
    pub fn bounded(
        &mut self,
        subject: &Subject,
        what: &str,
        found: &TokenStream,
        bound: TokenStream,
        message: Message,
    ) {
        let core = self.core;
        let check = self.declare(subject, what, quote!(Found), quote!(), message);
        self.accept(&check, quote!(__T: #bound), quote!(__T), quote!({}));
        self.decoy(
            &check,
            quote!(__T: #core::Impossible),
            quote!(__T),
            quote!({}),
        );
        self.require(subject, &check, found.clone(), quote!());
    }

    /// Requires `bound` of `Self`, after every check. Gives the type to call it through.
    pub fn finally(&mut self, bound: TokenStream, span: Span) -> TokenStream {
        let (core, gate) = (self.core.at(span), &self.gate);
        let bound = respan(bound, span);
        self.predicates
            .push(quote_spanned!(span=> Self: #core::After<#gate, Same: #bound>));
        quote!(<Self as #core::After<#gate>>::Same)
    }
}

/// Moves tokens to `span`, so that rustc's note shows the user's signature.
pub fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    moved.collect()
}
