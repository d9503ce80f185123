mod excludes;
mod members;
mod writer;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use gabion_sdk::fs::{self, ErrorKind};
use gabion_sdk::{
    Advice, Coexistence, Error, Found, Partial, Prior, Resource, Result, Shape, step,
};

use crate::files::{Fingerprint, OWNER_MAY_READ, Occupant, Target};
use crate::permissions::{self, Spelling};

/// A ZIP archive of a directory, a file or a list of entries, written atomically. The same sources
/// always give the same bytes: members are sorted by name, deflated and dated 1980-01-01, and
/// directories get no member. An edit to a source file plans an update. A file that is at `path`
/// already is taken over if it has the same bytes. Import one by its path. Needs a `write` grant for `path`
/// and a `read` grant for the sources.
#[derive(Default, Shape)]
#[gabion(exactly_one_of(source_dir, source_file, entries), required_with(entry_name, source_file))]
pub(crate) struct ArchiveZipfile {
    /// Where to write the archive, from the project's root. It may lie inside `source-dir` only if
    /// `excludes` matches it.
    #[gabion(replace, file)]
    path: String,
    /// The archive's permission bits in octal, such as `'0600'`; by default `'0644'`. The umask does not apply.
    permissions: Option<String>,
    /// The same bits in decimal, where 420 is 0644. One that lets the group or others write is refused.
    #[gabion(default = 0o644, octal)]
    mode: i64,
    /// Make missing parent directories, with mode 0755. Deleting the archive leaves them.
    create_directory: Option<bool>,
    /// Let the create replace a file with other content. Without it, such a file is refused and left alone.
    overwrite: Option<bool>,
    /// A directory whose files become the members, at any depth. A link in it is stored as a link, and
    /// never followed. Special files are refused.
    #[gabion(reads)]
    source_dir: Option<String>,
    /// A file that becomes the only member.
    #[gabion(reads)]
    source_file: Option<String>,
    /// The name of `source-file` in the archive; by default its base name.
    entry_name: Option<String>,
    /// Patterns for what to leave out of `source-dir`, matched against whole paths from there. `*`, `?`
    /// and `[a-z]` match inside one name, and `**` any number of names: `*.log` matches at the top
    /// only, and `**/*.log` everywhere. A matching directory is left out with all that it holds.
    #[gabion(filters)]
    excludes: Option<Vec<String>>,
    /// Permission bits in octal for each file with none of its own. By default a member has those of its
    /// source file, or else `'0644'`.
    entry_permissions: Option<String>,
    /// The same bits in decimal, under the rule of `mode`.
    #[gabion(octal)]
    entry_mode: Option<i64>,
    /// The members, one by one. Each has a `name`, exactly one of `content` and `source-file`, and
    /// perhaps `permissions`. A name is a relative path with no `..`, backslash or drive letter.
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
    #[gabion(reads)]
    source_file: Option<String>,
    /// Permission bits in octal, such as `'0755'`.
    permissions: Option<String>,
    /// The same bits in decimal, under the rule of the archive's `mode`.
    #[gabion(octal)]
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
    const COEXISTS: Coexistence = Coexistence::Apart;

    type Config = ();
    type Outputs = Archive;

    fn create(&self, _: &()) -> Result<Archive> {
        self.write(self.spelling().at_create()?, |made| {
            self.check_vacancy(|found| Ok(found == made.sha256))?;
            // The sources may change, so after a kill only this tells the archive from another file.
            step::checkpoint(&Archive { sha256: made.sha256.clone(), ..Archive::default() })
        })
    }

    fn check_create(&self, _: &()) -> Result<()> {
        Target::new(&self.path)?.check_directory(self.create_directory)?;
        self.check_vacancy(|found| self.would_have(found))
    }

    /// The sources are left to `advise`, so that an archive can be destroyed once they are gone.
    fn read(&self, _: &(), recorded: Option<Archive>) -> Result<Option<Found<Self>>> {
        let (target, recorded) = (Target::new(&self.path)?, recorded.unwrap_or_default());
        if !self.owns(&target, &recorded)? {
            return Ok(None);
        }
        let Some(metadata) = target.inspect()? else { return Ok(None) };
        let mode = fs::mode(&self.path)?;
        let archive = match Fingerprint::of_file(&self.path) {
            Ok(file) => Archive::new(file, recorded.source_sha256),
            // A mode that shuts out the owner must not block its own repair, or a destroy.
            Err(error) if error.kind() == ErrorKind::Access && mode & OWNER_MAY_READ == 0 => {
                Archive { size: metadata.size, ..recorded }
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Some(self.spelling().report(Found::new(archive), mode, Self::BITS)))
    }

    fn update(&self, _: &(), prior: Prior<Self>) -> Result<Archive> {
        self.write(self.spelling().at_update(&self.path, &prior, Self::BITS)?, |_| Ok(()))
    }

    fn delete(&self, _: &(), recorded: Archive) -> Result<()> {
        let target = Target::new(&self.path)?;
        if self.owns(&target, &recorded)? { target.remove() } else { target.remove_remains() }
    }

    fn validate(&self, _: &()) -> Result<()> {
        Target::new(&self.path)?;
        self.spelling().check("", "")?;
        self.sources()?.check()
    }

    fn normalize(mut self, _: &()) -> Result<Self> {
        if let Some((mode, permissions)) = self.spelling().normal() {
            (self.mode, self.permissions) = (mode, Some(permissions));
        }
        let of_entries =
            self.entries.iter_mut().flatten().map(|it| (&mut it.mode, &mut it.permissions));
        for (mode, permissions) in
            of_entries.chain([(&mut self.entry_mode, &mut self.entry_permissions)])
        {
            if let Some(normal) = Spelling::new(*mode, permissions.as_deref()).normal() {
                (*mode, *permissions) = (Some(normal.0), Some(normal.1));
            }
        }
        Ok(Self { path: fs::absolute(&self.path)?, overwrite: None, ..self })
    }

    fn advise(&self, _: &(), prior: &Prior<Self>) -> Result<Advice<Self>> {
        // A changed input plans an update anyway, and an unknown one says nothing about the sources.
        let selection_changed = prior.changed(Self::SOURCE_DIR)
            || prior.changed(Self::SOURCE_FILE)
            || prior.changed(Self::EXCLUDES)
            || prior.changed(Self::ENTRIES);
        let keeps_sources = match (&self.source_dir, &self.source_file) {
            (Some(_), _) => prior.keeps(Self::SOURCE_DIR),
            (_, Some(_)) => prior.keeps(Self::SOURCE_FILE),
            _ => prior.keeps(Self::ENTRIES),
        };
        if !selection_changed && !keeps_sources && self.is_stale(&prior.outputs)? {
            // No output is stable, so the others become unknown with it.
            return Ok(Advice::new().recompute(Archive::SOURCE_SHA256));
        }
        Ok(Advice::new())
    }

    fn identity(_: &(), known: &Partial<Self>) -> Result<Option<String>> {
        Ok(known.get(Self::PATH).as_deref().map(fs::normalize).transpose()?)
    }

    /// Nothing tells which sources it was made from, so the next apply writes it again.
    fn lookup(_: &(), path: &str) -> Result<Option<Found<Self>>> {
        if Target::new(path)?.inspect()?.is_none() {
            return Ok(None);
        }
        let archive = Archive::new(Fingerprint::of_file(path)?, String::new());
        let found = Found::new(archive).with_input(Self::PATH, path.to_owned());
        Ok(Some(permissions::report_both(found, fs::mode(path)?, Self::BITS)))
    }
}

impl ArchiveZipfile {
    const BITS: permissions::Fields<Self> = (Self::MODE, Self::PERMISSIONS);

    fn spelling(&self) -> Spelling<'_> {
        Spelling::of_file(self.mode, self.permissions.as_deref())
    }

    fn write(&self, mode: u32, approve: impl FnOnce(&Archive) -> Result<()>) -> Result<Archive> {
        let members = self.sources()?.members()?;
        let fill = |file: &mut fs::File, _: &str| writer::write(&members, Some(file));
        Target::new(&self.path)?.write(
            mode,
            self.create_directory.unwrap_or(false),
            fill,
            |_| false,
            approve,
        )
    }

    fn check_vacancy(&self, is_own: impl FnOnce(&str) -> Result<bool>) -> Result<()> {
        match self.overwrite {
            Some(true) => Ok(()),
            _ => Target::new(&self.path)?.check_vacancy(is_own),
        }
    }

    /// Whether the sources as they are now give an archive with this digest.
    fn would_have(&self, sha256: &str) -> Result<bool> {
        match self.sources().and_then(|sources| writer::write(&sources.members()?, None)) {
            Err(Error::Invalid { .. }) => Ok(false),
            archive => Ok(archive?.sha256 == sha256),
        }
    }

    /// Only a create that ended records a size. After one that was cut off, a file at its path is its work
    /// only if it has the bytes that were to be written: any other is somebody else's.
    fn owns(&self, target: &Target<'_>, recorded: &Archive) -> Result<bool> {
        if recorded.size > 0 {
            return Ok(true);
        }
        let was_written = !recorded.sha256.is_empty();
        match target.occupant()? {
            Occupant::File { sha256 } if was_written => Ok(sha256 == recorded.sha256),
            Occupant::File { sha256 } => self.would_have(&sha256),
            Occupant::Unreadable { mode, .. } => {
                Ok(was_written && self.spelling().bits() == Some(mode))
            }
            Occupant::Nothing | Occupant::Link => Ok(false),
        }
    }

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
