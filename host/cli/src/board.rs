//! The live display at the foot of a terminal: a bar, and the steps that are running.

use std::io;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rustix::process::getpgrp;
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

const TEMPLATE: &str = "{spinner} [{bar:24}] {pos}/{len} steps{prefix}, {elapsed}{msg}";

pub(super) struct Board {
    bar: ProgressBar,
    /// What is to be written above it. It is drawn again after each write, so writes are gathered.
    pending: String,
    /// The terminal's settings, to be put back.
    settings: Option<Termios>,
}

impl Board {
    pub(super) fn new(steps: usize, ascii: bool) -> Self {
        let mut style =
            ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        style = style.progress_chars("=> ");
        if ascii {
            style = style.tick_chars(r"|/-\ ");
        }
        let bar = ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::stderr());
        Self { bar: bar.with_style(style), pending: String::new(), settings: hide_control_keys() }
    }

    pub(super) fn show(&self, ended: usize, failed: usize, running: &[String]) {
        self.bar.set_prefix(if failed == 0 { String::new() } else { format!(", {failed} failed") });
        self.bar.set_message(running.iter().map(|line| format!("\n  {line}")).collect::<String>());
        self.bar.set_position(ended as u64);
        self.bar.tick();
    }

    pub(super) fn write_above(&mut self, text: &str) {
        self.pending += text;
    }

    /// Hands the gathered text to `write` while the board is out of the way.
    pub(super) fn flush(&mut self, write: impl FnOnce(&str)) {
        if !self.pending.is_empty() {
            let text = std::mem::take(&mut self.pending);
            self.bar.suspend(|| write(&text));
        }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        if let Some(settings) = self.settings.as_ref().filter(|_| is_in_foreground()) {
            _ = termios::tcsetattr(io::stderr(), OptionalActions::Now, settings);
        }
    }
}

/// An echoed `^C` would move the cursor, and leave a stale line of the board behind.
fn hide_control_keys() -> Option<Termios> {
    let settings = termios::tcgetattr(io::stderr()).ok().filter(|_| is_in_foreground())?;
    let mut quiet = settings.clone();
    quiet.local_modes.remove(LocalModes::ECHOCTL);
    termios::tcsetattr(io::stderr(), OptionalActions::Now, &quiet).ok()?;
    Some(settings)
}

/// A background job that changes the terminal's settings is stopped.
fn is_in_foreground() -> bool {
    termios::tcgetpgrp(io::stderr()).is_ok_and(|group| group == getpgrp())
}
