//! The static checks, which refuse a program before it runs.

use crate::budget::Budget;
use crate::error::Fault;
use crate::program::Program;

pub(crate) fn check(_program: &Program, _budget: &Budget) -> Result<(), Vec<Fault>> {
    Ok(())
}
