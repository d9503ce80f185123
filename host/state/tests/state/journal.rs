use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::executor::block_on;
use futures::stream::{FuturesUnordered, StreamExt};
use futures::{join, poll};
use gabion_state::{ErrorKind, LockRequest, Noop, Repository};

use crate::memory::MemoryStore;
use crate::support::*;

fn watched(fate: impl Fn(usize) -> Fate + 'static) -> (Rc<Unreliable>, Repository) {
    let store = Unreliable::new(Rc::new(MemoryStore::new()), fate);
    (store.clone(), repository(store, Rc::new(Noop)))
}

fn batches(store: &Unreliable) -> usize {
    let writes = store.writes.borrow();
    writes.iter().filter(|(key, size)| key.starts_with("journal/") && *size > 0).count()
}

/// Creates entries as apply does, and gives the number of batches and of bytes written.
fn create_many(count: usize, parallelism: usize) -> (usize, usize) {
    block_on(async {
        let (store, repository) = watched(|_| Fate::Succeeds);
        let session = lock(&repository).await;
        let steps = futures::stream::iter(0..count).for_each_concurrent(parallelism, |key| {
            let session = &session;
            async move {
                record(session, intend(key)).await.unwrap();
                record(session, put(key)).await.unwrap();
            }
        });
        session.drive(steps).await;
        session.commit(&factory()).await.unwrap();
        assert_eq!(keys(&repository).await.len(), count);
        let bytes = store.writes.borrow().iter().map(|(_, size)| size).sum();
        (batches(&store), bytes)
    })
}

#[test]
fn steps_that_are_ready_together_share_a_batch() {
    // The claim, then one batch of intents and one of results for each hundred.
    assert_eq!(create_many(300, 100).0, 1 + 2 * 3);
}

#[test]
fn bytes_written_are_linear_in_the_number_of_steps() {
    let (small, large) = (create_many(200, 10).1, create_many(2000, 10).1);
    assert!(large < small * 11, "{small} bytes, then {large}");
}

#[test]
fn waiters_without_a_driver_share_writes_too() {
    block_on(async {
        let (store, repository) = watched(|_| Fate::Succeeds);
        let session = lock(&repository).await;
        (0..50).for_each(|key| session.append(put(key)));
        let waiters: FuturesUnordered<_> = (0..50).map(|_| session.durable()).collect();
        assert!(waiters.all(async |outcome| outcome.is_ok()).await);
        assert_eq!(batches(&store), 2);
    });
}

#[test]
fn the_driver_writes_what_nobody_waits_for() {
    block_on(async {
        let (_, repository) = watched(|_| Fate::Succeeds);
        let session = lock(&repository).await;
        let work = async {
            session.append(put("a"));
            idle(20).await;
            assert_eq!(keys(&repository).await, ["a"]);
            session.append(put("b"));
        };
        session.drive(work).await;
        assert_eq!(keys(&repository).await, ["a", "b"]);
    });
}

#[test]
fn a_wait_that_is_dropped_at_any_point_loses_nothing() {
    for polls in 0..10 {
        block_on(async {
            let (_, repository) = watched(|_| Fate::Succeeds);
            let session = lock(&repository).await;
            session.append(put("a"));
            {
                let mut wait = pin!(session.durable());
                for _ in 0..polls {
                    if poll!(&mut wait).is_ready() {
                        break;
                    }
                }
            }
            record(&session, put("b")).await.unwrap();
            assert_eq!(keys(&repository).await, ["a", "b"]);
        });
    }
}

#[test]
fn nothing_is_written_after_a_failure() {
    block_on(async {
        let (store, repository) = watched(|n| if n == 3 { Fate::Refused } else { Fate::Succeeds });
        let session = lock(&repository).await;
        let work = async {
            record(&session, put("a")).await.unwrap();
            let error = record(&session, put("b")).await.unwrap_err();
            assert_eq!(session.failure(), Some(error.clone()));
            assert_eq!(record(&session, put("c")).await, Err(error));
        };
        session.drive(work).await;
        assert_eq!(session.state().entries().len(), 3);
        assert_eq!(session.commit(&factory()).await.unwrap_err().kind(), ErrorKind::Store);
        assert_eq!(store.writes.borrow().len(), 4);
        assert_eq!(lock(&repository).await.state().entries().len(), 1);
    });
}

#[test]
fn a_write_that_failed_but_happened_is_state_for_the_next_run() {
    block_on(async {
        let (_, repository) =
            watched(|n| if n == 3 { Fate::Unacknowledged } else { Fate::Succeeds });
        let session = lock(&repository).await;
        record(&session, put("a")).await.unwrap();
        record(&session, put("b")).await.unwrap_err();
        session.release().await;
        assert_eq!(keys(&repository).await, ["a", "b"]);
    });
}

#[test]
fn a_write_that_collides_with_its_own_repeat_counts() {
    block_on(async {
        let (_, repository) = watched(|_| Fate::Repeated);
        let session = lock(&repository).await;
        record(&session, put("a")).await.unwrap();
        session.commit(&factory()).await.unwrap();
        assert_eq!(keys(&repository).await, ["a"]);
    });
}

#[test]
fn a_reader_beside_a_fold_sees_everything() {
    for (reader_delay, writer_delay) in (0..20).flat_map(|delay| [(delay, 0), (0, delay)]) {
        block_on(async {
            let (_, repository) = watched(|_| Fate::Succeeds);
            let session = lock(&repository).await;
            for key in 0..9 {
                record(&session, put(key)).await.unwrap();
            }
            let read = async {
                idle(reader_delay).await;
                keys(&repository).await.len()
            };
            let fold = async {
                idle(writer_delay).await;
                session.commit(&factory()).await.unwrap();
            };
            assert_eq!(join!(read, fold).0, 9);
        });
    }
}

#[test]
fn a_takeover_at_any_moment_keeps_exactly_what_the_former_holder_was_promised() {
    for delay in 0..60 {
        block_on(async {
            let store = MemoryStore::new();
            let repository = repository(Rc::new(store.clone()), Rc::new(Noop));
            let former = lock(&repository).await;
            let former_run = async {
                let mut promised = Vec::new();
                for key in 0..9 {
                    if record(&former, put(key)).await.is_ok() {
                        promised.push(key.to_string());
                    }
                }
                if let Err(error) = former.commit(&factory()).await {
                    assert_eq!(error.kind(), ErrorKind::LockLost);
                }
                promised
            };
            let successor_run = async {
                idle(delay).await;
                store.expire_lock();
                let successor = lock(&repository).await;
                successor.append(put("new"));
                successor.commit(&factory()).await.unwrap();
            };
            let (mut expected, ()) = join!(former_run, successor_run);
            expected.push("new".into());
            assert_eq!(keys(&repository).await, expected, "after {delay} turns");
        });
    }
}

#[test]
fn waiting_names_the_holder_once_and_ends_with_the_lock_or_the_timeout() {
    block_on(async {
        let (_, repository) = watched(|_| Fate::Succeeds);
        let first = lock(&repository).await;
        let notices = Rc::new(RefCell::new(Vec::new()));
        let log = notices.clone();
        let patient = LockRequest {
            timeout: Duration::from_secs(60),
            on_wait: Some(Rc::new(move |notice| log.borrow_mut().push(notice.to_owned()))),
            ..request("second")
        };
        let error = repository.lock(patient.clone()).await.err().unwrap();
        let notice = "the state in memory is locked by tester (apply, since 2026-08-10T12:00:00Z)";
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Locked, notice));
        assert_eq!(*notices.borrow(), [notice]);

        let finish = async {
            idle(10).await;
            first.append(put("a"));
            first.release().await;
        };
        let (second, ()) = join!(repository.lock(patient), finish);
        assert_eq!(second.unwrap().state().entries().len(), 1);
    });
}
