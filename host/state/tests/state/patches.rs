//! Large snapshots, most of which are stored as patches, and the parts that many entries share.

use std::rc::Rc;
use std::sync::Arc;

use futures::executor::block_on;
use gabion_lang::value::{Map, Value};
use gabion_state::{Encrypter, Entry, Record, Repository, State, StateRevision, Store};

use crate::memory::MemoryStore;
use crate::support::*;
use crate::upkeep::{Named, assert_sound, at_every_write};

const ENTRIES: usize = 300;

fn under(name: &'static str, store: Rc<dyn Store>) -> Repository {
    repository(store, Rc::new(Named(name)))
}

fn size(store: &MemoryStore) -> usize {
    store.objects().values().map(Vec::len).sum()
}

/// Gives each revision with its state, oldest first.
async fn history(changes: usize) -> (Rc<MemoryStore>, Vec<(StateRevision, State)>) {
    let (store, mut random) = (Rc::new(MemoryStore::new()), fastrand::Rng::with_seed(1));
    let mut states = Vec::new();
    for change in 0..=changes {
        let session = lock(&under("old", store.clone())).await;
        match change {
            0 => (0..ENTRIES).for_each(|key| session.append(put(key))),
            _ if random.bool() => session.append(put(format!("é{change}"))),
            _ => session.append(Record::Remove(entry(change).address)),
        }
        let state = session.state().clone();
        states.push((session.commit(&factory()).await.unwrap().unwrap(), state));
    }
    (store, states)
}

async fn assert_whole(repository: &Repository, states: &[(StateRevision, State)]) {
    for (revision, state) in states {
        assert_eq!(&repository.load_revision(*revision).await.unwrap(), state);
    }
}

#[test]
fn small_changes_take_little_room_and_every_revision_opens() {
    block_on(async {
        let (first, (store, states)) = (history(0).await.0, history(30).await);
        let whole = first.objects().values().map(Vec::len).max().unwrap();
        assert!(size(&store) < size(&first) + 2 * whole, "{} to {}", size(&first), size(&store));
        assert_whole(&under("old", store.clone()), &states).await;
        assert_sound(&under("old", store)).await;
    });
}

#[test]
fn the_loss_of_any_one_file_is_seen_and_costs_only_its_own_revision() {
    block_on(async {
        let keys = history(3).await.0.objects().into_keys();
        let count =
            keys.filter(|it| it.starts_with("snapshots/") || it.starts_with("copies/")).count();
        assert_eq!(count, 5);
        for (position, is_deleted) in (0..count).flat_map(|it| [(it, false), (it, true)]) {
            let (store, mut states) = history(3).await;
            let is_snapshot =
                |key: &String| key.starts_with("snapshots/") || key.starts_with("copies/");
            let (key, bytes) =
                store.objects().into_iter().filter(|it| is_snapshot(&it.0)).nth(position).unwrap();
            match is_deleted {
                true => store.delete(std::slice::from_ref(&key)).await.unwrap(),
                false => _ = store.compare_and_swap(&key, &bytes, b"damaged\n").await.unwrap(),
            }
            let repository = under("old", store);
            let is_base = key.ends_with(&states[0].0.to_string());
            if is_base || !is_deleted {
                assert_ne!(repository.inventory().await.unwrap().faults, [], "{key}");
            }
            repository.restore(None, false, request("")).await.unwrap();
            assert_eq!(repository.load().await.unwrap().state, states.last().unwrap().1, "{key}");
            states.retain(|it| is_base || !key.ends_with(&it.0.to_string()));
            assert_whole(&repository, &states).await;
            assert_sound(&repository).await;
        }
    });
}

#[test]
fn collecting_keeps_what_is_left_whole_at_every_moment_and_frees_the_base() {
    at_every_write(async |failing| {
        let (store, states) = history(3).await;
        let outcome = under("old", failing(store.clone())).collect_snapshots(2, request("")).await;
        let sound = under("old", store.clone());
        assert_whole(&sound, &states[2..]).await;
        assert_sound(&sound).await;

        sound.collect_snapshots(2, request("")).await.unwrap();
        assert_whole(&sound, &states[2..]).await;
        assert_sound(&sound).await;
        assert!(store.objects().keys().all(|key| !key.ends_with(&states[0].0.to_string())));
        outcome.is_ok()
    });
}

#[test]
fn a_full_store_is_collected_as_far_as_patches_allow() {
    block_on(async {
        let (store, states) = history(3).await;
        let before = size(&store);
        under("old", Unreliable::full(store.clone()))
            .collect_snapshots(1, request(""))
            .await
            .unwrap();
        assert!(size(&store) < before);
        assert_whole(&under("old", store), &states[3..]).await;
    });
}

#[test]
fn a_rekey_reaches_patches_and_copies() {
    at_every_write(async |failing| {
        let (store, states) = history(1).await;
        let former = || Ok(Rc::new(Named("old")) as Rc<dyn Encrypter>);
        let outcome = under("new", failing(store.clone())).rekey(former, request("")).await;
        let opens = under("old", store.clone()).load().await.is_ok();
        assert_whole(&under(if opens { "old" } else { "new" }, store.clone()), &states).await;

        under("new", store.clone()).rekey(former, request("")).await.unwrap();
        assert_sound(&under("new", store.clone())).await;
        let is_old = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(r#""key":"old""#);
        assert!(!store.objects().values().any(is_old));
        outcome.is_ok()
    });
}

#[test]
fn a_shared_value_is_in_two_batches_so_that_the_loss_of_one_costs_no_other() {
    let large: Map =
        (0..2000).map(|n| (format!("key-{n}").into(), Value::from(n as i64))).collect();
    let inputs = Value::from(Map::from([("large".into(), large.into())]));
    for lost in 0..4 {
        block_on(async {
            let store = Rc::new(MemoryStore::new());
            let repository = under("old", store.clone());
            let session = lock(&repository).await;
            for key in 0..5 {
                let entry = Entry { inputs: inputs.clone(), ..entry(key) };
                record(&session, Record::Put(Arc::new(entry))).await.unwrap();
            }
            drop(session);
            let batches = store.objects().into_iter().filter(|it| it.0.starts_with("journal/"));
            let batches = Vec::from_iter(batches.skip(1));
            assert_eq!(batches.iter().filter(|it| it.1.len() > 10_000).count(), 2);

            let (key, bytes) = &batches[lost];
            store.compare_and_swap(key, bytes, b"damaged\n").await.unwrap();
            repository.restore(None, false, request("")).await.unwrap();
            let state = repository.load().await.unwrap().state;
            assert_eq!(state.entries().filter(|it| it.inputs == inputs).count(), 4);
        });
    }
}

#[test]
fn a_restore_with_the_other_key_of_an_unfinished_rekey_sets_no_file_aside() {
    at_every_write(async |failing| {
        let store = history(1).await.0;
        let former = || Ok(Rc::new(Named("old")) as Rc<dyn Encrypter>);
        let outcome = under("new", failing(store.clone())).rekey(former, request("")).await;
        let opens = under("old", store.clone()).load().await.is_ok();
        let wrong = under(if opens { "new" } else { "old" }, store.clone());
        wrong.restore(None, false, request("")).await.unwrap_err();
        assert!(store.objects().keys().all(|key| !key.starts_with("damaged/")));
        outcome.is_ok()
    });
}
