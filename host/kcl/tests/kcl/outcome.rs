//! Runs a program from memory and writes its value as `kcl-lib` does. The `batch` example shares this.

use std::thread;

use gabion_kcl::{Document, Error, MemoryHost, Problem, Request};
use gabion_select::Value;

/// Frames are large without optimisation.
const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct Outcome {
    /// One line of JSON for each document.
    pub json: Result<String, Error>,
    /// What `print` wrote.
    pub log: String,
    #[allow(dead_code, reason = "the `batch` example has no use for them")]
    pub warnings: Vec<Problem>,
}

/// `files` are paths with their texts, and `options` are written `name=value`.
pub fn run(files: &[(&str, &str)], entry: &str, options: &[&str]) -> Outcome {
    let mut request = Request::new(entry);
    request.stack_bytes = STACK_BYTES;
    let bindings = options.iter().map(|it| it.split_once('=').unwrap_or((it, "")));
    request.options = bindings.map(|(name, value)| (name.into(), value.into())).collect();
    let evaluate = || {
        let files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        let host = MemoryHost { files, ..MemoryHost::default() };
        let json = gabion_kcl::evaluate(&request, &host).map(|document| match document {
            Document::One(value) => compact(&value),
            Document::Stream(values) => values.iter().map(compact).collect::<Vec<_>>().join("\n"),
        });
        Outcome { json, log: host.printed.take(), warnings: host.warnings.take() }
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(2 * STACK_BYTES);
        let ended = thread.spawn_scoped(scope, evaluate).expect("cannot start a thread").join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs a line of the corpus, or any object with its `files`, `entry` and `options`.
pub fn run_case(case: &serde_json::Value) -> Outcome {
    fn text(value: &serde_json::Value) -> &str {
        value.as_str().expect("the case lacks a string")
    }
    let files = case["files"].as_object().expect("the case lacks its files");
    let files: Vec<_> = files.iter().map(|(path, file)| (path.as_str(), text(file))).collect();
    let options: Vec<_> = case["options"].as_array().into_iter().flatten().map(text).collect();
    run(&files, text(&case["entry"]), &options)
}

fn compact(value: &Value) -> String {
    let quote = |text: &str| serde_json::Value::from(text).to_string();
    match value {
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.as_str().into(),
        Value::String(text) => quote(text),
        Value::List(items) => {
            format!("[{}]", items.iter().map(compact).collect::<Vec<_>>().join(", "))
        }
        Value::Object(object) => {
            let members = object.iter().map(|(key, it)| format!("{}: {}", quote(key), compact(it)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
    }
}
