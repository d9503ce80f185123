//! What runs at once, and what a failure stops.

use std::num::NonZeroUsize;
use std::time::Duration;

use gabion_engine::apply::{ApplyError, Report, StepFailure};
use gabion_engine::plan::PlanOptions;
use gabion_state::Platform;

use crate::composites::with_library;
use crate::model::{Fault, World, changes};

fn most_at_once(world: &World) -> usize {
    let calls = &world.cloud().calls;
    let running_at = |time| calls.iter().filter(|it| (it.start..it.end).contains(&time)).count();
    calls.iter().map(|call| running_at(call.start)).max().unwrap()
}

#[test]
fn independent_steps_fill_the_cap_and_never_pass_it() {
    let world = World::new(
        "resources: { page: cloud.thing {
           @for-each: { for n in @core.range(10) : @core.to-json(n) => n }, name: @each.key
         } }",
    );
    let options = PlanOptions { parallelism: NonZeroUsize::new(4).unwrap(), ..<_>::default() };
    assert_eq!(world.apply(&world.try_plan(options).unwrap()).succeeded, 10);
    assert_eq!(most_at_once(&world), 4);
}

#[test]
fn a_failure_stops_only_what_depends_on_it() {
    let world = World::new(
        "resources: {
           a: cloud.thing { name: 'a' }
           after-a: cloud.thing { name: 'after-a', parent: resource.a.id }
           b: cloud.thing { name: 'b' }
           after-b: cloud.thing { @depends-on: [resource.b], name: 'after-b' }
         }",
    );
    world.befall("create a", Fault::Fails);
    let Err(ApplyError::Steps(failures)) = world.apply(&world.plan()).outcome else { panic!() };
    assert_eq!((failures[0].address.to_string(), failures[0].skipped), ("resource.a".into(), 1));
    assert_eq!(world.names(), ["after-b", "b"]);
    assert_eq!(world.up(), ["create a", "create after-a"]);
}

const THREE: &str = "resources: {
  a: cloud.thing { name: 'a' }
  b: cloud.thing { name: 'b' }
  c: cloud.thing { @depends-on: [resource.b], name: 'c' }
}";

#[track_caller]
fn only_failure(report: Report) -> StepFailure {
    let Err(ApplyError::Steps(mut failures)) = report.outcome else { panic!("{report:?}") };
    assert_eq!(failures.len(), 1);
    failures.remove(0)
}

#[test]
fn a_step_that_waits_for_a_lock_holds_no_slot() {
    let world = World::new(
        "resources: {
           a: cloud.thing { @lock: 'db', name: 'a' }
           b: cloud.thing { @lock: 'db', name: 'b' }
           c: cloud.thing { name: 'c' }
         }",
    );
    let options = PlanOptions { parallelism: NonZeroUsize::new(2).unwrap(), ..<_>::default() };
    assert_eq!(world.up_with(options), ["create a", "create c", "create b"]);
    assert_eq!(world.clock.uptime(), Duration::from_secs(2));
}

#[test]
fn throttled_calls_are_repeated_with_growing_pauses_until_the_deadline() {
    let mut world = World::new("resources: { a: cloud.thing { @timeout: '10s', name: 'a' } }");
    (0..20).for_each(|_| world.befall("create a", Fault::Throttled));
    let failure = only_failure(world.apply(&world.plan()));
    assert_eq!(failure.diagnostic.code, "gabion.provider.retries-exhausted");
    assert!(failure.elapsed <= Duration::from_secs(11), "{failure:?}");
    let pauses: Vec<_> = world.cloud().calls.windows(2).map(|it| it[1].start - it[0].end).collect();
    assert!(pauses.len() > 2 && pauses.is_sorted(), "{pauses:?}");
    assert_eq!(world.state().intents().len(), 0);

    world.edit("'10s'", "'0'");
    assert_eq!(world.up().last().unwrap(), "create a");
}

#[test]
fn a_timeout_ends_a_call_at_apply_and_at_plan() {
    let world = World::new("resources: { a: cloud.thing { @timeout: '90s', name: 'a' } }");
    world.befall("create a", Fault::Hangs);
    let failure = only_failure(world.apply(&world.plan()));
    assert_eq!(
        (failure.diagnostic.code, failure.elapsed.as_secs()),
        ("gabion.provider.timeout", 90)
    );

    world.up();
    world.befall("read a", Fault::Hangs);
    assert!(world.problems()[0].starts_with("gabion.provider.timeout resource.a"));
}

#[test]
fn a_drain_lets_running_steps_end_and_a_cancellation_leaves_their_intents() {
    for cancels in [false, true] {
        let world = World::new(THREE);
        let report = world.apply_steered(&world.plan(), false, async |control| {
            world.clock.sleep(Duration::from_millis(500)).await;
            if cancels { control.cancel() } else { control.drain() }
        });
        assert!(matches!(report.unwrap().outcome, Err(ApplyError::Interrupted(_))));
        let state = world.state();
        assert_eq!(
            (state.entries().len(), state.intents().len()),
            if cancels { (0, 2) } else { (2, 0) }
        );
        world.up();
    }
}

#[test]
fn independent_reads_run_side_by_side() {
    let world = World::applied(
        "resources: { page: cloud.thing {
           @for-each: { for n in @core.range(100) : @core.to-json(n) => n }, name: @each.key
         } }",
    );
    world.cloud().read_latency = Duration::from_millis(50);
    for destroy in [false, true] {
        let (start, parallelism) = (world.clock.uptime(), NonZeroUsize::new(50).unwrap());
        world.try_plan(PlanOptions { parallelism, destroy, ..<_>::default() }).unwrap();
        assert_eq!(world.clock.uptime() - start, Duration::from_millis(100));
    }
}

#[test]
fn an_action_that_ran_before_a_failure_does_not_run_again() {
    let world = World::new(
        "actions: { first: cloud.say { name: 'first' } }
         resources: { a: cloud.thing { name: action.first.said } }",
    );
    world.befall("create first", Fault::Fails);
    only_failure(world.apply(&world.plan()));
    assert_eq!(world.up(), ["create first"]);
}

#[test]
fn a_create_that_fails_part_way_is_adopted() {
    let world = World::new(THREE);
    world.befall("create b", Fault::FailsAfterActing);
    only_failure(world.apply(&world.plan()));
    assert_eq!(world.up(), ["update b", "create c"]);
}

#[test]
fn a_replacement_that_fails_half_way_has_recorded_its_delete() {
    let mut world = World::applied(THREE);
    world.edit("name: 'a'", "name: 'z'");
    world.befall("create z", Fault::Fails);
    only_failure(world.apply(&world.plan()));
    assert!(world.state().entry(&"resource.a".parse().unwrap()).is_none());
    assert_eq!(changes(&world.plan()), ["create resource.a"]);
}

#[test]
fn an_orphan_goes_after_the_update_that_lets_go_of_it() {
    let user = "user: cloud.thing { name: 'user', uses: [resource.old.id] }";
    let mut world =
        World::applied(&format!("resources: {{ old: cloud.thing {{ name: 'old' }}, {user} }}"));
    world.edit("old", "new");
    assert_eq!(world.up(), ["create new", "update user", "delete old"]);
}

#[test]
fn an_update_that_was_cut_off_counts_for_the_order_of_deletes() {
    let mut world = World::applied(THREE);
    world.edit("name: 'b'", "name: 'b', uses: [resource.a.id]");
    world.befall("update b", Fault::FailsAfterActing);
    only_failure(world.apply(&world.plan()));
    assert_eq!(world.destroy(), ["delete c", "delete b", "delete a"]);
}

#[test]
fn the_order_of_deletes_passes_through_an_action() {
    let body = "resources: { a: cloud.thing { name: 'a' }, b: cloud.thing { name: action.x.said } }
                actions: { x: cloud.say { @depends-on: [resource.a], name: 'b' } }";
    let mut world = World::applied(body);
    world.edit(body, "");
    assert_eq!(world.up(), ["delete b", "delete a"]);
    assert_eq!(most_at_once(&world), 1);
}

#[test]
fn the_graph_of_a_plan_has_both_halves_of_each_replacement() {
    let mut world = World::applied(
        "resources: { a: cloud.thing { name: 'a' }, b: cloud.thing { name: 'b', parent: resource.a.id } }",
    );
    world.edit("name: 'a'", "name: 'z'");
    let graph = world.engine().unwrap().graph(&world.plan()).unwrap();
    let nodes: Vec<_> =
        graph.iter().map(|it| (it.step, it.is_deletion, &it.waits_for[..])).collect();
    // The check of b's new inputs needs the new a, so b's delete cannot wait for it.
    assert_eq!(nodes, [(0, true, &[2][..]), (0, false, &[0]), (1, true, &[]), (1, false, &[1, 2])]);
}

#[test]
fn stored_bytes_grow_in_step_with_the_stack() {
    let bytes = |count: usize| {
        let world = World::applied(&format!(
            "resources: {{ page: cloud.thing {{
               @for-each: {{ for n in @core.range({count}) : @core.to-json(n) => n }}, name: @each.key
             }} }}"
        ));
        world.store.objects().values().map(|bytes| bytes.len()).sum::<usize>()
    };
    assert!(bytes(1000) < 6 * bytes(200));
}

#[test]
fn the_lock_and_the_timeout_of_a_call_reach_the_nodes_inside() {
    let world = with_library(
        "resources: {
           a: lib.network { @lock: 'db', @timeout: '90s', name: 'a', subnets: { x: '', y: '' } }
           b: cloud.thing { @lock: 'db', name: 'b' }
         }",
    );
    assert_eq!(world.up().len(), 4);
    assert_eq!(world.clock.uptime(), Duration::from_secs(4));
    world.befall("read a-x", Fault::Hangs);
    assert!(world.problems()[0].starts_with("gabion.provider.timeout resource.a/"));
    assert!(world.clock.uptime() < Duration::from_secs(100));
}
