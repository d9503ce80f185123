//! Sets `object_store` up with what `aws-config` has found.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gabion_aws::{Connection, causes};
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential, Checksum};
use object_store::{BackoffConfig, Certificate, ClientOptions, CredentialProvider, RetryConfig};

use super::refusals::Connector;
use crate::settings::S3Settings;

/// `silence` is how long a request may go without a byte of its answer.
pub(super) async fn build(
    settings: &S3Settings,
    connection: &Arc<Connection>,
    silence: Duration,
) -> Result<AmazonS3, String> {
    // These fail with a better message than they would inside a request.
    let (region, endpoint) = (connection.region().await?, connection.endpoint("s3").await?);
    connection.credentials().await?;

    let (scheme, host) = endpoint.split_once("://").unwrap_or_default();
    let is_plain = scheme.eq_ignore_ascii_case("http");
    // A dot in the name would not match AWS's certificate, and few other servers have wildcard names.
    let by_default =
        connection.custom_endpoint("s3").await?.is_some() || settings.bucket.contains('.');
    let is_in_path = settings.use_path_style.unwrap_or(by_default);
    let roots = connection.roots(&endpoint).await?;
    let certificates = Certificate::from_pem_bundle(roots.unwrap_or_default());
    let options = (certificates.map_err(|error| causes(&error))?.into_iter())
        .fold(ClientOptions::new(), ClientOptions::with_root_certificate)
        .with_allow_http(is_plain)
        .with_no_system_certificates(roots.is_some())
        .with_timeout_disabled()
        .with_read_timeout(silence);
    let retries = RetryConfig {
        backoff: BackoffConfig {
            init_backoff: Duration::from_millis(25),
            max_backoff: Duration::from_secs(2),
            base: 2.0,
        },
        max_retries: connection.settings.max_attempts.map_or(1000, |it| it.get() as usize - 1),
        retry_timeout: settings.lease(),
    };
    let mut builder = AmazonS3Builder::new()
        .with_bucket_name(&settings.bucket)
        .with_region(region)
        .with_endpoint(if is_in_path {
            endpoint.clone()
        } else {
            format!("{scheme}://{}.{host}", settings.bucket)
        })
        .with_virtual_hosted_style_request(!is_in_path)
        .with_credentials(Arc::new(Credentials(connection.clone())))
        // A bucket with a default retention refuses a write that has none.
        .with_checksum_algorithm(Checksum::SHA256)
        .with_client_options(options)
        .with_http_connector(Connector)
        .with_retry(retries);
    if let Some(key) = &settings.kms_key_id {
        builder = builder.with_sse_kms_encryption(key);
    }
    gabion_aws::install_tls();
    builder.build().map_err(|error| causes(&error))
}

struct Credentials(Arc<Connection>);

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credentials")
    }
}

#[async_trait]
impl CredentialProvider for Credentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let found = self.0.credentials().await;
        let found = found.map_err(|reason| object_store::Error::Generic {
            store: "S3",
            source: reason.into(),
        })?;
        Ok(Arc::new(AwsCredential {
            key_id: found.access_key_id().into(),
            secret_key: found.secret_access_key().into(),
            token: found.session_token().map(Into::into),
        }))
    }
}
