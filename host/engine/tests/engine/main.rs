//! The real engine against a strict model of a cloud, on a clock that the tests control.

mod actions;
mod ahead;
mod because;
mod bindings;
mod composites;
mod conditions;
mod constraints;
mod deferral;
mod files;
mod footprints;
mod ignoring;
mod importing;
mod journal;
mod limits;
#[path = "../../../lang/tests/lang/memory.rs"]
#[allow(dead_code, reason = "other tests use the rest")]
mod memory_files;
#[path = "../../../state/tests/state/memory.rs"]
#[allow(dead_code, reason = "other tests use the rest")]
mod memory_store;
mod model;
mod moves;
mod no_refresh;
mod places;
mod presence;
mod refresh;
mod resources;
mod retention;
mod saved_plans;
mod scheduling;
mod secrets;
mod simulation;
mod succession;
mod targets;
mod unknowns;
