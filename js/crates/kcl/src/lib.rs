//! Exposes `gabion-kcl` to `js/src/kcl.ts`. A value crosses as JSON text, as in the select entry.

mod host;

use gabion_kcl::{Document, Problem, Request};
use gabion_select::{ErrorKind, Format, Syntax, Value};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use host::Sandbox;

/// This measures only the stack in linear memory, which has 1 MiB. The engine keeps the rest of each
/// frame on its own stack, which must not run out first. V8 has 984 KiB there, and uses up to about four
/// times this amount.
const STACK_BYTES: usize = 200 << 10;

#[wasm_bindgen]
pub fn formats() -> Vec<String> {
    Format::ALL.iter().map(|format| format.name().into()).collect()
}

/// Gives the JSON text, whether it is a list of documents, what was printed, and then each warning.
#[wasm_bindgen]
pub fn evaluate(
    paths: Vec<String>,
    texts: Vec<String>,
    entry: String,
    selectors: Vec<String>,
    option_names: Vec<String>,
    option_values: Vec<String>,
) -> Result<Vec<JsValue>, Thrown> {
    let host = Sandbox::new(paths.into_iter().zip(texts));
    let mut request = Request::new(entry);
    request.options = option_names.into_iter().zip(option_values).collect();
    request.stack_bytes = STACK_BYTES;

    let answer = gabion_kcl::evaluate(&request, &host).map_err(Thrown::from).and_then(|document| {
        let is_stream = matches!(&document, Document::Stream(all) if all.len() != 1);
        Ok((document.render(&selectors, Format::Json)?, is_stream && selectors.is_empty()))
    });
    let (printed, warnings) = host.into_output();
    match answer {
        Ok((json, is_stream)) => {
            let head = [json.into(), is_stream.into(), printed.into()];
            Ok(head.into_iter().chain(warnings.iter().map(describe)).collect())
        }
        Err(thrown) => Err(Thrown { printed, ..thrown }),
    }
}

#[wasm_bindgen]
pub fn render(json: &str, is_stream: bool, format: &str) -> Result<String, Thrown> {
    let format = format.parse()?;
    let document = match gabion_select::parse(json, Syntax::Json)? {
        Value::List(documents) if is_stream => Document::Stream(documents),
        value => Document::One(value),
    };
    Ok(document.render::<String>(&[], format)?)
}

#[wasm_bindgen]
#[cfg(target_arch = "wasm32")]
pub fn memory_bytes() -> f64 {
    std::arch::wasm32::memory_size::<0>() as f64 * 65_536.0
}

/// Reaches JavaScript as a message, what was printed, and then each problem.
pub struct Thrown {
    message: String,
    printed: String,
    problems: Vec<JsValue>,
}

impl From<gabion_kcl::Error> for Thrown {
    fn from(error: gabion_kcl::Error) -> Self {
        let problems = error.problems.iter().map(describe).collect();
        Self { message: error.to_string(), printed: String::new(), problems }
    }
}

impl From<gabion_select::Error> for Thrown {
    fn from(error: gabion_select::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::NoSuchField => "select.no-such-field",
            ErrorKind::MalformedSelector => "select.malformed-selector",
            ErrorKind::UnknownFormat => "select.unknown-format",
            ErrorKind::NotScalar => "select.not-scalar",
            ErrorKind::Limit => "select.limit",
            _ => "select.syntax",
        };
        let message = error.to_string();
        let problems = vec![vec![code.to_owned(), message.clone()].into()];
        Self { message, printed: String::new(), problems }
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown { message, printed, problems }: Thrown) -> Self {
        [vec![message.into(), printed.into()], problems].concat().into()
    }
}

/// A code and a message, then a file, a line and a column if the problem has a place.
fn describe(problem: &Problem) -> JsValue {
    let mut fields: Vec<JsValue> = vec![problem.kind.code().into(), (&problem.message).into()];
    if let Some(place) = &problem.place {
        fields.extend([(&place.path).into(), place.line().into(), place.column().into()]);
    }
    fields.into()
}
