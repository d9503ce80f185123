//! Guessing which known word an unknown one was meant to be.

/// The words of other languages, and ours for the same.
const SYNONYMS: [(&str, &str); 12] = [
    ("array", "list"),
    ("backend", "state"),
    ("bool", "boolean"),
    ("count", "@for-each"),
    ("@count", "@for-each"),
    ("each", "@each"),
    ("float", "number"),
    ("int", "integer"),
    ("providers", "imports"),
    ("set", "list"),
    ("str", "string"),
    ("variables", "inputs"),
];

/// The candidate that `word` is most likely a misspelling or a synonym of. Case, and `_` for `-`, cost nothing.
pub fn did_you_mean<S: AsRef<str>>(
    word: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    // Edit distance is quadratic, and nobody types a longer name.
    const LONGEST: usize = 100;
    if word.len() > LONGEST {
        return None;
    }
    let fold = |text: &str| text.to_ascii_lowercase().replace('_', "-");
    let folded = fold(word);
    let allowed = word.len().div_ceil(3).min(3).min(word.len().saturating_sub(1));
    let distance = |candidate: &str| {
        if SYNONYMS.contains(&(word, candidate)) {
            return Some(allowed);
        }
        (candidate != word && candidate.len().abs_diff(word.len()) <= allowed)
            .then(|| strsim::osa_distance(&folded, &fold(candidate)))
    };
    candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate.as_ref())?, candidate)))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}
