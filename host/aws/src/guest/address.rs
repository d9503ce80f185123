//! Where a provider's request goes.

use super::Checked;
use crate::{Connection, endpoints};

/// The request's endpoint, and its whole URL.
pub(super) async fn of(
    connection: &Connection,
    request: &Checked,
) -> Result<(String, String), String> {
    let (mut service, path) = (&*request.service, &request.path_and_query);
    // Another server of S3's protocol has S3 Control at the same address, if at all.
    if request.control_of.is_some()
        && (connection.custom_endpoint("s3-control").await?.is_some()
            || connection.custom_endpoint("s3").await?.is_none())
    {
        service = "s3-control";
    }
    let endpoint = connection.endpoint(service).await?;
    let is_at_aws = endpoints::is_at_aws(&endpoint, connection.region().await?);
    let is_fips = connection.preferences().await.variant.fips
        && connection.custom_endpoint(service).await?.is_none();
    let url = match &request.control_of {
        Some(account) if is_at_aws && service == "s3-control" => under(account, &endpoint, path),
        None if is_fips && service == "s3" => with_bucket_as_host(&endpoint, path)?,
        _ => format!("{endpoint}{path}"),
    };
    Ok((endpoint, url))
}

fn under(label: &str, endpoint: &str, path: &str) -> String {
    endpoint.replacen("://", &format!("://{label}."), 1) + path
}

/// S3's FIPS endpoints take no bucket in the path.
fn with_bucket_as_host(endpoint: &str, path: &str) -> Result<String, String> {
    let path = path.strip_prefix('/').unwrap_or(path);
    let (bucket, rest) = path.split_at(path.find(['/', '?']).unwrap_or(path.len()));
    let rest = format!("/{}", rest.strip_prefix('/').unwrap_or(rest));
    if bucket.is_empty() {
        Ok(format!("{endpoint}{rest}"))
    } else if bucket.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        Ok(under(bucket, endpoint, &rest))
    } else {
        Err(format!("S3's FIPS endpoints take no bucket with a name such as {bucket:?}"))
    }
}

#[cfg(test)]
mod tests {
    use super::with_bucket_as_host;

    #[test]
    fn a_bucket_moves_from_the_path_to_the_host() {
        for (path, url) in [
            ("/?max-buckets=1", Some("https://s3.invalid/?max-buckets=1")),
            ("/b", Some("https://b.s3.invalid/")),
            ("/b?tagging=", Some("https://b.s3.invalid/?tagging=")),
            ("/b//k/l?acl=", Some("https://b.s3.invalid//k/l?acl=")),
            ("/b.c/k", None),
        ] {
            assert_eq!(with_bucket_as_host("https://s3.invalid", path).ok().as_deref(), url);
        }
    }
}
