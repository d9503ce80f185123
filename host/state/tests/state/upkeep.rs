//! Rekeying, restoring, pushing and collecting, each stopped at every one of its writes.

use std::rc::Rc;

use async_trait::async_trait;
use futures::executor::block_on;
use gabion_state::{Backend, DecryptError, Encrypter, Noop, Pushed, Repository, StateError, Store};

use crate::memory::MemoryStore;
use crate::support::*;

/// A key that hides nothing, and opens only what it sealed.
pub struct Named(pub &'static str);

#[async_trait(?Send)]
impl Encrypter for Named {
    fn backend(&self) -> Backend {
        Backend::new(self.0, Default::default())
    }

    async fn key_label(&self) -> Result<String, StateError> {
        Ok(self.0.into())
    }

    async fn encrypt(&self, _: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, StateError> {
        Ok(plaintext.to_vec())
    }

    async fn decrypt(
        &self,
        label: &str,
        _: &[u8],
        bytes: Vec<u8>,
    ) -> Result<Vec<u8>, DecryptError> {
        if label == self.0 { Ok(bytes) } else { Err(DecryptError::WrongKey) }
    }
}

const ALL: [&str; 3] = ["a", "b", "c"];

/// Two snapshots, and a journal with `c`.
async fn grown() -> Rc<MemoryStore> {
    let store = Rc::new(MemoryStore::new());
    for key in ALL {
        let session = lock(&repository(store.clone(), Rc::new(Named("old")))).await;
        record(&session, put(key)).await.unwrap();
        if key != "c" {
            session.commit(&factory()).await.unwrap();
        }
    }
    store
}

/// Calls `attempt` with a store that stops at the first write, then at the second, until it succeeds.
pub fn at_every_write(attempt: impl AsyncFn(&dyn Fn(Rc<dyn Store>) -> Rc<dyn Store>) -> bool) {
    for fate in [Fate::Refused, Fate::Unacknowledged] {
        let ends = |last: usize| {
            let fate = move |write: usize| match write.cmp(&last) {
                std::cmp::Ordering::Less => Fate::Succeeds,
                std::cmp::Ordering::Equal => fate,
                std::cmp::Ordering::Greater => Fate::Refused,
            };
            block_on(attempt(&|store| Unreliable::new(store, fate)))
        };
        assert!((0..100).position(ends).unwrap() > 0);
    }
}

pub async fn assert_sound(repository: &Repository) {
    lock(repository).await.release().await;
    assert_eq!(repository.inventory().await.unwrap().faults, []);
}

#[test]
fn one_key_alone_opens_all_at_every_moment_of_a_rekey() {
    at_every_write(async |failing| {
        let store = grown().await;
        let under = |name| repository(store.clone(), Rc::new(Named(name)));
        let former = || Ok(Rc::new(Named("old")) as Rc<dyn Encrypter>);
        let before = under("old").pull(None).await.unwrap();
        let outcome = repository(failing(store.clone()), Rc::new(Named("new")))
            .rekey(former, request(""))
            .await;

        let name = if under("old").load().await.is_ok() { "old" } else { "new" };
        assert_eq!(under(name).pull(None).await.unwrap(), before);
        assert_eq!(under(name).inventory().await.unwrap().snapshots.len(), 2);
        under("new").rekey(former, request("")).await.unwrap();
        assert_sound(&under("new")).await;
        let is_old = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(r#""key":"old""#);
        assert!(
            store
                .objects()
                .iter()
                .all(|(key, bytes)| !key.starts_with("rekeyed") && !is_old(bytes))
        );
        outcome.is_ok()
    });
}

#[test]
fn a_restore_happens_whole_or_not_at_all() {
    at_every_write(async |failing| {
        let store = grown().await;
        let sound = repository(store.clone(), Rc::new(Named("old")));
        let oldest = sound.inventory().await.unwrap().snapshots[1].revision.to_string();
        let outcome = repository(failing(store), Rc::new(Named("old")))
            .restore(Some(&oldest), false, request(""))
            .await;
        let found = keys(&sound).await;
        assert!(found == ["a"] || (found == ALL && outcome.is_err()), "{found:?}");
        assert_sound(&sound).await;
        outcome.is_ok()
    });
}

#[test]
fn a_repair_can_be_run_again() {
    at_every_write(async |failing| {
        let store = grown().await;
        store.compare_and_swap("current", &store.objects()["current"], b"damaged\n").await.unwrap();
        let outcome = repository(failing(store.clone()), Rc::new(Named("old")))
            .restore(None, false, request(""))
            .await;
        let sound = repository(store, Rc::new(Named("old")));
        sound.restore(None, false, request("")).await.unwrap();
        assert_eq!(keys(&sound).await, ALL);
        assert_sound(&sound).await;
        outcome.is_ok()
    });
}

#[test]
fn a_push_to_an_empty_store_happens_whole_or_not_at_all() {
    at_every_write(async |failing| {
        let pulled =
            repository(grown().await, Rc::new(Named("old"))).pull(None).await.unwrap().unwrap();
        let store = Rc::new(MemoryStore::new());
        let push = async |store| {
            repository(store, Rc::new(Noop))
                .push(Pushed::parse(&pulled).unwrap(), false, request(""))
                .await
        };
        let outcome = push(failing(store.clone())).await;
        let sound = repository(store.clone(), Rc::new(Noop));
        if keys(&sound).await.is_empty() {
            push(store).await.unwrap();
        }
        assert_eq!(keys(&sound).await, ALL);
        assert_sound(&sound).await;
        outcome.is_ok()
    });
}

#[test]
fn collecting_never_touches_the_state() {
    at_every_write(async |failing| {
        let store = grown().await;
        let outcome = repository(failing(store.clone()), Rc::new(Named("old")))
            .collect_snapshots(0, request(""))
            .await;
        assert_eq!(keys(&repository(store, Rc::new(Named("old")))).await, ALL);
        outcome.is_ok()
    });
}

/// One snapshot for each of `count` entries.
async fn with_snapshots(count: usize) -> Rc<MemoryStore> {
    let store = Rc::new(MemoryStore::new());
    for key in 0..count {
        let session = lock(&repository(store.clone(), Rc::new(Noop))).await;
        session.append(put(key));
        session.commit(&factory()).await.unwrap();
    }
    store
}

#[test]
fn a_full_store_is_collected_even_if_its_last_holder_cannot_be_fenced_out() {
    for is_taken_over in [false, true] {
        block_on(async {
            let store = with_snapshots(5).await;
            let sound = repository(store.clone(), Rc::new(Noop));
            let former = lock(&sound).await;
            record(&former, put("late")).await.unwrap();
            match is_taken_over {
                true => store.expire_lock(),
                false => former.release().await,
            }
            let before = sound.inventory().await.unwrap().snapshots;
            let full = repository(Unreliable::full(store), Rc::new(Noop));
            let collected = full.collect_snapshots(2, request("")).await.unwrap();
            assert_eq!((collected.deleted, collected.kept), (3, 2));
            let after = sound.inventory().await.unwrap().snapshots;
            assert!(
                after.iter().map(|it| it.revision).eq(before[..2].iter().map(|it| it.revision))
            );
            assert_eq!(keys(&sound).await.len(), 6);
        });
    }
}

#[test]
fn collecting_a_full_store_spares_what_a_former_holder_is_folding() {
    for delay in 0..80 {
        for (collector_delay, folder_delay) in [(delay, 0), (0, delay)] {
            block_on(async {
                let store = with_snapshots(2).await;
                let sound = repository(store.clone(), Rc::new(Noop));
                let former = lock(&sound).await;
                record(&former, put("late")).await.unwrap();
                store.expire_lock();
                let full = repository(Unreliable::full(store), Rc::new(Noop));
                let collect = async {
                    idle(collector_delay).await;
                    _ = full.collect_snapshots(0, request("")).await;
                };
                let fold = async {
                    idle(folder_delay).await;
                    former.commit(&factory()).await.unwrap();
                };
                futures::join!(collect, fold);
                assert_eq!(keys(&sound).await, ["0", "1", "late"]);
            });
        }
    }
}

#[test]
fn a_lost_current_snapshot_is_made_again_from_its_parent_and_its_batches() {
    for count in 1..=3 {
        block_on(async {
            let store = with_snapshots(count).await;
            let sound = repository(store.clone(), Rc::new(Noop));
            let current = sound.load().await.unwrap().revision.unwrap();
            lock(&sound).await.commit(&factory()).await.unwrap();
            record(&lock(&sound).await, intend("open")).await.unwrap();
            let before = sound.load().await.unwrap().state;
            store.delete(&[format!("snapshots/{current}")]).await.unwrap();
            sound.load().await.unwrap_err();

            assert!(!sound.restore(None, false, request("")).await.unwrap().lost_snapshot);
            assert_eq!(sound.load().await.unwrap().state, before);
            assert_sound(&sound).await;
        });
    }
}

#[test]
fn only_the_last_folds_batches_are_kept_and_not_without_its_parent() {
    block_on(async {
        let store = with_snapshots(4).await;
        let batches = || store.objects().keys().filter(|key| key.starts_with("journal/")).count();
        let claims = 4;
        assert_eq!(batches(), claims + 1);

        let sound = repository(store.clone(), Rc::new(Noop));
        let current = sound.collect_snapshots(1, request("")).await.unwrap().current.unwrap();
        assert_eq!(batches(), claims);
        store.delete(&[format!("snapshots/{current}")]).await.unwrap();
        sound.restore(None, false, request("")).await.unwrap_err();
    });
}

#[test]
fn a_repair_of_current_sets_no_folded_batch_aside() {
    block_on(async {
        let store = with_snapshots(2).await;
        store.compare_and_swap("current", &store.objects()["current"], b"damaged\n").await.unwrap();
        let sound = repository(store, Rc::new(Noop));
        assert_eq!(sound.restore(None, false, request("")).await.unwrap().set_aside.len(), 1);
        assert_eq!(keys(&sound).await, ["0", "1"]);
    });
}
