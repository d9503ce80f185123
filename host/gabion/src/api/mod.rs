//! What programs that embed Gabion may rely on. Each type wraps an inner one, so that those stay free to
//! change.

mod apply;
mod environment;
mod error;
mod output;
mod plan;
mod stack;

pub use self::apply::{Applied, ApplyOptions, Control, Event, Stage};
pub use self::environment::{Environment, Message};
pub use self::error::{Diagnostic, Error, Failure};
pub use self::output::{Output, Outputs};
pub use self::plan::{Decision, GraphNode, Plan, PlanOptions, Step};
pub use self::stack::{RefreshOptions, Refreshed, Stack};

// Callers rely on these, and an inner type that changed could take them away unseen.
const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(ApplyOptions, PlanOptions, RefreshOptions, Control)>();
    crosses_threads::<(Applied, Error, Event, GraphNode, Message, Outputs, Refreshed)>();
};
