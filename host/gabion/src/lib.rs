//! Infrastructure as code with sandboxed WebAssembly providers.
//!
//! Open a [`Stack`], make a [`Plan`] of it, and [apply](Plan::apply) that. The project, its state and its
//! saved plans are the ones that the `gabion` program uses, so the two can be mixed.
//!
//! ```
//! use gabion::{ApplyOptions, Environment, PlanOptions, Stack};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let project = tempfile::tempdir()?;
//! # let directory = project.path();
//! std::fs::write(directory.join("factory.ub"), "factory: {
//!   inputs: { name: { type: string } }
//!   imports: { std: 'gabion:std' }
//!   resources: { note: std.fs-file { path: 'out/note.txt', content: input.name } }
//!   outputs: { size: { value: resource.note.size } }
//! }")?;
//! std::fs::write(directory.join("dev.ub"), "stack: {
//!   grants: { 'gabion:std': { write: ['out'] } }
//!   state: local { path: '.gabion/state' }
//!   encryption: key-file { path: 'dev.key' }
//! }")?;
//!
//! let stack = Stack::open(directory, "dev.ub", Environment::empty())?;
//! let mut options = PlanOptions::default();
//! options.inputs.insert("name".into(), "world".into());
//! let plan = stack.plan(options).await?;
//! println!("{plan}");
//!
//! // A clone of `options.control` drains or cancels the apply, from any thread.
//! let options = ApplyOptions::default();
//! let applied = plan.apply(options, |event| println!("{} {:?}", event.address, event.stage)).await?;
//! assert_eq!(applied.outputs["size"].value(), 5);
//! # Ok(())
//! # }
//! ```
//!
//! The futures need a Tokio runtime with its timers on, and are not `Send`: await them in `main`, in
//! `block_on` or in a `LocalSet`. Providers run on threads of their own. Compiling one, and reading or
//! writing a file, blocks the caller's thread, so a server should give each run a thread.

#![warn(missing_docs)]

mod api;
mod cli;
mod project;
mod protocol;
mod render;
mod server;
mod toolkit;

pub use api::*;
/// For the `gabion` program alone. No part of the public interface.
#[doc(hidden)]
pub use cli::main;
