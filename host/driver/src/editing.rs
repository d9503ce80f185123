//! Changes that an operator makes to recorded entries. None asks a provider, or touches an object.

use std::sync::Arc;

use gabion_engine::Engine;
use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{
    Address, Binding, Edited, Entry, Intent, LockRequest, Record, Repository, State,
};

use crate::error::Result;

type Edit = Result<(usize, Vec<Record>)>;

/// Moves the entry at `from`, and all that is inside it, to a node of the factory.
pub async fn move_entry(
    repository: &Repository,
    engine: &Engine,
    from: &Address,
    to: &Address,
    lock: LockRequest,
) -> Result<Edited> {
    edit(repository, lock, |state| {
        match state.addresses().filter(|it| it.moved(from, to).is_some()).count() {
            0 => Err(no_such_entry(state, from).into()),
            count => Ok((count, engine.move_by_hand(state, from, to)?)),
        }
    })
    .await
}

/// Forgets one entry and its open intent, but not those inside it.
pub async fn remove_entry(
    repository: &Repository,
    address: &Address,
    lock: LockRequest,
) -> Result<Edited> {
    edit(repository, lock, |state| {
        let entry = state.at(address).ok_or_else(|| no_such_entry(state, address))?;
        let mut records = state.bridging([entry].into_iter());
        records.push(Record::Remove(address.clone()));
        Ok((1, records))
    })
    .await
}

/// Records that the library which was imported as `from` is now imported as `to`.
pub async fn rebind(
    repository: &Repository,
    from: &LibraryPath,
    to: &LibraryPath,
    lock: LockRequest,
) -> Result<Edited> {
    edit(repository, lock, |state| {
        let rebound = |entry: &Arc<Entry>| match entry.binding.library == *from {
            true => Arc::new(Entry {
                binding: Binding { library: to.clone(), ..entry.binding.clone() },
                ..Entry::clone(entry)
            }),
            false => entry.clone(),
        };
        let (mut count, mut records) = (0, Vec::new());
        for address in state.addresses() {
            let (entry, intent) = (state.entry(address), state.intent(address));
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
            let known = state.entries().map(|entry| entry.binding.library.to_string());
            let diagnostic = Diagnostic::error(
                "gabion.state.no-such-entry",
                format!("state has nothing of '{from}'"),
            );
            return Err(diagnostic.suggesting(from.as_str(), known).into());
        }
        Ok((count, records))
    })
    .await
}

async fn edit(
    repository: &Repository,
    lock: LockRequest,
    change: impl FnOnce(&State) -> Edit,
) -> Result<Edited> {
    let session = repository.lock(lock).await?;
    let edit = change(&session.state());
    match edit {
        Ok((count, records)) => {
            session.preserve().await?;
            session.append_together(records);
            let factory = session.last_factory().clone();
            Ok(Edited { count, revision: session.commit(&factory).await? })
        }
        Err(problems) => {
            session.release().await;
            Err(problems)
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
        None => diagnostic.with_hint("`gabion state list` prints the addresses").suggesting(
            &address.to_string(),
            state.entries().map(|it| &it.address).map(ToString::to_string),
        ),
    }
}
