//! The `step` import: what a guest may know of the call in progress.

use std::time::Instant;

use futures::channel::{mpsc, oneshot};
use gabion_contract::{Json, Reply};

use crate::bindings::step;
use crate::bindings::types::Failure;
use crate::instance::Host;
use crate::instance::process::ChildSlot;

/// The circumstances of the call in progress.
#[derive(Default)]
pub(crate) struct Step {
    pub(crate) idempotency_token: String,
    pub(crate) finishes_create: bool,
    pub(crate) kept_inputs: Vec<String>,
    pub(crate) deadline: Option<Instant>,
    /// Leads to the engine's thread, which answers once the outputs are durable.
    pub(crate) checkpoints: Option<mpsc::UnboundedSender<(Json, oneshot::Sender<Reply<()>>)>>,
    pub(crate) child: ChildSlot,
}

impl step::Host for Host {
    async fn idempotency_token(&mut self) -> String {
        self.step.idempotency_token.clone()
    }

    async fn remaining_ms(&mut self) -> Option<u64> {
        let remaining = self.step.deadline?.saturating_duration_since(Instant::now());
        Some(remaining.as_millis().try_into().unwrap_or(u64::MAX))
    }

    async fn finishes_create(&mut self) -> bool {
        self.step.finishes_create
    }

    async fn kept_inputs(&mut self) -> Vec<String> {
        self.step.kept_inputs.clone()
    }

    async fn checkpoint(&mut self, outputs: Json) -> Result<(), Failure> {
        // A checkpoint is the guest's word that something now exists.
        self.conduct.note_action();
        self.hand_over_changes();
        let (stored, answer) = oneshot::channel();
        let ended = || Failure::Failed("the call has ended".to_owned());
        _ = self.step.checkpoints.as_ref().ok_or_else(ended)?.unbounded_send((outputs, stored));
        Ok(answer.await.map_err(|_| ended())??)
    }
}
