//! How snapshots are kept. A small one is stored whole. A large one is stored as a patch on an earlier one,
//! where that saves most of it. Any file that may become such a base is stored twice.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gabion_lang::Digest;
use memchr::memmem;

use crate::error::unencodable;
use crate::format::{self, Patch, Snapshot};
use crate::objects::{COPIES, Objects, SNAPSHOTS, copy_key, revisions_in, snapshot_key};
use crate::{PayloadType, State, StateError, envelope};

/// In bytes of a file's payload.
const SMALLEST_BASE: usize = 32 << 10;
/// A base is this many times as large as all the patches on it. So a read takes a few files, and a change is
/// written again only a few times.
const BASE_TO_PATCHES: usize = 8;
/// Far beyond what those sizes allow, and short of a loop.
const LONGEST_CHAIN: usize = 16;

/// A sound file of a snapshot.
pub(crate) struct File {
    pub payload: Vec<u8>,
    /// If that is what the payload is.
    pub patch: Option<Patch>,
}

/// A snapshot without its state, and the one that it is a patch on.
pub(crate) type Heading = (Snapshot<()>, Option<Digest>);

impl Objects {
    pub async fn snapshot(&self, revision: Digest) -> Result<Option<Snapshot<State>>, StateError> {
        let Some(payload) = self.snapshot_payload(revision).await? else { return Ok(None) };
        let subject = self.subject(&snapshot_key(revision));
        let stored: Snapshot = format::decode(&subject, &payload)?;
        drop(payload);
        stored.with_state(|it| it.unpack()).map(Some).ok_or_else(|| subject.lacks_a_part())
    }

    /// Gives its revision.
    pub async fn put_snapshot(&self, snapshot: Snapshot) -> Result<Digest, StateError> {
        let (parent, payload) =
            (snapshot.parent, serde_json::to_vec(&snapshot).map_err(unencodable)?);
        drop(snapshot);
        let revision = Digest::of(&payload);
        let patch = match parent.filter(|_| payload.len() >= SMALLEST_BASE) {
            Some(parent) => {
                self.base_after(parent).await.and_then(|it| patch_on(&it, revision, &payload))
            }
            None => None,
        };
        let payload = patch.unwrap_or(payload);
        let keys = [snapshot_key(revision), copy_key(revision)];
        let keys = &keys[..1 + usize::from(payload.len() >= SMALLEST_BASE)];
        let bytes = self.seal_snapshot(payload).await?;
        for key in keys.iter().rev() {
            if !self.write(key, None, &bytes).await? {
                return Err(self.subject(key).damaged("it exists already, with other contents"));
            }
        }
        Ok(revision)
    }

    /// Stores these snapshots, of which the oldest comes first, so that they need none but each other.
    pub async fn detach(&self, revisions: impl Iterator<Item = Digest>) -> Result<(), StateError> {
        let mut base = None;
        for revision in revisions {
            let Some(payload) = self.snapshot_payload(revision).await? else { continue };
            let patch = base.as_ref().and_then(|it| patch_on(it, revision, &payload));
            let stored = patch.unwrap_or_else(|| base.insert((revision, payload)).1.clone());
            let may_be_base = stored.len() >= SMALLEST_BASE;
            let bytes = self.seal_snapshot(stored).await?;
            for (key, is_due) in [(copy_key(revision), may_be_base), (snapshot_key(revision), true)]
            {
                let old = self.store.get(&key).await?;
                if is_due || old.is_some() {
                    self.require(self.write(&key, old.as_deref(), &bytes).await?)?;
                }
            }
        }
        Ok(())
    }

    /// Checks that each snapshot adds up to its revision, and reads each file at most twice.
    pub async fn headings(
        &self,
    ) -> Result<BTreeMap<Digest, Result<Heading, StateError>>, StateError> {
        let (mut all, mut patches) = (BTreeMap::new(), HashMap::<_, Vec<Patch>>::new());
        for revision in revisions_in(&*self.store, SNAPSHOTS).await? {
            match self.snapshot_file(&snapshot_key(revision), revision).await {
                Ok(None) => {}
                Ok(Some(File { patch: Some(patch), .. })) => {
                    patches.entry(patch.base).or_default().push(patch)
                }
                Ok(Some(whole)) => {
                    _ = all.insert(revision, self.heading(revision, &whole.payload, None))
                }
                Err(error) => _ = all.insert(revision, Err(error)),
            }
        }
        let bases =
            all.iter().filter(|(revision, it)| it.is_ok() && patches.contains_key(*revision));
        for root in Vec::from_iter(bases.map(|it| *it.0)) {
            let Some(payload) = self.snapshot_payload(root).await?.map(Rc::new) else { continue };
            let mut on = |base, payload: Rc<Vec<u8>>| {
                patches.remove(&base).into_iter().flatten().map(move |it| (it, payload.clone()))
            };
            let mut pending = Vec::from_iter(on(root, payload));
            while let Some((patch, old)) = pending.pop() {
                let heading = self.patched(&patch, &old).and_then(|payload| {
                    let heading = self.heading(patch.revision, &payload, Some(patch.base));
                    pending.extend(on(patch.revision, payload.into()));
                    heading
                });
                all.insert(patch.revision, heading);
            }
        }
        for Patch { base, revision, .. } in patches.into_values().flatten() {
            let reason = format!("cannot be read without the snapshot {}", base.short());
            let subject = self.subject(&snapshot_key(revision));
            all.insert(revision, Err(subject.error(crate::ErrorKind::Damaged, reason)));
        }
        Ok(all)
    }

    /// `key` is that of the snapshot or of its copy.
    pub async fn snapshot_file(
        &self,
        key: &str,
        revision: Digest,
    ) -> Result<Option<File>, StateError> {
        let Some(bytes) = self.store.get(key).await? else { return Ok(None) };
        let payload = self.plaintext(key, PayloadType::State, &bytes).await?;
        let is_patch = payload.starts_with(br#"{"base":"#);
        let patch: Option<Patch> =
            is_patch.then(|| format::decode(&self.subject(key), &payload)).transpose()?;
        match patch.as_ref().map_or_else(|| Digest::of(&payload), |it| it.revision) {
            own if own == revision => Ok(Some(File { payload, patch })),
            other => Err(self.subject(key).damaged(format!("it holds the revision {other}"))),
        }
    }

    pub async fn seal_snapshot(&self, payload: Vec<u8>) -> Result<Vec<u8>, StateError> {
        envelope::seal(&*self.encrypter, PayloadType::State, &self.id, payload).await
    }

    async fn snapshot_payload(&self, revision: Digest) -> Result<Option<Vec<u8>>, StateError> {
        self.add_up(self.chain(revision).await?)
    }

    /// The files that make up a snapshot, from the whole one to its own. Empty if it is not there.
    async fn chain(&self, revision: Digest) -> Result<Vec<(Digest, File)>, StateError> {
        let (mut chain, mut next) = (Vec::new(), Some(revision));
        while let Some(revision) = next {
            let key = snapshot_key(revision);
            let Some(file) = self.snapshot_file(&key, revision).await? else {
                let missing = || self.subject(&key).missing("a later snapshot is a patch on it");
                return if chain.is_empty() { Ok(chain) } else { Err(missing()) };
            };
            if chain.len() == LONGEST_CHAIN {
                return Err(self.subject(&key).damaged("its patches lead to no whole snapshot"));
            }
            next = file.patch.as_ref().map(|it| it.base);
            chain.insert(0, (revision, file));
        }
        Ok(chain)
    }

    fn add_up(&self, chain: Vec<(Digest, File)>) -> Result<Option<Vec<u8>>, StateError> {
        chain.into_iter().try_fold(None, |earlier: Option<Vec<u8>>, (_, file)| match file.patch {
            Some(patch) => self.patched(&patch, &earlier.unwrap_or_default()).map(Some),
            None => Ok(Some(file.payload)),
        })
    }

    fn patched(&self, patch: &Patch, old: &[u8]) -> Result<Vec<u8>, StateError> {
        let subject = || self.subject(&snapshot_key(patch.revision));
        patch.apply(old).ok_or_else(|| subject().damaged("it does not add up to its revision"))
    }

    /// The snapshot that the child of `parent` should be a patch on, with its payload. With any doubt there
    /// is none, since a whole snapshot needs no other.
    async fn base_after(&self, parent: Digest) -> Option<(Digest, Vec<u8>)> {
        let copied = revisions_in(&*self.store, COPIES).await.ok().filter(|it| !it.is_empty())?;
        let mut chain = self.chain(parent).await.ok()?;
        let mut later: usize = chain.iter().map(|it| it.1.payload.len()).sum();
        let fit = chain.iter().take_while(|(revision, File { payload, .. })| {
            later -= payload.len();
            copied.contains(revision) && payload.len() >= SMALLEST_BASE.max(later * BASE_TO_PATCHES)
        });
        chain.truncate(fit.count());
        Some((chain.last()?.0, self.add_up(chain).ok()??))
    }

    fn heading(
        &self,
        revision: Digest,
        payload: &[u8],
        base: Option<Digest>,
    ) -> Result<Heading, StateError> {
        // The state comes last, and no string holds a bare quote.
        const STATE: &[u8] = br#","state":"#;
        let short =
            memmem::find(payload, STATE).map(|end| [&payload[..end], STATE, b"null}"].concat());
        let subject = self.subject(&snapshot_key(revision));
        Ok((format::decode(&subject, short.as_deref().unwrap_or(payload))?, base))
    }
}

fn patch_on((base, old): &(Digest, Vec<u8>), revision: Digest, new: &[u8]) -> Option<Vec<u8>> {
    (old.len() >= SMALLEST_BASE).then_some(())?;
    serde_json::to_vec(&Patch::between((*base, old), (revision, new))?).ok()
}
