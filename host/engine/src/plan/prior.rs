//! Finds what the past left at an address, and asks the provider what is there now.

use std::collections::BTreeSet;
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::inputs;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Map, Value};
use gabion_state::{Address, Entry, Intent, Operation};

use super::{Observation, Planner, Recovery};
use crate::client::{About, Attributes, Client, Occasion, conceal_outputs};
use crate::markers::{Stamp, with_written_tags};

/// The past of one address.
pub(super) struct Prior {
    /// Fit to be sent to today's provider. For a create that left nothing, what it would have made.
    pub entry: Arc<Entry>,
    pub observation: Observation,
    pub recovery: Option<Recovery>,
}

impl Planner<'_> {
    /// The object that is recorded at `address`, or that an unresolved create may have made there.
    pub(super) fn recorded_object(&self, address: &Address) -> Option<&Arc<Entry>> {
        let entry = self.state.entries.get(address).filter(|entry| entry.is_object());
        self.unresolved_create(address).map(|intent| &intent.entry).or(entry)
    }

    pub(super) fn unresolved_create(&self, address: &Address) -> Option<&Intent> {
        self.state
            .intents
            .get(address)
            .map(|intent| &**intent)
            .filter(|intent| intent.operation == Operation::Create)
    }

    pub(super) fn has_failed(&self, address: &Address) -> bool {
        self.state.intents.get(address).is_some_and(|intent| intent.failed)
    }

    /// `config` is today's for the entry's library, if the source has one. With `skip_read`, the record
    /// is taken as it stands.
    pub(super) async fn examine(
        &self,
        occasion: &Occasion,
        recorded: &Arc<Entry>,
        config: Option<&Value>,
        skip_read: bool,
    ) -> Result<Prior, Diagnostic> {
        let (client, kind) = self.engine.libraries.resource(&recorded.binding)?;
        let recorded = self.concealed(recorded);
        let entry = bring_up_to_date(&client, occasion, &kind, &recorded, config).await?;
        let mut prior = match client.schema.locates {
            true => self.examine_in_place(occasion, entry, config, skip_read).await?,
            false => self.look(occasion, entry, skip_read).await?,
        };
        if let Observation::Found { outputs, .. } = &prior.observation
            && !kind.traits.volatile.is_empty()
        {
            Arc::make_mut(&mut prior.entry).outputs =
                with_volatile(&kind, &prior.entry.outputs, outputs);
        }
        Ok(prior)
    }

    /// Goes by the configuration that `entry` has.
    pub(super) async fn look(
        &self,
        occasion: &Occasion,
        mut entry: Arc<Entry>,
        skip_read: bool,
    ) -> Result<Prior, Diagnostic> {
        let (client, kind) = self.engine.libraries.resource(&entry.binding)?;
        let kind = &kind;
        if self.state.intents.contains_key(&entry.address) {
            let used: BTreeSet<_> = self.state.dependencies(&entry.address).cloned().collect();
            Arc::make_mut(&mut entry).depends_on = used.into_iter().collect();
        }
        let about = About { kind, config: &entry.config, inputs: &entry.inputs };

        if let Some(intent) = self.unresolved_create(&entry.address) {
            let stamp = Stamp::of(kind, &entry.inputs);
            let found = match client.read(occasion, about, intent.checkpoint.as_ref()).await {
                Err(error) if error.is_unsupported() => {
                    let Some(stamp) = &stamp else { return Ok(repeated(entry)) };
                    match self.made_with(&client, occasion, about, stamp).await? {
                        None => return Ok(repeated(entry)),
                        found => found,
                    }
                }
                found => found?,
            };
            let live = found.as_ref().and_then(|found| Stamp::of(kind, &found.inputs));
            let is_marked_ours = live.zip(stamp).map(|(live, own)| live.allows(&own));
            let prior = resolve_create(intent, entry, found, is_marked_ours);
            let observation = self.vetted(kind, &prior.entry, prior.observation)?;
            return Ok(Prior { observation, ..prior });
        }

        let recovery =
            self.state.intents.get(&entry.address).map(|intent| match intent.operation {
                Operation::Delete => Recovery::DeleteCutOff,
                _ => Recovery::UpdateCutOff,
            });
        let observation = match skip_read {
            true => Observation::NotRead,
            false => self.read_once(&client, occasion, about, &entry).await?,
        };
        if let (Some(intent), Observation::Found { inputs: live, .. }) =
            (self.state.intents.get(&entry.address), &observation)
        {
            let inputs = with_written_tags(kind, &entry.inputs, &intent.entry.inputs, live);
            Arc::make_mut(&mut entry).inputs = inputs;
        }
        let observation = self.vetted(kind, &entry, observation)?;
        Ok(Prior { entry, observation, recovery })
    }

    pub(super) fn concealed(&self, recorded: &Arc<Entry>) -> Arc<Entry> {
        let [config, inputs, outputs] = [&recorded.config, &recorded.inputs, &recorded.outputs]
            .map(|fields| self.engine.libraries.conceal(fields));
        let entry = Entry { config, inputs, outputs, ..Entry::clone(recorded) };
        if entry == **recorded { recorded.clone() } else { Arc::new(entry) }
    }

    async fn read_once(
        &self,
        client: &Client,
        occasion: &Occasion,
        about: About<'_>,
        entry: &Arc<Entry>,
    ) -> Result<Observation, Diagnostic> {
        let origin = self.moves.get(&entry.address).map_or(&entry.address, |moved| &moved.from);
        let is_same = |earlier: &Entry| {
            (&earlier.config, &earlier.inputs, &earlier.outputs)
                == (&entry.config, &entry.inputs, &entry.outputs)
        };
        if let Some((_, found, looks)) = self.reads.borrow().get(origin).filter(|it| is_same(&it.0))
        {
            occasion.looks.iter().for_each(|all| all.borrow_mut().extend_from_slice(looks));
            return Ok(found.clone());
        }
        let found = observation(client.read(occasion, about, Some(&entry.outputs)).await?);
        let looks = occasion.looks.as_ref().map(|all| all.borrow().clone()).unwrap_or_default();
        self.reads.borrow_mut().insert(origin.clone(), (entry.clone(), found.clone(), looks));
        Ok(found)
    }
}

/// `is_marked_ours` is `None` unless both the create and the object have a marker.
fn resolve_create(
    intent: &Intent,
    entry: Arc<Entry>,
    found: Option<Attributes>,
    is_marked_ours: Option<bool>,
) -> Prior {
    let is_foreign =
        (intent.was_present && intent.checkpoint.is_none()) || is_marked_ours == Some(false);
    match found.filter(|_| !is_foreign) {
        None => Prior {
            entry,
            observation: Observation::Gone,
            recovery: Some(Recovery::NothingCreated),
        },
        Some(found)
            if intent.checkpoint.is_some() || intent.was_absent || is_marked_ours.is_some() =>
        {
            Prior {
                entry: Arc::new(Entry { outputs: found.outputs.clone(), ..Entry::clone(&entry) }),
                observation: observation(Some(found)),
                recovery: Some(Recovery::Adopted),
            }
        }
        // It may have been there before us.
        Some(_) => repeated(entry),
    }
}

fn repeated(entry: Arc<Entry>) -> Prior {
    Prior { entry, observation: Observation::NotRead, recovery: Some(Recovery::CreateRepeated) }
}

fn observation(found: Option<Attributes>) -> Observation {
    found.map_or(Observation::Gone, |Attributes { inputs, outputs }| Observation::Found {
        inputs,
        outputs,
    })
}

async fn bring_up_to_date(
    client: &Client,
    occasion: &Occasion,
    kind: &Arc<KindSchema>,
    recorded: &Arc<Entry>,
    config: Option<&Value>,
) -> Result<Arc<Entry>, Diagnostic> {
    if recorded.schema_version > kind.schema_version {
        let message = format!(
            "state has this {} at schema version {}, but '{}' knows only version {}",
            kind.name, recorded.schema_version, recorded.binding.library, kind.schema_version
        );
        return Err(Diagnostic::error("gabion.plan.newer-schema", message)
            .with_hint("use the provider that last applied this stack, or a newer one"));
    }
    let mut entry =
        Entry { config: reaching_config(client, kind, recorded, config), ..Entry::clone(recorded) };
    if entry.schema_version < kind.schema_version {
        let about = About { kind, config: &entry.config, inputs: &entry.inputs };
        let migrated =
            client.migrate(occasion, about, entry.schema_version, &entry.outputs).await?;
        (entry.inputs, entry.outputs, entry.schema_version) =
            (migrated.inputs, migrated.outputs, kind.schema_version);
    }
    entry.inputs = with_todays_defaults(kind, &entry.inputs);
    entry.outputs = conceal_outputs(kind, &entry.outputs, &entry.inputs, occasion.reads_secret);
    Ok(if entry == **recorded { recorded.clone() } else { Arc::new(entry) })
}

/// Today's credentials, aimed at where the object was made.
fn reaching_config(
    client: &Client,
    kind: &KindSchema,
    recorded: &Entry,
    today: Option<&Value>,
) -> Value {
    match today.filter(|today| !today.has_unknown()) {
        None => recorded.config.clone(),
        Some(today) if today.is_null() || recorded.config.is_null() => today.clone(),
        Some(today) => {
            let fields = client.schema.location_fields.iter();
            let location =
                fields.filter(|it| !kind.traits.global.contains(it)).filter_map(|name| {
                    Some((name.clone(), recorded.config.as_map()?.get(name)?.clone()))
                });
            today.overlaid(&location.collect::<Map>().into())
        }
    }
}

/// The `recorded` outputs, with the `live` values of those that change by themselves.
pub(crate) fn with_volatile(kind: &KindSchema, recorded: &Value, live: &Value) -> Value {
    let volatile = kind.traits.volatile.iter().map(|name| (name.clone(), live.field(name)));
    recorded.overlaid(&volatile.collect::<Map>().into())
}

/// A default that the provider has gained since is no change. Inputs that no longer fit stay as they are,
/// and so compare as changed.
fn with_todays_defaults(kind: &KindSchema, recorded: &Value) -> Value {
    let resolved =
        recorded.as_map().and_then(|given| inputs::resolve(&kind.inputs.fields, given).ok());
    resolved.map_or_else(|| recorded.clone(), Value::from)
}
