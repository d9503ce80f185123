use super::client::Client;
use super::sample;
use crate::harness::World;

/// Each case is a text, what is typed in its place, the title of the first fix, and a part of the result, which
/// must have no fault.
#[track_caller]
fn check(world: &World, path: &str, cases: &[(&str, &str, &str, &str)]) {
    let mut client = Client::start(world);
    for (old, new, title, expected) in cases {
        let cursor = client.typing(path, old, new);
        let actions = client.ask("codeAction", cursor);
        let action = &actions[0];
        assert_eq!(action["title"], *title, "{new}");
        let text = client.edited(path, &action["edit"]["changes"][client.uri(path)]);
        assert!(text.contains(expected), "{new}: {text}");
        assert_eq!(client.check(path, &text), [""; 0], "{text}");
    }
}

const VALUE: &str = "resource.home.path";
const QUOTE: &str = "Put it in single quotes";

#[test]
fn misspellings_and_foreign_habits_are_mended() {
    check(
        &sample(),
        "factory.ub",
        &[
            (
                "{{ input.title",
                "{{ input.titel¦",
                "Change `titel` to `title`",
                "😀 {{ input.title }}",
            ),
            ("random-id", "¦random-di", "Change `random-di` to `random-id`", "std.random-id"),
            (
                "byte-length: 4",
                "¦byte-lenght: 4",
                "Change `byte-lenght` to `byte-length`",
                "byte-length: 4",
            ),
            (
                "byte-length: 4",
                "¦byte_length: 4",
                "Change `byte_length` to `byte-length`",
                "byte-length: 4",
            ),
            ("byte-length: 4", "¦byte-length = 4", "Change `=` to `:`", "byte-length: 4"),
            ("default: 'eu'", "¦defalt: 'eu'", "Change `defalt` to `default`", "default: 'eu'"),
            (VALUE, "¦resource.home.paht", "Change `paht` to `path`", VALUE),
            (VALUE, "¦local.zone", "Change `local.zone` to `input.zone`", "value: input.zone"),
            (VALUE, "¦var.zone", "Change `var` to `input`", "value: input.zone"),
            (VALUE, "¦upper('a')", "Change `upper` to `@core.upper`", "@core.upper('a')"),
            (VALUE, "¦@core.uper('a')", "Change `uper` to `upper`", "@core.upper('a')"),
            (VALUE, "¦core.upper('a')", "Put `@` before it", "@core.upper('a')"),
            (VALUE, "¦input.note.text", "Put `?` before it", "input.note?.text"),
            (VALUE, "¦input.disk?.gib", "Change `?.` to `.`", "input.disk.gib"),
            (VALUE, "¦'{{ input.zone }}'", "Put `$` before it", "$'{{ input.zone }}'"),
            (VALUE, r#"¦"it's \"é\"\n""#, QUOTE, r#"'it\'s "é"\n'"#),
            (VALUE, r#"¦"é ${ input.zone }""#, "Write it with slots", "$'é {{ input.zone }}'"),
            (VALUE, "¦'${input.zone}'", "Write it with slots", "$'{{ input.zone }}'"),
            ("site.page", "¦sit.page", "Change `sit` to `site`", "site.page"),
            ("std.random-id", "¦sd.random-id", "Change `sd` to `std`", "std.random-id"),
            (
                "@for-each: ['x']",
                "¦for_each: ['x']",
                "Change `for_each` to `@for-each`",
                "{ @for-each: ['x']",
            ),
            (
                "  locals",
                "  state-moves: [\n    ¦{ from: resource.a, to: resource.idz },\n  ]\n  locals",
                "Remove this move",
                "[\n  ]",
            ),
            (VALUE, "¦hello", QUOTE, "'hello'"),
            (VALUE, "¦{ API_KEY: 1 }", QUOTE, "{ 'API_KEY': 1 }"),
            ("  locals", "  // ¦why\n  locals", "Change `//` to `#`", "# why"),
        ],
    );
}

#[test]
fn what_is_missing_is_added_in_the_layout_around_it() {
    let node = "id: std.random-id { byte-length: 4 }";
    let with = |new: &str| format!("{node}\n    ¦f: std.fs-file {new}");
    let both = "Add `path`, `content`";
    check(
        &sample(),
        "factory.ub",
        &[
            (node, &with("{}"), both, "fs-file {\n      path: ''\n      content: ''\n    }\n"),
            (node, &with("{ path: 'é' }"), "Add `content`", "{ path: 'é', content: '' }"),
            (node, &with("{ path: 'é', }"), "Add `content`", "{ path: 'é', content: '' }"),
            (
                node,
                &with("{\n      path: 'a' # why\n    }"),
                "Add `content`",
                "'a' # why\n      content: ''\n    }",
            ),
            (VALUE, "¦input.new", "Add `new` to `inputs`", "\n    new: { type: string }\n  }"),
            (VALUE, "¦local.new", "Add `new` to `locals`", "\n    new: ''\n  }"),
            (
                "std: 'gabion:std', site: './site' }\n",
                "site: './site' }\n  actions: { ¦a: std.exec-command { argv: ['a'] } }\n",
                "Add `std` to `imports`",
                "'./site', std: 'gabion:std' }",
            ),
        ],
    );
    let world = World::empty();
    world.write(
        "factory.ub",
        "factory: {\r\n\tresources: { a: std.random-id { byte-length: 1 } }\r\n}\r\n",
    );
    let imports = "}\r\n\timports: {\r\n\t\tstd: 'gabion:std'\r\n\t}\r\n}";
    check(&world, "factory.ub", &[("a:", "¦a:", "Add `std` to `imports`", imports)]);
}

#[test]
fn a_stack_gets_its_inputs_grants_and_key() {
    check(
        &sample(),
        "dev.ub",
        &[
            (
                "title: $'😀 {{ local.word }}' ",
                "¦",
                "Add `title` to `factory.inputs`",
                "{ inputs: { title: '' } }",
            ),
            ("title:", "¦zoen: 'eu', title:", "Change `zoen` to `zone`", "zone: 'eu'"),
            ("write", "¦wirte", "Change `wirte` to `write`", "write: ['out']"),
            ("key-file {}", "¦env-ky { env-var: 'K' }", "Change `env-ky` to `env-key`", "env-key"),
        ],
    );
    let world = sample();
    world.edit("dev.ub", "  encryption: key-file {}\n", "");
    check(
        &world,
        "dev.ub",
        &[("stack", "¦stack", "Add `encryption`", "\n  encryption: key-file {}\n}")],
    );
}

#[test]
fn a_fix_changes_only_the_faulty_word_and_never_a_meaning() {
    let world = sample();
    let mut client = Client::start(&world);
    for (old, new, expected) in [
        ("site.page", "¦sit.website", Some("site.website")),
        ("title: { type: string", "title: { type: ¦lst(lst(string))", Some("list(lst(string))")),
        (VALUE, "7 // ¦2\n", None),
    ] {
        let cursor = client.typing("factory.ub", old, new);
        let edit = client
            .ask("codeAction", cursor)
            .get(0)
            .map(|it| it["edit"]["changes"][client.uri("factory.ub")].clone());
        let text = edit.map(|it| client.edited("factory.ub", &it));
        assert_eq!(
            text.as_ref().map(|it| it.contains(expected.unwrap())),
            expected.map(|_| true),
            "{text:?}"
        );
    }
}
