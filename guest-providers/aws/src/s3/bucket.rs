//! `s3-bucket`.

use gabion_sdk::{Error, Found, Page, Prior, Resource, Result, Shape, step};

use super::settings::{
    self, Encryption, Lifecycle, PublicAccessBlock, Versioning, VersioningStatus,
};
use super::{GONE, all_tags, merged, on_bucket, put_tags, tag_nodes};
use crate::client::{Absent, Failure, Reply, unchanged};
use crate::config::Config;
use crate::rest::{self, Call, leaf, node, optional_leaf};
use crate::tags::{self, Change, Tags};
use crate::wait;
use crate::xml::Element;

/// A bucket of objects.
#[derive(Shape)]
pub(crate) struct S3Bucket {
    /// The name, which no other account can have.
    #[gabion(replace, identity)]
    bucket: String,
    /// Whether objects can be locked against deletion. It keeps versioning enabled.
    #[gabion(replace, default)]
    object_lock_enabled: bool,
    versioning: Option<Versioning>,
    /// By default, all public access is blocked.
    public_access_block: Option<PublicAccessBlock>,
    /// By default, with keys that S3 keeps.
    encryption: Option<Encryption>,
    /// When objects expire.
    lifecycle: Option<Lifecycle>,
    /// Whether deleting the bucket deletes every object in it.
    #[gabion(default)]
    empty_on_destroy: bool,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    arn: String,
    #[gabion(stable)]
    bucket_region: String,
    #[gabion(stable)]
    bucket_domain_name: String,
    #[gabion(stable)]
    bucket_regional_domain_name: String,
}

impl Resource for S3Bucket {
    type Config = Config;
    type Outputs = Outputs;

    fn validate(&self, _: &Config) -> Result<()> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || ".-".contains(c);
        if !(3..=63).contains(&self.bucket.len()) || !self.bucket.chars().all(allowed) {
            let rule = "must be 3 to 63 lower-case letters, digits, dots and hyphens";
            return Err(Error::invalid(Self::BUCKET, rule));
        }
        if self.object_lock_enabled && self.versioning == Some(Versioning::default()) {
            return Err(Error::invalid(Self::VERSIONING, "cannot be suspended with object lock"));
        }
        Ok(())
    }

    fn normalize(self, _: &Config) -> Result<Self> {
        Ok(Self {
            versioning: settings::normal(self.effective_versioning()),
            public_access_block: settings::normal(self.public_access_block),
            encryption: settings::normal(self.encryption),
            lifecycle: settings::normal(self.lifecycle),
            tags: tags::normal(self.tags),
            ..self
        })
    }

    fn create(&self, config: &Config) -> Result<Outputs> {
        // In us-east-1, CreateBucket succeeds for a bucket that the account already has.
        if exists(config, &self.bucket).map_err(unchanged)? {
            return Err(Error::invalid(Self::BUCKET, format!("the bucket {} exists", self.bucket)));
        }
        let tags = self.tags.clone().unwrap_or_default();
        let region = Some(config.region()?).filter(|region| region != "us-east-1");
        let mut content = optional_leaf("LocationConstraint", &region);
        if !tags.is_empty() {
            content += &node("Tags", tag_nodes(&tags));
        }
        let mut create = on_bucket(config, "CreateBucket", "PUT", &self.bucket)
            .header("x-amz-bucket-object-lock-enabled", self.object_lock_enabled.then_some("true"));
        if !content.is_empty() {
            create = create.xml_body("CreateBucketConfiguration", &content);
        }
        // The name of a bucket that was just deleted is busy for a while.
        wait::retrying(|failure| failure.is(&["OperationAborted"]), || create.send())
            .map_err(Failure::refused)?;
        let outputs = outputs(config, &self.bucket)?;
        step::checkpoint(&outputs)?;
        wait::visible(&self.bucket, || Ok(exists(config, &self.bucket)?.then_some(())))?;
        // Other servers of S3's protocol drop the tags of CreateBucket.
        self.configure(config, &Change { set: tags, remove: Vec::new() })?;
        Ok(outputs)
    }

    fn read(&self, config: &Config, _: Option<Outputs>) -> Result<Option<Found<Self>>> {
        Self::lookup(config, &self.bucket)
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        self.configure(config, &Change::of(Self::TAGS, &self.tags, &prior))?;
        Ok(prior.outputs)
    }

    fn delete(&self, config: &Config, _: Outputs) -> Result<()> {
        if !exists(config, &self.bucket)? {
            return Ok(());
        }
        if self.empty_on_destroy {
            empty(config, &self.bucket).absent_on(GONE)?;
        }
        match on_bucket(config, "DeleteBucket", "DELETE", &self.bucket).send().absent_on(GONE) {
            Err(failure) if failure.is(&["BucketNotEmpty"]) => Err(Error::failed(format!(
                "the bucket {} holds objects; delete them, or first apply empty-on-destroy: true",
                self.bucket
            ))),
            Err(failure) => Err(failure.into()),
            Ok(_) => wait::gone(&self.bucket, || Ok(exists(config, &self.bucket)?.then_some(()))),
        }
    }

    fn find(config: &Config, wanted: &Tags, cursor: Option<&str>) -> Result<Page<Self>> {
        let page = Call::new(config, "s3", "ListBuckets", "GET", [])
            .query("bucket-region", &*config.region()?)
            .query("max-buckets", "100")
            .query("continuation-token", cursor)
            .xml()?;
        let mut objects = Vec::new();
        for name in page.all("Buckets/Bucket/Name").into_iter().map(Element::content) {
            if tags::carries(&tags_of(config, name).absent_on(GONE)?, wanted) {
                objects.extend(Self::lookup(config, name)?);
            }
        }
        Ok(Page::new(objects, page.text("ContinuationToken")))
    }

    /// By name.
    fn lookup(config: &Config, name: &str) -> Result<Option<Found<Self>>> {
        if !exists(config, name)? {
            return Ok(None);
        }
        Ok(describe(config, name).absent_on(&["NoSuchBucket"])?)
    }
}

impl S3Bucket {
    fn effective_versioning(&self) -> Option<Versioning> {
        let forced = Versioning { status: VersioningStatus::Enabled };
        self.versioning.clone().or(self.object_lock_enabled.then_some(forced))
    }

    fn configure(&self, config: &Config, change: &Change) -> Result<()> {
        let name = &self.bucket;
        let passing = [GONE, &["OperationAborted"]].concat();
        if wait::retrying(|failure| failure.is(&passing), || retag(config, name, change))? {
            wait::visible(&format!("the new tags of {name}"), || {
                let live = tags_of(config, name).absent_on(GONE)?;
                Ok(live.filter(|live| merged(live.clone(), change) == *live))
            })?;
        }
        settings::apply(config, name, &self.public_access_block)?;
        settings::apply(config, name, &self.encryption)?;
        settings::apply(config, name, &self.effective_versioning())?;
        settings::apply(config, name, &self.lifecycle)
    }
}

/// In the configured region. S3 redirects a request for a bucket of another.
fn exists(config: &Config, name: &str) -> Reply<bool> {
    let elsewhere = [GONE, &["HTTP 301"]].concat();
    let head = on_bucket(config, "HeadBucket", "HEAD", name).send().absent_on(&elsewhere)?;
    let Some(head) = head else { return Ok(false) };
    let region = config.region()?;
    Ok(rest::header(&head, "x-amz-bucket-region").is_none_or(|live| live == region))
}

fn describe(config: &Config, name: &str) -> Reply<Found<S3Bucket>> {
    let lock =
        on_bucket(config, "GetObjectLockConfiguration", "GET", name).query("object-lock", "");
    let lock = lock.xml().absent_on(&["ObjectLockConfigurationNotFoundError"])?.unwrap_or_default();
    let locked = lock.text("ObjectLockEnabled").as_deref() == Some("Enabled");
    Ok(Found::new(outputs(config, name)?)
        .with_input(S3Bucket::BUCKET, name.to_owned())
        .with_input(S3Bucket::OBJECT_LOCK_ENABLED, locked)
        .with_input(S3Bucket::VERSIONING, settings::read(config, name)?)
        .with_input(S3Bucket::PUBLIC_ACCESS_BLOCK, settings::read(config, name)?)
        .with_input(S3Bucket::ENCRYPTION, settings::read(config, name)?)
        .with_input(S3Bucket::LIFECYCLE, settings::read(config, name)?)
        .with_input(S3Bucket::TAGS, tags::live(tags_of(config, name)?)))
}

fn outputs(config: &Config, name: &str) -> Result<Outputs> {
    let (region, partition) = (config.region()?, config.partition()?);
    Ok(Outputs {
        arn: format!("arn:{}:s3:::{name}", partition.name),
        bucket_domain_name: format!("{name}.s3.{}", partition.dns_suffix),
        bucket_regional_domain_name: format!("{name}.s3.{region}.{}", partition.dns_suffix),
        bucket_region: region,
    })
}

fn tags_of(config: &Config, name: &str) -> Reply<Tags> {
    all_tags(on_bucket(config, "GetBucketTagging", "GET", name))
}

/// Whether there was anything to change.
fn retag(config: &Config, name: &str, change: &Change) -> Reply<bool> {
    let live = tags_of(config, name)?;
    let wanted = merged(live.clone(), change);
    if wanted == live {
        return Ok(false);
    }
    if wanted.is_empty() {
        on_bucket(config, "DeleteBucketTagging", "DELETE", name).query("tagging", "").send()?;
    } else {
        put_tags(on_bucket(config, "PutBucketTagging", "PUT", name), &wanted)?;
    }
    Ok(true)
}

/// Deletes the first page of versions until there is none.
fn empty(config: &Config, name: &str) -> Reply<()> {
    loop {
        let list = on_bucket(config, "ListObjectVersions", "GET", name).query("versions", "");
        let page = list.xml()?;
        let mut content = String::new();
        for version in [page.all("Version"), page.all("DeleteMarker")].concat() {
            let id = optional_leaf("VersionId", &version.text("VersionId"));
            content += &node("Object", leaf("Key", version.required("Key")?) + &id);
        }
        if content.is_empty() {
            return Ok(());
        }
        let delete = on_bucket(config, "DeleteObjects", "POST", name).query("delete", "");
        // The status is 200 even if no object could be deleted.
        if let Some(error) = delete.xml_body("Delete", &content).xml()?.get("Error") {
            let [key, code] = ["Key", "Code"].map(|part| error.text(part).unwrap_or_default());
            return Err(Error::failed(format!("cannot delete {key} from {name}: {code}")).into());
        }
    }
}
