//! One field of a struct, and its options.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitStr, Result, Token};

use crate::attributes::{description, each_option, hyphenated, text};
use crate::duration;

const FLAGS: [&str; 13] = [
    "sensitive",
    "replace",
    "identity",
    "stable",
    "marker",
    "location",
    "file",
    "on_delete",
    "reads",
    "filters",
    "octal",
    "public",
    "volatile",
];

pub(crate) struct Field<'a> {
    pub source: &'a syn::Field,
    pub ident: &'a Ident,
    pub name: String,
    flags: Vec<Ident>,
    default: Option<Expr>,
    bounds: Vec<(Ident, Expr)>,
}

impl<'a> Field<'a> {
    pub fn read(source: &'a syn::Field) -> Result<Self> {
        let Some(ident) = &source.ident else {
            return Err(Error::new_spanned(source, "the fields of a shape need names"));
        };
        let (mut name, mut default) = (hyphenated(ident), None);
        let (mut flags, mut bounds) = (Vec::new(), Vec::new());
        each_option(&source.attrs, |key, option| {
            match key {
                "rename" => name = option.value()?.parse::<LitStr>()?.value(),
                "default" if option.input.peek(Token![=]) => {
                    default = Some(option.value()?.parse()?);
                }
                "default" => {
                    let ty = &source.ty;
                    default = Some(syn::parse_quote!(<#ty as ::core::default::Default>::default()));
                }
                "minimum" | "maximum" => {
                    bounds.push((format_ident!("{key}"), option.value()?.parse()?));
                }
                _ if FLAGS.contains(&key) => flags.push(format_ident!("{key}")),
                _ => {
                    let known = format!("{}, default, minimum, maximum, rename", FLAGS.join(", "));
                    return Err(option.error(format!("a field has no `{key}`; it takes {known}")));
                }
            }
            Ok(())
        })?;
        let field = Self { source, ident, name, flags, default, bounds };
        if field.has("identity") && field.has("sensitive") {
            let message = "an identity is shown in plans, so it cannot be `sensitive`";
            return Err(Error::new_spanned(ident, message));
        }
        Ok(field)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|found| found == flag)
    }

    /// An expression for the field's `Declaration`.
    pub fn declaration(&self) -> Result<TokenStream> {
        let Self { name, flags, .. } = self;
        let (ty, description) = (&self.source.ty, description(&self.source.attrs));
        let default = self.default.iter().map(|default| {
            let typed = self.typed(default)?;
            // The schema shows a duration as it was written.
            let shown = match text(default).filter(|_| self.is_duration()) {
                Some(text) => quote!(::gabion_sdk::__private::Value::from(#text)),
                None => quote!(::gabion_sdk::FieldType::encode(&#typed)),
            };
            Ok(quote!(field.default = ::core::option::Option::Some(#shown);))
        });
        let bounds = self.bounds.iter().map(|(side, limit)| {
            let limit = self.typed(limit)?;
            Ok(quote_spanned!(ty.span()=> field.#side = ::gabion_sdk::__private::bound::<#ty>(#limit);))
        });
        let settings = default.chain(bounds).collect::<Result<Vec<_>>>()?;
        let marker = self
            .has("marker")
            .then(|| quote_spanned!(ty.span()=> ::gabion_sdk::__private::holds_markers::<#ty>();));
        let new = quote_spanned!(ty.span()=> ::gabion_sdk::__private::Declaration::new::<#ty>);
        Ok(quote!({
            #marker
            #[allow(unused_mut)]
            let mut field = #new(#name, #description);
            #(field.flags.#flags = true;)*
            #(#settings)*
            field
        }))
    }

    /// An expression that takes the field out of `object`.
    pub fn take(&self, lenient: bool) -> Result<TokenStream> {
        let name = &self.name;
        Ok(match &self.default {
            Some(default) => {
                let default = self.typed(default)?;
                quote!(object.take_or(#name, || #default)?)
            }
            None if lenient => quote!(object.take_or(#name, ::core::default::Default::default)?),
            None => quote!(object.take(#name)?),
        })
    }

    /// An option's value as the field's own type.
    fn typed(&self, value: &Expr) -> Result<TokenStream> {
        let ty = &self.source.ty;
        let tokens = match text(value).filter(|_| self.is_duration()) {
            Some(text) => {
                let hint =
                    "a duration is numbers with units (ns, us, ms, s, m, h), such as \"1h30m\"";
                let length =
                    duration::nanoseconds(&text).ok_or_else(|| Error::new_spanned(value, hint))?;
                quote!(::core::time::Duration::from_nanos(#length))
            }
            None => value.to_token_stream(),
        };
        Ok(quote_spanned!(value.span()=> ::gabion_sdk::__private::Literal::<#ty>::typed(#tokens)))
    }

    fn is_duration(&self) -> bool {
        let ty = self.source.ty.to_token_stream().to_string();
        ty.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "Duration")
    }
}
