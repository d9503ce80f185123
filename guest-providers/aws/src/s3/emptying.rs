//! Deleting everything in a bucket.

use gabion_sdk::Error;
use percent_encoding::percent_decode_str;

use super::{on_bucket, on_object};
use crate::client::Reply;
use crate::config::Config;
use crate::xml::{leaf, node, optional_leaf};

/// Deletes the first page of versions until there is none.
pub(super) fn empty(config: &Config, bucket: &str) -> Reply<()> {
    loop {
        let list = on_bucket(config, "ListObjectVersions", "GET", bucket).query("versions", "");
        let page = list.query("encoding-type", "url").xml()?;
        let versions = [page.all("Version"), page.all("DeleteMarker")].concat();
        if versions.is_empty() {
            return Ok(());
        }
        let mut batch = String::new();
        for version in versions {
            let (mut key, id) = (version.required("Key")?, version.text("VersionId"));
            if page.get("EncodingType").is_some() {
                key = percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned();
            }
            if key.chars().all(fits_xml) {
                batch += &node("Object", leaf("Key", key) + &optional_leaf("VersionId", &id));
            } else {
                let delete = on_object(config, "DeleteObject", "DELETE", bucket, &key);
                delete.query("versionId", id.as_deref()).send()?;
            }
        }
        if !batch.is_empty() {
            delete_batch(config, bucket, &batch)?;
        }
    }
}

fn fits_xml(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn delete_batch(config: &Config, bucket: &str, batch: &str) -> Reply<()> {
    let delete = on_bucket(config, "DeleteObjects", "POST", bucket).query("delete", "");
    // The status is 200 even if no object could be deleted.
    let answer = delete.xml_body("Delete", batch).xml()?;
    let Some(error) = answer.get("Error") else { return Ok(()) };
    let [key, code] = ["Key", "Code"].map(|part| error.text(part).unwrap_or_default());
    Err(Error::failed(format!("cannot delete {key} from {bucket}: {code}")).into())
}
