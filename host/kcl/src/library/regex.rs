//! The module `regex`.

use std::rc::Rc;

use fancy_regex::{Captures, Regex, RegexBuilder};

use super::Module;
use crate::budget::Budget;
use crate::error::{Fault, Result};
use crate::value::{Call, Parameter, Text, Value, native, optional, required};

const STRING: Parameter = required("string", "str");
const PATTERN: Parameter = required("pattern", "str");

const LONGEST_PATTERN: usize = 32 << 10;
const CACHED_PATTERNS: usize = 64;
const STEPS_TO_COMPILE: usize = 5000;
/// A search may backtrack this often at first. Each further try pays for ten times as much.
const FIRST_BACKTRACK_LIMIT: usize = 1000;
const LAST_BACKTRACK_LIMIT: usize = 1_000_000;

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("regex", &[
    native("match", &[STRING, PATTERN], "bool", search),
    native("search", &[STRING, PATTERN], "bool", search),
    native("compile", &[PATTERN], "bool", |call| super::json::is_valid(compile(call, call.str(0)?, FIRST_BACKTRACK_LIMIT))),
    native("findall", &[STRING, PATTERN], "[str]", findall),
    native("replace", &[STRING, PATTERN, required("replace", "str"), optional("count", "int")], "str", replace),
    native("split", &[STRING, PATTERN, optional("maxsplit", "int")], "[str]", split),
]);

fn compile(call: &Call, pattern: &str, backtrack_limit: usize) -> Result<Rc<Regex>> {
    let mut cache = call.context.patterns.borrow_mut();
    let key = (pattern.to_owned(), backtrack_limit);
    if let Some(regex) = cache.get(&key) {
        return Ok(regex.clone());
    }
    if pattern.len() > LONGEST_PATTERN {
        return Err(Fault::limit(format!(
            "a pattern is longer than the limit of {LONGEST_PATTERN} bytes"
        )));
    }
    call.budget.work(STEPS_TO_COMPILE + pattern.len() * 1000)?;
    let regex = RegexBuilder::new(pattern).backtrack_limit(backtrack_limit).build();
    let regex =
        Rc::new(regex.map_err(|error| call.fail(format!("cannot use the pattern: {error}")))?);
    if cache.len() == CACHED_PATTERNS {
        cache.clear();
    }
    cache.insert(key, regex.clone());
    Ok(regex)
}

/// Visits the matches from left to right, and `most` of them at most.
fn each_match<'a>(
    call: &'a Call,
    most: usize,
    mut visit: impl FnMut(&Captures<'a>, std::ops::Range<usize>) -> Result<()>,
) -> Result<()> {
    // An optional attribute without a value counts as the empty string.
    let text = if call.present(0).is_some() { call.str(0)? } else { "" };
    let pattern = call.str(1)?;
    let mut limit = FIRST_BACKTRACK_LIMIT;
    let mut regex = compile(call, pattern, limit)?;
    let (mut at, mut last_end, mut count) = (0, None, 0);
    while at <= text.len() && count < most {
        call.budget.work(limit / 100)?;
        let captures = match regex.captures_from_pos(text, at) {
            Ok(captures) => captures,
            Err(_) if limit < LAST_BACKTRACK_LIMIT => {
                call.budget.work(limit * 10)?;
                limit *= 10;
                regex = compile(call, pattern, limit)?;
                continue;
            }
            Err(_) => {
                return Err(Fault::limit("a pattern backtracks too much").hint("simplify it"));
            }
        };
        let Some((found, captures)) = captures.and_then(|it| Some((it.get(0)?.range(), it))) else {
            break;
        };
        let next = text[found.end..].chars().next().map_or(1, char::len_utf8);
        at = if found.is_empty() { found.end + next } else { found.end };
        if !found.is_empty() || last_end != Some(found.end) {
            (last_end, count) = (Some(found.end), count + 1);
            visit(&captures, found)?;
        }
    }
    Ok(())
}

/// A count that is not positive sets no limit.
fn limit(call: &Call, index: usize) -> Result<usize> {
    Ok(call
        .optional_int(index)?
        .and_then(|it| it.try_into().ok())
        .filter(|it| *it > 0)
        .unwrap_or(usize::MAX))
}

fn search(call: &Call) -> Result<Value> {
    let mut is_found = false;
    each_match(call, 1, |_, _| {
        is_found = true;
        Ok(())
    })?;
    Ok(Value::Bool(is_found))
}

fn findall(call: &Call) -> Result<Value> {
    let (text, mut items) = (call.str(0)?, Vec::new());
    each_match(call, usize::MAX, |captures, found| {
        // As in KCL, a single group does not count.
        if captures.len() <= 2 {
            return call.push(&mut items, text[found].into());
        }
        let groups: Option<Vec<_>> = captures.iter().skip(1).map(|it| Some(it?.as_str())).collect();
        let groups =
            groups.ok_or_else(|| call.fail("needs every group to take part in a match"))?;
        call.push(&mut items, call.strings(groups)?.into())
    })?;
    Ok(items.into())
}

fn replace(call: &Call) -> Result<Value> {
    let (text, replacement, mut out, mut copied) = (call.str(0)?, call.str(2)?, Text::default(), 0);
    let references = replacement.matches('$').count();
    each_match(call, limit(call, 3)?, |captures, found| {
        let longest = captures.iter().flatten().map(|it| it.as_str().len()).max().unwrap_or(0);
        Budget::fits(references.saturating_mul(longest).saturating_add(out.0.len()))?;
        call.budget.work(references)?;
        out.add(text.get(copied..found.start).unwrap_or_default())?;
        captures.expand(replacement, &mut out.0);
        copied = found.end;
        Ok(())
    })?;
    out.add(&text[copied..]).map(|()| out.0.into())
}

/// As in KCL, `maxsplit` is the number of parts to keep, and the rest of the text is dropped.
fn split(call: &Call) -> Result<Value> {
    let (text, most, mut parts, mut start) = (call.str(0)?, limit(call, 2)?, Vec::new(), 0);
    each_match(call, most, |_, found| {
        if found.is_empty() {
            return Err(call
                .fail("cannot split at an empty match")
                .hint("use `chars()` for characters"));
        }
        let part = text.get(start..found.start).unwrap_or_default();
        start = found.end;
        call.push(&mut parts, part.into())
    })?;
    if parts.len() < most {
        parts.push(text[start..].into());
    } else if start < text.len() {
        call.warn("drops the text after `maxsplit` parts", "split it all, and take a slice");
    }
    Ok(parts.into())
}
