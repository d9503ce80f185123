use clap::{Args, ValueEnum};
use gabion_driver::{Result, Stack};
use gabion_render::{graph, json};

use crate::flags::StackFlag;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct PrintGraph {
    #[command(flatten)]
    stack: StackFlag,

    /// How to print the graph; dot is for Graphviz
    #[arg(long, default_value = "text")]
    format: Notation,
}

#[derive(Clone, Copy, ValueEnum)]
enum Notation {
    Text,
    Json,
    Dot,
}

impl PrintGraph {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let (project, stack) = session.stack_if_any()?;
        let name = stack.as_ref().map_or(project.driver.own_name(), Stack::factory_name);
        let vertices = graph::vertices(&project.driver.program()?.root)?;
        session.terminal.print(&match self.format {
            Notation::Text => graph::text(&vertices),
            Notation::Json => json::source::graph(name, &vertices),
            Notation::Dot => graph::dot(name, &vertices),
        });
        Ok(())
    }
}
