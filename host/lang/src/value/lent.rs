//! The text of an asset's path.

/// Where providers find assets, on every machine.
pub const MOUNT: &str = "/.gabion/assets";

/// Splits a path under [`MOUNT`] into the digest and what follows its slash.
pub fn split_lent_path(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix(MOUNT)?.strip_prefix('/')?;
    let (digest, rest) = rest.split_once('/').unwrap_or((rest, ""));
    let is_digest = digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_digest.then_some((digest, rest))
}
