//! Something that can stand at a place, and what there is to say about it.

use std::sync::Arc;

use gabion_lang::program::{Implementation, Place};
use gabion_lang::source::SourceFile;
use gabion_lang::types::{Declaration, DefaultValue, Type};
use gabion_lang::value::{Brief, Key};
use itertools::Itertools;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub label: String,
    pub sort: Sort,
    /// Its type, or a function's parameters. It may be empty, like `about`.
    pub detail: String,
    /// Markdown. Providers write some of it, so it may hold anything.
    pub about: String,
    /// What choosing it writes.
    pub text: String,
    /// The same with more, for editors that take snippets. `${1}` is the first stop, and a tab indents.
    pub snippet: Option<String>,
    pub(crate) definition: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Sort {
    Keyword,
    Field,
    Kind,
    Variable,
    Function,
    Type,
    Value,
    Library,
}

/// An argument, an attribute, an input or a member of one.
#[derive(Clone, Default)]
pub(crate) struct Field {
    pub declaration: Declaration,
    /// What a provider declares has none.
    pub file: Option<Arc<SourceFile>>,
    pub replaces: bool,
}

impl Candidate {
    pub(crate) fn new(sort: Sort, label: impl Into<String>, about: impl Into<String>) -> Self {
        let (label, about) = (label.into(), about.into());
        let (text, detail) = (label.clone(), String::new());
        Self { label, sort, detail, about, text, snippet: None, definition: None }
    }

    pub(crate) fn typed(self, ty: &Type) -> Self {
        Self { detail: brief(ty), ..self }
    }

    pub(crate) fn under(self, qualifier: &str) -> Self {
        let qualify = |name: String| format!("{qualifier}.{name}");
        let (label, text) = (qualify(self.label), qualify(self.text));
        Self { label, text, snippet: self.snippet.map(qualify), ..self }
    }

    /// The label with its detail, as source would have it.
    pub(crate) fn heading(&self) -> String {
        let is_joined = self.detail.is_empty() || self.sort == Sort::Function;
        format!("{}{}{}", self.label, if is_joined { "" } else { ": " }, self.detail)
    }
}

/// Empty if the type is not known. A type can be far larger than its source, so it is never written whole.
pub(crate) fn brief(ty: &Type) -> String {
    if matches!(ty, Type::Unknown) { String::new() } else { Brief(ty).to_string() }
}

impl Field {
    pub fn all_of(declarations: &[Declaration], file: Option<&Arc<SourceFile>>) -> Vec<Self> {
        let field = |it: &Declaration| Self {
            declaration: it.clone(),
            file: file.cloned(),
            replaces: false,
        };
        declarations.iter().map(field).collect()
    }

    pub fn arguments_of(implementation: &Implementation) -> Vec<Self> {
        let mut fields = Self::all_of(implementation.inputs(), declaring_file(implementation));
        if let Implementation::Leaf { kind, .. } = implementation {
            for field in &mut fields {
                field.replaces = kind.replace_fields.contains(&field.declaration.name);
            }
        }
        fields
    }

    /// A value of another type that is declared in the same file.
    pub fn part(&self, ty: &Type) -> Self {
        Self {
            declaration: Declaration::new("", ty.clone()),
            file: self.file.clone(),
            replaces: false,
        }
    }

    pub fn members(&self) -> Vec<Self> {
        match self.declaration.ty.required() {
            Type::Object { fields, .. } => Self::all_of(fields, self.file.as_ref()),
            _ => Vec::new(),
        }
    }

    /// That of a list or a map.
    pub fn element(&self) -> Option<Self> {
        match self.declaration.ty.required() {
            Type::List(element) | Type::Map(element) => Some(self.part(element)),
            _ => None,
        }
    }

    /// As something to read.
    pub fn candidate(&self) -> Candidate {
        let Declaration { name, span, ty, description, .. } = &self.declaration;
        let file = self.file.clone().filter(|_| !span.range().is_empty());
        let definition = file.map(|file| Place { file, span: *span });
        let secrecy = if self.declaration.is_marked_sensitive() { "Sensitive." } else { "" };
        let about = paragraphs([description, secrecy]);
        Candidate { definition, ..Candidate::new(Sort::Field, &**name, about).typed(ty) }
    }

    /// As something to give.
    pub fn with_rules(&self) -> Candidate {
        let candidate = self.candidate();
        Candidate { about: paragraphs([&candidate.about, &self.rules()]), ..candidate }
    }

    fn rules(&self) -> String {
        let declaration = &self.declaration;
        let default = match &declaration.default {
            None if declaration.is_required() => Some("Required.".to_owned()),
            Some(_) if declaration.is_marked_sensitive() => Some("It has a default.".to_owned()),
            Some(DefaultValue::Literal(value)) => {
                Some(format!("The default is `{}`.", Brief(value)))
            }
            Some(DefaultValue::Computed { file, expr }) => {
                Some(format!("The default is `{}`.", Brief(file.slice(expr.span()))))
            }
            None => None,
        };
        let demands = declaration.modifiers.demands().map(|it| format!("It must {it}."));
        let replaces = self.replaces.then(|| "A change replaces the object.".to_owned());
        default.into_iter().chain(demands).chain(replaces).join(" ")
    }
}

pub(crate) fn declaring_file(implementation: &Implementation) -> Option<&Arc<SourceFile>> {
    match implementation {
        Implementation::Composite { module, .. } => Some(&module.body.file),
        Implementation::Leaf { .. } => None,
    }
}

pub(crate) fn description_of(implementation: &Implementation) -> &str {
    match implementation {
        Implementation::Composite { module, .. } => {
            module.body.description.as_deref().unwrap_or("")
        }
        Implementation::Leaf { kind, .. } => &kind.description,
    }
}

/// A kind's description, what it takes, and what more it gives.
pub(crate) fn about_kind(implementation: &Implementation) -> String {
    let list = |title: &str, fields: &[Declaration]| {
        let lines = fields.iter().map(|it| format!("\n- `{}: {}`", Key(&it.name), Brief(&it.ty)));
        if fields.is_empty() { String::new() } else { format!("{title}\n{}", lines.format("")) }
    };
    let outputs = match implementation {
        Implementation::Composite { module, .. } => &module.output_types,
        Implementation::Leaf { kind, .. } => &kind.outputs,
    };
    let (takes, gives) = (list("Takes:", implementation.inputs()), list("Gives:", outputs));
    paragraphs([description_of(implementation), &takes, &gives])
}

pub(crate) fn paragraphs<const N: usize>(texts: [&str; N]) -> String {
    texts.iter().filter(|it| !it.is_empty()).join("\n\n")
}
