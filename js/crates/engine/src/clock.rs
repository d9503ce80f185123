use std::time::Duration;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

pub fn uptime() -> Duration {
    Duration::try_from_secs_f64(now() / 1000.0).unwrap_or_default()
}
