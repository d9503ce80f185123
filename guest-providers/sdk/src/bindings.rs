//! Generated bindings, with one world for each group of exports, so that a provider exports only
//! the groups that it has. No part of the public interface.

// The generated code crosses the component boundary through raw pointers.
#![allow(unsafe_code)]

mod host {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package gabion:sdk; world host {
            import gabion:provider/step@1.1.0;
            import gabion:provider/file-modes@1.1.0;
            import gabion:provider/process@1.1.0;
            import gabion:provider/aws@1.1.0;
        }",
        generate_all,
    });
}

pub use host::gabion::provider::types;
pub(crate) use host::gabion::provider::{aws, file_modes, process, step};

macro_rules! exports {
    ($module:ident, $world:literal) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "wit",
                inline: $world,
                with: { "gabion:provider/types@1.1.0": crate::bindings::types },
                generate_all,
                pub_export_macro: true,
            });
        }
    };
}

exports!(schema, "package gabion:sdk; world with-schema { export gabion:provider/schema@1.1.0; }");
exports!(
    resources,
    "package gabion:sdk; world with-resources {
        export gabion:provider/resources@1.1.0;
        export gabion:provider/resource-hooks@1.1.0;
        export gabion:provider/identities@1.1.0;
        export gabion:provider/footprints@1.1.0;
        export gabion:provider/discovery@1.1.0;
    }"
);
exports!(
    data_sources,
    "package gabion:sdk; world with-data-sources { export gabion:provider/data-sources@1.1.0; }"
);
exports!(
    actions,
    "package gabion:sdk; world with-actions {
        export gabion:provider/actions@1.1.0;
        export gabion:provider/action-hooks@1.1.0;
    }"
);
exports!(places, "package gabion:sdk; world with-places { export gabion:provider/places@1.1.0; }");
exports!(
    functions,
    "package gabion:sdk; world with-functions { export gabion:provider/functions@1.1.0; }"
);
