//! A value that is made sensitive after it was applied is hidden wherever it was recorded.

use crate::model::World;

/// The output `shown`, once `node` was applied and `input.word` was then made sensitive.
fn shown_afterwards(word: &str, node: &str, output: &str) -> String {
    let mut world = World::new(&format!(
        "inputs: {{ word: {{ type: string }} }}\n{node}\noutputs: {{ shown: {{ value: {output} }} }}"
    ));
    world.inputs.insert("word".into(), word.into());
    world.up();
    world.inputs.insert("word".into(), gabion_lang::value::Value::from(word).into_sensitive());
    let plan = world.plan();
    let outputs = world.apply(&plan).outcome.unwrap();
    assert_eq!(world.calls(), [""; 0]);
    format!("{} {}", plan.outputs[0].after.as_ref().unwrap(), outputs["shown"])
}

#[test]
fn the_outputs_of_a_skipped_action_follow_its_inputs() {
    let action = "actions: { greet: cloud.say { name: input.word } }";
    assert_eq!(shown_afterwards("hunter2", action, "action.greet.said"), "<sensitive> <sensitive>");
}

#[test]
fn an_unchanged_resource_hides_the_outputs_that_echo_it() {
    let resource = "resources: { net: cloud.thing { name: 'net', note: input.word } }";
    assert_eq!(shown_afterwards("id-1", resource, "resource.net.id"), "<sensitive> <sensitive>");
    assert_eq!(shown_afterwards("hunter2", resource, "resource.net.id"), "'id-1' 'id-1'");
}
