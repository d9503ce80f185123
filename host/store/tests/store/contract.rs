//! What must hold on every store. A new store needs only a [`Place`] and a line in `on_every_store!`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gabion_state::{
    ErrorKind, LockAttempt, Noop, Record, Repository, State, StateError, Store, has_state,
};
use gabion_store::open_store;
use gabion_test_servers::{BUCKET, minio};
use serde_json::json;

use crate::memory::MemoryStore;
use crate::support::*;
use crate::{KEY, OTHER_KEY, aws_context, backend, env_key, local_store};

/// Somewhere empty to keep one stack.
trait Place: Sized {
    fn new() -> Self;

    /// Another client of the same objects.
    fn store(&self) -> Rc<dyn Store>;

    fn break_lock(&self);

    fn repository(&self) -> Repository {
        repository(self.store(), env_key(KEY).unwrap())
    }

    async fn objects(&self) -> BTreeMap<String, Vec<u8>> {
        let store = self.store();
        let mut keys = vec!["current".to_owned()];
        for directory in ["journal", "snapshots"] {
            let names = store.list(directory).await.unwrap();
            keys.extend(names.iter().map(|name| format!("{directory}/{name}")));
        }
        let mut objects = BTreeMap::new();
        for key in keys {
            objects.extend(store.get(&key).await.unwrap().map(|bytes| (key, bytes)));
        }
        objects
    }

    async fn overwrite(&self, key: &str, bytes: &[u8]) {
        self.store().delete(&[key.to_owned()]).await.unwrap();
        assert!(self.store().put_if_absent(key, bytes).await.unwrap());
    }
}

impl Place for MemoryStore {
    fn new() -> Self {
        Self::default()
    }

    fn store(&self) -> Rc<dyn Store> {
        Rc::new(self.clone())
    }

    fn break_lock(&self) {
        self.expire_lock();
    }
}

impl Place for tempfile::TempDir {
    fn new() -> Self {
        tempfile::tempdir().unwrap()
    }

    fn store(&self) -> Rc<dyn Store> {
        local_store(self.path())
    }

    fn break_lock(&self) {
        std::fs::remove_file(self.path().join("state/app/dev/lock")).unwrap();
    }
}

/// A prefix in MinIO.
struct Bucket(String);

impl Place for Bucket {
    fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed).to_string())
    }

    fn store(&self) -> Rc<dyn Store> {
        let aws = json!({ "endpoint-url": minio() });
        let fields = json!({ "bucket": BUCKET, "prefix": self.0, "aws": aws });
        open_store(&backend("s3", &fields.to_string()), &id("dev"), &aws_context()).unwrap()
    }

    fn break_lock(&self) {
        futures::executor::block_on(self.store().break_lock()).unwrap();
    }
}

#[tokio::test]
async fn a_listing_in_a_bucket_goes_past_its_first_page() {
    let store = Bucket::new().store();
    let keys: Vec<_> = (0..1010).map(batch).collect();
    for keys in keys.chunks(32) {
        let writes = keys.iter().map(|key| store.put_if_absent(key, b""));
        futures::future::try_join_all(writes).await.unwrap();
    }
    assert_eq!(store.list("journal").await.unwrap().len(), keys.len());
    store.delete(&keys).await.unwrap();
    assert_eq!(store.list("journal").await, Ok(vec![]));
}

macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {
        on_every_store!(@store memory, super::MemoryStore, $($test)*);
        on_every_store!(@store local, tempfile::TempDir, $($test)*);
        on_every_store!(@store s3, super::Bucket, $($test)*);
    };
    (@store $module:ident, $place:ty, $($test:ident)*) => {
        mod $module {$(
            #[tokio::test]
            async fn $test() {
                super::$test::<$place>().await;
            }
        )*}
    };
}

on_every_store!(
    writes_are_conditional,
    one_of_many_swaps_wins,
    the_revision_follows_records_and_nothing_else,
    a_second_locker_is_told_the_holder,
    a_former_holder_changes_nothing,
    a_rekey_fences_a_former_holder_out,
    a_crash_at_any_write_loses_nothing_durable,
    only_a_torn_last_batch_is_dropped,
    damaged_missing_and_exchanged_objects_are_refused,
    a_wrong_key_or_encrypter_changes_nothing,
);

/// Leaves a snapshot with `a`, then a journal: a claim at 3, `b` at 4 and `c` at 5.
async fn with_history<P: Place>() -> P {
    let place = P::new();
    let session = lock(&place.repository()).await;
    session.append(put("a"));
    session.commit(&factory()).await.unwrap();
    let session = lock(&place.repository()).await;
    record(&session, put("b")).await.unwrap();
    record(&session, put("c")).await.unwrap();
    place
}

fn batch(number: u64) -> String {
    format!("journal/{number:012}")
}

async fn writes_are_conditional<P: Place>() {
    let place = P::new();
    let store = place.store();
    assert_eq!(store.get("journal/1").await, Ok(None));
    assert_eq!(store.list("journal").await, Ok(vec![]));
    assert_eq!(store.compare_and_swap("journal/1", b"", b"one").await, Ok(false));
    assert_eq!(store.put_if_absent("journal/1", b"one").await, Ok(true));
    assert_eq!(store.put_if_absent("journal/1", b"two").await, Ok(false));
    assert_eq!(store.compare_and_swap("journal/1", b"two", b"three").await, Ok(false));
    assert_eq!(store.compare_and_swap("journal/1", b"one", b"four").await, Ok(true));
    assert_eq!(store.get("journal/1").await, Ok(Some(b"four".to_vec())));
    assert_eq!(store.list("journal").await, Ok(vec!["1".to_owned()]));
    store.delete(&["journal/0".into(), "journal/1".into()]).await.unwrap();
    assert_eq!(store.list("journal").await, Ok(vec![]));
}

async fn one_of_many_swaps_wins<P: Place>() {
    let place = P::new();
    place.store().put_if_absent("current", b"old").await.unwrap();
    let swaps = (0..8).map(|rival| {
        let store = place.store();
        async move { store.compare_and_swap("current", b"old", &[rival]).await.unwrap() }
    });
    let outcomes = futures::future::join_all(swaps).await;
    assert_eq!(outcomes.iter().filter(|won| **won).count(), 1);
}

async fn the_revision_follows_records_and_nothing_else<P: Place>() {
    let place = P::new();
    let repository = place.repository();
    let revision = async || repository.load().await.unwrap().revision;
    assert_eq!(lock(&repository).await.commit(&factory()).await, Ok(None));
    assert_eq!(has_state(&*place.store()).await, Ok(false));

    record(&lock(&repository).await, put("a")).await.unwrap();
    let (in_journal, objects) = (revision().await, place.objects().await);
    assert!(in_journal.is_some());
    assert_eq!(has_state(&*place.store()).await, Ok(true));
    lock(&repository).await.release().await;
    assert_eq!(lock(&repository).await.commit(&factory()).await, Ok(in_journal));
    assert_eq!(place.objects().await, objects);

    place.break_lock();
    let session = lock(&repository).await;
    assert_eq!((session.revision(), revision().await), (in_journal, in_journal));
    session.append(put("b"));
    let folded = session.commit(&factory()).await.unwrap();
    assert_ne!(folded, in_journal);
    assert_eq!(revision().await, folded);
    let snapshot = format!("snapshots/{}", folded.unwrap());
    let left: Vec<_> = place.objects().await.into_keys().collect();
    assert_eq!(left, ["current".to_owned(), batch(1), batch(2), batch(3), batch(4), snapshot]);
}

async fn a_second_locker_is_told_the_holder<P: Place>() {
    let place = P::new();
    let first = place.repository().lock(request("first@here")).await.unwrap();
    let error = place.repository().lock(request("second")).await.err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Locked);
    assert!(error.to_string().contains("locked by first@here (apply, since "), "{error}");
    assert_eq!(place.repository().load().await.unwrap().revision, None);
    first.release().await;
    assert!(place.repository().lock(request("second")).await.is_ok());
}

async fn a_former_holder_changes_nothing<P: Place>() {
    for case in 0..8 {
        let [former_wrote, successor_folded, former_appends] = [1, 2, 4].map(|bit| case & bit != 0);
        let place = with_history::<P>().await;
        let former = lock(&place.repository()).await;
        if former_wrote {
            record(&former, put("early")).await.unwrap();
        }
        place.break_lock();
        let successor = lock(&place.repository()).await;
        assert_eq!(*successor.state(), *former.state());
        if successor_folded {
            successor.append(put("new"));
            successor.commit(&factory()).await.unwrap();
        }
        let before = place.repository().load().await.unwrap();

        if former_appends {
            assert_eq!(record(&former, put("late")).await.unwrap_err().kind(), ErrorKind::LockLost);
        }
        assert_eq!(former.commit(&factory()).await.is_err(), former_wrote || former_appends);
        let after = place.repository().load().await.unwrap();
        assert_eq!((after.revision, after.state), (before.revision, before.state));
    }
}

async fn a_rekey_fences_a_former_holder_out<P: Place>() {
    let place = P::new();
    let former = lock(&place.repository()).await;
    record(&former, put("early")).await.unwrap();
    place.break_lock();
    let rekeyed = repository(place.store(), env_key(OTHER_KEY).unwrap());
    rekeyed.rekey(|| env_key(KEY), request("rekey")).await.unwrap();
    assert_eq!(record(&former, put("late")).await.unwrap_err().kind(), ErrorKind::LockLost);
    assert_eq!(keys(&rekeyed).await, ["early"]);
}

#[tokio::test]
async fn a_lease_stays_taken_over_until_someone_has_fenced() {
    let place = with_history::<Bucket>().await;
    let is_due = async || match place.store().try_lock(&request("x").holder).await.unwrap() {
        LockAttempt::Acquired(lock) => lock.was_taken_over(),
        LockAttempt::Held(_) => panic!("it is held"),
    };
    place.break_lock();
    assert!(repository(place.store(), Rc::new(Noop)).lock(request("wrong key")).await.is_err());
    assert!(is_due().await);
    assert_eq!(place.repository().force_unlock(request("x")).await, Ok(None));
    assert!(!is_due().await);
}

/// Two runs of two batches each. `durable` counts the batches that were acknowledged.
async fn two_runs(
    repository: &Repository,
    batches: &[Vec<Record>],
    durable: &mut usize,
) -> Result<(), StateError> {
    for run in batches.chunks(2) {
        let session = lock(repository).await;
        for batch in run {
            session.append_together(batch.clone());
            session.durable().await?;
            *durable += 1;
        }
        session.commit(&factory()).await?;
    }
    Ok(())
}

async fn a_crash_at_any_write_loses_nothing_durable<P: Place>() {
    let moved = vec![Record::Remove(entry("a").address), put("b")];
    let batches = [vec![intend("a")], vec![put("a")], moved, vec![intend("c")]];
    let after = |count: usize| {
        let mut state = State::default();
        batches.iter().take(count).flatten().for_each(|record| state.apply(record.clone()));
        state
    };
    // Each run rewrites `current`, claims, appends twice and folds in two writes. Before its fold, the
    // second deletes the two batches of the first.
    for crash in 0..2 * 6 + 2 {
        for last_fate in [Fate::Refused, Fate::Unacknowledged] {
            let place = P::new();
            let store = Unreliable::new(place.store(), move |write| match write.cmp(&crash) {
                std::cmp::Ordering::Less => Fate::Succeeds,
                std::cmp::Ordering::Equal => last_fate,
                std::cmp::Ordering::Greater => Fate::Refused,
            });
            let mut durable = 0;
            let crashing = repository(store.clone(), env_key(KEY).unwrap());
            _ = two_runs(&crashing, &batches, &mut durable).await;
            assert!(store.writes.borrow().len() > crash);

            let session = lock(&place.repository()).await;
            let found = session.state().clone();
            assert!(found == after(durable) || found == after(durable + 1), "write {crash}");
            session.append(put("next"));
            let expected = session.state().clone();
            session.commit(&factory()).await.unwrap();
            assert_eq!(place.repository().load().await.unwrap().state, expected);

            // One more fold leaves only the claims, and its own batch.
            let session = lock(&place.repository()).await;
            session.append(put("last"));
            session.commit(&factory()).await.unwrap();
            let left = place.store().list("journal").await.unwrap();
            assert!(left.len() <= 4 + usize::from(crash >= 6), "write {crash} leaves {left:?}");
        }
    }
}

async fn only_a_torn_last_batch_is_dropped<P: Place>() {
    let place = with_history::<P>().await;
    let objects = place.objects().await;
    let (middle, last) = (&objects[&batch(4)], &objects[&batch(5)]);
    for length in (0..last.len() - 1).step_by(29).chain([last.len() - 2]) {
        place.overwrite(&batch(5), &last[..length]).await;
        assert_eq!(keys(&place.repository()).await, ["a", "b"]);
    }
    record(&lock(&place.repository()).await, put("d")).await.unwrap();
    assert_eq!(keys(&place.repository()).await, ["a", "b", "d"]);

    place.overwrite(&batch(4), &middle[..middle.len() / 2]).await;
    let error = place.repository().load().await.unwrap_err().to_string();
    assert!(error.contains(&batch(4)) && error.contains("cut short"), "{error}");
}

async fn damaged_missing_and_exchanged_objects_are_refused<P: Place>() {
    let (place, other_history) = (with_history::<P>().await, with_history::<P>().await);
    let (mut objects, foreign) = (place.objects().await, other_history.objects().await);
    // The state does not need what was folded.
    objects.retain(|key, _| ![batch(1), batch(2)].contains(key));
    let refusal = async || place.repository().lock(request("tester")).await.err().unwrap();

    for (key, original) in &objects {
        let end = original.len();
        for position in [0, 40, end / 2, end - 3, end - 2, end - 1] {
            let mut flipped = original.clone();
            flipped[position] ^= 1;
            place.overwrite(key, &flipped).await;
            let error = refusal().await;
            assert_eq!(error.kind(), ErrorKind::Damaged);
            assert!(error.to_string().contains(key), "{error}");
        }
        for other in objects.values().chain(foreign.values()).filter(|other| *other != original) {
            place.overwrite(key, other).await;
            assert!(matches!(refusal().await.kind(), ErrorKind::Damaged | ErrorKind::Misplaced));
        }
        if *key != batch(5) {
            place.store().delete(std::slice::from_ref(key)).await.unwrap();
            assert!(refusal().await.to_string().contains(&format!("{key} is missing")));
        }
        place.overwrite(key, original).await;
    }
    assert_eq!(keys(&place.repository()).await, ["a", "b", "c"]);
}

async fn a_wrong_key_or_encrypter_changes_nothing<P: Place>() {
    let place = with_history::<P>().await;
    let before = place.objects().await;
    for (encrypter, kind) in [
        (env_key(OTHER_KEY).unwrap(), ErrorKind::WrongKey),
        (Rc::new(Noop), ErrorKind::EncryptionMismatch),
    ] {
        place.break_lock();
        let error = repository(place.store(), encrypter).lock(request("tester")).await.err();
        assert_eq!(error.unwrap().kind(), kind);
    }
    assert_eq!(place.objects().await, before);
}
