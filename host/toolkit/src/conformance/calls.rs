//! The calls that make and remove objects, with the record of what may exist.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use gabion_contract::Access;
use gabion_engine::client::{About, Attributes, CallError, Checkpoints, Occasion};
use gabion_lang::Digest;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::Value;

use super::{Rule, Trial, breach};

/// An object that may exist.
pub(super) struct Live {
    pub kind: Arc<KindSchema>,
    pub inputs: Value,
    pub outputs: Rc<Known>,
    /// That of its create.
    pub token: String,
}

pub(super) struct Made {
    pub outputs: Value,
    pub checkpoint: Option<Value>,
    pub token: String,
    /// Whether the kind can look for an object by its inputs.
    pub is_findable: bool,
}

/// The last reply or checkpoint.
#[derive(Default)]
pub(super) struct Known(pub RefCell<Option<Value>>);

#[async_trait(?Send)]
impl Checkpoints for Known {
    async fn record(&self, outputs: Value) -> Result<(), String> {
        self.0.replace(Some(outputs));
        Ok(())
    }
}

impl Trial {
    pub(super) fn occasion(&self) -> Occasion {
        let mut occasion = Occasion::start(&*self.platform, None, Access::Full, self.timeout);
        occasion.idempotency_token = Digest::of(self.platform.random()).to_string();
        occasion.idempotency_token.truncate(32);
        occasion
    }

    pub(super) fn about<'a>(&'a self, kind: &'a Arc<KindSchema>, inputs: &'a Value) -> About<'a> {
        About { kind, config: &self.config, inputs }
    }

    pub(super) fn answered<T>(&mut self, reply: Result<T, CallError>) -> Option<T> {
        self.record(Rule::Call, reply.map_err(Diagnostic::from))
    }

    pub(super) async fn validate(&mut self, kind: &Arc<KindSchema>, inputs: &Value) -> Option<()> {
        let reply = self.client.validate(&self.occasion(), self.about(kind, inputs)).await;
        self.answered(reply)
    }

    pub(super) async fn read(
        &self,
        kind: &Arc<KindSchema>,
        inputs: &Value,
        outputs: Option<&Value>,
    ) -> Result<Option<Attributes>, CallError> {
        // As after a kill, only a repeatable kind is told which create is in doubt.
        let is_in_doubt = |it: &&Live| kind.traits.repeatable && it.inputs == *inputs;
        let token = self.live.iter().rfind(is_in_doubt).map(|it| it.token.clone());
        let mut occasion = self.occasion();
        occasion.idempotency_token = token.unwrap_or_default();
        self.client.read(&occasion, self.about(kind, inputs), outputs).await
    }

    /// Stops at an object that is there already, since it would be overwritten and then deleted.
    pub(super) async fn create(&mut self, kind: &Arc<KindSchema>, inputs: &Value) -> Option<Made> {
        let is_findable = self.require_absence(kind, inputs).await?;
        let token = self.occasion().idempotency_token;
        let reply = self.send_create(kind, inputs, &token).await;
        let (outputs, checkpoint) = self.answered(reply)?;
        Some(Made { outputs, checkpoint, token, is_findable })
    }

    /// Tells whether the kind can look for an object by its inputs.
    pub(super) async fn require_absence(
        &mut self,
        kind: &Arc<KindSchema>,
        inputs: &Value,
    ) -> Option<bool> {
        match self.read(kind, inputs, None).await {
            Err(error) if error.is_unsupported() => Some(false),
            reply => {
                let is_absent = self.answered(reply)?.is_none();
                let message = "`read` finds an object before `create` has run; it was left alone";
                self.require(Rule::Absent, is_absent, message).map(|()| true)
            }
        }
    }

    /// Gives the outputs and the last checkpoint.
    pub(super) async fn send_create(
        &mut self,
        kind: &Arc<KindSchema>,
        inputs: &Value,
        token: &str,
    ) -> Result<(Value, Option<Value>), CallError> {
        let known = Rc::new(Known::default());
        self.live.push(Live {
            kind: kind.clone(),
            inputs: inputs.clone(),
            outputs: known.clone(),
            token: token.to_owned(),
        });
        let mut occasion = self.occasion();
        token.clone_into(&mut occasion.idempotency_token);
        occasion.checkpoints = Some(known.clone());
        let reply = self.client.create(&occasion, self.about(kind, inputs)).await;
        let did_nothing = reply.as_ref().is_err_and(|error| !error.failure.may_have_acted());
        if did_nothing && known.0.borrow().is_none() {
            self.live.pop();
        }
        reply.map(|outputs| (outputs.clone(), known.0.replace(Some(outputs))))
    }

    pub(super) async fn delete(
        &self,
        kind: &Arc<KindSchema>,
        inputs: &Value,
        outputs: &Value,
    ) -> Result<(), CallError> {
        self.client.delete(&self.occasion(), self.about(kind, inputs), outputs).await
    }

    pub(super) async fn remove(&self, object: &Live) -> Result<(), Diagnostic> {
        let Live { kind, inputs, outputs, .. } = object;
        let known = outputs.0.borrow().clone();
        let outputs = match known {
            Some(outputs) => outputs,
            None => match self.read(kind, inputs, None).await {
                Ok(Some(found)) => found.outputs,
                Ok(None) => return Ok(()),
                Err(error) if error.is_unsupported() => {
                    return Err(breach("the create left no checkpoint to find its object by"));
                }
                Err(error) => return Err(error.into()),
            },
        };
        Ok(self.delete(kind, inputs, &outputs).await?)
    }
}
