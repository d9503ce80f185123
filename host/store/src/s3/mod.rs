//! One stack's objects under a prefix of an S3 bucket.

mod bucket;
mod client;
mod lease;
mod refusals;

use std::sync::Arc;

use async_trait::async_trait;
use gabion_state::{Holder, LockAttempt, StateError, Store};
use object_store::PutMode;

pub(crate) use self::bucket::Bucket;

pub(crate) struct S3Store(pub Arc<Bucket>);

#[async_trait(?Send)]
impl Store for S3Store {
    fn location(&self) -> String {
        self.0.location()
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError> {
        let key = key.to_owned();
        self.0.run(async move |bucket| Ok(bucket.get(&key).await?.map(|found| found.bytes))).await
    }

    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError> {
        let (key, bytes) = (key.to_owned(), bytes.to_vec());
        self.0
            .run(async move |bucket| Ok(bucket.put(&key, bytes, PutMode::Create).await?.is_some()))
            .await
    }

    /// The read also stands in for a check that MinIO leaves out: it lets `If-Match` make a missing key.
    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        let (key, expected, bytes) = (key.to_owned(), expected.to_vec(), bytes.to_vec());
        self.0
            .run(async move |bucket| {
                let Some(found) = bucket.get(&key).await?.filter(|it| it.bytes == expected) else {
                    return Ok(false);
                };
                Ok(bucket.put(&key, bytes, PutMode::Update(found.version)).await?.is_some())
            })
            .await
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        let directory = directory.to_owned();
        self.0.run(async move |bucket| bucket.list(&directory).await).await
    }

    async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        let keys = keys.to_vec();
        self.0.run(async move |bucket| bucket.delete(&keys).await).await
    }

    async fn try_lock(&self, holder: &Holder) -> Result<LockAttempt, StateError> {
        let holder = holder.clone();
        Ok(match self.0.run(|bucket| lease::take(bucket, holder)).await? {
            Ok(lease) => LockAttempt::Acquired(Box::new(lease)),
            Err(other) => LockAttempt::Held(other),
        })
    }

    async fn break_lock(&self) -> Result<(), StateError> {
        self.0.run(async |bucket| lease::end(&bucket).await).await
    }
}
