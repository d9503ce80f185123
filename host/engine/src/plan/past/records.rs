//! Fills in what an entry lacks because it was recorded before its kind could say.

use std::collections::BTreeMap;
use std::sync::Arc;

use gabion_lang::Category;
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Entry, Identity};

use crate::client::About;
use crate::libraries::Libraries;
use crate::object::Described;

/// Gives the entries that have gained an identity or a place. A provider that cannot be asked is
/// reported by whatever needs it.
pub(crate) async fn complete_records(
    libraries: &Libraries,
    entries: impl Iterator<Item = &Arc<Entry>>,
) -> Vec<Entry> {
    let (mut lacking, mut completed) = (BTreeMap::<_, Vec<&Entry>>::new(), Vec::new());
    for entry in entries.filter(|it| it.is_object() && is_up_to_date(libraries, it)) {
        let locates = || libraries.client(&entry.binding.library).is_ok_and(|it| it.schema.locates);
        if entry.identity.is_none() || (entry.place.is_empty() && locates()) {
            lacking.entry(&entry.binding.library).or_default().push(entry);
        }
    }
    for entries in lacking.into_values() {
        let objects: Vec<_> = entries.iter().copied().map(Described::from).collect();
        for (entry, identity) in
            entries.iter().zip(identify(libraries, &objects).await.unwrap_or_default())
        {
            let Ok((client, kind)) = libraries.resource(&entry.binding) else { continue };
            let (identity, mut place) = (entry.identity.clone().or(identity), entry.place.clone());
            if place.is_empty() && client.schema.locates {
                let about = About::entry(&kind, entry);
                place = client
                    .recall(about, &entry.outputs)
                    .await
                    .unwrap_or_default()
                    .without(&kind.traits.global);
            }
            if (&identity, &place) != (&entry.identity, &entry.place) {
                completed.push(Entry { identity, place, ..Entry::clone(entry) });
            }
        }
    }
    completed
}

/// Whether today's provider understands the entry as it stands.
pub(crate) fn is_up_to_date(libraries: &Libraries, entry: &Entry) -> bool {
    libraries
        .resource(&entry.binding)
        .is_ok_and(|(_, kind)| kind.schema_version == entry.schema_version)
}

/// `objects` are all of one library.
pub(crate) async fn identify(
    libraries: &Libraries,
    objects: &[Described<'_>],
) -> Result<Vec<Option<Identity>>, Diagnostic> {
    let Some(first) = objects.first() else { return Ok(Vec::new()) };
    let client = libraries.client(&first.binding.library)?;
    let about = |object: &Described<'_>| client.kind(Category::Resource, &object.binding.kind);
    let kinds = objects.iter().map(about).collect::<Result<Vec<_>, _>>()?;
    let subjects = objects.iter().zip(kinds).map(|(it, kind)| it.about(kind));
    Ok(client.identify(&subjects.collect::<Vec<_>>()).await?)
}
