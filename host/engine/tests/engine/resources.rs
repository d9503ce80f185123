//! The life of a resource: each decision, and what it does to the cloud.

use gabion_engine::plan::ReplaceCause;

use crate::model::{Fault, Settings, World, changes};

const NETWORK: &str = "resources: {
  net: cloud.thing { name: 'net', note: 'first' }
  subnet: cloud.thing { name: 'subnet', parent: resource.net.id }
}";

const PAGES: &str = "resources: {
  page: cloud.thing { @for-each: { a: 'one', b: 'two' }, name: @each.value }
}";

#[test]
fn objects_are_created_in_order_and_destroyed_in_reverse() {
    let world = World::new(NETWORK);
    assert_eq!(world.up(), ["create net", "create subnet"]);
    assert_eq!(world.up(), [""; 0]);
    assert_eq!(world.destroy(), ["delete subnet", "delete net"]);
    assert_eq!(world.names(), [""; 0]);
}

#[test]
fn planning_writes_nothing() {
    let world = World::new(NETWORK);
    let plan = world.plan();
    assert_eq!(
        plan.steps[1].inputs.as_map().unwrap().get("parent").unwrap().to_string(),
        "<resource.net.id>"
    );
    assert!(world.store.objects().is_empty() && world.names().is_empty());
}

#[test]
fn an_update_keeps_stable_outputs_and_no_others() {
    let mut world = World::applied(NETWORK);
    world.edit("'first'", "'second'");
    assert_eq!(world.up(), ["update net"]);

    world.edit("parent:", "note: @core.to-json(resource.net.version), parent:");
    world.up();
    world.edit("'second'", "'third'");
    assert_eq!(world.up(), ["update net", "update subnet"]);
}

#[test]
fn a_replacement_deletes_its_replaced_users_first() {
    let mut world = World::applied(NETWORK);
    world.edit("name: 'net'", "name: 'lan'");
    assert_eq!(world.plan().steps[1].replace_causes(), [ReplaceCause::Input("parent".into())]);
    assert_eq!(world.up(), ["delete subnet", "delete net", "create lan", "create subnet"]);
}

#[test]
fn invalid_inputs_that_are_known_fail_the_plan() {
    let mut world = World::applied(PAGES);
    world.edit("'one'", "'not valid'");
    assert!(world.problems()[0].ends_with("name: no spaces"));
}

#[test]
fn a_step_lists_an_input_that_was_changed_only_outside() {
    let world = World::applied(NETWORK);
    world.cloud().things.get_mut("id-1").unwrap().settings.note = Some("theirs".into());
    let step = &world.plan().steps[0];
    assert_eq!(step.changed_inputs(), ["note".into()]);
    assert_eq!(
        (step.input_before("note").as_str(), step.is_edited("note")),
        (Some("theirs"), false)
    );
}

#[test]
fn another_spelling_is_no_drift_while_the_input_changes() {
    let mut world = World::applied("resources: { net: cloud.thing { name: 'net', note: 'a' } }");
    world.cloud().things.get_mut("id-1").unwrap().settings.note = Some(" a ".into());
    world.edit("'a'", "'b'");
    let step = &world.plan().steps[0];
    assert!(step.is_edited("note") && !step.has_drift());
}

#[test]
fn an_output_that_changes_during_an_apply_is_recorded_only_if_it_is_volatile() {
    for (volatile, left) in [("[]", vec!["update resource.net"]), (r#"["version"]"#, vec![])] {
        let mut world = World::new("resources: { net: cloud.thing { name: 'net' } }");
        world.description.resources[0].kind.annotations.push(("volatile".into(), volatile.into()));
        world.up();
        world.edit(
            "resources: {",
            "resources: { rule: cloud.thing { name: 'rule', parent: resource.net.id }\n",
        );
        let plan = world.plan();
        world.cloud().things.get_mut("id-1").unwrap().version = 7;
        world.apply(&plan).outcome.unwrap();
        assert_eq!(changes(&world.plan()), left);
    }
}

#[test]
fn an_adopted_create_is_finished_even_if_that_is_cut_off_too() {
    let world = World::new("resources: { net: cloud.thing { name: 'net' } }");
    world.befall("create net", Fault::FailsAfterActing);
    world.befall("update net", Fault::Fails);
    for _ in 0..2 {
        assert!(world.apply(&world.plan()).outcome.is_err());
        assert!(
            world.plan().steps[0].unfinished().unwrap().failed
                && !world.cloud().things["id-1"].is_finished
        );
    }
    world.up();
    assert!(world.cloud().things["id-1"].is_finished);
}

#[test]
fn a_change_made_outside_is_put_back() {
    let world = World::applied(NETWORK);
    world.cloud().things.get_mut("id-1").unwrap().settings.note = None;
    assert_eq!(&*world.plan().steps[0].drift()[0].field, "note");
    assert_eq!(world.up(), ["update net"]);
}

#[test]
fn an_object_that_is_gone_is_made_again_and_its_readers_see_the_new_id() {
    let world = World::applied(&NETWORK.replace("parent:", "note:"));
    world.cloud().things.remove("id-1");
    assert_eq!(changes(&world.plan()), ["create resource.net", "update resource.subnet"]);
    world.up();
    assert_eq!(world.cloud().things["id-2"].settings.note.as_deref(), Some("id-3"));
}

#[test]
fn each_key_is_an_instance_of_its_own() {
    let mut world = World::applied(PAGES);
    world.edit("b: 'two'", "'': 'three'");
    assert_eq!(changes(&world.plan()), ["create resource.page['']", "destroy resource.page['b']"]);
    world.up();
    assert_eq!(world.names(), ["one", "three"]);
}

#[test]
fn renaming_a_key_keeps_its_object() {
    let mut world = World::applied(PAGES);
    world.edit("b: 'two'", "c: 'two'");
    assert_eq!(world.up(), [""; 0]);
    assert_eq!(world.names(), ["one", "two"]);
}

#[test]
fn for_each_needs_its_keys_at_plan_but_not_its_values() {
    let body = "resources: {
      net: cloud.thing { name: 'net' }
      user: cloud.thing { @for-each: { a: resource.net.id }, name: 'a', parent: @each.value }
    }";
    let mut world = World::new(body);
    assert_eq!(changes(&world.plan()), ["create resource.net", "create resource.user['a']"]);
    world.edit("{ a: resource.net.id }", "{ for id in [resource.net.id] : id => id }");
    assert_eq!(changes(&world.plan()), ["create resource.net"]);
}

#[test]
fn two_nodes_cannot_name_one_object() {
    assert_eq!(
        World::new(&PAGES.replace("'two'", "'one'")).problems(),
        ["gabion.plan.shared-object resource.page['b']: \
          it names the same object as resource.page['a']"]
    );
}

#[test]
fn a_cycle_is_named() {
    let problems = World::new(&NETWORK.replace("'first'", "resource.subnet.id")).problems();
    let [problem] = &problems[..] else { panic!("{problems:?}") };
    assert!(problem.contains("resource.net") && problem.contains("resource.subnet"), "{problem}");
}

#[test]
fn invalid_new_inputs_also_spare_what_would_be_replaced_with_them() {
    let host = "host: cloud.thing { name: 'host', parent: resource.subnet.id }\n  subnet:";
    let mut world = World::applied(&NETWORK.replace("subnet:", host));
    world.edit("resources: {", "resources: { key: cloud.thing { name: 'key' }\n");
    world.edit("name: 'net'", "name: $'not valid {{ resource.key.id }}'");
    assert!(world.apply(&world.plan()).outcome.is_err());
    assert_eq!(world.names(), ["host", "key", "net", "subnet"]);

    world.edit("$'not valid {{ resource.key.id }}'", "'lan'");
    assert_eq!(world.up()[..3], ["delete host", "delete subnet", "delete net"]);
}

/// A world whose create of `taken` failed, because someone else's object has that name.
fn after_a_clash() -> World {
    let world = World::new("resources: { net: cloud.thing { name: 'taken' } }");
    let theirs =
        Settings { name: "taken".into(), parent: None, uses: Vec::new(), ..Settings::default() };
    world.cloud().create("thing", "home", theirs).unwrap();
    assert!(world.apply(&world.plan()).outcome.is_err());
    world.cloud().refusals.clear();
    world
}

#[test]
fn another_name_ends_a_clash_with_an_object_that_was_there_before() {
    let mut world = after_a_clash();
    world.edit("'taken'", "'free'");
    assert_eq!(world.up(), ["create free"]);
    assert_eq!(world.names(), ["free", "taken"]);
}

#[test]
fn destroy_leaves_an_object_that_was_there_before() {
    let world = after_a_clash();
    assert_eq!(world.destroy(), [""; 0]);
    assert_eq!(world.names(), ["taken"]);
}
