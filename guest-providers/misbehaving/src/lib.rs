//! A provider for the tests that misbehaves on request.
//!
//! The kind `attempt` is a resource, a data source and an action. Its `operation` input picks one
//! of [`operation::Operation`], and its `result` output tells what came of it. The function
//! `perform(operation, text)` does the same in a pure call.

mod operation;

use std::collections::BTreeMap;

use gabion_sdk::__private::Declaration;
use gabion_sdk::{Action, DataSource, FieldType, Found, Prior, Resource, Result, Shape};
use serde_json::{Value, json};

use crate::operation::Operation;

gabion_sdk::provider! {
    name: "misbehaving",
    description: "Misbehaves on request.",
    resources: [Attempt],
    data_sources: [Attempt],
    actions: [Attempt],
    functions: [perform],
}

#[derive(Default, Shape)]
struct Attempt {
    /// What to do.
    operation: Operation,
    /// A resource's call that does it: create if unset, read, update or delete.
    during: Option<String>,
    /// The file to use, or a program's working directory.
    path: Option<String>,
    /// The new name of a link or a renamed file.
    to: Option<String>,
    /// What to write, log or reply.
    text: Option<String>,
    /// Takes the place of `text`.
    #[gabion(sensitive)]
    secret: Option<String>,
    /// Milliseconds, bytes or a mode.
    amount: Option<u64>,
    /// The program to run.
    argv: Option<Vec<String>>,
    /// Its variables.
    environment: Option<BTreeMap<String, String>>,
    /// Anything at all, which a resource reads back as it was recorded.
    cargo: Option<Value>,
}

/// Any JSON at all, whatever the schema says. A derived shape could not lie like this.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Reply(Value);

impl Reply {
    fn of(result: &str) -> Self {
        Self(json!({ "result": result }))
    }
}

impl Shape for Reply {
    fn declarations() -> Vec<Declaration> {
        vec![Declaration::new::<String>("result", "What came of the operation.")]
    }
}

impl FieldType for Reply {
    fn type_name() -> String {
        Value::type_name()
    }

    fn encode(&self) -> Value {
        self.0.clone()
    }

    fn decode(value: Value) -> Result<Self> {
        Ok(Self(value))
    }
}

impl Attempt {
    fn perform_during(&self, call: &str, otherwise: Reply) -> Result<Reply> {
        let chosen = self.during.as_deref().unwrap_or("create");
        if chosen == call { self.perform() } else { Ok(otherwise) }
    }

    fn found_nothing(&self, reply: &Reply) -> bool {
        matches!(self.operation, Operation::Exists) && reply.0["result"] == "false"
    }
}

impl Resource for Attempt {
    const DESCRIPTION: &str = "Performs the operation in the call that `during` names.";
    type Config = ();
    type Outputs = Reply;

    fn create(&self, _: &()) -> Result<Reply> {
        self.perform_during("create", Reply::of(""))
    }

    fn read(&self, _: &(), recorded: Option<Reply>) -> Result<Option<Found<Self>>> {
        let reply = match self.during.as_deref() {
            Some("read") => Some(self.perform()?).filter(|reply| !self.found_nothing(reply)),
            _ => recorded,
        };
        Ok(reply.map(|reply| Found::new(reply).with_input(Self::CARGO, self.cargo.clone())))
    }

    fn update(&self, _: &(), prior: Prior<Self>) -> Result<Reply> {
        self.perform_during("update", prior.outputs)
    }

    fn delete(&self, _: &(), recorded: Reply) -> Result<()> {
        self.perform_during("delete", recorded).map(drop)
    }
}

impl DataSource for Attempt {
    const DESCRIPTION: &str = "Performs the operation when it is read.";
    type Config = ();
    type Outputs = Reply;

    fn read(&self, _: &()) -> Result<Reply> {
        self.perform()
    }
}

impl Action for Attempt {
    const DESCRIPTION: &str = "Performs the operation when it runs.";
    type Config = ();
    type Outputs = Reply;

    fn run(&self, _: &()) -> Result<Reply> {
        self.perform()
    }
}

/// Performs the operation, and returns its result.
#[gabion_sdk::function]
fn perform(
    /// What to do.
    operation: Operation,
    /// Serves as both `text` and `path`.
    text: String,
) -> Result<String> {
    let (path, text) = (Some(text.clone()), Some(text));
    let reply = Attempt { operation, path, text, ..Attempt::default() }.perform()?;
    Ok(reply.0["result"].as_str().unwrap_or_default().to_owned())
}
