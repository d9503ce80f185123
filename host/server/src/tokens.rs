//! Bearer tokens. They are long and random, so a plain digest hides them as well as a slow one would.

use gabion_lang::Digest;
use gabion_project::random_bytes;
use serde::{Deserialize, Serialize};

/// Each allows what those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Scope {
    Read,
    Plan,
    Apply,
}

#[derive(Clone)]
pub(super) struct Holder {
    pub tenant: String,
    pub name: String,
    pub scope: Scope,
}

/// The prefix lets secret scanners find one that has leaked.
pub fn new_token() -> (String, Digest) {
    let token = format!("gbn_{}", hex::encode(random_bytes::<32>()));
    let digest = Digest::of(&token);
    (token, digest)
}
