//! The addresses of AWS's own services, as its endpoint rule sets give them.

use url::Url;

use crate::partitions::Partition;

/// Which of a service's endpoints the variables or the profile ask for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Variant {
    pub fips: bool,
    pub dual_stack: bool,
}

/// In GovCloud, their ordinary endpoints are the validated ones.
const FIPS_IN_GOVCLOUD: [&str; 5] = ["dynamodb", "ec2", "sqs", "ssm", "sts"];

pub(crate) fn of(service: &str, region: &str, variant: Variant) -> Result<String, String> {
    let (partition, Variant { fips, dual_stack }) = (Partition::of(region), variant);
    let suffix = if dual_stack { partition.dual_stack_suffix } else { partition.dns_suffix };
    let name = format!("{service}{}", if fips { "-fips" } else { "" });
    let is_s3 = matches!(service, "s3" | "s3-control");
    let host = match (partition.name, fips, dual_stack) {
        ("aws-cn", true, _) if is_s3 => return Err("S3 has no FIPS endpoint in China".to_owned()),
        (.., true) if is_s3 => format!("{name}.dualstack.{region}.{}", partition.dns_suffix),
        ("aws-us-gov", true, false) if FIPS_IN_GOVCLOUD.contains(&service) => {
            format!("{service}.{region}.{suffix}")
        }
        _ if service != "iam" => format!("{name}.{region}.{suffix}"),
        // IAM has one endpoint for a whole partition.
        ("aws-us-gov", ..) => format!("iam.us-gov.{suffix}"),
        ("aws", _, true) | ("aws-cn" | "aws-eusc", false, true) => {
            format!("{name}.global.{suffix}")
        }
        ("aws", ..) => format!("{name}.{suffix}"),
        (_, false, false) | ("aws-iso" | "aws-iso-b", true, false) => {
            format!("{name}.{}.{suffix}", partition.iam_region)
        }
        _ => format!("{name}.{suffix}"),
    };
    Ok(format!("https://{host}"))
}

pub(crate) fn signing_region<'a>(service: &str, region: &'a str) -> &'a str {
    if service == "iam" { Partition::of(region).iam_region } else { region }
}

/// Whether `endpoint` leads to AWS, as that of a VPC does, and not to another server of its protocols.
pub(crate) fn is_at_aws(endpoint: &str, region: &str) -> bool {
    let Partition { dns_suffix, dual_stack_suffix, .. } = Partition::of(region);
    let host = Url::parse(endpoint).ok().and_then(|url| url.domain().map(str::to_owned));
    // Any customer's machine or load balancer has a name under these.
    let is_rented = |label: &str| matches!(label, "compute" | "compute-1" | "elb" | "execute-api");
    host.is_some_and(|host| {
        [dns_suffix, dual_stack_suffix].iter().any(|it| host.ends_with(&format!(".{it}")))
            && !host.split('.').any(is_rented)
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use super::*;

    /// Prints what botocore's rule sets give for every service, region and variant.
    const SCRIPT: &str = "import botocore.session, itertools, json
from botocore.endpoint_provider import EndpointProvider
loader = botocore.session.get_session().get_component('data_loader')
partitions = loader.load_data('partitions')
regions = [r for p in partitions['partitions'] for r in p['regions'] if 'global' not in r]
rows = []
for service in 'dynamodb ec2 iam kms lambda s3 s3-control sqs ssm sts'.split():
    rules = loader.load_service_model(service.replace('-', ''), 'endpoint-rule-set-1')
    provider = EndpointProvider(rules, partitions)
    for region, fips, dual in itertools.product(regions, [False, True], [False, True]):
        try:
            found = provider.resolve_endpoint(Region=region, UseFIPS=fips, UseDualStack=dual)
            scheme = found.properties.get('authSchemes', [{}])[0]
            found = [found.url, scheme.get('signingRegion', region)]
        except botocore.exceptions.EndpointResolutionError:
            found = None
        rows.append([service, region, fips, dual, found])
print(json.dumps(rows))";

    #[test]
    fn every_endpoint_is_that_of_the_rule_sets() {
        type Row = (String, String, bool, bool, Option<(String, String)>);
        let python =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/moto/bin/python");
        let output = Command::new(python).env_clear().args(["-c", SCRIPT]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let rows: Vec<Row> = serde_json::from_slice(&output.stdout).unwrap();
        assert!(rows.len() > 1000);
        for (service, region, fips, dual_stack, expected) in rows {
            let variant = Variant { fips, dual_stack };
            let ours = of(&service, &region, variant).ok();
            assert!(ours.iter().all(|url| is_at_aws(url, &region)), "{ours:?}");
            let ours = ours.map(|url| (url, signing_region(&service, &region).to_owned()));
            assert_eq!(ours, expected, "{service} in {region}, {variant:?}");
        }
    }

    #[test]
    fn another_server_is_not_aws() {
        assert!(is_at_aws("https://bucket.vpce-1.s3.eu-west-1.vpce.amazonaws.com", "eu-west-1"));
        for endpoint in [
            "http://127.0.0.1:9000",
            "https://notamazonaws.com",
            "https://minio-1.eu-west-1.elb.amazonaws.com",
        ] {
            assert!(!is_at_aws(endpoint, "eu-west-1"), "{endpoint}");
        }
    }
}
