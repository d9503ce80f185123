use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::rc::Rc;

use gabion_state::{ErrorKind, LockRequest, Noop, Repository};
use gabion_store::this_process;

use crate::support::*;
use crate::{CHILD_ROOT, local_store, spawn_child};

fn in_directory(root: &Path) -> Repository {
    repository(local_store(root), Rc::new(Noop))
}

/// Checks the mode of everything under `path`, and counts the files.
fn count_private_files(path: &Path) -> usize {
    let mode = path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
    let Ok(entries) = fs::read_dir(path) else { return 1 };
    entries.map(|entry| count_private_files(&entry.unwrap().path())).sum()
}

#[tokio::test]
async fn reading_creates_nothing_and_writing_creates_private_files() {
    let root = tempfile::tempdir().unwrap();
    let repository = in_directory(root.path());
    assert_eq!(repository.load().await.unwrap().revision, None);
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);

    let session = lock(&repository).await;
    session.append(put("a"));
    session.commit(&factory()).await.unwrap();
    // The lock, `current`, a claim, a batch and a snapshot.
    assert_eq!(count_private_files(&root.path().join("state")), 5);

    fs::write(root.path().join("state/app/dev/journal/.DS_Store"), "").unwrap();
    assert_eq!(keys(&repository).await, ["a"]);
}

#[tokio::test]
async fn a_killed_holder_leaves_its_records_and_no_lock_or_temporary_file() {
    if let Some(root) = std::env::var_os(CHILD_ROOT) {
        let holder = this_process(Some("deploy"), "apply");
        let repository = in_directory(Path::new(&root));
        let session = repository.lock(LockRequest { holder, ..request("") }).await.unwrap();
        record(&session, put("a")).await.unwrap();
        println!("\nlocked");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let root = tempfile::tempdir().unwrap();
    let test = "local::a_killed_holder_leaves_its_records_and_no_lock_or_temporary_file";
    let mut child = spawn_child(test, root.path());
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "locked"));
    let temporary = root.path().join("state/app/dev/.gabion-tmp-half");
    fs::write(&temporary, "{").unwrap();

    let repository = in_directory(root.path());
    let error = repository.lock(request("rival")).await.err().unwrap().to_string();
    assert!(error.contains("deploy@") && error.contains(&format!("process {} (", child.id())));
    assert!(temporary.exists());

    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(lock(&repository).await.state().entries().len(), 1);
    assert!(!temporary.exists());
}

#[tokio::test]
async fn a_child_process_does_not_keep_the_lock() {
    let root = tempfile::tempdir().unwrap();
    let repository = in_directory(root.path());
    let session = lock(&repository).await;
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    // Only Linux lists the descriptors of a process there.
    for descriptor in fs::read_dir(format!("/proc/{}/fd", child.id())).into_iter().flatten() {
        let target = fs::read_link(descriptor.unwrap().path()).unwrap_or_default();
        assert!(!target.ends_with("dev/lock"));
    }
    drop(session);
    assert!(repository.lock(request("next")).await.is_ok());
    child.wait().unwrap();
}

#[tokio::test]
async fn a_file_in_the_place_of_the_store_is_an_error_and_not_an_empty_state() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("state"), "").unwrap();
    let repository = in_directory(root.path());
    assert_eq!(repository.load().await.unwrap_err().kind(), ErrorKind::Store);
    assert_eq!(repository.lock(request("tester")).await.err().unwrap().kind(), ErrorKind::Store);
}

/// A run with so many batches that their files are made ahead.
async fn long_run(repository: &Repository) -> gabion_state::Session {
    let session = lock(repository).await;
    for key in 0..40 {
        record(&session, put(key)).await.unwrap();
    }
    session
}

fn blanks(root: &Path) -> usize {
    let batches = fs::read_dir(root.join("state/app/dev/journal")).unwrap();
    batches.filter(|it| it.as_ref().unwrap().metadata().unwrap().len() == 0).count()
}

#[tokio::test]
async fn files_that_are_made_ahead_are_no_batches_and_go_with_the_run() {
    let root = tempfile::tempdir().unwrap();
    let repository = in_directory(root.path());
    let session = long_run(&repository).await;
    assert!(blanks(root.path()) > 0);
    assert_eq!(keys(&in_directory(root.path())).await.len(), 40);
    assert_eq!(in_directory(root.path()).inventory().await.unwrap().faults, []);
    session.commit(&factory()).await.unwrap();
    assert_eq!(blanks(root.path()), 0);
}

#[tokio::test]
async fn a_successor_fences_out_a_run_whose_files_are_made_ahead() {
    let root = tempfile::tempdir().unwrap();
    let former = long_run(&in_directory(root.path())).await;
    local_store(root.path()).break_lock().await.unwrap();
    let repository = in_directory(root.path());
    let successor = lock(&repository).await;
    record(&successor, put("successor")).await.unwrap();

    assert_eq!(record(&former, put("late")).await.unwrap_err().kind(), ErrorKind::LockLost);
    former.release().await;
    record(&successor, put("last")).await.unwrap();
    successor.commit(&factory()).await.unwrap();
    assert_eq!(keys(&repository).await.len(), 42);
    assert_eq!(repository.inventory().await.unwrap().faults, []);
}
