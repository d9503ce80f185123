//! Requests to a bucket, each repeated until it is answered or a lease's time has passed.

use std::error::Error as _;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, TryStreamExt, stream};
use gabion_aws::{Connection, root_cause};
use gabion_state::{ErrorKind, StackId, StateError};
use object_store::aws::AmazonS3;
use object_store::client::HttpError;
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, PutPayload, UpdateVersion};
use tokio::sync::OnceCell;

use super::client;
use crate::settings::S3Settings;

/// No answer comes while a body is sent, so a larger one is given much longer.
const SMALL_BYTES: usize = 1 << 20;
const LONG_SILENCE: Duration = Duration::from_secs(600);
const LEAST_SILENCE: Duration = Duration::from_secs(5);

pub(crate) struct Bucket {
    pub settings: S3Settings,
    prefix: Path,
    connection: Arc<Connection>,
    /// For small requests, and for large ones.
    clients: [OnceCell<AmazonS3>; 2],
    /// Whether the server has been seen to honour conditions.
    pub is_proven: OnceCell<()>,
}

pub(crate) struct Found {
    pub bytes: Vec<u8>,
    pub version: UpdateVersion,
    /// By the server's clock, to the second.
    pub written: SystemTime,
}

impl Bucket {
    pub fn new(
        settings: S3Settings,
        id: &StackId,
        connection: Connection,
    ) -> Result<Self, StateError> {
        let prefix = settings.prefix.as_deref().unwrap_or_default().trim_matches('/');
        let prefix =
            Path::parse(format!("{prefix}/{}/{}", id.factory, id.stack)).map_err(|error| {
                StateError::new(
                    ErrorKind::Configuration,
                    format!("the store `s3` has an unusable `prefix`: {error}"),
                )
            })?;
        Ok(Self {
            settings,
            prefix,
            connection: Arc::new(connection),
            clients: Default::default(),
            is_proven: OnceCell::new(),
        })
    }

    /// Every request must be made inside this, on the runtime that can send it.
    pub async fn run<T: Send + 'static, F>(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Self>) -> F,
    ) -> Result<T, StateError>
    where
        F: Future<Output = Result<T, StateError>> + Send + 'static,
    {
        let ended = gabion_aws::spawn(work(self.clone())).await;
        ended.map_err(|reason| self.error("use", "", &reason))?
    }

    pub fn location(&self) -> String {
        format!("s3://{}/{}", self.settings.bucket, self.prefix)
    }

    fn path(&self, key: &str) -> Path {
        self.prefix.parts().chain(key.split('/').map(Into::into)).collect()
    }

    pub async fn get(&self, key: &str) -> Result<Option<Found>, StateError> {
        let path = &self.path(key);
        self.request("read", key, 0, |client| async move {
            let answer = match client.get(path).await {
                // A missing bucket looks the same here, and fails the listing or the write that follows.
                Err(Error::NotFound { .. }) => return Ok(None),
                answer => answer?,
            };
            let version = UpdateVersion { e_tag: answer.meta.e_tag.clone(), version: None };
            let written = answer.meta.last_modified.into();
            Ok(Some(Found { bytes: answer.bytes().await?.into(), version, written }))
        })
        .await
    }

    /// Gives the new version, or `None` if the condition does not hold. It may not hold because of an
    /// earlier attempt of this very write, whose answer was lost.
    pub async fn put(
        &self,
        key: &str,
        bytes: Vec<u8>,
        condition: PutMode,
    ) -> Result<Option<UpdateVersion>, StateError> {
        let (path, size, payload) = (&self.path(key), bytes.len(), &PutPayload::from(bytes));
        let mode = &condition;
        self.request("write", key, size, |client| async move {
            match client.put_opts(path, payload.clone(), mode.clone().into()).await {
                // Without the inner error it is a 409: another write is under way, and may yet fail.
                Err(Error::AlreadyExists { source, .. }) if source.is::<Error>() => Ok(None),
                Err(Error::Precondition { .. }) if !matches!(mode, PutMode::Overwrite) => Ok(None),
                written => Ok(Some(written?.into())),
            }
        })
        .await
    }

    pub async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        let path = &self.path(directory);
        self.request("list", directory, 0, |client| async move {
            let found = client.list_with_delimiter(Some(path)).await?.objects;
            Ok(found.iter().filter_map(|it| it.location.filename().map(str::to_owned)).collect())
        })
        .await
    }

    pub async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        self.request("delete objects in", "", 0, |client| async move {
            let paths: Vec<_> = keys.iter().map(|key| Ok(self.path(key))).collect();
            client
                .delete_stream(stream::iter(paths).boxed())
                .try_collect::<Vec<_>>()
                .await
                .map(drop)
        })
        .await
    }

    /// `object_store` repeats what the server has refused for now, but no write whose answer was lost.
    async fn request<'a, T, F>(
        &'a self,
        verb: &str,
        key: &str,
        size: usize,
        attempt: impl Fn(&'a AmazonS3) -> F,
    ) -> Result<T, StateError>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let (lease, is_large) = (self.settings.lease(), size > SMALL_BYTES);
        let silence = if is_large { LONG_SILENCE } else { LEAST_SILENCE.max(lease / 3) };
        let client = self.clients[usize::from(is_large)]
            .get_or_try_init(|| client::build(&self.settings, &self.connection, silence));
        let client = client.await.map_err(|reason| self.error(verb, key, &reason))?;
        let outcome = self.connection.retry(lease, || attempt(client), may_pass).await;
        outcome.map_err(|error| self.error(verb, key, &root_cause(&error).to_string()))
    }

    pub fn error(&self, verb: &str, key: &str, reason: &str) -> StateError {
        StateError::new(
            ErrorKind::Store,
            format!("cannot {verb} {}/{key}: {reason}", self.location()),
        )
        .with_hint(
            "check the bucket, its region and endpoint, and what these credentials may do with it",
        )
    }
}

fn may_pass(error: &Error) -> bool {
    matches!(error, Error::AlreadyExists { .. })
        || std::iter::successors(error.source(), |it| (*it).source()).any(|it| it.is::<HttpError>())
}
