mod contract;
mod encryption;
mod kms;
mod local;
#[path = "../../../state/tests/state/memory.rs"]
#[allow(dead_code, reason = "other tests use the rest")]
mod memory;
#[path = "../../../state/tests/state/support.rs"]
#[allow(dead_code, reason = "the engine's tests use the rest")]
mod support;
#[cfg(target_os = "linux")]
mod syncs;

use std::path::Path;
use std::process::{Command, Stdio};
use std::rc::Rc;

use gabion_lang::value::json;
use gabion_state::{Backend, Encrypter, StateError, Store};
use gabion_store::{Context, open_encrypter, open_store};
use gabion_test_servers::VARIABLES;

const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
const OTHER_KEY: &str = "/wECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

/// Set in a test that runs itself again as a child process, to the directory to work in.
const CHILD_ROOT: &str = "GABION_TEST_CHILD_ROOT";

fn backend(name: &str, fields: &str) -> Backend {
    Backend { name: name.into(), fields: json::parse(fields).unwrap() }
}

fn local_store(root: &Path) -> Rc<dyn Store> {
    open_store(
        &backend("local", r#"{"path": "./state"}"#),
        &support::id("dev"),
        &context(root, false),
    )
    .unwrap()
}

/// No variable is set, and the configuration directory is the root.
fn context(root: &Path, may_create: bool) -> Context<'_> {
    Context { root, config_directory: Some(root), variable: &|_| None, may_create }
}

/// Only the dummy keys are set.
fn aws_context() -> Context<'static> {
    let variable = &|name: &str| VARIABLES.iter().find(|it| it.0 == name).map(|it| it.1.into());
    Context { variable, ..context(Path::new(""), false) }
}

fn env_key(key: &str) -> Result<Rc<dyn Encrypter>, StateError> {
    let variable = |name: &str| (name == "KEY").then(|| key.into());
    let context = Context { variable: &variable, ..context(Path::new(""), false) };
    Ok(open_encrypter(&backend("env-key", r#"{"env-var": "KEY"}"#), &context)?.encrypter)
}

fn spawn_child(test: &str, root: &Path) -> std::process::Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([test, "--exact", "--nocapture"]).env_clear().env(CHILD_ROOT, root);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}
