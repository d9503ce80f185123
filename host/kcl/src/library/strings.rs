//! The methods of strings. As in KCL, positions count bytes.

use super::format;
use crate::budget::Budget;
use crate::error::Result;
use crate::value::{Call, Native, Parameter, Text, Value, native, optional, required};

const SEARCH: &[Parameter] =
    &[required("sub", "str"), optional("start", "int"), optional("end", "int")];
const AFFIX: &[Parameter] =
    &[required("val", "str"), optional("start", "int"), optional("end", "int")];
const STRIP: &[Parameter] = &[optional("chars", "str")];
const SPLIT: &[Parameter] = &[optional("sep", "str"), optional("maxsplit", "int")];
const REPLACE: &[Parameter] =
    &[required("old", "str"), required("new", "str"), optional("count", "int")];

#[rustfmt::skip]
pub(crate) static STRING_METHODS: &[Native] = &[
    native("capitalize", &[], "str", capitalize),
    native("chars", &[], "[str]", |call| call.strings(call.text.matches(|_| true)).map(Value::from)),
    native("count", SEARCH, "int", count).ignoring_keywords(),
    native("endswith", AFFIX, "bool", |call| has_affix(call, |text, it| text.ends_with(it))).ignoring_keywords(),
    native("find", SEARCH, "int", |call| find(call, |text, it| text.find(it)).map(Value::Int)).ignoring_keywords(),
    native("format", &[], "str", format::format).variadic(),
    native("index", SEARCH, "int", |call| index(call, |text, it| text.find(it))).ignoring_keywords(),
    native("isalnum", &[], "bool", |call| consists_of(call, char::is_alphanumeric)),
    native("isalpha", &[], "bool", |call| consists_of(call, char::is_alphabetic)),
    native("isdigit", &[], "bool", |call| consists_of(call, is_digit)),
    native("islower", &[], "bool", |call| has_case(call, char::is_lowercase, char::is_uppercase)),
    native("isspace", &[], "bool", |call| consists_of(call, char::is_whitespace)),
    native("istitle", &[], "bool", istitle),
    native("isupper", &[], "bool", |call| has_case(call, char::is_uppercase, char::is_lowercase)),
    native("join", &[required("iter", "[any]")], "str", join).ignoring_keywords(),
    native("lower", &[], "str", |call| Ok(call.text.to_lowercase().into())),
    native("lstrip", STRIP, "str", |call| Ok(call.text.trim_start_matches(stripped(call)?).into())).ignoring_keywords(),
    native("removeprefix", &[required("prefix", "str")], "str", removeprefix).ignoring_keywords(),
    native("removesuffix", &[required("suffix", "str")], "str", removesuffix).ignoring_keywords(),
    native("replace", REPLACE, "str", replace).ignoring_keywords(),
    native("rfind", SEARCH, "int", |call| find(call, |text, it| text.rfind(it)).map(Value::Int)).ignoring_keywords(),
    native("rindex", SEARCH, "int", |call| index(call, |text, it| text.rfind(it))).ignoring_keywords(),
    native("rsplit", SPLIT, "[str]", rsplit),
    native("rstrip", STRIP, "str", |call| Ok(call.text.trim_end_matches(stripped(call)?).into())).ignoring_keywords(),
    native("split", SPLIT, "[str]", split),
    native("splitlines", &[optional("keepends", "bool")], "[str]", splitlines),
    native("startswith", AFFIX, "bool", |call| has_affix(call, |text, it| text.starts_with(it))).ignoring_keywords(),
    native("strip", STRIP, "str", |call| Ok(call.text.trim_matches(stripped(call)?).into())).ignoring_keywords(),
    native("title", &[], "str", title),
    native("upper", &[], "str", |call| Ok(call.text.to_uppercase().into())),
];

fn capitalize(call: &Call) -> Result<Value> {
    let mut characters = call.text.chars();
    let first: String = characters.next().into_iter().flat_map(char::to_uppercase).collect();
    Ok((first + &characters.as_str().to_lowercase()).into())
}

/// The part between the arguments `start` and `end`, with its offset. There is none if they cross.
fn window<'a>(call: &Call<'a>) -> Result<Option<(usize, &'a str)>> {
    let length = call.text.len() as i64;
    let from_start = |at: i64| if at < 0 { (at + length).max(0) } else { at };
    let start = call.optional_int(1)?.map_or(0, from_start);
    let end = call.optional_int(2)?.map_or(length, from_start).min(length);
    if start > end {
        return Ok(None);
    }
    let part = call.text.get(start as usize..end as usize).ok_or_else(|| {
        call.fail("counts `start` and `end` in bytes, and one of them is inside a character")
    })?;
    Ok(Some((start as usize, part)))
}

fn count(call: &Call) -> Result<Value> {
    let sought = call.str(0)?;
    Ok(Value::Int(window(call)?.map_or(0, |(_, text)| text.matches(sought).count() as i64)))
}

fn has_affix(call: &Call, test: fn(&str, &str) -> bool) -> Result<Value> {
    let affix = call.str(0)?;
    Ok(Value::Bool(window(call)?.is_some_and(|(_, text)| test(text, affix))))
}

fn find(call: &Call, search: fn(&str, &str) -> Option<usize>) -> Result<i64> {
    let sought = call.str(0)?;
    let found = window(call)?.and_then(|(offset, text)| Some(offset + search(text, sought)?));
    Ok(found.map_or(-1, |at| at as i64))
}

fn index(call: &Call, search: fn(&str, &str) -> Option<usize>) -> Result<Value> {
    match find(call, search)? {
        -1 => Err(call.fail(format!("does not find {}", call.value(0)?.summary()))),
        at => Ok(Value::Int(at)),
    }
}

fn consists_of(call: &Call, test: fn(char) -> bool) -> Result<Value> {
    Ok(Value::Bool(!call.text.is_empty() && call.text.chars().all(test)))
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit() || "⁰¹²³⁴⁵⁶⁷⁸⁹".contains(character)
}

fn has_case(call: &Call, wanted: fn(char) -> bool, other: fn(char) -> bool) -> Result<Value> {
    Ok(Value::Bool(call.text.contains(wanted) && !call.text.contains(other)))
}

/// The letters that have a form for titles of their own, such as `ǅ`.
fn title_form(character: char) -> Option<char> {
    match character {
        'Ǆ'..='ǆ' => Some('ǅ'),
        'Ǉ'..='ǉ' => Some('ǈ'),
        'Ǌ'..='ǌ' => Some('ǋ'),
        'Ǳ'..='ǳ' => Some('ǲ'),
        _ => None,
    }
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || title_form(character).is_some()
}

fn istitle(call: &Call) -> Result<Value> {
    let mut is_in_word = false;
    let fits = call.text.chars().all(|character| {
        let was_in_word = std::mem::replace(&mut is_in_word, is_cased(character));
        !is_in_word || character.is_lowercase() == was_in_word
    });
    Ok(Value::Bool(fits && call.text.contains(is_cased)))
}

fn title(call: &Call) -> Result<Value> {
    let (mut text, mut is_in_word) = (String::new(), false);
    for character in call.text.chars() {
        if std::mem::replace(&mut is_in_word, is_cased(character)) {
            text.extend(character.to_lowercase());
        } else if let Some(form) = title_form(character) {
            text.push(form);
        } else {
            let mut upper = character.to_uppercase();
            text.extend(upper.next());
            text.extend(upper.flat_map(char::to_lowercase));
        }
    }
    Ok(text.into())
}

fn join(call: &Call) -> Result<Value> {
    Ok(Text::joined(&call.items(call.whole(0)?)?, call.text)?.0.into())
}

fn stripped(call: &Call) -> Result<impl Fn(char) -> bool> {
    let set = call.optional_str(0)?.map(|it| it.chars().collect::<std::collections::BTreeSet<_>>());
    Ok(move |it: char| set.as_ref().map_or(it.is_whitespace(), |set| set.contains(&it)))
}

fn removeprefix(call: &Call) -> Result<Value> {
    Ok(call.text.strip_prefix(call.str(0)?).unwrap_or(call.text).into())
}

fn removesuffix(call: &Call) -> Result<Value> {
    Ok(call.text.strip_suffix(call.str(0)?).unwrap_or(call.text).into())
}

/// A negative count, like none, sets no limit.
fn limit(call: &Call, index: usize) -> Result<usize> {
    Ok(call.optional_int(index)?.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX))
}

fn replace(call: &Call) -> Result<Value> {
    let (old, new) = (call.str(0)?, call.str(1)?);
    let count = call.text.matches(old).take(limit(call, 2)?).count();
    Budget::fits(count.saturating_mul(new.len()))?;
    Ok(call.text.replacen(old, new, count).into())
}

fn split(call: &Call) -> Result<Value> {
    let most = limit(call, 1)?.saturating_add(1);
    let parts = match call.optional_str(0)? {
        Some(separator) => call.strings(call.text.splitn(most, separator)),
        None => call.strings(words(call.text, most, str::trim_start, |it| {
            it.split_once(char::is_whitespace)
        })),
    };
    parts.map(Value::from)
}

fn rsplit(call: &Call) -> Result<Value> {
    let most = limit(call, 1)?.saturating_add(1);
    let mut parts = match call.optional_str(0)? {
        Some(separator) => call.strings(call.text.rsplitn(most, separator))?,
        None => call.strings(words(call.text, most, str::trim_end, |it| {
            it.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest))
        }))?,
    };
    parts.reverse();
    Ok(parts.into())
}

/// `cut` takes a word off the end that `trim` trims. The last part is all that is left.
fn words(
    mut rest: &str,
    most: usize,
    trim: fn(&str) -> &str,
    cut: fn(&str) -> Option<(&str, &str)>,
) -> impl Iterator<Item = &str> {
    (0..most).rev().map_while(move |remaining| {
        let (text, word) = (trim(rest), cut(trim(rest)).filter(|_| remaining > 0));
        rest = word.map_or("", |it| it.1);
        (!text.is_empty()).then_some(word.map_or(text, |it| it.0))
    })
}

fn splitlines(call: &Call) -> Result<Value> {
    let (keeps_ends, mut rest) = (call.flag(0)?, call.text);
    let lines = std::iter::from_fn(|| {
        let length = rest.find(['\r', '\n']).unwrap_or(rest.len());
        let ending = if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        let line;
        (line, rest) = rest.split_at(rest.len().min(length + ending));
        (!line.is_empty()).then(|| if keeps_ends { line } else { &line[..length] })
    });
    call.strings(lines).map(Value::from)
}
