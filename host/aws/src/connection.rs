//! The region, endpoints and credentials that one `aws` block stands for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use tokio::sync::{Mutex, OnceCell};

use crate::credentials::{self, Identity};
use crate::settings::{check_endpoint, check_region};
use crate::{Settings, causes};

const VARIABLES: [&str; 16] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_DYNAMODB",
    "AWS_ENDPOINT_URL_EC2",
    "AWS_ENDPOINT_URL_IAM",
    "AWS_ENDPOINT_URL_KMS",
    "AWS_ENDPOINT_URL_LAMBDA",
    "AWS_ENDPOINT_URL_S3",
    "AWS_ENDPOINT_URL_SQS",
    "AWS_ENDPOINT_URL_SSM",
    "AWS_ENDPOINT_URL_STS",
];
/// Credentials are fetched anew this long before they expire.
const MARGIN: Duration = Duration::from_secs(120);

/// Nothing is looked up until it is needed. Its futures must run in a [`spawn`](crate::spawn).
pub struct Connection {
    pub settings: Settings,
    variables: BTreeMap<&'static str, String>,
    identity: OnceCell<Identity>,
    credentials: Mutex<Option<Credentials>>,
    pub(crate) client: OnceCell<reqwest::Client>,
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
            client: OnceCell::new(),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// What the block or a variable says. A profile may name one too.
    pub(crate) fn given_endpoint(&self, service: &str) -> Option<&str> {
        (self.settings.endpoint(service))
            .or_else(|| self.variable(&format!("AWS_ENDPOINT_URL_{}", service.to_uppercase())))
            .or_else(|| self.variable("AWS_ENDPOINT_URL"))
    }

    async fn identity(&self) -> &Identity {
        self.identity.get_or_init(|| credentials::find(self)).await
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
        let region = self.region().await?;
        let domain = match region.split('-').next() {
            Some("cn") => "amazonaws.com.cn",
            Some("eusc") => "amazonaws.eu",
            _ => "amazonaws.com",
        };
        Ok(format!("https://{service}.{region}.{domain}"))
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
                let reason = || format!("there are no usable AWS credentials: {}", causes(&error));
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

/// To be called before a client is built.
pub fn install_tls() {
    // This fails only if a provider is installed already, and that one serves as well.
    #[expect(deprecated, reason = "the alternative adds a large C library to every install")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
