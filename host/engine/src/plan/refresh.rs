//! Refreshing: records what the providers find, and changes no object.

use std::num::NonZeroUsize;
use std::sync::Arc;

use futures::stream::{self, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::Map;
use gabion_state::{Address, Entry, LockRequest, Record, Repository, State, StateRevision};

use super::prior::Prior;
use super::{Observation, PlanOptions, Planner};
use crate::{Engine, Problem};

pub struct RefreshOptions {
    /// The factory's inputs, for the configurations of its libraries.
    pub inputs: Map,
    pub parallelism: NonZeroUsize,
    pub lock: LockRequest,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Refreshed {
    /// How many objects were found.
    pub found: usize,
    /// Those among them whose outputs had changed. They stay due for repair.
    pub drifted: Vec<Address>,
    /// The objects that are gone, and no longer recorded.
    pub removed: Vec<Address>,
    pub state_revision: Option<StateRevision>,
}

impl Engine {
    /// Reads every recorded object under the lock. If any read fails, nothing is written.
    pub async fn refresh(
        &self,
        repository: &Repository,
        options: RefreshOptions,
    ) -> Result<Refreshed, Vec<Problem>> {
        let failed = |error| vec![Diagnostic::from(error).into()];
        let RefreshOptions { inputs, parallelism, lock } = options;
        let session = repository.lock(lock).await.map_err(failed)?;
        let state = State::clone(&session.state());
        let options = PlanOptions { inputs, parallelism, ..PlanOptions::default() };
        match Planner::new(self, &state, &options).reread().await {
            Ok((refreshed, records)) => {
                session.append_together(records);
                let state_revision = session.commit(self.factory()).await.map_err(failed)?;
                Ok(Refreshed { state_revision, ..refreshed })
            }
            Err(problems) => {
                session.release().await;
                Err(problems)
            }
        }
    }
}

impl Planner<'_> {
    async fn reread(&self) -> Result<(Refreshed, Vec<Record>), Vec<Problem>> {
        self.start()?;
        // Storing an entry would close its intent, which only an apply may settle.
        let settled = (self.state.entries.values())
            .filter(|entry| entry.is_object() && !self.state.intents.contains_key(&entry.address));
        let read = async |recorded: &Arc<Entry>| {
            let prior = self.examine_alone(recorded).await;
            prior.map_err(|error| self.report(Problem::at(&recorded.address, error))).ok()
        };
        let mut priors: Vec<Prior> = (stream::iter(settled).map(read))
            .buffer_unordered(self.parallelism)
            .filter_map(std::future::ready)
            .collect()
            .await;
        self.stop_on_problems()?;
        priors.sort_unstable_by(|a, b| a.entry.address.cmp(&b.entry.address));

        let (mut refreshed, mut records) = (Refreshed::default(), Vec::new());
        for Prior { entry, observation, .. } in priors {
            let address = entry.address.clone();
            let Observation::Found { outputs, .. } = observation else {
                refreshed.removed.push(address.clone());
                records.push(Record::Remove(address));
                continue;
            };
            refreshed.found += 1;
            // Recorded inputs stay, so the next plan sees their drift for itself.
            let changed = !outputs.same(&entry.outputs);
            let entry =
                Entry { outputs, drifted: entry.drifted || changed, ..Entry::clone(&entry) };
            if self.state.entries.get(&address).is_none_or(|recorded| **recorded != entry) {
                records.push(Record::Put(Arc::new(entry)));
            }
            refreshed.drifted.extend(changed.then_some(address));
        }
        let mut after = self.state.clone();
        records.iter().for_each(|record| after.apply(record.clone()));
        records.extend(after.bridging(refreshed.removed.iter().filter_map(|it| self.state.at(it))));
        Ok((refreshed, records))
    }
}
