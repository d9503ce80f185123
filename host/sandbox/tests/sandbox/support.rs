use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::executor::block_on;
use gabion_contract::grants::{Grant, Hidden};
use gabion_contract::{Access, Call, Failure, Json, Listener, Provider, Reply, Subject};
use gabion_sandbox::{Component, Sandbox, Settings, built_in};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Only ends a test that would otherwise hang.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A project with a source file, a key and a store, and beside it a directory `outside`.
pub struct Project {
    pub root: PathBuf,
    pub sandbox: Sandbox,
    _directory: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self::with_cache(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-cache"))
    }

    pub fn with_cache(cache: &Path) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        let variables = [("PATH", "/usr/bin:/bin"), ("LANG", "C"), ("TOKEN", "t"), ("KEY", "k")];
        let sandbox = Sandbox::new(Settings {
            root: root.clone(),
            cache_directory: Some(cache.to_owned()),
            asset_directory: Some("../lent".into()),
            hidden: Hidden {
                paths: vec!["keys/key".into(), ".gabion/state".into(), "later/state".into()],
                variables: vec!["KEY".into()],
                in_s3: Vec::new(),
            },
            environment: variables.map(|(name, value)| (name.into(), value.into())).into(),
        });
        let project = Self { root, sandbox: sandbox.unwrap(), _directory: directory };
        for file in
            ["factory.ub", "stacks/dev.ub", "keys/key", ".gabion/state/current", "../outside/file"]
        {
            project.write(file, "original");
        }
        project
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    pub fn link(&self, link: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.root.join(link)).unwrap();
    }

    pub fn compile(&self, bytes: &[u8]) -> Result<Component, String> {
        self.sandbox.compile(&"./test.wasm".parse().unwrap(), bytes)
    }

    pub fn std(&self, grant: Value) -> Rc<dyn Provider> {
        self.built_in("std", grant)
    }

    pub fn built_in(&self, name: &str, grant: Value) -> Rc<dyn Provider> {
        let library = format!("gabion:{name}").parse().unwrap();
        open(&self.sandbox.compile(&library, built_in(name).unwrap()).unwrap(), grant)
    }

    pub fn misbehaving(&self, grant: Value) -> Guest {
        let provider = open(&self.compile(&component("misbehaving")).unwrap(), grant);
        Guest { provider, heard: Rc::default() }
    }
}

pub fn open(component: &Component, grant: Value) -> Rc<dyn Provider> {
    let grant: Grant = serde_json::from_value(grant).unwrap();
    component.with_grant(grant, &["factory.ub".into(), "stacks/dev.ub".into()])
}

pub fn component(name: &str) -> Vec<u8> {
    let path = format!("{}/../../target/test-components/{name}.wasm", env!("CARGO_MANIFEST_DIR"));
    fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}; run `cargo xtask components`"))
}

/// The misbehaving provider.
pub struct Guest {
    pub provider: Rc<dyn Provider>,
    pub heard: Rc<Heard>,
}

impl Guest {
    pub fn apply(&self, inputs: Value) -> Reply<String> {
        block_on(self.attempt(Access::Full, PATIENCE, inputs))
    }

    pub fn plan(&self, inputs: Value) -> Reply<String> {
        block_on(self.attempt(Access::ReadOnly, PATIENCE, inputs))
    }

    /// Performs an operation that takes only a path.
    pub fn on(&self, operation: &str, path: &str) -> Reply<String> {
        self.apply(json!({ "operation": operation, "path": path, "text": "new", "amount": 0o600 }))
    }

    pub async fn attempt(&self, access: Access, limit: Duration, inputs: Value) -> Reply<String> {
        let call = Call { time_limit: Some(limit), listener: self.heard.clone(), ..call(access) };
        let outputs = self.provider.run_action(call, subject("attempt", inputs)).await?;
        Ok(serde_json::from_str::<Value>(&outputs).unwrap()["result"].as_str().unwrap().to_owned())
    }
}

#[derive(Default)]
pub struct Heard {
    pub log: RefCell<String>,
    pub checkpoints: RefCell<Vec<Json>>,
}

#[async_trait(?Send)]
impl Listener for Heard {
    fn log(&self, text: &str) {
        self.log.borrow_mut().push_str(text);
    }

    async fn checkpoint(&self, outputs: Json) -> Reply<()> {
        self.checkpoints.borrow_mut().push(outputs);
        Ok(())
    }
}

pub fn call(access: Access) -> Call {
    let listener = Rc::<Heard>::default();
    Call {
        access,
        time_limit: Some(PATIENCE),
        idempotency_token: "token".into(),
        listener,
        ..Call::pure()
    }
}

pub fn subject(kind: &str, inputs: Value) -> Subject {
    Subject { kind: kind.into(), config: "null".into(), inputs: inputs.to_string() }
}

/// The grant that a denial suggests, without the text around it.
#[track_caller]
pub fn remedy<T: std::fmt::Debug>(reply: Reply<T>) -> String {
    let Err(Failure::Denied { remedy: Some(grant), .. }) = &reply else { panic!("{reply:?}") };
    grant.lines().join(", ")
}

/// Asserts a denial that no grant would lift, and that gives `reason`.
#[track_caller]
pub fn assert_never(reply: Reply<String>, reason: &str) {
    let Err(Failure::Denied { message, remedy: None }) = &reply else { panic!("{reply:?}") };
    assert!(message.contains(reason), "{message}");
}

/// A command that runs one test of this binary in a process of its own, after the shell line `first`.
pub fn own_process(first: &str, test: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(format!("{first} && exec \"$0\" --exact {test} --nocapture"));
    command.arg(std::env::current_exe().unwrap()).env_clear();
    command
}
