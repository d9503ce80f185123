//! A bucket's tags.

use gabion_sdk::{Error, Result};

use super::settings::BUSY;
use super::{GONE, all_tags, merged, on_bucket, put_tags, tag_nodes};
use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::rest::Call;
use crate::tags::{Change, Tags};
use crate::wait;
use crate::xml::node;

const CONTROL_NAMESPACE: &str = "http://awss3control.amazonaws.com/doc/2018-08-20/";

pub(super) fn read(config: &Config, bucket: &str) -> Reply<Tags> {
    all_tags(on_bucket(config, "GetBucketTagging", "GET", bucket))
}

pub(super) fn apply(config: &Config, bucket: &str, change: &Change) -> Result<()> {
    let holds = |live: &Tags| merged(live.clone(), change) == *live;
    if change.is_empty() || holds(&wait::retrying_on(GONE, || read(config, bucket))?) {
        return Ok(());
    }
    // Only S3 Control changes single tags, and only it serves a bucket with attribute-based access
    // control. But it needs rights of its own, and other servers lack it.
    let singly =
        config.server("s3")?.account.map(|account| write_singly(config, &account, bucket, change));
    if !matches!(singly, Some(Ok(()))) {
        let whole = wait::retrying_on(BUSY, || write_whole(config, bucket, change));
        whole.map_err(|failure| match singly {
            Some(Err(first)) => Error::failed(format!("{}; and {first}", Error::from(failure))),
            _ => failure.into(),
        })?;
    }
    wait::visible(&format!("the new tags of {bucket}"), || {
        Ok(read(config, bucket).absent_on(GONE)?.filter(holds).map(drop))
    })
}

fn write_singly(config: &Config, account: &str, bucket: &str, change: &Change) -> Result<()> {
    let arn = format!("arn:{}:s3:::{bucket}", config.partition()?.name);
    let call = |operation, method| {
        Call::new(config, "s3", operation, method, ["v20180820", "tags", &arn])
            .header("x-amz-account-id", account)
    };
    change.send(
        |keys| call("UntagResource", "DELETE").tag_keys(keys).send_once(),
        |tags| {
            let (tag, tags) = (call("TagResource", "POST"), node("Tags", tag_nodes(tags)));
            tag.plain_xml_body(CONTROL_NAMESPACE, "TagResourceRequest", &tags).send_once()
        },
    )
}

fn write_whole(config: &Config, bucket: &str, change: &Change) -> Reply<()> {
    let wanted = merged(read(config, bucket)?, change);
    if wanted.is_empty() {
        let delete = on_bucket(config, "DeleteBucketTagging", "DELETE", bucket);
        return delete.query("tagging", "").send().map(drop);
    }
    put_tags(on_bucket(config, "PutBucketTagging", "PUT", bucket), &wanted)
}
