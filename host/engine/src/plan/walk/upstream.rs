//! What the planned steps of some nodes mean for those that depend on them.

use std::rc::Rc;

use gabion_lang::Category;
use gabion_lang::value::Fields;
use gabion_state::{Address, Dependencies};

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
    /// A node that waits for a later round.
    pub deferred: Option<Address>,
    /// The nearest resources, actions and calls. An entry records them as `depends-on`, which
    /// orders its deletion long after its source is gone.
    pub uses: Dependencies,
    pub rank: Rank,
}

/// A place in the plan: the positions in the source that lead to a node, and how many steps had to be
/// put right after that one because they wait for it.
pub(super) type Rank = (Rc<[usize]>, usize);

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
            ..Self::default()
        }
    }

    /// What only a node that is evaluated from it needs to know.
    pub(super) fn order_alone(self) -> Self {
        Self { deferred: self.deferred, uses: self.uses, rank: self.rank, ..Self::default() }
    }

    pub(super) fn and(self, other: Self) -> Self {
        [self, other].into_iter().collect()
    }
}

impl FromIterator<Upstream> for Upstream {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let (mut all, mut uses) = (Self::default(), Vec::new());
        for part in parts {
            all.changes = all.changes.max(part.changes);
            all.pending |= part.pending;
            all.renews |= part.renews;
            all.holds_secret |= part.holds_secret;
            all.spreads_secret |= part.spreads_secret;
            all.writer = all.writer.or(part.writer);
            all.deferred = all.deferred.or(part.deferred);
            all.rank = all.rank.max(part.rank);
            uses.extend((!part.uses.is_empty()).then_some(part.uses));
        }
        all.uses = Dependencies::union(&uses);
        all
    }
}
