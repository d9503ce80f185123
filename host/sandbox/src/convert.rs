//! Conversions between the contract's types and the engine's.

use std::time::Duration;

use gabion_contract::{Advice, Failure, Footprint, Object, Page, Subject, description};

use crate::bindings::{discovery, footprints, resource_hooks, schema, types};

impl From<Subject> for types::Subject {
    fn from(Subject { kind, config, inputs }: Subject) -> Self {
        Self { kind, config, inputs }
    }
}

impl From<Object> for types::Entry {
    fn from(Object { inputs, outputs }: Object) -> Self {
        Self { inputs, outputs }
    }
}

impl From<types::Entry> for Object {
    fn from(types::Entry { inputs, outputs }: types::Entry) -> Self {
        Self { inputs, outputs }
    }
}

impl From<discovery::Page> for Page {
    fn from(page: discovery::Page) -> Self {
        Self { objects: each(page.entries), next: page.next }
    }
}

impl From<footprints::Footprint> for Footprint {
    fn from(footprints::Footprint { occupies, inside, copies }: footprints::Footprint) -> Self {
        Self { occupies, inside, copies }
    }
}

impl From<resource_hooks::Advice> for Advice {
    fn from(advice: resource_hooks::Advice) -> Self {
        Self {
            equivalent_inputs: advice.equivalent_inputs,
            replace_inputs: advice.replace_inputs,
            unknown_outputs: advice.unknown_outputs,
        }
    }
}

impl From<types::Failure> for Failure {
    fn from(failure: types::Failure) -> Self {
        match failure {
            types::Failure::Invalid(it) => Self::Invalid { field: it.field, message: it.message },
            types::Failure::Denied(message) => Self::Denied { message, remedy: None },
            types::Failure::Retry(hint) => Self::Retry {
                message: hint.message,
                after: hint.after_ms.map(|ms| Duration::from_millis(ms.into())),
            },
            types::Failure::Unsupported(message) => Self::Unsupported(message),
            types::Failure::Failed(message) => Self::Failed(message),
        }
    }
}

impl From<Failure> for types::Failure {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Invalid { field, message } => {
                Self::Invalid(types::InvalidInput { field, message })
            }
            Failure::Denied { message, .. } => Self::Denied(message),
            Failure::Retry { message, after } => Self::Retry(types::RetryHint {
                message,
                after_ms: after.map(|after| after.as_millis().try_into().unwrap_or(u32::MAX)),
            }),
            Failure::Unsupported(message) => Self::Unsupported(message),
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<schema::Library> for description::Library {
    fn from(library: schema::Library) -> Self {
        Self {
            name: library.name,
            version: library.version,
            description: library.description,
            config: library.config.map(Into::into),
            location_fields: library.location_fields,
            resources: each(library.resources),
            data_sources: each(library.data_sources),
            actions: each(library.actions),
            functions: each(library.functions),
            annotations: library.annotations,
        }
    }
}

impl From<schema::ResourceKind> for description::ResourceKind {
    fn from(resource: schema::ResourceKind) -> Self {
        Self {
            kind: resource.kind.into(),
            schema_version: resource.schema_version,
            replace_fields: resource.replace_fields,
            stable_outputs: resource.stable_outputs,
            marker_field: resource.marker_field,
        }
    }
}

impl From<schema::Kind> for description::Kind {
    fn from(
        schema::Kind { name, description, inputs, outputs, annotations }: schema::Kind,
    ) -> Self {
        Self { name, description, inputs: inputs.into(), outputs: each(outputs), annotations }
    }
}

impl From<schema::Shape> for description::Shape {
    fn from(shape: schema::Shape) -> Self {
        Self { fields: each(shape.fields), constraints: shape.constraints }
    }
}

impl From<schema::Field> for description::Field {
    fn from(field: schema::Field) -> Self {
        let schema::Field { name, description, type_, default, sensitive, annotations } = field;
        Self { name, description, ty: type_, default, sensitive, annotations }
    }
}

impl From<schema::Signature> for description::Signature {
    fn from(signature: schema::Signature) -> Self {
        let schema::Signature { name, description, parameters, variadic, returns } = signature;
        Self { name, description, parameters: each(parameters), variadic, returns }
    }
}

pub(crate) fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}
