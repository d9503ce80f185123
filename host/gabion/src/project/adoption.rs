//! Finding live objects, and recording them.

use gabion_engine::editing::Edited;
use gabion_engine::plan::{Findings, PlanOptions};
use gabion_engine::state::LockRequest;
use gabion_engine::{Address, Engine};

use gabion_lang::inputs::Need;

use super::planned::Prepared;
use super::storage::Storage;
use super::{Project, Result, RunRequest, Stack};

pub(crate) struct Search {
    pub findings: Findings,
    engine: Engine,
    storage: Storage,
}

impl Project {
    /// Looks for `one` address and id, or else for the whole estate. It changes nothing.
    pub(crate) async fn search(
        &self,
        stack: &Stack,
        request: RunRequest,
        one: Option<(&Address, &str)>,
    ) -> Result<Search> {
        let Prepared { engine, storage, inputs, parallelism, .. } =
            self.prepare(stack, request, Need::All)?;
        let options =
            PlanOptions { inputs, parallelism, estate: stack.estate(), ..PlanOptions::default() };
        let repository = storage.for_reading().await?;
        let findings = match one {
            Some((address, id)) => engine.find_object(&repository, options, address, id).await?,
            None => engine.find_estate(&repository, options).await?,
        };
        Ok(Search { findings, engine, storage })
    }
}

impl Search {
    pub(crate) async fn record(&self, lock: LockRequest) -> Result<Edited> {
        Ok(self.engine.adopt(&self.storage.for_writing().await?, &self.findings, lock).await?)
    }
}
