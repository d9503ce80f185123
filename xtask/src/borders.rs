//! Checks what may depend on what: among the crates, and among the top-level modules of each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::files;
use crate::workspace::{self, cargo, command};

/// Each crate, without its default features, and what it must not pull in.
const FORBIDDEN: [(&str, &[&str]); 3] = [
    ("gabion-sandbox", &["gabion-engine"]),
    ("gabion-store", &["gabion-engine"]),
    ("gabion", &["axum", "clap", "indicatif"]),
];

pub(crate) fn between_crates() -> Result<()> {
    for (package, forbidden) in FORBIDDEN {
        let flags =
            ["tree", "--locked", "--no-default-features", "--edges=no-dev", "--prefix=none"];
        let tree = workspace::output(cargo().args(flags).args(["--package", package]))?;
        let mut names = tree.lines().filter_map(|line| line.split(' ').next());
        let found = names.find(|name| forbidden.contains(name));
        ensure!(found.is_none(), "{package} must not depend on {}", found.unwrap_or_default());
    }
    Ok(())
}

pub(crate) fn between_modules() -> Result<()> {
    let roots = ["ls-files", "--", "*/src/lib.rs", "*/src/main.rs"];
    let mut faults = BTreeSet::new();
    for root in workspace::output(command("git").args(roots))?.lines() {
        let pairs = mutual_imports(&workspace::root().join(root))?.into_iter();
        faults.extend(pairs.map(|(one, other)| format!("\n    {root}: {one} and {other}")));
    }
    ensure!(faults.is_empty(), "these modules import each other:{}", String::from_iter(faults));
    Ok(())
}

fn mutual_imports(root: &Path) -> Result<Vec<(String, String)>> {
    let sources = root.with_file_name("");
    // The module that each name of the crate's root stands for.
    let mut homes = BTreeMap::new();
    for item in tokens(root)?.split(|token| token.to_string() == ";") {
        let path = item.iter().map(ToString::to_string).skip_while(|word| word != "use");
        let text = String::from_iter(path.skip(1).map(|word| word + " "));
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let names = Vec::from_iter(words.filter(|it| !["", "self", "crate", "as"].contains(it)));
        homes.extend(names.iter().map(|name| (name.to_string(), names[0].to_owned())));
    }
    homes.retain(|name, _| {
        !sources.join(name).is_dir() && !sources.join(name.clone() + ".rs").is_file()
    });
    let mut imports = BTreeSet::new();
    for file in files::under(&sources)? {
        if file.extension().is_none_or(|it| it != "rs") || file.ends_with("tests.rs") {
            continue;
        }
        let module = PathBuf::from_iter(file.with_extension("").iter().filter(|it| *it != "mod"));
        let top = module.iter().next().unwrap_or_default().display().to_string();
        for name in names_of_root(&tokens(&sources.join(&file))?, module.iter().count()) {
            imports.insert((top.clone(), homes.get(&name).cloned().unwrap_or(name)));
        }
    }
    let is_mutual = |(a, b): &&(String, String)| a < b && imports.contains(&(b.clone(), a.clone()));
    Ok(imports.iter().filter(is_mutual).cloned().collect())
}

fn tokens(file: &Path) -> Result<Vec<TokenTree>> {
    let stream = String::from_utf8(files::read(file)?)?.parse::<TokenStream>();
    Ok(stream.map_err(|error| anyhow!("{}: {error}", file.display()))?.into_iter().collect())
}

/// The names that code, `depth` modules below the crate's root, takes from that root.
fn names_of_root(code: &[TokenTree], depth: usize) -> Vec<String> {
    let word = |at: usize| match code.get(at) {
        Some(TokenTree::Group(_)) | None => String::new(),
        Some(token) => token.to_string(),
    };
    let mut names = Vec::new();
    for (at, token) in code.iter().enumerate() {
        let is_module = at >= 2 && word(at - 2) == "mod";
        if let TokenTree::Group(group) = token
            && !(is_module && word(at - 1) == "tests")
        {
            let inner = Vec::from_iter(group.stream());
            names.extend(names_of_root(&inner, depth + usize::from(is_module)));
        }
        // Each step of a path is three tokens: a word and two colons.
        let steps = match word(at).as_str() {
            "crate" => 1,
            _ if (0..depth).all(|step| word(at + 3 * step) == "super") => depth,
            _ => continue,
        };
        match code.get(at + 3 * steps).filter(|_| word(at + 3 * steps - 1) == ":") {
            Some(TokenTree::Group(list)) if list.delimiter() == Delimiter::Brace => {
                let list = Vec::from_iter(list.stream());
                let paths = list.split(|token| token.to_string() == ",");
                names.extend(paths.filter_map(|path| Some(path.first()?.to_string())));
            }
            name => names.extend(name.map(ToString::to_string)),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `b` imports `a`, which imports `b`.
    fn is_cycle(file: &str, code: &str) -> bool {
        let top = tempfile::tempdir().unwrap();
        let root = "mod a; mod b; pub use self::a::{Other, Inner as Shown};";
        for (path, text) in [("lib.rs", root), ("a.rs", "use crate::b::B;"), (file, code)] {
            files::write(&top.path().join(path), text).unwrap();
        }
        !mutual_imports(&top.path().join("lib.rs")).unwrap().is_empty()
    }

    #[test]
    fn an_import_is_found_however_it_is_spelt() {
        assert!(is_cycle("b.rs", "use crate::{c, a::{X, Y}};"));
        assert!(is_cycle("b.rs", "use crate::Shown;"));
        assert!(is_cycle("b/mod.rs", "use super::Other;"));
        assert!(is_cycle("b/c.rs", "fn f() { vec![super::super::a::g()] }"));
        assert!(is_cycle("b.rs", "mod c { use super::super::a; }"));
    }

    #[test]
    fn a_comment_a_test_or_a_namesake_is_no_import() {
        assert!(!is_cycle("b.rs", "/// [`crate::a`]\npub(crate) const A: &str = \"crate::a\";"));
        assert!(!is_cycle("b.rs", "mod tests { use crate::a; }"));
        assert!(!is_cycle("b/c.rs", "use super::a; use crate::{c::a, c::{Other}};"));
    }
}
