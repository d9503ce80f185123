//! Which account a connection's credentials belong to.

use std::time::Duration;

use reqwest::StatusCode;

use crate::{Connection, Refusal, endpoints};

const QUESTION: &str = "Action=GetCallerIdentity&Version=2011-06-15";
const PATIENCE: Duration = Duration::from_secs(5);
/// How STS says that it does not accept the credentials.
const UNRECOGNISED: [&str; 4] =
    ["ExpiredToken", "InvalidClientTokenId", "RequestExpired", "SignatureDoesNotMatch"];

impl Connection {
    /// The account that requests to `service` act in. It is `None` if they go to a server that has no
    /// accounts, and a fault is never taken for that.
    pub async fn account(&self, service: &str) -> Result<Option<String>, Refusal> {
        let role = self.settings.assume_role.as_ref();
        let of_role = role.and_then(|role| role.role_arn.split(':').nth(4));
        if let Some(account) = of_role.filter(|it| is_account(it)) {
            return Ok(Some(account.to_owned()));
        }
        let credentials = self.credentials().await?;
        // Whoever issues temporary credentials knows their account.
        let is_issued = credentials.expiry().is_some() && !self.preferences().await.claims_account;
        if let Some(account) = credentials.account_id().filter(|_| is_issued) {
            return Ok(Some(account.as_str().to_owned()));
        }
        // Credentials that are meant for another server must not be tried on AWS, so that server is asked.
        let own = match self.foreign_endpoint(service).await? {
            Some(endpoint) => endpoint.to_owned(),
            None => endpoints::of("sts", self.region().await?, self.preferences().await.variant)?,
        };
        // STS's endpoint may be that of a server with no accounts, which says nothing of this service's.
        if let Some(named) = self.custom_endpoint("sts").await?.filter(|it| *it != own)
            && let Some(account) = self.ask_patiently(named).await?
        {
            return Ok(Some(account));
        }
        self.ask_patiently(&own).await
    }

    /// The endpoint of `service`, unless that leads to AWS.
    pub(crate) async fn foreign_endpoint(&self, service: &str) -> Result<Option<&str>, String> {
        let region = self.region().await?;
        Ok(self.custom_endpoint(service).await?.filter(|it| !endpoints::is_at_aws(it, region)))
    }

    async fn ask_patiently(&self, endpoint: &str) -> Result<Option<String>, Refusal> {
        self.retry(PATIENCE, || self.ask_sts(endpoint), |it| it.is_passing).await
    }

    async fn ask_sts(&self, endpoint: &str) -> Result<Option<String>, Refusal> {
        let headers = [("content-type", "application/x-www-form-urlencoded; charset=utf-8")];
        let (status, body) = self.post("sts", endpoint, &headers, QUESTION.to_owned()).await?;
        let body = String::from_utf8_lossy(&body);
        let element =
            |name: &str| Some(body.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
        if let Some(account) = element("Account").filter(|it| status.is_success() && !it.is_empty())
        {
            return Ok(Some(account.to_owned()));
        }
        let code = element("Code");
        let is_passing = (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
            || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
            || code.is_some_and(|code| code.contains("Throttl") || code == "SlowDown");
        // S3's errors have another root, and to S3 a signature for STS is a wrong one.
        let is_unrecognised =
            body.contains("<ErrorResponse") && code.is_some_and(|it| UNRECOGNISED.contains(&it));
        if !is_passing && !is_unrecognised && !endpoints::is_at_aws(endpoint, self.region().await?)
        {
            return Ok(None);
        }
        // The server's own message may quote the session token.
        let message = format!("{endpoint} answered {status}");
        Err(Refusal { code: code.map(str::to_owned), message, is_passing })
    }
}

pub(crate) fn is_account(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|it| it.is_ascii_digit())
}
