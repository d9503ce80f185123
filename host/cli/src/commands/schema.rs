use std::path::PathBuf;

use clap::Subcommand;
use gabion_driver::{Result, Stack};
use gabion_project as project;
use gabion_render::{json, schema};

use crate::flags::LookFlags;
use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum Schema {
    /// Print the factory's inputs and outputs
    Show(LookFlags),
    /// Print a stack file with a blank for each required input
    Template {
        /// Write it to FILE, which must not exist yet
        #[arg(short, long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

impl Schema {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Show(_) => show(session),
            Self::Template { out } => template(session, out),
        }
    }
}

fn show(session: &Session) -> Result<()> {
    let (project, stack) = session.stack_if_any()?;
    let name = stack.as_ref().map_or(project.driver.own_name(), Stack::factory_name);
    let engine = project.driver.engine_alone(name)?;
    let library_path = stack.as_ref().and_then(Stack::library_path);
    let factory = json::Factory::new(name, Some(engine.factory()), library_path);
    let body = &engine.program().root.body;
    session.answer(|| schema::text(body), || json::source::schema(&factory, body));
    Ok(())
}

fn template(session: &Session, out: Option<PathBuf>) -> Result<()> {
    let text = schema::template(&session.project()?.driver.program()?);
    match out {
        Some(out) => {
            project::create_file(&session.working_directory()?.join(&out), &text)?;
            session.terminal.note(&format!("Wrote {}.", out.display()));
        }
        None => session.terminal.print(&text),
    }
    Ok(())
}
