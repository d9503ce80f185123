//! Shows durations and modes as people write them.

use gabion_engine::plan::Step;
use gabion_lang::schema::{EVERY_ITEM, Notation};
use gabion_lang::value::{Data, Map, Value};
use gabion_lang::{Name, duration};

/// `value`, which the input `name` of `step` has or had.
pub(super) fn spelt(step: &Step, name: &str, value: Value) -> Value {
    step.setting.notations.iter().fold(value, |value, (route, notation)| match &route[..] {
        [first, rest @ ..] if **first == *name => respell(&value, rest, *notation),
        _ => value,
    })
}

fn respell(value: &Value, route: &[Name], notation: Notation) -> Value {
    match (value.data(), route) {
        _ if value.is_sensitive() => value.clone(),
        (Data::Integer(number @ 0..), []) => Value::from(&*match notation {
            Notation::Duration => duration::text(number.unsigned_abs()),
            Notation::Octal => format!("{number:04o}"),
        }),
        (Data::List(items), [_, rest @ ..]) => {
            items.iter().map(|item| respell(item, rest, notation)).collect::<Vec<_>>().into()
        }
        (Data::Map(map), [step, rest @ ..]) => {
            let member = |(key, member): (&Name, &Value)| {
                let is_meant = **step == *EVERY_ITEM || step == key;
                (
                    key.clone(),
                    if is_meant { respell(member, rest, notation) } else { member.clone() },
                )
            };
            map.iter().map(member).collect::<Map>().into()
        }
        _ => value.clone(),
    }
}
