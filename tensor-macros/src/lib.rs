//! The procedural macros of `tensor-core`. Use them through that crate, which documents them.
//!
//! Each macro parses, checks and expands. A mistake is recorded and expansion goes on, so that
//! independent mistakes are all reported and callers add no errors of their own.

mod body;
mod cycles;
mod declare;
mod derive_load;
mod derive_tensors;
mod derive_value;
mod device_fn;
mod errors;
mod generics;
mod intrinsics;
mod item;
mod kernel;
mod source;
mod support;
mod twins;
mod walk;
mod width;

use proc_macro::TokenStream;

#[allow(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into()).into()
}

#[allow(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn device_fn(options: TokenStream, item: TokenStream) -> TokenStream {
    device_fn::expand(options.into(), item.into()).into()
}

#[allow(missing_docs, reason = "documented with the trait")]
#[proc_macro_derive(DeviceValue)]
pub fn derive_device_value(item: TokenStream) -> TokenStream {
    syn::parse(item)
        .and_then(derive_value::expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

#[allow(missing_docs, reason = "documented with the trait")]
#[proc_macro_derive(Load, attributes(load))]
pub fn derive_load(item: TokenStream) -> TokenStream {
    syn::parse(item)
        .map_or_else(syn::Error::into_compile_error, derive_load::expand)
        .into()
}

#[allow(missing_docs, reason = "documented with the trait")]
#[proc_macro_derive(Tensors)]
pub fn derive_tensors(item: TokenStream) -> TokenStream {
    syn::parse(item)
        .and_then(derive_tensors::expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

#[doc(hidden)]
#[proc_macro]
pub fn dimension(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .map_or_else(syn::Error::into_compile_error, declare::dimension)
        .into()
}

#[doc(hidden)]
#[proc_macro]
pub fn role(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .map_or_else(syn::Error::into_compile_error, declare::role)
        .into()
}

#[doc(hidden)]
#[proc_macro]
pub fn with_functions(input: TokenStream) -> TokenStream {
    intrinsics::export::functions(input.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

#[doc(hidden)]
#[proc_macro]
pub fn with_operations(callback: TokenStream) -> TokenStream {
    intrinsics::export::operations(callback.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn with_effects(callback: TokenStream) -> TokenStream {
    intrinsics::export::effects(callback.into()).into()
}
