//! The macros of `gabion-sdk`, which documents them. Depend on that crate, not on this one.
//!
//! The macros only read attributes and refuse misuse. What they generate calls into the SDK, where
//! the logic and its tests are.

mod attributes;
mod choice;
mod duration;
mod field;
mod function;
mod shape;

use proc_macro::TokenStream;
use syn::{Data, DeriveInput, Error, Result};

#[proc_macro_derive(Shape, attributes(gabion))]
pub fn derive_shape(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(derive).unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| function::expand(options.into(), item));
    expanded.unwrap_or_else(Error::into_compile_error).into()
}

fn derive(item: DeriveInput) -> Result<proc_macro2::TokenStream> {
    if !item.generics.params.is_empty() {
        let message = "a shape has one schema, so it cannot be generic or borrow";
        return Err(Error::new_spanned(&item.generics, message));
    }
    match &item.data {
        Data::Struct(data) => shape::expand(&item, &data.fields),
        Data::Enum(data) => choice::expand(&item, data),
        Data::Union(_) => Err(Error::new_spanned(&item.ident, "a shape is a struct or an enum")),
    }
}

#[cfg(test)]
mod tests;
