//! The parts of a bucket that each have requests of their own.

use gabion_sdk::{Error, Result, Shape};

use super::{GONE, on_bucket};
use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::rest::{leaf, node, optional_leaf};
use crate::wait;
use crate::xml::Element;

/// `Default` is what a new bucket has.
pub(super) trait Setting: Clone + Default + PartialEq {
    /// What follows `Get` and `Put` in the operations' names.
    const OPERATION: &str;
    const QUERY: &str;
    const ROOT: &str;
    /// The codes for a bucket that lacks the setting.
    const UNSET: &[&str];

    /// `answer` is empty for a bucket that lacks the setting.
    fn from_xml(answer: &Element) -> Self;
    fn to_xml(&self) -> String;

    fn canonical(self) -> Self {
        self
    }

    fn write(&self, config: &Config, bucket: &str) -> Reply<()> {
        put(self, config, bucket)
    }
}

pub(super) fn normal<S: Setting>(setting: Option<S>) -> Option<S> {
    setting.map(S::canonical).filter(|setting| *setting != S::default())
}

pub(super) fn read<S: Setting>(config: &Config, bucket: &str) -> Reply<Option<S>> {
    let get = on_bucket(config, &format!("Get{}", S::OPERATION), "GET", bucket).query(S::QUERY, "");
    Ok(normal(Some(S::from_xml(&get.xml().absent_on(S::UNSET)?.unwrap_or_default()))))
}

/// Writes the setting if it differs, and waits until it reads back.
pub(super) fn apply<S: Setting>(config: &Config, bucket: &str, wanted: &Option<S>) -> Result<()> {
    let wanted = normal(wanted.clone());
    let holds =
        || wait::retrying(|failure| failure.is(GONE), || Ok(read(config, bucket)? == wanted));
    if holds()? {
        return Ok(());
    }
    let setting = wanted.clone().unwrap_or_default();
    let passing = [GONE, &["OperationAborted"]].concat();
    wait::retrying(|failure| failure.is(&passing), || setting.write(config, bucket))?;
    wait::visible(&format!("the new {} of {bucket}", S::QUERY), || Ok(holds()?.then_some(())))
}

fn put<S: Setting>(setting: &S, config: &Config, bucket: &str) -> Reply<()> {
    let put = on_bucket(config, &format!("Put{}", S::OPERATION), "PUT", bucket).query(S::QUERY, "");
    put.xml_body(S::ROOT, &setting.to_xml()).send().map(drop)
}

#[derive(Shape, Clone, Default, PartialEq)]
pub(super) struct Versioning {
    pub status: VersioningStatus,
}

#[derive(Shape, Clone, Default, PartialEq)]
pub(super) enum VersioningStatus {
    #[gabion(rename = "Enabled")]
    Enabled,
    #[default]
    #[gabion(rename = "Suspended")]
    Suspended,
}

impl Setting for Versioning {
    const OPERATION: &str = "BucketVersioning";
    const QUERY: &str = "versioning";
    const ROOT: &str = "VersioningConfiguration";
    const UNSET: &[&str] = &[];

    fn from_xml(answer: &Element) -> Self {
        match answer.text("Status").as_deref() {
            Some("Enabled") => Self { status: VersioningStatus::Enabled },
            _ => Self::default(),
        }
    }

    fn to_xml(&self) -> String {
        leaf(
            "Status",
            if self.status == VersioningStatus::Enabled { "Enabled" } else { "Suspended" },
        )
    }
}

#[derive(Shape, Clone, PartialEq)]
pub(super) struct PublicAccessBlock {
    #[gabion(default = true)]
    block_public_acls: bool,
    #[gabion(default = true)]
    ignore_public_acls: bool,
    #[gabion(default = true)]
    block_public_policy: bool,
    #[gabion(default = true)]
    restrict_public_buckets: bool,
}

impl Default for PublicAccessBlock {
    fn default() -> Self {
        Self {
            block_public_acls: true,
            ignore_public_acls: true,
            block_public_policy: true,
            restrict_public_buckets: true,
        }
    }
}

impl Setting for PublicAccessBlock {
    const OPERATION: &str = "PublicAccessBlock";
    const QUERY: &str = "publicAccessBlock";
    const ROOT: &str = "PublicAccessBlockConfiguration";
    const UNSET: &[&str] = &["NoSuchPublicAccessBlockConfiguration"];

    fn from_xml(answer: &Element) -> Self {
        let flag = |name| answer.value(name).unwrap_or(false);
        Self {
            block_public_acls: flag("BlockPublicAcls"),
            ignore_public_acls: flag("IgnorePublicAcls"),
            block_public_policy: flag("BlockPublicPolicy"),
            restrict_public_buckets: flag("RestrictPublicBuckets"),
        }
    }

    fn to_xml(&self) -> String {
        leaf("BlockPublicAcls", self.block_public_acls)
            + &leaf("IgnorePublicAcls", self.ignore_public_acls)
            + &leaf("BlockPublicPolicy", self.block_public_policy)
            + &leaf("RestrictPublicBuckets", self.restrict_public_buckets)
    }
}

#[derive(Shape, Clone, PartialEq)]
pub(super) struct Encryption {
    /// `AES256`, `aws:kms` or `aws:kms:dsse`.
    sse_algorithm: String,
    kms_master_key_id: Option<String>,
    /// Saves requests to KMS.
    #[gabion(default)]
    bucket_key_enabled: bool,
}

impl Default for Encryption {
    fn default() -> Self {
        Self { sse_algorithm: "AES256".into(), kms_master_key_id: None, bucket_key_enabled: false }
    }
}

impl Setting for Encryption {
    const OPERATION: &str = "BucketEncryption";
    const QUERY: &str = "encryption";
    const ROOT: &str = "ServerSideEncryptionConfiguration";
    const UNSET: &[&str] = &["ServerSideEncryptionConfigurationNotFoundError"];

    fn from_xml(answer: &Element) -> Self {
        let text = |name| answer.get("Rule/ApplyServerSideEncryptionByDefault")?.text(name);
        Self {
            sse_algorithm: text("SSEAlgorithm").unwrap_or(Self::default().sse_algorithm),
            kms_master_key_id: text("KMSMasterKeyID"),
            bucket_key_enabled: answer.value("Rule/BucketKeyEnabled").unwrap_or(false),
        }
    }

    fn to_xml(&self) -> String {
        let cipher = leaf("SSEAlgorithm", &self.sse_algorithm)
            + &optional_leaf("KMSMasterKeyID", &self.kms_master_key_id);
        let cipher = node("ApplyServerSideEncryptionByDefault", cipher);
        node("Rule", cipher + &leaf("BucketKeyEnabled", self.bucket_key_enabled))
    }

    /// A bucket key means nothing without KMS.
    fn canonical(mut self) -> Self {
        self.bucket_key_enabled &= self.sse_algorithm != "AES256";
        self
    }
}

#[derive(Shape, Clone, Default, PartialEq)]
pub(super) struct Lifecycle {
    rules: Vec<Rule>,
}

#[derive(Shape, Clone, PartialEq)]
struct Rule {
    id: String,
    #[gabion(default = true)]
    enabled: bool,
    /// Limits the rule to the keys that start with it.
    #[gabion(default)]
    prefix: String,
    /// The age at which an object is deleted.
    #[gabion(minimum = 1)]
    expiration_days: Option<u32>,
    /// How long a version is kept once it is overwritten.
    #[gabion(minimum = 1)]
    noncurrent_version_expiration_days: Option<u32>,
    /// How long an unfinished upload is kept.
    #[gabion(minimum = 1)]
    abort_incomplete_multipart_upload_days: Option<u32>,
}

impl Setting for Lifecycle {
    const OPERATION: &str = "BucketLifecycleConfiguration";
    const QUERY: &str = "lifecycle";
    const ROOT: &str = "LifecycleConfiguration";
    const UNSET: &[&str] = &["NoSuchLifecycleConfiguration"];

    fn from_xml(answer: &Element) -> Self {
        let rule = |rule: &Element| Rule {
            id: rule.text("ID").unwrap_or_default(),
            enabled: rule.text("Status").as_deref() == Some("Enabled"),
            prefix: rule.descendant("Prefix").map_or("", Element::content).to_owned(),
            expiration_days: rule.value("Expiration/Days"),
            noncurrent_version_expiration_days: rule
                .value("NoncurrentVersionExpiration/NoncurrentDays"),
            abort_incomplete_multipart_upload_days: rule
                .value("AbortIncompleteMultipartUpload/DaysAfterInitiation"),
        };
        Self { rules: answer.all("Rule").into_iter().map(rule).collect() }
    }

    fn to_xml(&self) -> String {
        let after = |action, unit, days: Option<u32>| {
            days.map(|days| node(action, leaf(unit, days))).unwrap_or_default()
        };
        let rule = |rule: &Rule| {
            let (old, unfinished) = (
                rule.noncurrent_version_expiration_days,
                rule.abort_incomplete_multipart_upload_days,
            );
            let parts = [
                leaf("ID", &rule.id),
                node("Filter", leaf("Prefix", &rule.prefix)),
                leaf("Status", if rule.enabled { "Enabled" } else { "Disabled" }),
                after("Expiration", "Days", rule.expiration_days),
                after("NoncurrentVersionExpiration", "NoncurrentDays", old),
                after("AbortIncompleteMultipartUpload", "DaysAfterInitiation", unfinished),
            ];
            node("Rule", parts.concat())
        };
        self.rules.iter().map(rule).collect()
    }

    fn canonical(mut self) -> Self {
        self.rules.sort_by(|one, other| one.id.cmp(&other.id));
        self
    }

    fn write(&self, config: &Config, bucket: &str) -> Reply<()> {
        if !self.rules.is_empty() {
            refuse_richer_rules(config, bucket)?;
            return put(self, config, bucket);
        }
        let delete = on_bucket(config, "DeleteBucketLifecycle", "DELETE", bucket);
        delete.query(Self::QUERY, "").send().map(drop)
    }
}

/// What a [`Rule`] cannot hold.
const RICHER: [&str; 8] = [
    "Date",
    "ExpiredObjectDeleteMarker",
    "NewerNoncurrentVersions",
    "NoncurrentVersionTransition",
    "ObjectSizeGreaterThan",
    "ObjectSizeLessThan",
    "Tag",
    "Transition",
];

/// Written back without its filter, a rule would expire objects that it was never meant for.
fn refuse_richer_rules(config: &Config, bucket: &str) -> Reply<()> {
    let get = on_bucket(config, &format!("Get{}", Lifecycle::OPERATION), "GET", bucket);
    let live =
        get.query(Lifecycle::QUERY, "").xml().absent_on(Lifecycle::UNSET)?.unwrap_or_default();
    for rule in live.all("Rule") {
        if let Some(part) = RICHER.into_iter().find(|name| rule.descendant(name).is_some()) {
            let id = rule.text("ID").unwrap_or_default();
            let message =
                format!("the lifecycle rule {id:?} of {bucket} has a {part}, which would be lost");
            return Err(Error::failed(message).into());
        }
    }
    Ok(())
}
