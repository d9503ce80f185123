//! The crate through its public interface.

mod reading;
mod rendering;
mod round_trips;
mod selectors;

use gabion_select::{Syntax, Value, parse};

#[track_caller]
fn json(text: &str) -> Value {
    parse(text, Syntax::Json).unwrap()
}
