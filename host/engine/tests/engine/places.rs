//! An object is looked for only where it is, whatever the environment says.

use gabion_engine::apply::ApplyError;
use gabion_engine::plan::PlanOptions;

use crate::model::{World, addresses, changes, full_library};

const NET: &str = "resources: { net: cloud.thing { name: 'net' } }";

fn applied(body: &str) -> World {
    let world = World::full(body);
    world.up();
    world
}

/// State as a provider left it that could not yet say where its objects are.
fn unplaced(body: &str) -> World {
    let mut world = World::full(body);
    world.description = full_library(false);
    world.up();
    world.description = full_library(true);
    world
}

fn places(world: &World) -> Vec<String> {
    world.cloud().things.values().map(|it| it.region.clone()).collect()
}

#[test]
fn another_account_or_region_from_the_environment_is_refused() {
    let world = applied(NET);
    world.cloud().default_account = Some("b".into());
    let expected = "gabion.plan.elsewhere resource.net: it belongs in the account 'main', \
        but the credentials and settings in use lead to the account 'b'";
    assert_eq!(world.problems(), [expected]);
    assert_eq!(world.problems_with(PlanOptions { destroy: true, ..<_>::default() }), [expected]);
    assert!(world.refresh().is_err());

    world.cloud().default_account = None;
    world.cloud().default_region = Some("away".into());
    assert!(world.problems()[0].ends_with("lead to the region 'away'"));
}

#[test]
fn a_plan_is_applied_only_in_its_own_place() {
    let world = World::full(NET);
    let plan = world.plan();
    world.cloud().default_account = Some("b".into());
    assert!(matches!(world.apply(&plan).outcome, Err(ApplyError::Setup(_))));
    assert_eq!(world.names(), [""; 0]);
}

#[test]
fn writing_the_region_down_or_leaving_it_out_changes_nothing() {
    let mut world = applied(NET);
    world.edit("cloud: {}", "cloud: { region: 'home' }");
    assert_eq!(world.up(), [""; 0]);
    world.edit("{ region: 'home' }", "{}");
    world.cloud().default_region = Some("away".into());
    assert!(world.problems()[0].starts_with("gabion.plan.elsewhere"));
    world.cloud().default_region = None;
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn writing_another_region_deletes_the_object_where_the_environment_had_put_it() {
    let mut world = applied(NET);
    world.cloud().default_region = Some("third".into());
    world.edit("cloud: {}", "cloud: { region: 'away' }");
    assert_eq!(world.up(), ["delete net", "create net"]);
    assert_eq!(places(&world), ["away"]);
}

#[test]
fn a_global_kind_stays_when_the_region_changes() {
    let mut world = World::full(NET);
    world.description.resources[0].kind.annotations.push(("global".into(), r#"["region"]"#.into()));
    world.up();
    world.edit("cloud: {}", "cloud: { region: 'away' }");
    // The model keeps it in one region, so this shows that it is looked for through today's.
    world.cloud().things.get_mut("id-1").unwrap().region = "away".into();
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn one_name_in_two_accounts_is_two_objects() {
    let mut world = applied(NET);
    world.edit("imports: {", "imports: { other: './cloud.wasm',");
    world.edit("library-configs: {", "library-configs: { other: { account: 'b' },");
    world.edit("resources: {", "resources: { twin: other.thing { name: 'net' },");
    assert_eq!(world.up(), ["create net"]);

    world.edit("other: './cloud.wasm',", "");
    world.edit("other: { account: 'b' },", "");
    world.edit("twin: other.thing { name: 'net' },", "");
    assert_eq!(world.up(), ["delete net"]);
    assert_eq!(places(&world), ["home"]);
}

#[test]
fn a_targeted_create_does_not_stray_from_the_rest_of_its_import() {
    let mut world = applied(NET);
    world.edit("resources: {", "resources: { new: cloud.thing { name: 'new' },");
    world.cloud().default_account = Some("b".into());
    let targets = addresses(["resource.new"]);
    let problems = world.problems_with(PlanOptions { targets, ..<_>::default() });
    assert!(problems[0].starts_with("gabion.plan.elsewhere resource.new"));
}

#[test]
fn an_entry_without_a_place_takes_it_from_a_read_and_is_not_gone_before() {
    let mut world = unplaced(NET);
    world.cloud().default_account = Some("b".into());
    assert!(world.problems()[0].starts_with("gabion.plan.unplaced resource.net"));
    assert!(world.refresh().is_err());

    world.cloud().default_account = None;
    world.cloud().default_region = Some("away".into());
    world.edit("cloud: {}", "cloud: { region: 'home' }");
    assert!(!world.plan().has_changes());
    assert_eq!(world.up(), [""; 0]);
    world.cloud().things.clear();
    assert_eq!(changes(&world.plan()), ["create resource.net"]);
}

#[test]
fn an_entry_without_a_place_takes_what_its_values_reveal() {
    let world = unplaced("resources: { net: cloud.thing { name: 'net', note: 'made in home' } }");
    world.cloud().default_account = Some("b".into());
    assert!(world.problems()[0].starts_with("gabion.plan.elsewhere"));
    world.cloud().default_account = None;
    world.cloud().things.clear();
    assert_eq!(changes(&world.plan()), ["create resource.net"]);
}

#[test]
fn an_entry_without_a_place_is_moved_when_its_node_is_renamed() {
    let mut world = unplaced(NET);
    world.edit("net: cloud", "lan: cloud");
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn an_entry_that_is_left_out_does_not_pass_for_its_namesake_elsewhere() {
    let mut world = World::full(
        "resources: { a: cloud.thing { name: 'jobs', note: 'made in home' }, b: far.thing { name: 'jobs' } }",
    );
    world.edit("'./cloud.wasm'", "'./cloud.wasm', far: './cloud.wasm'");
    world.edit("cloud: {}", "cloud: {}, far: { region: 'far' }");
    world.description = full_library(false);
    world.up();
    world.description = full_library(true);
    let targets = addresses(["resource.b"]);
    assert_eq!(
        world.up_with(PlanOptions { destroy: true, targets, ..<_>::default() }),
        ["delete jobs"]
    );
    assert_eq!(places(&world), ["home"]);
}
