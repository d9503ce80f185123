//! The lock of a stack in a bucket: an object that its holder rewrites for as long as it lives.
//!
//! Its age is the difference of two times that the server has given, so no client's clock matters. Nor
//! does safety rest on the age: whoever takes a lease over fences the former holder out in the journal.
//! It is never deleted, since not every server honours a condition on a deletion.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::channel::oneshot;
use futures::future::{BoxFuture, Either, select};
use gabion_state::{ErrorKind, Holder, Lock, StateError};
use object_store::{PutMode, UpdateVersion};
use serde::{Deserialize, Serialize};

use super::bucket::{Bucket, Found};
use crate::keys::fill_random;

const LOCK: &str = "lock";
/// Holds nothing. It is written to try the server's conditions, and to read its clock.
const PROBE: &str = "probe";
/// The server gives times to the second.
const ROUNDING: Duration = Duration::from_secs(1);
/// How long a run waits to give a lease back. Otherwise it expires.
const TIME_TO_RELEASE: Duration = Duration::from_secs(5);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Record {
    status: Status,
    /// With the length of the lease.
    holder: Option<Holder>,
    /// Tells our own write from a rival's when its answer is lost.
    token: [u8; 16],
    /// Makes each renewal's bytes, and so its ETag, new.
    renewals: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    #[default]
    Held,
    Released,
    /// Free, but its last holder, or one before that, has yet to be fenced out.
    Broken,
}

impl Record {
    /// One that cannot be read counts as held by someone unknown, and so expires like any other.
    fn read(found: &Found) -> Self {
        serde_json::from_slice(&found.bytes).unwrap_or_default()
    }

    fn bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it is plain data")
    }
}

pub(super) struct Lease {
    bucket: Arc<Bucket>,
    token: [u8; 16],
    was_taken_over: bool,
    owes_fence: Arc<AtomicBool>,
    term: Arc<Term>,
    /// Dropping it tells the keeper to release the lease.
    wanted: Option<oneshot::Sender<()>>,
    /// Disconnects when the keeper has ended.
    ended: mpsc::Receiver<()>,
    keeper: Option<BoxFuture<'static, Result<(), String>>>,
}

/// When the last write of the lease that succeeded was sent, by a clock that also runs while the machine sleeps.
/// `None` once another has the lease.
type Term = Mutex<Option<SystemTime>>;

/// The inner error names whoever has the lease.
pub(super) async fn take(
    bucket: Arc<Bucket>,
    mut holder: Holder,
) -> Result<Result<Lease, Option<Holder>>, StateError> {
    bucket.is_proven.get_or_try_init(|| prove_conditions(&bucket)).await?;
    let (condition, was_taken_over) = match bucket.get(LOCK).await? {
        // Someone may still hold a lease that was deleted.
        None => (PutMode::Create, bucket.get("current").await?.is_some()),
        Some(found) => {
            let Record { status, holder: other, .. } = Record::read(&found);
            let seconds = other.as_ref().and_then(|it| it.lease_seconds);
            let length = seconds.map_or(bucket.settings.lease(), Duration::from_secs);
            if status == Status::Held {
                let age =
                    server_time(&bucket).await?.duration_since(found.written).unwrap_or_default();
                if age < length.saturating_add(ROUNDING) {
                    return Ok(Err(other));
                }
            }
            (PutMode::Update(found.version), status != Status::Released)
        }
    };

    holder.lease_seconds = Some(bucket.settings.lease().as_secs());
    let mut record = Record { holder: Some(holder), ..Record::default() };
    fill_random(&mut record.token)?;
    let term = Arc::new(Term::new(Some(SystemTime::now())));
    Ok(write(&bucket, &record, condition).await?.map(|version| {
        let ((wanted, unwanted), (alive, ended)) = (oneshot::channel(), mpsc::channel());
        let (token, owes_fence) = (record.token, Arc::new(AtomicBool::new(was_taken_over)));
        let keeper = gabion_aws::spawn({
            let (bucket, owes_fence, term) = (bucket.clone(), owes_fence.clone(), term.clone());
            async move {
                let _alive = alive;
                keep(&bucket, record, version, unwanted, &owes_fence, &term).await;
            }
        });
        Lease {
            bucket,
            token,
            was_taken_over,
            owes_fence,
            term,
            wanted: Some(wanted),
            ended,
            keeper: Some(Box::pin(keeper)),
        }
    }))
}

pub(super) async fn end(bucket: &Bucket) -> Result<(), StateError> {
    let mut record = Record { status: Status::Broken, ..Record::default() };
    fill_random(&mut record.token)?;
    bucket.put(LOCK, record.bytes(), PutMode::Overwrite).await.map(drop)
}

/// Gives the version of the lock if it is ours now, and otherwise its holder.
async fn write(
    bucket: &Bucket,
    record: &Record,
    mut condition: PutMode,
) -> Result<Result<UpdateVersion, Option<Holder>>, StateError> {
    loop {
        if let Some(version) = bucket.put(LOCK, record.bytes(), condition).await? {
            return Ok(Ok(version));
        }
        let Some(found) = bucket.get(LOCK).await? else { return Ok(Err(None)) };
        match Record::read(&found) {
            _ if found.bytes == record.bytes() => return Ok(Ok(found.version)),
            // An earlier write of ours got through, although we had given up on it.
            earlier if earlier.token == record.token && earlier.renewals < record.renewals => {
                condition = PutMode::Update(found.version);
            }
            other => return Ok(Err(other.holder.filter(|_| other.status == Status::Held))),
        }
    }
}

/// Renews the lease until it is lost, or `unwanted` ends.
async fn keep(
    bucket: &Bucket,
    mut record: Record,
    mut version: UpdateVersion,
    mut unwanted: oneshot::Receiver<()>,
    owes_fence: &AtomicBool,
    term: &Term,
) {
    let note = |start| _ = term.lock().map(|mut term| *term = start);
    loop {
        let renewal = async {
            tokio::time::sleep(bucket.settings.lease() / 3).await;
            record.renewals += 1;
            (SystemTime::now(), write(bucket, &record, PutMode::Update(version.clone())).await)
        };
        let (sent, outcome) = match select(Box::pin(renewal), &mut unwanted).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => break,
        };
        match outcome {
            Ok(Ok(renewed)) => {
                version = renewed;
                note(Some(sent));
            }
            Ok(Err(_)) => return note(None),
            // The store may come back before anyone takes over.
            Err(_) => {}
        }
    }
    record.status =
        if owes_fence.load(Ordering::SeqCst) { Status::Broken } else { Status::Released };
    record.renewals += 1;
    _ = tokio::time::timeout(TIME_TO_RELEASE, write(bucket, &record, PutMode::Update(version)))
        .await;
}

async fn server_time(bucket: &Bucket) -> Result<SystemTime, StateError> {
    bucket.put(PROBE, Vec::new(), PutMode::Overwrite).await?;
    let found = bucket.get(PROBE).await?;
    Ok(found
        .ok_or_else(|| bucket.error("read", PROBE, "it was written just now, and is not there"))?
        .written)
}

/// On a server that passes over conditions, every rival would win.
async fn prove_conditions(bucket: &Bucket) -> Result<(), StateError> {
    bucket.put(PROBE, Vec::new(), PutMode::Overwrite).await?;
    let other = UpdateVersion { e_tag: Some(format!("\"{:032}\"", 0)), version: None };
    for (header, condition) in
        [("If-None-Match", PutMode::Create), ("If-Match", PutMode::Update(other))]
    {
        if bucket.put(PROBE, Vec::new(), condition).await?.is_some() {
            let message = format!(
                "the server of {} ignores {header}, so two runs could overwrite each other",
                bucket.location()
            );
            return Err(StateError::new(ErrorKind::Configuration, message)
                .with_hint("no state was changed; use a server with conditional writes, such as S3 or a recent MinIO"));
        }
    }
    Ok(())
}

#[async_trait(?Send)]
impl Lock for Lease {
    fn was_taken_over(&self) -> bool {
        self.was_taken_over
    }

    fn note_fenced(&mut self) {
        self.owes_fence.store(false, Ordering::SeqCst);
    }

    async fn is_still_held(&self) -> Result<bool, StateError> {
        let found = self.bucket.run(async |bucket| bucket.get(LOCK).await).await?;
        Ok(found.is_some_and(|found| Record::read(&found).token == self.token))
    }

    fn is_surely_held(&self) -> bool {
        let age = self.term.lock().ok().and_then(|start| (*start)?.elapsed().ok());
        age.is_some_and(|it| it < self.bucket.settings.lease())
    }

    async fn release(mut self: Box<Self>) {
        self.wanted = None;
        if let Some(keeper) = self.keeper.take() {
            _ = keeper.await;
        }
    }
}

impl Drop for Lease {
    /// A run that was given up in a living process need not keep others waiting.
    fn drop(&mut self) {
        self.wanted = None;
        _ = self.ended.recv_timeout(TIME_TO_RELEASE);
    }
}
