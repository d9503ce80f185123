//! Signs a provider's requests with the host's credentials, and sends each once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::OnceCell;

use super::Checked;
use crate::settings::{AssumeRole, Settings};
use crate::signature::Unsigned;
use crate::{Connection, causes, install_tls, spawn};

const MAX_RESPONSE_SIZE: usize = 64 << 20;
/// A provider can make up callers without end.
const MOST_CONNECTIONS: usize = 256;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
/// In bytes per second. A large body is given more time.
const SLOWEST_UPLOAD: u64 = 32 << 10;
/// A request on a connection that the server is closing is lost, and may not be safe to repeat.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// Who calls, and where. What is not set comes from the host's environment.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Caller {
    pub profile: Option<String>,
    pub role_arn: Option<String>,
    pub role_session_name: Option<String>,
    pub external_id: Option<String>,
    pub region: Option<String>,
    pub endpoint_url: Option<String>,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub enum SendError {
    /// Nothing was sent, and it would not help to try again.
    Unusable(String),
    /// Nothing was sent.
    Unreachable(String),
    /// The request may have been carried out.
    Lost(String),
    /// The request was answered, with more than a provider may be given.
    TooLarge(String),
}

/// Its futures may be awaited on any executor. Nothing is looked up until it is needed.
pub struct Signer {
    environment: HashMap<OsString, OsString>,
    connections: Mutex<HashMap<Caller, Arc<Connection>>>,
    /// By whether the endpoint is secure, so that only TLS needs the system's roots.
    clients: [OnceCell<reqwest::Client>; 2],
}

impl Signer {
    pub fn new(environment: &[(OsString, OsString)]) -> Arc<Self> {
        Arc::new(Self {
            environment: environment.iter().cloned().collect(),
            connections: Mutex::default(),
            clients: Default::default(),
        })
    }

    pub async fn region(&self, caller: &Caller) -> Result<String, String> {
        if let Some(region) = &caller.region {
            return Ok(region.clone());
        }
        let connection = self.connection(caller);
        let found = spawn(async move { connection.region().await.map(str::to_owned) });
        found.join().await?.map_err(|_| {
            "there is no usable region; give the provider one, or set AWS_REGION".to_owned()
        })
    }

    pub async fn send(
        self: &Arc<Self>,
        caller: &Caller,
        request: Checked,
    ) -> Result<Response, SendError> {
        let (signer, connection) = (self.clone(), self.connection(caller));
        let sent = spawn(async move { signer.exchange(&connection, request).await });
        sent.join().await.map_err(SendError::Lost)?
    }

    fn connection(&self, caller: &Caller) -> Arc<Connection> {
        let mut connections = self.connections.lock().unwrap_or_else(PoisonError::into_inner);
        if connections.len() >= MOST_CONNECTIONS {
            connections.clear();
        }
        let connect = || {
            let caller = caller.clone();
            let settings = Settings {
                region: caller.region,
                profile: caller.profile,
                endpoint_url: caller.endpoint_url,
                assume_role: caller.role_arn.map(|role_arn| AssumeRole {
                    role_arn,
                    role_session_name: caller.role_session_name,
                    external_id: caller.external_id,
                    duration_seconds: None,
                }),
                ..Settings::default()
            };
            let variable = |name: &str| self.environment.get(&OsString::from(name)).cloned();
            Arc::new(Connection::new(settings, &variable))
        };
        connections.entry(caller.clone()).or_insert_with(connect).clone()
    }

    async fn exchange(
        &self,
        connection: &Connection,
        request: Checked,
    ) -> Result<Response, SendError> {
        let Checked { service, method, path_and_query, headers, body, .. } = request;
        let patience = ANSWER_TIMEOUT + Duration::from_secs(body.len() as u64 / SLOWEST_UPLOAD);
        let prepared = async {
            let (endpoint, region) = destination(connection, &service).await?;
            let credentials = connection.credentials().await?;
            let token = credentials.session_token().map(str::to_owned);
            let headers: Vec<_> = headers.iter().map(|(name, value)| (&**name, &**value)).collect();
            let (method, url) = (&method, &format!("{endpoint}{path_and_query}"));
            let unsigned =
                Unsigned { service: &service, region, method, url, headers: &headers, body };
            let request = unsigned.sign(credentials)?;
            let is_secure = request.url().scheme() == "https";
            let client = self.clients[usize::from(is_secure)]
                .get_or_try_init(async || client(is_secure))
                .await?;
            Ok((client, request, endpoint, token))
        };
        let (client, mut request, endpoint, token) = prepared.await.map_err(SendError::Unusable)?;
        *request.timeout_mut() = Some(patience);

        let failed = |error: reqwest::Error| match (error.is_connect(), error.without_url()) {
            (true, error) => {
                SendError::Unreachable(format!("cannot reach {endpoint}: {}", causes(&error)))
            }
            (false, error) => {
                SendError::Lost(format!("no answer from {endpoint}: {}", causes(&error)))
            }
        };
        let mut answer = client.execute(request).await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = answer.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > MAX_RESPONSE_SIZE {
                let limit = MAX_RESPONSE_SIZE >> 20;
                return Err(SendError::TooLarge(format!("the answer is over {limit} MiB")));
            }
            body.extend_from_slice(&chunk);
        }
        if let Some(token) = token.filter(|_| !answer.status().is_success()) {
            body = without_token(&body, &token);
        }
        let headers = answer.headers().iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        Ok(Response { status: answer.status().as_u16(), headers: headers.collect(), body })
    }
}

/// The endpoint, and the region to sign for. IAM has one of each for a whole partition.
async fn destination<'a>(
    connection: &'a Connection,
    service: &str,
) -> Result<(String, &'a str), String> {
    let region = connection.region().await?;
    if service != "iam" || region.starts_with("eusc-") {
        return Ok((connection.endpoint(service).await?, region));
    }
    let (endpoint, region) = if region.starts_with("cn-") {
        ("https://iam.cn-north-1.amazonaws.com.cn", "cn-north-1")
    } else if region.starts_with("us-gov-") {
        ("https://iam.us-gov.amazonaws.com", "us-gov-west-1")
    } else {
        ("https://iam.amazonaws.com", "us-east-1")
    };
    Ok((connection.custom_endpoint(service).await?.unwrap_or(endpoint).to_owned(), region))
}

/// When AWS refuses a signature it quotes the signed headers, and S3 does so in hexadecimal too.
fn without_token(body: &[u8], token: &str) -> Vec<u8> {
    let hexadecimal: Vec<_> = token.bytes().map(|byte| format!("{byte:02x}")).collect();
    let text = String::from_utf8_lossy(body);
    text.replace(token, "(hidden)").replace(&hexadecimal.join(" "), "(hidden)").into_bytes()
}

fn client(is_secure: bool) -> Result<reqwest::Client, String> {
    install_tls();
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        .user_agent(concat!("gabion/", env!("CARGO_PKG_VERSION")));
    let builder = if is_secure { builder } else { builder.tls_certs_only([]) };
    builder.build().map_err(|error| causes(&error))
}
