//! The operations of the REST services.
//!
//! Such a service never sees an operation's name. It goes by method, path and query, so these
//! must be the named operation's, or a request could pass for one and do another.

/// The operation, its method, its path, the parameters that it needs, and those that it may have.
///
/// In a path, `*` is one segment and `**` is an object's key.
pub(super) type Route =
    (&'static str, &'static str, &'static str, &'static [&'static str], &'static [&'static str]);

const VERSION: &[&str] = &["versionId"];
const BUCKETS: &[&str] = &["bucket-region", "continuation-token", "max-buckets", "prefix"];
const OBJECTS: &[&str] = &[
    "continuation-token",
    "delimiter",
    "encoding-type",
    "fetch-owner",
    "max-keys",
    "prefix",
    "start-after",
];
const VERSIONS: &[&str] =
    &["delimiter", "encoding-type", "key-marker", "max-keys", "prefix", "version-id-marker"];

pub(super) const S3: &[Route] = &[
    ("ListBuckets", "GET", "/", &[], BUCKETS),
    ("CreateBucket", "PUT", "/*", &[], &[]),
    ("HeadBucket", "HEAD", "/*", &[], &[]),
    ("DeleteBucket", "DELETE", "/*", &[], &[]),
    ("GetBucketLocation", "GET", "/*", &["location"], &[]),
    ("GetBucketTagging", "GET", "/*", &["tagging"], &[]),
    ("PutBucketTagging", "PUT", "/*", &["tagging"], &[]),
    ("DeleteBucketTagging", "DELETE", "/*", &["tagging"], &[]),
    ("GetBucketVersioning", "GET", "/*", &["versioning"], &[]),
    ("PutBucketVersioning", "PUT", "/*", &["versioning"], &[]),
    ("GetPublicAccessBlock", "GET", "/*", &["publicAccessBlock"], &[]),
    ("PutPublicAccessBlock", "PUT", "/*", &["publicAccessBlock"], &[]),
    ("DeletePublicAccessBlock", "DELETE", "/*", &["publicAccessBlock"], &[]),
    ("GetBucketEncryption", "GET", "/*", &["encryption"], &[]),
    ("PutBucketEncryption", "PUT", "/*", &["encryption"], &[]),
    ("DeleteBucketEncryption", "DELETE", "/*", &["encryption"], &[]),
    ("GetBucketLifecycleConfiguration", "GET", "/*", &["lifecycle"], &[]),
    ("PutBucketLifecycleConfiguration", "PUT", "/*", &["lifecycle"], &[]),
    ("DeleteBucketLifecycle", "DELETE", "/*", &["lifecycle"], &[]),
    ("GetBucketPolicy", "GET", "/*", &["policy"], &[]),
    ("PutBucketPolicy", "PUT", "/*", &["policy"], &[]),
    ("DeleteBucketPolicy", "DELETE", "/*", &["policy"], &[]),
    ("GetObjectLockConfiguration", "GET", "/*", &["object-lock"], &[]),
    ("PutObjectLockConfiguration", "PUT", "/*", &["object-lock"], &[]),
    ("ListObjectsV2", "GET", "/*", &["list-type"], OBJECTS),
    ("ListObjectVersions", "GET", "/*", &["versions"], VERSIONS),
    ("DeleteObjects", "POST", "/*", &["delete"], &[]),
    ("PutObject", "PUT", "/*/**", &[], &[]),
    ("GetObject", "GET", "/*/**", &[], VERSION),
    ("HeadObject", "HEAD", "/*/**", &[], VERSION),
    ("DeleteObject", "DELETE", "/*/**", &[], VERSION),
    ("GetObjectAcl", "GET", "/*/**", &["acl"], VERSION),
    ("GetObjectTagging", "GET", "/*/**", &["tagging"], VERSION),
    ("PutObjectTagging", "PUT", "/*/**", &["tagging"], VERSION),
    ("DeleteObjectTagging", "DELETE", "/*/**", &["tagging"], VERSION),
    ("TagResource", "POST", "/v20180820/tags/*", &[], &[]),
    ("UntagResource", "DELETE", "/v20180820/tags/*", &["tagKeys"], &[]),
];

/// Those of [`S3`] that belong to S3 Control, which has an endpoint for each account.
pub(super) const S3_CONTROL: [&str; 2] = ["TagResource", "UntagResource"];

const QUALIFIER: &[&str] = &["Qualifier"];
const PAGE: &[&str] = &["Marker", "MaxItems"];
const FUNCTIONS: &[&str] = &["FunctionVersion", "Marker", "MasterRegion", "MaxItems"];

pub(super) const LAMBDA: &[Route] = &[
    ("CreateFunction", "POST", "/2015-03-31/functions", &[], &[]),
    ("ListFunctions", "GET", "/2015-03-31/functions", &[], FUNCTIONS),
    ("GetFunction", "GET", "/2015-03-31/functions/*", &[], QUALIFIER),
    ("DeleteFunction", "DELETE", "/2015-03-31/functions/*", &[], QUALIFIER),
    ("GetFunctionConfiguration", "GET", "/2015-03-31/functions/*/configuration", &[], QUALIFIER),
    ("UpdateFunctionConfiguration", "PUT", "/2015-03-31/functions/*/configuration", &[], &[]),
    ("UpdateFunctionCode", "PUT", "/2015-03-31/functions/*/code", &[], &[]),
    ("PublishVersion", "POST", "/2015-03-31/functions/*/versions", &[], &[]),
    ("ListVersionsByFunction", "GET", "/2015-03-31/functions/*/versions", &[], PAGE),
    ("ListTags", "GET", "/2017-03-31/tags/*", &[], &[]),
    ("TagResource", "POST", "/2017-03-31/tags/*", &[], &[]),
    ("UntagResource", "DELETE", "/2017-03-31/tags/*", &["tagKeys"], &[]),
];

/// `segments` are decoded. A final slash is ignored, except as part of a key.
pub(super) fn fits(pattern: &str, mut segments: &[String]) -> bool {
    for wanted in pattern.split('/').filter(|it| !it.is_empty()) {
        segments = match (wanted, segments) {
            ("**", key) => return key.iter().any(|it| it.contains(|it| it != '/')),
            ("*", [first, rest @ ..]) if !first.is_empty() && !first.contains('/') => rest,
            (_, [first, rest @ ..]) if first == wanted && wanted != "*" => rest,
            _ => return false,
        };
    }
    segments.len() <= 1 && segments.iter().all(String::is_empty)
}
