//! Finds many texts at once, in a time that does not grow with their number.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Bound;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// An automaton takes tens of bytes for each one of a pattern, and a secret may be a large file. So it gets
/// only this much of each text.
const HEAD_LENGTH: usize = 16;

pub(super) struct Matcher {
    pub texts: BTreeSet<Vec<u8>>,
    heads: OnceCell<AhoCorasick>,
}

impl Matcher {
    pub(super) fn new(texts: BTreeSet<Vec<u8>>) -> Self {
        Self { texts, heads: OnceCell::new() }
    }

    /// The byte ranges of the texts in `haystack`. One that lies within another may be left out.
    pub(super) fn find<'a>(&'a self, haystack: &'a [u8]) -> impl Iterator<Item = (usize, usize)> {
        self.heads().find_overlapping_iter(haystack).filter_map(|head| {
            let length = match head.len() {
                HEAD_LENGTH => self.longest_prefix(&haystack[head.start()..])?,
                whole => whole,
            };
            Some((head.start(), head.start() + length))
        })
    }

    fn heads(&self) -> &AhoCorasick {
        self.heads.get_or_init(|| {
            let mut heads =
                Vec::from_iter(self.texts.iter().map(|it| &it[..it.len().min(HEAD_LENGTH)]));
            heads.dedup();
            let built =
                AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(heads);
            built.expect("memory ends before an automaton's 2^31 states do")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_covers_what_a_search_for_each_text_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |longest: usize| {
            Vec::from_iter((0..random.usize(8..longest)).map(|_| u8::from(random.u8(..10) == 0)))
        };
        for _ in 0..300 {
            let (matcher, haystack) = (Matcher::new((0..6).map(|_| text(30)).collect()), text(200));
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
