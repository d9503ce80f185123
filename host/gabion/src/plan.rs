use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use gabion_driver::Planned;
use gabion_engine::plan as engine;
use gabion_render as render;

use super::Error;

/// What to plan. Each field does what the flag of its name does.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct PlanOptions {
    /// Values for the factory's inputs, over those of the stack file.
    pub inputs: serde_json::Map<String, serde_json::Value>,
    /// JSON, YAML or KCL files of inputs, as for `--inputs`, from the directory that was opened.
    /// `inputs` beats them.
    pub input_files: Vec<PathBuf>,
    /// Plan the removal of all that the stack holds.
    pub destroy: bool,
    /// Plan only these addresses, and what they depend on.
    pub targets: Vec<String>,
    /// Leave out these addresses, and what depends on them.
    pub excludes: Vec<String>,
    /// Replace these resources, and run these actions, although nothing calls for it.
    pub replace: Vec<String>,
    /// The most provider calls at once; by default the stack file's, or 10.
    pub parallelism: Option<NonZeroUsize>,
    /// Go on although the stack file's pin does not list this factory.
    pub allow_version_mismatch: bool,
}

/// What an [apply](Plan::apply) would do. It displays as `gabion plan` prints it.
pub struct Plan(pub(super) Planned);

/// What happens to one instance of a node.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Such as `resource.page['a']`.
    pub address: String,
    /// What apply does with it.
    pub decision: Decision,
    /// Whether it is the call of a composite, which has no object of its own.
    pub composite: bool,
}

/// A step in the graph that apply runs. A replacement has two: a deletion, and then the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphNode {
    /// The step that it does, or does a half of.
    pub step: Step,
    /// Whether it removes what was recorded.
    pub is_deletion: bool,
    /// The positions, in the graph, of the nodes that it waits for directly.
    pub waits_for: Vec<usize>,
}

/// What a plan has decided for a step. It displays as in JSON, such as `no-op`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decision {
    /// A resource is made.
    Create,
    /// A resource is changed in place.
    Update,
    /// A resource is deleted, and made again.
    Replace,
    /// An entry is removed, with its object if it has one.
    Destroy,
    /// A resource is left as it is.
    NoOp,
    /// An action runs.
    Rerun,
    /// An action does not run.
    Skip,
    /// A data source is read.
    Read,
    /// A composite's outputs are evaluated.
    Eval,
}

impl Plan {
    /// Whether there is anything for an operator to approve.
    pub fn has_changes(&self) -> bool {
        self.0.plan().has_changes()
    }

    /// Declared nodes in dependency order, then the entries to destroy.
    pub fn steps(&self) -> Vec<Step> {
        self.0.plan().steps.iter().map(Step::of).collect()
    }

    /// The scheduler's own graph, in the order of the steps. It has no cycle.
    pub fn graph(&self) -> Result<Vec<GraphNode>, Error> {
        let steps = &self.0.plan().steps;
        let nodes = self.0.graph().map_err(Error::of)?.into_iter().map(|node| GraphNode {
            step: Step::of(&steps[node.step]),
            is_deletion: node.is_deletion,
            waits_for: node.waits_for,
        });
        Ok(nodes.collect())
    }

    /// All that the plan holds, as `gabion show --format json` prints it. Secrets are masked.
    pub fn to_json(&self) -> String {
        render::json::plan::with_values(self.0.plan(), self.0.grants())
    }

    /// Writes the plan for [`Stack::open_plan`](super::Stack::open_plan) or `gabion apply`, encrypted like
    /// the stack's state.
    pub async fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = super::stack::absolute(path.as_ref())?;
        gabion_project::plan_file::save(&self.0, &path).await.map(drop).map_err(Error::of)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text(false, false))
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("steps", &self.steps()).finish_non_exhaustive()
    }
}

impl Step {
    fn of(step: &engine::Step) -> Self {
        let (address, composite) = (step.address.to_string(), step.is_composite());
        Self { address, decision: Decision::of(step.decision), composite }
    }
}

impl Decision {
    /// In the order of the engine's own list.
    const ALL: [Self; engine::Decision::ALL.len()] = [
        Self::Create,
        Self::Update,
        Self::Replace,
        Self::Destroy,
        Self::NoOp,
        Self::Rerun,
        Self::Skip,
        Self::Read,
        Self::Eval,
    ];

    pub(super) fn of(decision: engine::Decision) -> Self {
        Self::ALL[decision as usize]
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        engine::Decision::ALL[*self as usize].fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_decision_stands_for_the_engines_of_its_name() {
        for inner in engine::Decision::ALL {
            let outer = Decision::of(inner);
            assert_eq!(
                (format!("{outer:?}"), outer.to_string()),
                (format!("{inner:?}"), inner.to_string())
            );
        }
    }
}
