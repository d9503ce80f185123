//! Refreshing: records what the providers find, and changes no object.

use std::num::NonZeroUsize;
use std::sync::Arc;

use futures::stream::{self, StreamExt};
use gabion_lang::value::{Fields, Map};
use gabion_state::{Address, Entry, LockRequest, Record, Repository, State, StateRevision};

use super::addressing::check_constraints;
use super::judge::Comparison;
use super::past::{Memory, Past, Prior};
use super::{Change, Observation};
use crate::client::About;
use crate::engine::Engine;
use crate::libraries::Libraries;
use crate::problem::{Problem, alone};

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
    /// Those among them that were changed outside. They stay due for repair.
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
        let RefreshOptions { inputs, parallelism, lock } = options;
        let session = repository.lock(lock).await.map_err(alone)?;
        let state = State::clone(&session.state());
        let (libraries, memory) = (self.libraries(&inputs, None), Memory::default());
        let past = Past::new(self, &libraries, &state, &[], &memory);
        match reread(&past, parallelism.get()).await {
            Ok((refreshed, records)) => {
                session.append_together(records);
                let state_revision = session.commit(self.factory()).await.map_err(alone)?;
                Ok(Refreshed { state_revision, ..refreshed })
            }
            Err(problems) => {
                session.release().await;
                Err(problems)
            }
        }
    }
}

async fn reread(
    past: &Past<'_>,
    parallelism: usize,
) -> Result<(Refreshed, Vec<Record>), Vec<Problem>> {
    check_constraints(past);
    past.problems.stop()?;
    // Storing an entry would close its intent, which only an apply may settle.
    let settled = (past.state.entries())
        .filter(|entry| entry.is_object() && past.state.intent(&entry.address).is_none());
    let read = async |recorded: &Arc<Entry>| {
        let prior = past.examine_alone(recorded).await;
        let prior =
            prior.map_err(|error| past.problems.report_at(&recorded.address, error)).ok()?;
        Some((has_drifted_inputs(past.libraries, &prior).await.unwrap_or(false), prior))
    };
    let mut priors: Vec<(bool, Prior)> = (stream::iter(settled).map(read))
        .buffer_unordered(parallelism)
        .filter_map(std::future::ready)
        .collect()
        .await;
    past.problems.stop()?;
    priors.sort_unstable_by(|a, b| a.1.entry.address.cmp(&b.1.entry.address));

    let (mut refreshed, mut records) = (Refreshed::default(), Vec::new());
    for (has_drifted, Prior { entry, observation, .. }) in priors {
        let address = entry.address.clone();
        let Observation::Found { outputs, .. } = observation else {
            refreshed.removed.push(address.clone());
            records.push(Record::Remove(address));
            continue;
        };
        refreshed.found += 1;
        // Recorded inputs stay, so the next plan sees their drift for itself.
        let changed = outputs.fields().any(|(name, live)| !live.same(&entry.outputs.field(name)));
        let entry = Entry { outputs, drifted: entry.drifted || changed, ..Entry::clone(&entry) };
        if past.state.entry(&address).is_none_or(|recorded| **recorded != entry) {
            records.push(Record::Put(Arc::new(entry)));
        }
        refreshed.drifted.extend((changed || has_drifted).then_some(address));
    }
    let mut after = past.state.clone();
    records.iter().for_each(|record| after.apply(record.clone()));
    records.extend(after.bridging(refreshed.removed.iter().filter_map(|it| past.state.at(it))));
    Ok((refreshed, records))
}

async fn has_drifted_inputs(
    libraries: &Libraries,
    Prior { entry, observation, .. }: &Prior,
) -> Option<bool> {
    if observation
        .attributes()?
        .inputs
        .fields()
        .all(|(name, live)| live.same(&entry.inputs.field(name)))
    {
        return Some(false);
    }
    let (client, kind) = libraries.resource(&entry.binding).ok()?;
    let about = About::entry(&kind, entry);
    let change = Change { observation: observation.clone(), ..Change::default() };
    let occasion = libraries.reading(Some(&entry.address), None);
    let comparison = Comparison::new(&client, Some(&occasion), about, entry, &change).await.ok()?;
    Some(!comparison.verdict(Vec::new(), false).drift.is_empty())
}
