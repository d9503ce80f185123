//! One instance of a component, and the host's side of all that it imports.

pub(crate) mod aws;
pub(crate) mod exports;
pub(crate) mod files;
mod http;
mod log;
pub(crate) mod process;
mod sockets;
pub(crate) mod step;
mod variables;

use std::path::Path;
use std::sync::{Arc, Weak};

use gabion_aws::guest::Signer;
use gabion_contract::Access;
use gabion_contract::grants::Grant;
use gabion_contract::guard::Conduct;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::p2::bindings::filesystem;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::exports::{Exports, Template};
use self::files::{Changes, FilePolicy, Recent, Unsynced};
use self::http::{Clients, HttpState};
use self::log::Log;
use self::step::Step;
use crate::assets::Shelf;
use crate::bindings;
use crate::bindings::types::{Failure, InvalidInput};
use crate::limits::{Cargo, MAX_HANDLES, MAX_REPLY_SIZE, MemoryBudget};
use crate::settings::Settings;

/// An instance serves one call at a time, and only calls of one [`Access`], so nothing that it
/// opened or learnt under a wider one can serve a narrower one.
pub(crate) struct Instance {
    pub(crate) store: Store<Host>,
    /// Made by the first call, because start functions need its deadline too.
    exports: Option<Box<Exports>>,
}

/// All that a guest's imports can reach.
pub(crate) struct Host {
    pub(crate) policy: Arc<Policy>,
    pub(crate) access: Access,
    pub(crate) wasi: WasiCtx,
    pub(crate) table: ResourceTable,
    /// The real path of each open directory, by its handle.
    pub(crate) directories: FxHashMap<u32, Arc<Path>>,
    pub(crate) recent: Recent,
    pub(crate) changes: Changes,
    pub(crate) http: HttpState,
    pub(crate) memory: MemoryBudget,
    pub(crate) log: Log,
    pub(crate) step: Step,
    pub(crate) conduct: Conduct,
}

/// What one provider may do.
pub(crate) struct Policy {
    pub(crate) settings: Arc<Settings>,
    pub(crate) grant: Grant,
    pub(crate) files: FilePolicy,
    pub(crate) last_directory: files::LastDirectory,
    pub(crate) unsynced: Arc<Unsynced>,
    pub(crate) clients: Clients,
    pub(crate) signer: Arc<Signer>,
    /// Weak, so that the copies are removed even if a worker outlives the run.
    pub(crate) lender: Weak<Mutex<Shelf>>,
}

impl Instance {
    pub(crate) fn new(engine: &Engine, policy: Arc<Policy>, access: Access) -> Self {
        let log = Log::default();
        let wasi = WasiCtx::builder()
            .stdout(log.clone())
            .stderr(log.clone())
            .envs(&policy.guest_variables(access))
            .initial_cwd(policy.settings.root.to_string_lossy())
            .allow_blocking_current_thread(true)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(MAX_REPLY_SIZE as u64)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let host = Host {
            memory: MemoryBudget::default(),
            policy,
            access,
            wasi,
            table,
            directories: FxHashMap::default(),
            recent: Recent::default(),
            changes: Changes::default(),
            http: HttpState::default(),
            log,
            step: Step::default(),
            conduct: Conduct::default(),
        };
        let mut store = Store::new(engine, host);
        store.limiter(|host| &mut host.memory);
        // Yielding lets the worker notice that the call was ended.
        store.epoch_deadline_async_yield_and_update(1);
        Self { store, exports: None }
    }

    /// Readies the instance for a call.
    pub(crate) async fn enter(
        &mut self,
        template: &Template,
        cargo: Cargo,
    ) -> wasmtime::Result<(&Exports, &mut Store<Host>)> {
        let host = self.store.data_mut();
        host.recent.forget();
        host.memory.limit = cargo.memory_limit(host.policy.grant.memory_limit());
        self.store.set_hostcall_fuel(cargo.reply_limit());
        self.store.set_epoch_deadline(1);
        let exports = match self.exports.take() {
            Some(exports) => exports,
            None => Box::pin(template.instantiate(&mut self.store)).await?.into(),
        };
        Ok((self.exports.insert(exports), &mut self.store))
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl bindings::types::Host for Host {}

fn invalid(message: String) -> Failure {
    Failure::Invalid(InvalidInput { field: None, message })
}

/// All of WASI is linked, because runtimes such as Python's import it whether they use it or not.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    sockets::add_to_linker(&mut linker)?;
    filesystem::types::add_to_linker::<_, HasSelf<Host>>(&mut linker, |host| host)?;
    filesystem::preopens::add_to_linker::<_, HasSelf<Host>>(&mut linker, |host| host)?;
    bindings::Provider::add_to_linker::<_, HasSelf<Host>>(&mut linker, |host| host)?;
    http::add_to_linker(&mut linker)?;
    Ok(linker)
}
