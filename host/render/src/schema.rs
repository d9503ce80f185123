//! What a factory takes and gives, and a stack file to start from.

use gabion_lang::body::Body;
use gabion_lang::program::Program;
use gabion_lang::types::Declaration;
use gabion_lang::value::Value;

use super::text::Page;

pub fn text(factory: &Body) -> String {
    let mut page = Page::default();
    describe(&mut page, 0, "", factory.description.as_deref().unwrap_or_default());
    page.paragraph();
    page.line(0, if factory.inputs.is_empty() { "No inputs." } else { "Inputs:" });
    for input in &factory.inputs {
        let presence = match default(input) {
            Some(value) => Some(format!("default {value}")),
            None => input.is_required().then(|| "required".to_owned()),
        };
        let notes: Vec<_> =
            presence.into_iter().chain(input.sensitive.then(|| "sensitive".to_owned())).collect();
        let notes =
            if notes.is_empty() { String::new() } else { format!("  ({})", notes.join(", ")) };
        page.line(2, format_args!("{}: {}{notes}", input.name, input.ty));
        describe(&mut page, 4, "", &input.description);
        demands(&mut page, 4, "", input);
    }
    page.paragraph();
    page.line(0, if factory.outputs.is_empty() { "No outputs." } else { "Outputs:" });
    for output in &factory.outputs {
        let note = if output.sensitive { "  (sensitive)" } else { "" };
        page.line(2, format_args!("{}{note}", output.name));
        describe(&mut page, 4, "", output.description.as_deref().unwrap_or_default());
    }
    page.finish()
}

/// The default, marked if it is a secret. One that cannot be evaluated is as good as none.
pub(super) fn default(input: &Declaration) -> Option<Value> {
    Some(input.default.as_ref()?.value().ok()?.sensitive_if(input.sensitive))
}

/// A stack file in canonical format. Each required input is null, which is refused until it is replaced.
pub fn template(program: &Program) -> String {
    let mut page = Page::default();
    page.line(0, "stack: {");
    let inputs = &program.root.body.inputs;
    if !inputs.is_empty() {
        page.line(2, "factory: {");
        if inputs.iter().any(|input| input.is_required() && !input.sensitive) {
            page.line(4, "# Replace each null that is not in a comment.");
        }
        page.line(4, "inputs: {");
        for (position, input) in inputs.iter().enumerate() {
            if position > 0 {
                page.paragraph();
            }
            blank(&mut page, input);
        }
        page.line(4, "}");
        page.line(2, "}");
        page.paragraph();
    }
    if program.libraries().next().is_some() {
        page.line(
            2,
            "# A provider can touch nothing but what is granted here, as in { write: ['out'] }.",
        );
        page.line(2, "grants: {");
        for (position, library) in program.libraries().enumerate() {
            if position > 0 {
                page.paragraph();
            }
            page.line(4, format_args!("{}: {{}}", Value::from(library.as_str())));
        }
        page.line(2, "}");
        page.paragraph();
    }
    page.line(2, "state: local {");
    page.line(4, "path: '.gabion/state'");
    page.line(2, "}");
    page.paragraph();
    page.line(2, "# The key is made on first use, in your configuration directory. Back it up.");
    page.line(2, "encryption: key-file {}");
    page.line(0, "}");
    page.finish()
}

fn blank(page: &mut Page, input: &Declaration) {
    const INDENT: usize = 6;
    let name = &input.name;
    describe(page, INDENT, "# ", &input.description);
    page.line(INDENT, format_args!("# Type: {}", input.ty));
    demands(page, INDENT, "# ", input);
    if input.sensitive {
        // A key in the stack file, even a null one, would hide the variable.
        let variable = name.replace('-', "_");
        page.line(INDENT, format_args!("# {name} is sensitive: set it in UB_INPUT_{variable}."));
    } else if input.is_required() {
        page.line(INDENT, format_args!("{name}: null"));
    } else {
        page.line(INDENT, format_args!("# {name}: {}", default(input).unwrap_or_default()));
    }
}

fn describe(page: &mut Page, indent: usize, mark: &str, description: &str) {
    for line in description.lines() {
        page.line(indent, format!("{mark}{line}").trim_end());
    }
}

fn demands(page: &mut Page, indent: usize, mark: &str, input: &Declaration) {
    for demand in input.modifiers.demands() {
        page.line(indent, format_args!("{mark}It must {demand}."));
    }
}
