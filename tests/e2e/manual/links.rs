//! Every link within the repository leads somewhere, and the README leads to every page.

use std::collections::HashMap;
use std::path::Path;

use super::page::Page;
use crate::harness::repository;

#[test]
fn relative_links_and_anchors_resolve() {
    let mut broken = Vec::new();
    for page in Page::all() {
        let relative = page.links.iter().filter(|link| !link.contains("://"));
        let faults = relative.filter(|link| !resolves(&page.path, link));
        broken.extend(faults.map(|link| format!("{}: {link}", page.path)));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn resolves(from: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.into() } else { Path::new(from).with_file_name(file) };
    let has_anchor =
        || anchors(&Page::read(target.to_str().unwrap())).iter().any(|it| it == anchor);
    repository().join(&target).exists() && (anchor.is_empty() || has_anchor())
}

/// As GitHub makes them of headings.
fn anchors(page: &Page) -> Vec<String> {
    let mut seen = HashMap::new();
    let anchor = |heading: &String| {
        let mut name = heading.to_lowercase().replace(' ', "-");
        name.retain(|it| it.is_alphanumeric() || "-_".contains(it));
        match *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0) {
            0 => name,
            earlier => format!("{name}-{earlier}"),
        }
    };
    page.headings.iter().map(anchor).collect()
}

#[test]
fn the_readme_lists_every_page() {
    let readme = Page::read("README.md");
    for Page { path, .. } in Page::all() {
        assert!(path == readme.path || readme.links.contains(&path), "{path} is not in the README");
    }
}
