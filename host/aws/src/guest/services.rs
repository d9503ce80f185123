//! The services that a provider can call, and what their operations do.

use super::routes::{self, Route};

pub(super) enum Protocol {
    Query,
    Json { content_type: &'static str, target: &'static str },
    Rest(&'static [Route]),
}

const JSON_1_0: &str = "application/x-amz-json-1.0";
const JSON_1_1: &str = "application/x-amz-json-1.1";

/// KMS is left out, which keeps every stack's key out of reach.
pub(super) fn protocol(service: &str) -> Option<Protocol> {
    Some(match service {
        "ec2" | "iam" | "sts" => Protocol::Query,
        "dynamodb" => Protocol::Json { content_type: JSON_1_0, target: "DynamoDB_20120810" },
        "sqs" => Protocol::Json { content_type: JSON_1_0, target: "AmazonSQS" },
        "ssm" => Protocol::Json { content_type: JSON_1_1, target: "AmazonSSM" },
        "lambda" => Protocol::Rest(routes::LAMBDA),
        "s3" => Protocol::Rest(routes::S3),
        _ => return None,
    })
}

pub(super) fn only_reads(service: &str, operation: &str) -> bool {
    let has_verb = |verb| {
        operation.strip_prefix(verb).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
    };
    let own: &[&str] = match service {
        "dynamodb" => &["BatchGetItem", "Query", "Scan", "SearchVectors", "TransactGetItems"],
        "ec2" => &[
            "SearchLocalGatewayRoutes",
            "SearchTransitGatewayMulticastGroups",
            "SearchTransitGatewayRoutes",
        ],
        "iam" => &["SimulateCustomPolicy", "SimulatePrincipalPolicy"],
        _ => &[],
    };
    ["Describe", "Get", "Head", "List"].into_iter().any(has_verb) || own.contains(&operation)
}

pub(super) fn returns_credentials(service: &str, operation: &str) -> bool {
    let is_among = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(operation));
    match service {
        // Issuing them is what this service is for, so an operation that is new is taken to.
        "sts" => {
            !is_among(&["DecodeAuthorizationMessage", "GetAccessKeyInfo", "GetCallerIdentity"])
        }
        "iam" => is_among(&[
            "CreateAccessKey",
            "CreateLoginProfile",
            "CreateServiceSpecificCredential",
            "CreateVirtualMFADevice",
            "ResetServiceSpecificCredential",
            "UpdateLoginProfile",
        ]),
        "ec2" => is_among(&[
            "CreateKeyPair",
            "GetPasswordData",
            // The keys of a VPN's tunnels.
            "CreateVpnConnection",
            "DescribeVpnConnections",
            "GetVpnConnectionDeviceSampleConfiguration",
            "ModifyVpnConnection",
            "ModifyVpnConnectionOptions",
            "ModifyVpnTunnelCertificate",
            "ModifyVpnTunnelOptions",
            // The secret of an OpenID Connect client.
            "AttachVerifiedAccessTrustProvider",
            "CreateVerifiedAccessTrustProvider",
            "DeleteVerifiedAccessTrustProvider",
            "DescribeVerifiedAccessTrustProviders",
            "DetachVerifiedAccessTrustProvider",
            "ExportVerifiedAccessInstanceClientConfiguration",
            "ModifyVerifiedAccessTrustProvider",
        ]),
        "ssm" => is_among(&["CreateActivation", "GetAccessToken", "ResumeSession", "StartSession"]),
        _ => false,
    }
}

/// Whether a parameter's name, ARN or path is one through which SSM reads Secrets Manager.
pub(super) fn leads_to_secrets_manager(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let path = name.split_once(":parameter/").map_or(&*name, |(_, path)| path);
    let parts = path.split('/').map(str::trim).filter(|part| !part.is_empty());
    parts.take(3).eq(["aws", "reference", "secretsmanager"])
}
