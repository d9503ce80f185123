//! Reads the annotations that the contract gives a meaning.

use gabion_lang::schema::{Coexistence, EVERY_ITEM, KindSchema, Notation, Route, Traits};
use gabion_lang::types::{Declaration, Type};
use serde::de::DeserializeOwned;

use super::among;
use crate::description::{Annotations, ResourceKind};

/// What a kind claims, without a check of the rest of it. A malformed claim is none.
pub fn coexistence_of(resource: &ResourceKind) -> Option<Coexistence> {
    annotation(&resource.kind.annotations, "coexists").ok()?
}

pub(super) fn annotation<T: DeserializeOwned + Default>(
    all: &Annotations,
    name: &str,
) -> Result<T, String> {
    let Some((_, text)) = all.iter().find(|(found, _)| found == name) else {
        return Ok(T::default());
    };
    serde_json::from_str(text)
        .map_err(|error| format!("the annotation `{name}` is malformed: {error}"))
}

pub(super) fn read(all: &Annotations, kind: &KindSchema) -> Result<Traits, String> {
    let inputs = &kind.inputs.fields;
    let outputs = |name| among(&annotation::<Vec<_>>(all, name)?, &kind.outputs, "output");
    let routes = |name| {
        let routes: Vec<Route> = annotation(all, name)?;
        let starts =
            routes.iter().map(|it| it.first().map(ToString::to_string).unwrap_or_default());
        among(&starts.collect::<Vec<_>>(), inputs, "input").map(|_| routes)
    };
    let settled_by: Option<Vec<_>> = annotation(all, "settled-by")?;
    let modes = routes("octal")?;
    let superseded = modes.iter().filter_map(|it| Some((it.clone(), supersession(it, inputs)?)));
    let octal = modes.iter().map(|route| (route.clone(), Notation::Octal));
    let durations = durations_among(inputs).into_iter().map(|route| (route, Notation::Duration));
    Ok(Traits {
        file: among(annotation::<Option<_>>(all, "file")?.as_slice(), inputs, "input")?.pop(),
        reads: routes("reads")?,
        filters: among(&annotation::<Vec<_>>(all, "filters")?, inputs, "input")?,
        on_delete: among(&annotation::<Vec<_>>(all, "on-delete")?, inputs, "input")?,
        public: outputs("public")?,
        volatile: outputs("volatile")?,
        global: annotation(all, "global")?,
        coexists: annotation(all, "coexists")?,
        repeatable: annotation(all, "repeatable")?,
        settled_by: settled_by.map(|names| among(&names, inputs, "input")).transpose()?,
        notations: superseded.chain(octal).chain(durations).collect(),
    })
}

/// A kind may also take the bits of a mode as text, in an input called `permissions`.
fn supersession(mode: &Route, inputs: &[Declaration]) -> Option<Notation> {
    let input = |name: &str| inputs.iter().find(|it| *it.name == *name);
    let [mode] = &mode[..] else { return None };
    let default = input(mode)?.default.as_ref()?.value().ok()?.as_integer()?;
    let text = input("permissions").filter(|it| matches!(it.ty.required(), Type::String))?;
    Some(Notation::Superseded { default, by: text.name.clone() })
}

fn durations_among(fields: &[Declaration]) -> Vec<Route> {
    fields.iter().flat_map(|field| behind(&field.name, &field.ty)).collect()
}

fn behind(first: &str, ty: &Type) -> Vec<Route> {
    let rests = match ty.required() {
        Type::Duration => vec![Route::new()],
        Type::List(item) | Type::Map(item) => behind(EVERY_ITEM, item),
        Type::Object { fields, .. } => durations_among(fields),
        _ => Vec::new(),
    };
    rests.into_iter().map(|rest| [vec![first.into()], rest].concat()).collect()
}
