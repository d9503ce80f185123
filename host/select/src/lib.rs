//! Selects fields of JSON and YAML documents, and prints them as JSON, YAML or bare text.
//!
//! Keys keep their order and numbers keep their text. The crate does no I/O and builds for the
//! browser. Its tests are in `tests/select`.
//!
//! ```
//! use gabion_select::{Format, Syntax, select};
//!
//! let text = "pools:\n- {name: web, cpu: 1.50}\nlabels: {app.io/tier: front}";
//! let cpu = select(text, Syntax::Detect, &["pools.0.cpu"])?;
//! assert_eq!(cpu.render(Format::Raw)?, "1.50");
//! let tier = select(text, Syntax::Detect, &["labels['app.io/tier']"])?;
//! assert_eq!(tier.render(Format::Json)?, "\"front\"\n");
//! # Ok::<(), gabion_select::Error>(())
//! ```
#![warn(missing_docs)]

#[doc(hidden)]
pub mod digits;
mod encoding;
mod error;
mod format;
mod json;
mod literal;
mod selector;
mod value;
#[doc(hidden)]
pub mod yaml;

pub use encoding::decode;
pub use error::{Error, ErrorKind, Position};
pub use format::Format;
pub use value::{Number, Object, Value};

/// How deep the lists and objects of a text may nest.
const MAX_DEPTH: usize = 256;

/// Up to this many keys, comparing with each is quicker than keeping a set.
const FEW_KEYS: usize = 24;

/// The language of a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// JSON if the text is JSON or opens like it, so that broken JSON is an error. Otherwise YAML.
    #[default]
    Detect,
    /// JSON or JSON Lines.
    Json,
    /// YAML 1.2, with merge keys.
    Yaml,
}

/// Reads a whole text. Several documents read as one list.
///
/// ```
/// use gabion_select::{Syntax, parse};
///
/// assert_eq!(parse("a: 1\n---\na: 2", Syntax::Yaml), parse(r#"[{"a":1},{"a":2}]"#, Syntax::Json));
/// ```
pub fn parse(text: &str, syntax: Syntax) -> Result<Value, Error> {
    select::<&str>(text, syntax, &[])
}

/// Gives what [`parse`] and then [`Value::select`] would. All of a JSON text is checked, but only the
/// selected values are built.
pub fn select<S: AsRef<str>>(text: &str, syntax: Syntax, selectors: &[S]) -> Result<Value, Error> {
    let text = text.trim_start_matches('\u{feff}');
    if syntax != Syntax::Yaml {
        match json::check(text) {
            Ok(root) => return selector::select(root, selectors),
            Err(error) if syntax == Syntax::Json || json::opens_like_json(text) => {
                return Err(error);
            }
            Err(_) => {}
        }
    }
    let document = match yaml::read(text) {
        Ok(document) => document,
        // JSON is YAML too, but the parser refuses some of it, such as escaped surrogate pairs.
        Err(error) => return selector::select(json::check(text).map_err(|_| error)?, selectors),
    };
    if selectors.is_empty() { Ok(document) } else { document.select(selectors) }
}
