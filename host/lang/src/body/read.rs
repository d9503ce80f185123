//! The blocks of a body.

use std::collections::HashSet;

use super::{Asset, Body, Import, LibraryConfig, Output, moves, node};
use crate::Category;
use crate::files::SourceKind;
use crate::shape::{Entry, Reader};
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::{Declaration, read_declarations};

const KEYS: [&str; 12] = [
    "description",
    "inputs",
    "constraints",
    "assets",
    "locals",
    "imports",
    "library-configs",
    "resources",
    "data-sources",
    "actions",
    "outputs",
    "state-moves",
];

impl Body {
    /// Reports faults of shape, and leaves out what they make unusable.
    pub(crate) fn read(reader: &mut Reader, entry: Entry<'_>) -> Body {
        let what = if SourceKind::is_factory(&reader.file) { "a factory" } else { "a composite" };
        let pairs = reader.block(entry);
        let blocks = reader.fields(pairs, what, &KEYS);
        let mut body = Body::from_blocks(reader, blocks.iter().copied());
        (body.span, body.extent) = (entry.span, entry.pair.span);

        let is_read = |block: &&Entry<'_>| {
            let declares_nothing =
                matches!(&**block.name, "description" | "constraints" | "state-moves");
            declares_nothing || block.value().as_object().is_some()
        };
        let inner = blocks.iter().filter_map(|block| block.value().as_object()).flatten();
        let kept = (blocks.iter().filter(is_read).map(|block| block.span))
            .chain(body.targets().filter_map(|target| body.declaration(&target)))
            .chain(body.imports.iter().map(|import| import.span))
            .chain(body.configs.iter().map(|config| config.span))
            .chain(body.outputs.iter().map(|output| output.span));
        body.lost = reader.lost(entry.value().span(), pairs.iter().chain(inner), kept);
        body
    }

    /// A body that declares nothing else, as a provider's constraint sees its fields.
    pub(crate) fn of_inputs(inputs: &[Declaration]) -> Body {
        let mut body = Body { inputs: inputs.to_vec(), ..Body::default() };
        body.index();
        body
    }

    pub(crate) fn from_blocks<'a>(
        reader: &mut Reader,
        blocks: impl IntoIterator<Item = Entry<'a>>,
    ) -> Body {
        let mut body = Body { file: reader.file.clone(), ..Body::default() };
        for block in blocks {
            match &**block.name {
                "description" => body.description = reader.string(block),
                "inputs" => body.inputs = inputs(reader, block),
                "constraints" => body.constraints = crate::constraints::read_block(reader, block),
                "assets" => body.assets = each(reader, block, asset),
                "locals" => body.locals = each(reader, block, |_, entry| Some(entry.into())),
                "imports" => body.imports = each(reader, block, import),
                "library-configs" => body.configs = each(reader, block, config),
                "outputs" => body.outputs = each(reader, block, output),
                "state-moves" => body.moves = moves::read(reader, block),
                name => {
                    for category in
                        Category::ALL.into_iter().filter(|category| category.block() == name)
                    {
                        body.nodes.extend(node::read_block(reader, category, block));
                    }
                }
            }
        }
        body.index();
        body
    }
}

fn inputs(reader: &mut Reader, block: Entry<'_>) -> Vec<Declaration> {
    let pairs = reader.block(block);
    let mut inputs = read_declarations(&reader.file, pairs, &mut reader.diagnostics);
    let mut given_up = HashSet::new();
    for pair in pairs {
        let found = inputs.binary_search_by_key(&pair.span.start, |input| input.span.start);
        if let Some(index) = found.ok().filter(|_| reader.doubts(pair.value.span())) {
            inputs[index].give_up();
            given_up.insert(Some(inputs[index].span));
        }
    }
    // A missing `type` is reported at the name, and may stand in the text that did not parse.
    reader.diagnostics.retain(|fault| !given_up.contains(&fault.span));
    inputs
}

fn each<T>(
    reader: &mut Reader,
    block: Entry<'_>,
    read: fn(&mut Reader, Entry<'_>) -> Option<T>,
) -> Vec<T> {
    let pairs = reader.block(block);
    reader.declared(pairs).into_iter().filter_map(|entry| read(reader, entry)).collect()
}

fn asset(reader: &mut Reader, entry: Entry<'_>) -> Option<Asset> {
    Some(Asset { name: entry.name.clone(), span: entry.span, path: reader.string(entry)? })
}

fn import(reader: &mut Reader, entry: Entry<'_>) -> Option<Import> {
    Some(Import {
        alias: entry.name.clone(),
        span: entry.span,
        path: reader.string(entry)?,
        path_span: entry.value().span(),
    })
}

fn config(_: &mut Reader, entry: Entry<'_>) -> Option<LibraryConfig> {
    Some(LibraryConfig {
        alias: entry.name.clone(),
        span: entry.span,
        value: entry.value().clone(),
    })
}

fn output(reader: &mut Reader, entry: Entry<'_>) -> Option<Output> {
    let mut output = Output {
        name: entry.name.clone(),
        span: entry.span,
        value: Expr::new(ExprKind::Error, entry.value().span()),
        description: None,
        sensitive: false,
    };
    let record =
        reader.record(entry.value(), "an output", ["value"], &["description", "@sensitive"]);
    // Its name is still there for the callers of a composite.
    let Some(([value], rest)) = record else { return Some(output) };
    output.value = value.value().clone();
    for field in rest {
        match &**field.name {
            "description" => output.description = reader.string(field),
            _ => output.sensitive = reader.boolean(field),
        }
    }
    Some(output)
}
