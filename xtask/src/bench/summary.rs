//! Holds each result against its target.

use super::figure::{Figure, rounded};
use super::measure::Usage;
use super::table;

#[derive(Default)]
pub(super) struct Summary {
    pub comparisons: Vec<Comparison>,
    pub findings: Vec<Finding>,
}

/// One figure of Gabion and of a peer. Less is better.
pub(super) struct Comparison {
    pub work: String,
    pub figure: Figure,
    pub peer: String,
    pub ours: f64,
    pub theirs: f64,
    /// For the ratio.
    pub goal: Option<Goal>,
}

/// One figure of Gabion alone.
pub(super) struct Finding {
    pub work: String,
    pub figure: &'static str,
    pub value: f64,
    pub goal: Goal,
}

#[derive(Clone, Copy, derive_more::Display)]
pub(super) enum Goal {
    #[display("over {_0}")]
    Over(f64),
    #[display("at least {_0}")]
    AtLeast(f64),
    #[display("at most {_0}")]
    AtMost(f64),
    #[display("under {_0}")]
    Under(f64),
}

impl Summary {
    pub(super) fn print(&self) {
        if !self.comparisons.is_empty() {
            table::title("Targets beside the peers");
            let numbers = ["Gabion", "The peer", "Ratio", "Target", "Met"];
            table::head(&["Work", "Figure", "Peer"], &numbers);
        }
        for it in &self.comparisons {
            let [ours, theirs] = [it.ours, it.theirs].map(|value| it.figure.show(value));
            let [target, met] = it.goal.map(|goal| goal.judge(it.ratio())).unwrap_or_default();
            let (figure, ratio) = (it.figure.name, rounded(it.ratio()));
            table::row(&[&it.work, figure, &it.peer, &ours, &theirs, &ratio, &target, &met]);
        }
        if !self.findings.is_empty() {
            table::title("Other targets");
            table::head(&["Work", "Figure"], &["Measured", "Target", "Met"]);
        }
        for Finding { work, figure, value, goal } in &self.findings {
            let [target, met] = goal.judge(*value);
            table::row(&[work.as_str(), figure, &rounded(*value), &target, &met]);
        }
    }
}

impl Comparison {
    /// Of the medians of two sets of samples.
    pub(super) fn of(
        work: &str,
        figure: Figure,
        ours: &[Usage],
        (peer, theirs): (&str, &[Usage]),
        goal: Option<Goal>,
    ) -> Self {
        let (ours, theirs) = (figure.median(ours), figure.median(theirs));
        Self { work: work.to_owned(), figure, peer: peer.to_owned(), ours, theirs, goal }
    }

    /// How many times Gabion's figure the peer's is.
    pub(super) fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }
}

impl Goal {
    /// The cells for the target, and for whether `value` meets it.
    fn judge(self, value: f64) -> [String; 2] {
        let is_met = match self {
            Self::Over(bound) => value > bound,
            Self::AtLeast(bound) => value >= bound,
            Self::AtMost(bound) => value <= bound,
            Self::Under(bound) => value < bound,
        };
        [self.to_string(), if is_met { "yes" } else { "**no**" }.to_owned()]
    }
}
