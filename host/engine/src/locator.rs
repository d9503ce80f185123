//! Finds out where a configuration leads, and refuses to look for an object anywhere but in its place.

use std::collections::HashMap;

use async_lock::Mutex;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Fields, Value, json};
use gabion_lang::{LibraryPath, Name};
use gabion_state::{Address, Entry, Place};

use crate::client::{About, Client, Occasion};

pub(crate) const ELSEWHERE: &str = "gabion.plan.elsewhere";

/// Asks once in a run for each kind and configuration.
#[derive(Default)]
pub(crate) struct Locator(Mutex<HashMap<Question, Result<Place, Diagnostic>>>);

type Question = (LibraryPath, Name, String);

impl Locator {
    /// Empty if the library does not say, or its configuration is not known yet.
    pub(crate) async fn locate(
        &self,
        client: &Client,
        occasion: &Occasion,
        about: About<'_>,
    ) -> Result<Place, Diagnostic> {
        let Some(Ok(config)) = client.schema.locates.then(|| json::to_string(about.config)) else {
            return Ok(Place::default());
        };
        let (key, mut known) =
            ((client.library.clone(), about.kind.name.clone(), config), self.0.lock().await);
        let place = match known.get(&key) {
            Some(place) => place.clone(),
            None => {
                let place = client.locate(occasion, about).await.map_err(Diagnostic::from);
                known.entry(key).or_insert(place).clone()
            }
        };
        Ok(place?.without(&about.kind.traits.global))
    }
}

/// Refuses unless every part that is `known` of an object's place is also `here`.
pub(crate) fn require_place(known: &Place, here: &Place) -> Result<(), Diagnostic> {
    let differing: Vec<_> =
        known.parts().filter(|(name, value)| here.get(name) != Some(value)).collect();
    if differing.is_empty() {
        return Ok(());
    }
    let [there, here] = [known, here].map(|place| {
        let parts = differing.iter().map(|(name, _)| part(name, place.get(name)));
        parts.collect::<Vec<_>>().join(" and ")
    });
    let message =
        format!("it belongs in {there}, but the credentials and settings in use lead to {here}");
    Err(Diagnostic::error(ELSEWHERE, message).with_hint(
        "run with the credentials and the environment that it belongs to; nothing was changed",
    ))
}

/// The location fields whose value in `config` moves an object that was made with `recorded`. One that is
/// not known yet moves nothing: apply stops if it turns out to be another. A move that only the
/// environment asks for is refused.
pub(crate) fn relocations(
    client: &Client,
    Entry { config: recorded, place: there, .. }: &Entry,
    about: About<'_>,
    here: &Place,
) -> Result<Vec<Name>, Diagnostic> {
    let mut moved = Vec::new();
    for name in client.location_fields(about.kind) {
        let desired = about.config.field(name);
        let differs = match there.get(name).zip(here.get(name)) {
            _ if about.config.is_unknown() || desired.has_unknown() => false,
            Some((was, is)) if was != is && desired.is_null() => {
                let only = |value: &Name| Place::from_iter([(name.clone(), value.clone())]);
                return require_place(&only(was), &only(is)).map(|()| moved);
            }
            Some((was, is)) => was != is,
            // Leaving it to the environment, or ceasing to, may well mean the same place.
            None if client.schema.locates
                && (desired.is_null() || recorded.field(name).is_null()) =>
            {
                false
            }
            None => !desired.same(&recorded.field(name)),
        };
        moved.extend(differs.then(|| name.clone()));
    }
    Ok(moved)
}

/// Whether an absence `here` proves anything of an object that was made with `recorded` and is `known` to be there.
pub(crate) fn is_certain(recorded: &Value, known: &Place, here: &Place) -> bool {
    let is_known = |name: &Name| known.get(name).is_some() || !recorded.field(name).is_null();
    known.endpoint().is_none_or(|it| here.endpoint() == Some(it))
        && here.at_any_endpoint().parts().all(|(name, _)| is_known(name))
}

/// For an absence that is not certain.
pub(crate) fn unplaced(address: &Address, known: &Place, here: &Place) -> Diagnostic {
    let hint = format!(
        "run with the credentials and the environment that made it; if it is really gone, \
         run `gabion state remove \"{address}\"`"
    );
    if let Err(elsewhere) = require_place(known, here) {
        return elsewhere.with_hint(hint);
    }
    let parts: Vec<_> = here.parts().map(|(name, value)| part(name, Some(value))).collect();
    let message = format!(
        "it is not in {}, and state does not say where it was made, so it may be elsewhere",
        parts.join(" and ")
    );
    Diagnostic::error("gabion.plan.unplaced", message).with_hint(hint)
}

fn part(name: &str, value: Option<&Name>) -> String {
    let name = name.escape_debug();
    value.map_or(format!("no {name}"), |value| format!("the {name} {}", Value::from(value.clone())))
}
