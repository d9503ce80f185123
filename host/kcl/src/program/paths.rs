//! The host's paths, which are text.

/// The empty path is the root, and `/` is the top of the absolute ones.
pub(super) fn join(directory: &str, name: &str) -> String {
    match directory {
        _ if name.starts_with('/') => name.to_owned(),
        "" | "/" => format!("{directory}{name}"),
        _ => format!("{directory}/{name}"),
    }
}

pub(super) fn parent(path: &str) -> Option<&str> {
    match path.rsplit_once('/') {
        _ if matches!(path, "" | "/") => None,
        Some(("", _)) => Some("/"),
        Some((directory, _)) => Some(directory),
        None => Some(""),
    }
}

/// The parts of `path` below `directory`, if it lies there.
pub(super) fn below<'a>(directory: &str, path: &'a str) -> Option<Vec<&'a str>> {
    let rest = if path == directory { "" } else { path.strip_prefix(&join(directory, ""))? };
    (!rest.starts_with('/')).then(|| rest.split('/').filter(|part| !part.is_empty()).collect())
}
