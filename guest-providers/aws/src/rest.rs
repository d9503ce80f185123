//! The REST protocols: S3's, with XML bodies, and Lambda's, with JSON ones.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gabion_sdk::aws::{Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::client::{self, Reply};
use crate::config::Config;
use crate::json;
use crate::xml::Element;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
pub(crate) const S3_NAMESPACE: &str = "http://s3.amazonaws.com/doc/2006-03-01/";

/// A request. It can be sent more than once.
pub(crate) struct Call<'a> {
    config: &'a Config,
    request: Request,
}

impl<'a> Call<'a> {
    pub fn new<'s>(
        config: &'a Config,
        service: &str,
        operation: &str,
        method: &str,
        segments: impl IntoIterator<Item = &'s str>,
    ) -> Self {
        let mut request = config.request(service, operation);
        request.method = method.to_owned();
        request.path += &segments.into_iter().map(encoded).collect::<Vec<_>>().join("/");
        Self { config, request }
    }

    /// Adds nothing for `None`.
    pub fn query<'v>(mut self, name: &str, value: impl Into<Option<&'v str>>) -> Self {
        self.request.query.extend(value.into().map(|value| (name.to_owned(), value.to_owned())));
        self
    }

    /// Adds nothing for `None`.
    pub fn header<'v>(mut self, name: &str, value: impl Into<Option<&'v str>>) -> Self {
        self.request.headers.extend(value.into().map(|value| (name.to_owned(), value.to_owned())));
        self
    }

    /// Names the tags that an `UntagResource` removes.
    pub fn tag_keys(self, keys: &[String]) -> Self {
        keys.iter().fold(self, |call, key| call.query("tagKeys", &**key))
    }

    pub fn body(mut self, body: Vec<u8>) -> Self {
        self.request.body = body;
        self
    }

    /// Adds the checksum that S3 demands of most bodies, and keeps for an object.
    pub fn checked(self) -> Self {
        let checksum = sha256(&self.request.body);
        self.header("x-amz-sdk-checksum-algorithm", "SHA256")
            .header("x-amz-checksum-sha256", &*checksum)
    }

    pub fn json_body(self, body: Value) -> Self {
        self.encoded_json_body(json::encode(body))
    }

    pub fn encoded_json_body(self, body: Vec<u8>) -> Self {
        self.header("content-type", "application/json").body(body)
    }

    /// `content` is made of `xml::node` and `xml::leaf`.
    pub fn xml_body(self, root: &str, content: &str) -> Self {
        self.plain_xml_body(S3_NAMESPACE, root, content).checked()
    }

    /// For an operation that takes no checksum.
    pub fn plain_xml_body(self, namespace: &str, root: &str, content: &str) -> Self {
        let body = format!(r#"<{root} xmlns="{namespace}">{content}</{root}>"#);
        self.header("content-type", "application/xml").body(body.into_bytes())
    }

    pub fn send_once(&self) -> Reply<Response> {
        client::send_once(&self.request)
    }

    pub fn send(&self) -> Reply<Response> {
        client::send(self.config, &self.request)
    }

    pub fn json(&self) -> Reply<Value> {
        Ok(json::decode(&self.send()?.body)?)
    }

    pub fn xml(&self) -> Reply<Element> {
        Ok(Element::parse(&self.send()?.body)?)
    }
}

pub(crate) fn header(response: &Response, name: &str) -> Option<String> {
    response.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone())
}

pub(crate) fn etag(response: &Response) -> String {
    header(response, "etag").unwrap_or_default().trim_matches('"').to_owned()
}

pub(crate) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// In Base64, as both S3 and Lambda report it.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(Sha256::digest(bytes))
}
