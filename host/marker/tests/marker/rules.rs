//! The format's rules, one example each.

use std::borrow::Cow;

use gabion_marker::*;

#[test]
fn classes_are_those_of_unicode_15() {
    let keys = || ('\0'..=char::MAX).map(String::from);
    assert_eq!(keys().filter(|key| is_valid(key)).count(), 148_992);
    assert_eq!(keys().filter(|key| !needs_encode(key)).count(), 136_792);
}

#[test]
fn a_plain_key_is_not_copied() {
    for convert in [encode, decode, escape_key, unescape_key, escape_address] {
        assert!(matches!(convert("São Paulo/1"), Cow::Borrowed("São Paulo/1")));
    }
}

#[test]
fn decoding_never_fails() {
    assert_eq!(decode("+00D800+110000+00002a+-00028+00000é+"), "��*+-00028+00000é+");
}

#[test]
fn a_nul_is_not_an_empty_key() {
    assert_eq!(check_key("\0").unwrap_err().to_string(), "a key cannot contain U+0000");
}

#[test]
fn only_a_sound_address_gets_a_marker() {
    for address in [
        "t",
        "t.é",
        "t.n[a]",
        "t.n[01]",
        "t.n['a']",
        "t.n[\"a",
        "t.n[0]x",
        "t.n[0][1]",
        "t.n]",
        "t.\"n\"[0]",
        "t[0].n]",
        "t:a.n[0]",
        ".t.n[0]",
        "t.n[0].",
        "t.n[\"a\"b\"]",
    ] {
        assert_eq!(marker_for(address), Err(Error::MalformedAddress), "{address}");
    }
    assert_eq!(marker_for("t.n[\"\"]"), Err(Error::EmptyKey));
    assert_eq!(marker_for("module.m[\"$\"].t.n"), Err(Error::InvalidChar('$')));
    assert_eq!(marker_for("t.n:("), Err(Error::UnescapedChar('(')));
}

#[test]
fn the_limit_counts_code_points_after_escaping() {
    let marker = |key: String| marker_for(&format!("t.n[\"{key}\"]"));
    assert_eq!(split_marker(&marker("é".repeat(1020)).unwrap()).unwrap().len(), 4);
    assert_eq!(marker("é".repeat(1021)), Err(Error::TooLong(1025)));
    assert_eq!(marker("😀".repeat(147)), Err(Error::TooLong(1033)));
    assert_eq!(split_marker(&format!("t.{}", "n".repeat(1023))), Err(Error::TooLong(1025)));
}

#[test]
fn keys_are_shown_in_hcl_quoting() {
    let address = unescape_address("t.n:${%{$+00001B+0E0001\t").unwrap();
    assert_eq!(address, r#"t.n["$${%%{$\u001b\U000e0001\t"]"#);
}

#[test]
fn tags_decide_ownership() {
    let read = |tags: &[(&str, &str)]| {
        read_tags("prod", |name| Some(tags.iter().find(|tag| tag.0 == name)?.1))
    };
    let (ours, [first, second, third, _]) = ((ESTATE_TAG, "prod"), ADDRESS_TAGS);
    assert_eq!(read(&[(ESTATE_TAG, ""), (first, "t.n")]), Ok(Ownership::Foreign));
    assert_eq!(read(&[(ESTATE_TAG, "dev"), (third, "")]), Ok(Ownership::OtherEstate("dev".into())));
    assert_eq!(read(&[ours]), Err(Error::MissingTag(first)));
    assert_eq!(read(&[ours, (first, "t.n"), (third, "")]), Err(Error::MissingTag(second)));
    assert_eq!(read(&[ours, (first, "t")]), Err(Error::MalformedMarker));
    assert_eq!(read(&[ours, (first, "t.n"), (SLOT_TAG, "01")]), Err(Error::InvalidSlot));
    let by_hand = read(&[ours, (first, "t.n[\"a."), (second, "b\"]")]);
    assert_eq!(by_hand, Ok(Ownership::Ours { marker: "t.n:a@db".into(), slot: None }));
    assert_eq!(write_tags("Prod", "t.n", None), Err(Error::InvalidEstate));
}

#[test]
fn an_address_may_be_as_gabion_prints_it() {
    for (address, marker) in [
        ("resource.page", "resource.page"),
        ("resource.page['en']", "resource.page:en"),
        (r"resource.page['it\'s']", "resource.page:it+000027s"),
        ("resource.net/resource.subnet", "module.net.resource.subnet"),
        ("resource.net['a/b']/resource.subnet['a.1']", "module.net:a/b.resource.subnet:a@d1"),
        ("resource.page:a/resource.b", "resource.page:a/resource.b"),
    ] {
        assert_eq!(marker_for(address).as_deref(), Ok(marker), "{address}");
        assert!(gabion_marker::matches(marker, address), "{address}");
    }
    assert_eq!(marker_for("resource.page['a\"b']"), Err(Error::InvalidChar('"')));
    assert_eq!(marker_for("resource.page['']"), Err(Error::EmptyKey));
    for address in ["resource.page['en", "resource.page['en']x", "resource.a/", "resource.['a']"] {
        assert_eq!(marker_for(address), Err(Error::MalformedAddress), "{address}");
    }
}
