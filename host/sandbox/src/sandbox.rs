use std::io;
use std::sync::Arc;

use gabion_aws::guest::Signer;
use gabion_contract::component::check_header;
use gabion_lang::assets::Asset;
use gabion_lang::{Digest, LibraryPath};
use wasmtime::component::Linker;
use wasmtime::{Config, Engine};

use crate::assets::{self, Lender};
use crate::cache::Cache;
use crate::call::Shared;
use crate::component::{Component, LoadError};
use crate::instance::{self, Host};
use crate::limits;
use crate::settings::Settings;
use crate::workers::Workers;

/// Compiles components and owns the threads that they run on. A clone shares them.
#[derive(Clone)]
pub struct Sandbox {
    engine: Engine,
    linker: Arc<Linker<Host>>,
    cache: Option<Cache>,
    shared: Shared,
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
        let signer = Signer::new(&settings.environment);
        settings.environment.retain(|(name, _)| {
            !settings.hidden.variables.iter().any(|hidden| name == hidden.as_str())
        });

        let mut config = Config::new();
        limits::configure(&mut config);
        let engine = Engine::new(&config).map_err(io::Error::other)?;
        Ok(Self {
            linker: Arc::new(instance::linker(&engine).map_err(io::Error::other)?),
            cache: cache_directory.map(Cache::new),
            shared: Shared {
                settings: Arc::new(settings),
                signer,
                lender: Arc::new(Lender::new(asset_places)),
                workers: Arc::new(Workers::start(&engine)?),
            },
            engine,
        })
    }

    /// Lets every provider read these, with no grant.
    pub fn lend(&self, assets: &[Arc<Asset>]) {
        self.shared.lender.shelf().add(assets);
    }

    /// Compiles `bytes`, checks them against the contract and asks for their schema. It blocks, and may
    /// be called from inside an executor.
    pub fn compile(&self, library: &LibraryPath, bytes: &[u8]) -> Result<Component, LoadError> {
        let load = || {
            check_header(bytes)?;
            let digest = Digest::of(bytes);
            let compile = || compile_in_parallel(&self.engine, bytes);
            let code = match &self.cache {
                Some(cache) => cache.get_or_compile(&self.engine, digest, compile),
                None => compile(),
            };
            let code = code.map_err(|error| format!("it is not a valid component: {error:#}"))?;
            Component::open(&self.shared, &self.linker, library, digest, &code)
        };
        load().map_err(|reason| LoadError { library: library.clone(), reason })
    }
}

/// Each thread reserves address space for its allocator, so a thread for every core of a large machine
/// would break a `ulimit -v`.
fn compile_in_parallel(
    engine: &Engine,
    bytes: &[u8],
) -> wasmtime::Result<wasmtime::component::Component> {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.install(|| wasmtime::component::Component::from_binary(engine, bytes))
}
