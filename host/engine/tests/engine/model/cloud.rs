//! A cloud that assigns ids, refuses a duplicate name, and refuses to delete what is in use.

use std::collections::BTreeMap;
use std::time::Duration;

use gabion_engine::provider::{Failure, Reply};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default)]
pub struct Cloud {
    /// By id.
    pub things: BTreeMap<String, Thing>,
    /// Every call that could change something, in the order in which they ended.
    pub calls: Vec<Logged>,
    /// By the text of the call that they befall. Each is used once, the last one first.
    pub faults: BTreeMap<String, Vec<Fault>>,
    /// Befalls all other calls.
    pub weather: Option<Weather>,
    pub read_latency: Duration,
    /// The calls that broke one of the cloud's rules.
    pub refusals: Vec<String>,
    /// Every idempotency token that a create was sent with, and what it made.
    pub tokens: BTreeMap<String, Option<String>>,
    ids_given: usize,
}

#[derive(Clone, Debug)]
pub struct Thing {
    pub kind: String,
    /// The region, and the account if there is one.
    pub region: String,
    pub settings: Settings,
    /// Counts its updates.
    pub version: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub name: String,
    /// An id, which cannot be changed.
    pub parent: Option<String>,
    /// Ids, which can.
    #[serde(default)]
    pub uses: Vec<String>,
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Logged {
    /// Such as `create a`.
    pub text: String,
    pub inputs: String,
    pub start: Duration,
    pub end: Duration,
    pub succeeded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The call does nothing, and reports a failure that does not say so.
    Fails,
    /// The call does its work, and reports a failure.
    FailsAfterActing,
    /// The call does nothing, and asks to be repeated.
    Throttled,
    /// The call does nothing until its deadline.
    Hangs,
}

/// Gives each call a latency of its own, and perhaps a fault.
#[derive(Clone)]
pub struct Weather {
    pub random: fastrand::Rng,
    pub failure_percent: u8,
}

impl Weather {
    pub fn next(&mut self) -> (Duration, Option<Fault>) {
        let failures = [Fault::Fails, Fault::FailsAfterActing, Fault::Hangs];
        let fault = match self.random.u8(..100) {
            roll if roll < self.failure_percent => self.random.choice(failures),
            85.. => Some(Fault::Throttled),
            _ => None,
        };
        (Duration::from_millis(self.random.u64(1..2000)), fault)
    }
}

impl Settings {
    pub fn needs(&self) -> impl Iterator<Item = &String> {
        self.parent.iter().chain(&self.uses)
    }
}

impl Cloud {
    pub fn id_of(&self, region: &str, name: &str) -> Option<String> {
        let mut things = self.things.iter();
        let found = things.find(|(_, it)| it.region == region && it.settings.name == name);
        found.map(|(id, _)| id.clone())
    }

    pub fn new_id(&mut self) -> String {
        self.ids_given += 1;
        format!("id-{}", self.ids_given)
    }

    /// Only the kind `thing` has names that are unique.
    pub fn create(&mut self, kind: &str, region: &str, settings: Settings) -> Reply<String> {
        self.create_as(None, kind, region, settings)
    }

    /// `id` is one that was given out before.
    pub fn create_as(
        &mut self,
        id: Option<String>,
        kind: &str,
        region: &str,
        settings: Settings,
    ) -> Reply<String> {
        if kind == "thing" && self.id_of(region, &settings.name).is_some() {
            return self.refuse(format!("the name {} is taken", settings.name));
        }
        self.check_needs(&settings)?;
        let id = id.unwrap_or_else(|| self.new_id());
        let thing = Thing { kind: kind.into(), region: region.into(), settings, version: 1 };
        self.things.insert(id.clone(), thing);
        Ok(id)
    }

    pub fn update(&mut self, region: &str, id: &str, settings: Settings) -> Reply<()> {
        self.check_needs(&settings)?;
        let Some(thing) = self.things.get_mut(id).filter(|thing| thing.region == region) else {
            return self.refuse(format!("there is no {id} in {region}"));
        };
        if (&thing.settings.name, &thing.settings.parent) != (&settings.name, &settings.parent) {
            return self.refuse(format!("the name and parent of {id} cannot change"));
        }
        thing.settings = settings;
        thing.version += 1;
        Ok(())
    }

    pub fn delete(&mut self, region: &str, id: &str) -> Reply<()> {
        if let Some(user) = self.user_of(id) {
            return self.refuse(format!("{id} is in use by {}", user.settings.name));
        }
        self.things.retain(|other, thing| other != id || thing.region != region);
        Ok(())
    }

    pub fn user_of(&self, id: &str) -> Option<&Thing> {
        self.things.values().find(|user| user.settings.needs().any(|needed| needed == id))
    }

    pub fn missing<'a>(&self, settings: &'a Settings) -> Option<&'a String> {
        settings.needs().find(|id| !self.things.contains_key(*id))
    }

    fn check_needs(&mut self, settings: &Settings) -> Reply<()> {
        match self.missing(settings) {
            Some(missing) => self.refuse(format!("{} needs the missing {missing}", settings.name)),
            None => Ok(()),
        }
    }

    fn refuse<T>(&mut self, reason: String) -> Reply<T> {
        self.refusals.push(reason.clone());
        Err(Failure::Failed(reason))
    }
}
