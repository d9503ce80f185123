//! What a fault has kept from being read, so that its absence is no second fault.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use crate::source::Span;

/// Sorted, and merged where they touch.
#[derive(Clone, Default)]
pub(crate) struct Spans(Arc<[Span]>);

impl Spans {
    pub fn touching(&self, span: Span) -> &[Span] {
        let later = &self.0[self.0.partition_point(|it| it.end < span.start)..];
        &later[..later.partition_point(|it| it.start <= span.end)]
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Spans {
        let merge = |a: Span, b: Span| if b.start <= a.end { Ok(a.to(b)) } else { Err((a, b)) };
        Spans(spans.into_iter().sorted().coalesce(merge).collect())
    }
}

/// The names that text which was left out may have declared. An error always comes with such text.
#[derive(Clone, Debug, Default)]
pub(crate) enum Lost {
    #[default]
    Nothing,
    Words(Arc<HashSet<String>>),
    Anything,
}

impl Lost {
    pub fn among<'a>(texts: impl IntoIterator<Item = &'a str>) -> Lost {
        // What follows a dot refers to a name, and declares none.
        let is_gap = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
        let paths = texts.into_iter().flat_map(|text| text.split(is_gap));
        let words: HashSet<_> = paths.filter_map(|path| path.split('.').next()).map(fold).collect();
        // Even an empty text splits into one word.
        if words.is_empty() { Lost::Nothing } else { Lost::Words(words.into()) }
    }

    pub fn include(&mut self, other: Lost) {
        match (&mut *self, other) {
            (Lost::Anything, _) | (_, Lost::Nothing) => {}
            (Lost::Words(own), Lost::Words(more)) => {
                Arc::make_mut(own).extend(more.iter().cloned())
            }
            (_, other) => *self = other,
        }
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self, Lost::Nothing)
    }

    pub fn hides(&self, name: &str) -> bool {
        match self {
            Lost::Nothing => false,
            Lost::Words(words) => words.contains(&fold(name)),
            Lost::Anything => true,
        }
    }
}

/// A name is often refused for its spelling.
fn fold(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}
