//! The chain from a replacement back to its cause.

use crate::composites::{CHAIN, with_library};
use crate::model::World;

fn chain(world: &World, address: &str) -> (Vec<String>, usize) {
    let plan = world.plan();
    let chain = &plan
        .steps
        .iter()
        .find(|it| it.address.to_string() == address)
        .unwrap()
        .change()
        .unwrap()
        .because;
    let links = chain
        .links
        .iter()
        .map(|it| format!("{} {}", it.address, it.field.as_deref().unwrap_or("-")));
    (links.collect(), chain.omitted)
}

#[test]
fn it_follows_unknown_values_through_a_composite() {
    let mut world = with_library(CHAIN);
    world.up();
    world.edit("name: 'base'", "name: 'ground'");
    assert_eq!(
        chain(&world, "resource.host").0,
        ["resource.lan/resource.net parent", "resource.base name"]
    );
    assert_eq!(chain(&world, "resource.base").0, [""; 0]);
}

#[test]
fn it_follows_known_values_through_locals_arguments_and_outputs() {
    let mut world = with_library(
        "locals: { note: resource.base['k'].note }
         resources: {
           base: cloud.thing { @for-each: { k: 1 }, name: 'base', note: 'first' }
           lan: lib.network { name: 'lan', note: local.note }
           host: cloud.thing { name: resource.lan.note ?? '' }
           own: cloud.thing { name: $'one-{{ resource.base['k'].id }}' }
         }",
    );
    world.up();
    world.edit("'first'", "'second'");
    world.edit("'one-", "'two-");
    assert_eq!(chain(&world, "resource.host").0, ["resource.base['k'] note"]);
    assert_eq!(chain(&world, "resource.own").0, [""; 0]);
}

#[test]
fn a_long_one_keeps_both_ends() {
    let nodes = (1..10)
        .map(|n| format!("n{n}: cloud.thing {{ name: 'n{n}', parent: resource.n{}.id }}\n", n - 1));
    let mut world = World::applied(&format!(
        "resources: {{ n0: cloud.thing {{ name: 'top' }}\n{} }}",
        nodes.collect::<String>()
    ));
    world.edit("'top'", "'other'");
    let (links, omitted) = chain(&world, "resource.n9");
    assert_eq!(
        (&*links[0], &*links[4], &*links[5], omitted),
        ("resource.n8 parent", "resource.n4 parent", "resource.n0 name", 3)
    );
}
