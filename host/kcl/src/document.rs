//! What a program evaluates to.

use gabion_select::{Format, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Document {
    One(Value),
    /// What `manifests.yaml_stream` was given.
    Stream(Vec<Value>),
}

impl Document {
    /// Several documents are one list.
    pub fn into_value(self) -> Value {
        match self {
            Self::One(value) => value,
            Self::Stream(documents) => match <[Value; 1]>::try_from(documents) {
                Ok([only]) => only,
                Err(documents) => Value::List(documents),
            },
        }
    }

    /// The text of what `selectors` name. With none, YAML keeps the documents of a stream apart.
    pub fn render<S: AsRef<str>>(
        self,
        selectors: &[S],
        format: Format,
    ) -> Result<String, gabion_select::Error> {
        match self {
            Self::Stream(documents) if selectors.is_empty() && format == Format::Yaml => {
                let texts: Result<Vec<_>, _> =
                    documents.iter().map(|it| it.render(format)).collect();
                Ok(texts?.join("---\n"))
            }
            _ if selectors.is_empty() => self.into_value().render(format),
            _ => self.into_value().select(selectors)?.render(format),
        }
    }
}
