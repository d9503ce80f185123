//! `compile`, and `pin`, which ties a stack file to what was compiled.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use gabion_driver::Result;
use gabion_project::Pinned;
use gabion_render::json;
use gabion_render::text::escape;
use serde_json::json;

use crate::flags::{FormatFlag, StackFlag};
use crate::session::{Session, this_program};

#[derive(Args)]
pub(crate) struct Compile {
    /// The executable to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,

    /// The factory's version, for pins and state
    #[arg(long, default_value = "v0.0.0", value_parser = NonEmptyStringValueParser::new())]
    version: String,

    /// Such as example.com/infra/site. Its last part names the factory in stack files that pin it
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    library_path: Option<String>,

    #[command(flatten)]
    format: FormatFlag,
}

#[derive(Args)]
pub(crate) struct Pin {
    #[command(flatten)]
    stack: StackFlag,

    /// The version to list [default: this factory's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    version: Option<String>,

    /// The content revision to list [default: this factory's]
    #[arg(long, value_name = "REVISION", value_parser = NonEmptyStringValueParser::new())]
    content_revision: Option<String>,

    #[command(flatten)]
    format: FormatFlag,
}

impl Compile {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let runtime = this_program()?;
        let output = session.working_directory()?.join(&self.out);
        let action = if output.exists() { "updated" } else { "created" };
        let info = session.project()?.compile(
            &runtime,
            &output,
            self.version,
            self.library_path.clone(),
        )?;
        let path = self.out.display().to_string();
        let factory = json::Factory::new(&info.name, Some(&info), self.library_path.as_deref());
        let text = format!(
            "Compiled {path}: {} (content-revision {}).",
            info.version, info.content_revision
        );
        let fields = json!({ "factory": factory, "file": { "path": path, "action": action } });
        answer(session, "compile-result", &text, fields);
        Ok(())
    }
}

impl Pin {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let project = session.project()?;
        let Pinned { file, version, content_revision, was_there } =
            project.pin(session.stack_file(), self.version, self.content_revision)?;
        let (verb, action, change) = if was_there {
            ("already lists", "already-pinned", "unchanged")
        } else {
            ("now lists", "added", "updated")
        };
        let text = format!("{file} {verb} {version} (content-revision {content_revision}).");
        let factory = json!({ "name": project.driver.own_name(), "version": version, "content-revision": content_revision, "library-path": project.driver.library_path() });
        let file = json!({ "path": file, "action": change });
        let fields = json!({ "factory": factory, "action": action, "file": file });
        answer(session, "pin-result", &text, fields);
        Ok(())
    }
}

fn answer(session: &Session, kind: &'static str, line: &str, fields: serde_json::Value) {
    session.answer(|| format!("{}\n", escape(line)), || json::result(kind, fields, &[]));
}
