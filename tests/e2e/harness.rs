//! A world for each test: a project and a home of its own, and an emptied environment.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use regex::Regex;
use rustix::pty::{self, OpenptFlags};
use serde_json::Value;
use tempfile::TempDir;

pub const LOCAL_STATE: &str = "state: local { path: '.gabion/state' }";
pub const WRITE_OUT: &str = "write: ['out']";

pub struct World {
    _guard: TempDir,
    top: PathBuf,
    /// What commands run, if not `gabion` itself.
    pub program: Option<PathBuf>,
    pub variables: &'static [(&'static str, &'static str)],
}

impl World {
    pub fn empty() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let top = guard.path().canonicalize().unwrap();
        for directory in ["home", "project"] {
            fs::create_dir(top.join(directory)).unwrap();
        }
        Self { _guard: guard, top, program: None, variables: &[] }
    }

    /// A copy of `examples/hello`.
    pub fn hello() -> Self {
        let world = Self::empty();
        for name in ["factory.ub", "dev.ub"] {
            world.write(name, fs::read(repository().join("examples/hello").join(name)).unwrap());
        }
        world
    }

    /// A factory that imports `gabion:std` as `std`, and a stack that gives it `grant`.
    pub fn with(body: &str, grant: &str) -> Self {
        let world = Self::empty();
        world.write(
            "factory.ub",
            format!("factory: {{\nimports: {{ std: 'gabion:std' }}\n{body}\n}}\n"),
        );
        let grants = format!("grants: {{ 'gabion:std': {{ {grant} }} }}");
        world.write(
            "dev.ub",
            format!("stack: {{\n{grants}\n{LOCAL_STATE}\nencryption: key-file {{}}\n}}\n"),
        );
        world
    }

    /// Like all paths here, `path` starts at the project.
    pub fn path(&self, path: &str) -> PathBuf {
        self.top.join("project").join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replace(old, new));
    }

    /// Every file under `directory`, by its path from there.
    pub fn files(&self, directory: &str) -> BTreeMap<String, Vec<u8>> {
        let top = self.path(directory);
        let (mut files, mut pending) = (BTreeMap::new(), vec![top.clone()]);
        while let Some(directory) = pending.pop() {
            for path in fs::read_dir(directory).into_iter().flatten().map(|it| it.unwrap().path()) {
                if path.is_dir() {
                    pending.push(path);
                } else {
                    let name = path.strip_prefix(&top).unwrap().display().to_string();
                    files.insert(name, fs::read(&path).unwrap());
                }
            }
        }
        files
    }

    pub fn names(&self, directory: &str) -> Vec<String> {
        self.files(directory).into_keys().collect()
    }

    /// `arguments` is split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.command_with_cache(shared_cache());
        command.args(arguments.split_whitespace());
        command
    }

    fn command_with_cache(&self, cache: &Path) -> Command {
        let mut command = Command::new(self.program.clone().unwrap_or_else(program));
        command.current_dir(self.path("")).env_clear();
        command.env("HOME", self.top.join("home")).env("XDG_CACHE_HOME", cache);
        command.env("PATH", "/usr/bin:/bin").envs(self.variables.iter().copied());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.finish(self.start(arguments))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Run {
        self.run(arguments).exits(1)
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn execute(&self, command: &mut Command) -> Run {
        self.finish(command.spawn().unwrap())
    }

    pub fn finish(&self, child: Child) -> Run {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let text =
            |bytes| String::from_utf8(bytes).unwrap().replace(self.top.to_str().unwrap(), "[TMP]");
        Run { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// Waits for a running program to make a file.
    #[track_caller]
    pub fn await_file(&self, child: &mut Child, path: &str) {
        // The bound only turns a hang into a failure.
        let give_up = Instant::now() + Duration::from_secs(300);
        while !self.path(path).exists() {
            assert!(child.try_wait().unwrap().is_none(), "the program ended before it made {path}");
            assert!(Instant::now() < give_up, "{path} never appeared");
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// `GABION_PROGRAM` names another build, such as a release one for the long runs.
pub fn program() -> PathBuf {
    std::env::var_os("GABION_PROGRAM").unwrap_or_else(|| env!("CARGO_BIN_EXE_gabion").into()).into()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn component(name: &str) -> Vec<u8> {
    let path = repository().join(format!("target/test-components/{name}.wasm"));
    fs::read(&path)
        .unwrap_or_else(|error| panic!("{}: {error}; run `cargo xtask components`", path.display()))
}

/// Filled by one run before any test uses it, so that the tests do not all compile at once.
pub fn shared_cache() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("e2e-cache");
        let world = World::hello();
        world.execute(world.command_with_cache(&cache).arg("version")).exits(0);
        cache
    })
}

/// A finished run. It displays as a transcript, with all that varies between runs masked.
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{self}");
        self
    }

    /// Asserts that one of the streams holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} in\n{self}");
        self
    }

    /// Standard output, one document for each line.
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&normalise(&self.stdout))?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", normalise(&self.stderr))?;
        }
        Ok(())
    }
}

pub fn normalise(text: &str) -> String {
    static MASKS: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
        [
            (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[TIMESTAMP]"),
            (r"\[\d\d:\d\d:\d\d\]", "[TIME]"),
            (r"\b[0-9a-f]{64}\b", "[SHA256]"),
            (r"\b[0-9a-f]{12}\b", "[REVISION]"),
            (r"\b[0-9a-f]{8}\b", "[ID]"),
            (r"\b(\d+ms|\d+\.\ds|\d+m\d+s)\b", "[ELAPSED]"),
        ]
        .map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask))
    });
    MASKS
        .iter()
        .fold(text.to_owned(), |text, (pattern, mask)| pattern.replace_all(&text, *mask).into())
}

/// A new pseudo-terminal: the end that a person would have, and the one for a program.
pub fn pseudo_terminal() -> (File, File) {
    let controller =
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&controller).and_then(|()| pty::unlockpt(&controller)).unwrap();
    let name = pty::ptsname(&controller, Vec::new()).unwrap();
    let device = File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
    (controller.into(), device)
}
