//! The modules `base64`, `base32` and `crypto`.

use data_encoding::{BASE32, BASE32_NOPAD, BASE64, BASE64_NOPAD, HEXLOWER};
use sha2::Digest;

use super::{Module, file};
use crate::error::Result;
use crate::value::{Call, Parameter, Value, native, optional, required};

const TEXT: &[Parameter] = &[required("value", "str")];
const ENCODED: &[Parameter] = &[required("value", "str"), optional("encoding", "str")];

#[rustfmt::skip]
pub(super) const BASE_64: Module = Module::new("base64", &[
    native("encode", ENCODED, "str", |call| Ok(BASE64.encode(call.str(0)?.as_bytes()).into())),
    native("decode", TEXT, "str", decode_64),
]);

#[rustfmt::skip]
pub(super) const BASE_32: Module = Module::new("base32", &[
    native("encode", TEXT, "str", |call| Ok(BASE32.encode(call.str(0)?.as_bytes()).into())),
    native("decode", TEXT, "str", decode_32),
]);

#[rustfmt::skip]
pub(super) const CRYPTO: Module = Module::new("crypto", &[
    native("md5", ENCODED, "str", digest::<md5::Md5>),
    native("sha1", ENCODED, "str", digest::<sha1::Sha1>),
    native("sha224", ENCODED, "str", digest::<sha2::Sha224>),
    native("sha256", ENCODED, "str", digest::<sha2::Sha256>),
    native("sha384", ENCODED, "str", digest::<sha2::Sha384>),
    native("sha512", ENCODED, "str", digest::<sha2::Sha512>),
    native("blake3", ENCODED, "str", |call| Ok(hex(blake3::hash(message(call)?).as_bytes()))),
    native("filesha256", file::PATH, "str", |call| Ok(hex(&sha2::Sha256::digest(file::bytes(call)?)))),
    native("uuid", &[], "str", uuid),
]);

fn decode_64(call: &Call) -> Result<Value> {
    let bytes = BASE64_NOPAD.decode(call.str(0)?.trim_end_matches('=').as_bytes());
    let bytes = bytes.map_err(|error| call.fail(format!("finds invalid base64: {error}")))?;
    String::from_utf8(bytes)
        .map(Value::from)
        .map_err(|_| call.fail("finds bytes that are not UTF-8 text"))
}

fn decode_32(call: &Call) -> Result<Value> {
    let bytes =
        BASE32_NOPAD.decode(call.str(0)?.trim_end_matches('=').to_ascii_uppercase().as_bytes());
    let bytes = bytes.map_err(|error| call.fail(format!("finds invalid base32: {error}")))?;
    Ok(String::from_utf8(bytes).map_or(Value::None, Value::from))
}

fn message<'a>(call: &'a Call) -> Result<&'a [u8]> {
    match call.optional_str(1)? {
        Some(name) if !name.eq_ignore_ascii_case("utf-8") && !name.eq_ignore_ascii_case("utf8") => {
            Err(call.refuse(format!("supports only the encoding utf-8, but got `{name}`")))
        }
        _ => call.str(0).map(str::as_bytes),
    }
}

fn digest<D: Digest>(call: &Call) -> Result<Value> {
    Ok(hex(&D::digest(message(call)?)))
}

fn hex(bytes: &[u8]) -> Value {
    HEXLOWER.encode(bytes).into()
}

/// A random UUID, of version 4.
fn uuid(call: &Call) -> Result<Value> {
    let mut bytes = [0; 16];
    call.context.host.random(&mut bytes).map_err(|error| call.fail(format!("fails: {error}")))?;
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| HEXLOWER.encode(&bytes[part])).join("-").into())
}
