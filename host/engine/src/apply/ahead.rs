//! Intents that are journalled ahead of their calls, so that many steps share one write.
//!
//! A step that waits for its intent gives up its slot. The scheduler lets it go on, or withdraws it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use futures::channel::oneshot;
use gabion_state::{Address, Entry, Intent, Record, StateError, Ticket};

use super::Run;
use super::leaf::Leaf;
use crate::plan::{Decision, Step};

/// The steps that wait, in the order of their intents.
pub(super) type Window = RefCell<VecDeque<Waiting>>;

pub(super) struct Waiting {
    pub address: Address,
    pub ticket: Ticket,
    pub turn: oneshot::Sender<()>,
}

impl Run<'_> {
    /// A replacement is left out, since its object should be missing no longer than it must.
    pub(super) fn writes_ahead(&self, step: &Step) -> bool {
        matches!(
            self.conditions.decision(step),
            Decision::Create | Decision::Update | Decision::Destroy
        ) && step.is_object()
            && step.recovery().is_none()
            && !step.lets_go()
            && self.libraries.resource(&step.binding).is_ok_and(|(_, kind)| kind.traits.repeatable)
    }

    /// Ends when `intent` is durable and its call may start.
    pub(super) async fn make_known(
        &self,
        leaf: &Leaf<'_>,
        intent: Arc<Intent>,
    ) -> Result<(), StateError> {
        if self.writes_ahead(leaf.step) {
            let ((turn, given), start) = (oneshot::channel(), self.engine.platform.uptime());
            let (address, ticket) =
                (leaf.step.address.clone(), self.session.append_ahead(intent.clone()));
            self.window.borrow_mut().push_back(Waiting { address, ticket, turn });
            if given.await.is_err() {
                // It is withdrawn, and about to be dropped.
                std::future::pending::<()>().await;
            }
            leaf.occasion.extend(self.engine.platform.uptime().saturating_sub(start));
            // Otherwise only another write shows that no successor has fenced this run out meanwhile.
            if self.session.is_surely_held() {
                return Ok(());
            }
        }
        self.session.append(Record::Intend(intent));
        self.session.durable().await
    }

    /// Closes the intents of the steps that wait, whose calls will never start. Gives their number.
    pub(super) fn withdraw_waiting(&self) -> usize {
        let waiting = self.window.take();
        waiting.iter().for_each(|it| self.session.append(Record::Abandon(it.address.clone())));
        waiting.len()
    }

    pub(super) fn put_result(&self, step: &Step, entry: Entry) {
        if !self.has_recorded(&entry) {
            self.conclude(step, Record::Put(Arc::new(entry)));
        }
    }

    /// Appends the last record of `step`. Where the next plan could find all that it tells, others need not wait for it.
    pub(super) fn conclude(&self, step: &Step, record: Record) {
        let is_kept = self.conditions.decision(step) == Decision::NoOp && step.imported().is_none();
        let is_bookkeeping = step.is_composite() || is_kept;
        match is_bookkeeping || self.writes_ahead(step) {
            true => self.session.append_passable(record),
            false => self.session.append(record),
        }
    }
}
