//! Intents that are journalled ahead of their calls, for kinds that say they are repeatable.

use std::time::Duration;

use gabion_state::{Holder, LockRequest, Platform, Record};

use crate::model::{Fault, World, repeatable};

const COUNT: usize = 200;
const PARALLELISM: usize = 10;

fn many(meta: &str) -> World {
    let mut world = World::new(&format!(
        "resources: {{ one: cloud.thing {{
           @for-each: {{ for n in @core.range({COUNT}): $'{{{{ n }}}}' => n }}
           {meta}
           name: @each.key
         }} }}"
    ));
    world.description = repeatable(world.description);
    world.write_time = Duration::from_millis(20);
    world
}

async fn until_the_first_calls_run(world: &World) {
    world.clock.sleep(Duration::from_millis(500)).await;
    let intents = world.repository().load().await.unwrap().state.intents().count();
    assert!(intents > PARALLELISM, "only {intents} intents are written");
}

#[test]
fn no_call_waits_for_a_write_of_its_own_and_no_more_run_at_once() {
    let world = many("");
    let elapsed = world.apply(&world.plan()).elapsed;
    let calls = world.cloud().calls.clone();
    for call in &calls {
        let running = calls.iter().filter(|it| (it.start..it.end).contains(&call.start));
        assert!(running.count() <= PARALLELISM);
    }
    let waited = elapsed - Duration::from_secs((COUNT / PARALLELISM) as u64);
    assert!(waited <= world.write_time * 10, "{waited:?}");
    assert_eq!(world.addresses().len(), COUNT);
}

#[test]
fn a_drain_leaves_no_trace_of_the_calls_that_never_started() {
    let world = many("");
    let drain = async |control: gabion_engine::apply::Control| {
        until_the_first_calls_run(&world).await;
        control.drain();
    };
    let report = world.apply_steered(&world.plan(), false, drain).unwrap();
    assert_eq!((report.succeeded, report.skipped), (PARALLELISM, COUNT - PARALLELISM));
    assert_eq!(world.events.borrow().len(), 2 * PARALLELISM);
    assert_eq!(world.state().intents().count(), 0);
    assert!(world.plan().steps.iter().all(|it| it.recovery().is_none()));
    assert_eq!(world.up().len(), COUNT - PARALLELISM);
}

#[test]
fn a_failure_that_stops_the_apply_leaves_only_its_own_intent() {
    let world = many("");
    world.befall("create 0", Fault::Fails);
    world.apply_steered(&world.plan(), true, async |_| {}).unwrap().outcome.unwrap_err();
    assert!(world.names().len() < 2 * PARALLELISM);
    assert_eq!(world.state().intents().count(), 1);
}

#[test]
fn a_run_that_has_lost_its_lock_starts_no_call_though_the_intent_is_written() {
    let world = many("");
    let take_over = async |_| {
        until_the_first_calls_run(&world).await;
        world.store.expire_lock();
        let holder = Holder::new("rival", "apply");
        let request = LockRequest { holder, timeout: Duration::ZERO, on_wait: None };
        world.repository().lock(request).await.unwrap().preserve().await.unwrap();
    };
    world.apply_steered(&world.plan(), false, take_over).unwrap().outcome.unwrap_err();
    assert_eq!(world.names().len(), PARALLELISM);
    world.up();
    assert_eq!(world.names().len(), COUNT);
}

#[test]
fn the_wait_for_a_turn_is_no_part_of_a_timeout() {
    let world = many("@timeout: '3s'");
    world.befall("create 99", Fault::Hangs);
    world.apply(&world.plan()).outcome.unwrap_err();
    let hung = world.cloud().calls.iter().find(|it| !it.succeeded).cloned().unwrap();
    assert_eq!(hung.end - hung.start, Duration::from_secs(3));
}

#[test]
fn a_lock_counts_as_held_only_just_after_a_write() {
    let world = many("");
    world.clock.block_on(async {
        let holder = Holder::new("only", "apply");
        let request = LockRequest { holder, timeout: Duration::ZERO, on_wait: None };
        let session = world.repository().lock(request).await.unwrap();
        session.append(Record::Abandon("resource.one".parse().unwrap()));
        session.durable().await.unwrap();
        assert!(session.is_surely_held());
        world.clock.sleep(Duration::from_secs(2)).await;
        assert!(!session.is_surely_held());
    });
}
