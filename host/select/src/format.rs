use crate::literal::quoted;
use crate::selector::Node;
use crate::{Error, ErrorKind, Value, json, yaml};

/// How a value is printed. It parses from its name, and the empty name means JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// JSON, indented by four spaces, with a final newline.
    #[default]
    Json,
    /// One YAML document. Strings that YAML 1.1 or 1.2 would misread are quoted.
    Yaml,
    /// A scalar's own text, with no quotes and no newline. Null is the empty text.
    Raw,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[Self::Json, Self::Yaml, Self::Raw];

    /// `json`, `yaml` or `raw`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Yaml => "yaml",
            Self::Raw => "raw",
        }
    }
}

impl std::str::FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().copied().find(|format| format.name() == name);
        found.or(name.is_empty().then(Self::default)).ok_or_else(|| {
            let message = format!("unknown format {}; use json, yaml or raw", quoted(name));
            Error::new(ErrorKind::UnknownFormat, message)
        })
    }
}

impl Value {
    /// The text to print. Only [`Format::Raw`] can fail: it refuses lists and objects.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        match format {
            Format::Json => Ok(json::write(self)),
            Format::Yaml => Ok(yaml::to_string(self)),
            Format::Raw => self.raw().map(str::to_owned).ok_or_else(|| {
                let kind = self.kind().phrase();
                let message =
                    format!("raw prints one scalar, but this is {kind}; use --format json");
                Error::new(ErrorKind::NotScalar, message)
            }),
        }
    }
}
