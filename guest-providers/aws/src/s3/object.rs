//! `s3-object`.

use std::collections::BTreeMap;

use gabion_sdk::{Advice, Bytes, Error, Found, Prior, Resource, Result, Shape, fs};

use super::{GONE, all_tags, merged, put_tags};
use crate::client::{Absent, Failure};
use crate::config::Config;
use crate::rest::{self, Call};
use crate::tags::{self, Change, Tags};
use crate::wait;

const METADATA: &str = "x-amz-meta-";

/// An object in a bucket.
#[derive(Shape)]
#[gabion(exactly_one_of(body_content, body_path, body_base64))]
pub(crate) struct S3Object {
    #[gabion(replace, identity)]
    bucket: String,
    #[gabion(replace, identity)]
    key: String,
    /// The content as text.
    body_content: Option<String>,
    /// A file that holds the content. It needs a `read` grant.
    body_path: Option<String>,
    /// The content as bytes.
    body_base64: Option<Bytes>,
    #[gabion(default = "application/octet-stream")]
    content_type: String,
    cache_control: Option<String>,
    /// S3 keeps the keys in lower case.
    metadata: Option<BTreeMap<String, String>>,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    arn: String,
    #[gabion(stable)]
    key: String,
    etag: String,
    /// In a bucket with versioning.
    version_id: Option<String>,
    content_type: String,
    /// Of the content, in Base64. An object that was uploaded by other means may have none.
    checksum_sha256: Option<String>,
}

impl Resource for S3Object {
    type Config = Config;
    type Outputs = Outputs;

    fn validate(&self, _: &Config) -> Result<()> {
        if !(1..=1024).contains(&self.key.len()) {
            return Err(Error::invalid(Self::KEY, "must have 1 to 1024 bytes"));
        }
        // S3 gives other characters back in an encoding of its own.
        if self.metadata.iter().flatten().any(|(key, value)| !key.is_ascii() || !value.is_ascii()) {
            return Err(Error::invalid(Self::METADATA, "must be ASCII"));
        }
        Ok(())
    }

    fn normalize(self, _: &Config) -> Result<Self> {
        let metadata = self.metadata.into_iter().flatten();
        let metadata = metadata.map(|(key, value)| (key.to_lowercase(), value.trim().to_owned()));
        let metadata = tags::normal(Some(metadata.collect()));
        Ok(Self { metadata, tags: tags::normal(self.tags), ..self })
    }

    /// The content is not read back, so its checksum tells whether it differs.
    fn advise(&self, _: &Config, prior: &Prior<Self>) -> Result<Advice<Self>> {
        let live = prior.observed.as_ref().map_or(&prior.outputs, |found| &found.outputs);
        // A file that cannot be read yet may be written by the same apply.
        let same = self.body().is_ok_and(|body| live.checksum_sha256 == Some(rest::sha256(&body)));
        Ok(if same { Advice::new() } else { Advice::new().recompute(Outputs::CHECKSUM_SHA256) })
    }

    fn create(&self, config: &Config) -> Result<Outputs> {
        let put = self.upload(config, self.body()?, &self.tags.clone().unwrap_or_default());
        match put.header("if-none-match", "*").send() {
            Err(failure) if failure.is(&["PreconditionFailed"]) && !failure.is_after_fault() => {
                Err(Error::invalid(Self::KEY, format!("{} exists in {}", self.key, self.bucket)))
            }
            reply => reply.map_err(Failure::refused).and_then(|_| self.outputs(config)),
        }
    }

    fn read(&self, config: &Config, _: Option<Outputs>) -> Result<Option<Found<Self>>> {
        describe(config, &self.bucket, &self.key)
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        let call =
            |operation, method| on_object(config, operation, method, &self.bucket, &self.key);
        let body = self.body()?;
        let live = all_tags(call("GetObjectTagging", "GET"))?;
        let tags = merged(live.clone(), &Change::of(Self::TAGS, &self.tags, &prior));
        if self.outputs(config)?.checksum_sha256 != Some(rest::sha256(&body))
            || prior.changed(Self::CONTENT_TYPE)
            || prior.changed(Self::CACHE_CONTROL)
            || prior.changed(Self::METADATA)
        {
            self.upload(config, body, &tags::live(tags).unwrap_or_default()).send()?;
        } else if tags != live {
            put_tags(call("PutObjectTagging", "PUT"), &tags)?;
        }
        self.outputs(config)
    }

    fn delete(&self, config: &Config, _: Outputs) -> Result<()> {
        // With versioning, each delete would add a marker.
        if describe(config, &self.bucket, &self.key)?.is_some() {
            let delete = on_object(config, "DeleteObject", "DELETE", &self.bucket, &self.key);
            delete.send().absent_on(GONE).map_err(Failure::refused)?;
        }
        Ok(())
    }

    /// By `BUCKET/KEY`.
    fn lookup(config: &Config, id: &str) -> Result<Option<Found<Self>>> {
        match id.strip_prefix("s3://").unwrap_or(id).split_once('/') {
            Some((bucket, key)) if !key.is_empty() => describe(config, bucket, key),
            _ => Err(Error::failed(format!("an object is named as BUCKET/KEY, not as {id}"))),
        }
    }
}

impl S3Object {
    fn body(&self) -> Result<Vec<u8>> {
        Ok(match (&self.body_content, &self.body_base64, &self.body_path) {
            (Some(text), ..) => text.clone().into_bytes(),
            (_, Some(bytes), _) => bytes.0.clone(),
            (.., Some(path)) => fs::read(path)?,
            _ => return Err(Error::invalid(Self::BODY_CONTENT, "or another body is needed")),
        })
    }

    fn upload<'a>(&self, config: &'a Config, body: Vec<u8>, tags: &Tags) -> Call<'a> {
        let pair =
            |(key, value): (&String, &String)| rest::encoded(key) + "=" + &rest::encoded(value);
        let tagging = tags.iter().map(pair).collect::<Vec<_>>().join("&");
        let mut put = on_object(config, "PutObject", "PUT", &self.bucket, &self.key)
            .header("content-type", &*self.content_type)
            .header("cache-control", self.cache_control.as_deref())
            .header("x-amz-tagging", (!tags.is_empty()).then_some(&*tagging));
        for (key, value) in self.metadata.iter().flatten() {
            put = put.header(&format!("{METADATA}{}", key.to_lowercase()), value.trim());
        }
        put.checked_body(body)
    }

    fn outputs(&self, config: &Config) -> Result<Outputs> {
        Ok(wait::visible(&self.key, || describe(config, &self.bucket, &self.key))?.outputs)
    }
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

fn describe(config: &Config, bucket: &str, key: &str) -> Result<Option<Found<S3Object>>> {
    let call = |operation, method| on_object(config, operation, method, bucket, key);
    let head = call("HeadObject", "HEAD").header("x-amz-checksum-mode", "ENABLED");
    let Some(head) = head.send().absent_on(GONE)? else { return Ok(None) };
    let Some(tags) = all_tags(call("GetObjectTagging", "GET")).absent_on(GONE)? else {
        return Ok(None);
    };
    let header = |name| rest::header(&head, name);
    let metadata = head
        .headers
        .iter()
        .filter_map(|(name, value)| Some((name.strip_prefix(METADATA)?.to_owned(), value.clone())));
    let content_type = header("content-type").unwrap_or_default();
    let outputs = Outputs {
        arn: format!("arn:{}:s3:::{bucket}/{key}", config.partition()?.name),
        key: key.to_owned(),
        etag: header("etag").unwrap_or_default().trim_matches('"').to_owned(),
        version_id: header("x-amz-version-id").filter(|id| id != "null"),
        content_type: content_type.clone(),
        checksum_sha256: header("x-amz-checksum-sha256"),
    };
    let found = Found::new(outputs)
        .with_input(S3Object::BUCKET, bucket.to_owned())
        .with_input(S3Object::KEY, key.to_owned())
        .with_input(S3Object::CONTENT_TYPE, content_type)
        .with_input(S3Object::CACHE_CONTROL, header("cache-control"))
        .with_input(S3Object::METADATA, tags::normal(Some(metadata.collect())))
        .with_input(S3Object::TAGS, tags::live(tags));
    Ok(Some(found))
}
