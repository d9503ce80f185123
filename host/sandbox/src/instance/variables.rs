//! Which of the host's variables a provider sees, and which of their values must not be shown.

use gabion_contract::{Access, Confidences};

use crate::instance::Policy;

/// A shorter value, such as `1` or `on`, is a setting, and masking it would garble every message.
const SHORTEST_MASKED: usize = 4;
/// A name that holds one of these, or ends in one of the next, is that of a credential.
const CREDENTIAL_PARTS: [&str; 4] = ["PASSPHRASE", "PASSW", "SECRET", "TOKEN"];
const CREDENTIAL_ENDS: [&str; 2] = ["KEY", "_PASS"];

impl Policy {
    /// The variables that the `env` grant names. WASI has no way to pass one that is not UTF-8.
    pub(crate) fn guest_variables(&self, access: Access) -> Vec<(&str, &str)> {
        let variables = self.settings.environment.iter();
        variables
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
            .filter(|(name, _)| access != Access::Pure && self.grant.may_see(name))
            .collect()
    }

    /// `--allow-all` names no variable, so of its many only the credentials count.
    pub(crate) fn confidences(&self) -> Confidences {
        let mut confidences = Confidences::default();
        let variables = self.guest_variables(Access::Full).into_iter();
        for (name, value) in variables.filter(|(_, value)| value.len() >= SHORTEST_MASKED) {
            if is_credential(name) {
                confidences.secret.push(value.to_owned());
            } else if !is_always_inherited(name) && self.grant.env.iter().any(|it| it == name) {
                confidences.private.push(value.to_owned());
            }
        }
        confidences
    }
}

/// Whether a program gets this variable with no grant.
pub(crate) fn is_always_inherited(name: &str) -> bool {
    matches!(name, "PATH" | "HOME" | "LANG" | "LANGUAGE") || name.starts_with("LC_")
}

fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    CREDENTIAL_PARTS.iter().any(|part| name.contains(part))
        || CREDENTIAL_ENDS.iter().any(|end| name.ends_with(end))
}
