//! `gabion lsp`, over its protocol and through Neovim.

mod client;
mod completion;
mod diagnostics;
mod fixes;
mod navigation;
mod neovim;
mod protocol;
mod rename;
mod robustness;
mod vocabulary;

use crate::harness::World;

/// Text beyond ASCII stands before many of the names, so that every column depends on its encoding.
const FACTORY: &str = "factory: {
  imports: { std: 'gabion:std', site: './site' }
  inputs: {
    zone: { description: 'Où 🌍', type: string, default: 'eu', enum: ['eu', 'us'] }
    disk: {
      type:    object({ gib: { type: integer, default: 20, description: 'Its size' } })
      default: {}
    }
    title: { type: string }
    note:  { type: optional(object({ text: string })) }
  }
  constraints: [{ kind: at-least-one-of, fields: [input.title, input.note] }]
  locals: {
    hosts: [{ name: '日本 😀', zone: input.zone }]
  }
  resources: {
    id: std.random-id { byte-length: 4 }
    ids: std.random-id { @for-each: { a: { n: 2 }, b: { n: 3 } }, byte-length: @each.value.n }
    home: site.page { title: $'é😀 {{ input.title }}', @depends-on: [resource.id] }
    pages: site.page { @for-each: ['x'], title: @each.key }
  }
  outputs: {
    id:    { value: $'😀{{ resource.id.hex }}' }
    paths: { value: [ for page in resource.pages : page.path ] }
    path:  { value: resource.home.path }
  }
}
";

const LIBRARY: &str = "page: resource {
  description: 'One page'
  imports: { std: 'gabion:std' }
  inputs: { title: { description: 'Its nâme 😀', type: string }, wide: { type: boolean, default: false } }
  resources: {
    salt: std.random-id { byte-length: 2 }
    file: std.fs-file {
      path:    $'out/{{ resource.salt.hex }}'
      content: input.title
    }
  }
  outputs: { path: { description: 'Where it is', value: resource.file.path } }
}
";

const STACK: &str = "stack: {
  locals: { word: 'é😀' }
  factory: { inputs: { title: $'😀 {{ local.word }}' } }
  grants: { 'gabion:std': { write: ['out'] } }
  state: local { path: '.gabion/state' }
  encryption: key-file {}
}
";

fn sample() -> World {
    let world = World::empty();
    world.write("factory.ub", FACTORY);
    world.write("site/page.ub", LIBRARY);
    world.write("dev.ub", STACK);
    world
}
