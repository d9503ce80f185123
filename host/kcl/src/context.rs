//! What the evaluator and the library share during one evaluation.

use std::cell::RefCell;
use std::rc::Rc;

use fancy_regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Fault;
use crate::sources::Sources;
use crate::span::Span;
use crate::{Host, Request};

pub(crate) struct Context<'a> {
    request: &'a Request,
    pub host: &'a dyn Host,
    pub sources: &'a Sources,
    /// By text and limit of backtracking. A `check` uses the same ones for every instance.
    pub patterns: RefCell<FxHashMap<(String, usize), Rc<Regex>>>,
    /// Documents that are the program's result, in place of its globals.
    pub stream: RefCell<Option<Vec<gabion_select::Value>>>,
    warned: RefCell<FxHashSet<Span>>,
}

impl<'a> Context<'a> {
    pub fn new(request: &'a Request, host: &'a dyn Host, sources: &'a Sources) -> Self {
        let (patterns, stream, warned) = Default::default();
        Self { request, host, sources, patterns, stream, warned }
    }

    /// The text that the request binds to an option.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.request.options.iter().rfind(|(key, _)| key == name).map(|(_, text)| text.as_str())
    }

    /// Tells, once for each place, that a program gets what `kcl-lib` gives but hardly what it means.
    pub fn warn(&self, span: Span, message: impl Into<String>, hint: &str) {
        if self.warned.borrow_mut().insert(span) {
            let fault = Fault::evaluation(message).at(span).hint(hint);
            self.sources.explain([fault]).problems.iter().for_each(|it| self.host.warn(it));
        }
    }
}
