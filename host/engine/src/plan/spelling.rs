//! Asks a provider which differences are only of spelling.

use gabion_contract::Advice;
use gabion_lang::value::{Fields, Value};

use super::decide::Spelling;
use crate::client::{About, Attributes, CallError, Client, Occasion};

pub(super) async fn consult(
    client: &Client,
    occasion: &Occasion,
    about: About<'_>,
    recorded: &Attributes,
    observed: Option<&Attributes>,
) -> Result<(Advice, Spelling), CallError> {
    let mut advice = client.advise(occasion, about, recorded, observed).await?;
    if let Some(field) = &about.kind.traits.file
        && !about.inputs.field(field).same(&recorded.inputs.field(field))
        && (client.file_of(about.kind, about.inputs))
            .is_some_and(|file| Some(file) == client.file_of(about.kind, &recorded.inputs))
    {
        advice.equivalent_inputs.push(field.to_string());
    }

    let is_three_ways = |(name, live): (_, &Value)| {
        let (desired, was) = (about.inputs.field(name), recorded.inputs.field(name));
        !live.same(&was)
            && !desired.same(&was)
            && !live.same(&desired)
            && !advice.equivalent_inputs.iter().any(|it| it == name)
    };
    let Some(observed) = observed
        .filter(|it| it.inputs.fields().map(|(name, live)| (&**name, live)).any(is_three_ways))
    else {
        return Ok((advice, Spelling::default()));
    };
    let live =
        Attributes { inputs: recorded.inputs.overlaid(&observed.inputs), ..observed.clone() };
    // These two only excuse differences, so a provider that cannot answer excuses none.
    let equivalent = async |inputs| {
        let advice = client.advise(occasion, About { inputs, ..about }, &live, None).await;
        advice.unwrap_or_default().equivalent_inputs
    };
    let (as_recorded, mut as_desired) =
        (equivalent(&recorded.inputs).await, equivalent(about.inputs).await);
    as_desired.retain(|name| !about.inputs.field(name).has_unknown());
    Ok((advice, Spelling { as_recorded, as_desired }))
}
