//! The kernel fails each kind of sync in turn. A write must then fail, at the point that the sync guards.

use std::fs;
use std::path::Path;

use gabion_state::Store;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::local_store;

const OF_DATA: i64 = libc::SYS_fdatasync;
const OF_A_DIRECTORY: i64 = libc::SYS_fsync;

/// Whether `write` succeeds, on threads for which `call` fails.
fn succeeds_without(
    call: i64,
    root: &Path,
    write: impl AsyncFn(&dyn Store) -> bool + Send,
) -> bool {
    let failing = move || {
        let failure = SeccompAction::Errno(libc::EIO as u32);
        let machine = std::env::consts::ARCH.try_into().unwrap();
        let filter =
            SeccompFilter::new([(call, vec![])].into(), SeccompAction::Allow, failure, machine);
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(write(&*local_store(root)))
    };
    std::thread::scope(|scope| scope.spawn(failing).join().unwrap())
}

async fn create(store: &dyn Store) -> bool {
    store.put_if_absent("new", b"new").await.is_ok()
}

async fn replace(store: &dyn Store) -> bool {
    store.compare_and_swap("old", b"old", b"new").await.is_ok()
}

/// What the two keys hold after both writes have failed for want of `call`.
fn left_without(call: i64) -> [Option<String>; 2] {
    let root = tempfile::tempdir().unwrap();
    let directory = root.path().join("state/app/dev");
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("old"), "old").unwrap();
    assert!(!succeeds_without(call, root.path(), create));
    assert!(!succeeds_without(call, root.path(), replace));
    ["new", "old"].map(|key| fs::read_to_string(directory.join(key)).ok())
}

#[test]
fn data_is_synced_before_it_gets_its_name() {
    assert_eq!(left_without(OF_DATA), [None, Some("old".into())]);
}

#[test]
fn a_name_is_synced_once_it_is_given() {
    assert_eq!(left_without(OF_A_DIRECTORY), [Some("new".into()), Some("new".into())]);
}

#[test]
fn a_new_directory_is_synced_before_anything_is_put_in_it() {
    let root = tempfile::tempdir().unwrap();
    assert!(!succeeds_without(OF_A_DIRECTORY, root.path(), create));
    assert_eq!(fs::read_dir(root.path().join("state")).unwrap().count(), 0);
}
