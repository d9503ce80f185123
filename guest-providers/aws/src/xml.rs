//! XML answers as a tree that owns its text. A path is names joined by `/`, without namespaces.

use std::str::FromStr;

use gabion_sdk::{Error, Result};

/// Deeper than any answer of AWS, and shallow enough for the stack.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    pub name: String,
    /// Its own text.
    pub content: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The document's root.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let document = roxmltree::Document::parse(text.trim_start())
            .map_err(|error| Error::failed(format!("AWS's answer is not XML: {error}")))?;
        Ok(Self::of(document.root_element(), MAX_DEPTH))
    }

    fn of(node: roxmltree::Node, depth: usize) -> Self {
        let children = node.children().filter(|child| child.is_element() && depth > 0);
        Self {
            name: node.tag_name().name().to_owned(),
            content: node.text().unwrap_or_default().to_owned(),
            children: children.map(|child| Self::of(child, depth - 1)).collect(),
        }
    }

    /// Without attributes.
    pub fn to_xml(&self) -> String {
        match &self.children[..] {
            [] => leaf(&self.name, &self.content),
            children => node(&self.name, children.iter().map(Self::to_xml).collect::<String>()),
        }
    }

    /// Every element at `path`.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            let children = parents.into_iter().flat_map(|parent| &parent.children);
            children.filter(|child| child.name == name).collect()
        })
    }

    /// The first element at `path`.
    pub fn get(&self, path: &str) -> Option<&Self> {
        self.all(path).first().copied()
    }

    /// The first element called `name`, at any depth.
    pub fn descendant(&self, name: &str) -> Option<&Self> {
        self.get(name).or_else(|| self.children.iter().find_map(|child| child.descendant(name)))
    }

    /// The text at `path`, unless it is missing or empty.
    pub fn text(&self, path: &str) -> Option<String> {
        self.get(path).map(|found| found.content.clone()).filter(|text| !text.is_empty())
    }

    /// The number or boolean at `path`.
    pub fn value<T: FromStr>(&self, path: &str) -> Option<T> {
        self.get(path)?.content.trim().parse().ok()
    }

    /// The text at `path`, which AWS always sends.
    pub fn required(&self, path: &str) -> Result<String> {
        self.text(path).ok_or_else(|| self.lacks(path))
    }

    /// The element at `path`, which AWS always sends.
    pub fn child(&self, path: &str) -> Result<&Self> {
        self.get(path).ok_or_else(|| self.lacks(path))
    }

    fn lacks(&self, path: &str) -> Error {
        Error::failed(format!("AWS's answer has no {path} in {}", self.name))
    }
}

/// An XML element that holds others.
pub(crate) fn node(name: &str, content: impl AsRef<str>) -> String {
    format!("<{name}>{}</{name}>", content.as_ref())
}

/// An XML element that holds text.
pub(crate) fn leaf(name: &str, text: impl ToString) -> String {
    let text = text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    node(name, text.replace('\r', "&#13;").replace('\n', "&#10;"))
}

/// Nothing for `None`.
pub(crate) fn optional_leaf(name: &str, text: &Option<impl ToString>) -> String {
    text.as_ref().map(|text| leaf(name, text.to_string())).unwrap_or_default()
}
