//! From the text of an import to a library's identity, and from that to the place of its bytes.

mod path;
mod unobin;

use relative_path::RelativePath;

use crate::diagnostic::Diagnostic;
pub use path::{LibraryPath, ParseLibraryPathError};

const BAD_PATH: &str = "gabion.import.path";

/// Where a library's bytes are read. Nothing records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibrarySource<'a> {
    /// Such as `std`.
    BuiltIn(&'a str),
    /// A component or a directory, named from the root.
    Path(&'a str),
}

impl<'a> LibrarySource<'a> {
    /// It needs no import, since state may name a library that has left the sources.
    pub fn of(library: &'a LibraryPath) -> Self {
        let path = library.as_str().trim_start_matches("./").trim_end_matches('/');
        library.built_in().map_or(Self::Path(path), Self::BuiltIn)
    }

    pub fn path(self) -> Option<&'a str> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }
}

/// Which of a provider's kinds an import shows.
#[derive(Clone, Debug)]
pub(crate) enum View {
    All,
    /// Those whose names start with this and a hyphen, which are left out.
    Service(String),
    Only(&'static [&'static str]),
}

/// The provider that a file in `directory` imports as `text`.
pub(crate) fn identify(directory: &str, text: &str) -> Result<(LibraryPath, View), Diagnostic> {
    const CHOICES: &str = "import 'gabion:std', 'gabion:aws', a component such as './providers/dns.wasm', or a directory such as './network'";
    let parsed = match unobin::import(text) {
        Some(import) => return import,
        None if is_relative(text) && !directory.is_empty() => {
            format!("./{}", join(directory, text)).parse()
        }
        None if is_relative(text) || text.starts_with("gabion:") => text.parse::<LibraryPath>(),
        None => {
            let shown = text.escape_debug();
            let message = format!(
                "'{shown}' is neither a built-in provider nor a path that starts with `./`"
            );
            return Err(Diagnostic::error(BAD_PATH, message).with_hint(CHOICES));
        }
    };
    Ok((parsed.map_err(|error| Diagnostic::error(BAD_PATH, error.to_string()))?, View::All))
}

/// Whether an import names a composite library, and not a provider.
pub(crate) fn is_composite(text: &str) -> bool {
    is_relative(text) && !text.ends_with(".wasm")
}

fn is_relative(path: &str) -> bool {
    matches!(path.split('/').next(), Some("." | ".."))
}

/// The directory of a file, both named from the root.
pub(crate) fn directory_of(file: &str) -> &str {
    RelativePath::new(file).parent().map_or("", RelativePath::as_str)
}

/// `relative` as seen from `directory`, named from the root. It may start with `..`.
pub(crate) fn join(directory: &str, relative: &str) -> String {
    RelativePath::new(directory).join_normalized(relative).into_string()
}
