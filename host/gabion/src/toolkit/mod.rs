//! What a provider's author does: start a project, build it, and test it against the contract.

pub(crate) mod build;
pub(crate) mod cases;
pub(crate) mod scaffold;
pub(crate) mod suite;
