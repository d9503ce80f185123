//! Seeded properties of keys and markers.

use gabion_marker::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Valid keys that are dense in the characters that escapes are made of.
const KEY: &str = "([+@.:dc(]|000028|[ 0-9a-zA-F/=_é²東😀\u{308}-]){1,40}";

fn valid_key() -> impl Strategy<Value = String> {
    let any_script =
        "\\PC{1,40}".prop_map(|text| text.replace(|c: char| !is_valid(&c.to_string()), "x"));
    prop_oneof![KEY, any_script]
}

fn marker(key: &str) -> String {
    marker_for(&format!("t.n[\"{key}\"]")).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn decoding_inverts_encoding(key in prop_oneof![KEY, "(?s).*"]) {
        prop_assert_eq!(decode(&encode(&key)).into_owned(), key.clone());
        prop_assert_eq!(unescape_key(&escape_key(&key)).into_owned(), key);
    }

    /// The rivals are the keys most likely to collide: the key's own other spellings.
    #[test]
    fn distinct_keys_never_share_a_marker(key in valid_key(), other in valid_key()) {
        for rival in [other.into(), encode(&key), escape_key(&key), decode(&key), unescape_key(&key)] {
            if rival != key && is_valid(&rival) && rival.len() < 140 {
                prop_assert_ne!(marker(&key), marker(&rival));
                let declared = format!("t.n[\"{rival}\"]");
                prop_assert!(!matches(&marker(&key), &declared));
            }
        }
    }

    #[test]
    fn a_marker_holds_only_what_aws_allows(key in valid_key()) {
        let marker = escape_address(&format!("t.n[\"{key}\"]")).into_owned();
        prop_assert!(marker.chars().all(|c| c.is_alphanumeric() || " +-=._:/@".contains(c)));
    }

    #[test]
    fn tags_read_back(key in valid_key(), padding in 0..700_usize, slot: Option<u32>) {
        let marker = marker(&("é".repeat(padding) + &key));
        prop_assert_eq!(&marker_for(&unescape_address(&marker).unwrap()).unwrap(), &marker);
        let tags = write_tags("prod", &marker, slot).unwrap();
        prop_assert!(tags.iter().all(|tag| (1..=256).contains(&tag.1.chars().count())));
        let read = read_tags("prod", |name| Some(&*tags.iter().find(|tag| tag.0 == name)?.1));
        prop_assert_eq!(read, Ok(Ownership::Ours { marker, slot }));
    }
}
