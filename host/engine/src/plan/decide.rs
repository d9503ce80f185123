//! The rule that picks no-op, update or replace for an object that exists. It is a pure function.

use gabion_contract::Advice;
use gabion_lang::Name;
use gabion_lang::value::{Fields, Value};

use super::{Decision, Drift, ReplaceCause};
use crate::client::Attributes;

pub struct Facts<'a> {
    pub desired: &'a Value,
    pub recorded: &'a Attributes,
    pub observed: Option<&'a Attributes>,
    pub replace_fields: &'a [Name],
    /// Outputs that change by themselves.
    pub volatile: &'a [Name],
    pub advice: &'a Advice,
    pub spelling: &'a Spelling,
    /// Reasons to replace that have nothing to do with the inputs.
    pub causes: Vec<ReplaceCause>,
    /// The object may not be what was recorded, whatever a read shows.
    pub in_doubt: bool,
}

/// Advice calls an input equivalent only if the desired, recorded and observed values all are. These are
/// the inputs of which the observed value means the same as just one of the other two.
#[derive(Default)]
pub struct Spelling {
    pub as_recorded: Vec<String>,
    pub as_desired: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Verdict {
    pub decision: Decision,
    pub changed_inputs: Vec<Name>,
    pub drift: Vec<Drift>,
    pub replace_causes: Vec<ReplaceCause>,
}

pub fn decide(facts: Facts<'_>) -> Verdict {
    let Facts { desired, recorded, observed, advice, spelling, mut causes, in_doubt, .. } = facts;
    let listed = |names: &[String], name: &str| names.iter().any(|listed| listed == name);
    let differs = |name: &str, a: &Value, b: &Value| {
        a.has_unknown() || !(a.same(b) || listed(&advice.equivalent_inputs, name))
    };

    let mut drift = Vec::new();
    if let Some(observed) = observed {
        drift.extend(differences(&recorded.inputs, &observed.inputs, true).filter(|drift| {
            !listed(&advice.equivalent_inputs, &drift.field)
                && !listed(&spelling.as_recorded, &drift.field)
        }));
        let outputs = differences(&recorded.outputs, &observed.outputs, false);
        drift.extend(outputs.filter(|drift| !facts.volatile.contains(&drift.field)));
    }

    let mut changed_inputs = Vec::new();
    for (name, value) in desired.fields() {
        let is_edited = differs(name, value, &recorded.inputs.field(name));
        // An input that was changed outside needs replacing only if it is not what is wanted anyway.
        let needs_change = match drift.iter().find(|drift| drift.is_input && drift.field == *name) {
            Some(drift) => {
                differs(name, value, &drift.observed) && !listed(&spelling.as_desired, name)
            }
            None => is_edited,
        };
        changed_inputs.extend((is_edited || needs_change).then(|| name.clone()));
        let cause = ReplaceCause::Input(name.clone());
        let replaces = facts.replace_fields.contains(name) || listed(&advice.replace_inputs, name);
        if needs_change && replaces && !causes.contains(&cause) {
            causes.push(cause);
        }
    }

    let unsettled = in_doubt || !advice.unknown_outputs.is_empty();
    let decision = if !causes.is_empty() {
        Decision::Replace
    } else if unsettled || !changed_inputs.is_empty() || !drift.is_empty() {
        Decision::Update
    } else {
        Decision::NoOp
    };
    Verdict { decision, changed_inputs, drift, replace_causes: causes }
}

fn differences<'a>(
    recorded: &'a Value,
    observed: &'a Value,
    is_input: bool,
) -> impl Iterator<Item = Drift> + 'a {
    observed.fields().filter_map(move |(field, observed)| {
        let recorded = recorded.field(field);
        (!recorded.same(observed)).then(|| Drift {
            field: field.clone(),
            is_input,
            recorded,
            observed: observed.clone(),
        })
    })
}

#[cfg(test)]
mod tests {
    use gabion_lang::value::{Map, json};

    use super::*;

    const RECORDED: &str = r#"{"path":"a","size":1,"note":null}"#;

    fn verdict(desired: Value, read_back: &str, advice: Advice) -> Verdict {
        let outputs = json::parse(r#"{"id":"x"}"#).unwrap();
        let recorded =
            Attributes { inputs: json::parse(RECORDED).unwrap(), outputs: outputs.clone() };
        let observed = Attributes { inputs: json::parse(read_back).unwrap(), outputs };
        decide(Facts {
            desired: &desired,
            recorded: &recorded,
            observed: Some(&observed),
            replace_fields: &["path".into()],
            volatile: &[],
            advice: &advice,
            spelling: &Spelling::default(),
            causes: Vec::new(),
            in_doubt: false,
        })
    }

    fn decision(desired: &str, read_back: &str) -> Decision {
        verdict(json::parse(desired).unwrap(), read_back, Advice::default()).decision
    }

    #[test]
    fn inputs_compare_by_value() {
        assert_eq!(decision(r#"{"path":"a","size":1.0,"new":null}"#, "{}"), Decision::NoOp);
        assert_eq!(decision(r#"{"path":"a","size":2}"#, "{}"), Decision::Update);
        assert_eq!(decision(r#"{"path":"b","size":1}"#, "{}"), Decision::Replace);
    }

    #[test]
    fn an_input_changed_outside_is_put_back() {
        let resized = verdict(json::parse(RECORDED).unwrap(), r#"{"size":2}"#, Advice::default());
        assert_eq!(
            (resized.decision, resized.changed_inputs),
            (Decision::Update, vec!["size".into()])
        );
        assert_eq!(decision(RECORDED, r#"{"path":"b"}"#), Decision::Replace);
    }

    #[test]
    fn following_an_outside_change_in_the_source_replaces_nothing() {
        assert_eq!(decision(r#"{"path":"b","size":1}"#, r#"{"path":"b"}"#), Decision::Update);
    }

    #[test]
    fn advice_excuses_a_difference_but_never_an_unknown() {
        let advice = || Advice { equivalent_inputs: vec!["path".into()], ..Advice::default() };
        let respelt = json::parse(r#"{"path":"./a"}"#).unwrap();
        assert_eq!(verdict(respelt, r#"{"path":"A"}"#, advice()).decision, Decision::NoOp);
        let unknown = Map::from([("path".into(), Value::unknown("resource.dir.path"))]);
        assert_eq!(
            verdict(unknown.into(), "{}", advice()).replace_causes,
            [ReplaceCause::Input("path".into())]
        );
    }
}
