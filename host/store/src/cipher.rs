use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use async_trait::async_trait;
use gabion_lang::Digest;
use gabion_state::{Backend, DecryptError, Encrypter, ErrorKind, StateError};

use crate::keys::{Key, fill_random};

const NONCE_BYTES: usize = 12;

/// AES-256-GCM under a key that is at hand. A ciphertext is a random nonce, the data and the tag.
pub(crate) struct AesGcm {
    backend: Backend,
    cipher: Aes256Gcm,
    fingerprint: String,
}

impl AesGcm {
    pub fn new(backend: Backend, key: &Key) -> Self {
        let fingerprint =
            Digest::of_parts([b"gabion key fingerprint".as_slice(), &key[..]]).short();
        Self { backend, cipher: Aes256Gcm::new((&**key).into()), fingerprint }
    }

    /// For a key that is known by something else than its fingerprint.
    pub fn labelled(self, label: &str) -> Self {
        Self { fingerprint: label.to_owned(), ..self }
    }
}

#[async_trait(?Send)]
impl Encrypter for AesGcm {
    fn backend(&self) -> Backend {
        self.backend.clone()
    }

    async fn key_label(&self) -> Result<String, StateError> {
        Ok(self.fingerprint.clone())
    }

    async fn encrypt(&self, header: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, StateError> {
        let mut nonce = [0; NONCE_BYTES];
        fill_random(&mut nonce)?;
        let sealed = self
            .cipher
            .encrypt(&nonce.into(), Payload { msg: plaintext, aad: header })
            .map_err(|_| StateError::new(ErrorKind::Store, "the state is too large to encrypt"))?;
        Ok([&nonce[..], &sealed].concat())
    }

    async fn decrypt(
        &self,
        key_label: &str,
        header: &[u8],
        ciphertext: Vec<u8>,
    ) -> Result<Vec<u8>, DecryptError> {
        if key_label != self.fingerprint {
            return Err(DecryptError::WrongKey);
        }
        let (nonce, sealed) =
            ciphertext.split_first_chunk::<NONCE_BYTES>().ok_or(DecryptError::Altered)?;
        self.cipher
            .decrypt(nonce.into(), Payload { msg: sealed, aad: header })
            .map_err(|_| DecryptError::Altered)
    }
}
