mod excludes;
mod members;
mod writer;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use gabion_sdk::fs::{self, ErrorKind};
use gabion_sdk::{Advice, Error, Found, Partial, Prior, Resource, Result, Shape};

use crate::files::{self, Fingerprint, OWNER_MAY_READ, Target};

/// A ZIP archive of a directory, a file or a list of entries, written atomically. The same sources
/// always give the same bytes: members are sorted by name, deflated and dated 1980-01-01, and
/// directories get no member. An edit to a source file plans an update. If another node writes the
/// sources, put its `sha256` in `triggers`. Needs a `write` grant for `path` and a `read` grant for the sources.
#[derive(Default, Shape)]
#[gabion(exactly_one_of(source_dir, source_file, entries), required_with(entry_name, source_file))]
#[gabion(require(
    "input.mode >= 0 && input.mode <= 511",
    "`mode` must be from 0 to 511, in decimal: 420 for 0644, 384 for 0600"
))]
#[gabion(require(
    "input.entry-mode == null || input.entry-mode >= 0 && input.entry-mode <= 511",
    "`entry-mode` must be from 0 to 511, in decimal: 420 for 0644, 493 for 0755"
))]
#[gabion(require(
    "input.mode != 400 && input.mode != 440 && input.mode != 444",
    "`mode` must be in decimal: 256 for 0400, 288 for 0440, 292 for 0444"
))]
#[gabion(require(
    "input.entry-mode != 400 && input.entry-mode != 440 && input.entry-mode != 444",
    "`entry-mode` must be in decimal: 256 for 0400, 288 for 0440, 292 for 0444"
))]
pub(crate) struct ArchiveZipfile {
    /// Where to write the archive, from the project's root. It may lie inside `source-dir` only if
    /// `excludes` matches it.
    #[gabion(replace)]
    path: String,
    /// The archive's permission bits in decimal: 420 is 0644, and 384 is 0600.
    #[gabion(default = 420)]
    mode: i64,
    /// Make missing parent directories, with mode 0755. Deleting the archive leaves them.
    create_directory: Option<bool>,
    /// A directory whose files become the members, at any depth. Links and special files are refused.
    source_dir: Option<String>,
    /// A file that becomes the only member.
    source_file: Option<String>,
    /// The name of `source-file` in the archive; by default its base name.
    entry_name: Option<String>,
    /// Patterns for what to leave out of `source-dir`, matched against whole paths from there. `*`, `?`
    /// and `[a-z]` match inside one name, and `**` any number of names: `*.log` matches at the top
    /// only, and `**/*.log` everywhere. A matching directory is left out with all that it holds.
    excludes: Option<Vec<String>>,
    /// Permission bits, in decimal, for each member with no `mode` of its own. By default a member has
    /// those of its source file, or else 420 (0644).
    entry_mode: Option<i64>,
    /// The members, one by one. Each has a `name`, exactly one of `content` and `source-file`, and
    /// perhaps a `mode`. A name is a relative path with no `..`, backslash or drive letter.
    entries: Option<Vec<ZipEntry>>,
    /// Any values. A change to them writes the archive again, in the apply that changes its sources.
    triggers: Option<BTreeMap<String, String>>,
}

/// One member of an archive.
#[derive(Default, Shape)]
struct ZipEntry {
    /// The member's path in the archive.
    name: String,
    /// The member's text.
    content: Option<String>,
    /// The file to copy.
    source_file: Option<String>,
    /// Permission bits in decimal: 420 is 0644, and 493 is 0755.
    #[gabion(minimum = 0, maximum = 511)]
    mode: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Shape)]
#[gabion(lenient)]
pub(crate) struct Archive {
    /// The SHA-256 of the archive, in hexadecimal.
    sha256: String,
    /// The same digest in base64, as AWS Lambda reports it.
    base64_sha256: String,
    /// The archive's length in bytes.
    size: u64,
    /// A digest of the members' names, modes and contents, which does not depend on compression.
    source_sha256: String,
}

impl Archive {
    fn new(file: Fingerprint, source_sha256: String) -> Self {
        let (size, digest) = (file.size(), file.digest());
        let base64_sha256 = BASE64_STANDARD.encode(digest);
        Self { sha256: hex::encode(digest), base64_sha256, size, source_sha256 }
    }
}

impl Resource for ArchiveZipfile {
    type Config = ();
    type Outputs = Archive;

    fn create(&self, _: &()) -> Result<Archive> {
        let members = self.sources()?.members()?;
        let mode = files::permissions("mode", self.mode)?;
        let create_directory = self.create_directory.unwrap_or(false);
        Target::new(&self.path)?
            .write_with(mode, create_directory, |file| writer::write(&members, file))
    }

    /// The sources are left to `advise`, so that an archive can be destroyed once they are gone.
    fn read(&self, _: &(), recorded: Option<Archive>) -> Result<Option<Found<Self>>> {
        let Some(metadata) = Target::new(&self.path)?.inspect()? else { return Ok(None) };
        let (mode, recorded) = (fs::mode(&self.path)?, recorded.unwrap_or_default());
        let archive = match Fingerprint::of_file(&self.path) {
            Ok(file) => Archive::new(file, recorded.source_sha256),
            // A mode that shuts out the owner must not block its own repair, or a destroy.
            Err(error) if error.kind() == ErrorKind::Access && mode & OWNER_MAY_READ == 0 => {
                Archive { size: metadata.size, ..recorded }
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Some(Found::new(archive).with_input(Self::MODE, mode.into())))
    }

    fn update(&self, config: &(), _: Prior<Self>) -> Result<Archive> {
        self.create(config)
    }

    fn delete(&self, _: &(), _: Archive) -> Result<()> {
        Target::new(&self.path)?.remove()
    }

    fn validate(&self, _: &()) -> Result<()> {
        Target::new(&self.path)?;
        files::permissions("mode", self.mode)?;
        self.sources().map(drop)
    }

    fn normalize(self, _: &()) -> Result<Self> {
        Ok(Self { path: fs::absolute(&self.path)?, ..self })
    }

    fn advise(&self, _: &(), prior: &Prior<Self>) -> Result<Advice<Self>> {
        // A changed input plans an update anyway, and an unknown one says nothing about the sources.
        let selection_changed = prior.changed(Self::SOURCE_DIR)
            || prior.changed(Self::SOURCE_FILE)
            || prior.changed(Self::EXCLUDES)
            || prior.changed(Self::ENTRIES);
        if !selection_changed && self.is_stale(&prior.outputs)? {
            // No output is stable, so the others become unknown with it.
            return Ok(Advice::new().recompute(Archive::SOURCE_SHA256));
        }
        Ok(Advice::new())
    }

    fn identity(_: &(), known: &Partial<Self>) -> Result<Option<String>> {
        Ok(known.get(Self::PATH).as_deref().map(fs::normalize).transpose()?)
    }
}

impl ArchiveZipfile {
    fn is_stale(&self, recorded: &Archive) -> Result<bool> {
        match self.sources()?.members().and_then(|members| writer::source_digest(&members)) {
            Ok(digest) => Ok(digest != recorded.source_sha256),
            // An earlier step of the apply may yet make the sources. If not, the update says what is wrong.
            Err(Error::Invalid { .. }) => Ok(true),
            Err(error) => Err(error),
        }
    }
}

#[cfg(all(test, unix))]
mod tests;
