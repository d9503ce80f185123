//! The blocks of a body.

use super::{Asset, Body, Import, Indexes, LibraryConfig, Local, Output, moves, node};
use crate::Category;
use crate::program::FACTORY_FILE;
use crate::shape::{Entry, Reader};
use crate::syntax::ast::Pair;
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
    /// Reports faults of shape, and leaves out the declarations that have them.
    pub(crate) fn read(reader: &mut Reader, pairs: &[Pair]) -> Body {
        let is_factory = reader.file.name().rsplit('/').next() == Some(FACTORY_FILE);
        let blocks =
            reader.fields(pairs, if is_factory { "a factory" } else { "a composite" }, &KEYS);
        Body::from_blocks(reader, blocks)
    }

    /// A body that declares nothing else, as a provider's constraint sees its fields.
    pub(crate) fn of_inputs(reader: &mut Reader, inputs: &[Declaration]) -> Body {
        let mut body = Body { inputs: inputs.to_vec(), ..Body::from_blocks(reader, []) };
        body.index();
        body
    }

    pub(crate) fn from_blocks<'a>(
        reader: &mut Reader,
        blocks: impl IntoIterator<Item = Entry<'a>>,
    ) -> Body {
        let mut body = Body {
            file: reader.file.clone(),
            description: None,
            inputs: Vec::new(),
            locals: Vec::new(),
            imports: Vec::new(),
            configs: Vec::new(),
            nodes: Vec::new(),
            outputs: Vec::new(),
            moves: Vec::new(),
            constraints: Vec::new(),
            assets: Vec::new(),
            indexes: Indexes::default(),
        };
        for block in blocks {
            match &**block.name {
                "description" => body.description = reader.string(block),
                "inputs" => {
                    let pairs = reader.block(block);
                    body.inputs = read_declarations(&reader.file, pairs, &mut reader.diagnostics);
                }
                "constraints" => body.constraints = crate::constraints::read_block(reader, block),
                "assets" => body.assets = each(reader, block, asset),
                "locals" => body.locals = each(reader, block, local),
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

fn local(_: &mut Reader, entry: Entry<'_>) -> Option<Local> {
    Some(Local { name: entry.name.clone(), span: entry.span, value: entry.value().clone() })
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
    let ([value], rest) =
        reader.record(entry.value(), "an output", ["value"], &["description", "@sensitive"])?;
    let mut output = Output {
        name: entry.name.clone(),
        span: entry.span,
        value: value.value().clone(),
        description: None,
        sensitive: false,
    };
    for field in rest {
        match &**field.name {
            "description" => output.description = reader.string(field),
            _ => output.sensitive = reader.boolean(field),
        }
    }
    Some(output)
}
