//! `#[derive(Shape)]` on a struct.

use heck::ToKebabCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Fields, LitStr, Result, Token};

use crate::attributes::{description, each_option};
use crate::field::Field;

const RULES: [&str; 6] = [
    "exactly_one_of",
    "at_least_one_of",
    "at_most_one_of",
    "required_together",
    "required_with",
    "forbidden_with",
];

pub(crate) fn expand(item: &DeriveInput, fields: &Fields) -> Result<TokenStream> {
    let fields = fields.iter().map(Field::read).collect::<Result<Vec<_>>>()?;
    refuse_twins(&fields)?;
    let Options { lenient, has_predicate, rules } = Options::read(item, &fields)?;

    let ident = &item.ident;
    let (name, description) = (ident.unraw().to_string().to_kebab_case(), description(&item.attrs));
    let names = fields.iter().map(|field| &field.name);
    let idents: Vec<_> = fields.iter().map(|field| field.ident).collect();
    let declarations = fields.iter().map(Field::declaration).collect::<Result<Vec<_>>>()?;
    let takes = fields.iter().map(|field| field.take(lenient)).collect::<Result<Vec<_>>>()?;
    let checks = fields.iter().map(|Field { name, source, .. }| {
        let ty = &source.ty;
        quote!((#name, <#ty as ::gabion_sdk::FieldType>::check))
    });
    let handles = fields.iter().map(handle);
    let nested = fields.iter().map(|field| {
        let ty = &field.source.ty;
        quote_spanned!(ty.span()=> ::core::assert!(
            <#ty as ::gabion_sdk::FieldType>::NESTS,
            "a shape with `require` cannot be a field: put the rule on the outermost struct",
        );)
    });
    let any = |flags: &[&str]| fields.iter().any(|field| flags.iter().any(|flag| field.has(flag)));
    let (for_resource, for_config) = (any(&["replace", "identity", "marker"]), any(&["location"]));

    Ok(quote! {
        #[allow(dead_code)]
        impl #ident { #(#handles)* }

        #[automatically_derived]
        impl ::gabion_sdk::Shape for #ident {
            const SHAPE_NAME: &'static str = #name;
            const SHAPE_DESCRIPTION: &'static str = #description;
            const MARKED_FOR_RESOURCE: bool = #for_resource;
            const MARKED_FOR_CONFIG: bool = #for_config;

            fn declarations() -> ::std::vec::Vec<::gabion_sdk::__private::Declaration> {
                ::std::vec![#(#declarations),*]
            }

            fn rules() -> &'static [::gabion_sdk::__private::Rule] {
                &[#(#rules),*]
            }
        }

        #[automatically_derived]
        impl ::gabion_sdk::FieldType for #ident {
            const NESTS: bool = { #(#nested)* !#has_predicate };

            fn type_name() -> ::std::string::String {
                ::gabion_sdk::__private::object_type::<Self>()
            }

            fn encode(&self) -> ::gabion_sdk::__private::Value {
                ::gabion_sdk::__private::object([
                    #((#names, ::gabion_sdk::FieldType::encode(&self.#idents))),*
                ])
            }

            fn decode(value: ::gabion_sdk::__private::Value) -> ::gabion_sdk::Result<Self> {
                #[allow(unused_mut, unused_variables)]
                let mut object = ::gabion_sdk::__private::Object::new(value)?;
                ::core::result::Result::Ok(Self { #(#idents: #takes),* })
            }

            fn check(value: &::gabion_sdk::__private::Value) -> ::gabion_sdk::Result<()> {
                ::gabion_sdk::__private::check_shape::<Self>(value, &[#(#checks),*])
            }

            fn routes(
                mark: ::gabion_sdk::__private::Mark,
            ) -> ::std::vec::Vec<::gabion_sdk::__private::Route> {
                ::gabion_sdk::__private::routes::<Self>(mark)
            }
        }

        // Evaluating this also refuses a shape that holds itself, whose schema would never end.
        const _: bool = <#ident as ::gabion_sdk::FieldType>::NESTS;
    })
}

/// The constant by which an author names a field.
fn handle(field: &Field) -> TokenStream {
    let (syn::Field { vis, ty, .. }, name) = (field.source, &field.name);
    let constant = format_ident!("{}", field.ident.unraw().to_string().to_uppercase());
    let doc = format!("The field `{name}`.");
    quote! {
        #[doc = #doc]
        #vis const #constant: ::gabion_sdk::Field<Self, #ty> = ::gabion_sdk::__private::field(#name);
    }
}

fn refuse_twins(fields: &[Field]) -> Result<()> {
    for (index, field) in fields.iter().enumerate() {
        let earlier = &fields[..index];
        if earlier.iter().any(|other| other.name == field.name) {
            let message = format!("two fields are called `{}`", field.name);
            return Err(Error::new_spanned(field.ident, message));
        }
        for flag in ["marker", "file"].into_iter().filter(|flag| field.has(flag)) {
            if earlier.iter().any(|other| other.has(flag)) {
                let message = format!("only one field can be the `{flag}`");
                return Err(Error::new_spanned(field.ident, message));
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct Options {
    lenient: bool,
    has_predicate: bool,
    rules: Vec<TokenStream>,
}

impl Options {
    fn read(item: &DeriveInput, fields: &[Field]) -> Result<Self> {
        let mut options = Self::default();
        each_option(&item.attrs, |key, option| {
            match key {
                "lenient" => options.lenient = true,
                "require" => {
                    options.has_predicate = true;
                    options.rules.push(predicate(&option)?);
                }
                _ if RULES.contains(&key) => options.rules.push(presence(key, &option, fields)?),
                _ => {
                    let known = format!("{}, require, lenient", RULES.join(", "));
                    return Err(option.error(format!("a struct has no `{key}`; it takes {known}")));
                }
            }
            Ok(())
        })?;
        Ok(options)
    }
}

fn predicate(option: &ParseNestedMeta) -> Result<TokenStream> {
    let arguments;
    syn::parenthesized!(arguments in option.input);
    let texts = arguments.parse_terminated(|input| input.parse::<LitStr>(), Token![,])?;
    let [condition, message] = texts.iter().collect::<Vec<_>>()[..] else {
        return Err(option.error("write `require(\"CONDITION\", \"MESSAGE\")`"));
    };
    Ok(quote!(::gabion_sdk::__private::Rule::Require { condition: #condition, message: #message }))
}

fn presence(key: &str, option: &ParseNestedMeta, fields: &[Field]) -> Result<TokenStream> {
    let mut names = Vec::new();
    option.parse_nested_meta(|named| {
        let ident = named.path.require_ident()?;
        let field = fields.iter().find(|field| field.ident == ident);
        names.push(&field.ok_or_else(|| named.error(format!("there is no field `{ident}`")))?.name);
        Ok(())
    })?;
    if names.len() < 2 {
        return Err(option.error(format!("`{key}` takes two fields or more")));
    }
    let name = key.to_kebab_case();
    let kind = format_ident!("{}", heck::ToUpperCamelCase::to_upper_camel_case(key));
    Ok(quote!(::gabion_sdk::__private::Rule::Fields(
        #name,
        ::gabion_sdk::__private::Presence::#kind,
        &[#(#names),*],
    )))
}
