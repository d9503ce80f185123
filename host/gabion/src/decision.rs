use std::fmt;

use gabion_engine::plan as engine;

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
