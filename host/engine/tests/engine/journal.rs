//! When an apply writes to a store that takes time.

use std::time::Duration;

use gabion_engine::Platform;

use crate::model::{Fault, World};

const CALL_TIME: Duration = Duration::from_secs(1);
const WRITE_TIME: Duration = Duration::from_millis(20);

#[test]
fn a_result_shares_a_write_with_the_next_intent() {
    let time_for = |links: usize| {
        let link =
            |n| format!("n{n}: cloud.thing {{ name: 'n{n}', parent: resource.n{}.id }}\n", n - 1);
        let chain: String = (1..=links).map(link).collect();
        let mut world =
            World::new(&format!("resources: {{ n0: cloud.thing {{ name: 'n0' }}\n{chain} }}"));
        world.write_time = WRITE_TIME;
        world.cloud().read_latency = Duration::from_millis(5);
        world.apply(&world.plan()).elapsed
    };
    let step = Duration::from_millis(5) + WRITE_TIME + CALL_TIME;
    assert_eq!(time_for(6) - time_for(1), 5 * step);
}

#[test]
fn a_result_is_written_soon_although_no_intent_follows() {
    let mut world = World::new(
        "resources: { quick: cloud.thing { name: 'quick' }, slow: cloud.thing { name: 'slow' } }",
    );
    world.write_time = WRITE_TIME;
    world.befall("create slow", Fault::Hangs);
    let look = async |_| {
        world.clock.sleep(CALL_TIME + 10 * WRITE_TIME).await;
        let state = world.repository().load().await.unwrap().state;
        let recorded: Vec<_> = state.entries.keys().map(ToString::to_string).collect();
        assert_eq!((recorded, state.intents.len()), (vec!["resource.quick".to_owned()], 1));
    };
    world.apply_steered(&world.plan(), false, look).unwrap();
}
