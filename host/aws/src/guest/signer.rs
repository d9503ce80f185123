//! Signs a provider's requests with the host's credentials, and sends each once.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use url::Url;

use super::pacing::Pacing;
use super::{Checked, address};
use crate::settings::{AssumeRole, Settings};
use crate::signature::Unsigned;
use crate::{Connection, Refusal, causes, endpoints, spawn};

const MAX_RESPONSE_SIZE: usize = 64 << 20;
/// A provider can make up callers without end.
const MOST_CONNECTIONS: usize = 256;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
/// In bytes per second. A large body is given more time.
const SLOWEST_UPLOAD: u64 = 32 << 10;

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

pub struct Server {
    /// `None` if it has no accounts.
    pub account: Option<String>,
    /// `None` for AWS itself.
    pub origin: Option<String>,
}

pub enum SendError {
    /// Nothing was sent, and it would not help to try again.
    Unusable(String),
    /// Nothing was sent.
    Unreachable(String),
    /// Nothing was sent, since AWS asks for this much more time before such a request.
    TooSoon(Duration),
    /// The request may have been carried out.
    Lost(String),
    /// The request was answered, with more than a provider may be given.
    TooLarge(String),
}

/// An account, once it is known.
type Account = Arc<OnceCell<Option<String>>>;

/// Its futures may be awaited on any executor. Nothing is looked up until it is needed.
#[derive(Default)]
pub struct Signer {
    environment: BTreeMap<OsString, OsString>,
    connections: Mutex<HashMap<Caller, Arc<Connection>>>,
    /// By the caller without its region, which has no bearing on the account, and by the endpoint outside AWS.
    accounts: Mutex<HashMap<(Caller, Option<String>), Account>>,
    pacing: Pacing,
}

impl Signer {
    pub fn new(environment: BTreeMap<OsString, OsString>) -> Arc<Self> {
        Arc::new(Self { environment, ..Self::default() })
    }

    pub async fn region(&self, caller: &Caller) -> Result<String, String> {
        if let Some(region) = &caller.region {
            return Ok(region.clone());
        }
        let connection = self.connection(caller);
        let found = spawn(async move { connection.region().await.map(str::to_owned) });
        found.await?.map_err(|_| {
            "there is no usable region; give the provider one, or set AWS_REGION".to_owned()
        })
    }

    /// Where the caller's requests to `service` act.
    pub async fn destination(
        self: &Arc<Self>,
        caller: &Caller,
        service: String,
    ) -> Result<Server, SendError> {
        let (signer, connection) = (self.clone(), self.connection(caller));
        let caller = Caller { region: None, ..caller.clone() };
        let found = spawn(async move {
            let endpoint = connection.foreign_endpoint(&service).await?;
            let known = kept(&signer.accounts, (caller, endpoint.map(str::to_owned)), Arc::default);
            let account = known.get_or_try_init(|| connection.account(&service)).await?.clone();
            let url = endpoint.and_then(|it| Url::parse(it).ok());
            Ok(Server { account, origin: url.map(|it| it.origin().ascii_serialization()) })
        });
        found.await.map_err(SendError::Unusable)?.map_err(|refusal: Refusal| {
            let message = format!("cannot tell which AWS account is called: {refusal}");
            match refusal.is_passing {
                true => SendError::Unreachable(message),
                false => SendError::Unusable(message),
            }
        })
    }

    pub async fn send(
        self: &Arc<Self>,
        caller: &Caller,
        request: Checked,
    ) -> Result<Response, SendError> {
        let (signer, connection) = (self.clone(), self.connection(caller));
        let sent = spawn(async move { signer.exchange(&connection, request).await });
        sent.await.map_err(SendError::Lost)?
    }

    fn connection(&self, caller: &Caller) -> Arc<Connection> {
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
        kept(&self.connections, caller.clone(), connect)
    }

    async fn exchange(
        &self,
        connection: &Connection,
        request: Checked,
    ) -> Result<Response, SendError> {
        let (endpoint, url) =
            address::of(connection, &request).await.map_err(SendError::Unusable)?;
        let region = connection.region().await.map_err(SendError::Unusable)?;
        let Checked { service, method, headers, body, turn, .. } = request;
        let turn = turn.filter(|_| endpoints::is_at_aws(&endpoint, region));
        let delay = turn.as_ref().and_then(|it| self.pacing.delay(&endpoint, it, Instant::now()));
        if let Some(delay) = delay {
            return Err(SendError::TooSoon(delay));
        }
        let patience = ANSWER_TIMEOUT + Duration::from_secs(body.len() as u64 / SLOWEST_UPLOAD);
        let prepared = async {
            let credentials = connection.credentials().await?;
            let token = credentials.session_token().map(str::to_owned);
            let headers: Vec<_> = headers.iter().map(|(name, value)| (&**name, &**value)).collect();
            let (method, url, region) =
                (&method, &url, endpoints::signing_region(&service, region));
            let unsigned =
                Unsigned { service: &service, region, method, url, headers: &headers, body };
            Ok((connection.client(url).await?, unsigned.sign(credentials)?, token))
        };
        let (client, mut request, token) = prepared.await.map_err(SendError::Unusable)?;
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
        if let Some(turn) = turn.filter(|_| !answer.status().is_client_error()) {
            self.pacing.note_done(&endpoint, turn, Instant::now());
        }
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

fn kept<K: Eq + Hash, T: Clone>(all: &Mutex<HashMap<K, T>>, key: K, make: impl FnOnce() -> T) -> T {
    let mut all = all.lock();
    if all.len() >= MOST_CONNECTIONS {
        all.clear();
    }
    all.entry(key).or_insert_with(make).clone()
}

/// When AWS refuses a signature it quotes the signed headers, and S3 does so in hexadecimal too.
fn without_token(body: &[u8], token: &str) -> Vec<u8> {
    let hexadecimal: Vec<_> = token.bytes().map(|byte| format!("{byte:02x}")).collect();
    let text = String::from_utf8_lossy(body);
    text.replace(token, "(hidden)").replace(&hexadecimal.join(" "), "(hidden)").into_bytes()
}
