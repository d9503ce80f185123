//! Putting a whole state in place of the current one, even of one that cannot be read.

use crate::copies::Mended;
use crate::format::{Folded, Head, StoredState};
use crate::history::{History, Position};
use crate::objects::{CURRENT, Objects};
use crate::push::Pushed;
use crate::rekey::finish_rekey;
use crate::salvage::Salvage;
use crate::survey::Survey;
use crate::writer::{rewrite_head, swap_head, sweep, write_batch};
use crate::{ErrorKind, FactoryInfo, LockRequest, Repository, State, StateError, StateRevision};

#[derive(Debug, Clone, Default)]
pub struct Reset {
    /// `None` if there was nothing to do.
    pub revision: Option<StateRevision>,
    /// The snapshot that was gone back to.
    pub restored: Option<StateRevision>,
    /// The current snapshot was damaged, so the state is that of an earlier time.
    pub lost_snapshot: bool,
    /// The new places of the files that could not be used.
    pub set_aside: Vec<String>,
    pub entries: usize,
}

/// The stack as a reset finds it.
struct Found<'a> {
    objects: &'a Objects,
    survey: Survey,
    salvage: Salvage,
    mended: Mended,
    /// The current revision, if the state can be read.
    revision: Result<Option<StateRevision>, StateError>,
}

impl Repository {
    /// Goes back to the snapshot whose revision starts with `target`. With none, keeps all that can still
    /// be read. Either way, files that cannot be used are set aside.
    pub async fn restore(
        &self,
        target: Option<&str>,
        force: bool,
        lock: LockRequest,
    ) -> Result<Reset, StateError> {
        self.under_lock(lock, async || {
            let found = Found::take(&self.0, force).await?;
            let Some(target) = target else { return found.repair(force).await };
            let revision = found.survey.resolve(&self.0, target)?;
            let open = found.salvage.state.intents.len();
            if open > 0 && !force {
                let message = format!(
                    "state holds calls without a result ({open}), which a restore would forget"
                );
                return Err(needs_force(message, "run `gabion up` to settle them first"));
            }
            let snapshot = self
                .0
                .snapshot(revision.0)
                .await?
                .ok_or_else(|| no_such_revision(&self.0, target))?;
            let reset = found.install(Some((snapshot.state, snapshot.factory)), None).await?;
            Ok(Reset { restored: Some(revision), lost_snapshot: false, ..reset })
        })
        .await
    }

    /// `document` is what `state pull` printed, here or in unobin.
    pub async fn push(
        &self,
        document: Pushed,
        force: bool,
        lock: LockRequest,
    ) -> Result<Reset, StateError> {
        self.under_lock(lock, async || {
            let found = Found::take(&self.0, force).await?;
            let is_descendant = |current: &StateRevision| {
                found.survey.head.as_ref().map(|head| &head.lineage) == document.lineage.as_ref()
                    && [document.revision, document.parent].contains(&Some(*current))
            };
            match &found.revision {
                _ if force => {}
                Ok(Some(current)) if !is_descendant(current) => {
                    let message = format!(
                        "the file does not descend from the current state, which is at revision {}",
                        current.short()
                    );
                    return Err(needs_force(
                        message,
                        "pull the state again, and make your change to that",
                    ));
                }
                Ok(_) => {}
                Err(error) => {
                    return Err(needs_force(error.to_string(), "try `gabion state restore` first"));
                }
            }
            let Pushed { state, factory, lineage, .. } = document;
            let factory = FactoryInfo { name: self.0.id.factory.clone(), ..factory };
            let reset = found.install(Some((state, factory)), lineage).await?;
            Ok(Reset { lost_snapshot: false, ..reset })
        })
        .await
    }
}

impl<'a> Found<'a> {
    async fn take(objects: &'a Objects, force: bool) -> Result<Self, StateError> {
        let mended = objects.mend_from_copies().await?;
        let revision = History::read(objects).await.map(|history| history.position.revision);
        match &revision {
            Ok(_) => finish_rekey(objects).await?,
            Err(error) if error.kind() == ErrorKind::OtherStackFile => return Err(error.clone()),
            Err(_) => {}
        }
        let survey = Survey::take(objects).await?;
        if let Some(fault) = survey.fault_of_configuration().filter(|_| !force) {
            return Err(needs_force(fault.to_string(), "check the key, and the version of Gabion"));
        }
        let recorded = (survey.head.as_ref().map(|it| &it.stack_file))
            .or(survey.snapshots.first().map(|it| &it.stack_file));
        if let Some(other) =
            recorded.filter(|it| **it != objects.stack_file && revision.is_err() && !force)
        {
            let message = format!(
                "the state belongs to the stack file {}, not to {}",
                other.escape_debug(),
                objects.stack_file
            );
            return Err(needs_force(message, "name that file with `-c`"));
        }
        Ok(Self {
            objects,
            salvage: Salvage::of(objects, &survey).await?,
            survey,
            mended,
            revision,
        })
    }

    async fn repair(self, force: bool) -> Result<Reset, StateError> {
        if self.revision.is_ok() && self.survey.faults.is_empty() {
            let Mended { files, set_aside } = self.mended;
            let (revision, entries) =
                (self.revision?.filter(|_| files > 0), self.salvage.state.entries.len());
            return Ok(Reset { revision, entries, set_aside, ..Reset::default() });
        }
        if self.salvage.lost_snapshot && self.salvage.base.is_none() && !force {
            let message = "no snapshot can be read, so a restore would forget what the stack holds";
            return Err(needs_force(
                message,
                "put a copy back, or push one with `gabion state push --force`",
            ));
        }
        let restored = self.salvage.base.map(StateRevision);
        Ok(Reset { restored, ..self.install(None, None).await? })
    }

    /// Until `current` is swapped nothing has changed, and after it only tidying is left.
    async fn install(
        self,
        wanted: Option<(State, FactoryInfo)>,
        lineage: Option<String>,
    ) -> Result<Reset, StateError> {
        let Self { objects, survey, salvage, mended, revision } = self;
        let known = (survey.head.as_ref().map(|it| &it.lineage))
            .or(survey.snapshots.first().map(|it| &it.lineage));
        let is_empty = revision == Ok(None);
        let lineage = lineage
            .filter(|_| is_empty)
            .or(known.cloned())
            .unwrap_or_else(|| objects.random_text());
        let mut position = Position::at(
            Head::first(lineage, objects.stack_file.clone()),
            survey.head_bytes.clone(),
        );
        // A snapshot with no `current` would read as damage.
        if is_empty && position.head_bytes.is_none() {
            objects.require(rewrite_head(objects, &mut position).await?)?;
        }

        // What the journal adds becomes a snapshot too, so that this step can be undone.
        let latest =
            (salvage.is_ahead || wanted.is_none()).then_some((salvage.state, salvage.factory));
        let (mut snapshot, mut entries) = (salvage.base, 0);
        for (state, factory) in latest.into_iter().chain(wanted) {
            entries = state.entries.len();
            let lineage = position.head.lineage.clone();
            let payload =
                objects.new_snapshot(lineage, snapshot, factory, StoredState::from(&state));
            snapshot = Some(objects.put_snapshot(payload).await?);
        }

        let mut unusable: Vec<_> = survey.faults.into_keys().chain(salvage.unused).collect();
        let mut set_aside = mended.set_aside;
        for key in &unusable {
            set_aside.extend(objects.set_aside(key).await?);
        }

        let claims = survey.batches.iter().filter(|(_, (batch, _))| batch.records.is_empty());
        let folded = Folded {
            after: 0,
            through: survey.highest_number,
            claims: claims.map(|(number, _)| *number).collect(),
        };
        let head = Head { snapshot, folded, ..position.head.clone() };
        objects.require(swap_head(objects, &mut position, head).await?)?;
        let mut position = Position::at(position.head, position.head_bytes);
        write_batch(objects, &mut position, &[]).await?;
        unusable.retain(|key| key != CURRENT);
        objects.store.delete(&unusable).await?;
        sweep(objects, &position.head).await;
        Ok(Reset {
            revision: position.revision,
            restored: None,
            lost_snapshot: salvage.lost_snapshot,
            set_aside,
            entries,
        })
    }
}

impl Survey {
    fn resolve(&self, objects: &Objects, prefix: &str) -> Result<StateRevision, StateError> {
        let mut matching =
            self.snapshots.iter().filter(|it| it.revision.to_string().starts_with(prefix));
        let damaged = format!("{}/{prefix}", crate::objects::SNAPSHOTS);
        match (matching.next(), matching.next()) {
            (Some(only), None) => Ok(only.revision),
            (Some(_), Some(_)) => {
                let message = format!("several revisions start with {prefix}");
                Err(StateError::new(ErrorKind::NoSuchRevision, message)
                    .with_hint("give more of its digits"))
            }
            (None, _) => Err((self.faults.iter().find(|(key, _)| key.starts_with(&damaged)))
                .map_or_else(
                    || no_such_revision(objects, prefix),
                    |(_, fault)| fault.clone().with_hint(LIST_THEM),
                )),
        }
    }
}

const LIST_THEM: &str = "`gabion state snapshots list` prints the revisions that can be restored";

fn no_such_revision(objects: &Objects, prefix: &str) -> StateError {
    let message = format!("the state in {} has no snapshot {prefix}", objects.store.location());
    StateError::new(ErrorKind::NoSuchRevision, message).with_hint(LIST_THEM)
}

fn needs_force(message: impl Into<String>, advice: &str) -> StateError {
    StateError::new(ErrorKind::NeedsForce, message)
        .with_hint(format!("{advice}; or go on with `--force`"))
}
