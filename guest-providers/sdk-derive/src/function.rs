//! `#[function]`. It adds a type of the function's own name, which `provider!` lists.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, FnArg, ItemFn, LitStr, Pat, Result, ReturnType, Type};

use crate::attributes::{checked_name, description, hyphenated};

pub(crate) fn expand(options: TokenStream, mut item: ItemFn) -> Result<TokenStream> {
    let (mut name, mut variadic) = (hyphenated(&item.sig.ident), false);
    let read = syn::meta::parser(|option| {
        if option.path.is_ident("rename") {
            name = option.value()?.parse::<LitStr>()?.value();
        } else if option.path.is_ident("variadic") {
            variadic = true;
        } else {
            return Err(option.error("a function takes only `rename` and `variadic`"));
        }
        Ok(())
    });
    read.parse2(options)?;
    let name = checked_name(name, &item.sig.ident)?;
    let signature = &mut item.sig;
    if signature.asyncness.is_some() || !signature.generics.params.is_empty() {
        return Err(Error::new_spanned(signature, "a function cannot be generic or async"));
    }
    let ReturnType::Type(_, returns) = signature.output.clone() else {
        return Err(Error::new_spanned(signature, "a function is pure, so it must return a value"));
    };
    if variadic && signature.inputs.is_empty() {
        return Err(Error::new_spanned(signature, "a variadic function ends with a `Vec`"));
    }

    let count = signature.inputs.len();
    let parameters = signature.inputs.iter_mut().zip(1..);
    let parameters = parameters.map(|(input, place)| parameter(input, variadic && place == count));
    let (declarations, arguments): (Vec<_>, Vec<_>) = parameters.collect::<Result<_>>()?;
    let (vis, ident, description) = (&item.vis, &item.sig.ident, description(&item.attrs));
    let returned = quote_spanned!(returns.span()=> <#returns as ::gabion_sdk::__private::Returned>);
    Ok(quote! {
        #item

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #vis enum #ident {}

        impl ::gabion_sdk::__private::Function for #ident {
            const NAME: &'static str = #name;
            const DESCRIPTION: &'static str = #description;
            const VARIADIC: bool = #variadic;

            fn parameters() -> ::std::vec::Vec<::gabion_sdk::__private::Declaration> {
                ::std::vec![#(#declarations),*]
            }

            fn returns() -> ::std::string::String {
                #returned::returned_type()
            }

            fn call(
                __arguments: &mut ::gabion_sdk::__private::Arguments,
            ) -> ::gabion_sdk::Result<::gabion_sdk::__private::Value> {
                #returned::reply(#ident(#(#arguments),*))
            }
        }
    })
}

/// The parameter's declaration, and the expression that supplies it.
fn parameter(input: &mut FnArg, repeats: bool) -> Result<(TokenStream, TokenStream)> {
    let FnArg::Typed(input) = input else {
        return Err(Error::new_spanned(input, "a function cannot take `self`"));
    };
    let Pat::Ident(pattern) = &*input.pat else {
        return Err(Error::new_spanned(&input.pat, "a parameter needs a plain name"));
    };
    let name = checked_name(hyphenated(&pattern.ident), &pattern.ident)?;
    let description = description(&input.attrs);
    // Rust itself allows no doc comment on a parameter.
    input.attrs.retain(|attribute| !attribute.path().is_ident("doc"));
    let (borrow, ty) = match &*input.ty {
        Type::Reference(reference) => {
            let borrowed = &reference.elem;
            (quote!(&), quote!(<#borrowed as ::std::borrow::ToOwned>::Owned))
        }
        owned => (quote!(), quote!(#owned)),
    };
    let (ty, take) = match repeats {
        true => (quote!(<#ty as ::core::iter::IntoIterator>::Item), quote!(rest)),
        false => (ty, quote!(one)),
    };
    let at = input.ty.span();
    Ok((
        quote_spanned!(at=> ::gabion_sdk::__private::Declaration::new::<#ty>(#name, #description)),
        quote!(#borrow __arguments.#take::<#ty>(#name)?),
    ))
}
