//! The conformance corpus, read in place.

use std::path::PathBuf;

use gabion_marker::*;
use serde_json::{Map, Value, json};

/// The reference uses code point 0 for "the key is empty", so it describes a real NUL as an empty
/// key. Gabion names the character. Only the two descriptions of these cases differ.
const NUL_DEPARTURES: [&str; 3] = ["ascii/000", "mixed-invalid/017", "mixed-invalid/040"];
const EMPTY_KEY: &str = "nothing at all (an empty key)";

fn read(file: &str) -> String {
    let beside = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let root = std::env::var_os("GABION_CORPUS").map_or_else(beside, PathBuf::from);
    let path = root.join("marker").join(file);
    let text = std::fs::read_to_string(&path);
    text.unwrap_or_else(|error| panic!("{}: {error}; set GABION_CORPUS", path.display()))
}

/// Compares every field that `answer` gives with the field of that name in each case.
fn check(file: &str, answer: impl Fn(&Value) -> Value) {
    for line in read(file).lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        if file == "keys.jsonl" && NUL_DEPARTURES.contains(&text(&case, "name")) {
            for field in ["describe", "describe_encode"] {
                assert_eq!(std::mem::replace(&mut case[field], json!("U+0000")), EMPTY_KEY);
            }
        }
        for (field, value) in answer(&case).as_object().unwrap() {
            assert_eq!(value, &case[field], "{field} of {line}");
        }
    }
}

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn keys() {
    check("keys.jsonl", |case| {
        let key = text(case, "key");
        let empty = check_key(key) == Err(Error::EmptyKey);
        json!({
            "valid": is_valid(key),
            "invalid_cp": invalid_char(key).map(u32::from).or(empty.then_some(0)),
            "describe": invalid_char(key).map(describe_char).or(empty.then(|| EMPTY_KEY.into())),
            "needs_encode": needs_encode(key),
            "first_encode_cp": first_encode_char(key).map(u32::from),
            "describe_encode": first_encode_char(key).map(describe_char),
            "encoded": encode(key),
            "key": decode(text(case, "encoded")),
        })
    });
}

#[test]
#[ignore = "needs the corpus"]
fn decoding() {
    check("decode.jsonl", |case| json!({ "decoded": decode(text(case, "input")) }));
}

#[test]
#[ignore = "needs the corpus"]
fn addresses() {
    check("addresses.jsonl", |case| match text(case, "op") {
        "escape_key" => json!({ "escaped": escape_key(text(case, "key")) }),
        "unescape_key" => json!({ "key": unescape_key(text(case, "input")) }),
        "escape" => {
            let marker = escape_address(text(case, "address"));
            let tags = split_marker(&marker).ok().map(|tags| {
                Map::from_iter(tags.into_iter().map(|(name, chunk)| (name.into(), chunk.into())))
            });
            json!({ "escaped": marker, "well_formed": is_well_formed(&marker), "tags": tags })
        }
        "unescape" => {
            let marker = text(case, "input");
            json!({ "well_formed": is_well_formed(marker), "address": unescape_address(marker) })
        }
        "gather" => {
            let joined = join_marker(|name| case["tags"][name].as_str());
            let corrupt = joined.is_err();
            json!({ "corrupt": corrupt, "value": joined.ok().flatten().unwrap_or_default() })
        }
        "matches" => json!({ "matches": matches(text(case, "observed"), text(case, "declared")) }),
        "estate" => json!({ "valid": is_valid_estate(text(case, "estate")) }),
        "slot" => json!({ "slot": parse_slot(text(case, "input")) }),
        other => panic!("unknown operation {other}"),
    });
}

#[test]
#[ignore = "needs the corpus"]
fn every_code_point_has_its_class() {
    let classes: Value = serde_json::from_str(&read("classes.json")).unwrap();
    let [valid, plain] = ["encodable", "unescaped"].map(|name| {
        let ranges: Vec<(usize, usize)> = serde_json::from_value(classes[name].clone()).unwrap();
        let mut members = vec![false; 0x11_0000];
        ranges.into_iter().for_each(|(first, last)| members[first..=last].fill(true));
        members
    });
    for character in '\0'..=char::MAX {
        let (key, point) = (character.to_string(), character as usize);
        assert_eq!(
            (is_valid(&key), !needs_encode(&key)),
            (valid[point], plain[point]),
            "{point:X}"
        );
    }
}
