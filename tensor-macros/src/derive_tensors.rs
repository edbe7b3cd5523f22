//! `#[derive(Tensors)]`.
//!
//! A kernel that reads the struct sees the struct itself. One that writes it sees a twin, whose
//! tensors are `Each` or `Scatter`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DeriveInput, Fields, GenericParam, Generics, Ident, parse_quote, parse_quote_spanned,
};

use crate::support::{Core, name_of, quiet};

pub fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let core = Core::find();
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => {
            let message = "`Tensors` is for a struct with fields; a value without tensors takes `#[derive(DeviceValue)]`";
            return Err(syn::Error::new_spanned(&input.ident, message));
        }
    };
    let mut parts = Vec::new();
    let mut passes = Vec::new();
    let mut outputs = Vec::new();
    let mut bounds = Vec::<syn::WherePredicate>::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let ty = &field.ty;
        let at_type = core.at(ty.span());
        let as_field = quote_spanned!(ty.span()=> <#ty as #at_type::structs::Field>);
        parts.push(quote!(#as_field::part()));
        passes.push(quote!(#as_field::pass_to(&self.#member, __args);));
        outputs.push(quote_spanned!(ty.span()=> #as_field::Output<__M>));
        // This spares the struct all bounds on its dimensions and roles. The lifetime puts off an
        // error until a kernel takes the struct, where it is then the only one.
        bounds.push(parse_quote_spanned!(ty.span()=> for<'__b> #ty: #at_type::structs::Field));
    }
    input.generics.make_where_clause().predicates.extend(bounds);
    let names = fields.iter().flat_map(|field| &field.ident).map(name_of);
    let part = match fields {
        Fields::Named(_) => quote!(Struct(::std::vec![#((#names, #parts)),*])),
        _ => quote!(Tuple(::std::vec![#(#parts),*])),
    };
    let twin_name = format_ident!("{}Outputs", input.ident);
    let twin = twin(&core, &twin_name, &input.generics, fields, &outputs);
    let own = input.generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(param) => param.lifetime.to_token_stream(),
        GenericParam::Type(param) => param.ident.to_token_stream(),
        GenericParam::Const(param) => param.ident.to_token_stream(),
    });
    let own: Vec<_> = own.collect();
    // rustc would list the library's own structs in the errors about a user's.
    let is_ours = std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "tensor_core");
    let unlisted = is_ours.then(|| quote!(#[diagnostic::do_not_recommend]));
    let name = &input.ident;
    let (generics, arguments, clauses) = input.generics.split_for_impl();
    let quiet = quiet();
    Ok(quote! {
        #quiet
        #[allow(dead_code, missing_docs, unnameable_types)]
        const _: () = {
            #twin

            #unlisted
            impl #generics #core::Tensors for #name #arguments #clauses {
                type Each = #twin_name<#(#own,)* #core::structs::EachField>;
                type Scatter = #twin_name<#(#own,)* #core::structs::ScatterField>;
            }

            #unlisted
            impl #generics #core::structs::Field for #name #arguments #clauses {
                type Output<__M: #core::structs::Writes> = #twin_name<#(#own,)* __M>;

                fn part() -> #core::structs::Part {
                    #core::structs::Part::#part
                }

                fn pass_to<'__a>(&'__a self, __args: &mut #core::structs::Args<'__a>) {
                    #(#passes)*
                }
            }
        };
    })
}

/// Declares the twin. Its last generic is the marker.
fn twin(
    core: &Core,
    name: &Ident,
    generics: &Generics,
    fields: &Fields,
    outputs: &[TokenStream],
) -> TokenStream {
    let mut generics = without_defaults(generics);
    generics
        .params
        .push(parse_quote!(__M: #core::structs::Writes));
    let (declared, arguments, clauses) = generics.split_for_impl();
    let members = fields.iter().zip(outputs).map(|(field, ty)| {
        let syn::Field {
            vis,
            ident,
            colon_token,
            ..
        } = field;
        quote!(#vis #ident #colon_token #ty)
    });
    // The last field keeps the twin `Sized`, even where another is a mistake.
    let definition = match fields {
        Fields::Named(_) => quote!(#clauses { #(#members,)* __last: () }),
        _ => quote!((#(#members,)* ()) #clauses;),
    };
    let params = &generics.params;
    let predicates = clauses.iter().flat_map(|clauses| &clauses.predicates);
    quote! {
        pub struct #name #declared #definition

        #[diagnostic::do_not_recommend]
        impl<#params, __S> #core::structs::OnGrid<__S> for #name #arguments
        where #(#predicates,)* #(#outputs: #core::structs::OnGrid<__S>,)* {}
    }
}

fn without_defaults(generics: &Generics) -> Generics {
    let (declared, _, clauses) = generics.split_for_impl();
    Generics {
        where_clause: clauses.cloned(),
        ..parse_quote!(#declared)
    }
}
