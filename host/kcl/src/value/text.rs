//! A value as `str()`, `print` and `${…}` write it.

use std::fmt;

use super::Value;

impl fmt::Display for Value {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        unimplemented!()
    }
}
