use std::io;
use std::sync::Arc;

use gabion_aws::guest::Signer;
use gabion_lang::Digest;
use gabion_lang::assets::Asset;
use parking_lot::Mutex;
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine};

use crate::assets::{self, Shelf};
use crate::cache::Cache;
use crate::instance::files::Unsynced;
use crate::instance::{self, Host};
use crate::limits;
use crate::settings::Settings;
use crate::workers::Workers;

/// Compiles components and owns the threads that they run on. A clone shares them.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) linker: Arc<Linker<Host>>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) signer: Arc<Signer>,
    pub(crate) lender: Arc<Mutex<Shelf>>,
    pub(crate) workers: Arc<Workers>,
    pub(crate) unsynced: Arc<Unsynced>,
    cache: Option<Cache>,
}

impl Sandbox {
    pub fn new(mut settings: Settings) -> io::Result<Self> {
        settings.root = settings.root.canonicalize()?;
        if settings.root.to_str().is_none() {
            let root = settings.root.display();
            return Err(io::Error::other(format!("providers need a UTF-8 path, unlike {root}")));
        }
        let cache_directory = settings.cache_directory.as_ref().map(|it| settings.root.join(it));
        settings.hidden.paths.extend(cache_directory.clone());
        let asset_places = assets::places(&settings);
        settings.hidden.paths.extend(asset_places.clone());
        let signer = Signer::new(settings.environment.clone());
        settings
            .environment
            .retain(|name, _| !settings.hidden.variables.iter().any(|it| name == &**it));

        let mut config = Config::new();
        limits::configure(&mut config);
        let engine = Engine::new(&config).map_err(io::Error::other)?;
        Ok(Self {
            linker: Arc::new(instance::linker(&engine).map_err(io::Error::other)?),
            cache: cache_directory.map(|directory| Cache { directory }),
            settings: Arc::new(settings),
            signer,
            lender: Arc::new(Shelf::new(asset_places).into()),
            unsynced: Arc::new(Unsynced::new()),
            workers: Arc::new(Workers::start(&engine)?),
        })
    }

    /// Lets every provider read these, with no grant.
    pub fn lend(&self, assets: &[Arc<Asset>]) {
        self.lender.lock().add(assets);
    }

    pub(crate) fn code(&self, digest: Digest, bytes: &[u8]) -> wasmtime::Result<Component> {
        let engine = self.linker.engine();
        let compile = || {
            // Each thread reserves address space for its allocator, so a thread for every core of a large
            // machine would break a `ulimit -v`.
            let threads =
                std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            pool.install(|| Component::from_binary(engine, bytes))
        };
        match &self.cache {
            Some(cache) => cache.get_or_compile(engine, digest, compile),
            None => compile(),
        }
    }
}
