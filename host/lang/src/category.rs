use strum::{Display, EnumString, IntoStaticStr};

/// The three sorts of node.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Category {
    Resource,
    DataSource,
    Action,
}

impl Category {
    pub const ALL: [Category; 3] = [Category::Resource, Category::DataSource, Category::Action];

    /// The word that starts a reference or an address, such as `data-source`.
    pub fn as_str(self) -> &'static str {
        self.into()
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
