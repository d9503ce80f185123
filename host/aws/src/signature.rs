//! Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4::SigningParams;

pub(crate) struct Unsigned<'a> {
    pub service: &'a str,
    pub region: &'a str,
    pub method: &'a str,
    pub url: &'a str,
    pub headers: &'a [(&'a str, &'a str)],
    pub body: Vec<u8>,
}

impl Unsigned<'_> {
    pub fn sign(self, credentials: Credentials) -> Result<reqwest::Request, String> {
        let Self { service, region, method, url, headers, body } = self;
        let mut settings = SigningSettings::default();
        if service == "s3" {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        }
        let identity = credentials.into();
        let build = || -> Result<reqwest::Request, Box<dyn std::error::Error>> {
            let parameters = SigningParams::builder()
                .identity(&identity)
                .region(region)
                .name(service)
                .time(SystemTime::now())
                .settings(settings)
                .build()?;
            let own = headers.iter().copied();
            let signable =
                SignableRequest::new(method, url, own.clone(), SignableBody::Bytes(&body))?;
            let (signature, _) = sign(signable, &parameters.into())?.into_parts();
            // A header that cannot be sent is an error here, where `apply_to_request` would panic.
            let mut request = http::Request::builder().method(method).uri(url);
            for (name, value) in own.chain(signature.headers()) {
                request = request.header(name, value);
            }
            // S3 wants a length even for no body, where the client would send none.
            if body.is_empty() && matches!(method, "PUT" | "POST") {
                request = request.header("content-length", "0");
            }
            Ok(request.body(body)?.try_into()?)
        };
        build().map_err(|error| format!("cannot sign the request: {error}"))
    }
}
