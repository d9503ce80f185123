//! Puts a snapshot's file back from its copy, and a copy from its snapshot.

use std::collections::{BTreeSet, HashSet};

use gabion_lang::Digest;

use crate::ErrorKind::{EncryptionMismatch, UnsupportedFormat, WrongKey};
use crate::StateError;
use crate::format::Head;
use crate::objects::{COPIES, CURRENT, Objects, SNAPSHOTS, copy_key, revisions_in, snapshot_key};
use crate::snapshots::File;

#[derive(Default)]
pub(crate) struct Mended {
    pub files: usize,
    /// The new places of those that were there, and damaged.
    pub set_aside: Vec<String>,
}

impl Objects {
    /// The caller holds the lock.
    pub async fn mend_from_copies(&self) -> Result<Mended, StateError> {
        let mut revisions = BTreeSet::from_iter(revisions_in(&*self.store, COPIES).await?);
        revisions.extend(revisions_in(&*self.store, SNAPSHOTS).await?);
        let head = self.store.get(CURRENT).await?.unwrap_or_default();
        let head = match self.open::<Head>(CURRENT, &head).await {
            // Then sound files may look damaged too.
            Err(error)
                if matches!(error.kind(), WrongKey | EncryptionMismatch | UnsupportedFormat) =>
            {
                return Ok(Mended::default());
            }
            outcome => outcome.ok(),
        };
        let (mut bases, mut halves) = (HashSet::new(), Vec::new());
        for revision in revisions {
            let mut are_sound = [false; 2];
            for (key, is_sound) in keys(revision).iter().zip(&mut are_sound) {
                let file = self.sound_file(key, revision).await?;
                *is_sound = file.is_some();
                bases.extend(file.and_then(|it| it.patch).map(|it| it.base));
            }
            halves.extend((are_sound[0] != are_sound[1]).then_some((revision, are_sound[1])));
        }

        let mut mended = Mended::default();
        for (revision, is_copy_sound) in halves {
            let keys = keys(revision);
            let [sound, other] = [is_copy_sound, !is_copy_sound].map(|it| &keys[usize::from(it)]);
            let is_current = head.as_ref().is_none_or(|it| it.0.snapshot == Some(revision));
            let damaged = self.store.get(other).await?;
            if (damaged.is_some() || bases.contains(&revision) || (is_current && is_copy_sound))
                && let Some(file) = self.sound_file(sound, revision).await?
            {
                mended.set_aside.extend(self.set_aside(other).await?);
                let bytes = self.seal_snapshot(file.payload).await?;
                self.require(self.write(other, damaged.as_deref(), &bytes).await?)?;
                mended.files += 1;
            }
        }
        Ok(mended)
    }

    async fn sound_file(&self, key: &str, revision: Digest) -> Result<Option<File>, StateError> {
        match self.snapshot_file(key, revision).await {
            Err(error) if error.is_of_one_file() => Ok(None),
            outcome => outcome,
        }
    }
}

fn keys(revision: Digest) -> [String; 2] {
    [snapshot_key(revision), copy_key(revision)]
}
