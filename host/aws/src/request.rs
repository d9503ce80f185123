//! The host's own signed requests.

use std::fmt;
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use crate::signature::Unsigned;
use crate::{Connection, causes};

const PATIENCE: Duration = Duration::from_secs(30);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a request gave no result.
#[derive(Debug)]
pub struct Refusal {
    /// The service's name for the error, if it answered with one.
    pub code: Option<String>,
    pub(crate) message: String,
    pub(crate) is_passing: bool,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { code: None, message, is_passing: false }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code.iter().try_for_each(|code| write!(f, "{code}: "))?;
        f.write_str(&self.message)
    }
}

impl Connection {
    /// A request in the JSON protocol. It is repeated while the trouble may pass, so the operation must be safe to repeat.
    pub async fn call(&self, service: &str, target: &str, body: &Value) -> Result<Value, Refusal> {
        let attempt = || self.attempt(service, target, body.to_string());
        self.retry(PATIENCE, attempt, |it| it.is_passing).await
    }

    async fn attempt(&self, service: &str, target: &str, body: String) -> Result<Value, Refusal> {
        let headers = [("content-type", "application/x-amz-json-1.1"), ("x-amz-target", target)];
        let (status, answer) =
            self.post(service, &self.endpoint(service).await?, &headers, body).await?;
        let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        if status.is_success() {
            return Ok(answer);
        }
        let code = answer["__type"].as_str().and_then(|it| it.rsplit('#').next());
        let message = answer["message"].as_str().or(answer["Message"].as_str());
        Err(Refusal {
            is_passing: status.is_server_error()
                || status == 429
                || code == Some("ThrottlingException"),
            code: code.map(str::to_owned),
            message: message.map_or_else(|| format!("{service} answered {status}"), str::to_owned),
        })
    }

    pub(crate) async fn post(
        &self,
        service: &str,
        endpoint: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<(StatusCode, Vec<u8>), Refusal> {
        let url = &format!("{endpoint}/");
        let (credentials, region) = (self.credentials().await?, self.region().await?);
        let unsigned =
            Unsigned { service, region, method: "POST", url, headers, body: body.into() };
        let mut request = unsigned.sign(credentials)?;
        *request.timeout_mut() = Some(ATTEMPT_TIMEOUT);
        let lost = |error| Refusal { code: None, message: causes(&error), is_passing: true };
        let response = self.client(url).await?.execute(request).await.map_err(lost)?;
        Ok((response.status(), response.bytes().await.map_err(lost)?.into()))
    }
}
