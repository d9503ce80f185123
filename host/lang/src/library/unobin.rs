//! The import paths of unobin's own libraries, which stand for the built-in providers.

use super::{BAD_PATH, LibraryPath, View};
use crate::diagnostic::Diagnostic;

impl LibraryPath {
    /// The built-in provider in place of one of unobin's libraries, whichever `//package` follows.
    pub fn of_unobin(text: &str) -> Option<LibraryPath> {
        let name = text.split("//").next()?.strip_prefix("github.com/cloudboss/unobin-library-")?;
        format!("gabion:{name}").parse().ok()
    }
}

/// `None` for a path that is not one of them.
pub(super) fn import(text: &str) -> Option<Result<(LibraryPath, View), Diagnostic>> {
    let library = LibraryPath::of_unobin(text)?;
    let view = match (library.built_in()?, text.split_once("//").unwrap_or_default().1) {
        ("std", "") => View::All,
        ("aws", "config") => View::Only(&[]),
        ("aws", "meta") => View::Only(&["region", "partition"]),
        ("aws", package) if let Some(name) = package.strip_prefix("service/") => {
            View::Service(name.to_owned())
        }
        ("aws", _) => {
            let hint =
                "import 'gabion:aws', or end the path in `//service/NAME`, `//meta` or `//config`";
            let error = Diagnostic::error(BAD_PATH, "this is not a package of the AWS library");
            return Some(Err(error.with_hint(hint)));
        }
        _ => return None,
    };
    Some(Ok((library, view)))
}
