//! The interfaces that a component may export.

use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Engine, Store};

use crate::bindings;
use crate::instance::Host;

/// A linked component, from which instances are made.
pub(crate) struct Template {
    linked: InstancePre<Host>,
    indices: Indices,
}

/// One interface of the contract. `G` has its functions.
pub(crate) struct Interface<G> {
    pub(crate) of: fn(&Exports) -> Option<&G>,
    is_in: fn(&Indices) -> bool,
}

impl Template {
    pub(crate) fn new(linker: &Linker<Host>, code: &Component) -> wasmtime::Result<Self> {
        let linked = linker.instantiate_pre(code)?;
        Ok(Self { indices: Indices::new(&linked)?, linked })
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.linked.engine()
    }

    pub(crate) fn imports(&self) -> Vec<String> {
        let ty = self.linked.component().component_type();
        ty.imports(self.engine()).map(|(name, _)| name.to_owned()).collect()
    }

    pub(crate) fn exports<G>(&self, interface: &Interface<G>) -> bool {
        (interface.is_in)(&self.indices)
    }

    /// Also checks the type of every exported function.
    pub(crate) async fn instantiate(&self, store: &mut Store<Host>) -> wasmtime::Result<Exports> {
        let instance = self.linked.instantiate_async(&mut *store).await?;
        self.indices.load(store, &instance)
    }
}

/// The generated world demands every export, so this does its work with each one optional. A name
/// also finds the export of an earlier minor version.
macro_rules! interfaces {
    ($($constant:ident: $module:ident = $name:literal,)*) => {
        pub(crate) struct Exports {
            $($module: Option<bindings::$module::Guest>,)*
        }

        struct Indices {
            $($module: Option<bindings::$module::GuestIndices>,)*
        }

        impl Indices {
            fn new(linked: &InstancePre<Host>) -> wasmtime::Result<Self> {
                Ok(Self {$(
                    $module: linked
                        .component()
                        .get_export_index(None, concat!("gabion:provider/", $name, "@1.1.0"))
                        .map(|_| bindings::$module::GuestIndices::new(linked))
                        .transpose()?,
                )*})
            }

            fn load(
                &self,
                store: &mut Store<Host>,
                instance: &wasmtime::component::Instance,
            ) -> wasmtime::Result<Exports> {
                Ok(Exports {$(
                    $module: match &self.$module {
                        Some(indices) => Some(indices.load(&mut *store, instance).map_err(|error| {
                            error.context(concat!("its `", $name, "` interface does not fit the provider contract"))
                        })?),
                        None => None,
                    },
                )*})
            }
        }

        $(pub(crate) const $constant: Interface<bindings::$module::Guest> = Interface {
            of: |exports| exports.$module.as_ref(),
            is_in: |indices| indices.$module.is_some(),
        };)*
    };
}

interfaces! {
    SCHEMA: schema = "schema",
    RESOURCES: resources = "resources",
    HOOKS: resource_hooks = "resource-hooks",
    IDENTITIES: identities = "identities",
    PLACES: places = "places",
    FOOTPRINTS: footprints = "footprints",
    DISCOVERY: discovery = "discovery",
    DATA_SOURCES: data_sources = "data-sources",
    ACTIONS: actions = "actions",
    ACTION_HOOKS: action_hooks = "action-hooks",
    FUNCTIONS: functions = "functions",
}
