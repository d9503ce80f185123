//! Runs a program.

use crate::budget::Budget;
use crate::error::Result;
use crate::program::{Program, Sources};
use crate::{Document, Host, Request};

pub(crate) struct Closure;

pub(crate) fn run(_: &Program, _: &Sources, _: &Request, _: &dyn Host, _: &Budget) -> Result<Document> {
    unimplemented!()
}
