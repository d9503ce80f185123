//! Paths as text, with no look at the file system.

use relative_path::RelativePath;

/// `path` from the absolute directory `base`, without `.`, `..` or repeated slashes.
pub(super) fn normalize(base: &str, path: &str) -> String {
    let whole = RelativePath::new(base).join_normalized(path);
    // Nothing is above the top.
    format!("/{}", Vec::from_iter(whole.iter().skip_while(|it| *it == "..")).join("/"))
}

/// Of the named directories, the deepest that holds the normalised `path`, and the way from there.
pub(super) fn deepest<T>(directories: Vec<(T, String)>, path: &str) -> Option<(T, &str)> {
    let holders = directories.into_iter().filter_map(|(directory, name)| {
        let rest = path.strip_prefix(normalize("", &name).trim_end_matches('/'))?;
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
            deepest(names.iter().map(|name| (*name, name.to_string())).collect(), path)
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
