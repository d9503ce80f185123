//! Changes that an operator makes to recorded entries. None asks a provider, or touches an object.

use std::sync::Arc;

use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;

use crate::plan::addressing::node_at;
use crate::plan::moves::{check_destination, collisions};
use crate::state::{
    Binding, Entry, Intent, LockRequest, Move, Record, Repository, State, StateRevision,
};
use crate::{Address, Engine, Problem};

#[derive(Debug, Clone, Copy)]
pub struct Edited {
    /// How many addresses were affected.
    pub count: usize,
    pub revision: Option<StateRevision>,
}

type Edit = Result<(usize, Vec<Record>), Vec<Problem>>;

impl Engine {
    /// Moves the entry at `from`, and all that is inside it, to a node of this factory.
    pub async fn move_entry(
        &self,
        repository: &Repository,
        from: &Address,
        to: &Address,
        lock: LockRequest,
    ) -> Result<Edited, Vec<Problem>> {
        repository
            .edit(lock, |state| {
                let refuse = |diagnostic| vec![Problem::at(from, diagnostic)];
                let moved = |old: &Address| {
                    Some(Move { from: old.clone(), to: old.moved(from, to)?, inferred: false })
                };
                let moves: Vec<_> = state.addresses().filter_map(moved).collect();
                if moves.is_empty() {
                    return Err(vec![no_such_entry(state, from).into()]);
                }
                if from == to {
                    return Err(refuse(Diagnostic::error(
                        "gabion.plan.move-occupied",
                        "it is there already",
                    )));
                }
                let (module, index) = node_at(&self.program.root, to).ok_or_else(|| {
                    let message =
                        format!("it cannot move to {to}, which the factory does not declare");
                    refuse(Diagnostic::error("gabion.plan.no-such-address", message).with_hint(
                        "declare the node first; `gabion print-graph` prints the addresses",
                    ))
                })?;
                match state.at(from) {
                    Some(entry) => check_destination(entry, to, module, index).map_err(refuse)?,
                    // A call is recorded only once all that is inside it has been applied.
                    None if module.inner(index).is_some()
                        && module.body.nodes[index].for_each.is_some() == to.key().is_some() => {}
                    None => {
                        return Err(refuse(Diagnostic::error(
                            "gabion.plan.move-kind",
                            format!("it cannot move to {to}, which is no instance of a composite"),
                        )));
                    }
                }
                let problems = collisions(state, &moves);
                if problems.is_empty() {
                    Ok((moves.len(), self.moving(state, &moves)))
                } else {
                    Err(problems)
                }
            })
            .await
    }
}

impl Repository {
    /// Forgets one entry and its open intent, but not those inside it.
    pub async fn remove_entry(
        &self,
        address: &Address,
        lock: LockRequest,
    ) -> Result<Edited, Vec<Problem>> {
        self.edit(lock, |state| {
            let entry =
                state.at(address).ok_or_else(|| vec![no_such_entry(state, address).into()])?;
            let mut records = state.bridging([entry].into_iter());
            records.push(Record::Remove(address.clone()));
            Ok((1, records))
        })
        .await
    }

    /// Records that the library which was imported as `from` is now imported as `to`.
    pub async fn rebind(
        &self,
        from: &LibraryPath,
        to: &LibraryPath,
        lock: LockRequest,
    ) -> Result<Edited, Vec<Problem>> {
        self.edit(lock, |state| {
            let rebound = |entry: &Arc<Entry>| match entry.binding.library == *from {
                true => Arc::new(Entry {
                    binding: Binding { library: to.clone(), ..entry.binding.clone() },
                    ..Entry::clone(entry)
                }),
                false => entry.clone(),
            };
            let (mut count, mut records) = (0, Vec::new());
            for address in state.addresses() {
                let (entry, intent) = (state.entries.get(address), state.intents.get(address));
                if entry
                    .into_iter()
                    .chain(intent.map(|it| &it.entry))
                    .any(|it| it.binding.library == *from)
                {
                    count += 1;
                    records.extend(entry.map(|entry| Record::Put(rebound(entry))));
                    records.extend(intent.map(|it| {
                        Record::Intend(Arc::new(Intent {
                            entry: rebound(&it.entry),
                            ..Intent::clone(it)
                        }))
                    }));
                }
            }
            if count == 0 {
                let known = state.entries.values().map(|entry| entry.binding.library.to_string());
                let diagnostic = Diagnostic::error(
                    "gabion.state.no-such-entry",
                    format!("state has nothing of '{from}'"),
                );
                return Err(vec![diagnostic.suggesting(from.as_str(), known).into()]);
            }
            Ok((count, records))
        })
        .await
    }

    async fn edit(
        &self,
        lock: LockRequest,
        change: impl FnOnce(&State) -> Edit,
    ) -> Result<Edited, Vec<Problem>> {
        let failed = |error| vec![Diagnostic::from(error).into()];
        let session = self.lock(lock).await.map_err(failed)?;
        let edit = change(&session.state());
        match edit {
            Ok((count, records)) => {
                session.preserve().await.map_err(failed)?;
                session.append_together(records);
                let factory = session.last_factory().clone();
                Ok(Edited { count, revision: session.commit(&factory).await.map_err(failed)? })
            }
            Err(problems) => {
                session.release().await;
                Err(problems)
            }
        }
    }
}

pub fn no_such_entry(state: &State, address: &Address) -> Diagnostic {
    let diagnostic =
        Diagnostic::error("gabion.state.no-such-entry", format!("state has no {address}"));
    match state.covered_by(address).next() {
        Some(own) if own == address => {
            diagnostic.with_hint("a call for it has no result; `gabion plan` explains")
        }
        Some(inner) => diagnostic.with_hint(format!("name one entry, such as {inner}")),
        None => diagnostic
            .with_hint("`gabion state list` prints the addresses")
            .suggesting(&address.to_string(), state.entries.keys().map(ToString::to_string)),
    }
}
