//! Envelope encryption: KMS makes one data key for a command, and each file holds that key wrapped.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use async_lock::{Mutex, OnceCell};
use async_trait::async_trait;
use gabion_aws::{Connection, Refusal};
use gabion_state::{Backend, DecryptError, Encrypter, ErrorKind, StateError, envelope};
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
    has_used_former_key: Cell<bool>,
}

impl Kms {
    pub fn new(backend: Backend, key_id: String, connection: Connection) -> Self {
        Self {
            backend,
            key_id,
            connection: Arc::new(connection),
            own: OnceCell::new(),
            unwrapped: Mutex::default(),
            has_used_former_key: Cell::new(false),
        }
    }

    async fn call(&self, operation: &str, mut body: Value) -> Result<Value, Refusal> {
        // A key policy can require this, and no other program's data key passes for ours.
        body["EncryptionContext"] = json!({ "application": "gabion" });
        let connection = self.connection.clone();
        let target = format!("TrentService.{operation}");
        gabion_aws::spawn(async move { connection.call("kms", &target, &body).await }).await?
    }

    fn cipher(&self, label: &str, answer: &Value) -> Result<Rc<AesGcm>, StateError> {
        let key = keys::parse(
            answer["Plaintext"].as_str().unwrap_or_default().as_bytes(),
            "the answer of KMS",
        )?;
        Ok(Rc::new(AesGcm::new(self.backend.clone(), &key).labelled(label)))
    }

    async fn generate(&self) -> Result<String, StateError> {
        let body = json!({ "KeyId": self.key_id, "KeySpec": "AES_256" });
        let answer = self.call("GenerateDataKey", body).await;
        let answer = answer.map_err(|refusal| self.unavailable(&refusal))?;
        let wrapped = answer["CiphertextBlob"].as_str().filter(|it| !it.is_empty());
        let wrapped = wrapped
            .ok_or_else(|| self.unavailable(&"its answer has no wrapped key".to_owned().into()))?;
        let label = format!("{LABEL}{wrapped}");
        self.unwrapped.lock().await.insert(label.clone(), self.cipher(&label, &answer)?);
        Ok(label)
    }

    async fn unwrap(&self, label: &str, header: &[u8]) -> Result<Rc<AesGcm>, DecryptError> {
        let mut unwrapped = self.unwrapped.lock().await;
        if let Some(cipher) = unwrapped.get(label) {
            return Ok(cipher.clone());
        }
        let wrapped = label.strip_prefix(LABEL).ok_or(DecryptError::WrongKey)?;
        let body = json!({ "KeyId": self.key_id, "CiphertextBlob": wrapped });
        let answer = match self.call("Decrypt", body).await {
            Err(refusal) if self.may_have_moved(&refusal, header) => {
                self.unwrap_with_former_key(wrapped).await.and_then(|it| it.ok_or(refusal))
            }
            answer => answer,
        };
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

    /// Whether the file was sealed under this very alias, which KMS says is not its key now.
    fn may_have_moved(&self, refusal: &Refusal, header: &[u8]) -> bool {
        let sealed_by = envelope::encrypter_in(header);
        let sealed_with =
            sealed_by.as_ref().and_then(|it| it.fields.as_map()?.get("key-id")?.as_str());
        matches!(refusal.code.as_deref(), Some("IncorrectKeyException" | "AccessDeniedException"))
            && alias(&self.key_id).is_some_and(|own| sealed_with.and_then(alias) == Some(own))
    }

    /// KMS finds the key by itself. An alias can only have named a key of its own account, so one of
    /// another is not accepted: anyone could offer that, and seal a forged state under it.
    async fn unwrap_with_former_key(&self, wrapped: &str) -> Result<Option<Value>, Refusal> {
        let answer = self.call("Decrypt", json!({ "CiphertextBlob": wrapped })).await?;
        let own = match account(&self.key_id) {
            Some(account) => Some(account.to_owned()),
            None => {
                let connection = self.connection.clone();
                gabion_aws::spawn(async move { connection.account("kms").await }).await??
            }
        };
        if own.is_none() || answer["KeyId"].as_str().and_then(account) != own.as_deref() {
            return Ok(None);
        }
        self.has_used_former_key.set(true);
        Ok(Some(answer))
    }

    /// AWS refuses to decrypt under another key than the one named, but its imitations need not.
    fn may_be(&self, arn: &str) -> bool {
        alias(&self.key_id).is_some() || arn.rsplit('/').next() == self.key_id.rsplit('/').next()
    }

    fn unavailable(&self, refusal: &Refusal) -> StateError {
        let message = format!("cannot use the KMS key {}: {refusal}", self.key_id.escape_debug());
        StateError::new(ErrorKind::KeyUnavailable, message)
            .with_hint("check `key-id` and the region, and that these credentials have kms:GenerateDataKey and kms:Decrypt")
    }
}

fn alias(key_id: &str) -> Option<&str> {
    Some(key_id.split_once("alias/")?.1)
}

fn account(arn: &str) -> Option<&str> {
    arn.split(':').nth(4)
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
        self.unwrap(key_label, header).await?.decrypt(key_label, header, ciphertext).await
    }

    fn has_used_former_key(&self) -> bool {
        self.has_used_former_key.get()
    }
}
