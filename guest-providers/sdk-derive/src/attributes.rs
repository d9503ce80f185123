//! Reading doc comments, `#[gabion(…)]` and names.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, ExprLit, Lit, Meta, Result};

/// The doc comment, with each paragraph on one line.
pub(crate) fn description(attributes: &[Attribute]) -> String {
    let lines: Vec<String> = attributes.iter().filter_map(doc_line).collect();
    let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join(" ")).collect::<Vec<_>>().join("\n\n")
}

fn doc_line(attribute: &Attribute) -> Option<String> {
    match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => {
            text(&pair.value).map(|line| line.trim().to_owned())
        }
        _ => None,
    }
}

/// The value of a string literal.
pub(crate) fn text(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// Hands each option inside a `#[gabion(…)]` to `read`, with its name.
pub(crate) fn each_option(
    attributes: &[Attribute],
    mut read: impl FnMut(&str, ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("gabion")) {
        attribute
            .parse_nested_meta(|option| read(&option.path.require_ident()?.to_string(), option))?;
    }
    Ok(())
}

/// Refuses a name that a factory could not write.
pub(crate) fn checked_name(name: String, at: &impl quote::ToTokens) -> Result<String> {
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        && !name.ends_with('-');
    if is_name {
        return Ok(name);
    }
    let rule = "an ASCII letter, then letters, digits and inner hyphens";
    Err(Error::new_spanned(at, format!("a factory cannot write `{name}`: a name is {rule}")))
}

/// `create_directory` is `create-directory`. An underscore at either end only pleases Rust.
pub(crate) fn hyphenated(identifier: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(identifier).to_string().trim_matches('_').replace('_', "-")
}
