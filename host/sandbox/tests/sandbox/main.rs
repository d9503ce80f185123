//! Runs real components in the sandbox, on directories that the tests make.

mod assets;
mod cache;
mod calls;
mod files;
mod limits;
mod loading;
#[path = "../../../lang/tests/lang/memory.rs"]
#[allow(dead_code, reason = "other tests use the rest")]
mod memory;
mod net;
mod process;
mod support;
