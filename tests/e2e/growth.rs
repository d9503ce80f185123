//! Shapes whose state or whose planning could grow with the square of their size.

use crate::crashes::files;
use crate::harness::{WRITE_OUT, World};

fn state_bytes(world: &World) -> usize {
    world.files(".gabion").values().map(Vec::len).sum()
}

fn keys(count: usize) -> String {
    format!("{{ for n in @core.range({count}): $'k{{{{ n }}}}' => n }}")
}

/// `make` gives a world of some size.
#[track_caller]
fn assert_state_is_linear(make: impl Fn(usize) -> World) {
    let [small, large] = [100, 400].map(|count| {
        let world = make(count);
        world.ok("up --yes");
        world.ok("plan --detailed-exitcode -o saved");
        let sizes = [state_bytes(&world), world.read("saved").len()];
        world.ok("state verify");
        world.write("pulled.json", world.ok("state pull").stdout);
        world.ok("state push pulled.json");
        world.ok("destroy --yes");
        assert_eq!(world.names("out"), [""; 0]);
        sizes
    });
    assert!(large[0] < small[0] * 5 && large[1] < small[1] * 5, "{small:?} to {large:?}");
}

#[test]
fn a_value_that_every_instance_is_given_is_stored_once() {
    assert_state_is_linear(|count| {
        let body = format!(
            "locals: {{ all: {} }}
             resources: {{ one: lib.entry {{ @for-each: local.all, key: @each.key, all: local.all }} }}",
            keys(count)
        );
        let world = World::with(&body, WRITE_OUT);
        world.edit("factory.ub", "std: 'gabion:std'", "lib: './lib'");
        world.write(
            "lib/library.ub",
            "entry: resource {
               inputs: { key: { type: string }, all: { type: map(integer) } }
               imports: { std: 'gabion:std' }
               resources: { file: std.fs-file { path: 'out/' + input.key, content: $'{{ input.all[input.key] }}' } }
             }",
        );
        world
    });
}

#[test]
fn what_every_instance_depends_on_is_stored_once() {
    assert_state_is_linear(|count| {
        let lines = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
        let body = format!(
            "locals: {{ all: {{ {} }} }}
             resources: {{
               copy: std.fs-file {{ @for-each: local.all, path: 'out/copy-' + @each.key, content: @each.value }}
               {}
             }}",
            lines(|n| format!("r{n}: resource.r{n}.sha256\n")),
            lines(|n| format!("r{n}: std.fs-file {{ path: 'out/r{n}', content: 'x' }}\n")),
        );
        World::with(&body, WRITE_OUT)
    });
}

#[test]
fn a_small_change_of_a_large_state_takes_little_room_and_can_be_undone() {
    let world = files(400);
    world.edit(
        "factory.ub",
        "resources: {",
        "resources: { one: std.fs-file { path: 'out/one', content: 'version 0' }\n",
    );
    world.ok("up --yes");
    let (whole, first) = (state_bytes(&world), world.ok("state snapshots list").stdout);
    for version in 0..4 {
        world.edit(
            "factory.ub",
            &format!("version {version}"),
            &format!("version {}", version + 1),
        );
        world.ok("up --yes --target resource.one");
    }
    assert!(state_bytes(&world) < whole + 40_000);
    world.ok("state verify");
    let revision = first.split_whitespace().find(|it| it.len() >= 12).unwrap();
    world.ok(&format!("state restore {revision}"));
    world.ok("state snapshots gc --keep 2");
    world.ok("state verify");
    world.ok("state show resource.one").says("version 0");
}

#[test]
fn a_renamed_chain_whose_paths_follow_from_each_other_only_moves() {
    let link = |n| {
        let path = format!("'out/' + resource.old{}.sha256", n - 1);
        format!("old{n}: std.fs-file {{ path: {path}, content: '{n}' }}\n")
    };
    let chain: String = (1..40).map(link).collect();
    let first = "old0: std.fs-file { path: 'out/0', content: '0' }";
    let world = World::with(&format!("resources: {{ {first}\n{chain} }}"), WRITE_OUT);
    world.ok("up --yes");
    let before = world.files("out");
    world.edit("factory.ub", "old", "new");
    world.ok("up --yes").never_says("to create").never_says("to destroy");
    assert_eq!(world.files("out"), before);
    assert!(world.ok("state list").stdout.lines().all(|it| it.contains("new")));
}

#[test]
fn a_part_that_is_worked_out_once_is_right_for_every_instance() {
    let body = "inputs: { secret: { type: string, @sensitive: true } }
         resources: {
           part: lib.sums { @for-each: { a: 100, b: 200 }, name: @each.key, count: @each.value }
           file: std.fs-file {
             @for-each: { x: 1, y: 2 }
             path: 'out/' + @each.key
             content: @core.to-json([
               @core.length([for n in @core.range(100): n]),
               @core.length([for n in @core.range(100 * @each.value): n]),
               [for m in [1, 2]: @core.length([for n in @core.range(100 * m): n])],
               @core.length([for n in @core.range(100): input.secret])
             ])
           }
         }";
    let world = World::with(body, WRITE_OUT);
    world.edit("factory.ub", "std: 'gabion:std'", "std: 'gabion:std', lib: './lib'");
    world.write(
        "lib/library.ub",
        "sums: resource {
           inputs: { name: { type: string }, count: { type: integer } }
           imports: { std: 'gabion:std' }
           resources: {
             first: std.fs-file { path: $'out/{{ input.name }}1', content: $'{{ @core.length([for n in @core.range(input.count): n]) }}' }
             second: std.fs-file { path: $'out/{{ input.name }}2', content: @core.distinct([for n in @core.range(100): resource.first.content])[0] }
           }
         }",
    );
    world.ok("up --yes --input secret=hunter2-hunter2");
    let expected = [
        ("a1", "100"),
        ("a2", "100"),
        ("b1", "200"),
        ("b2", "200"),
        ("x", "[100,100,[100,200],100]"),
        ("y", "[100,200,[100,200],100]"),
    ];
    assert_eq!(world.files("out"), expected.map(|(name, text)| (name.into(), text.into())).into());
}

#[test]
fn calls_that_differ_in_one_field_get_their_own_parts_and_verdicts() {
    let call =
        |name, count| format!("{name}: lib.sum {{ it: {{ name: '{name}', count: {count} }} }}\n");
    let calls = [call("a", 100), call("b", 200), call("c", 100)].concat();
    let world = World::with(&format!("resources: {{ {calls} }}"), WRITE_OUT);
    world.edit("factory.ub", "std: 'gabion:std'", "lib: './lib'");
    world.write(
        "lib/library.ub",
        "sum: resource {
           inputs: { it: { type: object({ name: string, count: integer }) } }
           constraints: [{ kind: predicate, when: true, require: input.it.count < 300, message: 'too many' }]
           imports: { std: 'gabion:std' }
           resources: { file: std.fs-file {
             path: 'out/' + input.it.name
             content: $'{{ @core.length([for n in @core.range(input.it.count): n]) }}'
           } }
         }",
    );
    world.ok("up --yes");
    assert_eq!(["a", "b", "c"].map(|it| world.read(&format!("out/{it}"))), ["100", "200", "100"]);
    world.edit("factory.ub", "'c', count: 100", "'c', count: 100 * 3");
    world.fails("plan").says("too many");
}

#[test]
fn a_large_text_that_is_read_back_is_saved_once_in_a_plan() {
    let body = format!(
        "locals: {{ text: @core.to-json(@core.range(5000)) }}
         resources: {{ copy: std.fs-file {{ @for-each: {}, path: 'out/' + @each.key, content: local.text }} }}",
        keys(50)
    );
    let world = World::with(&body, WRITE_OUT);
    world.ok("up --yes");
    world.ok("plan -o saved");
    assert!(world.read("saved").len() < 10 * world.read("out/k0").len());
    world.ok("apply saved");
}
