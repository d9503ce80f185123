//! Roles and their policies. IAM is global, and ignores the case of names.

mod role;
mod role_policy;

use gabion_sdk::Result;
use percent_encoding::percent_decode_str;
pub(crate) use role::IamRole;
pub(crate) use role_policy::IamRolePolicy;

use crate::client::{Failure, Reply};
use crate::config::Config;
use crate::query::Query;
use crate::xml::Element;
use crate::{validate, wait};

const NOT_FOUND: &str = "NoSuchEntity";

fn validate_name(field: impl std::fmt::Display, name: &str, longest: usize) -> Result<()> {
    validate::word(field, name, 1..=longest, "_+=,.@-")
}

/// Sends a change, which may name a role too new for IAM to know, or meet another change.
fn change(config: &Config, query: Query) -> Reply<Element> {
    let passes = |failure: &Failure| {
        failure.is(&[NOT_FOUND, "ConcurrentModification"])
            || failure.says("MalformedPolicyDocument", "Invalid principal")
    };
    wait::retrying(passes, || query.send(config))
}

/// IAM percent-encodes the policy documents in its answers.
fn document(parent: &Element, name: &str) -> Result<String> {
    Ok(percent_decode_str(&parent.required(name)?).decode_utf8_lossy().into_owned())
}
