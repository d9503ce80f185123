//! What the planned steps of some nodes mean for those that depend on them.

use gabion_lang::Category;
use gabion_lang::value::Fields;
use gabion_state::Address;

use crate::client::holds_secret;
use crate::libraries::Libraries;
use crate::plan::{Decision, Step};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Odds {
    #[default]
    No,
    Maybe,
    Yes,
}

#[derive(Clone, Default)]
pub(super) struct Upstream {
    /// Whether something is created, updated, replaced or run.
    pub changes: Odds,
    /// Something happens only at apply, if only a read.
    pub pending: bool,
    /// An object is made anew.
    pub renews: bool,
    /// A resource holds a secret.
    pub holds_secret: bool,
    /// An action has had one, and may have put it in any file.
    pub spreads_secret: bool,
    /// A step that may write any file, here or before steps that wait for it.
    pub writer: Option<Address>,
}

impl Upstream {
    pub(super) fn of(step: &Step, libraries: &Libraries) -> Self {
        let has_secret =
            !step.is_composite() && (step.setting.reads_secret || holds_secret(&step.inputs));
        let kind =
            step.is_object().then(|| Some(libraries.resource(&step.binding).ok()?.1)).flatten();
        let file = kind.as_ref().and_then(|kind| kind.traits.file.as_ref());
        let may_write_anywhere = step.decision == Decision::Rerun
            || file.is_some_and(|it| step.inputs.field(it).has_unknown());
        Self {
            changes: match step.rouses_actions() {
                false => Odds::No,
                true if step.conditional => Odds::Maybe,
                true => Odds::Yes,
            },
            pending: step.decision.is_change() || step.is_deferred_read(),
            renews: step.creates(),
            holds_secret: kind
                .is_some_and(|it| has_secret || it.outputs.iter().any(|it| it.sensitive)),
            spreads_secret: has_secret && step.address.category() == Category::Action,
            writer: may_write_anywhere.then(|| step.address.clone()),
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            changes: self.changes.max(other.changes),
            pending: self.pending || other.pending,
            renews: self.renews || other.renews,
            holds_secret: self.holds_secret || other.holds_secret,
            spreads_secret: self.spreads_secret || other.spreads_secret,
            writer: self.writer.or(other.writer),
        }
    }
}
