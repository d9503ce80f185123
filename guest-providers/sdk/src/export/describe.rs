//! Turns [`Shape`]s into the schema that the host reads.

use serde_json::{Value, json};

use super::{Exports, Function, Provider, report_panics};
pub(super) use crate::bindings::schema::exports::gabion::provider::schema as wit;
use crate::shape::schema::{Declaration, Mark, constraints, routes};
use crate::{Coexistence, Resource, Shape};

impl<P: Provider> wit::Guest for Exports<P> {
    fn describe() -> wit::Library {
        report_panics();
        wit::Library {
            name: P::NAME.to_owned(),
            version: P::VERSION.to_owned(),
            description: P::DESCRIPTION.to_owned(),
            config: Some(shape::<P::Config>()).filter(|shape| !shape.fields.is_empty()),
            location_fields: names::<P::Config>(|field| field.location),
            resources: P::RESOURCES.iter().map(|entry| (entry.describe)()).collect(),
            data_sources: P::DATA_SOURCES.iter().map(|entry| (entry.describe)()).collect(),
            actions: P::ACTIONS.iter().map(|entry| (entry.describe)()).collect(),
            functions: P::FUNCTIONS.iter().map(|entry| (entry.describe)()).collect(),
            annotations: annotations([("locates", json!(P::LOCATE.map(|_| true)))]),
        }
    }
}

pub(super) fn resource<R: Resource>() -> wit::ResourceKind {
    let mut kind = kind::<R, R::Outputs>(R::KIND, R::DESCRIPTION);
    let coexists = match R::COEXISTS {
        Coexistence::Never => None,
        Coexistence::Apart => Some("apart"),
        Coexistence::Always => Some("always"),
    };
    kind.annotations.extend(annotations([
        ("file", json!(names::<R>(|field| field.file).first())),
        ("filters", json!(names::<R>(|field| field.filters))),
        ("on-delete", json!(names::<R>(|field| field.on_delete))),
        ("volatile", json!(names::<R::Outputs>(|field| field.volatile))),
        ("global", json!(R::GLOBAL)),
        ("coexists", json!(coexists)),
        ("repeatable", json!(R::REPEATABLE.then_some(true))),
    ]));
    // Here an empty list says something.
    kind.annotations.extend(R::SETTLED_BY.map(|it| ("settled-by".into(), json!(it).to_string())));
    wit::ResourceKind {
        kind,
        schema_version: R::SCHEMA_VERSION,
        replace_fields: names::<R>(|field| field.replace),
        stable_outputs: names::<R::Outputs>(|field| field.stable),
        marker_field: names::<R>(|field| field.marker).into_iter().next(),
    }
}

pub(super) fn kind<Inputs: Shape, Outputs: Shape>(name: &str, description: &str) -> wit::Kind {
    wit::Kind {
        name: name.to_owned(),
        description: description.to_owned(),
        inputs: shape::<Inputs>(),
        outputs: shape::<Outputs>().fields,
        annotations: annotations([
            ("reads", json!(routes::<Inputs>(|field| field.reads))),
            ("octal", json!(routes::<Inputs>(|field| field.octal))),
            ("public", json!(names::<Outputs>(|field| field.public))),
        ]),
    }
}

/// Leaves out those that say nothing.
fn annotations<const N: usize>(all: [(&str, Value); N]) -> wit::Annotations {
    let given = all.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([]));
    given.map(|(name, value)| (name.to_owned(), value.to_string())).collect()
}

pub(super) fn function<F: Function>() -> wit::Signature {
    wit::Signature {
        name: F::NAME.to_owned(),
        description: F::DESCRIPTION.to_owned(),
        parameters: F::parameters().into_iter().map(field).collect(),
        variadic: F::VARIADIC,
        returns: F::returns(),
    }
}

fn shape<S: Shape>() -> wit::Shape {
    wit::Shape {
        fields: S::declarations().into_iter().map(field).collect(),
        constraints: constraints::<S>(),
    }
}

fn field(field: Declaration) -> wit::Field {
    wit::Field {
        name: field.name.to_owned(),
        description: field.description.to_owned(),
        type_: field.type_name,
        default: field.default.map(|value| value.to_string()),
        sensitive: field.flags.sensitive,
        annotations: Vec::new(),
    }
}

fn names<S: Shape>(wanted: Mark) -> Vec<String> {
    let marked = S::declarations().into_iter().filter(|field| wanted(&field.flags));
    marked.map(|field| field.name.to_owned()).collect()
}
