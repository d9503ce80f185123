//! How the engine says what went wrong.

use gabion_lang::diagnostic::Diagnostic;
use gabion_state::Address;

/// A reason why there is no plan. The message does not repeat the address.
#[derive(Debug, Clone)]
pub struct Problem {
    pub address: Option<Address>,
    pub diagnostic: Diagnostic,
}

impl Problem {
    pub(crate) fn at(address: &Address, diagnostic: Diagnostic) -> Self {
        Self { address: Some(address.clone()), diagnostic }
    }
}

impl From<Diagnostic> for Problem {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { address: None, diagnostic }
    }
}

/// Several violations of constraints, where only one diagnostic can be given.
pub(crate) fn as_one(violations: Vec<Diagnostic>) -> Option<Diagnostic> {
    violations.into_iter().reduce(|mut all, next| {
        all.message = format!("{}; {}", all.message, next.message);
        all.related.extend(next.into_details().related);
        all
    })
}

/// For a failure that ends a run by itself.
pub(crate) fn alone(error: impl Into<Diagnostic>) -> Vec<Problem> {
    vec![error.into().into()]
}

/// For a plan that cannot be carried out as it is.
pub(crate) fn plan_again(code: &'static str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, message).with_hint("make a new plan")
}
