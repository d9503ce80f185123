//! What an object has that `s3-object` cannot express. An upload replaces all of it, so it is sent again.

use std::collections::BTreeMap;

use gabion_sdk::aws::Response;
use gabion_sdk::{Error, Result};

use super::on_object;
use crate::client::Absent;
use crate::config::Config;
use crate::rest;
use crate::xml::Element;

const HEADERS: [&str; 5] = [
    "content-disposition",
    "content-encoding",
    "content-language",
    "expires",
    "x-amz-website-redirect-location",
];
const CIPHER: &str = "x-amz-server-side-encryption";
const KEY_HEADERS: [&str; 3] = [
    CIPHER,
    "x-amz-server-side-encryption-aws-kms-key-id",
    "x-amz-server-side-encryption-bucket-key-enabled",
];
const STORAGE_CLASS: &str = "x-amz-storage-class";
/// An object of these classes cannot be read until it is restored.
const ARCHIVES: [&str; 2] = ["GLACIER", "DEEP_ARCHIVE"];

pub(super) type Headers = BTreeMap<String, String>;

/// `head` is the answer to the object's HeadObject.
pub(super) fn headers(head: &Response, is_new_content: bool) -> Headers {
    let header = |name: &str| rest::header(head, name);
    let mut names = HEADERS.to_vec();
    // S3's own keys are what an object gets anyway, unless its bucket has come to ask for more.
    if header(CIPHER).is_some_and(|cipher| cipher.starts_with("aws:kms")) {
        names.extend(KEY_HEADERS);
    }
    // It was the old content that was put away.
    if !is_new_content || header(STORAGE_CLASS).is_some_and(|it| !ARCHIVES.contains(&&*it)) {
        names.push(STORAGE_CLASS);
    }
    names.into_iter().filter_map(|name| Some((name.to_owned(), header(name)?))).collect()
}

/// The headers that give a new upload the object's ACL. `is_own` says that Gabion wrote the object,
/// and so with no ACL: then the right to read one is not insisted on.
pub(super) fn grants(config: &Config, bucket: &str, key: &str, is_own: bool) -> Result<Headers> {
    let get = on_object(config, "GetObjectAcl", "GET", bucket, key).query("acl", "");
    let acl = match get.xml().absent_on(&["NotImplemented"]) {
        Err(failure) if failure.is_denial() && is_own => None,
        Err(failure) if failure.is_denial() => {
            let risk = "an upload would drop the object's ACL, which cannot be read";
            return Err(Error::failed(format!("{risk}: {}", Error::from(failure))));
        }
        reply => reply?,
    };
    let acl = acl.unwrap_or_default();
    let all = acl.all("AccessControlList/Grant");
    let is_owners = |grant: &&Element| {
        let grantee = grant.text("Grantee/ID");
        grant.get("Grantee/URI").is_none() && (grantee.is_none() || grantee == acl.text("Owner/ID"))
    };
    let mut headers = Headers::new();
    // A bucket that has ACLs disabled reports the owner's, and refuses to be sent it.
    if all.iter().all(is_owners) {
        return Ok(headers);
    }
    for grant in all {
        let named = |form, path| Some(format!("{form}=\"{}\"", grant.text(path)?));
        let Some(grantee) = named("uri", "Grantee/URI").or(named("id", "Grantee/ID")) else {
            continue;
        };
        let permission = grant.required("Permission")?.to_ascii_lowercase().replace('_', "-");
        // That one means nothing on an object.
        if permission != "write" {
            let list = headers.entry(format!("x-amz-grant-{permission}")).or_default();
            *list += &if list.is_empty() { grantee } else { format!(", {grantee}") };
        }
    }
    Ok(headers)
}
