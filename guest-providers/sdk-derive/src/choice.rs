//! `#[derive(Shape)]` on an enum, which is one of a few strings.

use heck::ToKebabCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Error, Fields, LitStr, Result, Variant};

use crate::attributes::each_option;

pub(crate) fn expand(item: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    each_option(&item.attrs, |_, option| Err(option.error("an enum takes no options")))?;
    let ident = &item.ident;
    if data.variants.is_empty() {
        return Err(Error::new_spanned(ident, "an enum needs a variant to choose"));
    }
    let mut names = Vec::new();
    for variant in &data.variants {
        let name = name(variant)?;
        if names.contains(&name) {
            return Err(Error::new_spanned(variant, format!("two variants are called `{name}`")));
        }
        names.push(name);
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    Ok(quote! {
        #[automatically_derived]
        impl ::gabion_sdk::FieldType for #ident {
            const CHOICES: &'static [&'static str] = &[#(#names),*];

            fn type_name() -> ::std::string::String {
                ::std::string::String::from("string")
            }

            fn encode(&self) -> ::gabion_sdk::__private::Value {
                ::gabion_sdk::__private::Value::from(match self { #(Self::#variants => #names),* })
            }

            fn decode(value: ::gabion_sdk::__private::Value) -> ::gabion_sdk::Result<Self> {
                match value.as_str() {
                    #(::core::option::Option::Some(#names) => ::core::result::Result::Ok(Self::#variants),)*
                    _ => ::core::result::Result::Err(::gabion_sdk::__private::no_choice::<Self>()),
                }
            }
        }
    })
}

fn name(variant: &Variant) -> Result<String> {
    if !matches!(variant.fields, Fields::Unit) {
        let message = "a variant is a string and holds no data; \
            use a struct of `Option`s with `#[gabion(exactly_one_of(…))]`";
        return Err(Error::new_spanned(variant, message));
    }
    let mut name = variant.ident.unraw().to_string().to_kebab_case();
    each_option(&variant.attrs, |key, option| {
        if key != "rename" {
            return Err(option.error(format!("a variant has no `{key}`; it takes rename")));
        }
        name = option.value()?.parse::<LitStr>()?.value();
        Ok(())
    })?;
    Ok(name)
}
