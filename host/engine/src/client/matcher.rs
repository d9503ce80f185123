//! Finds many texts at once, in a time that hardly grows with their number.
//!
//! Each call has its own texts, which may be the lines of a large file, and its reply is mostly short. So
//! building must be cheap, and the time to build an Aho-Corasick automaton grows with the square of such lines.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeSet;
use std::ops::Bound;

use rustc_hash::FxHashSet;

/// Only where this much of a text stands is the rest looked up.
const HEAD_LENGTH: usize = 4;

type Texts = BTreeSet<Vec<u8>>;

pub(super) struct Matcher {
    pub texts: LazyCell<Texts, Box<dyn FnOnce() -> Texts>>,
    heads: OnceCell<Heads>,
}

struct Heads {
    /// By first byte: a bit for each length that a head has.
    lengths: [u8; 256],
    all: FxHashSet<u64>,
}

impl Matcher {
    /// `collect` runs when there is first something to search.
    pub(super) fn new(collect: impl FnOnce() -> Texts + 'static) -> Self {
        Self { texts: LazyCell::new(Box::new(collect)), heads: OnceCell::new() }
    }

    /// The byte ranges of the texts in `haystack`. One that lies within another may be left out.
    pub(super) fn find<'a>(&'a self, haystack: &'a [u8]) -> impl Iterator<Item = (usize, usize)> {
        let heads = self.heads.get_or_init(|| Heads::of(&self.texts));
        let lengths = |start: usize| heads.lengths[usize::from(haystack[start])];
        let starts = (0..haystack.len()).filter(move |&start| lengths(start) != 0);
        starts.flat_map(move |start| {
            let rest = &haystack[start..];
            (1..=HEAD_LENGTH.min(rest.len()))
                .filter(move |&it| lengths(start) >> it & 1 == 1)
                .filter(|&it| heads.all.contains(&packed(&rest[..it])))
                .filter_map(
                    |it| if it < HEAD_LENGTH { Some(it) } else { self.longest_prefix(rest) },
                )
                .map(move |length| (start, start + length))
        })
    }

    /// A text that starts `rest` also starts all that sort between the two.
    fn longest_prefix(&self, mut rest: &[u8]) -> Option<usize> {
        loop {
            let before = self
                .texts
                .range::<[u8], _>((Bound::Unbounded, Bound::Included(rest)))
                .next_back()?;
            if rest.starts_with(before) {
                return Some(before.len());
            }
            rest = &rest[..rest.iter().zip(before).take_while(|(a, b)| a == b).count()];
        }
    }
}

impl Heads {
    fn of(texts: &Texts) -> Self {
        let mut heads = Self { lengths: [0; 256], all: FxHashSet::default() };
        for text in texts.iter().filter(|it| !it.is_empty()) {
            let head = &text[..text.len().min(HEAD_LENGTH)];
            heads.lengths[usize::from(head[0])] |= 1 << head.len();
            heads.all.insert(packed(head));
        }
        heads
    }
}

fn packed(head: &[u8]) -> u64 {
    head.iter().fold(1, |number, &byte| number << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_covers_what_a_search_for_each_text_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |longest: usize| {
            Vec::from_iter((0..random.usize(1..longest)).map(|_| u8::from(random.u8(..10) == 0)))
        };
        for _ in 0..300 {
            let texts = (0..6).map(|_| text(30)).collect();
            let (matcher, haystack) = (Matcher::new(|| texts), text(200));
            let found: BTreeSet<_> = matcher.find(&haystack).flat_map(|it| it.0..it.1).collect();
            let mut expected = BTreeSet::new();
            for start in 0..haystack.len() {
                let here = matcher.texts.iter().filter(|it| haystack[start..].starts_with(it));
                expected.extend(here.flat_map(|it| start..start + it.len()));
            }
            assert_eq!(found, expected);
        }
    }
}
