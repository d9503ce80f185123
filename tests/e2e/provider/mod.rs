//! The `provider` commands.

mod contract;
mod inspect;
mod python;
mod scaffold;
mod tutorial;
