use clap::{ArgMatches, Args, ValueEnum};
use gabion_driver::{Result, Stack};
use gabion_render::{graph, json};

use crate::Exit;
use crate::flags::{Format, StackFlag};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct PrintGraph {
    #[command(flatten)]
    stack: StackFlag,

    /// How to print the graph; dot is for Graphviz
    #[arg(long, default_value = "text")]
    format: Notation,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Notation {
    Text,
    Json,
    Dot,
}

/// The format of errors, if `matches` are this command's.
pub(crate) fn session_format(matches: &ArgMatches) -> Option<Format> {
    let notation: Notation = *matches.try_get_one("format").ok()??;
    Some(if notation == Notation::Json { Format::Json } else { Format::Text })
}

impl PrintGraph {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let (project, stack) = session.stack_if_any(&self.stack)?;
        let name = stack.as_ref().map_or(project.driver.own_name(), Stack::factory_name);
        let vertices = graph::vertices(&project.driver.program()?.root)?;
        session.terminal.print(&match self.format {
            Notation::Text => graph::text(&vertices),
            Notation::Json => json::source::graph(name, &vertices),
            Notation::Dot => graph::dot(name, &vertices),
        });
        Ok(Exit::Success)
    }
}
