//! Tells one snapshot's payload by the pieces that it has in common with another's.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::Range;

use fastcdc::v2020::FastCDC;
use gabion_lang::Digest;
use memchr::memmem;

use crate::format::{self, Patch, Piece};

/// Stands between two entries, or any other two objects of a list.
const SEAM: &[u8] = b"},{";
/// Naming a shorter piece saves nothing.
const SHORTEST_PIECE: usize = 32;
/// The least, the usual and the most bytes of each part of a long piece.
const CHUNK_SIZES: [usize; 3] = [256, 1024, 4096];
/// A payload is at most this many times its base, which bounds what a damaged patch can ask for.
const MOST_GROWTH: usize = 2;

impl Patch {
    /// Each payload comes with its digest. `None` unless most of the new one is in the old one.
    pub fn between((base, old): (Digest, &[u8]), (revision, new): (Digest, &[u8])) -> Option<Self> {
        (new.len() <= old.len() * MOST_GROWTH).then_some(())?;
        let starts =
            LazyCell::new(|| HashMap::<_, _>::from_iter(cut(old).map(|(at, it)| (it, at))));
        let (mut pieces, mut next, mut fresh) = (Vec::new(), 0, 0);
        for (_, piece) in cut(new) {
            match pieces.last_mut() {
                Some(Piece::Old(_, length)) if old[next..].starts_with(piece) => {
                    *length += piece.len();
                    next += piece.len();
                }
                _ if piece.len() >= SHORTEST_PIECE
                    && let Some(&start) = starts.get(piece) =>
                {
                    pieces.push(Piece::Old(start, piece.len()));
                    next = start + piece.len();
                }
                last => {
                    fresh += piece.len();
                    let text = str::from_utf8(piece).ok().filter(|_| fresh <= new.len() / 4)?;
                    match last {
                        Some(Piece::New(earlier)) => earlier.push_str(text),
                        _ => pieces.push(Piece::New(text.to_owned())),
                    }
                }
            }
        }
        Some(Self { base, format_version: format::VERSION, revision, pieces })
    }

    /// `None` if it was not made from `old`.
    pub fn apply(&self, old: &[u8]) -> Option<Vec<u8>> {
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Old(start, length) => old.get(*start..)?.get(..*length),
            Piece::New(text) => Some(text.as_bytes()),
        });
        let pieces = pieces.collect::<Option<Vec<_>>>()?;
        let length = pieces.iter().try_fold(0_usize, |sum, it| sum.checked_add(it.len()))?;
        let new = (length <= old.len() * MOST_GROWTH).then(|| pieces.concat())?;
        (Digest::of(&new) == self.revision).then_some(new)
    }
}

/// The pieces between the seams, each with its start. A long one is cut again, where its content says, so
/// that a change in or beside a large value leaves the other cuts in place.
fn cut(payload: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let [least, usual, most] = CHUNK_SIZES;
    let seams = memmem::find_iter(payload, SEAM).map(|at| at + 2).chain([payload.len()]);
    let ends = spans(seams).flat_map(move |span| {
        let long = payload.get(span.clone()).filter(|it| it.len() > most);
        let chunks =
            long.into_iter().flat_map(move |it| FastCDC::new(it, least, usual, most).skip(1));
        // A piece is stored as text, so no cut may fall inside a character.
        let starts_character = |at: &usize| payload[*at] & 0xc0 != 0x80;
        chunks.map(move |it| span.start + it.offset).filter(starts_character).chain([span.end])
    });
    spans(ends).map(|span| (span.start, &payload[span]))
}

fn spans(ends: impl Iterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_gives_back_the_payload_and_holds_little_but_what_changed() {
        let mut random = fastrand::Rng::with_seed(1);
        let item =
            |number: u32| format!(r#"{{"address":"é{number}","filler":"{}"}}"#, "x".repeat(30));
        for _ in 0..100 {
            let mut items: Vec<_> = (0..200).map(item).collect();
            let old = items.join(",").into_bytes();
            let edits = random.usize(..8);
            for _ in 0..edits {
                let (at, other) = (random.usize(..items.len()), random.usize(..items.len()));
                match random.u8(..4) {
                    0 => _ = items.remove(at),
                    1 => items.insert(at, item(random.u32(..))),
                    2 => items.swap(at, other),
                    _ => items[at] = "{}".into(),
                }
            }
            let new = items.join(",").into_bytes();
            let patch = Patch::between((Digest::of(&old), &old), (Digest::of(&new), &new)).unwrap();
            assert_eq!(patch.apply(&old), Some(new.clone()));
            assert!(serde_json::to_vec(&patch).unwrap().len() < 300 + 150 * edits);
            assert_eq!(patch.apply(&old[1..]), None);
        }
    }

    #[test]
    fn a_change_in_a_large_value_repeats_little_of_it() {
        let old: String = (0..20_000).map(|it| format!("línea {it} 赤府\\n")).collect();
        for line in ["línea 0 ", "línea 7000 ", "línea 19999 "] {
            let (old, new) = (old.as_bytes(), old.replace(line, "otra").into_bytes());
            let patch = Patch::between((Digest::of(old), old), (Digest::of(&new), &new)).unwrap();
            assert_eq!(patch.apply(old), Some(new));
            assert!(serde_json::to_vec(&patch).unwrap().len() < 10_000);
        }
    }
}
