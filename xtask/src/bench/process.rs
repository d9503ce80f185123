//! Starts programs apart from the user's settings and credentials.

use std::path::Path;
use std::process::{Child, Command, Stdio};

/// With these, no client looks for real credentials or asks a server for updates.
const VARIABLES: [(&str, &str); 5] = [
    ("AWS_ACCESS_KEY_ID", "dummy"),
    ("AWS_SECRET_ACCESS_KEY", "dummy-secret-key"),
    ("AWS_REGION", REGION),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("CHECKPOINT_DISABLE", "1"),
];
pub(super) const REGION: &str = "us-east-1";

/// A command that starts in `home`, with an emptied environment.
pub(super) fn isolated(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(home).env_clear().env("HOME", home).envs(VARIABLES).stdin(Stdio::null());
    command
}

/// A child that is killed when it is dropped, so that a failure leaves nothing running.
pub(super) struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
