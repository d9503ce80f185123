//! Hover, definitions, references, symbols and formatting.

use serde_json::{Value, json};

use super::client::Client;
use super::{FACTORY, sample};

#[test]
fn a_hover_has_the_type_and_the_description() {
    let world = sample();
    let mut client = Client::start(&world);
    let described = world.ok("provider inspect gabion:std --format json").stdout;
    for (path, marked, under, expected) in [
        (
            "factory.ub",
            "zone: input.zo¦ne",
            "zone",
            "input.zone: string\n```\nOù 🌍\n\nThe default is `'eu'`. It must be one of",
        ),
        (
            "factory.ub",
            "ho¦sts:",
            "hosts",
            "local.hosts: list(object({ name: string, zone: string }))",
        ),
        ("factory.ub", "{ resource.¦id.", "id", "resource.id: std.random-id"),
        ("factory.ub", "resource.home.pa¦th", "path", "path: string\n```\nWhere it is"),
        ("factory.ub", "page { ti¦tle", "title", "title: string\n```\nIts nâme 😀\n\nRequired."),
        (
            "factory.ub",
            "site.pa¦ge",
            "page",
            "site.page: resource\n```\nOne page\n\nTakes:\n\n- `title: string`",
        ),
        ("factory.ub", "si¦te.page", "site", "site: './site'"),
        ("factory.ub", "@each.val¦ue", "value", "@each.value"),
        ("factory.ub", "@dep¦ends-on", "@depends-on", "@depends-on\n```\nNodes to wait for"),
        ("factory.ub", ": pa¦ge.path", "page", "page: object({ path: string })"),
        ("dev.ub", "ti¦tle", "title", "title: string\n```\nRequired."),
        ("dev.ub", "wri¦te", "write", "write\n```\nDirectories"),
    ] {
        let hover = client.ask("hover", client.at(path, marked));
        let text = hover["contents"]["value"].as_str().expect(marked);
        assert!(text.starts_with(&format!("```gabion\n{expected}")), "{marked}: {text}");
        assert_eq!(client.under(path, &hover["range"]), under);
    }
    for marked in ["std.fs-fi¦le", "con¦tent:", "salt.h¦ex"] {
        let hover = client.ask("hover", client.at("site/page.ub", marked));
        let about = hover["contents"]["value"].as_str().unwrap().lines().nth(3).expect(marked);
        assert!(about.len() > 10 && described.contains(about), "{about}");
    }
    assert_eq!(client.ask("hover", client.at("factory.ub", " ¦ resources")), Value::Null);
}

#[test]
fn a_description_cannot_load_an_image() {
    let world = sample();
    world.edit("site/page.ub", "One page", "![x](http://127.0.0.1/x) <img> `<b>`");
    let mut client = Client::start(&world);
    let hover = client.ask("hover", client.at("factory.ub", "site.pa¦ge"));
    assert!(
        hover["contents"]["value"]
            .as_str()
            .unwrap()
            .contains(r"!\[x](http://127.0.0.1/x) \<img> `<b>`")
    );
}

#[test]
fn a_definition_may_lie_in_a_composite_or_in_the_factory() {
    let world = sample();
    let mut client = Client::start(&world);
    for (path, marked, expected) in [
        ("factory.ub", "{{ input.ti¦tle", "factory.ub:9 title"),
        ("factory.ub", "{{ in¦put.title", "factory.ub:9 title"),
        ("factory.ub", "[input.ti¦tle", "factory.ub:9 title"),
        ("factory.ub", "[resource.i¦d]", "factory.ub:17 id"),
        ("factory.ub", "site.pa¦ge", "site/page.ub:1 page"),
        ("factory.ub", "'./si¦te'", "site/page.ub:1 page"),
        ("factory.ub", "page { ti¦tle", "site/page.ub:4 title"),
        ("factory.ub", "home.pa¦th", "site/page.ub:12 path"),
        ("dev.ub", "ti¦tle", "factory.ub:9 title"),
        ("dev.ub", "local.wo¦rd", "dev.ub:2 word"),
    ] {
        let location = client.ask("definition", client.at(path, marked));
        assert_eq!(client.place(&location), expected, "{marked}");
    }
    let cursor = client.typing("dev.ub", "{ title", "{ disk: { g¦ib: 1 }, title");
    let location = client.ask("definition", cursor);
    assert_eq!(client.place(&location), "factory.ub:6 gib");
    assert_eq!(client.ask("definition", client.at("factory.ub", "std.ran¦dom")), Value::Null);
}

#[test]
fn references_cross_files_in_both_directions() {
    let world = sample();
    let mut client = Client::start(&world);
    let mut references = |path, marked, with_declaration: bool| {
        let mut cursor = client.at(path, marked);
        cursor["context"]["includeDeclaration"] = json!(with_declaration);
        let found = client.ask("references", cursor);
        Vec::from_iter(found.as_array().unwrap().iter().map(|it| client.place(it))).join(", ")
    };
    assert_eq!(
        references("site/page.ub", "{ ti¦tle", true),
        "site/page.ub:4 title, factory.ub:19 title, factory.ub:20 title, site/page.ub:9 title"
    );
    assert_eq!(
        references("factory.ub", "ti¦tle: { type", false),
        "dev.ub:3 title, factory.ub:12 title, factory.ub:19 title"
    );
}

#[test]
fn symbols_are_an_outline_even_of_broken_text() {
    fn outline(symbols: &Value) -> String {
        let one = |it: &Value| match (it["name"].as_str().unwrap(), outline(&it["children"])) {
            (name, inner) if inner.is_empty() => {
                format!("{name}{}", it["detail"].as_str().unwrap())
            }
            (name, inner) => format!("{name}({inner})"),
        };
        Vec::from_iter(symbols.as_array().unwrap().iter().map(one)).join(" ")
    }
    let world = sample();
    let mut client = Client::start(&world);
    let cursor = client.typing("site/page.ub", "input.title", "(input.¦");
    assert_eq!(
        outline(&client.ask("documentSymbol", cursor)),
        "page(description imports(std) inputs(title wide) resources(saltstd.random-id filestd.fs-file) outputs(path))"
    );
}

#[test]
fn formatting_agrees_with_the_command_and_leaves_broken_text() {
    let world = sample();
    world.ok("fmt factory.ub");
    let mut client = Client::start(&world);
    for text in [FACTORY.to_owned(), FACTORY.replace('\n', "\r\n"), FACTORY.trim_end().to_owned()] {
        client.write("factory.ub", &text);
        let edits = client.ask("formatting", client.cursor("factory.ub", 0));
        assert_eq!(client.edited("factory.ub", &edits), world.read("factory.ub"));
    }
    let cursor = client.typing("factory.ub", "factory", "¦factory");
    assert_eq!(client.ask("formatting", cursor), json!([]));
    let cursor = client.typing("factory.ub", "factory: {", "¦factory: (");
    assert_eq!(client.ask("formatting", cursor), Value::Null);
}

#[test]
fn only_a_marked_value_is_called_sensitive() {
    let world = sample();
    let mut client = Client::start(&world);
    let mut is_called_so = |old, new| {
        let cursor = client.typing("factory.ub", old, new);
        client.ask("hover", cursor)["contents"]["value"].as_str().unwrap().contains("Sensitive")
    };
    assert!(!is_called_so("resource.home.path", "input.zo¦ne, broken:"));
    assert!(is_called_so("title: { type: string", "ti¦tle: { @sensitive: true, type: string"));
}

#[test]
fn a_call_shows_the_parameter_at_hand() {
    let world = sample();
    let mut client = Client::start(&world);
    for (new, expected) in
        [("@core.split('a, b', ¦", "separator: string"), ("@core.split([1, ¦", "text: string")]
    {
        let cursor = client.typing("factory.ub", "resource.home.path", new);
        let help = client.ask("signatureHelp", cursor);
        let active = help["activeParameter"].as_u64().unwrap() as usize;
        assert_eq!(help["signatures"][0]["parameters"][active]["label"], expected);
    }
}
