//! The parts of a bucket that each have requests of their own.

use gabion_sdk::{Result, Shape};

use super::{GONE, on_bucket};
use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::rest::Call;
use crate::validate::{self, require};
use crate::wait;
use crate::xml::{Element, leaf, node, optional_leaf};

/// The bucket is too new for this server to know, or another change of it is under way.
pub(super) const BUSY: &[&str] = &["NoSuchBucket", "HTTP 404", "OperationAborted"];
/// While a setting spreads, S3's servers disagree. This many answers in a row settle it.
const AGREEING_READS: u32 = 3;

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
    /// It keeps what `live` has that the setting cannot express.
    fn to_xml(&self, live: &Element) -> String;

    fn canonical(self) -> Self {
        self
    }
}

pub(super) fn normal<S: Setting>(setting: Option<S>) -> Option<S> {
    setting.map(S::canonical).filter(|setting| *setting != S::default())
}

pub(super) fn read<S: Setting>(config: &Config, bucket: &str) -> Reply<Option<S>> {
    Ok(normal(Some(S::from_xml(&get::<S>(config, bucket)?))))
}

pub(super) fn apply<S: Setting>(config: &Config, bucket: &str, wanted: &Option<S>) -> Result<()> {
    let wanted = wanted.clone().unwrap_or_default().canonical();
    let holds = |live: &Element| S::from_xml(live).canonical() == wanted;
    let what = format!("the new {} of {bucket}", S::QUERY);
    settle(
        &what,
        || get::<S>(config, bucket),
        holds,
        |before| {
            let put = on_bucket(config, &format!("Put{}", S::OPERATION), "PUT", bucket);
            Ok(put.query(S::QUERY, "").xml_body(S::ROOT, &wanted.to_xml(before)))
        },
    )
}

/// Unless what `get` reads `holds` already, sends the request that `write` makes of it, and waits until it does.
pub(super) fn settle<'a, T>(
    what: &str,
    get: impl Fn() -> Reply<T>,
    holds: impl Fn(&T) -> bool,
    write: impl FnOnce(&T) -> Result<Call<'a>>,
) -> Result<()> {
    let before = wait::retrying_on(GONE, &get)?;
    if holds(&before) {
        return Ok(());
    }
    let call = write(&before)?;
    wait::retrying_on(BUSY, || call.send())?;
    let poll = || Ok(holds(&wait::retrying_on(GONE, &get)?).then_some(()));
    wait::steadily(AGREEING_READS, wait::PROPAGATION, what, poll)
}

fn get<S: Setting>(config: &Config, bucket: &str) -> Reply<Element> {
    let get = on_bucket(config, &format!("Get{}", S::OPERATION), "GET", bucket).query(S::QUERY, "");
    Ok(get.xml().absent_on(S::UNSET)?.unwrap_or_default())
}

/// Whether Object Lock is enabled. It is only ever written to turn it on, and so has no retention to keep.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ObjectLock(pub bool);

impl Setting for ObjectLock {
    const OPERATION: &str = "ObjectLockConfiguration";
    const QUERY: &str = "object-lock";
    const ROOT: &str = "ObjectLockConfiguration";
    const UNSET: &[&str] = &["ObjectLockConfigurationNotFoundError"];

    fn from_xml(answer: &Element) -> Self {
        Self(answer.text("ObjectLockEnabled").as_deref() == Some("Enabled"))
    }

    fn to_xml(&self, _: &Element) -> String {
        leaf("ObjectLockEnabled", "Enabled")
    }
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

    fn to_xml(&self, _: &Element) -> String {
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

    fn to_xml(&self, _: &Element) -> String {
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

impl Encryption {
    pub fn validate(&self) -> Result<()> {
        let ciphers = ["AES256", "aws:kms", "aws:kms:dsse"];
        validate::one_of("encryption.sse-algorithm", &self.sse_algorithm, &ciphers)?;
        let (uses_kms, rule) =
            (self.sse_algorithm != "AES256", "is only for aws:kms and aws:kms:dsse");
        require(
            uses_kms || self.kms_master_key_id.is_none(),
            "encryption.kms-master-key-id",
            rule,
        )?;
        require(uses_kms || !self.bucket_key_enabled, "encryption.bucket-key-enabled", rule)
    }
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

    fn to_xml(&self, live: &Element) -> String {
        let cipher = leaf("SSEAlgorithm", &self.sse_algorithm)
            + &optional_leaf("KMSMasterKeyID", &self.kms_master_key_id);
        let cipher = node("ApplyServerSideEncryptionByDefault", cipher);
        let blocked =
            live.get("Rule/BlockedEncryptionTypes").map(Element::to_xml).unwrap_or_default();
        node("Rule", cipher + &leaf("BucketKeyEnabled", self.bucket_key_enabled) + &blocked)
    }

    /// A bucket key means nothing without KMS.
    fn canonical(mut self) -> Self {
        self.bucket_key_enabled &= self.sse_algorithm != "AES256";
        self
    }
}
