//! `schema` and `print-graph`.

use serde_json::json;

use crate::harness::World;

const INPUTS: &str = "description: 'A site'
inputs: {
  name: { type: string, description: 'Who to greet\\nand how', min-length: 1 }
  size: { type: integer, default: 3 }
  tags: { type: optional(map(string)) }
  api-key: { type: string, default: 'hunter2', @sensitive: true }
}
outputs: {
  name: { value: input.name, description: 'The name' }
  key: { value: input.api-key, @sensitive: true }
}";

#[test]
fn the_schema_lists_inputs_and_outputs_and_no_secret() {
    let world = World::with(INPUTS, "");
    insta::assert_snapshot!(world.ok("schema show"), @"
    A site

    Inputs:
      name: string  (required)
        Who to greet
        and how
        It must have at least 1 character.
      size: integer  (default 3)
      tags: optional(map(string))
      api-key: string  (default <sensitive>, sensitive)

    Outputs:
      name
        The name
      key  (sensitive)
    ");
    let answer = &world.ok("schema show --format json").never_says("hunter2").json()[0];
    assert_eq!(answer["factory"], world.ok("version --format json").json()[0]["factory"]);
    assert_eq!(
        answer["inputs"][1],
        json!({ "name": "size", "type": "integer", "default": 3, "description": "", "sensitive": false, "required": false })
    );
    assert_eq!(
        answer["outputs"][1],
        json!({ "name": "key", "description": "", "sensitive": true })
    );
}

#[test]
fn a_template_works_once_its_blanks_are_filled() {
    let world = World::with(INPUTS, "");
    let printed = world.ok("schema template").never_says("hunter2").says("UB_INPUT_api_key").stdout;
    world.ok("schema template -o prod.ub");
    assert_eq!(world.read("prod.ub"), printed);
    world.ok("fmt --check prod.ub");
    world.fails("validate -c prod.ub").says("name");
    world.edit("prod.ub", "name: null", "name: 'you'");
    world.fails("schema template -o prod.ub").says("exists, so nothing was written");
    world.ok("up -c prod.ub --yes").says("name: 'you'");
}

#[test]
fn the_graph_sees_through_locals_and_into_composites() {
    let world = World::with(
        "locals: { both: local.one + resource.b.hex, one: resource.a.hex }
         resources: {
           a: std.random-id { byte-length: 1 }
           b: std.random-id { @depends-on: [resource.a], byte-length: 1 }
           c: lib.id { prefix: local.both }
         }
         outputs: { hex: { value: local.one } }",
        "",
    );
    world.edit("factory.ub", "imports: {", "imports: { lib: './lib',");
    world.write(
        "lib/id.ub",
        "id: resource {
           inputs: { prefix: { type: string } }
           imports: { std: 'gabion:std' }
           resources: { inner: std.random-id { byte-length: 1, prefix: input.prefix } }
         }",
    );
    insta::assert_snapshot!(world.ok("print-graph"), @"
    output.hex
      -> resource.a
    resource.a (std.random-id)
    resource.b (std.random-id)
      -> resource.a
    resource.c (lib.id)
      -> resource.a
      -> resource.b
      -> resource.c/resource.inner
    resource.c/resource.inner (std.random-id)
    ");
    world
        .ok("print-graph --format dot")
        .says("digraph \"factory\" {\n")
        .says("  \"resource.b\" -> \"resource.a\";\n");
    let graph = &world.ok("print-graph --format json").json()[0];
    assert_eq!(graph["edges"][0], json!({ "from": "output.hex", "to": "resource.a" }));
    assert_eq!(
        graph["nodes"][3],
        json!({
            "address": "resource.c", "category": "resource", "composite": true,
            "binding": { "library-path": "./lib/", "alias": "lib", "export": "id" },
        })
    );
    world.write("factory.ub", "factory: {");
    assert_eq!(world.fails("print-graph --format json").json()[0]["kind"], "command-error");
}
