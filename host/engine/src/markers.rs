//! Ownership markers as the engine sees them: tags that it adds to a resource's inputs.
//!
//! Being inputs, they are recorded and compared like any other. So a new estate or address plans an
//! update with no rule of its own, and a provider need know nothing of them.

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Entries, Fields, Map, Value};
use gabion_lang::{Category, Name};
use gabion_marker::{ADDRESS_TAGS, ESTATE_TAG, Error};
use gabion_state::{Address, Segment};

pub(crate) const OTHER_OWNER: &str = "gabion.marker.other-owner";

fn is_reserved(tag: &str) -> bool {
    tag == ESTATE_TAG || ADDRESS_TAGS.contains(&tag)
}

fn with_field(fields: &Value, name: &Name, value: Value) -> Value {
    fields.overlaid(&Map::from([(name.clone(), value)]).into())
}

/// Whose an object is, by its tags.
#[derive(Debug, Clone)]
pub(crate) struct Stamp {
    pub estate: String,
    /// `None` if it has no address tag.
    marker: Result<Option<String>, Error>,
}

impl Stamp {
    /// The one rule by which `check` and `plan` refuse a key.
    pub fn new(estate: &str, address: &Address) -> Result<Self, Diagnostic> {
        let refuse = |error: Error| {
            let message = format!("it cannot carry an ownership marker: {error}");
            Diagnostic::error("gabion.marker.invalid", message)
                .with_hint("choose another key; `gabion marker check KEY` judges one")
        };
        let (depth, mut parts) = (address.segments().len(), Vec::new());
        for (position, Segment { name, key, .. }) in address.segments().iter().enumerate() {
            key.as_deref().map(gabion_marker::check_key).transpose().map_err(refuse)?;
            let class = if position + 1 == depth { "resource" } else { "module" };
            let key = key.as_ref().map(|key| format!(":{}", gabion_marker::escape_key(key)));
            parts.push(format!("{class}.{name}{}", key.unwrap_or_default()));
        }
        let marker = parts.join(".");
        gabion_marker::write_tags(estate, &marker, None).map_err(refuse)?;
        Ok(Self { estate: estate.to_owned(), marker: Ok(Some(marker)) })
    }

    /// The one among `inputs`. An object without an estate has none.
    pub fn of(kind: &KindSchema, inputs: &Value) -> Option<Self> {
        let tags = inputs.field(kind.marker_field.as_ref()?);
        let tag = |name: &str| tags.as_map()?.get(name)?.as_str();
        let estate = tag(ESTATE_TAG).filter(|it| !it.is_empty())?.to_owned();
        let marker = gabion_marker::join_marker(tag)
            .map(|joined| joined.map(|it| gabion_marker::escape_address(&it).into_owned()));
        Some(Self { estate, marker })
    }

    /// Without a marker, those of the whole estate.
    pub fn tags(&self) -> Vec<(String, String)> {
        let chunks = self.marker().and_then(|it| gabion_marker::split_marker(it).ok());
        let tags = [(ESTATE_TAG, &*self.estate)].into_iter().chain(chunks.into_iter().flatten());
        tags.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// `inputs` with these tags among their own.
    pub fn onto(&self, kind: &KindSchema, inputs: Value) -> Value {
        let Some(field) = &kind.marker_field else { return inputs };
        let tags = self.tags().into_iter().map(|(name, value)| (name.into(), Value::from(&*value)));
        with_field(&inputs, field, inputs.field(field).overlaid(&tags.collect::<Map>().into()))
    }

    pub fn of_estate(estate: &str) -> Self {
        Self { estate: estate.to_owned(), marker: Ok(None) }
    }

    fn marker(&self) -> Option<&str> {
        self.marker.as_ref().ok()?.as_deref()
    }

    /// Whether an object with this stamp is the one that `own` was written on.
    pub fn names(&self, own: &Self) -> bool {
        let declared = own.marker().and_then(gabion_marker::unescape_address);
        self.estate == own.estate
            && self.marker().zip(declared).is_some_and(|(it, own)| gabion_marker::matches(it, &own))
    }

    /// Whether the object with these `inputs` is the one that this stamp was written on.
    pub fn is_on(&self, kind: &KindSchema, inputs: &Value) -> bool {
        Self::of(kind, inputs).is_some_and(|live| live.names(self))
    }

    /// An object that was found by other means may also lack the address.
    pub fn allows(&self, own: &Self) -> bool {
        self.names(own) || (self.estate == own.estate && self.marker == Ok(None))
    }

    /// `None` if the marker is not one that Gabion writes.
    pub fn address(&self) -> Option<Address> {
        let parts: Vec<_> = self.marker()?.split('.').collect();
        let mut address = None;
        for (position, pair) in parts.chunks(2).enumerate() {
            let is_last = 2 * position + 2 == parts.len();
            let &[class, node] = pair else { return None };
            let (name, key) = node.split_once(':').map_or((node, None), |it| (it.0, Some(it.1)));
            if class != if is_last { "resource" } else { "module" }
                || !gabion_lang::syntax::is_name(name)
            {
                return None;
            }
            let key = key.map(|key| Name::from(&*gabion_marker::unescape_key(key)));
            let segment = Segment { category: Category::Resource, name: name.into(), key };
            address = Some(Address::new(address.as_ref(), segment));
        }
        address
    }

    /// Why a stack of `own_estate` must leave an object with this stamp alone.
    pub fn refusal(&self, own_estate: &str) -> Diagnostic {
        let estate = self.estate.escape_debug();
        let (message, hint) = match (&self.marker, self.address()) {
            _ if self.estate != own_estate => (
                format!("its object belongs to the estate '{estate}'"),
                "give it another name, or have that estate's stack give it up",
            ),
            (_, Some(address)) => (
                format!("its object belongs to {address} of the estate '{estate}'"),
                "if state was lost, run `gabion state recover`; two stacks must not share an estate",
            ),
            (marker, None) => {
                let fault = match marker {
                    Ok(marker) => {
                        format!("{:?} is no address", marker.as_deref().unwrap_or_default())
                    }
                    Err(error) => error.to_string(),
                };
                let message = format!(
                    "an object of the estate '{estate}' has a marker that cannot be read: {fault}"
                );
                return Diagnostic::error("gabion.marker.corrupt", message)
                    .with_hint("repair or remove its `tofu-address` tags");
            }
        };
        Diagnostic::error(OTHER_OWNER, message).with_hint(hint)
    }

    pub fn collision(&self) -> Diagnostic {
        let message = format!("several objects of the estate '{}' carry its marker", self.estate);
        Diagnostic::error("gabion.marker.collision", message).with_hint(format!(
            "look for the tag tofu-address={}, and delete or untag all but one",
            self.marker().unwrap_or_default()
        ))
    }
}

/// `inputs` with the marker among their tags. Tags that are not known yet get it at apply.
pub(crate) fn stamped(
    kind: &KindSchema,
    inputs: Value,
    estate: &str,
    address: &Address,
) -> Result<Value, Diagnostic> {
    let Some(field) = &kind.marker_field else { return Ok(inputs) };
    let (stamp, tags) = (Stamp::new(estate, address)?, inputs.field(field));
    if let Some((name, _)) = tags.fields().find(|(name, _)| is_reserved(name)) {
        let message = format!("the tag `{name}` is Gabion's, since the stack has an `estate`");
        return Err(Diagnostic::error("gabion.marker.reserved-tag", message)
            .with_hint(format!("take it out of `{field}`")));
    }
    Ok(if tags.is_unknown() { inputs } else { stamp.onto(kind, inputs) })
}

/// `inputs`, with the marker that `source` has in place of their own, which may be none.
pub(crate) fn with_marker_of(kind: &KindSchema, inputs: &Value, source: &Value) -> Value {
    let Some(field) = &kind.marker_field else { return inputs.clone() };
    let (own, wanted) = (inputs.field(field), source.field(field));
    let marker = |tags: &Value| -> Map {
        let reserved = tags.fields().filter(|(name, _)| is_reserved(name));
        reserved.map(|(name, value)| (name.clone(), value.clone())).collect()
    };
    if own.is_unknown() || wanted.is_unknown() || marker(&own) == marker(&wanted) {
        return inputs.clone();
    }
    let mut tags = own.as_map().map(Entries::to_map).unwrap_or_default();
    tags.retain(|name, _| !is_reserved(name));
    tags.extend(marker(&wanted));
    with_field(inputs, field, Value::from(tags).sensitive_if(own.is_sensitive()))
}

/// Whether two sets of inputs have the same tags, but for the marker.
pub(crate) fn same_own_tags(kind: &KindSchema, a: &Value, b: &Value) -> bool {
    let own = |inputs: &Value| {
        let mut tags = inputs.field(kind.marker_field.as_ref()?).members().unwrap_or_default();
        tags.retain(|name, _| !is_reserved(name));
        Some(Value::from(tags)).filter(|_| !inputs.has_unknown())
    };
    own(a).zip(own(b)).is_some_and(|(a, b)| a.same(&b))
}

/// The `recorded` inputs, with each tag that an update which was cut off has `intended` and made `live`.
/// Left out, it would pass for somebody else's.
pub(crate) fn with_written_tags(
    kind: &KindSchema,
    recorded: &Value,
    intended: &Value,
    live: &Value,
) -> Value {
    let Some(field) = &kind.marker_field else { return recorded.clone() };
    let (intended, live) = (intended.field(field), live.field(field));
    let written = intended.fields().filter(|(name, value)| value.same(&live.field(name)));
    let written: Map = written.map(|(name, value)| (name.clone(), value.clone())).collect();
    match written.is_empty() {
        true => recorded.clone(),
        false => with_field(recorded, field, recorded.field(field).overlaid(&written.into())),
    }
}

/// What was `observed`, without the tags that others have set and `own` does not name.
pub(crate) fn without_foreign_tags(kind: &KindSchema, observed: &Value, own: &Value) -> Value {
    let field = kind.marker_field.as_ref();
    let Some(field) = field.filter(|it| observed.as_map().is_some_and(|all| all.contains_key(it)))
    else {
        return observed.clone();
    };
    let (live, known) = (observed.field(field), own.field(field));
    let is_stamped = Stamp::of(kind, own).is_some();
    let is_ours = |name: &str| !known.field(name).is_null() || (is_stamped && is_reserved(name));
    let ours = live.fields().filter(|(name, _)| is_ours(name));
    let ours: Map = ours.map(|(name, value)| (name.clone(), value.clone())).collect();
    // No tags are no tags, whether they are written as null or as an empty map.
    let tags = match ours.is_empty() && known.fields().next().is_none() && !known.is_unknown() {
        true => known,
        false => Value::from(ours).sensitive_if(live.is_sensitive()),
    };
    with_field(observed, field, tags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_goes_to_its_marker_and_back() {
        let address: Address = "resource.net['eu']/resource.subnet['a.1']".parse().unwrap();
        let stamp = Stamp::new("prod", &address).unwrap();
        assert_eq!(stamp.marker(), Some("module.net:eu.resource.subnet:a@d1"));
        assert_eq!(stamp.marker(), gabion_marker::marker_for(&address.to_string()).ok().as_deref());
        assert_eq!(stamp.address(), Some(address));
    }

    #[test]
    fn the_marker_of_another_tool_is_no_address() {
        for marker in ["aws_vpc.main", "module.a", "resource.a.resource.b", "resource", ""] {
            let stamp = Stamp { estate: "prod".into(), marker: Ok(Some(marker.into())) };
            assert_eq!(stamp.address(), None, "{marker}");
        }
    }

    #[test]
    fn a_key_is_refused_if_it_is_invalid_or_too_long() {
        for key in ["50%", "", &"k".repeat(1024)] {
            let address = format!("resource.a['{key}']/resource.b").parse().unwrap();
            assert!(Stamp::new("prod", &address).is_err(), "{key}");
        }
    }
}
