//! Envelope encryption: KMS makes one data key for a command, and each file holds that key wrapped.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use async_lock::{Mutex, OnceCell};
use async_trait::async_trait;
use gabion_aws::{Connection, Refusal};
use gabion_engine::state::{Backend, DecryptError, Encrypter, ErrorKind, StateError};
use serde_json::{Value, json};

use crate::cipher::AesGcm;
use crate::keys;

/// What a key's label starts with. The rest is the wrapped key, in base64.
const LABEL: &str = "kms:";

pub(crate) struct Kms {
    backend: Backend,
    key_id: String,
    connection: Arc<Connection>,
    /// The label of the key that this command writes with.
    own: OnceCell<String>,
    /// By label.
    unwrapped: Mutex<HashMap<String, Rc<AesGcm>>>,
}

impl Kms {
    pub fn new(backend: Backend, key_id: String, connection: Connection) -> Self {
        Self {
            backend,
            key_id,
            connection: Arc::new(connection),
            own: OnceCell::new(),
            unwrapped: Mutex::default(),
        }
    }

    async fn call(&self, operation: &'static str, mut body: Value) -> Result<Value, Refusal> {
        body["KeyId"] = json!(self.key_id);
        // A key policy can require this, and no other program's data key passes for ours.
        body["EncryptionContext"] = json!({ "application": "gabion" });
        let connection = self.connection.clone();
        let work = async move {
            connection.call("kms", &format!("TrentService.{operation}"), &body).await
        };
        gabion_aws::spawn(work).join().await?
    }

    fn cipher(&self, label: &str, answer: &Value) -> Result<Rc<AesGcm>, StateError> {
        let key = keys::parse(
            answer["Plaintext"].as_str().unwrap_or_default().as_bytes(),
            "the answer of KMS",
        )?;
        Ok(Rc::new(AesGcm::new(self.backend.clone(), &key).labelled(label)))
    }

    async fn generate(&self) -> Result<String, StateError> {
        let answer = self.call("GenerateDataKey", json!({ "KeySpec": "AES_256" })).await;
        let answer = answer.map_err(|refusal| self.unavailable(&refusal))?;
        let wrapped = answer["CiphertextBlob"].as_str().filter(|it| !it.is_empty());
        let wrapped = wrapped
            .ok_or_else(|| self.unavailable(&"its answer has no wrapped key".to_owned().into()))?;
        let label = format!("{LABEL}{wrapped}");
        self.unwrapped.lock().await.insert(label.clone(), self.cipher(&label, &answer)?);
        Ok(label)
    }

    async fn unwrap(&self, label: &str) -> Result<Rc<AesGcm>, DecryptError> {
        let mut unwrapped = self.unwrapped.lock().await;
        if let Some(cipher) = unwrapped.get(label) {
            return Ok(cipher.clone());
        }
        let wrapped = label.strip_prefix(LABEL).ok_or(DecryptError::WrongKey)?;
        let answer = self.call("Decrypt", json!({ "CiphertextBlob": wrapped })).await;
        let answer = answer.map_err(|refusal| match refusal.code.as_deref() {
            Some("IncorrectKeyException" | "InvalidCiphertextException") => DecryptError::WrongKey,
            _ => DecryptError::Unavailable(self.unavailable(&refusal)),
        })?;
        if !self.may_be(answer["KeyId"].as_str().unwrap_or_default()) {
            return Err(DecryptError::WrongKey);
        }
        let cipher = self.cipher(label, &answer).map_err(DecryptError::Unavailable)?;
        Ok(unwrapped.entry(label.to_owned()).or_insert(cipher).clone())
    }

    /// AWS refuses to decrypt under another key than the one named, but its imitations need not.
    fn may_be(&self, arn: &str) -> bool {
        self.key_id.contains("alias/") || arn.rsplit('/').next() == self.key_id.rsplit('/').next()
    }

    fn unavailable(&self, refusal: &Refusal) -> StateError {
        let message = format!("cannot use the KMS key {}: {refusal}", self.key_id.escape_debug());
        StateError::new(ErrorKind::KeyUnavailable, message)
            .with_hint("check `key-id` and the region, and that these credentials have kms:GenerateDataKey and kms:Decrypt")
    }
}

#[async_trait(?Send)]
impl Encrypter for Kms {
    fn backend(&self) -> Backend {
        self.backend.clone()
    }

    async fn key_label(&self) -> Result<String, StateError> {
        self.own.get_or_try_init(|| self.generate()).await.cloned()
    }

    async fn encrypt(&self, header: &[u8], plaintext: &[u8]) -> Result<Vec<u8>, StateError> {
        let label = self.key_label().await?;
        let cipher = self.unwrapped.lock().await[&label].clone();
        cipher.encrypt(header, plaintext).await
    }

    async fn decrypt(
        &self,
        key_label: &str,
        header: &[u8],
        ciphertext: Vec<u8>,
    ) -> Result<Vec<u8>, DecryptError> {
        self.unwrap(key_label).await?.decrypt(key_label, header, ciphertext).await
    }
}
