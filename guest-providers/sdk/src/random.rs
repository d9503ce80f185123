//! Cryptographically secure randomness. Needs no grant.

use crate::Result;

/// Exactly `length` random bytes.
#[cfg(target_family = "wasm")]
pub fn bytes(length: usize) -> Result<Vec<u8>> {
    // Hosts limit the size of one request, and browsers to this.
    const CHUNK: usize = 65_536;
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() < length {
        let wanted = CHUNK.min(length - bytes.len());
        bytes.extend(wasip2::random::random::get_random_bytes(wanted as u64));
    }
    Ok(bytes)
}

/// Exactly `length` random bytes.
#[cfg(not(target_family = "wasm"))]
pub fn bytes(length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map_err(crate::Error::failed)?;
    Ok(bytes)
}
