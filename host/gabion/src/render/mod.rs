//! `gabion-render`, and what only the program shows: the excerpts of errors, and selected values.

pub(crate) mod errors;
pub(crate) mod view;

pub(crate) use gabion_render::*;
