//! What the engine is run against.

mod clock;
mod cloud;
mod provider;
mod schema;
mod store;
mod world;

pub use cloud::{Cloud, Fault, Logged, Settings, Weather};
pub use store::Mishap;
pub use world::{World, addresses, changes};
