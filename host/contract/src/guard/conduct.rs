//! What the host saw a guest do and try during one call, and what that means for its answer.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gabion_lang::LibraryPath;

use super::files::Intent;
use crate::failure::{Failure, Reply};
use crate::grants::Grant;

/// Beyond this many, new files are not told apart from other changes.
const MOST_NEW_FILES: usize = 64;

#[derive(Default)]
pub struct Conduct {
    purpose: Purpose,
    denial: Option<Denial>,
    /// Files that this call made and that are still there. A scratch file that was removed is no change.
    new_files: HashSet<PathBuf>,
    acted: bool,
    /// What it was allowed to look at, if somebody wants to know.
    looks: Option<Vec<PathBuf>>,
}

/// What a call is for, where that changes the grant to suggest: a file that a resource
/// manages will need `write`, even if the first thing to be refused is a look at it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    ReadObject,
    ChangeObject,
    #[default]
    Other,
}

/// One refused attempt.
pub struct Denial {
    /// Completes "may not …".
    pub attempt: String,
    /// Whether it would have changed something.
    pub is_change: bool,
    pub reason: Reason,
}

pub enum Reason {
    Needs(Box<Grant>),
    /// No grant would help, for the reason given.
    Never(&'static str),
}

impl Conduct {
    pub(crate) fn new(purpose: Purpose, watches_files: bool) -> Self {
        Self { purpose, looks: watches_files.then(Vec::new), ..Self::default() }
    }

    pub(crate) fn take_looks(&mut self) -> Vec<PathBuf> {
        self.looks.take().unwrap_or_default()
    }

    /// Records a refusal, and gives what the contract's own imports answer for it.
    pub fn deny(&mut self, denial: Denial) -> Failure {
        let answer = denied(format!("the provider {}", denial.text()));
        // A refused change says more than the looking around that follows it.
        if denial.is_change || !self.denial.as_ref().is_some_and(|earlier| earlier.is_change) {
            self.denial = Some(denial);
        }
        answer
    }

    /// Whether the grant to suggest for a refused `intent` is `write`.
    pub fn wants_write(&self, intent: Intent) -> bool {
        intent.is_change()
            || self.purpose == Purpose::ReadObject
            || (self.purpose == Purpose::ChangeObject && intent == Intent::Inspect)
    }

    /// A look at a directory on the way to a file says nothing of what else is in it.
    pub fn note_look(&mut self, path: &Path, intent: Intent, is_directory: bool) {
        let tells = intent == Intent::Read || (intent == Intent::Inspect && !is_directory);
        if let Some(looks) = self.looks.as_mut().filter(|_| tells)
            && looks.last().is_none_or(|last| last != path)
        {
            looks.push(path.to_owned());
        }
    }

    pub fn note_action(&mut self) {
        self.acted = true;
    }

    pub fn note_creation(&mut self, path: &Path) {
        if self.acted || self.new_files.len() == MOST_NEW_FILES {
            self.acted = true;
        } else {
            self.new_files.insert(path.to_owned());
        }
    }

    pub fn note_change(&mut self, path: &Path) {
        self.acted = self.acted || !self.new_files.contains(path);
    }

    pub fn note_removal(&mut self, path: &Path) {
        self.acted = self.acted || !self.new_files.remove(path);
    }

    fn has_acted(&self) -> bool {
        self.acted || !self.new_files.is_empty()
    }

    /// Turns "it is not there" into a denial if the guest was refused a look. Many libraries
    /// answer "no" to "does it exist?" on any error, and state would lose a live object.
    pub(crate) fn doubt_absence<T>(
        &self,
        reply: Reply<T>,
        says_absent: fn(&T) -> bool,
    ) -> Reply<T> {
        let was_blind = self.denial.as_ref().is_some_and(|denial| !denial.is_change);
        match reply {
            Ok(answer) if was_blind && !self.has_acted() && says_absent(&answer) => {
                Err(denied("it found no object".to_owned()))
            }
            reply => reply,
        }
    }

    /// Blames a failure on the refusal that came before it, if there was one.
    pub(crate) fn explain(&self, failure: Failure, library: &LibraryPath) -> Failure {
        let Some(denial) = &self.denial else { return failure };
        let message = format!("'{library}' {}", denial.text());
        let remedy = match &denial.reason {
            Reason::Needs(grant) => Some(grant.clone()),
            Reason::Never(_) => None,
        };
        let appended = |text: String| match &remedy {
            Some(grant) => {
                format!("{text}\n{message}. To allow it: {}", grant.stack_file_text(library))
            }
            None => format!("{text}\n{message}"),
        };
        match failure {
            failure @ Failure::OutOfMemory { .. } => failure,
            Failure::Crashed(text) => Failure::Crashed(appended(text)),
            Failure::Denied { .. } if self.has_acted() => {
                Failure::Failed(appended("it was stopped after it had made changes".to_owned()))
            }
            failure if self.has_acted() => Failure::Failed(appended(failure.to_string())),
            _ => Failure::Denied { message, remedy },
        }
    }
}

impl Denial {
    /// For an attempt that was judged before any call.
    pub fn into_failure(self, library: &LibraryPath) -> Failure {
        Conduct { denial: Some(self), ..Conduct::default() }.explain(denied(String::new()), library)
    }

    fn text(&self) -> String {
        match self.reason {
            Reason::Needs(_) => format!("has no grant to {}", self.attempt),
            Reason::Never(reason) => format!("may not {}: {reason}", self.attempt),
        }
    }
}

fn denied(message: String) -> Failure {
    Failure::Denied { message, remedy: None }
}

/// Why a call that is not [`Access::Full`](crate::Access) is refused.
pub const PLANNING: &str = "nothing may be changed while planning or reading";
pub const PURE: &str = "this kind of call has no grants";
