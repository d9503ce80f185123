//! Routes calls to resources.

use std::collections::BTreeMap;

use serde_json::Value;

use super::describe::{self, wit};
use super::{Exports, Provider, accept, calls, decode, encode, find, open, parse, print};
use crate::bindings::resources::exports::gabion::provider::{
    discovery, footprints, identities, resource_hooks as hooks, resources,
};
use crate::bindings::types::{Entry, Failure, Subject};
use crate::{
    Error, Footprint, Found, Page, Partial, Place, Prior, Recorded, Resource, Result, step,
};

pub struct ResourceEntry {
    kind: &'static str,
    pub(super) describe: fn() -> wit::ResourceKind,
    create: fn(&Subject) -> Result<String>,
    read: fn(&Subject, Option<&str>) -> Result<Option<Entry>>,
    update: fn(Change) -> Result<String>,
    delete: fn(&Subject, &str) -> Result<()>,
    validate: fn(&Subject) -> Result<()>,
    advise: fn(Change) -> Result<hooks::Advice>,
    migrate: fn(u32, &Entry) -> Result<Entry>,
    identify: fn(&Subject) -> Result<Option<String>>,
    footprint: fn(&Subject) -> Result<Footprint>,
    check_create: fn(&Subject) -> Result<()>,
    pub(super) recall: fn(&Entry) -> Result<Place>,
    find: fn(&str, &Tags, Option<&str>) -> Result<discovery::Page>,
    lookup: fn(&str, &str) -> Result<Option<Entry>>,
}

type Tags = BTreeMap<String, String>;

impl ResourceEntry {
    pub const fn of<P: Provider, R: Resource<Config = P::Config>>() -> Self {
        Self {
            kind: R::KIND,
            describe: describe::resource::<R>,
            create: |subject| {
                let (inputs, config) = accept::<R, R::Config>(subject)?;
                inputs.validate(&config)?;
                P::around(|| inputs.create(&config)).map(encode)
            },
            read: |subject, outputs| {
                let (inputs, config) = open::<R, R::Config>(subject)?;
                let outputs = outputs.map(recorded_outputs::<R>).transpose()?.flatten();
                Ok(inputs.read(&config, outputs)?.map(entry))
            },
            update: |change| {
                let (inputs, config) = admit::<R>(&change.subject, &step::kept_inputs())?;
                let prior = change.prior(&config, &inputs)?;
                let prior = if step::finishes_create() { prior.unfinished() } else { prior };
                P::around(|| inputs.update(&config, prior)).map(encode)
            },
            delete: |subject, outputs| {
                let (inputs, config) = open::<R, R::Config>(subject)?;
                // The host sends empty outputs only for an object that it has read as absent.
                let Some(outputs) = recorded_outputs::<R>(outputs)? else { return Ok(()) };
                P::around(|| inputs.delete(&config, outputs))
            },
            validate: |subject| admit::<R>(subject, &step::kept_inputs()).map(drop),
            advise: Change::advise::<R>,
            migrate: |version, old| {
                let (inputs, outputs) = (parse(&old.inputs)?, parse(&old.outputs)?);
                let (inputs, outputs) = R::migrate(Recorded { version, inputs, outputs })?;
                Ok(Entry { inputs: encode(inputs), outputs: encode(outputs) })
            },
            identify: |subject| {
                let known = Partial::of(parse(&subject.inputs)?);
                R::identity(&decode("configuration", &subject.config)?, &known)
            },
            footprint: |subject| {
                let known = Partial::of(parse(&subject.inputs)?);
                R::footprint(&decode("configuration", &subject.config)?, &known)
            },
            check_create: |subject| {
                let (inputs, config) = accept::<R, R::Config>(subject)?;
                inputs.check_create(&config)
            },
            recall: |recorded| {
                let inputs: R = decode("recorded inputs", &recorded.inputs)?;
                let outputs = recorded_outputs::<R>(&recorded.outputs)?;
                Ok(outputs.map(|outputs| inputs.recall(&outputs)).unwrap_or_default())
            },
            find: |config, tags, cursor| {
                let Page { objects, next } =
                    R::find(&decode("configuration", config)?, tags, cursor)?;
                Ok(discovery::Page { entries: objects.into_iter().map(entry).collect(), next })
            },
            lookup: |config, id| Ok(R::lookup(&decode("configuration", config)?, id)?.map(entry)),
        }
    }
}

/// Opens and validates desired inputs. Those that are `kept` are the live object's, and so need meet no
/// rule. When only the markers are left to change, nothing is checked: an object can always be let go.
pub(super) fn admit<R: Resource>(subject: &Subject, kept: &[String]) -> Result<(R, R::Config)> {
    let is_kept = |name: &str| kept.iter().any(|it| it == name);
    if !kept.is_empty() && R::declarations().iter().all(|it| it.flags.marker || is_kept(it.name)) {
        return open(subject);
    }
    let (inputs, config) = accept::<R, R::Config>(subject)?;
    match inputs.validate(&config) {
        Err(Error::Invalid { field: Some(path), .. })
            if path.split(['.', '[']).next().is_some_and(is_kept) => {}
        outcome => outcome?,
    }
    Ok((inputs, config))
}

fn entry<R: Resource>(found: Found<R>) -> Entry {
    Entry { inputs: print(&Value::Object(found.inputs.fields)), outputs: encode(found.outputs) }
}

/// `None` when nothing was recorded, and the outputs cannot do with nothing.
fn recorded_outputs<R: Resource>(json: &str) -> Result<Option<R::Outputs>> {
    match decode("recorded outputs", json) {
        Err(_) if parse(json)?.as_object().is_some_and(|fields| fields.is_empty()) => Ok(None),
        decoded => decoded.map(Some),
    }
}

/// The arguments of `update` and `advise`.
struct Change {
    subject: Subject,
    prior: Entry,
    observed: Option<Entry>,
    unknown: Vec<String>,
}

impl Change {
    fn prior<R: Resource>(&self, config: &R::Config, desired: &R) -> Result<Prior<R>> {
        let observed = match &self.observed {
            Some(entry) => Some(Found {
                inputs: Partial::of(parse(&entry.inputs)?),
                outputs: decode("observed outputs", &entry.outputs)?,
            }),
            None => None,
        };
        let recorded = parse(&self.prior.inputs)?;
        // Most objects of most plans are as they were, which takes no closer look.
        let mut live = observed.iter().flat_map(|found| &found.inputs.fields);
        let is_unchanged = self.subject.inputs == self.prior.inputs
            && live.all(|(name, value)| recorded.get(name) == Some(value));
        let inputs = R::decode(recorded).map_err(|error| error.about("recorded inputs"))?;
        let outputs = decode("recorded outputs", &self.prior.outputs)?;
        let mut prior = match is_unchanged {
            true => Prior::unchanged(inputs, outputs, observed),
            false => Prior::new(config, desired, inputs, outputs, observed)?,
        };
        prior.kept = step::kept_inputs();
        Ok(prior)
    }

    fn advise<R: Resource>(self) -> Result<hooks::Advice> {
        let mut desired = Partial::<R>::of(parse(&self.subject.inputs)?).fields;
        if !self.unknown.is_empty() {
            let recorded = Partial::<R>::of(parse(&self.prior.inputs)?).fields;
            desired.extend(recorded.into_iter().filter(|(name, _)| self.unknown.contains(name)));
        }
        let inputs = R::decode(Value::Object(desired))?;
        let config = decode("configuration", &self.subject.config)?;

        let mut prior = self.prior(&config, &inputs)?;
        // The prior value only stands in for an unknown input, so their likeness is void.
        prior.equivalent.retain(|name| !self.unknown.contains(name));
        prior.unknown = self.unknown;
        let advice = inputs.advise(&config, &prior)?;
        Ok(hooks::Advice {
            equivalent_inputs: prior.equivalent,
            replace_inputs: advice.replace,
            unknown_outputs: advice.recompute,
        })
    }
}

pub(super) fn resource<P: Provider>(kind: &str) -> Result<&'static ResourceEntry> {
    find(P::RESOURCES, kind, |entry| entry.kind)
}

impl<P: Provider> resources::Guest for Exports<P> {
    fn create(subject: Subject) -> Result<String, Failure> {
        Ok((resource::<P>(&subject.kind)?.create)(&subject)?)
    }

    fn read(subject: Subject, outputs: Option<String>) -> Result<Option<Entry>, Failure> {
        Ok((resource::<P>(&subject.kind)?.read)(&subject, outputs.as_deref())?)
    }

    fn update(subject: Subject, prior: Entry, observed: Option<Entry>) -> Result<String, Failure> {
        let update = resource::<P>(&subject.kind)?.update;
        Ok(update(Change { subject, prior, observed, unknown: Vec::new() })?)
    }

    fn delete(subject: Subject, outputs: String) -> Result<(), Failure> {
        Ok((resource::<P>(&subject.kind)?.delete)(&subject, &outputs)?)
    }
}

impl<P: Provider> hooks::Guest for Exports<P> {
    fn validate(subject: Subject) -> Result<(), Failure> {
        Ok((resource::<P>(&subject.kind)?.validate)(&subject)?)
    }

    fn advise(
        subject: Subject,
        prior: Entry,
        observed: Option<Entry>,
        unknown: Vec<String>,
    ) -> Result<hooks::Advice, Failure> {
        let advise = resource::<P>(&subject.kind)?.advise;
        Ok(advise(Change { subject, prior, observed, unknown })?)
    }

    fn migrate(kind: String, from_version: u32, prior: Entry) -> Result<Entry, Failure> {
        Ok((resource::<P>(&kind)?.migrate)(from_version, &prior)?)
    }
}

impl<P: Provider> identities::Guest for Exports<P> {
    fn identify(subjects: Vec<Subject>) -> Result<Vec<Option<String>>, Failure> {
        let identify = |subject: &Subject| (resource::<P>(&subject.kind)?.identify)(subject);
        Ok(subjects.iter().map(identify).collect::<Result<_>>()?)
    }
}

impl<P: Provider> footprints::Guest for Exports<P> {
    fn survey(subjects: Vec<Subject>) -> Result<Vec<footprints::Footprint>, Failure> {
        let survey = |subject: &Subject| {
            let Footprint { claims, containers, sources } =
                match subject.kind.strip_prefix("data-source.") {
                    Some(name) => calls::footprint::<P>(name, subject)?,
                    None => (resource::<P>(&subject.kind)?.footprint)(subject)?,
                };
            Ok(footprints::Footprint { occupies: claims, inside: containers, copies: sources })
        };
        Ok(subjects.iter().map(survey).collect::<Result<_>>()?)
    }

    fn check_create(subject: Subject) -> Result<(), Failure> {
        Ok((resource::<P>(&subject.kind)?.check_create)(&subject)?)
    }
}

impl<P: Provider> discovery::Guest for Exports<P> {
    fn find(
        kind: String,
        config: String,
        tags: Vec<(String, String)>,
        cursor: Option<String>,
    ) -> Result<discovery::Page, Failure> {
        Ok((resource::<P>(&kind)?.find)(&config, &Tags::from_iter(tags), cursor.as_deref())?)
    }

    fn lookup(kind: String, config: String, id: String) -> Result<Option<Entry>, Failure> {
        Ok((resource::<P>(&kind)?.lookup)(&config, &id)?)
    }
}
