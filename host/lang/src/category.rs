use std::fmt;
use std::str::FromStr;

/// The three sorts of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Category {
    Resource,
    DataSource,
    Action,
}

impl Category {
    pub const ALL: [Category; 3] = [Category::Resource, Category::DataSource, Category::Action];

    /// The word that starts a reference or an address, such as `data-source`.
    pub fn as_str(self) -> &'static str {
        match self {
            Category::Resource => "resource",
            Category::DataSource => "data-source",
            Category::Action => "action",
        }
    }

    /// The key of the block that declares such nodes, such as `data-sources`.
    pub fn block(self) -> &'static str {
        match self {
            Category::Resource => "resources",
            Category::DataSource => "data-sources",
            Category::Action => "actions",
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Category {
    type Err = ParseCategoryError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Category::ALL
            .into_iter()
            .find(|category| category.as_str() == text)
            .ok_or(ParseCategoryError)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected `resource`, `data-source` or `action`")]
#[non_exhaustive]
pub struct ParseCategoryError;
