//! The answers of the commands that read source and no state.

use gabion_engine::Problem;
use gabion_lang::body::Body;
use serde::Serialize;

use super::{BindingJson, Factory, Masked, result};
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
    #[derive(Serialize)]
    struct Fields<'a> {
        ok: bool,
        target: &'a Target,
    }
    result(kind, Fields { ok, target }, problems)
}

pub fn schema(factory: &Factory, body: &Body) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        factory: &'a Factory,
        inputs: Vec<Input<'a>>,
        outputs: Vec<Output<'a>>,
    }
    #[derive(Serialize)]
    struct Input<'a> {
        name: &'a str,
        #[serde(rename = "type")]
        ty: String,
        default: Option<Masked<'a>>,
        description: &'a str,
        sensitive: bool,
        required: bool,
    }
    #[derive(Serialize)]
    struct Output<'a> {
        name: &'a str,
        description: &'a str,
        sensitive: bool,
    }
    let defaults: Vec<_> = body.inputs.iter().map(default).collect();
    let inputs = body.inputs.iter().zip(&defaults).map(|(input, default)| Input {
        name: &input.name,
        ty: input.ty.to_string(),
        default: default.as_ref().map(Masked),
        description: &input.description,
        sensitive: input.sensitive,
        required: input.is_required(),
    });
    let outputs = body.outputs.iter().map(|output| Output {
        name: &output.name,
        description: output.description.as_deref().unwrap_or_default(),
        sensitive: output.sensitive,
    });
    result("schema", Fields { factory, inputs: inputs.collect(), outputs: outputs.collect() }, &[])
}

pub fn graph(name: &str, vertices: &[Vertex]) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        name: &'a str,
        nodes: Vec<Node<'a>>,
        edges: Vec<Edge<'a>>,
    }
    #[derive(Serialize)]
    struct Node<'a> {
        address: &'a str,
        category: &'static str,
        binding: Option<BindingJson<'a>>,
        composite: bool,
    }
    #[derive(Serialize)]
    struct Edge<'a> {
        from: &'a str,
        to: &'a str,
    }
    let nodes = vertices.iter().map(|vertex| Node {
        address: &vertex.address,
        category: vertex.category,
        binding: vertex.binding.as_ref().map(BindingJson::from),
        composite: vertex.composite,
    });
    let edges = (vertices.iter())
        .flat_map(|vertex| vertex.needs.iter().map(|to| Edge { from: &vertex.address, to }));
    result("graph", Fields { name, nodes: nodes.collect(), edges: edges.collect() }, &[])
}
