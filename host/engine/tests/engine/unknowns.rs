//! What waits for apply: reads, configurations and the arguments of composites.

use gabion_engine::apply::ApplyError;
use gabion_engine::plan::{Decision, Plan, PlanOptions, Step};

use crate::composites::{CHAIN, with_library};
use crate::model::{Settings, World, changes};

fn step<'a>(plan: &'a Plan, address: &str) -> &'a Step {
    plan.steps.iter().find(|step| step.address.to_string() == address).unwrap()
}

#[test]
fn a_data_source_waits_only_while_something_before_it_changes() {
    let world = World::new(
        "resources: { net: cloud.thing { name: 'net' } }
         data-sources: { found: cloud.named { name: resource.net.name } }",
    );
    assert!(step(&world.plan(), "data-source.found").is_deferred_read());
    world.up();
    assert!(!step(&world.plan(), "data-source.found").is_deferred_read());
}

#[test]
fn apply_stops_where_a_premise_of_the_plan_no_longer_holds() {
    let world = World::new(
        "data-sources: { found: cloud.named { name: 'theirs' } }
         resources: { user: cloud.thing { name: 'user', note: data-source.found.id } }",
    );
    let plan = world.plan();
    world
        .cloud()
        .create("thing", "home", Settings { name: "theirs".into(), ..<_>::default() })
        .unwrap();
    let Err(ApplyError::Steps(failures)) = world.apply(&plan).outcome else { panic!() };
    assert!(failures[0].diagnostic.message.ends_with("id: null -> 'id-1'"));
    assert_eq!(world.names(), ["theirs"]);
}

#[test]
fn an_unknown_configuration_defers_its_import() {
    let mut world = World::new(
        "resources: { account: cloud.thing { name: 'account', note: 'first' }, net: inner.thing { name: 'net' } }
         data-sources: { found: inner.named { name: 'absent' } }",
    );
    world.edit("imports: {", "imports: { inner: './cloud.wasm',");
    world.edit(
        "library-configs: {",
        "library-configs: { inner: { account: if resource.account.version > 0 then 'a' else 'b' },",
    );
    world.up();

    world.edit("'first'", "'second'");
    let plan = world.plan();
    let net = step(&plan, "resource.net");
    assert_eq!(
        (net.decision, net.setting.deferred_config.as_deref()),
        (Decision::NoOp, Some("library-config.inner"))
    );
    assert!(step(&plan, "data-source.found").is_deferred_read());
    assert_eq!(world.up(), ["update account"]);
    assert_eq!(world.destroy(), ["delete net", "delete account"]);
}

#[test]
fn a_reference_to_no_field_is_an_error_and_not_an_unknown() {
    let body =
        "resources: { a: cloud.thing { name: 'a' }, b: cloud.thing { name: resource.a.idd } }";
    assert!(World::new(body).problems()[0].contains("`idd`"));
}

#[test]
fn a_composites_arguments_may_be_unknown_and_follow_a_replacement() {
    let mut world =
        with_library(&CHAIN.replace("name: 'lan',", "name: 'lan', note: resource.base.name,"));
    world.up();
    world.edit("name: 'base'", "name: 'ground'");
    assert_eq!(changes(&world.plan()).len(), 4);
    world.up();
    let cloud = world.cloud();
    let lan = &cloud.things[&cloud.id_of("home", "lan").unwrap()].settings;
    assert_eq!(
        (&lan.parent, lan.note.as_deref()),
        (&cloud.id_of("home", "ground"), Some("ground"))
    );
    drop(cloud);

    let plan = world.try_plan(PlanOptions { destroy: true, ..<_>::default() }).unwrap();
    assert_eq!(step(&plan, "resource.lan").decision, Decision::Destroy);
    assert_eq!(world.destroy().len(), 4);
}
