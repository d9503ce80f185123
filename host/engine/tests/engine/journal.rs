//! When an apply writes to a store that takes time.

use std::time::Duration;

use gabion_state::Platform;

use crate::model::{Fault, World};

const CALL_TIME: Duration = Duration::from_secs(1);
const WRITE_TIME: Duration = Duration::from_millis(20);

#[test]
fn a_result_shares_a_write_with_the_next_intent() {
    // Without a read's latency, the intent is there before the batch begins to wait.
    for read_time in [Duration::ZERO, Duration::from_millis(5)] {
        let time_for = |links: usize| {
            let link = |n| {
                format!("n{n}: cloud.thing {{ name: 'n{n}', parent: resource.n{}.id }}\n", n - 1)
            };
            let chain: String = (1..=links).map(link).collect();
            let mut world =
                World::new(&format!("resources: {{ n0: cloud.thing {{ name: 'n0' }}\n{chain} }}"));
            world.write_time = WRITE_TIME;
            world.cloud().read_latency = read_time;
            world.apply(&world.plan()).elapsed
        };
        assert_eq!(time_for(6) - time_for(1), 5 * (read_time + WRITE_TIME + CALL_TIME));
    }
}

#[test]
fn a_result_that_no_intent_follows_waits_25_ms_at_most() {
    let mut world = World::new(
        "resources: { quick: cloud.thing { name: 'quick' }, slow: cloud.thing { name: 'slow' } }",
    );
    world.write_time = 10 * WRITE_TIME;
    world.befall("create slow", Fault::Hangs);
    let look = async |_| {
        let is_recorded = async || {
            let state = world.repository().load().await.unwrap().state;
            state
                .entries()
                .map(|it| &it.address)
                .any(|address| address.to_string() == "resource.quick")
        };
        while world.names().is_empty() {
            world.clock.sleep(Duration::from_millis(1)).await;
        }
        assert!(!is_recorded().await);
        world.clock.sleep(world.write_time + Duration::from_millis(26)).await;
        assert!(is_recorded().await);
    };
    world.apply_steered(&world.plan(), false, look).unwrap();
}
