use async_trait::async_trait;
use gabion_lang::value::Map;

use crate::{Backend, StateError};

/// Authenticated encryption under one key. The [envelope](crate::envelope) is built on it.
#[async_trait(?Send)]
pub trait Encrypter {
    /// How the stack file names this encrypter.
    fn backend(&self) -> Backend;

    /// What an envelope's header says of the key that `encrypt` uses: a fingerprint, or a wrapped data
    /// key. It is no secret, and stays the same for the life of the encrypter.
    async fn key_label(&self) -> Result<String, StateError>;

    /// Encrypts `plaintext`, and authenticates `header` with it.
    async fn encrypt(&self, header: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, StateError>;

    async fn decrypt(
        &self,
        key_label: &str,
        header: &[u8],
        ciphertext: Vec<u8>,
    ) -> Result<Vec<u8>, DecryptError>;

    /// Whether anything that `decrypt` has opened was under a key that this encrypter no longer writes
    /// with, as when an alias has moved. A rekey then has work to do, though the state opens.
    fn has_used_former_key(&self) -> bool {
        false
    }
}

#[derive(Debug, Clone)]
pub enum DecryptError {
    /// The label names a key that this encrypter does not have.
    WrongKey,
    /// The key is right, so the header or the ciphertext is not what was sealed.
    Altered,
    /// The key could not be had.
    Unavailable(StateError),
}

/// No encryption. The envelope's checksum still finds accidental damage.
#[derive(Debug, Clone, Copy, Default)]
pub struct Noop;

impl Noop {
    pub const NAME: &str = "noop";
}

#[async_trait(?Send)]
impl Encrypter for Noop {
    fn backend(&self) -> Backend {
        Backend::new(Self::NAME, Map::new())
    }

    async fn key_label(&self) -> Result<String, StateError> {
        Ok(String::new())
    }

    async fn encrypt(&self, _: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, StateError> {
        Ok(plaintext.to_vec())
    }

    async fn decrypt(&self, _: &str, _: &[u8], bytes: Vec<u8>) -> Result<Vec<u8>, DecryptError> {
        Ok(bytes)
    }
}
