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
            let message = format!("unknown format {}; use json, yaml or raw", json::quoted(name));
            Error::new(ErrorKind::UnknownFormat, message)
        })
    }
}

impl Value {
    /// The text to print. Only [`Format::Raw`] can fail: it refuses lists and objects.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        match (format, self) {
            (Format::Json, _) => Ok(json::write(self)),
            (Format::Yaml, _) => Ok(yaml::write(self)),
            (Format::Raw, Self::Null) => Ok(String::new()),
            (Format::Raw, Self::Bool(truth)) => Ok(truth.to_string()),
            (Format::Raw, Self::Number(number)) => Ok(number.as_str().to_owned()),
            (Format::Raw, Self::String(text)) => Ok(text.clone()),
            (Format::Raw, Self::List(_) | Self::Object(_)) => {
                let kind = self.kind().phrase();
                let message =
                    format!("raw prints one scalar, but this is {kind}; use --format json");
                Err(Error::new(ErrorKind::NotScalar, message))
            }
        }
    }
}
