//! `gabion-render`, and the excerpts of errors, which only a terminal shows.

pub(crate) mod errors;

pub(crate) use gabion_render::*;
