//! Policy documents, which AWS gives back in another spelling than it was sent.

use std::fmt::Display;

use gabion_sdk::{Error, Result};
use serde_json::{Map, Value, json};

use crate::validate::require;

/// What a policy is attached to, which decides what its statements name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    /// What a role may do.
    Permissions,
    /// Who may assume a role.
    Trust,
    Queue,
}

/// Checks the grammar of the policy language. What the names in it mean is left to AWS.
pub(crate) fn validate(field: impl Display + Copy, document: &str, purpose: Use) -> Result<()> {
    let members = object(field, document)?;
    let is_latin = |it: char| matches!(it, '\t' | '\n' | '\r' | ' '..='\u{ff}');
    let fits = purpose == Use::Queue || document.chars().all(is_latin);
    require(fits, field, "may have no character beyond U+00FF, but as a \\u escape")?;
    only(field, &members, &["Version", "Id", "Statement"])?;
    let is_known = members.get("Version").is_none_or(|it| it == "2012-10-17" || it == "2008-10-17");
    require(is_known, field, "must have the Version 2012-10-17 or 2008-10-17")?;
    let statements = match members.get("Statement") {
        Some(Value::Array(items)) => items.iter().collect(),
        one => Vec::from_iter(one),
    };
    require(!statements.is_empty(), field, "needs a Statement")?;
    statements.into_iter().try_for_each(|it| validate_statement(field, it, purpose))
}

fn validate_statement(field: impl Display + Copy, statement: &Value, purpose: Use) -> Result<()> {
    let members = statement.as_object();
    let members = members.ok_or_else(|| Error::invalid(field, "a statement must be an object"))?;
    let (needed, allowed): (&[&str], &[&str]) = match purpose {
        Use::Permissions => (&["Action", "Resource"], &["Resource", "NotResource"]),
        Use::Trust => (&["Action", "Principal"], &["Principal", "NotPrincipal"]),
        Use::Queue => (&["Action"], &["Principal", "NotPrincipal", "Resource", "NotResource"]),
    };
    let common = ["Sid", "Effect", "Action", "NotAction", "Condition"];
    only(field, members, &[&common, allowed].concat())?;
    let has_effect = statement["Effect"] == "Allow" || statement["Effect"] == "Deny";
    require(has_effect, field, "each statement needs the Effect Allow or Deny")?;
    needed.iter().try_for_each(|name| {
        let has_one = statement[name].is_null() != statement[format!("Not{name}")].is_null();
        require(has_one, field, format_args!("each statement needs either {name} or Not{name}"))
    })
}

/// Refuses members other than `names`.
pub(crate) fn only(
    field: impl Display,
    members: &Map<String, Value>,
    names: &[&str],
) -> Result<()> {
    let Some(stray) = members.keys().find(|key| !names.contains(&key.as_str())) else {
        return Ok(());
    };
    Err(Error::invalid(field, format!("has {stray:?} where only {} can be", names.join(", "))))
}

pub(crate) fn object(field: impl Display, document: &str) -> Result<Map<String, Value>> {
    match serde_json::from_str(document) {
        Ok(Value::Object(members)) => Ok(members),
        Ok(_) => Err(Error::invalid(field, "is not a JSON object")),
        Err(error) => Err(Error::invalid(field, format!("is not a JSON object: {error}"))),
    }
}

/// One spelling for all documents of the same meaning. It serves only for comparing.
pub(crate) fn normal(field: impl Display, document: &str) -> Result<String> {
    let mut document = object(field, document)?;
    document.retain(|key, value| key != "Id" || value != "");
    document.entry("Version").or_insert_with(|| "2008-10-17".into());
    if let Some(statements) = document.get_mut("Statement") {
        *statements = set(statements.take(), statement);
    }
    let mut document = Value::Object(document);
    document.sort_all_objects();
    Ok(document.to_string())
}

fn statement(statement: Value) -> Value {
    let mut statement = members(statement, |key, value| match key {
        "Action" | "NotAction" => set(value, lower_case),
        "Resource" | "NotResource" => set(value, text),
        "Principal" | "NotPrincipal" if value == "*" => json!({ "AWS": ["*"] }),
        "Principal" | "NotPrincipal" => members(value, |_, names| set(names, principal)),
        "Condition" => members(value, |_, tests| members(tests, |_, values| set(values, text))),
        _ => value,
    });
    if let Value::Object(fields) = &mut statement {
        fields.retain(|_, value| value != "" && *value != json!({}));
    }
    statement.sort_all_objects();
    statement
}

/// Order and repetition mean nothing, and one value is the same as a list of one.
fn set(value: Value, each: fn(Value) -> Value) -> Value {
    let items = if let Value::Array(items) = value { items } else { vec![value] };
    let mut items: Vec<_> = items.into_iter().map(each).collect();
    items.sort_by_cached_key(Value::to_string);
    items.dedup();
    Value::Array(items)
}

fn members(value: Value, each: impl Fn(&str, Value) -> Value) -> Value {
    let Value::Object(fields) = value else { return value };
    fields.into_iter().map(|(key, value)| (key.clone(), each(&key, value))).collect()
}

fn text(value: Value) -> Value {
    if value.is_boolean() || value.is_number() { value.to_string().into() } else { value }
}

fn lower_case(value: Value) -> Value {
    value.as_str().map(|text| text.to_ascii_lowercase().into()).unwrap_or(value)
}

/// AWS rewrites an account's number as the ARN of its root.
fn principal(value: Value) -> Value {
    match value.as_str().unwrap_or_default().split(':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, "root"] => account.into(),
        _ => text(value),
    }
}

#[cfg(test)]
mod tests {
    use super::normal;

    const POLICY: &str = r#"{"Version": "2012-10-17", "Statement": {"Sid": "", "Effect": "Allow",
        "Principal": {"AWS": "123456789012"}, "Action": ["s3:PutObject", "s3:GetObject"],
        "Resource": "arn:aws:s3:::b/Key", "Condition": {"Bool": {"aws:SecureTransport": true}}}}"#;

    #[test]
    fn spelling_is_not_meaning() {
        let respelt = r#"{"Statement":[{"Action":["s3:getobject","s3:PutObject"],"Effect":"Allow",
            "Condition":{"Bool":{"aws:SecureTransport":["true"]}},"Resource":["arn:aws:s3:::b/Key"],
            "Principal":{"AWS":["arn:aws:iam::123456789012:root"]}}],"Version":"2012-10-17"}"#;
        assert_eq!(normal("policy", POLICY).unwrap(), normal("policy", respelt).unwrap());
    }

    #[test]
    fn another_meaning_differs() {
        for (old, new) in [("Allow", "Deny"), ("Key", "key"), ("true", "false"), ("9012", "9013")] {
            assert_ne!(normal("policy", POLICY), normal("policy", &POLICY.replace(old, new)));
        }
        assert!(normal("policy", "[]").is_err());
    }
}
