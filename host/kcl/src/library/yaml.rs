//! The modules `yaml` and `manifests`.

use gabion_select::Value as Node;
use itertools::Itertools;

use super::json::{export, is_valid};
use super::{Module, yaml_read, yaml_write};
use crate::error::Result;
use crate::value::{
    Call, Export, Parameter, Text, Value, native, optional, refuse_writing, required,
};

const TEXT: &[Parameter] = &[required("value", "str")];
const SORT: Parameter = optional("sort_keys", "bool");
const PRIVATE: Parameter = optional("ignore_private", "bool");
const NONE: Parameter = optional("ignore_none", "bool");
const FILE: Parameter = required("filename", "str");

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("yaml", &[
    native("encode", &[required("data", "any"), SORT, PRIVATE, NONE, optional("multiline_string", "bool")], "str", encode),
    native("encode_all", &[required("data", "[any]"), SORT, PRIVATE, NONE], "str", encode_all),
    native("decode", TEXT, "any", decode),
    native("decode_all", TEXT, "[any]", |call| yaml_read::read(call, true).map(Value::from)),
    native("validate", TEXT, "bool", |call| call.str(0).and_then(|_| is_valid(yaml_read::read(call, false)))),
    native("dump_to_file", &[required("data", "any"), FILE, SORT, PRIVATE, NONE], "str", refuse_writing),
    native("dump_all_to_file", &[required("data", "[any]"), FILE, SORT, PRIVATE, NONE], "str", refuse_writing),
]);

#[rustfmt::skip]
pub(super) const MANIFESTS: Module = Module::new("manifests", &[
    native("yaml_stream", &[required("values", "any"), optional("opts", "{str:any}")], "any", yaml_stream),
]);

fn document(call: &Call, value: &Value) -> Result<Node> {
    let (sort_keys, ignore_private, ignore_none) = (call.flag(1)?, call.flag(2)?, call.flag(3)?);
    // `multiline_string` sorts too.
    let sort_keys = sort_keys || call.flag(4)?;
    export(call, value, Export { sort_keys, ignore_private, ignore_none })
}

fn encode(call: &Call) -> Result<Value> {
    let document = document(call, call.value(0)?)?;
    yaml_write::write(&if call.flag(4)? { unescape(&document) } else { document }).map(Value::from)
}

/// `multiline_string` resolves the escapes that are left in strings, though not in keys.
fn unescape(node: &Node) -> Node {
    match node {
        Node::String(text) => {
            let mut parts = text.split("\\\\").map(|part| {
                part.replace("\\n", "\n")
                    .replace("\\t", "\t")
                    .replace("\\r", "\r")
                    .replace("\\\"", "\"")
            });
            Node::String(parts.join("\\"))
        }
        Node::List(items) => Node::List(items.iter().map(unescape).collect()),
        Node::Object(object) => {
            Node::Object(object.iter().map(|(key, it)| (key.to_owned(), unescape(it))).collect())
        }
        _ => node.clone(),
    }
}

fn encode_all(call: &Call) -> Result<Value> {
    let mut out = Text::default();
    for (index, item) in call.list(0)?.iter().enumerate() {
        out.add(if index == 0 { "" } else { "\n---\n" })?;
        out.add(yaml_write::write(&document(call, item)?)?)?;
    }
    Ok(out.0.into())
}

fn decode(call: &Call) -> Result<Value> {
    match <[Value; 1]>::try_from(yaml_read::read(call, true)?) {
        Ok([only]) => Ok(only),
        Err(_) => Err(call.fail("finds several documents").hint("use `yaml.decode_all`")),
    }
}

fn yaml_stream(call: &Call) -> Result<Value> {
    let options = match call.present(1) {
        None => Export::default(),
        Some(Value::Dict(options)) => {
            if options
                .get("sep")
                .is_some_and(|it| !matches!(it, Value::Str(it) if it.trim_matches('\n') == "---"))
            {
                return Err(call.refuse("supports no `sep` but `---`").hint("leave `sep` out"));
            }
            let flag = |name, default| options.get(name).map_or(default, Value::is_truthy);
            Export {
                sort_keys: flag("sort_keys", false),
                ignore_private: flag("ignore_private", true),
                ignore_none: flag("ignore_none", false),
            }
        }
        Some(_) => return Err(call.wrong(1, "a dict")),
    };
    let mut documents = Vec::new();
    match call.list(0)? {
        [] => documents.push(Node::Null),
        [only] if !matches!(only, Value::List(_)) => documents.push(export(call, only, options)?),
        _ => gather(export(call, call.value(0)?, options)?, &mut documents),
    }
    call.context.stream.replace(Some(documents));
    Ok(Value::Undefined)
}

/// A stream holds the dicts of lists at any depth, and nothing else.
fn gather(node: Node, documents: &mut Vec<Node>) {
    match node {
        Node::Object(_) => documents.push(node),
        Node::List(items) => items.into_iter().for_each(|item| gather(item, documents)),
        _ => {}
    }
}
