//! `gabion serve`, through its API and through the command line.

mod api;
mod bundles;
mod ceiling;
mod client;
mod configuration;
mod durability;
mod formats;
mod harness;
mod http;
mod projects;
mod queue;
mod schemathesis;
mod tenants;
