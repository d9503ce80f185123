//! A stack's state, loaded to be shown.

use gabion_lang::diagnostic::Diagnostic;
use gabion_render::view::View;
use gabion_render::{self as render, json};
use gabion_state::Loaded;

use crate::error::Result;
use crate::stack::Stack;
use crate::storage::{Storage, no_state};

pub const NO_SUCH_OUTPUT: &str = "gabion.output.no-such-field";

pub struct Recorded {
    pub subject: json::Subject,
    pub loaded: Loaded,
    location: String,
}

impl Stack {
    pub async fn recorded(&self) -> Result<Recorded> {
        Recorded::load(&self.storage()?, self.library_path()).await
    }
}

impl Recorded {
    pub async fn load(storage: &Storage, library_path: Option<&str>) -> Result<Self> {
        let repository = storage.for_reading().await?;
        let loaded = repository.load().await?;
        let id = repository.id();
        let factory = json::Factory::new(&id.factory, loaded.factory.as_ref(), library_path);
        let subject = json::Subject { factory, stack: id.stack.clone() };
        Ok(Self { subject, loaded, location: storage.describe() })
    }

    pub fn require(&self) -> Result<()> {
        self.loaded.revision.map(drop).ok_or_else(|| no_state(&self.location))
    }

    /// The note that there is no state, if there is none.
    pub fn absence(&self) -> Option<String> {
        self.loaded.revision.is_none().then(|| render::state::absence(&self.location))
    }

    /// All outputs, or the one called `name`.
    pub fn outputs(&self, name: Option<&str>, view: View) -> Result<String> {
        let (subject, outputs) = (&self.subject, &self.loaded.state.outputs);
        let Some(name) = name else {
            return Ok(view.render(
                Some("outputs"),
                || render::state::outputs(outputs, view.reveal),
                || json::state::outputs(subject, outputs, view.reveal),
            )?);
        };
        self.require()?;
        let value = outputs.get(name).ok_or_else(|| {
            Diagnostic::error(NO_SUCH_OUTPUT, format!("there is no output `{name}`"))
                .with_hint("`gabion output` lists those of the last apply")
                .suggesting(name, outputs.keys())
        })?;
        Ok(view.render(
            Some("value"),
            || render::state::value(value, view.reveal),
            || json::state::output(subject, name, value, view.reveal),
        )?)
    }
}
