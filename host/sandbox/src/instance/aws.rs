//! The `aws` import: has the host sign and send a request, under the `aws` grant.

use std::path::PathBuf;

use gabion_aws::guest::{Caller, Rejection, Request, SendError};
use gabion_aws::{OwnState, SECRET_FILE_VARIABLES, SECRET_VARIABLES};
use gabion_contract::Access;
use gabion_contract::grants::{AwsGrant, Grant, is_aws_region};
use gabion_contract::guard::{Denial, PLANNING, PURE, Reason, quote};

use crate::bindings::aws::{self, Identity};
use crate::bindings::types::{Failure, RetryHint};
use crate::instance::{Host, invalid};
use crate::settings::Settings;

pub(crate) const INTERFACE: &str = "gabion:provider/aws@";

impl aws::Host for Host {
    async fn send(&mut self, request: aws::Request) -> Result<aws::Response, Failure> {
        let aws::Request { service, operation, method, path, query, headers, body, .. } = request;
        let attempt = format!("call {}", quote(&format!("{service}:{operation}")));
        if self.access == Access::Pure {
            return Err(self.refuse_call(attempt, Reason::Never(PURE)));
        }
        let unchecked =
            Request { service: service.clone(), operation, method, path, query, headers, body };
        let in_s3 = self.policy.settings.hidden.in_s3.iter();
        let own_state =
            Vec::from_iter(in_s3.map(|it| OwnState { bucket: &it.bucket, prefix: &it.prefix }));
        let checked = unchecked.check(&own_state).map_err(|rejection| match rejection {
            Rejection::Malformed(why) => invalid(format!("cannot {attempt}: {why}")),
            Rejection::Forbidden(why) => self.refuse_call(attempt.clone(), Reason::Never(why)),
        })?;
        let only_reads = checked.only_reads;
        if !only_reads && self.access != Access::Full {
            return Err(self.refuse_call(attempt, Reason::Never(PLANNING)));
        }

        let caller = caller(request.identity, request.region, request.endpoint_url)?;
        let caller = self.admit(&attempt, Some(service), caller)?;
        self.admit_region(&attempt, &caller).await?;

        let answer = self.policy.signer.clone().send(&caller, checked).await;
        let was_sent = matches!(answer, Ok(_) | Err(SendError::Lost(_) | SendError::TooLarge(_)));
        if was_sent && !only_reads {
            self.conduct.note_action();
        }
        let answer = answer.map_err(|error| failure(error, only_reads))?;
        Ok(aws::Response { status: answer.status, headers: answer.headers, body: answer.body })
    }

    async fn destination(
        &mut self,
        service: String,
        identity: Identity,
        region: Option<String>,
        endpoint_url: Option<String>,
    ) -> Result<aws::Server, Failure> {
        let attempt = "ask for the AWS account";
        if self.access == Access::Pure {
            return Err(self.refuse_call(attempt.to_owned(), Reason::Never(PURE)));
        }
        let caller = self.admit(attempt, None, caller(identity, region, endpoint_url)?)?;
        self.admit_region(attempt, &caller).await?;
        let found = self.policy.signer.destination(&caller, service).await;
        let found = found.map_err(|error| failure(error, true))?;
        Ok(aws::Server { account: found.account, origin: found.origin })
    }

    async fn region(&mut self, identity: Identity) -> Result<String, Failure> {
        let attempt = "ask for the AWS region";
        if self.access == Access::Pure {
            return Err(self.refuse_call(attempt.to_owned(), Reason::Never(PURE)));
        }
        // A role has no bearing on the region.
        let caller = caller(Identity { role_arn: None, ..identity }, None, None)?;
        let caller = self.admit(attempt, None, caller)?;
        self.policy.signer.region(&caller).await.map_err(invalid)
    }
}

impl Host {
    /// Judges all but the region, which may take the profile to find. Fills in the grant's endpoint.
    fn admit(
        &mut self,
        attempt: &str,
        service: Option<String>,
        caller: Caller,
    ) -> Result<Caller, Failure> {
        let held = self.policy.grant.aws.as_ref();
        let needed = AwsGrant {
            // A grant names at least one service, and this one gives the least.
            services: service.or(held.is_none().then(|| "sts".to_owned())).into_iter().collect(),
            regions: held.map(|held| held.regions.clone()).unwrap_or_default(),
            profiles: caller.profile.iter().cloned().collect(),
            roles: caller.role_arn.iter().cloned().collect(),
            endpoint: caller.endpoint_url.clone(),
        };
        if self.policy.grant.all || held.is_some_and(|held| held.covers(&needed)) {
            let granted = held.and_then(|held| held.endpoint.clone());
            return Ok(Caller { endpoint_url: caller.endpoint_url.or(granted), ..caller });
        }
        let circumstances = [
            ("with the profile", &caller.profile),
            ("as", &caller.role_arn),
            ("at", &caller.endpoint_url),
        ];
        let mut attempt = attempt.to_owned();
        for (words, value) in circumstances {
            attempt.extend(value.iter().map(|value| format!(" {words} {}", quote(value))));
        }
        Err(self.lacks(attempt, needed))
    }

    async fn admit_region(&mut self, attempt: &str, caller: &Caller) -> Result<(), Failure> {
        let region = self.policy.signer.region(caller).await.map_err(invalid)?;
        let held = self.policy.grant.aws.as_ref();
        if self.policy.grant.all || held.is_none_or(|held| held.allows_region(&region)) {
            return Ok(());
        }
        let attempt = format!("{attempt} in {}", quote(&region));
        Err(self.lacks(attempt, AwsGrant { regions: vec![region], ..<_>::default() }))
    }

    /// The remedy repeats what is held, since a stack file has one `aws` field for a provider.
    fn lacks(&mut self, attempt: String, more: AwsGrant) -> Failure {
        let mut whole = self.policy.grant.aws.clone().unwrap_or_default();
        whole.merge(more);
        let needed = Grant { aws: Some(whole), ..Grant::default() };
        self.refuse_call(attempt, Reason::Needs(Box::new(needed)))
    }

    fn refuse_call(&mut self, attempt: String, reason: Reason) -> Failure {
        // Whatever the operation, the guest learnt nothing, so it may not conclude that an object is gone.
        self.conduct.deny(Denial { attempt, is_change: false, reason }).into()
    }
}

fn caller(
    identity: Identity,
    region: Option<String>,
    endpoint_url: Option<String>,
) -> Result<Caller, Failure> {
    if let Some(region) = region.as_deref().filter(|it| !is_aws_region(it)) {
        return Err(invalid(format!("{} is not a region, such as 'us-east-1'", quote(region))));
    }
    endpoint_url.as_deref().map(gabion_aws::check_endpoint).transpose().map_err(invalid)?;
    let endpoint_url = endpoint_url.map(|url| url.trim_end_matches('/').to_owned());
    let Identity { profile, role_arn, role_session_name, external_id } = identity;
    Ok(Caller { profile, role_arn, role_session_name, external_id, region, endpoint_url })
}

fn failure(error: SendError, only_reads: bool) -> Failure {
    let retry = |message, after_ms| Failure::Retry(RetryHint { message, after_ms });
    match error {
        SendError::Unusable(message) => invalid(message),
        SendError::Unreachable(message) => retry(message, None),
        SendError::TooSoon(delay) => {
            let message = "AWS asks for a pause between the delete and the create of a name";
            retry(message.to_owned(), delay.as_millis().try_into().ok())
        }
        SendError::Lost(message) if only_reads => retry(message, None),
        SendError::Lost(message) | SendError::TooLarge(message) => Failure::Failed(message),
    }
}

/// For a provider that has its requests signed, and so has no use for credentials under any grant.
pub(crate) fn without_credentials(settings: &Settings) -> Settings {
    let path = |name| settings.variable(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let mut narrowed = settings.clone();
    narrowed.hidden.paths.extend(path("HOME").map(|home| home.join(".aws")));
    narrowed.hidden.paths.extend(SECRET_FILE_VARIABLES.into_iter().filter_map(path));
    narrowed.environment.retain(|name, _| !SECRET_VARIABLES.iter().any(|it| name == it));
    narrowed
}
