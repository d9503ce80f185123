//! What an upload may hold, and what a request may name in it.

use gabion_lang::Digest;
use serde_json::json;
use tar::{Builder, EntryType, Header};

use super::harness::Server;
use super::projects::{archive, gzip, note};

/// The header is filled in by hand, since the library refuses to write a bad path.
fn header(kind: EntryType, path: &str, target: &str, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_size(size as u64);
    header.set_cksum();
    header
}

/// Each entry is a kind, a path, a link's target and the content.
fn archive_of(entries: &[(EntryType, &str, &str, &[u8])]) -> Vec<u8> {
    let mut builder = Builder::new(Vec::new());
    for (kind, path, target, content) in entries {
        builder.append(&header(*kind, path, target, content.len()), *content).unwrap();
    }
    builder.into_inner().unwrap()
}

fn path_of(archive: &[u8]) -> String {
    format!("/v1/bundles/sha256:{}", Digest::of(archive))
}

#[test]
fn a_bundle_is_kept_under_the_digest_of_its_bytes() {
    let server = Server::start(json!({}));
    let (api, plain) = (server.api("red"), archive(&note()));
    for bytes in [gzip(&plain), plain] {
        api.get(&path_of(&bytes)).refuses(404, "not-found");
        let digest = format!("sha256:{}", Digest::of(&bytes));
        let expected = json!({ "digest": digest, "size": bytes.len() });
        for _ in 0..2 {
            assert_eq!(api.post_bundle(&bytes).is(201).json(), expected);
        }
        assert_eq!(api.get(&path_of(&bytes)).is(200).json(), expected);
    }
}

#[test]
fn links_devices_and_paths_that_leave_are_refused() {
    let server = Server::start(json!({}));
    let api = server.api("red");
    let absolute = server.site.path("escaped").display().to_string();
    let file = |path| (EntryType::Regular, path, "", &b"text"[..]);
    let special = |kind, target| (kind, "odd", target, &b""[..]);
    let cases: [&[_]; 13] = [
        &[file("../escaped")],
        &[file("a/../../escaped")],
        &[file("a/../escaped")],
        &[file(&absolute)],
        &[(EntryType::Directory, "../escaped/", "", b"")],
        &[(EntryType::GNULongName, "././@LongLink", "", b"../escaped\0"), file("harmless")],
        &[(EntryType::XHeader, "pax", "", b"19 path=../escaped\n"), file("harmless")],
        &[special(EntryType::Symlink, absolute.as_str())],
        &[special(EntryType::Symlink, ".."), file("odd/escaped")],
        &[file("inside"), special(EntryType::Symlink, "inside")],
        &[file("inside"), special(EntryType::Link, "inside")],
        &[special(EntryType::Fifo, "")],
        &[special(EntryType::Char, "")],
    ];
    for entries in cases {
        let plain = archive_of(entries);
        for bytes in [gzip(&plain), plain] {
            let answer = api.post_bundle(&bytes);
            assert_eq!(answer.status, 422, "{entries:?}: {}", answer.text);
            answer.refuses(422, "bad-bundle");
            api.get(&path_of(&bytes)).refuses(404, "not-found");
        }
    }
    assert!(server.site.names("..").iter().all(|name| !name.contains("escaped")));
}

#[test]
fn what_is_no_whole_archive_is_refused() {
    let server = Server::start(json!({}));
    let plain = archive(&note());
    let packed = gzip(&plain);
    for bytes in [&b"<html>".repeat(200)[..], &plain[..520], &packed[..packed.len() / 2]] {
        server.api("red").post_bundle(bytes).refuses(422, "bad-bundle");
    }
}

#[test]
fn a_bundle_is_limited_as_sent_and_as_unpacked() {
    let tenants = json!({ "red": { "policy": { "bundle-size": "64KiB" } } });
    let server = Server::start(json!({ "tenants": tenants }));
    let (api, zeros) = (server.api("red"), vec![0; 40 << 10]);
    let file = |path| (EntryType::Regular, path, "", &zeros[..]);
    api.upload(&archive_of(&[file("one")]));

    let large = archive_of(&[file("one"), file("two")]);
    let headers = archive_of(&[(EntryType::Directory, "d/", "", &b""[..]); 2000]);
    let long_name = vec![b'n'; 1 << 20];
    let named = archive_of(&[(EntryType::GNULongName, "././@LongLink", "", &long_name), file("a")]);
    for bytes in [gzip(&large), gzip(&headers), gzip(&named), large.clone()] {
        api.post_bundle(&bytes).refuses(413, "too-large");
        api.get(&path_of(&bytes)).refuses(404, "not-found");
    }
    server.api("blue").upload(&large);
}

#[test]
fn a_request_names_nothing_outside_its_bundle() {
    let server = Server::start(json!({}));
    let (api, sources) = (server.api("red"), note());
    // A good project lies on the server, so only a refusal can fail these plans.
    for (name, bytes) in sources.files("") {
        server.site.write(&format!("outside/{name}"), bytes);
    }
    server.site.write("outside/inputs.json", r#"{"word": "outside"}"#);
    let outside = server.site.path("outside").display().to_string();
    let climbing = format!("{}{}", "../".repeat(30), &outside[1..]);
    let bundle = api.upload(&archive(&sources));
    for place in [&outside, &climbing] {
        for (field, path) in [("root", place.clone()), ("stack-file", format!("{place}/dev.ub"))] {
            let request = json!({ "bundle": bundle, field: path });
            api.error(&api.post("/v1/stacks/app/dev/plans", &request).accepted());
        }
        let file = json!({ "name": format!("{place}/inputs.json"), "text": r#"{"word": "sent"}"# });
        let request = json!({ "bundle": bundle, "input-files": [file] });
        let plan = api.post("/v1/stacks/app/dev/plans", &request).accepted();
        api.ends(&plan, "succeeded");
        api.get(&format!("/v1/plans/{plan}?format=text")).says("'sent'");
        assert_eq!(server.site.read("outside/inputs.json"), r#"{"word": "outside"}"#);

        let reaching = note();
        let asset = format!("factory: {{ assets: {{ a: '{place}/inputs.json' }}");
        reaching.edit("factory.ub", "factory: {", &asset);
        api.error(&api.start_plan("dev", &api.upload(&archive(&reaching))));
    }
}

#[test]
fn directories_that_paths_only_imply_count_against_a_limit() {
    let mut builder = Builder::new(Vec::new());
    for number in 0..200 {
        let path = format!("{number}{}{}", "x".repeat(800), "/a".repeat(100));
        builder.append_data(&mut header(EntryType::Regular, "", "", 0), path, &b""[..]).unwrap();
    }
    let server = Server::start(json!({}));
    server
        .api("red")
        .post_bundle(&builder.into_inner().unwrap())
        .refuses(413, "too-large")
        .says("paths");
}
