use aes_gcm::aead::AeadInOut;
use aes_gcm::{Aes256Gcm, KeyInit};
use async_trait::async_trait;
use gabion_lang::Digest;
use gabion_state::{Backend, DecryptError, Encrypter, ErrorKind, StateError};

use crate::keys::{Key, fill_random};

const NONCE_BYTES: usize = 12;
const TAG_BYTES: usize = 16;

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
        let mut sealed = Vec::with_capacity(NONCE_BYTES + plaintext.len() + TAG_BYTES);
        sealed.extend_from_slice(&nonce);
        sealed.extend_from_slice(plaintext);
        let tag = self
            .cipher
            .encrypt_inout_detached(&nonce.into(), header, (&mut sealed[NONCE_BYTES..]).into())
            .map_err(|_| StateError::new(ErrorKind::Store, "the state is too large to encrypt"))?;
        sealed.extend_from_slice(&tag);
        Ok(sealed)
    }

    async fn decrypt(
        &self,
        key_label: &str,
        header: &[u8],
        mut ciphertext: Vec<u8>,
    ) -> Result<Vec<u8>, DecryptError> {
        if key_label != self.fingerprint {
            return Err(DecryptError::WrongKey);
        }
        let nonce = *ciphertext.first_chunk::<NONCE_BYTES>().ok_or(DecryptError::Altered)?;
        ciphertext.drain(..NONCE_BYTES);
        let opened = self.cipher.decrypt_in_place(&nonce.into(), header, &mut ciphertext);
        opened.map(|()| ciphertext).map_err(|_| DecryptError::Altered)
    }
}
