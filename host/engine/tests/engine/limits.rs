//! Factories that are very long or very large.

use gabion_lang::value::{Map, Value};

use crate::model::World;

const LINKS: usize = 10_000;

fn on_small_stack(work: fn()) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_chain_of_locals_is_planned_and_applied_on_a_small_stack() {
    on_small_stack(|| {
        let chain: String = (0..LINKS).map(|n| format!("l{n}: local.l{} + 1\n", n + 1)).collect();
        let world = World::applied(&format!(
            "locals: {{ {chain} l{LINKS}: 0 }}
             resources: {{ last: cloud.thing {{ name: @core.to-string(local.l0) }} }}"
        ));
        assert_eq!(world.names(), [LINKS.to_string()]);
    });
}

#[test]
fn a_chain_of_nodes_is_planned_and_applied_on_a_small_stack() {
    on_small_stack(|| {
        let link = |n| format!("n{n}: cloud.say {{ name: action.n{}.name }}\n", n + 1);
        let chain: String = (0..LINKS).map(link).collect();
        let world =
            World::new(&format!("actions: {{ {chain} n{LINKS}: cloud.say {{ name: 'x' }} }}"));
        world.apply(&world.plan()).outcome.unwrap();
        assert_eq!(world.calls().len(), LINKS + 1);
    });
}

#[test]
fn too_many_instances_are_refused_by_name() {
    let mut world = World::new(
        "inputs: { keys: { type: map(null) } }
         resources: { many: cloud.thing { @for-each: input.keys, name: @each.key } }",
    );
    let keys: Map = (0..=1_000_000).map(|n| (format!("{n:07}").into(), Value::NULL)).collect();
    world.inputs.insert("keys".into(), keys.into());
    let problems = world.problems();
    assert!(
        matches!(&problems[..], [only] if only.contains("more than 1000000 instances")),
        "{problems:?}"
    );
}
