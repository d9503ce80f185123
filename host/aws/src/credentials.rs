//! Finds out who we are to AWS, as its own command line would.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::SharedCredentialsProvider as Provider;
use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector, tls};
use aws_types::origin::Origin;
use aws_types::service_config::ServiceConfigKey;

use crate::Connection;
use crate::endpoints::Variant;
use crate::profile::Preferences;
use crate::settings::WebIdentity;

const SERVICES: [&str; 9] = ["dynamodb", "ec2", "iam", "kms", "lambda", "s3", "sqs", "ssm", "sts"];
const SESSION_NAME: &str = "gabion";
/// Other servers want a region in each signature, and seldom care which.
const REGION_ELSEWHERE: &str = "us-east-1";

pub(crate) struct Identity {
    pub region: Option<String>,
    /// Those of the profile, by service.
    pub endpoints: BTreeMap<&'static str, String>,
    pub provider: Option<Provider>,
    pub preferences: Preferences,
}

pub(crate) async fn find(connection: &Connection) -> Identity {
    let settings = &connection.settings;
    let variable = |name| connection.variable(name).map(str::to_owned);
    let profile = settings.profile.clone().or(variable("AWS_PROFILE"));
    let region =
        settings.region.clone().or(variable("AWS_REGION")).or(variable("AWS_DEFAULT_REGION"));
    // A profile that the stack file names wins over keys that happen to be in the environment.
    let keys = variable("AWS_ACCESS_KEY_ID")
        .zip(variable("AWS_SECRET_ACCESS_KEY"))
        .filter(|_| settings.profile.is_none());
    let keys = keys.map(|(id, secret)| {
        Provider::new(Credentials::new(
            id,
            secret,
            variable("AWS_SESSION_TOKEN"),
            None,
            "environment",
        ))
    });
    let has_role =
        settings.assume_role.is_some() || settings.assume_role_with_web_identity.is_some();
    let has_endpoints = ["s3", "kms"].iter().all(|it| connection.given_endpoint(it).is_some());
    if keys.is_some() && region.is_some() && has_endpoints && profile.is_none() && !has_role {
        let preferences = Preferences::of(connection, None);
        return Identity { region, endpoints: BTreeMap::new(), provider: keys, preferences };
    }

    let preferences = Preferences::load(connection, profile.clone()).await;
    let roots = preferences.ca_bundle.clone().and_then(Result::ok).and_then(|pem| {
        let roots = TrustStore::empty().with_pem_certificate(pem);
        TlsContext::builder().with_trust_store(roots).build().ok()
    });
    let client = Builder::new().build_with_connector_fn(move |limits, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector
            .set_connector_settings(limits.cloned())
            .set_sleep_impl(components.and_then(|it| it.sleep_impl()));
        let connector = connector.tls_provider(tls::Provider::Rustls(CryptoMode::Ring));
        connector.tls_context(roots.clone().unwrap_or_default()).build()
    });
    let mut loader = aws_config::defaults(BehaviorVersion::latest());
    if let Some(region) = region {
        loader = loader.region(Region::new(region));
    } else if ["s3", "kms"].iter().any(|it| connection.given_endpoint(it).is_some()) {
        let name = profile.as_deref().unwrap_or("default");
        let of_profile = ProfileFileRegionProvider::builder().profile_name(name).build();
        loader =
            loader.region(RegionProviderChain::first_try(of_profile).or_else(REGION_ELSEWHERE));
    }
    if let Some(profile) = profile {
        loader = loader.profile_name(profile);
    }
    // AWS's clients refuse a variant together with an endpoint, which here simply wins.
    let Variant { fips, dual_stack } = match connection.given_endpoint("sts") {
        Some(_) => Variant::default(),
        None => preferences.variant,
    };
    let loader = loader.use_fips(fips).use_dual_stack(dual_stack);
    let config = loader.http_client(client.clone()).load().await;
    let context = ProviderConfig::without_region()
        .with_region(config.region().cloned())
        .with_use_fips(Some(fips))
        .with_use_dual_stack(Some(dual_stack))
        .with_http_client(client);

    let endpoints: BTreeMap<_, _> = SERVICES
        .into_iter()
        .filter_map(|service| Some((service, endpoint_of_profile(&config, service)?)))
        .collect();
    let mut sts = config.to_builder();
    let given = connection.given_endpoint("sts").map(str::to_owned);
    sts.set_endpoint_url(given.or(endpoints.get("sts").cloned()));
    // Otherwise a variable or a profile would win over that.
    sts.insert_origin("endpoint_url", Origin::shared_config());
    let sts = sts.build();

    let mut provider = match (&settings.assume_role_with_web_identity, &settings.profile) {
        (Some(role), _) => {
            let (client, role) = (aws_sdk_sts::Client::new(&sts), role.clone());
            let fetch = move || web_identity(client.clone(), role.clone());
            Some(Provider::new(provide_credentials_fn(fetch)))
        }
        (None, Some(profile)) => Some(Provider::new(
            ProfileFileCredentialsProvider::builder()
                .configure(&context)
                .profile_name(profile)
                .build(),
        )),
        (None, None) => keys.or(config.credentials_provider()),
    };
    if let Some(role) = &settings.assume_role {
        let mut sts = sts.into_builder();
        sts.set_credentials_provider(provider);
        let name = role.role_session_name.as_deref().unwrap_or(SESSION_NAME);
        let mut builder =
            AssumeRoleProvider::builder(&role.role_arn).session_name(name).configure(&sts.build());
        if let Some(id) = &role.external_id {
            builder = builder.external_id(id);
        }
        if let Some(seconds) = role.duration_seconds {
            builder = builder.session_length(Duration::from_secs(seconds.into()));
        }
        provider = Some(Provider::new(builder.build().await));
    }
    Identity { region: config.region().map(ToString::to_string), endpoints, provider, preferences }
}

fn endpoint_of_profile(config: &SdkConfig, service: &str) -> Option<String> {
    let key = ServiceConfigKey::builder().service_id(service);
    let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build().ok()?;
    config.service_config()?.load_config(key)
}

/// `aws-config` has this too, but takes no endpoint for it.
async fn web_identity(
    client: aws_sdk_sts::Client,
    role: WebIdentity,
) -> Result<Credentials, CredentialsError> {
    let path = &role.web_identity_token_file;
    let token = std::fs::read_to_string(path).map_err(|error| {
        CredentialsError::provider_error(format!("cannot read {path}: {error}"))
    })?;
    let request = client.assume_role_with_web_identity().web_identity_token(token.trim());
    let name = role.role_session_name.as_deref().unwrap_or(SESSION_NAME);
    let answer = request.role_arn(&role.role_arn).role_session_name(name).send().await;
    let found = answer.map_err(CredentialsError::provider_error)?.credentials;
    let found = found.ok_or_else(|| CredentialsError::provider_error("STS gave no credentials"))?;
    let (token, expiry) = (Some(found.session_token), found.expiration.try_into().ok());
    Ok(Credentials::new(
        found.access_key_id,
        found.secret_access_key,
        token,
        expiry,
        "web identity",
    ))
}
