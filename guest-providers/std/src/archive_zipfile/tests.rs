use std::fs as disk;
use std::io::read_to_string;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use tempfile::TempDir;
use zip::{CompressionMethod, DateTime, ZipArchive};

use super::*;

struct Project(TempDir);

impl Project {
    fn with(files: &[&str]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|name| project.write(name, name, 0o640));
        project
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.0.path().display())
    }

    fn write(&self, name: &str, text: &str, mode: u32) {
        let path = self.0.path().join(name);
        disk::create_dir_all(path.parent().unwrap()).unwrap();
        disk::write(&path, text).unwrap();
        disk::set_permissions(path, disk::Permissions::from_mode(mode)).unwrap();
    }

    fn bare(&self) -> ArchiveZipfile {
        ArchiveZipfile { path: self.path("a.zip"), mode: 0o644, ..Default::default() }
    }

    fn of_directory(&self, excludes: &[&str]) -> ArchiveZipfile {
        let excludes = Some(excludes.iter().map(|pattern| pattern.to_string()).collect());
        ArchiveZipfile { source_dir: Some(self.path("src")), excludes, ..self.bare() }
    }

    fn of_file(&self, name: &str) -> ArchiveZipfile {
        ArchiveZipfile { source_file: Some(self.path(name)), ..self.bare() }
    }

    fn of_entries(&self, entries: impl Into<Vec<ZipEntry>>) -> ArchiveZipfile {
        ArchiveZipfile { entries: Some(entries.into()), ..self.bare() }
    }
}

fn text(name: &str) -> ZipEntry {
    ZipEntry { name: name.to_owned(), content: Some("text".to_owned()), ..Default::default() }
}

/// Writes the archive, and gives each member as `NAME MODE CONTENT`.
fn unpack(zip: &ArchiveZipfile) -> Vec<String> {
    _ = disk::remove_file(&zip.path);
    zip.validate(&()).unwrap();
    zip.create(&()).unwrap();
    let mut archive = ZipArchive::new(disk::File::open(&zip.path).unwrap()).unwrap();
    let describe = |index| {
        let member = archive.by_index(index).unwrap();
        assert_eq!(member.compression() == CompressionMethod::Deflated, !member.is_symlink());
        assert_eq!(member.last_modified(), DateTime::from_date_and_time(1980, 1, 1, 0, 0, 0).ok());
        let name = String::from_utf8(member.name_raw().to_vec()).unwrap();
        let mode = member.unix_mode().unwrap() & if member.is_symlink() { !0 } else { !0o100_000 };
        format!("{name} {mode:o} {}", read_to_string(member).unwrap())
    };
    let count = ZipArchive::new(disk::File::open(&zip.path).unwrap()).unwrap().len();
    (0..count).map(describe).collect()
}

#[track_caller]
fn assert_refused(zip: &ArchiveZipfile, expected: &str) {
    let error = zip.validate(&()).and_then(|()| zip.create(&())).unwrap_err();
    assert!(
        matches!(error, Error::Invalid { .. }) && error.to_string().contains(expected),
        "{error:?}"
    );
    assert!(!disk::exists(&zip.path).unwrap());
}

#[test]
fn a_directory_gives_its_files_sorted_by_whole_name() {
    let project = Project::with(&["src/b", "src/a/é", "src/a.txt", "src/.hidden"]);
    project.write("src/run", "", 0o755);
    disk::create_dir(project.path("src/empty")).unwrap();
    assert_eq!(
        unpack(&project.of_directory(&[])),
        [
            ".hidden 640 src/.hidden",
            "a.txt 640 src/a.txt",
            "a/é 640 src/a/é",
            "b 640 src/b",
            "run 755 "
        ]
    );
}

#[test]
fn a_single_file_goes_by_its_base_name_unless_renamed() {
    let project = Project::with(&["src/main"]);
    let zip = project.of_file("src/main");
    assert_eq!(unpack(&zip), ["main 640 src/main"]);
    let zip = ArchiveZipfile { entry_name: Some("./bin//a..b".to_owned()), ..zip };
    assert_eq!(unpack(&zip), ["bin/a..b 640 src/main"]);
}

#[test]
fn a_mode_is_the_entrys_then_the_shared_one_then_the_files_then_0644() {
    let project = Project::with(&["f"]);
    let file = ZipEntry { content: None, source_file: Some(project.path("f")), ..text("b") };
    let zip = project.of_entries([text("c"), file, ZipEntry { mode: Some(0o700), ..text("a") }]);
    assert_eq!(unpack(&zip), ["a 700 text", "b 640 f", "c 644 text"]);
    let zip = ArchiveZipfile { entry_mode: Some(0o400), ..zip };
    assert_eq!(unpack(&zip), ["a 700 text", "b 400 f", "c 400 text"]);
}

#[test]
fn the_archive_has_exactly_its_mode_and_reads_back_as_written() {
    let project = Project::with(&[]);
    let path = project.path("x/y/a.zip");
    let mut zip = ArchiveZipfile {
        path,
        permissions: Some("0666".into()),
        ..project.of_entries([text("a")])
    };
    assert_refused(&zip, "set `create-directory: true`");
    zip.create_directory = Some(true);
    let made = zip.create(&()).unwrap();
    assert_eq!(fs::mode(&zip.path), Ok(0o666));
    assert_eq!(made.size, disk::metadata(&zip.path).unwrap().len());
    assert_eq!(hex::encode(BASE64_STANDARD.decode(&made.base64_sha256).unwrap()), made.sha256);
    assert_eq!(zip.read(&(), Some(made.clone())).unwrap().unwrap().outputs, made);
    disk::write(&zip.path, "damaged").unwrap();
    assert_ne!(zip.read(&(), Some(made.clone())).unwrap().unwrap().outputs.sha256, made.sha256);
    for _ in 0..2 {
        zip.delete(&(), made.clone()).unwrap();
        assert!(zip.read(&(), None).unwrap().is_none());
    }
}

#[test]
fn any_edit_to_the_sources_makes_the_archive_stale() {
    let edits: [fn(&Project); 6] = [
        |project| symlink("a", project.path("src/link")).unwrap(),
        |project| project.write("src/a", "src/A", 0o640),
        |project| project.write("src/a", "src/a", 0o750),
        |project| project.write("src/d/new", "", 0o640),
        |project| disk::rename(project.path("src/a"), project.path("src/b")).unwrap(),
        |project| disk::remove_dir_all(project.path("src")).unwrap(),
    ];
    for edit in edits {
        let project = Project::with(&["src/a"]);
        let zip = project.of_directory(&["*.log"]);
        let made = zip.create(&()).unwrap();
        project.write("src/a", "src/a", 0o640);
        project.write("src/build.log", "", 0o640);
        assert_eq!(zip.is_stale(&made), Ok(false));
        assert_eq!(zip.create(&()).unwrap(), made);
        edit(&project);
        assert_eq!(zip.is_stale(&made), Ok(true));
    }
}

#[test]
fn the_archive_may_be_inside_its_sources_only_when_excluded() {
    let project = Project::with(&["src/a", "src/out/old"]);
    let path = project.path("src/out/a.zip");
    let inside = |excludes| ArchiveZipfile { path: path.clone(), ..project.of_directory(excludes) };
    assert_refused(&inside(&["*.zip"]), "add 'out/a.zip' to `excludes`");
    assert_eq!(unpack(&inside(&["out"])), ["a 640 src/a"]);
    disk::write(Target::new(&path).unwrap().temporary(), "left by a kill").unwrap();
    assert_eq!(unpack(&inside(&["**/*.zip"])), ["a 640 src/a", "out/old 640 src/out/old"]);
    assert_refused(&project.of_file("a.zip"), "is the archive itself");
}

#[test]
fn special_files_and_a_link_as_the_source_are_refused() {
    let project = Project::with(&["src/a"]);
    symlink("a", project.path("src/link")).unwrap();
    let _socket = UnixListener::bind(project.path("src/socket")).unwrap();
    assert_refused(&project.of_directory(&["link"]), "src/socket' is a device, a pipe or a socket");
    assert_refused(&project.of_file("src/link"), "is a symbolic link");
    assert_refused(&project.of_file("src"), "is a directory, not a file");
    assert_refused(&project.of_file("absent"), "does not exist");
    assert_refused(&project.of_directory(&["*"]), "holds no file that is not excluded");
    assert_eq!(unpack(&project.of_directory(&["link", "socket"])), ["a 640 src/a"]);
}

#[test]
fn unsafe_names_are_refused() {
    let project = Project::with(&["src/a\\b"]);
    for name in ["", ".", "/a", "../a", "a/../b", "a\\b", "a\0", "C:a", "./c:/a", "a/"] {
        assert_refused(&project.of_entries([text(name)]), "cannot name a member");
    }
    assert_refused(&project.of_directory(&[]), "source-dir: 'a\\b' cannot name a member");
    assert_refused(&project.of_entries([text("a"), text("./a")]), "is the name of two entries");
    assert_refused(&project.of_entries([text("a"), text("a/b")]), "'a' is a file and a directory");
}

#[test]
fn inputs_that_do_not_go_together_are_refused() {
    let project = Project::with(&["src/a"]);
    let (some, file) = (Some("a".to_owned()), || project.of_file("src/a"));
    for (zip, expected) in [
        (project.bare(), "set exactly one of"),
        (ArchiveZipfile { source_dir: some.clone(), ..file() }, "set exactly one of"),
        (ArchiveZipfile { excludes: Some(vec!["a".to_owned()]), ..file() }, "excludes: it goes"),
        (
            ArchiveZipfile { entry_name: some.clone(), ..project.of_directory(&[]) },
            "entry-name: it",
        ),
        (ArchiveZipfile { entry_mode: Some(644), ..file() }, "entry-mode: 644 is read as decimal"),
        (
            project.of_entries([ZipEntry { mode: Some(444), ..text("a") }]),
            "entries[0].mode: 444 is read",
        ),
        (project.of_entries([]), "the list is empty"),
        (project.of_entries([ZipEntry { content: None, ..text("a") }]), "'a' needs exactly one"),
        (
            project.of_entries([ZipEntry { source_file: some, ..text("a") }]),
            "'a' needs exactly one",
        ),
    ] {
        assert_refused(&zip, expected);
    }
}

#[test]
fn links_are_stored_as_links_and_never_followed() {
    let project = Project::with(&["src/a", "outside/secret"]);
    for (link, target) in [("dir", "../outside"), ("far", "/nowhere"), ("loop", "."), ("near", "a")]
    {
        symlink(target, project.path(&format!("src/{link}"))).unwrap();
    }
    let zip =
        ArchiveZipfile { entry_permissions: Some("0600".into()), ..project.of_directory(&[]) };
    assert_eq!(
        unpack(&zip),
        [
            "a 600 src/a",
            "dir 120777 ../outside",
            "far 120777 /nowhere",
            "loop 120777 .",
            "near 120777 a"
        ]
    );
    let made = zip.create(&()).unwrap();
    project.write("outside/secret", "changed", 0o640);
    assert_eq!(zip.is_stale(&made), Ok(false));
    disk::remove_file(project.path("src/near")).unwrap();
    symlink("b", project.path("src/near")).unwrap();
    assert_eq!(zip.is_stale(&made), Ok(true));
}

#[test]
fn a_create_leaves_another_file_alone_even_after_it_was_cut_off() {
    let project = Project::with(&["src/a"]);
    let mut zip = project.of_directory(&[]);
    let made = zip.create(&()).unwrap();
    let checkpoint = step::last_checkpoint::<Archive>();
    assert_eq!(zip.check_create(&()), Ok(()));

    project.write("src/a", "changed since the kill", 0o640);
    assert!(zip.check_create(&()).is_err());
    assert_eq!(zip.read(&(), checkpoint.clone()).unwrap().unwrap().outputs.sha256, made.sha256);

    disk::write(&zip.path, "theirs").unwrap();
    for recorded in [None, checkpoint] {
        assert!(zip.read(&(), recorded.clone()).unwrap().is_none());
        zip.delete(&(), recorded.unwrap_or_default()).unwrap();
    }
    assert!(zip.create(&()).unwrap_err().to_string().contains("`overwrite: true`"));
    assert_eq!(disk::read_to_string(&zip.path).unwrap(), "theirs");
    zip.overwrite = Some(true);
    assert_eq!(zip.create(&()).unwrap().size, disk::metadata(&zip.path).unwrap().len());
}
