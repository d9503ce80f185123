use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args};

use crate::cli::Exit;
use crate::cli::flags::{Format, StackFlag, UNOBIN_FORMAT};
use crate::cli::session::Session;
use crate::project::{Result, Stack};
use crate::render::{graph, json};

#[derive(Args)]
pub(in crate::cli) struct PrintGraph {
    #[command(flatten)]
    stack: StackFlag,

    /// How to print the graph; dot is for Graphviz
    #[arg(long, default_value = "text", value_parser = notation_parser())]
    format: Notation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    Text,
    Json,
    Dot,
}

fn notation_parser() -> impl TypedValueParser<Value = Notation> {
    let names =
        ["text".into(), "json".into(), "dot".into(), PossibleValue::new("unobin").hide(true)];
    PossibleValuesParser::new(names).try_map(|name| match name.as_str() {
        "text" => Ok(Notation::Text),
        "json" => Ok(Notation::Json),
        "dot" => Ok(Notation::Dot),
        _ => Err(UNOBIN_FORMAT),
    })
}

/// The format of errors, if `matches` are this command's.
pub(in crate::cli) fn session_format(matches: &ArgMatches) -> Option<Format> {
    let notation: Notation = *matches.try_get_one("format").ok()??;
    Some(if notation == Notation::Json { Format::Json } else { Format::Text })
}

impl PrintGraph {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let (project, stack) = session.stack_if_any(&self.stack)?;
        let name = stack.as_ref().map_or(project.own_name(), Stack::factory_name);
        let vertices = graph::vertices(&project.program()?.root)?;
        session.terminal.print(&match self.format {
            Notation::Text => graph::text(&vertices),
            Notation::Json => json::source::graph(name, &vertices),
            Notation::Dot => graph::dot(name, &vertices),
        });
        Ok(Exit::Success)
    }
}
