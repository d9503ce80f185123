use serde_json::json;

use super::client::Client;
use super::{FACTORY, LIBRARY, sample};
use crate::harness::World;

fn rename(client: &mut Client<'_>, path: &str, marked: &str, new: &str) -> Result<(), String> {
    let mut cursor = client.at(path, marked);
    cursor["newName"] = json!(new);
    let edit = client.request("textDocument/rename", cursor).map_err(|it| it.message)?;
    client.apply(&edit);
    Ok(())
}

/// The sample's objects are random, so one that is made again shows in a file's name or in an id.
fn objects(world: &World) -> Vec<String> {
    let state = world.ok("state pull").stdout;
    let ids = regex::Regex::new(r#""hex": ?"\w+""#).unwrap();
    let mut ids = Vec::from_iter(ids.find_iter(&state).map(|it| it.as_str().to_owned()));
    ids.sort();
    assert_eq!(ids.len(), 5);
    [ids, world.names("out")].concat()
}

#[test]
fn no_rename_makes_an_object_again() {
    rename_all_sorts(true);
}

#[test]
fn nor_do_all_of_them_in_one_apply() {
    rename_all_sorts(false);
}

fn rename_all_sorts(applies_each: bool) {
    let world = sample();
    world.ok("up --yes");
    let (before, mut client) = (objects(&world), Client::start(&world));
    for (path, marked, new) in [
        ("factory.ub", "{ resource.i¦d.", "token"),
        ("factory.ub", "i¦ds:", "tokens"),
        ("factory.ub", "ho¦me:", "front"),
        ("factory.ub", "pa¦ges:", "all"),
        ("site/page.ub", "resource.sa¦lt", "pepper"),
        ("factory.ub", "to¦kens:", "ids"),
        ("factory.ub", "¦token:", "key"),
        ("factory.ub", "¦key: std", "id"),
        ("factory.ub", "¦std.random", "standard"),
        ("factory.ub", "site.¦page", "sheet"),
        ("dev.ub", "ti¦tle", "heading"),
        ("dev.ub", "local.wo¦rd", "term"),
        ("site/page.ub", "{ ti¦tle", "name"),
        ("site/page.ub", "outputs: { ¦path", "place"),
        ("factory.ub", "for ¦page", "one"),
    ] {
        rename(&mut client, path, marked, new)
            .unwrap_or_else(|reason| panic!("{marked}: {reason}"));
        if applies_each || new == "one" {
            world.ok("up --yes");
            assert_eq!(objects(&world), before, "{marked}");
        }
    }
    let factory = world.read("factory.ub");
    let moves = "  state-moves: [
    { from: resource.key, to: resource.id },
    { from: resource.tokens[*], to: resource.ids[*] },
    { from: resource.home, to: resource.front },
    { from: resource.pages[*], to: resource.all[*] },
    { from: resource.token, to: resource.key },
  ]\n}\n";
    assert!(factory.ends_with(moves), "{factory}");
    assert!(factory.contains("[ for one in resource.all : one.place ]"), "{factory}");
    assert!(factory.contains("front: site.sheet { name: $'é😀 {{ input.heading }}'"), "{factory}");
}

#[test]
fn a_stack_that_applies_late_follows_the_whole_chain() {
    let world = sample();
    world.ok("up --yes");
    let (before, mut client) = (objects(&world), Client::start(&world));
    for (marked, new) in
        [("¦ids:", "b1"), ("¦b1:", "b2"), ("¦pages:", "p1"), ("¦p1:", "p2"), ("¦p2:", "pages")]
    {
        rename(&mut client, "factory.ub", marked, new).unwrap();
    }
    world.ok("up --yes");
    assert_eq!(objects(&world), before);
}

#[test]
fn a_move_joins_a_list_however_that_is_written() {
    let entry = "{ from: resource.id, to: resource.new }";
    let old = "{ from: resource.x, to: resource.id }";
    for (list, expected) in [
        ("[]".to_owned(), format!("[{entry}]")),
        (format!("[{old}]"), format!("[{old}, {entry}]")),
        (format!("[\n    {old} # é\n  ]"), format!("[\n    {old}, # é\n    {entry},\n  ]")),
        ("[ # none\n  ]".to_owned(), format!("[ # none\n    {entry},\n  ]")),
    ] {
        let world = sample();
        world.edit("factory.ub", "  locals", &format!("  state-moves: {list}\n  locals"));
        rename(&mut Client::start(&world), "factory.ub", "¦id: std", "new").unwrap();
        assert!(world.read("factory.ub").contains(&expected), "{}", world.read("factory.ub"));
    }
}

#[test]
fn a_library_is_renamed_in_every_factory_of_its_project() {
    let world = World::empty();
    world.write("project.ub", "project: {}");
    world.write("site/page.ub", LIBRARY);
    for name in ["one", "two"] {
        world.write(&format!("{name}/factory.ub"), FACTORY.replace("./site", "../site"));
    }
    rename(&mut Client::start(&world), "one/factory.ub", "home.¦path", "place").unwrap();
    for name in ["one", "two"] {
        assert!(world.read(&format!("{name}/factory.ub")).contains("page.place"));
        world.ok(&format!("check {name}"));
    }
}

#[test]
fn a_rename_that_would_do_harm_is_refused_with_its_reason() {
    let world = sample();
    let moves = "  state-moves: [{ from: resource.was, to: resource.home }]\n  locals";
    world.edit("factory.ub", "  locals", moves);
    let mut client = Client::start(&world);
    for (marked, new, reason) in [
        ("¦id: std", "ids", "given twice"),
        ("¦id: std", "my_id", "letters, digits and hyphens"),
        ("¦id: std", "was", "has a move from `resource.was`"),
        ("for ¦page", "input", "a meaning of its own"),
        ("¦byte-length", "size", "only a name that a `.ub` file declares"),
        ("¦factory", "plant", "only a name that a `.ub` file declares"),
    ] {
        let refusal = rename(&mut client, "factory.ub", marked, new).unwrap_err();
        assert!(refusal.contains(reason), "{marked}: {refusal}");
    }
    client.typing("factory.ub", "@depends-on", "¦@dependson");
    assert!(
        rename(&mut client, "factory.ub", "¦id: std", "new")
            .unwrap_err()
            .contains("may hide a use")
    );
    client.typing("factory.ub", "resource.home.path", "(resource.id.¦");
    assert!(
        rename(&mut client, "factory.ub", "¦id: std", "new")
            .unwrap_err()
            .contains("may hide a use")
    );
}

#[test]
fn an_output_keeps_its_name_where_that_is_part_of_a_value() {
    let id = "id: std.random-id { byte-length: 4";
    for (old, new, is_refused) in [
        (id, format!("{id}, keepers: resource.pages"), true),
        (id, format!("{id}, prefix: @core.lookup(resource.home, 'path', '')"), true),
        (id, format!("{id}, keepers: {{ a: [resource.home ] }}"), true),
        ("@for-each: ['x']", "@for-each: resource.home".to_owned(), true),
        ("resource.home.path", "[for name, value in resource.home : name]".to_owned(), true),
        ("resource.home.path", "resource.home".to_owned(), true),
        ("resource.home.path", "@core.values(resource.pages)[0].path".to_owned(), false),
        ("resource.home.path", "@core.length(resource.pages)".to_owned(), false),
    ] {
        let world = sample();
        world.edit("factory.ub", ", @depends-on: [resource.id]", "");
        world.edit("factory.ub", old, &new);
        let outcome =
            rename(&mut Client::start(&world), "site/page.ub", "outputs: { ¦path", "place");
        assert_eq!(
            outcome.as_ref().err().map(|it| it.contains("as a whole")),
            is_refused.then_some(true),
            "{new}: {outcome:?}"
        );
    }
}

#[test]
fn a_name_is_taken_back_only_past_plain_renames() {
    for moves in [
        "{ from: resource.a, to: resource.ids }, { from: resource.ids, to: resource.ids['a'] }",
        "{ from: resource.a[*], to: resource.ids[*] }, { from: resource.ids['c'], to: resource.ids['a'] }",
        "{ from: resource.a['c'], to: resource.a['a'] }, { from: resource.a[*], to: resource.ids[*] }",
    ] {
        let world = sample();
        world.edit("factory.ub", "  locals", &format!("  state-moves: [{moves}]\n  locals"));
        let refusal = rename(&mut Client::start(&world), "factory.ub", "¦ids:", "a").unwrap_err();
        assert!(refusal.contains("has a move from"), "{refusal}");
    }
}

#[test]
fn an_output_is_completed_and_renamed_through_a_link() {
    let world = World::empty();
    world.write("project.ub", "project: {}");
    world.write("net/factory.ub", "factory: { outputs: { subnet: { value: 'a' } } }");
    world.write("app/factory.ub", "factory: { inputs: { subnet: { type: string } } }");
    let rest = "state: local { path: 's' }, encryption: noop {}";
    world.write("net/dev.ub", format!("stack: {{ {rest} }}"));
    let link = "upstream: { net: { stack: '../net/dev.ub' } }, factory: { inputs: { subnet: upstream.net.subnet } }";
    world.write("app/dev.ub", format!("stack: {{ {link}, {rest} }}"));
    let mut client = Client::start(&world);
    let cursor = client.at("app/dev.ub", "net.¦subnet");
    assert_eq!(super::completion::labels(&mut client, cursor), ["subnet"]);
    rename(&mut client, "net/factory.ub", "¦subnet", "range").unwrap();
    assert!(world.read("app/dev.ub").contains("{ subnet: upstream.net.range }"));

    client.typing("app/dev.ub", "upstream.net.range", "upstream.net¦");
    assert!(
        rename(&mut client, "net/factory.ub", "¦range", "block")
            .unwrap_err()
            .contains("as a whole")
    );
}
