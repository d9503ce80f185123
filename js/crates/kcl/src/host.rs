//! The caller's files, with JavaScript's clock and randomness.

use std::io;
use std::time::Duration;

use gabion_kcl::{FileKind, Host, MemoryHost, Problem};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

/// The most that `getRandomValues` fills in one call.
const RANDOM_BYTES: usize = 65_536;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date)]
    fn now() -> f64;

    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues, catch)]
    fn get_random_values(bytes: &mut [u8]) -> Result<(), JsValue>;
}

pub(crate) struct Sandbox(MemoryHost);

impl Sandbox {
    pub(crate) fn new(files: impl Iterator<Item = (String, String)>) -> Self {
        let files = files.map(|(path, text)| (path, text.into_bytes())).collect();
        Self(MemoryHost { files, ..MemoryHost::default() })
    }

    pub(crate) fn into_output(self) -> (String, Vec<Problem>) {
        (self.0.printed.into_inner(), self.0.warnings.into_inner())
    }
}

impl Host for Sandbox {
    fn resolve(&self, path: &str) -> io::Result<(String, FileKind)> {
        self.0.resolve(path)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<String>> {
        self.0.list(directory)
    }

    fn root(&self) -> &str {
        self.0.root()
    }

    fn now(&self) -> Duration {
        Duration::from_millis(now() as u64)
    }

    fn random(&self, bytes: &mut [u8]) -> io::Result<()> {
        let filled = bytes.chunks_mut(RANDOM_BYTES).try_for_each(get_random_values);
        filled.map_err(|_| io::Error::other("`crypto.getRandomValues` is not available"))
    }

    fn print(&self, text: &str) {
        self.0.print(text);
    }

    fn warn(&self, problem: &Problem) {
        self.0.warn(problem);
    }
}
