//! The settings of the variables and the profile that `aws-config` does not hand on.

use aws_config::profile::{Profile, ProfileSet};
use aws_types::os_shim_internal::{Env, Fs};

use crate::endpoints::Variant;
use crate::{Connection, tls};

/// A chain of source profiles may be a loop.
const LONGEST_CHAIN: usize = 16;

pub(crate) struct Preferences {
    pub variant: Variant,
    /// PEM certificates to trust in place of the system's. A bad bundle matters only to TLS.
    pub ca_bundle: Option<Result<Vec<u8>, String>>,
    /// Whether a role on the way wants a code from an MFA device.
    pub wants_mfa: bool,
    /// Whether an account id is written by hand, and so may be that of other credentials.
    pub claims_account: bool,
}

impl Preferences {
    /// Files that cannot be read are reported when credentials are looked for.
    pub async fn load(connection: &Connection, profile: Option<String>) -> Self {
        let (files, profile) = (Default::default(), profile.map(Into::into));
        let profiles = aws_config::profile::load(&Fs::real(), &Env::real(), &files, profile).await;
        Self::of(connection, profiles.ok().as_ref())
    }

    pub fn of(connection: &Connection, profiles: Option<&ProfileSet>) -> Self {
        let setting = |variable, key| connection.variable(variable).or_else(|| profiles?.get(key));
        let flag = |variable, key| {
            setting(variable, key).is_some_and(|it| it.eq_ignore_ascii_case("true"))
        };
        let named = |name: &str| profiles?.get_profile(name);
        let selected = profiles.and_then(|all| named(all.selected_profile()));
        let chain: Vec<&Profile> =
            std::iter::successors(selected, |it| named(it.get("source_profile")?))
                .take(LONGEST_CHAIN)
                .collect();
        let has = |key| chain.iter().any(|profile| profile.get(key).is_some());
        Self {
            variant: Variant {
                fips: flag("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"),
                dual_stack: flag("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint"),
            },
            ca_bundle: setting("AWS_CA_BUNDLE", "ca_bundle").map(tls::read_bundle),
            wants_mfa: has("mfa_serial"),
            claims_account: has("aws_account_id"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    async fn variant(variables: &[(&str, &str)], config: &str) -> (bool, bool) {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
        let connection = Connection::new(Settings::default(), &variable);
        let (files, home) = (
            Fs::from_slice(&[("/home/.aws/config", config)]),
            Env::from_slice(&[("HOME", "/home")]),
        );
        let profiles = aws_config::profile::load(&files, &home, &Default::default(), None).await;
        let Variant { fips, dual_stack } =
            Preferences::of(&connection, Some(&profiles.unwrap())).variant;
        (fips, dual_stack)
    }

    #[tokio::test]
    async fn a_variable_or_else_the_profile_chooses_the_variant() {
        let both = "[default]\nuse_fips_endpoint = True\nuse_dualstack_endpoint = true\n";
        assert_eq!(variant(&[], "").await, (false, false));
        assert_eq!(variant(&[], both).await, (true, true));
        assert_eq!(variant(&[("AWS_USE_FIPS_ENDPOINT", "false")], both).await, (false, true));
        assert_eq!(variant(&[("AWS_USE_DUALSTACK_ENDPOINT", "TRUE")], "").await, (false, true));
    }
}
