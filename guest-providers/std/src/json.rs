//! The functions that read JSON. Neither changes a number's digits.

use std::collections::BTreeMap;

use gabion_sdk::{Error, Opaque, Result, function};
use serde_json::value::RawValue;

/// As deep as `serde_json` reads.
const MOST_LEVELS: usize = 128;

/// The value that a JSON text holds; the reverse of `@core.to-json`. Its type is `opaque`, so use
/// `json-string` to take a part out of it. A number with more digits than 64 bits hold is an error.
#[function]
pub(crate) fn from_json(
    /// One JSON document.
    text: String,
) -> Result<Opaque> {
    Json::read(&text)?.into_value()
}

/// One part of a JSON text, named by a JSON Pointer: `json-string(body, '/items/0/id')`. A string is
/// given as it is, and any other part as JSON, with numbers as they are written. A part that is not
/// there is an error.
#[function]
pub(crate) fn json_string(
    /// One JSON document.
    text: String,
    /// Keys and list positions, each after a `/`. In a key, write `/` as `~1` and `~` as `~0`.
    pointer: String,
) -> Result<String> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return Err(Error::invalid("pointer", "it must start with `/`, as '/items/0/id' does"));
    }
    match pointer.split('/').skip(1).try_fold(&Json::read(&text)?, Json::member) {
        Some(Json::String(part)) => Ok(part.clone()),
        Some(part) => serde_json::to_string(part).map_err(Error::failed),
        None => Err(Error::invalid("pointer", format!("the text has nothing at '{pointer}'"))),
    }
}

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Json<'a> {
    Object(BTreeMap<String, Json<'a>>),
    List(Vec<Json<'a>>),
    String(String),
    /// A number, a boolean or null.
    Written(&'a RawValue),
}

impl<'a> Json<'a> {
    fn read(text: &'a str) -> Result<Self> {
        serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text))
            .and_then(|whole| Self::of(whole, MOST_LEVELS))
            .map_err(|error| Error::invalid("text", format!("it is not JSON: {error}")))
    }

    fn of(raw: &'a RawValue, levels: usize) -> serde_json::Result<Self> {
        let too_deep = || serde::de::Error::custom("recursion limit exceeded");
        let inner = |raw| Self::of(raw, levels.checked_sub(1).ok_or_else(too_deep)?);
        let text = raw.get();
        Ok(match text.as_bytes().first() {
            Some(b'{') => {
                let members = serde_json::from_str::<BTreeMap<String, _>>(text)?.into_iter();
                let members = members.map(|(key, raw)| Ok((key, inner(raw)?)));
                Self::Object(members.collect::<serde_json::Result<_>>()?)
            }
            Some(b'[') => {
                let items = serde_json::from_str::<Vec<_>>(text)?.into_iter();
                Self::List(items.map(inner).collect::<serde_json::Result<_>>()?)
            }
            Some(b'"') => Self::String(serde_json::from_str(text)?),
            _ => Self::Written(raw),
        })
    }

    fn member(&self, step: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.get(&step.replace("~1", "/").replace("~0", "~")),
            Self::List(items) => {
                items.get(step.parse().ok().filter(|index: &usize| index.to_string() == step)?)
            }
            _ => None,
        }
    }

    fn into_value(self) -> Result<Opaque> {
        match self {
            Self::Object(members) => {
                members.into_iter().map(|(key, member)| Ok((key, member.into_value()?))).collect()
            }
            Self::List(items) => items.into_iter().map(Self::into_value).collect(),
            Self::String(text) => Ok(text.into()),
            Self::Written(raw) => exactly(raw.get()).ok_or_else(|| {
                let message =
                    "a number has more digits than 64 bits hold; `json-string` keeps them";
                Error::invalid("text", message)
            }),
        }
    }
}

/// The host has signed integers, and makes a float of any other number.
fn exactly(scalar: &str) -> Option<Opaque> {
    let value: Opaque = serde_json::from_str(scalar).ok()?;
    let Some(float) = value.as_f64().filter(|_| !value.is_i64()) else { return Some(value) };
    let digits = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let kept = Opaque::from(float);
    (digits(scalar) == digits(&kept.to_string())).then_some(kept)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(result: Result<String>) -> String {
        result.unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn json_keeps_its_integers_and_a_fault_has_a_place() {
        let value = from_json("\u{feff}[9007199254740993, 1.5, {\"a\": null}]".into());
        assert_eq!(value, Ok(json!([9_007_199_254_740_993_i64, 1.5, { "a": null }])));
        let error = from_json("{\n\"a\": }".into()).unwrap_err().to_string();
        assert_eq!(error, "text: it is not JSON: expected value at line 2 column 6");
        let deep = "[".repeat(10_000) + &"]".repeat(10_000);
        assert!(from_json(deep).unwrap_err().to_string().contains("recursion limit"));
    }

    #[test]
    fn a_pointer_takes_one_part() {
        let part = |pointer: &str| {
            shown(json_string(r#"{"a": [{"b/c": "x"}, 7]}"#.into(), pointer.into()))
        };
        assert_eq!(part("/a/0/b~1c"), "x");
        assert_eq!(part("/a/1"), "7");
        assert_eq!(part("/a"), r#"[{"b/c":"x"},7]"#);
        assert_eq!(part("/a/2"), "pointer: the text has nothing at '/a/2'");
        assert!(part("a").contains("must start with `/`"));
    }

    #[test]
    fn a_long_number_keeps_its_digits_as_text_and_is_refused_as_a_value() {
        for number in ["17000000000000000123", "-0.12345678901234567890123", "1e400", "1e-400"] {
            let text = format!(r#"{{"b": [ {number} ], "a": 1.10}}"#);
            assert_eq!(shown(json_string(text.clone(), "/b/0".into())), number);
            let whole = format!(r#"{{"a":1.10,"b":[{number}]}}"#);
            assert_eq!(shown(json_string(text.clone(), String::new())), whole);
            assert!(from_json(text).unwrap_err().to_string().contains("more digits"), "{number}");
        }
        assert_eq!(from_json("[0.1, 1.50, 1E20, true]".into()), Ok(json!([0.1, 1.5, 1e20, true])));
    }
}
