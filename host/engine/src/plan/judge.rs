//! Gathers what [`decide`] goes by, for a plan and again for a conditional step of an apply.

use std::collections::BTreeSet;

use gabion_contract::Advice;
use gabion_lang::Name;
use gabion_lang::value::{Data, Fields, Value};
use gabion_state::Entry;

use super::decide::{Facts, Spelling, Verdict, decide};
use super::{Change, Decision, ReplaceCause};
use crate::client::{About, Attributes, CallError, Client, Occasion};
use crate::markers::same_own_tags;

/// An object that exists, beside what is declared of it.
pub(crate) struct Comparison<'a> {
    about: About<'a>,
    pub recorded: Attributes,
    pub observed: Option<Attributes>,
    pub advice: Advice,
    spelling: Spelling,
    /// The inputs that name the files that it reads, and that cannot change in place.
    fixed_sources: BTreeSet<Name>,
    /// An adopted create, or a call that was cut off, may have stopped half way.
    in_doubt: bool,
}

impl<'a> Comparison<'a> {
    /// Without an `occasion` the provider is not asked.
    pub(crate) async fn new(
        client: &Client,
        occasion: Option<&Occasion>,
        about: About<'a>,
        prior: &Entry,
        change: &Change,
    ) -> Result<Self, CallError> {
        let recorded = Attributes { inputs: prior.inputs.clone(), outputs: prior.outputs.clone() };
        let observed = change.observation.attributes();
        let (advice, spelling) = match occasion {
            Some(_)
                if about.config.same(&prior.config)
                    && is_settled(about, &recorded, observed.as_ref()) =>
            {
                Default::default()
            }
            Some(occasion) => {
                consult(client, occasion, about, &recorded, observed.as_ref()).await?
            }
            None => Default::default(),
        };
        let fixed = about.kind.traits.reads.iter().filter_map(|route| route.first());
        let sources = || client.sources_of(about.kind, about.inputs).known.into_iter();
        let fixed_sources = fixed
            .filter(|it| {
                about.kind.replace_fields.contains(it) && sources().any(|(field, _)| field == **it)
            })
            .cloned()
            .collect();
        let in_doubt = prior.drifted || change.unfinished.is_some();
        Ok(Self { about, recorded, observed, advice, spelling, fixed_sources, in_doubt })
    }

    /// `causes` are those that have nothing to do with the inputs.
    pub(crate) fn verdict(&self, mut causes: Vec<ReplaceCause>, is_rewritten: bool) -> Verdict {
        // New content under a path that replaces is a new object.
        causes.extend(
            self.fixed_sources.iter().filter(|_| is_rewritten).cloned().map(ReplaceCause::Input),
        );
        self.decide(self.about.inputs, &self.advice, causes, is_rewritten)
    }

    /// The decision, if all that is not known yet should end as it was.
    pub(super) fn at_best(&self, causes: Vec<ReplaceCause>) -> Decision {
        let desired = self.about.inputs.map_fields(|name, value| {
            let recorded = self.recorded.inputs.field(name);
            if may_become(value, &recorded) { recorded } else { value.clone() }
        });
        // A provider must expect the worst of an input that it was not shown.
        let advice = match self.about.inputs.has_unknown() {
            true => Advice {
                equivalent_inputs: self.advice.equivalent_inputs.clone(),
                ..Advice::default()
            },
            false => self.advice.clone(),
        };
        self.decide(&desired, &advice, causes, false).decision
    }

    /// Whether an update does nothing but write a new marker.
    pub(crate) fn only_restamps(&self, verdict: &Verdict) -> bool {
        let kind = self.about.kind;
        verdict.decision == Decision::Update
            && verdict.changed_inputs == kind.marker_field.as_slice()
            && verdict.drift.is_empty()
            && self.advice.unknown_outputs.is_empty()
            && !self.in_doubt
            && same_own_tags(kind, self.about.inputs, &self.recorded.inputs)
    }

    fn decide(
        &self,
        desired: &Value,
        advice: &Advice,
        causes: Vec<ReplaceCause>,
        is_rewritten: bool,
    ) -> Verdict {
        let (kind, rebound) = (self.about.kind, causes.contains(&ReplaceCause::Binding));
        decide(Facts {
            desired,
            recorded: &self.recorded,
            observed: self.observed.as_ref(),
            replace_fields: if rebound { &[] } else { &kind.replace_fields },
            volatile: &kind.traits.volatile,
            advice,
            spelling: &self.spelling,
            causes,
            in_doubt: self.in_doubt || is_rewritten,
        })
    }
}

/// Whether the parts of `value` that are known are those of `other`.
pub(super) fn may_become(value: &Value, other: &Value) -> bool {
    match (value.data(), other.data()) {
        (Data::Unknown(_), _) => true,
        (Data::List(a), Data::List(b)) if value.has_unknown() => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| may_become(a, b))
        }
        (Data::Map(_), Data::Map(_)) if value.has_unknown() => {
            value.fields().all(|(name, it)| may_become(it, &other.field(name)))
                && other.fields().all(|(name, it)| it.is_null() || !value.field(name).is_null())
        }
        _ => value.same(other),
    }
}

/// Whether nothing differs, and the kind has said that it then has no advice.
fn is_settled(about: About<'_>, recorded: &Attributes, observed: Option<&Attributes>) -> bool {
    let Some(needed) = &about.kind.traits.settled_by else { return false };
    let is_as_recorded = |found: &Attributes| {
        needed.iter().all(|name| found.inputs.as_map().is_some_and(|it| it.contains_key(name)))
            && found.inputs.fields().all(|(name, live)| live.same(&recorded.inputs.field(name)))
            && found.outputs.same(&recorded.outputs)
    };
    !about.inputs.has_unknown()
        && about.inputs.same(&recorded.inputs)
        && observed.map_or(needed.is_empty(), is_as_recorded)
}

/// Asks the provider for its advice, and which differences are only of spelling.
async fn consult(
    client: &Client,
    occasion: &Occasion,
    about: About<'_>,
    recorded: &Attributes,
    observed: Option<&Attributes>,
) -> Result<(Advice, Spelling), CallError> {
    let mut advice = client.advise(occasion, about, recorded, observed).await?;
    if let Some(field) = &about.kind.traits.file
        && !about.inputs.field(field).same(&recorded.inputs.field(field))
        && (client.file_of(about.kind, about.inputs))
            .is_some_and(|file| Some(file) == client.file_of(about.kind, &recorded.inputs))
    {
        advice.equivalent_inputs.push(field.to_string());
    }

    let is_three_ways = |(name, live): (_, &Value)| {
        let (desired, was) = (about.inputs.field(name), recorded.inputs.field(name));
        !live.same(&was)
            && !desired.same(&was)
            && !live.same(&desired)
            && !advice.equivalent_inputs.iter().any(|it| it == name)
    };
    let Some(observed) = observed
        .filter(|it| it.inputs.fields().map(|(name, live)| (&**name, live)).any(is_three_ways))
    else {
        return Ok((advice, Spelling::default()));
    };
    let live =
        Attributes { inputs: recorded.inputs.overlaid(&observed.inputs), ..observed.clone() };
    // These two only excuse differences, so a provider that cannot answer excuses none.
    let equivalent = async |inputs| {
        let advice = client.advise(occasion, About { inputs, ..about }, &live, None).await;
        advice.unwrap_or_default().equivalent_inputs
    };
    let (as_recorded, mut as_desired) =
        (equivalent(&recorded.inputs).await, equivalent(about.inputs).await);
    as_desired.retain(|name| !about.inputs.field(name).has_unknown());
    Ok((advice, Spelling { as_recorded, as_desired }))
}
