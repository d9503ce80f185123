//! The functions that a component may export, and how a host judges the end of a call to each.

use gabion_lang::LibraryPath;

use crate::description::{Json, Library};
use crate::failure::{Failure, Reply};
use crate::guard::{Conduct, Purpose};
use crate::provider::{Advice, Call, Footprint, Object, Page};

/// A function that answers with a `T`.
pub struct Function<T> {
    pub interface: &'static str,
    pub name: &'static str,
    purpose: Purpose,
    says_absent: fn(&T) -> bool,
}

type Pairs = Vec<(String, String)>;

pub const DESCRIBE: Function<Library> = Function::new("schema", "describe");
pub const CREATE: Function<Json> = Function::new("resources", "create").changing();
pub const READ: Function<Option<Object>> = Function::new("resources", "read").reading();
pub const UPDATE: Function<Json> = Function::new("resources", "update").changing();
pub const DELETE: Function<()> =
    Function { says_absent: |()| true, ..Function::new("resources", "delete").changing() };
pub const VALIDATE: Function<()> = Function::new("resource-hooks", "validate");
pub const ADVISE: Function<Advice> = Function::new("resource-hooks", "advise");
pub const MIGRATE: Function<Object> = Function::new("resource-hooks", "migrate");
pub const IDENTIFY: Function<Vec<Option<String>>> = Function::new("identities", "identify");
pub const LOCATE: Function<Pairs> = Function::new("places", "locate");
pub const RECALL: Function<Pairs> = Function::new("places", "recall");
pub const SURVEY: Function<Vec<Footprint>> = Function::new("footprints", "survey");
pub const CHECK_CREATE: Function<()> = Function::new("footprints", "check-create");
pub const FIND: Function<Page> =
    Function { says_absent: |page| page.objects.is_empty(), ..Function::new("discovery", "find") };
pub const LOOKUP: Function<Option<Object>> = Function::new("discovery", "lookup").reading();
pub const READ_DATA_SOURCE: Function<Json> = Function::new("data-sources", "read");
pub const RUN_ACTION: Function<Json> = Function::new("actions", "run");
pub const VALIDATE_ACTION: Function<()> = Function::new("action-hooks", "validate");
pub const CALL_FUNCTION: Function<Json> = Function::new("functions", "call");

impl Function<Option<Object>> {
    const fn reading(self) -> Self {
        Self { purpose: Purpose::ReadObject, says_absent: Option::is_none, ..self }
    }
}

impl<T> Function<T> {
    const fn new(interface: &'static str, name: &'static str) -> Self {
        Self { interface, name, purpose: Purpose::Other, says_absent: |_| false }
    }

    const fn changing(self) -> Self {
        Self { purpose: Purpose::ChangeObject, ..self }
    }

    /// The empty record of a call.
    pub fn begin(&self, call: &Call) -> Conduct {
        Conduct::new(self.purpose, call.listener.watches_files())
    }

    /// The guest's reply, in the light of what it was seen to do and to try.
    pub fn conclude(
        &self,
        library: &LibraryPath,
        call: &Call,
        mut conduct: Conduct,
        reply: Reply<T>,
    ) -> Reply<T> {
        call.listener.looked_at(conduct.take_looks());
        let reply = conduct.doubt_absence(reply, self.says_absent);
        reply.map_err(|failure| conduct.explain(failure, library))
    }

    pub fn unexported(&self, library: &LibraryPath) -> Failure {
        Failure::Unsupported(format!("'{library}' does not export `{}`", self.interface))
    }

    pub fn crashed(&self, library: &LibraryPath, cause: &str) -> Failure {
        Failure::Crashed(format!("'{library}' crashed in `{}`: {cause}", self.name))
    }
}
