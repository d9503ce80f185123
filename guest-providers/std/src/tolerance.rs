//! What an action lets pass that would otherwise fail its step.

use gabion_sdk::{Error, Result};

/// A stream could take six times its length as JSON, and two must fit in a reply.
const MAX_ENCODED_SIZE: usize = 20 << 20;

/// The inputs behind it have no default in the schema: an action's trigger covers every input that is
/// not null, so a default would run each recorded action again.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub(crate) takes_failure: bool,
    takes_cut: bool,
}

impl Tolerance {
    pub(crate) fn new(fail_on_error: Option<bool>, cut_output: Option<bool>) -> Self {
        let takes_failure = fail_on_error == Some(false);
        Self { takes_failure, takes_cut: cut_output.unwrap_or(takes_failure) }
    }

    /// `bytes` as an output. `what` starts the error for one that is not whole, or not wholly kept.
    pub(crate) fn text(self, what: &str, bytes: &[u8], was_cut: bool) -> Result<String> {
        let text = String::from_utf8_lossy(bytes);
        let overflow = overflow(&text);
        if (was_cut || overflow.is_some()) && !self.takes_cut {
            let advice = "if its start is enough, set `cut-output: true`";
            return Err(Error::Failed(format!("{what} is too long to keep whole; {advice}")));
        }
        Ok(match overflow {
            Some(end) => format!("{}\n[cut off: too long for a reply]\n", &text[..end]),
            None => text.into_owned(),
        })
    }
}

/// Where `text`, with JSON's escapes, stops fitting a reply.
fn overflow(text: &str) -> Option<usize> {
    let mut encoded_size = 0;
    let first_beyond = text.char_indices().find(|(_, character)| {
        encoded_size += match character {
            '\n' | '\r' | '\t' | '"' | '\\' => 2,
            '\0'..' ' => 6,
            other => other.len_utf8(),
        };
        encoded_size > MAX_ENCODED_SIZE
    });
    first_beyond.map(|(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_output_that_overflows_a_reply_is_cut_only_on_request() {
        let (strict, zeros) = (Tolerance::new(None, None), vec![0; 4 << 20]);
        assert_eq!(strict.text("it", b"a\xff\0", false).unwrap(), "a\u{fffd}\0");
        for refusing in [strict, Tolerance::new(Some(false), Some(false))] {
            let error = refusing.text("it", &zeros, false).unwrap_err().to_string();
            assert!(error.starts_with("it is too long to keep whole"), "{error}");
        }
        for cutting in [Tolerance::new(None, Some(true)), Tolerance::new(Some(false), None)] {
            let cut = cutting.text("it", &zeros, false).unwrap();
            assert_eq!(cut.find('\n'), Some(MAX_ENCODED_SIZE / 6));
        }
    }
}
