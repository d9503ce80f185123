use serde_json::{Value, json};

use super::client::Client;
use super::{FACTORY, sample};

pub fn labels(client: &mut Client<'_>, cursor: Value) -> Vec<String> {
    let items = client.ask("completion", cursor)["items"].take();
    items.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().to_owned()).collect()
}

/// In `expected`, `…` stands for any others, and `-name` for one that must be absent.
#[track_caller]
fn check(path: &str, cases: &[(&str, &str, &str)]) {
    let world = sample();
    let mut client = Client::start(&world);
    for (old, new, expected) in cases {
        let cursor = client.typing(path, old, new);
        let found = labels(&mut client, cursor);
        let Some(some) = expected.strip_suffix(" …") else {
            assert_eq!(found.join(" "), *expected, "{new}");
            continue;
        };
        for word in some.split(' ') {
            let name = word.trim_start_matches('-');
            assert_eq!(
                found.iter().any(|it| it == name),
                name == word,
                "{word} at {new}: {found:?}"
            );
        }
    }
}

const NODE: &str = "    id: std";
const VALUE: &str = "resource.home.path }";

#[test]
fn kinds_come_from_providers_and_composites() {
    check(
        "factory.ub",
        &[
            (NODE, "    new: ¦\n    id: std", "std.fs-file site.page -std.exec-command …"),
            (NODE, "    new: std.¦\n    id: std", "fs-file random-id -exec-command …"),
            (NODE, "    new: std.fs-¦\n    id: std", "fs-file …"),
            (NODE, "    new: site.¦\n    id: std", "page"),
            (NODE, "    new: none.¦\n    id: std", ""),
            (NODE, "    ne¦\n    id: std", ""),
            ("  outputs", "  actions: { run: std.¦ }\n  outputs", "exec-command -fs-file …"),
        ],
    );
}

#[test]
fn fields_and_meta_keys_are_those_that_have_not_been_given() {
    check(
        "factory.ub",
        &[
            (NODE, "    new: std.fs-file { ¦ }\n    id: std", "path content @for-each -@trigger …"),
            (NODE, "    new: std.fs-file {\n      ¦\n    id: std", "path content …"),
            (
                NODE,
                "    new: std.fs-file { path: 'é😀' co¦ mode: 1 }\n    id: std",
                "content -path -mode …",
            ),
            (
                "@for-each: ['x'],",
                "@for-each: ['x'], @¦,",
                "wide @when -@for-each -title -@import …",
            ),
            ("@for-each: ['x'],", "@replace-order: '¦',", "create-first delete-first"),
            ("byte-length: 4", "byte-length: 4, @ignore-changes: ['¦']", "byte-length …"),
            ("@for-each: ['x'],", "wide: ¦,", "true false input.zone …"),
            (
                "  locals",
                "  ¦\n  locals",
                "description library-configs assets data-sources actions state-moves",
            ),
            ("title: { type: string }", "title: { type: string, ¦ }", "default @sensitive -type …"),
            ("title: { type: string }", "title: { type: list(¦ }", "string optional -input.zone …"),
            ("text: string", "text: { type: string, ¦ }", "default …"),
            ("kind: at-least-one-of", "kind: ¦", "predicate required-with …"),
            ("'./site'", "'¦'", "gabion:std gabion:aws ./site"),
        ],
    );
}

#[test]
fn references_follow_types_through_text_that_does_not_parse() {
    check(
        "factory.ub",
        &[
            (VALUE, "¦ }", "input.zone local.hosts resource.id @core.upper -@each.key …"),
            (VALUE, "input.¦ }", "zone disk title note"),
            (VALUE, "resource.¦ }", "id ids home pages"),
            (VALUE, "resource.home.¦ }", "path"),
            (VALUE, "resource.ids.¦ }", ""),
            (VALUE, "resource.ids['a'].h¦ }", "hex byte-length …"),
            (VALUE, "input.note?.¦ }", "text"),
            (VALUE, "local.hosts[0].¦ }", "name zone"),
            (VALUE, "local.hosts[*].¦ }", "name zone"),
            (VALUE, "@core.upper(input.disk.¦ }", "gib"),
            (VALUE, "@core.reverse(local.hosts)[0].¦ }", "name zone"),
            (VALUE, "if input.disk.¦", "gib"),
            (VALUE, "if true ¦", ""),
            (VALUE, "[ for host in local.hosts : host.¦\n}", "name zone"),
            (VALUE, "{ for i, a in local.hosts : [for b in [a] : b.¦", "name zone"),
            (VALUE, "[ for i, a in local.hosts : ¦", "i a input.zone …"),
            (VALUE, "$'é😀 {{ input.disk.¦ }}' }", "gib"),
            (VALUE, "$'''|\n  it's {{ input.disk.¦\n  ''' }", "gib"),
            (VALUE, "'input.¦' }", ""),
            (VALUE, "1 } # input.¦", ""),
            ("  locals", "  assets: { a: './site/¦' }\n  locals", "./site/page.ub"),
            (VALUE, "@core.¦ }", "upper concat …"),
            (VALUE, "@core.cast(1, ¦) }", "string object …"),
            ("@each.value.n", "@each.¦", "key value"),
            ("@each.value.n", "@each.value.¦", "n"),
            ("[resource.id]", "[¦]", "resource.id resource.ids resource.pages"),
            ("[input.title,", "[¦", "input.title -local.hosts …"),
        ],
    );
}

#[test]
fn a_bracket_that_was_left_open_earlier_does_not_mislead() {
    let world = sample();
    let mut client = Client::start(&world);
    for (old, new) in
        [("zone: input.zone }]", "zone: (input.zone"), ("byte-length: 4 }", "byte-length: 4")]
    {
        let text = FACTORY.replace(old, new).replace("    pages:", "    new: site.¦\n    pages:");
        let cursor = client.marked("factory.ub", &text);
        assert_eq!(labels(&mut client, cursor), ["page"], "{new}");
    }
}

#[test]
fn a_library_has_its_own_scope() {
    check(
        "site/page.ub",
        &[
            ("content: input.title", "content: input.¦", "title wide"),
            ("content: input.title", "content: resource.¦", "salt"),
            ("page: resource", "other: ¦\npage: resource", "resource data-source action"),
        ],
    );
}

#[test]
fn a_stack_has_the_factorys_inputs_and_providers() {
    check(
        "dev.ub",
        &[
            ("{ title", "{ ¦ title", "zone disk note"),
            ("{ title", "{ disk: { ¦ }, title", "gib"),
            ("{ title", "{ zone: ¦, title", "'eu' 'us' local.word -input.zone -@core.upper …"),
            ("{ title", "{ zone: 'u¦', title", "eu us"),
            ("local.word", "local.¦", "word"),
            ("'gabion:std': { write: ['out'] }", "¦", "gabion:std"),
            ("'gabion:std': { write: ['out'] }", "'gab¦'", "gabion:std"),
            ("['out']", "['out'] ¦", "read exec net aws -write …"),
            ("['out']", "['out'] aws: { services: ['¦'] }", "s3 sqs …"),
            ("local { path: '.gabion/state' }", "¦", "local s3"),
            ("local { path: '.gabion/state' }", "s3 { ¦ }", "bucket prefix …"),
        ],
    );
}

#[test]
fn a_file_that_was_never_saved_is_known_by_its_name() {
    let world = sample();
    let mut client = Client::start(&world);
    for (path, text, expected) in [
        ("new/factory.ub", "¦", "factory"),
        ("prod.ub", "¦", "stack"),
        ("factory.ub", "factory: {\nimports: {\ns: './site'\n}\nresources: {\na: s.¦", "page"),
        (
            "factory.ub",
            "factory: {\ninputs: {\na: { type: string }\n}\nlocals: {\nb: [input.¦",
            "a",
        ),
        ("stacks/prod.ub", "stack: {\nfactory: {\ninputs: {\n¦", "title zone disk note"),
    ] {
        let cursor = client.marked(path, text);
        assert_eq!(labels(&mut client, cursor).join(" "), expected, "{text}");
        client.close(path);
    }
}

#[test]
fn a_choice_replaces_the_whole_word_and_writes_only_what_is_missing() {
    let world = sample();
    for (takes_snippets, new, label, expected) in [
        (true, "é: std.fs-¦f", "fs-file", "é: std.fs-file {\n\tpath: ${1}\n\tcontent: ${2}\n}"),
        (false, "é: std.fs-¦f", "fs-file", "é: std.fs-file"),
        (true, "a: std.¦fs {}", "fs-file", "a: std.fs-file {}"),
        (
            true,
            "a: site.page { title: '😀', @fo¦ }",
            "@for-each",
            "a: site.page { title: '😀', @for-each:  }",
        ),
        (true, "a: site.page { t¦: 1 }", "title", "a: site.page { title: 1 }"),
        (
            true,
            "a: site.page { title: up¦ }",
            "@core.upper",
            "a: site.page { title: @core.upper(${1}) }",
        ),
    ] {
        let mut client =
            if takes_snippets { Client::start(&world) } else { Client::with(&world, json!({})) };
        let cursor = client.typing("factory.ub", NODE, &format!("    {new}\n{NODE}"));
        let items = client.ask("completion", cursor)["items"].take();
        let item = items.as_array().unwrap().iter().find(|it| it["label"] == label).expect(new);
        let text = client.edited("factory.ub", &json!([item["textEdit"]]));
        assert_eq!(text, FACTORY.replacen(NODE, &format!("    {expected}\n{NODE}"), 1));
    }
}

#[test]
fn a_member_of_what_may_be_null_brings_its_question_mark() {
    let world = sample();
    let mut client = Client::start(&world);
    for (new, expected) in [
        ("input.note.¦", "input.note?.text"),
        ("input.note?.¦", "input.note?.text"),
        ("if input.note != null then input.note.¦ else ''", "then input.note.text"),
    ] {
        let cursor = client.typing("factory.ub", "resource.home.path", new);
        let item = client.ask("completion", cursor)["items"][0].take();
        let more = item["additionalTextEdits"].as_array().into_iter().flatten();
        let text = client.edited("factory.ub", &more.chain([&item["textEdit"]]).cloned().collect());
        assert!(text.contains(expected), "{text}");
        assert_eq!(client.check("factory.ub", &text), [""; 0]);
    }
}

#[test]
fn of_very_many_names_those_that_fit_are_offered() {
    let world = sample();
    let mut client = Client::start(&world);
    let locals = String::from_iter((0..1000).rev().map(|number| format!("n{number}: 1\n")));
    let cursor =
        client.marked("factory.ub", &format!("factory: {{ locals: {{ {locals} a: n1¦ }} }}"));
    assert_eq!(client.ask("completion", cursor.clone())["isIncomplete"], true);
    let found = labels(&mut client, cursor);
    assert_eq!(found[..2], ["local.n1", "local.n199"]);
    assert!(found.iter().all(|it| it.contains('1')), "{found:?}");
}
