use std::fs as disk;
use std::os::unix::fs::PermissionsExt;

use gabion_sdk::Error;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::*;

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn file(name: &str) -> (TempDir, FsFile) {
    let root = TempDir::new().unwrap();
    let path = format!("{}/{name}", root.path().display());
    (root, FsFile { path, content: "abc".to_owned(), mode: 0o644, ..Default::default() })
}

fn names(root: &TempDir) -> Vec<String> {
    let entries = disk::read_dir(root).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn refusal<T>(result: Result<T>) -> String {
    match result.err() {
        Some(error @ Error::Invalid { .. }) => error.to_string(),
        other => panic!("expected invalid input, got {other:?}"),
    }
}

#[test]
fn a_file_reads_back_as_written_whatever_the_umask() {
    let (_root, mut file) = file("a");
    assert!(file.read(&(), None).unwrap().is_none());
    for mode in [0o755, 0o400, 0o644] {
        file.mode = mode;
        let made = file.create(&()).unwrap();
        assert_eq!(made, Summary { sha256: SHA256_OF_ABC.to_owned(), size: 3 });
        let found = file.read(&(), None).unwrap().unwrap();
        assert_eq!(found.outputs, made);
        assert_eq!(found.inputs.get(FsFile::MODE), Some(mode));
        assert_eq!(found.inputs.get(FsFile::CONTENT), Some("abc".to_owned()));
    }
}

#[test]
fn content_that_cannot_be_read_back_still_changes_the_digest() {
    let (_root, file) = file("a");
    for edit in [vec![0xff], vec![b'x'; READ_BACK_LIMIT as usize + 1]] {
        disk::write(&file.path, &edit).unwrap();
        let found = file.read(&(), Some(file.summary())).unwrap().unwrap();
        assert_eq!(found.inputs.get(FsFile::CONTENT), None);
        assert_eq!(found.outputs.sha256, hex::encode(Sha256::digest(&edit)));
        assert_eq!(found.outputs.size, edit.len() as u64);
    }
}

#[test]
fn what_a_kill_left_is_removed_even_beside_the_longest_name() {
    let name = "n".repeat(255);
    let (root, file) = file(&name);
    let leave_part = || disk::write(Target::new(&file.path).unwrap().temporary(), "a").unwrap();
    leave_part();
    file.create(&()).unwrap();
    assert_eq!(names(&root), [name]);
    for _ in 0..2 {
        leave_part();
        file.delete(&(), Summary::default()).unwrap();
        assert!(names(&root).is_empty());
    }
}

#[test]
fn parents_are_made_only_on_request_and_outlive_the_file() {
    let (root, mut file) = file("one/two/a");
    assert!(refusal(file.create(&())).ends_with("set `create-directory: true` to make it"));
    assert!(names(&root).is_empty());
    file.create_directory = Some(true);
    let made = file.create(&()).unwrap();
    file.delete(&(), made).unwrap();
    let parent = disk::metadata(root.path().join("one/two")).unwrap();
    assert_eq!(parent.permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_directory_at_the_path_is_named_and_left_alone() {
    let (_root, file) = file("a");
    disk::create_dir_all(format!("{}/empty", file.path)).unwrap();
    disk::create_dir_all(format!("{}/full", file.path)).unwrap();
    std::os::unix::fs::symlink("../empty", format!("{}/full/link", file.path)).unwrap();
    for message in [
        refusal(file.create(&())),
        refusal(file.read(&(), None)),
        refusal(file.delete(&(), Summary::default())),
    ] {
        assert!(message.contains("/a' is a directory, not a file"), "{message}");
    }
    assert_eq!(disk::read_dir(&file.path).unwrap().count(), 2);
}

#[test]
fn empty_directories_at_the_path_are_no_file_and_give_way_to_one() {
    let (_root, file) = file("a");
    disk::create_dir_all(format!("{}/b/c", file.path)).unwrap();
    assert!(file.read(&(), Some(file.summary())).unwrap().is_none());
    file.delete(&(), file.summary()).unwrap();
    file.check_create(&()).unwrap();
    file.create(&()).unwrap();
    assert_eq!(disk::read_to_string(&file.path).unwrap(), "abc");
}

#[test]
fn a_file_in_place_of_a_parent_is_named() {
    let (root, file) = file("one/a");
    disk::write(root.path().join("one"), "").unwrap();
    assert!(file.read(&(), None).unwrap().is_none());
    assert!(refusal(file.create(&())).contains("/one' is not a directory"));
}

#[test]
fn bad_paths_and_modes_are_refused() {
    for path in ["", "/", "a/", "a/.", "..", "a\0b", &"n".repeat(256)] {
        let file = FsFile { path: path.to_owned(), ..file("a").1 };
        assert!(refusal(file.validate(&())).starts_with("path: "));
    }
    for mode in [-1, 644, (1 << 32) + 0o644] {
        let file = FsFile { mode, ..file("a").1 };
        assert!(
            refusal(file.validate(&())).starts_with(&format!("mode: {mode} is read as decimal"))
        );
    }
}

#[test]
fn the_identity_is_the_path_from_the_root_and_needs_no_other_input() {
    assert_eq!(FsFile::identity(&(), &Partial::new()), Ok(None));
    let inside = format!("{}/out/a", std::env::current_dir().unwrap().display());
    for (path, identity) in [("./out//x/../a", "out/a"), (&inside, "out/a"), ("/a//b", "/a/b")] {
        let known = Partial::new().with(FsFile::PATH, path.to_owned());
        assert_eq!(FsFile::identity(&(), &known), Ok(Some(identity.to_owned())));
    }
}

#[test]
fn a_create_takes_over_only_a_file_with_its_own_content() {
    let (root, mut file) = file("a");
    for (theirs, is_link) in
        [("", false), ("ab", false), ("abd", false), ("abc", true), ("abc", false)]
    {
        disk::write(root.path().join("theirs"), theirs).unwrap();
        match is_link {
            true => std::os::unix::fs::symlink("theirs", &file.path).unwrap(),
            false => disk::rename(root.path().join("theirs"), &file.path).unwrap(),
        }
        let is_own = theirs == "abc" && !is_link;
        file.overwrite = None;
        assert_eq!(file.check_create(&()).is_ok(), is_own);
        if !is_own {
            assert!(file.read(&(), None).unwrap().is_none());
            assert!(refusal(file.create(&())).contains("`overwrite: true`"));
            file.delete(&(), Summary::default()).unwrap();
            assert_eq!(disk::read_to_string(&file.path).unwrap(), theirs);
            file.overwrite = Some(true);
        }
        let made = file.create(&()).unwrap();
        assert_eq!(disk::read_to_string(&file.path).unwrap(), "abc");
        file.delete(&(), made).unwrap();
    }
    assert!(names(&root).is_empty());
}

#[test]
fn a_digest_that_state_has_absorbed_is_still_repaired() {
    let (_root, file) = file("a");
    let advice = |content: &[u8]| {
        disk::write(&file.path, content).unwrap();
        let found = file.read(&(), Some(file.summary())).unwrap();
        let recorded = FsFile { path: file.path.clone(), ..self::file("a").1 };
        let prior = Prior::new(&(), &file, recorded, Fingerprint::of(content).into(), found);
        file.advise(&(), &prior.unwrap()).unwrap()
    };
    assert_eq!(advice(b"abc"), Advice::new());
    assert_eq!(advice(&[0xff]), Advice::new().recompute(Summary::SHA256));
}

#[test]
fn an_update_leaves_kept_content_and_kept_permissions_as_they_are() {
    let (_root, file) = file("a");
    let prior = |content: &[u8]| {
        disk::write(&file.path, content).unwrap();
        fs::set_mode(&file.path, 0o664).unwrap();
        let found = file.read(&(), Some(file.summary())).unwrap();
        let recorded = FsFile { path: file.path.clone(), ..self::file("a").1 };
        Prior::new(&(), &file, recorded, file.summary(), found).unwrap()
    };
    let live = || (disk::read(&file.path).unwrap(), fs::mode(&file.path).unwrap());

    let kept = prior(&[0xff]).keeping(FsFile::CONTENT);
    assert_eq!(file.advise(&(), &kept).unwrap(), Advice::new());
    assert_eq!(file.update(&(), kept).unwrap(), Fingerprint::of(&[0xff]).into());
    assert_eq!(live(), (vec![0xff], 0o644));

    file.update(&(), prior(b"edited").keeping(FsFile::MODE)).unwrap();
    assert_eq!(live(), (b"abc".to_vec(), 0o664));
}

#[test]
fn a_file_with_the_content_and_no_mark_is_anothers_unless_all_its_times_are_rounded() {
    let (root, file) = file("a");
    disk::write(&file.path, "abc").unwrap();
    let time = |nanoseconds| std::time::UNIX_EPOCH + std::time::Duration::new(1 << 30, nanoseconds);
    disk::File::open(&file.path).unwrap().set_modified(time(1)).unwrap();
    assert!(file.read(&(), None).unwrap().is_none());
    file.delete(&(), Summary::default()).unwrap();
    assert_eq!(names(&root), ["a"]);

    let mut found = fs::metadata(&file.path).unwrap().unwrap();
    for (modified, changed, keeps_none) in
        [(Some(0), Some(5_000), true), (None, None, true), (Some(0), Some(1), false)]
    {
        (found.modified, found.changed) = (modified.map(time), changed.map(time));
        assert_eq!(keeps_no_marks(&found), keeps_none);
    }
}

#[test]
fn an_empty_file_is_what_a_cut_off_create_left_only_if_it_has_the_mark() {
    let (_root, file) = file("a");
    file.create(&()).unwrap();
    let marked = disk::metadata(&file.path).unwrap().modified().unwrap();
    let emptied = disk::File::create(&file.path).unwrap();
    assert!(file.read(&(), None).unwrap().is_none());
    emptied.set_modified(marked).unwrap();
    assert_eq!(file.read(&(), None).unwrap().unwrap().outputs.size, 0);
    assert!(refusal(file.create(&())).contains("`overwrite: true`"));
}

#[test]
fn only_a_start_of_the_content_with_sectors_of_zeros_counts_as_torn() {
    let content = [b'x'; 1200];
    let zeroed = |range: std::ops::Range<usize>| {
        let mut found = content;
        found[range].fill(0);
        is_torn(&found, &content)
    };
    assert!(zeroed(0..1200) && zeroed(512..1024) && zeroed(1024..1200));
    assert!(!zeroed(0..100) && !zeroed(500..1024));
    assert!(is_torn(b"", &content) && is_torn(&content[..1024], &content));
    assert!(
        is_torn(&content[..100], &content)
            && !is_torn(b"xy", &content)
            && !is_torn(&[0; 1536], &content)
    );
}
