//! Paths as text, with no look at the file system.

use relative_path::RelativePath;

/// `path` from the absolute directory `base`, without `.`, `..` or repeated slashes.
pub(super) fn normalize(base: &str, path: &str) -> String {
    let joined = [base, "/", path.strip_prefix('/').unwrap_or(path)].concat();
    if joined.starts_with('/')
        && joined.as_bytes()[1..]
            .split(|it| *it == b'/')
            .all(|it| !matches!(it, b"" | b"." | b".."))
    {
        return joined;
    }
    let whole = RelativePath::new(base).join_normalized(path);
    // Nothing is above the top.
    format!("/{}", Vec::from_iter(whole.iter().skip_while(|it| *it == "..")).join("/"))
}

/// Of the named directories, the deepest that holds `path`, and the way from there. All are normalised.
pub(super) fn deepest<'a, T>(
    directories: &'a [(T, String)],
    path: &'a str,
) -> Option<(&'a T, &'a str)> {
    let holders = directories.iter().filter_map(|(directory, name)| {
        let rest = path.strip_prefix(name.trim_end_matches('/'))?;
        Some((directory, if rest.is_empty() { rest } else { rest.strip_prefix('/')? }))
    });
    let (directory, rest) = holders.min_by_key(|(_, rest)| rest.len())?;
    Some((directory, if rest.is_empty() { "." } else { rest }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_and_slashes_are_resolved() {
        assert_eq!(normalize("/project", "./a//b/../c/"), "/project/a/c");
        assert_eq!(normalize("/project", "../../.."), "/");
        assert_eq!(normalize("", "/a/.../b"), "/a/.../b");
    }

    #[test]
    fn the_deepest_directory_is_matched_by_whole_segments() {
        let find = |names: &[&'static str], path| {
            let named = Vec::from_iter(names.iter().map(|name| (*name, name.to_string()))).leak();
            deepest(named, path).map(|(name, rest)| (*name, rest))
        };
        let all = ["/a/out/", "/", "/a"];
        assert_eq!(find(&all, "/a/out/x"), Some(("/a/out/", "x")));
        assert_eq!(find(&all, "/a/out"), Some(("/a/out/", ".")));
        assert_eq!(find(&all, "/a/outer/x"), Some(("/a", "outer/x")));
        assert_eq!(find(&all, "/b"), Some(("/", "b")));
        assert_eq!(find(&all, "/"), Some(("/", ".")));
        assert_eq!(find(&["/a"], "/ab"), None);
    }
}
