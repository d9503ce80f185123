//! Rust types for `wit/provider.wit`.

wasmtime::component::bindgen!({
    path: "wit",
    world: "provider",
    imports: { default: async },
    exports: { default: async },
});

pub(crate) use self::exports::gabion::provider::{
    action_hooks, actions, data_sources, discovery, footprints, functions, identities, places,
    resource_hooks, resources, schema,
};
pub(crate) use self::gabion::provider::{aws, file_modes, process, step, types};
