use std::rc::Rc;
use std::sync::Arc;

use futures::executor::block_on;
use gabion_lang::Digest;
use gabion_lang::value::{MAX_DEPTH, Map, Value};
use gabion_state::{
    Entry, ErrorKind, Identity, Noop, PayloadType, Record, Repository, StackId, StateRevision,
    Store, envelope,
};

use crate::memory::MemoryStore;
use crate::support::*;

fn map<const N: usize>(fields: [(&str, Value); N]) -> Map {
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// Records that use every part of the format.
fn varied_records() -> Vec<Record> {
    let secret = Value::from("hunter2").into_sensitive();
    let full = Entry {
        config: map([("region", "eu".into())]).into(),
        inputs: map([("content", secret.clone()), ("data", Value::bytes([1, 2]))]).into(),
        outputs: map([
            ("big", 9_007_199_254_740_993.into()),
            ("list", vec![Value::float(2.0).unwrap(), secret.clone()].into()),
        ])
        .into(),
        identity: Some(Identity("a.txt".into())),
        depends_on: "resource.id".parse::<gabion_state::Address>().unwrap().into(),
        protected: true,
        trigger_hash: Some(Digest([0xab; 32])),
        drifted: true,
        unfinished: true,
        place: [("account", "1"), ("region", "eu")].into_iter().collect(),
        outlived_moves: Arc::new(["resource.renamed".parse().unwrap()]),
        ..entry("a")
    };
    vec![
        Record::Put(Arc::new(full)),
        intend("b"),
        Record::Checkpoint { address: entry("b").address, outputs: map([("id", 1.into())]).into() },
        intend("abandoned"),
        Record::Abandon(entry("abandoned").address),
        put("removed"),
        Record::Remove(entry("removed").address),
        Record::SetOutputs(map([("password", secret), ("size", 7.into())])),
    ]
}

fn in_memory() -> (MemoryStore, Repository) {
    DRAWS.set(0);
    let store = MemoryStore::new();
    (store.clone(), repository(Rc::new(store), Rc::new(Noop)))
}

async fn commit(repository: &Repository, records: Vec<Record>) -> StateRevision {
    let session = lock(repository).await;
    session.append_together(records);
    session.commit(&factory()).await.unwrap().unwrap()
}

async fn payload(store: &MemoryStore, key: &str, payload_type: PayloadType) -> String {
    let bytes = envelope::open(&Noop, payload_type, &id("dev"), &store.objects()[key]).await;
    String::from_utf8(bytes.unwrap()).unwrap()
}

#[test]
fn journal_and_snapshot_give_back_every_value_exactly() {
    block_on(async {
        let (_, repository) = in_memory();
        let deep = (0..MAX_DEPTH).fold(Value::from(1), |inner, _| map([("a", inner)]).into());
        let session = lock(&repository).await;
        session.append_together(varied_records());
        record(&session, Record::Put(Arc::new(Entry { inputs: deep, ..entry("deep") })))
            .await
            .unwrap();
        let expected = session.state().clone();
        assert_eq!(repository.load().await.unwrap().state, expected);
        session.commit(&factory()).await.unwrap();
        assert_eq!(repository.load().await.unwrap().state, expected);
        assert!(repository.pull(None).await.unwrap().unwrap().contains("\"a\": 1"));
    });
}

#[test]
fn the_encoding_is_pinned() {
    block_on(async {
        let (store, repository) = in_memory();
        let session = lock(&repository).await;
        session.append_together(varied_records());
        session.durable().await.unwrap();
        let batch = payload(&store, "journal/000000000002", PayloadType::Journal).await;
        let revision = session.commit(&factory()).await.unwrap().unwrap().to_string();
        let snapshot = payload(&store, &format!("snapshots/{revision}"), PayloadType::State).await;
        let current = payload(&store, "current", PayloadType::Current).await;
        let plan = envelope::seal(&Noop, PayloadType::Plan, &id("dev"), b"plan").await.unwrap();

        assert_eq!(revision, Digest::of(&snapshot).to_string());
        assert_eq!(revision, "578a7e9835ff9fca36ba0959f1a89291c3d505a274685dec236ca6d555a9205b");
        let plan = String::from_utf8(plan).unwrap();
        insta::assert_snapshot!([batch, snapshot, current, plan].join("\n\n"));
    });
}

#[test]
fn pull_prints_plain_values_for_any_revision() {
    block_on(async {
        let (_, repository) = in_memory();
        assert_eq!(repository.pull(None).await, Ok(None));
        let first = commit(&repository, varied_records()).await;
        let pulled = repository.pull(None).await.unwrap().unwrap();
        insta::assert_snapshot!(pulled);

        record(&lock(&repository).await, put("later")).await.unwrap();
        assert_eq!(repository.pull(Some(first)).await.unwrap().unwrap(), pulled);
        let live = repository.load().await.unwrap().revision;
        let with_journal = repository.pull(live).await.unwrap().unwrap();
        assert!(with_journal.contains("later.txt"));
        assert!(with_journal.contains(&format!("\"parent\": \"{first}\"")));
        let unknown = repository.pull("0".repeat(64).parse().ok()).await;
        assert_eq!(unknown.unwrap_err().kind(), ErrorKind::NoSuchRevision);
    });
}

#[test]
fn a_newer_envelope_or_payload_asks_for_an_upgrade() {
    block_on(async {
        let payload = br#"{"format-version":3,"shape":"new"}"#;
        let sealed = envelope::seal(&Noop, PayloadType::Current, &id("dev"), payload).await;
        for current in [sealed.unwrap(), br#"{"envelope-version":3,"shape":"new"}"#.to_vec()] {
            let (store, repository) = in_memory();
            store.put_if_absent("current", &current).await.unwrap();
            let error = repository.load().await.unwrap_err();
            assert_eq!(error.code(), "gabion.state.unsupported-format");
            assert!(error.hint().unwrap().contains("upgrade"));
        }
    });
}

#[test]
fn state_refuses_another_stack_file() {
    block_on(async {
        let (store, repository) = in_memory();
        commit(&repository, vec![put("a")]).await;
        let platform = Rc::new(FakePlatform::default());
        let other =
            Repository::new(Rc::new(store), Rc::new(Noop), platform, id("dev"), "eu/dev.ub".into());
        assert_eq!(
            other.load().await.unwrap_err().to_string(),
            "the state in memory belongs to the stack file dev.ub, not to eu/dev.ub"
        );
    });
}

#[test]
fn names_are_single_path_segments() {
    assert!(StackId::new("my app", "dev.é").is_ok());
    for name in ["", ".", "..", "a/b", "a\\b", "a\n", &"a".repeat(256)] {
        assert!(StackId::new(name, "dev").is_err() && StackId::new("app", name).is_err());
    }
}
