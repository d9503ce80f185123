//! The wrapper around every stored object and saved plan: one line of JSON.
//!
//! The checksum needs no key and finds accidents, so damage is never mistaken for a wrong key. The
//! cipher authenticates the header along with the payload, and finds everything else.

use std::borrow::Cow;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use gabion_lang::Digest;
use serde::{Deserialize, Serialize};

use crate::error::{Subject, unencodable};
use crate::{Backend, DecryptError, Encrypter, ErrorKind, Noop, StackId, StateError};

/// Version 1 is unobin's envelope, whose header is not authenticated.
const VERSION: u64 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PayloadType {
    #[display("a plan")]
    Plan,
    #[display("a state snapshot")]
    State,
    #[display("a journal batch")]
    Journal,
    #[display("the name of the current snapshot")]
    Current,
    /// A state that could not be written to its store.
    #[display("a rescued state")]
    Rescue,
    /// What a server keeps besides state: a bundle, a plan, a run or its events.
    #[display("a server's record")]
    Record,
}

/// What an envelope says of itself. It is authenticated only once [`open`] has succeeded.
#[derive(Debug, Clone, PartialEq)]
pub struct Header {
    pub payload_type: PayloadType,
    pub encrypter: Backend,
    pub stack: StackId,
    key_label: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Envelope<'a> {
    envelope_version: u64,
    payload_type: PayloadType,
    factory: String,
    stack: String,
    encrypter: Backend,
    key: String,
    checksum: String,
    #[serde(borrow)]
    ciphertext: Cow<'a, str>,
}

pub async fn seal(
    encrypter: &dyn Encrypter,
    payload_type: PayloadType,
    stack: &StackId,
    payload: impl AsRef<[u8]>,
) -> Result<Vec<u8>, StateError> {
    let header = Header {
        payload_type,
        encrypter: encrypter.backend(),
        stack: stack.clone(),
        key_label: encrypter.key_label().await?,
    };
    let authenticated = header.authenticated_bytes()?;
    let sealed = encrypter.encrypt(&authenticated, payload.as_ref()).await?;
    // A state may be large, so no more than two forms of it are held at once.
    drop(payload);
    let ciphertext = BASE64.encode(sealed);
    let mut bytes = serde_json::to_vec(&Envelope {
        envelope_version: VERSION,
        payload_type,
        factory: header.stack.factory,
        stack: header.stack.stack,
        encrypter: header.encrypter,
        key: header.key_label,
        checksum: checksum(&authenticated, &ciphertext),
        ciphertext: "".into(),
    })
    .map_err(unencodable)?;
    // Base64 needs no escapes.
    bytes.truncate(bytes.len() - br#""}"#.len());
    Ok([&bytes[..], ciphertext.as_bytes(), b"\"}\n"].concat())
}

/// Reads a saved plan's header, to learn which encrypter and stack to [`open`] it with.
pub fn peek(bytes: &[u8]) -> Result<Header, StateError> {
    Ok(parse(&Subject::plan(), bytes)?.0)
}

/// The encrypter that is named in the `header` that [`Encrypter::decrypt`] is given.
pub fn encrypter_in(header: &[u8]) -> Option<Backend> {
    type Parts = (u64, PayloadType, String, String, Backend, String);
    Some(serde_json::from_slice::<Parts>(header).ok()?.4)
}

/// Gives the payload, if it was sealed for this purpose and this stack, under this encrypter's key.
pub async fn open(
    encrypter: &dyn Encrypter,
    payload_type: PayloadType,
    stack: &StackId,
    bytes: &[u8],
) -> Result<Vec<u8>, StateError> {
    let subject = match payload_type {
        PayloadType::Plan => Subject::plan(),
        PayloadType::Record => Subject::state("the server's record".into()),
        _ => Subject::state("the state file".into()),
    };
    open_subject(&subject, encrypter, payload_type, stack, bytes).await
}

pub(crate) async fn open_subject(
    subject: &Subject,
    encrypter: &dyn Encrypter,
    payload_type: PayloadType,
    stack: &StackId,
    bytes: &[u8],
) -> Result<Vec<u8>, StateError> {
    let (header, ciphertext) = parse(subject, bytes)?;
    if header.payload_type != payload_type {
        let problem = format!("holds {}, not {payload_type}", header.payload_type);
        return Err(subject.error(ErrorKind::Misplaced, problem));
    }
    if header.stack != *stack {
        let problem = format!("belongs to the stack {}, not to {stack}", header.stack);
        return Err(subject.error(ErrorKind::Misplaced, problem));
    }
    let (sealed_by, configured) = (&header.encrypter, encrypter.backend());
    check_both_or_neither_encrypt(subject, sealed_by, &configured)?;

    let ciphertext =
        BASE64.decode(&*ciphertext).map_err(|_| subject.damaged("its payload is not base64"))?;
    let authenticated = header.authenticated_bytes()?;
    encrypter.decrypt(&header.key_label, &authenticated, ciphertext).await.map_err(|error| {
        match error {
            DecryptError::Unavailable(error) => error,
            DecryptError::Altered => subject.damaged("it fails authentication under its own key"),
            DecryptError::WrongKey => {
                let problem = format!("was encrypted with another key than that of `{configured}`");
                subject.error(ErrorKind::WrongKey, problem).with_hint(format!(
                    "nothing was changed; supply the key that `{sealed_by}` had when it was written{}",
                    subject.way_to_new_key()
                ))
            }
        }
    })
}

/// Whether `bytes` is the start of an envelope whose write was cut off. No change to a single byte
/// of a whole envelope both removes its newline and leaves its JSON unfinished.
pub(crate) fn is_torn(bytes: &[u8]) -> bool {
    !bytes.ends_with(b"\n")
        && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_err_and(|e| e.is_eof())
}

fn check_both_or_neither_encrypt(
    subject: &Subject,
    sealed_by: &Backend,
    configured: &Backend,
) -> Result<(), StateError> {
    let (problem, hint) = match (sealed_by.name == Noop::NAME, configured.name == Noop::NAME) {
        (true, false) => (
            format!("is not encrypted, but the stack asks for `{configured}`"),
            "anyone could have written it; if the stack did use `noop {}`, set `encryption` back"
                .to_owned(),
        ),
        (false, true) => (
            format!("is encrypted with `{sealed_by}`, but the stack asks for no encryption"),
            format!("write `encryption: {sealed_by}` in the stack file"),
        ),
        _ => return Ok(()),
    };
    Err(subject
        .error(ErrorKind::EncryptionMismatch, problem)
        .with_hint(hint + subject.way_to_new_key()))
}

fn parse<'a>(subject: &Subject, bytes: &'a [u8]) -> Result<(Header, Cow<'a, str>), StateError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Versioned {
        envelope_version: u64,
    }

    let envelope = match serde_json::from_slice::<Envelope>(bytes) {
        Ok(envelope) => envelope,
        Err(_) => {
            return Err(match serde_json::from_slice(bytes) {
                Ok(Versioned { envelope_version: found }) if found != VERSION => {
                    subject.unsupported(found, VERSION)
                }
                _ if is_torn(bytes) => subject.damaged("it is cut short"),
                _ => subject.damaged("it is not in the form that Gabion writes"),
            });
        }
    };
    if !matches!(bytes.last(), Some(b'\n' | b'}')) {
        return Err(subject.damaged("it has stray bytes at its end"));
    }
    let header = Header {
        payload_type: envelope.payload_type,
        encrypter: envelope.encrypter,
        stack: StackId::new(envelope.factory, envelope.stack).map_err(|e| subject.damaged(e))?,
        key_label: envelope.key,
    };
    // The checksum covers our version, so it matches if nothing but the number was changed.
    let is_sound =
        checksum(&header.authenticated_bytes()?, &envelope.ciphertext) == envelope.checksum;
    match (envelope.envelope_version, is_sound) {
        (VERSION, true) => Ok((header, envelope.ciphertext)),
        (VERSION, false) | (_, true) => Err(subject.damaged("its checksum does not match")),
        (other, false) => Err(subject.unsupported(other, VERSION)),
    }
}

fn checksum(authenticated: &[u8], ciphertext: &str) -> String {
    Digest::of_parts([authenticated, ciphertext.as_bytes()]).to_string()
}

impl Header {
    fn authenticated_bytes(&self) -> Result<Vec<u8>, StateError> {
        let Self { payload_type, encrypter, stack, key_label } = self;
        serde_json::to_vec(&(
            VERSION,
            payload_type,
            &stack.factory,
            &stack.stack,
            encrypter,
            key_label,
        ))
        .map_err(unencodable)
    }
}
