//! Where a function's code comes from.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gabion_sdk::{Bytes, Error, Footprint, Partial, Prior, Result, Shape, fs};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{LambdaFunction, Outputs};
use crate::config::Config;
use crate::s3::{S3Object, Stored};
use crate::validate::{self, require};
use crate::{json, rest};

/// In Base64 and with the settings, this fits the 64 MiB that the host takes in one request.
const LARGEST_UPLOAD: u64 = 47 << 20;

#[derive(Shape, Default)]
#[gabion(exactly_one_of(zip_file_content, zip_file_path, s3_bucket, image_uri))]
#[gabion(required_together(s3_bucket, s3_key))]
pub(super) struct Code {
    /// The bytes of a zip archive.
    zip_file_content: Option<Bytes>,
    /// A zip archive. It needs a `read` grant.
    #[gabion(reads)]
    zip_file_path: Option<String>,
    /// Unless a version is given, a plan looks at the object, which needs `s3` in the grant.
    s3_bucket: Option<String>,
    s3_key: Option<String>,
    /// By default, the function follows the object's latest content.
    s3_object_version: Option<String>,
    /// An image in ECR. Lambda resolves a tag once, so a new image needs a new tag or a digest.
    pub image_uri: Option<String>,
}

impl Code {
    pub fn validate(&self) -> Result<()> {
        let is_placed = self.s3_object_version.is_none() || self.s3_bucket.is_some();
        require(is_placed, "code.s3-object-version", "is only for code in S3")?;
        if let (Some(bucket), Some(key)) = (&self.s3_bucket, &self.s3_key) {
            validate::word("code.s3-bucket", bucket, 3..=63, ".-_")?;
            validate::length("code.s3-key", key, 1..=1024)?;
        }
        self.zip_file_content.iter().try_for_each(|bytes| check_size(bytes.0.len() as u64))
    }

    pub fn validate_file(&self) -> Result<()> {
        self.zip_file_path
            .iter()
            .try_for_each(|path| check_size(validate::file("code.zip-file-path", path)?))
    }

    pub fn image(uri: String) -> Self {
        Self { image_uri: Some(uri), ..Self::default() }
    }

    pub fn is_in_s3(&self) -> bool {
        self.s3_bucket.is_some()
    }

    /// The body of a request: this code's members, in the member `within` if one is named, and those of
    /// `rest`. It is put together by hand, since copies of a large archive would not fit in memory.
    pub fn body(&self, within: Option<&str>, mut rest: Value) -> Result<Vec<u8>> {
        let from_file = self.zip_file_path.as_deref().map(read_archive).transpose()?;
        let Some(archive) = from_file.as_ref().or(self.zip_file_content.as_ref().map(|it| &it.0))
        else {
            let code = if let Some(name) = within { &mut rest[name] } else { &mut rest };
            code["S3Bucket"] = json!(self.s3_bucket);
            code["S3Key"] = json!(self.s3_key);
            code["S3ObjectVersion"] = json!(self.s3_object_version);
            code["ImageUri"] = json!(self.image_uri);
            return Ok(json::encode(rest));
        };
        let rest = json::encode(rest);
        let (open, close) = within.map_or((String::new(), ""), |it| (format!(r#""{it}":{{"#), "}"));
        let mut body = String::with_capacity(archive.len().div_ceil(3) * 4 + rest.len() + 64);
        body += &format!(r#"{{{open}"ZipFile":""#);
        BASE64_STANDARD.encode_string(archive, &mut body);
        body += &format!("\"{close}{}", if rest == b"{}" { "" } else { "," });
        let mut body = body.into_bytes();
        body.extend(rest.iter().skip(1));
        Ok(body)
    }

    pub fn footprint(&self, config: &Config) -> Result<Footprint> {
        let Some((bucket, key)) = self.followed() else { return Ok(Footprint::new()) };
        let named =
            Partial::new().with(S3Object::BUCKET, bucket.into()).with(S3Object::KEY, key.into());
        Footprint::new().copies(config, &named)
    }

    /// The bucket and the key, unless a version is named.
    fn followed(&self) -> Option<(&str, &str)> {
        self.s3_bucket
            .as_deref()
            .zip(self.s3_key.as_deref())
            .filter(|_| self.s3_object_version.is_none())
    }

    /// The object in S3 that the function follows, if there is one and it can be seen. It need not be
    /// there any more, since Lambda has a copy.
    pub fn source<'a>(&'a self, config: &'a Config) -> Result<Option<Stored<'a>>> {
        let Some((bucket, key)) = self.followed() else { return Ok(None) };
        match Stored::find(config, bucket, key) {
            Err(failure) if failure.is_denial() => Ok(None),
            found => Ok(found?),
        }
    }

    /// Code is not read back, so its checksum tells whether the archive or the function changed.
    pub fn differs(&self, config: &Config, prior: &Prior<LambdaFunction>) -> Result<bool> {
        let Outputs { code_sha256, displaced_sha256, source_etag, .. } = &prior.outputs;
        let live = prior.observed.as_ref().map_or(code_sha256, |found| &found.outputs.code_sha256);
        let deployed = displaced_sha256.as_ref().unwrap_or(code_sha256);
        let own = match (&self.zip_file_path, &self.zip_file_content, self.source(config)?) {
            (Some(path), ..) => {
                let mut hasher = Sha256::new();
                // A file that cannot be read yet may be written by the same apply.
                if fs::read_chunks(path, |chunk| hasher.update(chunk)).is_err() {
                    return Ok(true);
                }
                Some(BASE64_STANDARD.encode(hasher.finalize()))
            }
            (_, Some(bytes), _) => Some(rest::sha256(&bytes.0)),
            (.., Some(source)) if *source_etag != Some(source.etag()) => source.sha256()?,
            _ => None,
        };
        Ok(own.as_ref().unwrap_or(deployed) != live)
    }
}

fn read_archive(path: &str) -> Result<Vec<u8>> {
    let size = fs::metadata(path)?.map_or(0, |metadata| metadata.size);
    check_size(size)?;
    let mut archive = Vec::with_capacity(size as usize);
    fs::read_chunks(path, |chunk| archive.extend_from_slice(chunk))?;
    Ok(archive)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes <= LARGEST_UPLOAD {
        return Ok(());
    }
    let limit = LARGEST_UPLOAD >> 20;
    Err(Error::invalid("code", format!("an archive of over {limit} MiB must come from S3")))
}
