//! What a run has finished and could not record, sealed so that it can be pushed later.

use crate::history::Origin;
use crate::pull::Pulled;
use crate::writer::Writer;
use crate::{
    FactoryInfo, PayloadType, Pushed, Repository, State, StateError, StateRevision, envelope,
};

/// The payload is a pulled state. It descends from the last batch whether or not that got through.
pub(crate) async fn seal(writer: &Writer, state: &State, factory: &FactoryInfo) -> Option<Vec<u8>> {
    let Writer { objects, position, .. } = writer;
    objects.store.is_remote().then_some(())?;
    let origin = Origin {
        factory: factory.clone(),
        generated_at: objects.platform.now(),
        parent: position.revision.map(|revision| revision.0),
    };
    let pulled = Pulled {
        id: &objects.id,
        stack_file: &objects.stack_file,
        lineage: &position.head.lineage,
        revision: position.unconfirmed.map(StateRevision).or(position.revision)?,
        origin: Some(origin),
        state,
    };
    let payload = pulled.to_json().ok()?;
    envelope::seal(&*objects.encrypter, PayloadType::Rescue, &objects.id, payload.as_bytes())
        .await
        .ok()
}

/// Whether `state push` was given a rescue file, which takes a key to read.
pub fn is_rescue(text: &str) -> bool {
    envelope::peek(text.as_bytes()).is_ok_and(|header| header.payload_type == PayloadType::Rescue)
}

impl Repository {
    pub async fn open_rescue(&self, text: &str) -> Result<Pushed, StateError> {
        let payload =
            envelope::open(self.encrypter(), PayloadType::Rescue, self.id(), text.as_bytes())
                .await?;
        Pushed::parse(&String::from_utf8_lossy(&payload))
    }
}
