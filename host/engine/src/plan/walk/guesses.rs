//! Foresees the renames that the review will find, so that a chain of them does not take a pass for each link.
//!
//! A step that wants the object of another entry gets the outputs that it would have with that entry. The
//! walk is then good only for finding renames, and only if the review confirms every guess.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use gabion_lang::schema::KindSchema;
use gabion_lang::value::Value;
use gabion_state::{Entry, Move};

use super::Walker;
use crate::client::Occasion;
use crate::object::{ByObject, Described, ObjectKey};
use crate::plan::Step;
use crate::scope::Instance;

#[derive(Default)]
pub(crate) struct Guesses {
    recorded: OnceCell<ByObject<Arc<Entry>>>,
    made: RefCell<Vec<Move>>,
}

impl Guesses {
    pub(crate) fn into_moves(self) -> Vec<Move> {
        self.made.into_inner()
    }
}

impl Walker<'_> {
    /// For a `step` that creates. Gives the outputs that later nodes are to see.
    pub(super) async fn guess(
        &self,
        instance: &Instance,
        kind: &Arc<KindSchema>,
        occasion: &Occasion,
        step: &Step,
    ) -> Option<Value> {
        let (guesses, libraries) = (self.guesses?, self.past.libraries);
        let (client, desired) = (libraries.client(&step.binding.library).ok()?, step.desired()?);
        step.setting.deferred_config.is_none().then_some(())?;
        let identity = client.identify(&[desired.about(kind)]).await.ok()?.pop()?;
        let key = ObjectKey::of(libraries, Described { identity: identity.as_ref(), ..desired })?;
        let recorded = guesses.recorded.get_or_init(|| {
            let keyed = |it: &Arc<Entry>| Some((ObjectKey::of_entry(libraries, it)?, it.clone()));
            self.past.state.objects().filter_map(keyed).collect()
        });
        let entry = recorded
            .get(&key)
            .filter(|it| it.address != step.address && it.binding.is_like(&step.binding))?;

        let mut trial = step.clone();
        let outputs = self.compare(instance, kind, occasion, entry, &mut trial).await.ok()?;
        (!trial.creates()).then_some(())?;
        let (from, to) = (entry.address.clone(), step.address.clone());
        guesses.made.borrow_mut().push(Move { from, to, inferred: true });
        Some(outputs)
    }
}
