//! The patterns that leave paths out of an archive.

use gabion_sdk::{Error, Result};
use glob::Pattern;

pub(super) struct Excludes(Vec<Vec<Segment>>);

enum Segment {
    AnyDepth,
    Name(Pattern),
}

impl Excludes {
    pub(super) fn new(patterns: &[String]) -> Result<Self> {
        let parse = |pattern: &String| {
            parse(pattern).map_err(|why| Error::invalid("excludes", format!("'{pattern}' {why}")))
        };
        patterns.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    /// Whether a pattern matches the relative `path`, or a directory that holds it.
    pub(super) fn cover(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| covers(pattern, path))
    }
}

fn parse(pattern: &str) -> Result<Vec<Segment>, &'static str> {
    if pattern.starts_with('/') || pattern.split('/').any(|name| name == "..") {
        return Err("must be relative to `source-dir`, with no `..`");
    }
    if pattern.contains('\\') {
        return Err("holds a backslash; separate names with `/`, and write a literal `*` as `[*]`");
    }
    let names = pattern.split('/').filter(|name| !matches!(*name, "" | "."));
    let segments = names.map(segment).collect::<Result<Vec<_>, _>>()?;
    if segments.is_empty() { Err("names nothing") } else { Ok(segments) }
}

fn segment(text: &str) -> Result<Segment, &'static str> {
    if text == "**" {
        return Ok(Segment::AnyDepth);
    }
    // Shells also take `[^a]` and `a**b`, which the library spells `[!a]` and `a*b`.
    let mut characters: Vec<char> = text.replace("[^", "[!").chars().collect();
    characters.dedup_by(|next, previous| (*previous, *next) == ('*', '*'));
    let pattern = Pattern::new(&String::from_iter(characters));
    pattern.map(Segment::Name).map_err(|_| "has a `[` with no set of characters and `]` after it")
}

/// Follows every way of matching at once, so that many `**` cost no more than one.
fn covers(pattern: &[Segment], path: &str) -> bool {
    let names: Vec<&str> = path.split('/').collect();
    // `consumed[n]` holds if the segments so far can match the first `n` names.
    let mut consumed: Vec<bool> = (0..=names.len()).map(|count| count == 0).collect();
    for segment in pattern {
        match segment {
            Segment::AnyDepth => (0..names.len()).for_each(|at| consumed[at + 1] |= consumed[at]),
            Segment::Name(glob) => {
                for (at, name) in names.iter().enumerate().rev() {
                    consumed[at + 1] = consumed[at] && glob.matches(name);
                }
                consumed[0] = false;
            }
        }
    }
    consumed.contains(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_by_segment() {
        for (pattern, matched, unmatched) in [
            ("*.log", &["a.log", ".log", "a.log/b"][..], &["d/a.log", "a.logs", "a.LOG"][..]),
            ("**/*.log", &["a.log", "d/e/a.log"], &["d/log"]),
            ("a/**/z", &["a/z", "a/b/c/z", "a/z/y"], &["z", "a/b", "b/a/z"]),
            ("./build/", &["build", "build/x"], &["builder", "x/build"]),
            ("a/*/c", &["a/b/c"], &["a/c", "a/b/b/c"]),
            ("?[0-9][^x]", &["é1y"], &["a1x", "aay", "1y"]),
            ("a**z", &["az", "abz"], &["a/z"]),
            ("[*]", &["*"], &["a"]),
        ] {
            let excludes = Excludes::new(&[pattern.to_owned()]).unwrap();
            for path in matched {
                assert!(excludes.cover(path), "{pattern} should match {path}");
            }
            for path in unmatched {
                assert!(!excludes.cover(path), "{pattern} should not match {path}");
            }
        }
    }

    #[test]
    fn a_bad_pattern_is_named() {
        for pattern in ["", ".", "/a", "a/../b", "a\\b", "a[", "[]"] {
            let message = Excludes::new(&[pattern.to_owned()]).err().unwrap().to_string();
            assert!(message.starts_with(&format!("excludes: '{pattern}' ")), "{message}");
        }
    }
}
