//! What all the providers of one run have in common.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use gabion_contract::grants::Grant;
use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::Value;
use gabion_state::Platform;

use super::{Host, Secrets};

pub(crate) struct Shared {
    pub host: Rc<dyn Host>,
    pub platform: Rc<dyn Platform>,
    /// Those that any reply is searched for.
    pub secrets: Secrets,
    /// Short ones too, for a call that may read one back.
    pub(super) all_secrets: Secrets,
    /// Those that logs and errors are searched for.
    seen: RefCell<Secrets>,
    /// What goes into `seen` when there is next something to mask.
    unsorted: RefCell<Vec<Value>>,
    /// The real path of each directory that was asked about.
    pub(super) directories: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
    /// The grant that each hint asks for.
    remedies: RefCell<HashMap<String, (LibraryPath, Grant)>>,
}

impl Shared {
    pub(crate) fn new(host: Rc<dyn Host>, platform: Rc<dyn Platform>, inputs: &Value) -> Self {
        let (secrets, all_secrets) = (Secrets::of_factory(inputs), Secrets::of([inputs]));
        let unsorted = vec![inputs.clone()].into();
        let (seen, directories, remedies) = Default::default();
        Self { host, platform, secrets, all_secrets, seen, unsorted, directories, remedies }
    }

    /// Keeps the sensitive parts of `values` out of all later logs and errors.
    pub(crate) fn remember<'a>(&self, values: impl IntoIterator<Item = &'a Value>) {
        self.unsorted
            .borrow_mut()
            .extend(values.into_iter().filter(|it| it.has_sensitive()).cloned());
    }

    pub(super) fn seen(&self) -> Secrets {
        let mut seen = self.seen.borrow_mut();
        seen.absorb(&self.unsorted.take());
        seen.clone()
    }

    /// The hint for a denial. One that names a secret is never merged, which would unmask it.
    pub(super) fn remedy(&self, library: &LibraryPath, grant: &Grant, secrets: &Secrets) -> String {
        let plain = hint(library, grant);
        let masked = secrets.mask(&plain);
        if masked == plain {
            self.remedies.borrow_mut().insert(plain, (library.clone(), grant.clone()));
        }
        masked
    }

    /// Gives all the denials of one provider the one line that allows them together.
    pub(crate) fn merge_remedies<'a>(&self, all: impl IntoIterator<Item = &'a mut Diagnostic>) {
        let remedies = self.remedies.borrow();
        if remedies.len() > MOST_MERGED {
            return;
        }
        let mut wanted: BTreeMap<&LibraryPath, (Grant, Vec<&mut Diagnostic>)> = BTreeMap::new();
        for diagnostic in all {
            if let Some((library, grant)) = diagnostic.hint.as_ref().and_then(|it| remedies.get(it))
            {
                let (whole, denials) = wanted.entry(library).or_default();
                whole.merge(grant.clone());
                denials.push(diagnostic);
            }
        }
        for (library, (whole, denials)) in wanted {
            let merged = hint(library, &whole);
            denials.into_iter().for_each(|denial| denial.hint = Some(merged.clone()));
        }
    }
}

/// Each denial holds a copy of the line, so it must not grow with their number.
const MOST_MERGED: usize = 100;

fn hint(library: &LibraryPath, grant: &Grant) -> String {
    let line = grant.stack_file_text(library);
    format!("to allow it, add this to the stack file, or merge it with its `grants`:\n{line}")
}
