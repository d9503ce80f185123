//! The module `template`: Handlebars, without partials, since they can recurse.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use handlebars::template::{Template, TemplateElement};
use handlebars::{
    Context, Handlebars, Helper, HelperResult, Output, RenderContext, RenderErrorReason,
};

use super::{Module, json};
use crate::error::{Fault, Result};
use crate::value::{Call, Dict, Export, Text, Value, native, optional, required};

/// The parser and the renderer recurse, with large frames.
const MAX_NESTING: usize = 24;
const MAX_STEPS: usize = 20_000_000;
const STEPS_PER_ELEMENT: usize = 20;
/// A helper that is put at the start of every block, to count the work of loops.
const METER: &str = "gabion-meter";

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("template", &[
    native("execute", &[required("template", "str"), optional("data", "{str:any}")], "str", execute),
    native("html_escape", &[required("data", "str")], "str", |call| Ok(handlebars::html_escape(call.str(0)?).into())),
]);

fn execute(call: &Call) -> Result<Value> {
    let source = call.str(0)?;
    // The parser finds the line of each tag by counting from the start.
    call.budget.work(source.len().saturating_mul(10 + source.matches("{{").count() / 100))?;
    if nesting(source) > MAX_NESTING {
        return Err(Fault::limit(format!(
            "a template nests deeper than the limit of {MAX_NESTING} levels"
        )));
    }
    let mut template = compile(call, source)?;
    add_meters(call, &mut template)?;

    let data = call.present(1).cloned().unwrap_or_else(|| Dict::default().into());
    let data = json::write(
        &json::export(call, &data, Export { sort_keys: true, ..Export::default() })?,
        0,
    )?;
    // A single element may copy or compare all of the data.
    let steps_per_element = STEPS_PER_ELEMENT + data.len() / 1024;
    let data: serde_json::Value = serde_json::from_str(&data)
        .map_err(|error| call.fail(format!("cannot use the data: {error}")))?;

    let steps = AtomicUsize::new(0);
    let meter = |helper: &Helper,
                 _: &Handlebars,
                 _: &Context,
                 _: &mut RenderContext,
                 _: &mut dyn Output| {
        let elements = helper.param(0).and_then(|it| it.value().as_u64()).unwrap_or(1);
        let cost = (elements as usize).saturating_mul(steps_per_element).min(MAX_STEPS);
        if steps.fetch_add(cost, Ordering::Relaxed) + cost >= MAX_STEPS {
            return Err(RenderErrorReason::Other(String::new()).into());
        }
        Ok(())
    };
    let mut registry = Handlebars::new();
    registry.register_helper("raw", Box::new(raw));
    registry.register_helper(METER, Box::new(meter));
    registry.register_template("template", template);
    let mut out = Sink::default();
    let rendered = registry.render_to_write("template", &data, &mut out);

    let steps = steps.load(Ordering::Relaxed);
    call.budget.work(steps)?;
    if steps >= MAX_STEPS {
        return Err(Fault::limit(format!("a template reaches the limit of {MAX_STEPS} steps")));
    }
    out.fault.map_or(Ok(()), Err)?;
    rendered.map_err(|error| call.fail(format!("cannot fill the template: {}", error.reason())))?;
    Ok(out.text.0.into())
}

fn compile(call: &Call, source: &str) -> Result<Template> {
    Template::compile(source)
        .map_err(|error| call.fail(format!("finds an invalid template: {}", error.reason())))
}

/// An estimate, from above, of how deep blocks and brackets go.
fn nesting(source: &str) -> usize {
    let (mut open, mut deepest) = (Vec::new(), 0);
    for tag in source.split("{{").skip(1) {
        let tag = tag
            .split_once("}}")
            .map_or(tag, |it| it.0)
            .trim_start_matches(['~', ' ', '\t', '\r', '\n']);
        let is_chained =
            tag.strip_prefix("else").is_some_and(|it| it.contains(char::is_alphabetic));
        if tag.starts_with(['#', '^']) || is_chained {
            open.push(tag.starts_with('#'));
        } else if tag.starts_with('/') {
            while open.pop() == Some(false) {}
        }
        deepest = deepest.max(open.len() + tag.matches(['(', '[', '{']).count());
    }
    deepest
}

fn add_meters(call: &Call, template: &mut Template) -> Result<()> {
    call.budget.descend()?;
    for element in &mut template.elements {
        match element {
            TemplateElement::HelperBlock(block) => {
                block
                    .template
                    .iter_mut()
                    .chain(&mut block.inverse)
                    .try_for_each(|it| add_meters(call, it))?;
            }
            TemplateElement::RawString(_)
            | TemplateElement::Comment(_)
            | TemplateElement::Expression(_)
            | TemplateElement::HtmlExpression(_) => {}
            _ => {
                return Err(call
                    .refuse("supports no partials or decorators")
                    .hint("build the parts with separate calls"));
            }
        }
    }
    let meter = compile(call, &format!("{{{{{METER} {}}}}}", template.elements.len() + 1))?;
    template.elements.splice(..0, meter.elements);
    Ok(())
}

/// `{{raw value}}` writes a string without escapes, and anything else as JSON.
fn raw(
    helper: &Helper,
    _: &Handlebars,
    _: &Context,
    _: &mut RenderContext,
    out: &mut dyn Output,
) -> HelperResult {
    let value = helper.param(0).ok_or(RenderErrorReason::ParamNotFoundForIndex("raw", 0))?.value();
    Ok(out.write(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))?)
}

#[derive(Default)]
struct Sink {
    text: Text,
    fault: Option<Fault>,
}

impl io::Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.fault = self.text.add(String::from_utf8_lossy(bytes)).err();
        if self.fault.is_some() { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
