//! What the model's provider says about itself.

use gabion_contract::description::{Field, Kind, Library, ResourceKind, Shape};

pub fn library() -> Library {
    let mut thing = ResourceKind {
        kind: kind(
            "thing",
            vec![
                field("name", "string"),
                field("parent", "optional(string)"),
                Field { default: Some("[]".into()), ..field("uses", "list(string)") },
                field("note", "optional(string)"),
            ],
            vec![field("id", "string"), field("version", "integer")],
        ),
        schema_version: 1,
        replace_fields: vec!["name".into(), "parent".into()],
        stable_outputs: vec!["id".into()],
        marker_field: None,
    };
    thing.kind.inputs.constraints.push(
        "{ kind: predicate, when: input.note == 'top', require: input.parent == null
           message: 'the top has no parent' }"
            .into(),
    );
    // These have no identity, and cannot be looked for. The create of `token` honours the idempotency token,
    // that of `staged` checkpoints an id before it makes anything, and `bare` has nothing to go by.
    let resources = ["thing", "token", "staged", "bare"].map(|name| {
        let mut resource = thing.clone();
        resource.kind.name = name.into();
        resource
    });
    let account = field("account", "optional(string)");
    let somewhere = "{ kind: predicate, when: true, require: input.region != 'nowhere' }";
    let region = Field { default: Some("\"home\"".into()), ..field("region", "string") };
    Library {
        name: "cloud".into(),
        version: "1.0.0".into(),
        config: Some(Shape { fields: vec![region, account], constraints: vec![somewhere.into()] }),
        location_fields: vec!["region".into()],
        resources: resources.into(),
        data_sources: vec![kind(
            "named",
            vec![field("name", "string")],
            vec![field("id", "optional(string)")],
        )],
        actions: vec![kind("say", vec![field("name", "string")], vec![field("said", "string")])],
        ..Library::default()
    }
}

/// The same, with containers, slots, files and markers. If it `locates`, the environment has a say in the place.
pub fn full_library(locates: bool) -> Library {
    let mut library = library();
    let mut file = library.resources[0].clone();
    file.kind.name = "file".into();
    library.resources.push(file);
    for resource in &mut library.resources {
        let texts = ["within", "slot", "source"].map(|name| field(name, "optional(string)"));
        resource
            .kind
            .inputs
            .fields
            .extend(texts.into_iter().chain([field("tags", "optional(map(string))")]));
        resource.replace_fields.push("within".into());
        let annotations: &[_] = match &*resource.kind.name {
            "file" => &[("file", r#""name""#), ("global", r#"["region", "account"]"#)],
            _ => &[("reads", r#"[["source"]]"#)],
        };
        resource.kind.annotations =
            annotations.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        resource.marker_field = (resource.kind.name != "file").then(|| "tags".into());
    }
    library.config.as_mut().unwrap().fields[0] = field("region", "optional(string)");
    library.annotations.push(("locates".into(), locates.to_string()));
    library
}

/// The same, where all kinds but `bare` say when two of their objects can exist at once.
pub fn coexisting(mut library: Library) -> Library {
    for ResourceKind { kind, .. } in &mut library.resources {
        let claim = match &*kind.name {
            "thing" | "file" => r#""apart""#,
            "token" | "staged" => r#""always""#,
            _ => continue,
        };
        kind.annotations.push(("coexists".into(), claim.into()));
    }
    library
}

/// The same, where the kinds that can be found by name have their intents journalled ahead.
pub fn repeatable(mut library: Library) -> Library {
    let named =
        library.resources.iter_mut().filter(|it| matches!(&*it.kind.name, "thing" | "file"));
    named.for_each(|it| it.kind.annotations.push(("repeatable".into(), "true".into())));
    library
}

fn kind(name: &str, fields: Vec<Field>, outputs: Vec<Field>) -> Kind {
    let inputs = Shape { fields, constraints: Vec::new() };
    Kind { name: name.into(), inputs, outputs, ..Kind::default() }
}

fn field(name: &str, ty: &str) -> Field {
    Field { name: name.into(), ty: ty.into(), ..Field::default() }
}
