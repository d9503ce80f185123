use super::client::Client;
use super::{FACTORY, LIBRARY, STACK, sample};
use crate::harness::{World, component};

#[test]
fn faults_come_and_go_with_unsaved_edits() {
    let world = sample();
    let mut client = Client::start(&world);
    assert_eq!(client.check("factory.ub", FACTORY), [""; 0]);
    let faulty = FACTORY.replace("{{ input.title", "{{ input.titel");
    let expected = ["error at input.titel: `input.titel` is not declared\ndid you mean `title`?"];
    assert_eq!(client.check("factory.ub", &faulty), expected);
    assert_eq!(client.check("factory.ub", &faulty.replace('\n', "\r\n")), expected);
    assert_eq!(
        client.check("factory.ub", &format!("\u{FEFF}{}", faulty.replacen('\n', "", 18))),
        expected
    );
    assert_eq!(client.check("factory.ub", FACTORY), [""; 0]);
}

#[test]
fn an_edit_of_a_library_reaches_its_callers_until_it_is_closed() {
    let world = sample();
    let mut client = Client::start(&world);
    client.check("factory.ub", FACTORY);
    assert_eq!(client.check("site/page.ub", &LIBRARY.replace(", default: false", "")), [""; 0]);
    assert!(client.await_faults("factory.ub", 2)[0].contains("`site.page` needs `wide`"));
    client.close("site/page.ub");
    client.await_faults("factory.ub", 0);
}

#[test]
fn the_faults_of_a_library_that_is_not_open_follow_the_disk() {
    let world = sample();
    let mut client = Client::start(&world);
    client.check("factory.ub", FACTORY);
    world.edit("site/page.ub", "input.title", "input.tile");
    assert!(client.await_faults("site/page.ub", 1)[0].starts_with("error at input.tile"));
    client.close("factory.ub");
    client.await_faults("site/page.ub", 0);
}

#[test]
fn a_stack_is_checked_against_its_factory() {
    let world = sample();
    let mut client = Client::start(&world);
    for (old, new, expected) in [
        ("{ title", "{ zone: 'asia', title", "error at zone: "),
        ("title: $'😀 {{ local.word }}'", "", "warning at inputs: "),
        ("write", "wirte", "error at wirte: "),
        ("['out']", "['out', '~']", "error at '~': "),
        ("grants: {", "grants: { 'gabion:aws': {}", "warning at 'gabion:aws': "),
        ("state: local", "state: lokal", "error at lokal: "),
        ("'.gabion/state'", "'~/state'", "error at local: "),
    ] {
        let faults = client.check("dev.ub", &STACK.replace(old, new));
        assert!(faults.len() == 1 && faults[0].starts_with(expected), "{new}: {faults:?}");
    }
    // The factory's own faults are not the stack's, and a secret belongs in a variable.
    world.edit(
        "factory.ub",
        "title: { type: string }",
        "title: { type: string, @sensitive: true }",
    );
    world.edit("factory.ub", "resource.home.path", "resource.gone");
    assert_eq!(
        client.check("dev.ub", &STACK.replace("title: $'😀 {{ local.word }}'", "")),
        [""; 0]
    );
}

#[test]
fn a_component_that_is_built_anew_is_read_anew() {
    let world = World::empty();
    let factory = "factory: { imports: { p: './p.wasm' } }";
    let mut client = Client::start(&world);
    assert_eq!(client.check("factory.ub", factory).len(), 1);
    world.write("p.wasm", component("minimal"));
    assert_eq!(client.check("factory.ub", factory), [""; 0]);
    world.write("p.wasm", "broken");
    assert!(client.check("factory.ub", factory)[0].contains("cannot load"));
}

#[test]
fn nothing_is_read_run_or_written() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let body = format!(
        "assets: {{ notes: './notes' }}
         data-sources: {{ absent: std.fs-file {{ path: 'absent' }} }}
         actions: {{
           fetch: std.net-http {{ url: '{origin}' }}
           run: std.exec-command {{ argv: ['touch', asset.notes.path, 'ran'] }}
         }}"
    );
    let mut world = World::with(&body, &format!("exec: ['touch'], net: ['{origin}']"));
    world.variables = &gabion_test_servers::VARIABLES;
    world.write("notes/a", "a");
    let bucket = format!(
        "s3 {{ bucket: 'b', aws: {{ endpoint-url: '{origin}' }} }}, factory: {{ name: 'n' }}"
    );
    world.edit("dev.ub", "local { path: '.gabion/state' }", &bucket);
    let (before, mut client) = (world.files(".."), Client::start(&world));
    for path in ["factory.ub", "dev.ub"] {
        assert_eq!(client.check(path, &world.read(path)), [""; 0]);
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
    assert_eq!(world.files(".."), before);
}

#[test]
fn a_move_of_every_instance_needs_instances_on_both_sides() {
    let world = sample();
    let mut client = Client::start(&world);
    for (moves, expected) in [
        ("{ from: resource.a[*], to: resource.ids }", "must end both sides"),
        ("{ from: resource.a[*], to: resource.home/resource.salt[*] }", "into a composite"),
        ("{ from: resource.a[*], to: resource.id[*] }", "has no `@for-each`"),
        ("{ from: resource.ids[*], to: resource.ids[*] }", "leads back"),
    ] {
        let text = FACTORY.replace("  locals", &format!("  state-moves: [{moves}]\n  locals"));
        let faults = client.check("factory.ub", &text);
        assert!(faults.len() == 1 && faults[0].contains(expected), "{faults:?}");
    }
}
