//! Where a function's code comes from.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gabion_sdk::{Bytes, Result, Shape, fs};
use serde_json::{Value, json};

use crate::rest;

#[derive(Shape)]
#[gabion(exactly_one_of(zip_file_content, zip_file_path, s3_bucket, image_uri))]
#[gabion(required_together(s3_bucket, s3_key))]
pub(super) struct Code {
    /// The bytes of a zip archive.
    zip_file_content: Option<Bytes>,
    /// A zip archive. It needs a `read` grant.
    zip_file_path: Option<String>,
    s3_bucket: Option<String>,
    s3_key: Option<String>,
    /// Lambda copies the object once, so new content needs a new key or version.
    s3_object_version: Option<String>,
    /// An image in ECR.
    pub image_uri: Option<String>,
}

impl Code {
    pub fn to_json(&self) -> Result<Value> {
        Ok(json!({
            "ZipFile": self.archive()?.map(|bytes| BASE64_STANDARD.encode(bytes)),
            "S3Bucket": self.s3_bucket,
            "S3Key": self.s3_key,
            "S3ObjectVersion": self.s3_object_version,
            "ImageUri": self.image_uri,
        }))
    }

    /// Whether the archive is not the one with that checksum, or `None` if it is not at hand.
    pub fn differs_from(&self, sha256: &str) -> Result<Option<bool>> {
        Ok(self.archive()?.map(|bytes| rest::sha256(&bytes) != sha256))
    }

    fn archive(&self) -> Result<Option<Vec<u8>>> {
        match &self.zip_file_path {
            Some(path) => Ok(Some(fs::read(path)?)),
            None => Ok(self.zip_file_content.clone().map(|bytes| bytes.0)),
        }
    }
}
