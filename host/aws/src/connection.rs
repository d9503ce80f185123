//! The region, endpoints and credentials that one `aws` block stands for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use tokio::sync::{Mutex, OnceCell};

use crate::credentials::{self, Identity};
use crate::profile::Preferences;
use crate::settings::{check_endpoint, check_region};
use crate::{Settings, causes, endpoints, tls};

const VARIABLES: [&str; 20] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_CA_BUNDLE",
    "AWS_USE_DUALSTACK_ENDPOINT",
    "AWS_USE_FIPS_ENDPOINT",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_DYNAMODB",
    "AWS_ENDPOINT_URL_EC2",
    "AWS_ENDPOINT_URL_IAM",
    "AWS_ENDPOINT_URL_KMS",
    "AWS_ENDPOINT_URL_LAMBDA",
    "AWS_ENDPOINT_URL_S3",
    "AWS_ENDPOINT_URL_S3_CONTROL",
    "AWS_ENDPOINT_URL_SQS",
    "AWS_ENDPOINT_URL_SSM",
    "AWS_ENDPOINT_URL_STS",
];
/// Credentials are fetched anew this long before they expire.
const MARGIN: Duration = Duration::from_secs(120);
const NO_PROMPT: &str = "; the profile has an `mfa_serial`, and Gabion asks for no code. Use a profile \
    with `credential_process = aws configure export-credentials --profile NAME`";

/// Nothing is looked up until it is needed. Its futures must run in a [`spawn`](crate::spawn).
pub struct Connection {
    pub settings: Settings,
    variables: BTreeMap<&'static str, String>,
    identity: OnceCell<Identity>,
    credentials: Mutex<Option<Credentials>>,
    /// By whether the endpoint is secure, so that only TLS needs any roots.
    clients: [OnceCell<reqwest::Client>; 2],
}

impl Connection {
    pub fn new(settings: Settings, variable: &dyn Fn(&str) -> Option<OsString>) -> Self {
        let value =
            |name| Some((name, variable(name)?.into_string().ok().filter(|it| !it.is_empty())?));
        Self {
            settings,
            variables: VARIABLES.into_iter().filter_map(value).collect(),
            identity: OnceCell::new(),
            credentials: Mutex::default(),
            clients: Default::default(),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// What the block or a variable says. A profile may name one too.
    pub(crate) fn given_endpoint(&self, service: &str) -> Option<&str> {
        let own = format!("AWS_ENDPOINT_URL_{}", service.to_uppercase().replace('-', "_"));
        (self.settings.endpoint(service))
            .or_else(|| self.variable(&own))
            .or_else(|| self.variable("AWS_ENDPOINT_URL"))
    }

    async fn identity(&self) -> &Identity {
        self.identity.get_or_init(|| credentials::find(self)).await
    }

    pub(crate) async fn preferences(&self) -> &Preferences {
        &self.identity().await.preferences
    }

    pub async fn region(&self) -> Result<&str, String> {
        let region = self.identity().await.region.as_deref();
        let region =
            region.ok_or("there is no region; write `aws: { region: '…' }`, or set AWS_REGION")?;
        check_region(region).map(|()| region)
    }

    /// `None` is AWS's own.
    pub async fn custom_endpoint(&self, service: &str) -> Result<Option<&str>, String> {
        let of_profile = self.identity().await.endpoints.get(service).map(String::as_str);
        let endpoint = self.given_endpoint(service).or(of_profile);
        endpoint.map(|it| check_endpoint(it).map(|()| it.trim_end_matches('/'))).transpose()
    }

    pub async fn endpoint(&self, service: &str) -> Result<String, String> {
        if let Some(custom) = self.custom_endpoint(service).await? {
            return Ok(custom.to_owned());
        }
        endpoints::of(service, self.region().await?, self.preferences().await.variant)
    }

    /// The PEM certificates to trust for `endpoint`: none if it is not secure, and `None` for the system's.
    pub async fn roots(&self, endpoint: &str) -> Result<Option<&[u8]>, String> {
        if !is_secure(endpoint) {
            return Ok(Some(&[]));
        }
        let bundle = self.preferences().await.ca_bundle.as_ref();
        bundle.map(|read| read.as_deref().map_err(Clone::clone)).transpose()
    }

    pub(crate) async fn client(&self, endpoint: &str) -> Result<&reqwest::Client, String> {
        let build = async || tls::client(self.roots(endpoint).await?);
        self.clients[usize::from(is_secure(endpoint))].get_or_try_init(build).await
    }

    pub async fn credentials(&self) -> Result<Credentials, String> {
        let mut kept = self.credentials.lock().await;
        let lasting = |time| {
            kept.clone().filter(|it| it.expiry().is_none_or(|end| SystemTime::now() + time < end))
        };
        if let Some(credentials) = lasting(MARGIN) {
            return Ok(credentials);
        }
        let provider =
            self.identity().await.provider.as_ref().ok_or("there are no AWS credentials")?;
        let found = match provider.provide_credentials().await {
            Ok(found) => found,
            Err(error) => {
                let hint = if self.preferences().await.wants_mfa { NO_PROMPT } else { "" };
                let reason =
                    || format!("there are no usable AWS credentials: {}{hint}", causes(&error));
                return lasting(Duration::ZERO).ok_or_else(reason);
            }
        };
        // They go into headers, and `object_store` panics on what cannot.
        let sent = [found.access_key_id(), found.session_token().unwrap_or_default()];
        if !sent.concat().bytes().all(|it| it.is_ascii_graphic()) {
            return Err("the AWS key id or session token holds a space or a line ending".into());
        }
        Ok(kept.insert(found).clone())
    }
}

fn is_secure(endpoint: &str) -> bool {
    endpoint.split_once(':').is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("https"))
}
