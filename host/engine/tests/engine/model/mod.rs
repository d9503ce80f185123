//! What the engine is run against.

mod clock;
mod cloud;
mod provider;
mod schema;
mod store;
mod world;

pub use cloud::{Cloud, Fault, Logged, Settings, Thing, Weather};
pub use schema::{coexisting, full_library, repeatable};
pub use store::Mishap;
pub use world::{World, addresses, changes};
