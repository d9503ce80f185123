//! S3's kinds, and the tags that they have in common.

mod bucket;
mod bucket_tags;
mod emptying;
mod inherited;
mod lifecycle;
mod object;
mod settings;
mod stored;

pub(crate) use bucket::S3Bucket;
pub(crate) use object::S3Object;
pub(crate) use stored::Stored;

use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::rest::Call;
use crate::tags::{self, Change, Tags};
use crate::xml::{leaf, node};

/// The answer to a HEAD has no body, and so no code. A denial is a 403.
const GONE: &[&str] = &["NoSuchBucket", "NoSuchKey", "HTTP 404"];

fn on_bucket<'a>(config: &'a Config, operation: &str, method: &str, bucket: &str) -> Call<'a> {
    Call::new(config, "s3", operation, method, [bucket])
}

fn on_object<'a>(
    config: &'a Config,
    operation: &str,
    method: &str,
    bucket: &str,
    key: &str,
) -> Call<'a> {
    Call::new(config, "s3", operation, method, [bucket].into_iter().chain(key.split('/')))
}

/// With those of AWS itself, which a new set must keep.
fn all_tags(get: Call) -> Reply<Tags> {
    let answer = get.query("tagging", "").xml().absent_on(&["NoSuchTagSet"])?.unwrap_or_default();
    Ok(tags::pairs(answer.all("TagSet/Tag")).collect())
}

/// S3 only replaces all tags at once, so those of others are sent again.
fn merged(mut live: Tags, change: &Change) -> Tags {
    live.retain(|key, _| !change.remove.contains(key));
    live.extend(change.set.clone());
    live
}

fn tag_nodes(tags: &Tags) -> String {
    tags.iter().map(|(key, value)| node("Tag", leaf("Key", key) + &leaf("Value", value))).collect()
}

fn put_tags(put: Call, tags: &Tags) -> Reply<()> {
    put.query("tagging", "").xml_body("Tagging", &node("TagSet", tag_nodes(tags))).send().map(drop)
}
