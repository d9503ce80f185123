//! The answers of the commands that read source and no state.

use gabion_engine::Problem;
use gabion_lang::body::Body;
use serde::Serialize;

use super::object::object;
use super::{Factory, Masked, binding, result};
use crate::graph::Vertex;
use crate::schema::default;

/// The file that was checked.
#[derive(Serialize)]
pub struct Target {
    pub path: String,
    /// `None` for a file that is of none of the five kinds.
    #[serde(rename = "type")]
    pub kind: Option<&'static str>,
}

pub fn verdict(kind: &'static str, ok: bool, target: &Target, problems: &[Problem]) -> String {
    result(kind, object().with("ok", ok).with("target", target), problems)
}

pub fn schema(factory: &Factory, body: &Body) -> String {
    let inputs = body.inputs.iter().map(|input| {
        object()
            .with("name", &input.name)
            .with("type", input.ty.to_string())
            .with("default", default(input).as_ref().map(Masked))
            .with("description", &input.description)
            .with("sensitive", input.sensitive)
            .with("required", input.is_required())
    });
    let outputs = body.outputs.iter().map(|output| {
        object()
            .with("name", &output.name)
            .with("description", output.description.as_deref().unwrap_or_default())
            .with("sensitive", output.sensitive)
    });
    let fields = object().with("factory", factory).with_list("inputs", inputs);
    result("schema", fields.with_list("outputs", outputs), &[])
}

pub fn graph(name: &str, vertices: &[Vertex]) -> String {
    let nodes = vertices.iter().map(|vertex| {
        object()
            .with("address", &vertex.address)
            .with("category", vertex.category)
            .with("binding", vertex.binding.as_ref().map(binding))
            .with("composite", vertex.composite)
    });
    let edges = vertices.iter().flat_map(|vertex| {
        vertex.needs.iter().map(|to| object().with("from", &vertex.address).with("to", to))
    });
    let fields = object().with("name", name).with_list("nodes", nodes).with_list("edges", edges);
    result("graph", fields, &[])
}
