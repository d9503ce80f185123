//! The caller's store, or the one in memory, as the engine's.

use async_trait::async_trait;
use gabion_state::{ErrorKind, Holder, Lock, LockAttempt, StateError, Store};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;

use crate::bridge::Bridge;

#[derive(Clone)]
pub struct BridgedStore {
    pub bridge: Bridge,
    /// What messages call it.
    pub name: String,
    /// Whether the caller supplied it.
    pub is_own: bool,
    /// The link that leads to it, unless it is the stack's own.
    pub link: Option<String>,
}

struct BridgedLock(BridgedStore);

impl BridgedStore {
    /// The TypeScript has checked the type of the answer.
    async fn ask(&self, operation: &str, arguments: Vec<JsValue>) -> Result<JsValue, StateError> {
        self.bridge.ask(operation, arguments, self.link.as_deref()).await.map_err(|reason| {
            StateError::new(ErrorKind::Store, format!("the store's `{operation}` failed: {reason}"))
        })
    }
}

fn copy(bytes: &[u8]) -> JsValue {
    Uint8Array::from(bytes).into()
}

#[async_trait(?Send)]
impl Store for BridgedStore {
    fn location(&self) -> String {
        self.name.clone()
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError> {
        let found = self.ask("get", vec![key.into()]).await?;
        Ok((!found.is_undefined()).then(|| Uint8Array::new(&found).to_vec()))
    }

    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError> {
        Ok(self.ask("putIfAbsent", vec![key.into(), copy(bytes)]).await?.is_truthy())
    }

    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        Ok(self
            .ask("compareAndSwap", vec![key.into(), copy(expected), copy(bytes)])
            .await?
            .is_truthy())
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        let names = self.ask("list", vec![directory.into()]).await?;
        Ok(Array::from(&names).iter().filter_map(|name| name.as_string()).collect())
    }

    async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        self.ask("delete", keys.iter().map(JsValue::from).collect()).await.map(drop)
    }

    async fn try_lock(&self, _: &Holder) -> Result<LockAttempt, StateError> {
        Ok(if self.ask("lock", Vec::new()).await?.is_truthy() {
            LockAttempt::Acquired(Box::new(BridgedLock(self.clone())))
        } else {
            LockAttempt::Held(None)
        })
    }

    async fn break_lock(&self) -> Result<(), StateError> {
        Err(StateError::new(ErrorKind::Store, "this lock ends with its run, and cannot be broken"))
    }
}

#[async_trait(?Send)]
impl Lock for BridgedLock {
    /// The lock holds only within one program, and another may be using the caller's store.
    fn was_taken_over(&self) -> bool {
        self.0.is_own
    }

    /// It never expires.
    fn is_surely_held(&self) -> bool {
        true
    }

    async fn release(self: Box<Self>) {}
}

impl Drop for BridgedLock {
    fn drop(&mut self) {
        self.0.bridge.unlock();
    }
}
