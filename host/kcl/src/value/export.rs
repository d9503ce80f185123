//! Between values and the documents of `gabion_select`.

use super::Value;
use crate::error::Result;

impl Value {
    /// The value as a program's result has it.
    pub fn to_document(&self) -> Result<gabion_select::Value> {
        unimplemented!()
    }
}
