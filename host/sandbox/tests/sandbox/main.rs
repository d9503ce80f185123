//! Runs real components in the sandbox, on directories that the tests make.

mod assets;
mod cache;
mod calls;
mod files;
mod limits;
mod loading;
mod net;
mod process;
mod support;
