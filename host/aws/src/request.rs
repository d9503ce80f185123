//! Signed requests in AWS's JSON protocol.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::signature::Unsigned;
use crate::{Backoff, Connection, causes, install_tls};

const PATIENCE: Duration = Duration::from_secs(30);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a request gave no result.
#[derive(Debug)]
pub struct Refusal {
    /// The service's name for the error, if it answered with one.
    pub code: Option<String>,
    message: String,
    is_passing: bool,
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
    /// It is repeated while the trouble may pass, so the operation must be safe to repeat.
    pub async fn call(&self, service: &str, target: &str, body: &Value) -> Result<Value, Refusal> {
        let mut backoff = Backoff::new(PATIENCE, self.settings.max_attempts);
        loop {
            match self.attempt(service, target, body.to_string()).await {
                Err(refusal) if refusal.is_passing && backoff.wait().await => {}
                outcome => return outcome,
            }
        }
    }

    async fn attempt(&self, service: &str, target: &str, body: String) -> Result<Value, Refusal> {
        let url = format!("{}/", self.endpoint(service).await?);
        let request = self.signed(service, &url, target, body).await?;
        let client = self.client.get_or_try_init(async || client(&url)).await?;
        let lost = |error| Refusal { code: None, message: causes(&error), is_passing: true };
        let response = client.execute(request).await.map_err(lost)?;
        let status = response.status();
        let answer: Value =
            serde_json::from_slice(&response.bytes().await.map_err(lost)?).unwrap_or_default();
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
            message: message.map_or_else(|| format!("{url} answered {status}"), str::to_owned),
        })
    }

    async fn signed(
        &self,
        service: &str,
        url: &str,
        target: &str,
        body: String,
    ) -> Result<reqwest::Request, String> {
        let (credentials, region) = (self.credentials().await?, self.region().await?);
        let headers = &[("content-type", "application/x-amz-json-1.1"), ("x-amz-target", target)];
        let body = body.into_bytes();
        Unsigned { service, region, method: "POST", url, headers, body }.sign(credentials)
    }
}

fn client(url: &str) -> Result<reqwest::Client, String> {
    install_tls();
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(ATTEMPT_TIMEOUT);
    let builder = if url.starts_with("http:") { builder.tls_certs_only([]) } else { builder };
    builder.build().map_err(|error| causes(&error))
}
