//! The `aws` block of a store or an encrypter. It says where credentials are, and never holds one.

use serde::Deserialize;
use url::Url;

/// The variables that hold credentials, or fetch them.
pub const SECRET_VARIABLES: [&str; 4] = [
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
];

/// The variables that name a file or a directory with credentials.
pub const SECRET_FILE_VARIABLES: [&str; 5] = [
    "AWS_CONFIG_FILE",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AWS_LOGIN_CACHE_DIRECTORY",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a map")]
pub struct Settings {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
    pub endpoints: Option<Endpoints>,
    pub max_attempts: Option<std::num::NonZeroU32>,
    /// Either is taken for backoff with jitter.
    pub retry_mode: Option<RetryMode>,
    pub assume_role: Option<AssumeRole>,
    pub assume_role_with_web_identity: Option<WebIdentity>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Endpoints {
    s3: Option<String>,
    sts: Option<String>,
    kms: Option<String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RetryMode {
    Standard,
    Adaptive,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a map")]
pub struct AssumeRole {
    pub role_arn: String,
    pub role_session_name: Option<String>,
    pub external_id: Option<String>,
    pub duration_seconds: Option<u32>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a map")]
pub struct WebIdentity {
    pub role_arn: String,
    pub web_identity_token_file: String,
    pub role_session_name: Option<String>,
}

/// A place in S3 that holds state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OwnState<'a> {
    pub bucket: &'a str,
    pub prefix: &'a str,
}

impl Settings {
    /// What is wrong that the types let through.
    pub fn check(&self) -> Result<(), String> {
        self.region.as_deref().map(check_region).transpose()?;
        let role = self.assume_role_with_web_identity.as_ref();
        if role.is_some_and(|it| !it.web_identity_token_file.starts_with('/')) {
            return Err("`web-identity-token-file` must be a full path".into());
        }
        let endpoints = ["s3", "sts", "kms"].map(|service| self.endpoint(service));
        endpoints
            .into_iter()
            .chain([self.endpoint_url.as_deref()])
            .flatten()
            .try_for_each(check_endpoint)
    }

    pub(crate) fn endpoint(&self, service: &str) -> Option<&str> {
        let own = self.endpoints.as_ref().and_then(|endpoints| match service {
            "s3" => endpoints.s3.as_deref(),
            "sts" => endpoints.sts.as_deref(),
            "kms" => endpoints.kms.as_deref(),
            _ => None,
        });
        own.or(self.endpoint_url.as_deref())
    }
}

/// A region becomes part of a host's name, so anything else could send a signature elsewhere.
pub(crate) fn check_region(region: &str) -> Result<(), String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    match !region.is_empty() && region.bytes().all(is_plain) {
        true => Ok(()),
        false => Err(format!("{region:?} is not a region, such as 'us-east-1'")),
    }
}

pub fn check_endpoint(text: &str) -> Result<(), String> {
    let is_fit = |url: Url| {
        matches!(url.scheme(), "http" | "https")
            && (url.username(), url.password(), url.query(), url.fragment())
                == ("", None, None, None)
    };
    // The text is not shown, since it may hold a password.
    match Url::parse(text).is_ok_and(is_fit) && text.bytes().all(|it| it.is_ascii_graphic()) {
        true => Ok(()),
        false => Err(
            "an endpoint must be a URL such as 'https://s3.example.com', with no user and no query"
                .into(),
        ),
    }
}
