use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::support::{Project, component, own_process};

fn load(cache: &Path) {
    let minimal = Project::with_cache(cache).compile(&component("minimal")).unwrap();
    assert_eq!(minimal.description().name, "minimal");
}

fn only_entry(cache: &Path) -> PathBuf {
    let paths = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = paths.filter(|path| path.extension().is_none()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries[0].clone()
}

/// Each compilation renames a new file into place, so an unchanged inode shows that there was none.
fn inode(entry: &Path) -> u64 {
    entry.metadata().unwrap().ino()
}

#[test]
fn an_entry_is_private_and_used_only_while_it_is_whole() {
    let directory = tempfile::tempdir().unwrap();
    let cache = directory.path().join("cache");
    load(&cache);
    let entry = only_entry(&cache);
    let whole = fs::read(&entry).unwrap();
    assert_eq!(cache.metadata().unwrap().mode() & 0o777, 0o700);
    let mut altered = whole.clone();
    altered[whole.len() / 2] ^= 1;

    for (bytes, mode, is_used) in [
        (&whole[..], 0o600, true),
        (&whole[..], 0o666, false),
        (&whole[..10], 0o600, false),
        (&altered[..], 0o600, false),
    ] {
        fs::write(&entry, bytes).unwrap();
        fs::set_permissions(&entry, Permissions::from_mode(mode)).unwrap();
        let before = inode(&entry);
        load(&cache);
        assert_eq!(inode(&entry) == before, is_used);
        assert_eq!(entry.metadata().unwrap().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let file = tempfile::NamedTempFile::new().unwrap();
    load(&file.path().join("cache"));
}

#[test]
fn of_sixteen_cold_processes_one_compiles() {
    if let Some(cache) = std::env::var_os("SHARED_CACHE") {
        load(cache.as_ref());
        return eprintln!("{}", inode(&only_entry(cache.as_ref())));
    }
    let cache = tempfile::tempdir().unwrap();
    let mut command = own_process("true", "cache::of_sixteen_cold_processes_one_compiles");
    command.env("SHARED_CACHE", cache.path()).stdout(Stdio::null()).stderr(Stdio::piped());
    let children: Vec<_> = (0..16).map(|_| command.spawn().unwrap()).collect();
    let seen: HashSet<_> = children
        .into_iter()
        .map(|child| String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap())
        .collect();
    assert_eq!(seen, HashSet::from([format!("{}\n", inode(&only_entry(cache.path())))]));
}
