//! Composites of each category, nested and iterated, from plan to destroy.

use gabion_lang::value::Value;

use crate::model::{Fault, World, changes};

const LIBRARY: &str = "
network: resource {
  inputs: {
    name: { type: string, min-length: 1 }
    parent: { type: optional(string) }
    note: { type: optional(string) }
    region: { type: string, default: 'home' }
    subnets: { type: map(string), default: {} }
  }
  imports: { cloud: '../cloud.wasm' }
  library-configs: { cloud: { region: input.region } }
  resources: {
    net: cloud.thing { name: input.name, parent: input.parent, note: input.note }
    sub: cloud.thing { @for-each: input.subnets, name: $'{{ input.name }}-{{ @each.key }}', parent: resource.net.id }
  }
  outputs: { id: { value: resource.net.id }, note: { value: input.note }, hidden: { value: 'x', @sensitive: true } }
}
service: resource {
  inputs: { name: { type: string }, peers: { type: list(string) } }
  constraints: [{ kind: predicate, when: true, require: @core.all([for it in input.peers : it != input.name]) }]
  imports: { cloud: '../cloud.wasm' }
  library-configs: { cloud: {} }
  resources: {
    group: cloud.thing { name: input.name }
    rule: cloud.thing { name: input.name + '-rule', uses: input.peers }
  }
  outputs: { id: { value: resource.group.id }, rule: { value: resource.rule.id } }
}
find: data-source {
  inputs: { name: { type: string } }
  imports: { cloud: '../cloud.wasm' }
  library-configs: { cloud: {} }
  data-sources: { it: cloud.named { name: input.name } }
  outputs: { id: { value: data-source.it.id } }
}
announce: action {
  inputs: { text: { type: string } }
  imports: { cloud: '../cloud.wasm' }
  library-configs: { cloud: {} }
  actions: { say: cloud.say { name: input.text } }
  outputs: { said: { value: action.say.said } }
}";

pub fn with_library(body: &str) -> World {
    let mut world = World::new(body);
    world.edit("imports: {", "imports: { lib: './lib',");
    world.write("lib/library.ub", LIBRARY);
    world
}

pub const CHAIN: &str = "resources: {
  base: cloud.thing { name: 'base' }
  lan: lib.network { name: 'lan', parent: resource.base.id, subnets: { a: '' } }
  host: cloud.thing { name: 'host', parent: resource.lan.id }
}";

#[test]
fn order_passes_through_a_composite() {
    let mut world = with_library(CHAIN);
    assert_eq!(world.up(), ["create base", "create lan", "create lan-a", "create host"]);
    world.edit("'base'", "'root'");
    let calls = world.up();
    assert_eq!(calls[2..6], ["delete lan", "delete base", "create root", "create lan"]);
    assert_eq!(world.destroy(), ["delete host", "delete lan-a", "delete lan", "delete root"]);
    assert!(world.plan().steps.iter().all(|step| step.is_composite() || step.is_change()));
}

#[test]
fn a_composite_is_deleted_in_order_after_its_source_is_gone() {
    let mut world = with_library(CHAIN);
    world.up();
    world.edit(CHAIN, "");
    world.edit("lib: './lib',", "");
    assert_eq!(world.up(), ["delete host", "delete lan-a", "delete lan", "delete base"]);
}

#[test]
fn iteration_nests_and_each_instance_has_its_own_configuration() {
    let mut world = with_library(
        "resources: { lan: lib.network {
           @for-each: { '': 'east', b: 'west' }
           name: 'lan', region: @each.value, subnets: { x: '' }
         } }
         outputs: { count: { value: @core.length(resource.lan) } }",
    );
    assert_eq!(
        changes(&world.plan()),
        [
            "create resource.lan['']/resource.net",
            "create resource.lan['']/resource.sub['x']",
            "create resource.lan['b']/resource.net",
            "create resource.lan['b']/resource.sub['x']",
        ]
    );
    world.up();
    assert!(["east", "west"].iter().all(|region| world.cloud().id_of(region, "lan-x").is_some()));

    world
        .edit("'': 'east', b: 'west'", "for key, value in { b: 'west' } : key => value when false");
    assert_eq!(world.apply(&world.plan()).outcome.unwrap()["count"].to_string(), "0");
    assert_eq!(world.names(), [""; 0]);
}

#[test]
fn arguments_are_resolved_like_inputs() {
    let mut world = with_library(
        "inputs: { name: { type: string } }\nresources: { lan: lib.network { name: input.name } }",
    );
    world.inputs.insert("name".into(), "".into());
    assert!(world.problems()[0].starts_with("gabion.plan.invalid-argument resource.lan"));
    world.inputs.insert("name".into(), "lan".into());
    world.up();
    assert!(world.cloud().id_of("home", "lan").is_some());
}

#[test]
fn the_constraints_of_a_composite_see_its_defaults() {
    let mut world = with_library(
        "inputs: { note: { type: optional(string) } }
         resources: { lan: lib.network { name: 'lan', note: input.note } }",
    );
    let rule = "constraints: [{ kind: at-most-one-of, fields: [input.note, input.region] }]";
    world.write("lib/library.ub", &LIBRARY.replacen("imports", &format!("{rule} imports"), 1));
    world.inputs.insert("note".into(), Value::NULL);
    world.up();
    world.inputs.insert("note".into(), "set".into());
    assert!(world.problems()[0].contains(" resource.lan: "), "{:?}", world.problems());
}

#[test]
fn a_data_source_composite_waits_for_what_its_call_depends_on() {
    let world = with_library(
        "resources: { net: cloud.thing { name: 'net' } }
         data-sources: { found: lib.find { @depends-on: [resource.net], name: 'net' } }
         outputs: { same: { value: data-source.found.id == resource.net.id } }",
    );
    assert_eq!(world.apply(&world.plan()).outcome.unwrap()["same"].to_string(), "true");
    assert!(!world.plan().has_changes());
}

#[test]
fn an_action_composite_runs_again_when_its_arguments_change() {
    let mut world = with_library(
        "actions: { one: lib.announce { text: 'hi' }, two: cloud.say { name: action.one.said } }",
    );
    assert_eq!(world.up(), ["say hi", "say hi"]);
    assert_eq!(world.up(), [""; 0]);
    world.edit("'hi'", "'bye'");
    assert_eq!(world.up(), ["say bye", "say bye"]);
}

#[test]
fn the_trigger_of_a_call_runs_the_actions_inside() {
    let mut world = with_library("actions: { one: lib.announce { @trigger: 1, text: 'hi' } }");
    world.up();
    world.edit("@trigger: 1", "@trigger: 2");
    assert_eq!(world.up(), ["say hi"]);
    world.edit("@trigger: 2", "@trigger: 'always'");
    world.apply(&world.plan()).outcome.unwrap();
    assert_eq!(changes(&world.plan()), ["rerun action.one/action.say"]);
}

#[test]
fn a_change_upstream_of_a_call_runs_the_actions_inside() {
    let mut world = with_library(
        "resources: { net: cloud.thing { name: 'net', note: 'first' } }
         actions: { one: lib.announce { @depends-on: [resource.net], text: 'hi' } }",
    );
    world.up();
    world.edit("'first'", "'second'");
    assert_eq!(world.up(), ["update net", "say hi"]);
}

#[test]
fn sensitivity_passes_in_and_out() {
    let mut world = with_library(
        "inputs: { word: { type: string } }
         resources: { lan: lib.network { name: 'lan', note: input.word } }
         outputs: { note: { value: resource.lan.note }, hidden: { value: resource.lan.hidden } }",
    );
    world.inputs.insert("word".into(), Value::from("hunter2").into_sensitive());
    let outputs = world.apply(&world.plan()).outcome.unwrap();
    assert_eq!(format!("{} {}", outputs["note"], outputs["hidden"]), "<sensitive> <sensitive>");
}

#[test]
fn a_failure_inside_stops_only_what_reads_or_names_it() {
    let mut world = with_library(CHAIN);
    world.edit(
        "host: cloud",
        "last: cloud.thing { @depends-on: [resource.lan], name: 'last' }\nhost: cloud",
    );
    world.befall("create lan-a", Fault::Fails);
    assert!(world.apply(&world.plan()).outcome.is_err());
    assert_eq!(world.names(), ["base", "host", "lan"]);
    assert_eq!(world.up(), ["create lan-a", "create last"]);
}

#[test]
fn a_member_waits_only_for_the_arguments_that_it_reads() {
    let world = with_library(
        "resources: { slow: cloud.thing { name: 'slow' }, a: lib.network { name: 'a', subnets: { x: resource.slow.id } } }",
    );
    world.befall("create slow", Fault::Fails);
    assert!(world.apply(&world.plan()).outcome.is_err());
    assert_eq!(world.names(), ["a"]);
}

#[test]
fn calls_may_use_each_other_and_are_deleted_in_order_without_their_source() {
    for calls in [
        "a: lib.service { name: 'a', peers: [resource.b.id] }, b: lib.service { name: 'b', peers: [resource.a.id] }",
        "all: lib.service { @for-each: ['a', 'b'], name: @each.key, peers: [for it in resource.all : it.id] }",
    ] {
        let mut world = with_library(&format!("resources: {{ {calls} }}"));
        assert_eq!(world.up()[2..], ["create a-rule", "create b-rule"]);
        world.edit(calls, "");
        assert_eq!(world.up()[..2], ["delete a-rule", "delete b-rule"]);
    }
}

#[test]
fn a_cycle_among_the_members_is_refused() {
    let world = with_library(
        "resources: { a: lib.service { name: 'a', peers: [resource.b.rule] }, b: lib.service { name: 'b', peers: [resource.a.rule] } }",
    );
    assert_eq!(
        world.problems(),
        ["gabion.name.cycle: dependency cycle: resource.a -> resource.b -> resource.a"]
    );
}

#[test]
fn a_constraint_is_judged_when_its_last_input_comes_and_before_any_member_starts() {
    let world = with_library(
        "resources: { peer: cloud.thing { name: 'peer' }, a: lib.service { name: 'id-1', peers: [resource.peer.id] } }",
    );
    assert!(world.apply(&world.plan()).outcome.is_err());
    assert_eq!(world.names(), ["peer"]);
}

#[test]
fn a_declared_move_leads_into_a_composite_and_out_of_it() {
    for call in ["lan", "it"] {
        let mut world = with_library("resources: { it: cloud.token { name: 'x' } }");
        world.edit_file("lib/library.ub", "net: cloud.thing", "net: cloud.token");
        world.up();
        let inside = format!(
            "{call}: lib.network {{ name: 'x' }} }}\nstate-moves: [{{ from: resource.it, to: resource.{call}/resource.net }}]"
        );
        world.edit("it: cloud.token { name: 'x' } }", &inside);
        assert_eq!(world.up(), [""; 0]);
        assert_eq!(world.addresses(), [format!("resource.{call}/resource.net")]);
        let outside = format!(
            "it: cloud.token {{ name: 'x' }} }}\nstate-moves: [{{ from: resource.{call}/resource.net, to: resource.it }}]"
        );
        world.edit(&inside, &outside);
        assert_eq!((world.up(), world.addresses()), (vec![], vec!["resource.it".into()]));
    }
}

#[test]
fn a_move_to_what_a_composite_does_not_declare_is_refused() {
    for to in [
        "resource.lan/resource.nets",
        "resource.lan['a']/resource.net",
        "resource.base/resource.net",
    ] {
        let world =
            with_library(&format!("{CHAIN}\nstate-moves: [{{ from: resource.old, to: {to} }}]"));
        assert_eq!(world.problems().len(), 1, "{to}");
    }
}

#[test]
fn protection_covers_all_that_is_inside() {
    let mut world = with_library("resources: { lan: lib.network { @protect: true, name: 'lan' } }");
    world.up();
    world.edit("name: 'lan'", "name: 'wan'");
    assert!(world.problems()[0].contains("protect"), "{:?}", world.problems());
}

#[test]
fn a_resource_and_a_composite_can_take_each_others_address() {
    let mut world = with_library("resources: { it: cloud.thing { name: 'plain' } }");
    world.up();
    world.edit("cloud.thing { name: 'plain'", "lib.network { name: 'inner'");
    world.up();
    assert_eq!(world.names(), ["inner"]);
    world.edit("lib.network { name: 'inner'", "cloud.thing { name: 'plain'");
    world.up();
    assert_eq!(world.names(), ["plain"]);
}

#[test]
fn the_deepest_nesting_is_applied_and_destroyed() {
    let mut world = with_library("resources: { it: top.wrap {} }");
    world.edit("lib: './lib'", "top: './l255'");
    for level in 1..=255 {
        let (next, call) = match level {
            1 => ("lib".to_owned(), "network { name: 'deep' }"),
            _ => (format!("l{}", level - 1), "wrap {}"),
        };
        let source = format!(
            "wrap: resource {{ imports: {{ next: '../{next}' }} resources: {{ it: next.{call} }} }}"
        );
        world.write(&format!("l{level}/library.ub"), &source);
    }
    assert_eq!(world.up(), ["create deep"]);
    assert_eq!(world.destroy(), ["delete deep"]);
}

#[test]
fn no_member_is_replaced_before_the_constraints_are_judged() {
    let mut world = with_library(
        "actions: { ask: cloud.say { name: 'id-1' } }
         resources: { web: lib.service { name: 'old', peers: [action.ask.said] } }",
    );
    world.up();
    world.edit("'old'", "'new'");
    world.edit("'id-1'", "'new'");
    world.apply(&world.plan()).outcome.unwrap_err();
    assert_eq!(world.names(), ["old", "old-rule"]);
}

#[test]
fn the_reader_of_all_instances_depends_on_what_they_pass_on() {
    let world = with_library(
        "resources: {
           base: cloud.thing { @for-each: ['a', 'b'], name: @each.key }
           lan: lib.network { @for-each: ['a', 'b'], name: 'lan-' + @each.key, note: resource.base[@each.key].id }
           host: cloud.thing { name: 'host', note: resource.lan['a'].note }
         }",
    );
    world.up();
    let state = world.state();
    let uses = state
        .dependencies(&"resource.host".parse().unwrap())
        .flat_map(|it| it.iter())
        .map(ToString::to_string);
    assert_eq!(Vec::from_iter(uses), ["resource.base", "resource.lan"]);
}
