//! Finds what the past left at an address, and asks the provider what is there now.

mod configs;
mod place;
mod records;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::inputs;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Map, Value, no_fields};
use gabion_state::{Address, Dependencies, Entry, Intent, Move, Operation, State};

use self::configs::Configs;
use super::addressing::node_at;
use super::estate::{check_owner, is_recorded, is_superseded, marked};
use super::problems::Problems;
use super::{Observation, Recovery, Unfinished};
use crate::client::{About, Attributes, Client, Occasion, conceal_outputs};
use crate::engine::Engine;
use crate::ignored::keeping;
use crate::libraries::Libraries;
use crate::locator::Locator;
use crate::markers::{Stamp, with_written_tags, without_foreign_tags};
use crate::scope::binding_of;

pub(crate) use self::records::complete_records;
pub(super) use self::records::{identify, is_up_to_date};

/// The past of one address.
pub(super) struct Prior {
    /// Fit to be sent to today's provider. For a create that left nothing, what it would have made.
    pub entry: Arc<Entry>,
    pub observation: Observation,
    pub recovery: Option<Recovery>,
}

/// A state as one pass sees it, with the providers that can tell what has become of its objects.
pub(super) struct Past<'a> {
    pub engine: &'a Engine,
    pub libraries: &'a Rc<Libraries>,
    /// As it is after `moves`.
    pub state: &'a State,
    /// By their destination.
    pub moves: BTreeMap<&'a Address, &'a Move>,
    pub memory: &'a Memory,
    pub configs: RefCell<Configs>,
    pub problems: Problems<'a>,
}

/// What providers have answered, which is kept from one pass to the next.
#[derive(Default)]
pub(super) struct Memory {
    pub locator: Locator,
    /// By the address in stored state: what was asked about, what was found, and the files that it took.
    reads: RefCell<HashMap<Address, Read>>,
    no_refresh: bool,
}

impl Memory {
    pub(super) fn of_plan(no_refresh: bool) -> Self {
        Self { no_refresh, ..Self::default() }
    }
}

/// The configuration, inputs and outputs that were sent, and whether the call could read a secret.
type Question = ([Value; 3], bool);
type Read = (Question, Observation, Vec<PathBuf>);

impl<'a> Past<'a> {
    pub(super) fn new(
        engine: &'a Engine,
        libraries: &'a Rc<Libraries>,
        state: &'a State,
        moves: &'a [Move],
        memory: &'a Memory,
    ) -> Self {
        let moves = moves.iter().map(|it| (&it.to, it)).collect();
        let (configs, problems) = (RefCell::default(), Problems::new(engine, libraries));
        let past = Self { engine, libraries, state, moves, memory, configs, problems };
        if state.entries().chain(state.intents().map(|it| &it.entry)).any(|it| !it.config.is_null())
        {
            past.replay(&mut |_, _| {});
        }
        past
    }

    pub(super) fn unfinished(
        &self,
        address: &Address,
        recovery: Option<Recovery>,
    ) -> Option<Unfinished> {
        Some(Unfinished { recovery: recovery?, failed: self.state.intent(address)?.failed })
    }

    /// Whether the plan goes by the entry, which it does not where state itself doubts it.
    pub(super) fn trusts(&self, recorded: &Entry) -> bool {
        self.memory.no_refresh
            && self.state.entry(&recorded.address).is_some()
            && !(recorded.drifted || recorded.unfinished)
            && self.state.intent(&recorded.address).is_none()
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
        let (client, kind) = self.libraries.resource(&recorded.binding)?;
        let recorded = self.concealed(recorded);
        let entry = bring_up_to_date(&client, occasion, &kind, &recorded, config).await?;
        let mut prior = match client.schema.locates {
            true => Box::pin(self.examine_in_place(occasion, entry, config, skip_read)).await?,
            false => self.look(occasion, entry, skip_read).await?,
        };
        if let Observation::Found { outputs, .. } = &prior.observation
            && !kind.traits.volatile.is_empty()
        {
            Arc::make_mut(&mut prior.entry).outputs =
                with_volatile(&kind, &prior.entry.outputs, outputs);
        }
        Ok(self.with_ignored_changes(&kind, prior))
    }

    /// Takes the live values of the inputs that its node ignores for the recorded ones, and with them
    /// the outputs that they may have changed.
    fn with_ignored_changes(&self, kind: &KindSchema, mut prior: Prior) -> Prior {
        let (Observation::Found { inputs, outputs }, entry) = (&prior.observation, &prior.entry)
        else {
            return prior;
        };
        let node = node_at(&self.engine.program.root, &entry.address.origin()).filter(
            |&(module, index)| {
                !module.body.nodes[index].ignored.is_empty()
                    && binding_of(module, index).kind == entry.binding.kind
            },
        );
        let Some(ignored) = node.map(|(module, index)| &module.body.nodes[index].ignored) else {
            return prior;
        };
        let live = keeping(kind, ignored, &entry.inputs, &entry.inputs.overlaid(inputs));
        let is_read = |name| inputs.as_map().is_some_and(|all| all.contains_key(name));
        let mut fields = ignored.iter().filter_map(|it| it.parts.first());
        if !live.same(&entry.inputs) || !fields.all(|it| is_read(&it.name)) {
            let outputs = conceal_outputs(kind, outputs, &live, false);
            prior.entry = Arc::new(Entry { inputs: live, outputs, ..Entry::clone(entry) });
        }
        prior
    }

    /// Goes by the configuration that `entry` has.
    pub(super) async fn look(
        &self,
        occasion: &Occasion,
        mut entry: Arc<Entry>,
        skip_read: bool,
    ) -> Result<Prior, Diagnostic> {
        let (client, kind) = self.libraries.resource(&entry.binding)?;
        let kind = &kind;
        if self.state.intent(&entry.address).is_some() {
            let used = Dependencies::union(self.state.dependencies(&entry.address));
            Arc::make_mut(&mut entry).depends_on = used;
        }
        let about = About::entry(kind, &entry);

        if let Some(intent) = self.state.unresolved_create(&entry.address) {
            let (stamp, settling) = (Stamp::of(kind, &entry.inputs), occasion.settling(intent));
            let found = match client.read(&settling, about, intent.checkpoint.as_ref()).await {
                Err(error) if error.is_unsupported() => {
                    let Some(stamp) = &stamp else { return Ok(repeated(entry)) };
                    match Box::pin(self.made_with(&client, occasion, about, stamp)).await? {
                        None => return Ok(repeated(entry)),
                        found => found,
                    }
                }
                found => found?,
            };
            if entry.identity.is_none()
                && found
                    .as_ref()
                    .is_some_and(|it| is_superseded(self.state, &entry.address, kind, it))
            {
                return Ok(repeated(entry));
            }
            let live = found.as_ref().and_then(|found| Stamp::of(kind, &found.inputs));
            let is_marked_ours = live.zip(stamp).map(|(live, own)| live.allows(&own));
            let prior = resolve_create(intent, entry, found, is_marked_ours);
            let observation = self.vetted(kind, &prior.entry, prior.observation)?;
            return Ok(Prior { observation, ..prior });
        }

        let recovery = self.state.intent(&entry.address).map(|intent| match intent.operation {
            Operation::Delete => Recovery::DeleteCutOff,
            _ => Recovery::UpdateCutOff,
        });
        let observation = match skip_read {
            true => Observation::NotRead,
            false => {
                self.read_once(&client, occasion, about, &entry.address, Some(&entry.outputs))
                    .await?
            }
        };
        if let (Some(intent), Observation::Found { inputs: live, .. }) =
            (self.state.intent(&entry.address), &observation)
        {
            let inputs = with_written_tags(kind, &entry.inputs, &intent.entry.inputs, live);
            Arc::make_mut(&mut entry).inputs = inputs;
        }
        let observation = self.vetted(kind, &entry, observation)?;
        Ok(Prior { entry, observation, recovery })
    }

    pub(super) fn concealed(&self, recorded: &Arc<Entry>) -> Arc<Entry> {
        let [config, inputs, outputs] = [&recorded.config, &recorded.inputs, &recorded.outputs]
            .map(|fields| self.libraries.conceal(fields));
        match [&config, &inputs, &outputs]
            == [&recorded.config, &recorded.inputs, &recorded.outputs]
        {
            true => recorded.clone(),
            false => Arc::new(Entry { config, inputs, outputs, ..Entry::clone(recorded) }),
        }
    }

    /// Whether this plan moves the object at `address` out of the way.
    pub(super) fn has_set_aside(&self, address: &Address) -> bool {
        let mut taken = address.spares().take_while(|it| self.state.at(it).is_some());
        taken.any(|spare| self.moves.get(&spare).is_some_and(|it| it.from == *address))
    }

    /// Reads a recorded object or, with no `outputs`, a data source, unless an earlier pass has.
    pub(super) async fn read_once(
        &self,
        client: &Client,
        occasion: &Occasion,
        about: About<'_>,
        address: &Address,
        outputs: Option<&Value>,
    ) -> Result<Observation, Diagnostic> {
        let origin = self.moves.get(address).map_or(address, |moved| &moved.from);
        let sent = [about.config, about.inputs, outputs.unwrap_or(&Value::NULL)].map(Value::clone);
        let question = (sent, occasion.reads_secret);
        if let Some((_, found, looks)) =
            self.memory.reads.borrow().get(origin).filter(|it| it.0 == question)
        {
            occasion.looks.iter().for_each(|all| all.borrow_mut().extend_from_slice(looks));
            return Ok(found.clone());
        }
        let found = match outputs {
            Some(_) => observation(client.read(occasion, about, outputs).await?),
            None => Observation::Found {
                inputs: no_fields(),
                outputs: client.read_data_source(occasion, about).await?,
            },
        };
        let looks = occasion.looks.as_ref().map(|all| all.borrow().clone()).unwrap_or_default();
        self.memory.reads.borrow_mut().insert(origin.clone(), (question, found.clone(), looks));
        Ok(found)
    }

    /// Refuses a recorded object that another has marked since, and hides the tags that are not ours.
    fn vetted(
        &self,
        kind: &KindSchema,
        entry: &Entry,
        observation: Observation,
    ) -> Result<Observation, Diagnostic> {
        let Observation::Found { inputs, outputs } = observation else { return Ok(observation) };
        check_owner(self.state, self.libraries.estate.as_deref(), kind, entry, &inputs)?;
        Ok(Observation::Found {
            inputs: without_foreign_tags(kind, &inputs, &entry.inputs),
            outputs,
        })
    }

    /// What an unresolved create with this stamp has made, if a search shows it. A search may lag, so
    /// `None` proves nothing.
    async fn made_with(
        &self,
        client: &Client,
        occasion: &Occasion,
        about: About<'_>,
        stamp: &Stamp,
    ) -> Result<Option<Attributes>, Diagnostic> {
        let mut found = marked(client, occasion, about, stamp).await?;
        found.retain(|it| !is_recorded(self.state, about.kind, it));
        if found.len() > 1 { Err(stamp.collision()) } else { Ok(found.pop()) }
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
    let (config, schema_version) =
        (reaching_config(client, kind, recorded, config), kind.schema_version);
    let mut known =
        Attributes { inputs: recorded.inputs.clone(), outputs: recorded.outputs.clone() };
    if recorded.schema_version < schema_version {
        let about = About { kind, config: &config, inputs: &recorded.inputs };
        known =
            Box::pin(client.migrate(occasion, about, recorded.schema_version, &recorded.outputs))
                .await?;
    }
    let inputs = with_todays_defaults(kind, &known.inputs);
    let outputs = conceal_outputs(kind, &known.outputs, &inputs, occasion.reads_secret);
    let is_same = schema_version == recorded.schema_version
        && [&config, &inputs, &outputs] == [&recorded.config, &recorded.inputs, &recorded.outputs];
    Ok(match is_same {
        true => recorded.clone(),
        false => {
            Arc::new(Entry { config, schema_version, inputs, outputs, ..Entry::clone(recorded) })
        }
    })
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
            let location = client.location_fields(kind).filter_map(|name| {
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
        recorded.as_map().and_then(|given| inputs::fit(&kind.inputs.fields, given, None).ok());
    resolved.map_or_else(|| recorded.clone(), Value::from)
}
