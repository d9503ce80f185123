//! The provider's log, which the host keeps for each call. Needs no grant.

use std::fmt::Display;

/// The most that WASI takes in one blocking write.
const CHUNK: usize = 4096;

/// Adds one line to the log.
pub fn line(message: impl Display) {
    if !crate::IN_SANDBOX {
        return eprintln!("{message}");
    }
    let stderr = wasip2::cli::stderr::get_stderr();
    for chunk in format!("{message}\n").as_bytes().chunks(CHUNK) {
        // A log that is full or closed is no reason to fail the call.
        if stderr.blocking_write_and_flush(chunk).is_err() {
            break;
        }
    }
}
