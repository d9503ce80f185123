use gabion_sdk::fs::{self, ErrorKind};
use gabion_sdk::{
    Advice, Coexistence, Error, Found, Partial, Prior, Resource, Result, Shape, step,
};

use crate::files::{Fingerprint, OWNER_MAY_READ, Occupant, Target};
use crate::mark::{Mark, Marking, is_torn, keeps_no_marks};
use crate::permissions::{self, Spelling};

/// A larger file is only hashed, so that whatever lands at the path cannot exhaust the memory.
const READ_BACK_LIMIT: u64 = 1024 * 1024;

/// A text file, written atomically. A file that is there already is taken over if it has the same
/// content. Drift shows in `content` for UTF-8 files of up to 1 MiB, and in `sha256` for all. Import one by
/// its path. Needs a `write` grant.
#[derive(Default, Shape)]
pub(crate) struct FsFile {
    /// Where to write, from the project's root.
    #[gabion(replace, file)]
    path: String,
    /// The file's text.
    content: String,
    /// Permission bits in octal, such as `'0600'`; by default `'0644'`. The umask does not apply.
    permissions: Option<String>,
    /// The same bits in decimal, where 420 is 0644. One that lets the group or others write is refused.
    #[gabion(default = 0o644, octal)]
    mode: i64,
    /// Make missing parent directories, with mode 0755. Deleting the file leaves them.
    create_directory: Option<bool>,
    /// Let the create replace a file with other content. Without it, such a file is refused and left alone.
    overwrite: Option<bool>,
}

#[derive(Debug, Default, PartialEq, Shape)]
#[gabion(lenient)]
pub(crate) struct Summary {
    /// The SHA-256 of the content, in hexadecimal.
    sha256: String,
    /// The length in bytes.
    size: u64,
}

impl Resource for FsFile {
    const COEXISTS: Coexistence = Coexistence::Apart;
    const REPEATABLE: bool = true;
    const SETTLED_BY: Option<&[&str]> = Some(&["content"]);

    type Config = ();
    type Outputs = Summary;

    fn create(&self, _: &()) -> Result<Summary> {
        self.write(self.spelling().at_create()?, Mark::of_step(), || self.check_vacancy())
    }

    fn check_create(&self, _: &()) -> Result<()> {
        Target::new(&self.path)?.check_directory(self.create_directory)?;
        self.check_vacancy()
    }

    fn read(&self, _: &(), recorded: Option<Summary>) -> Result<Option<Found<Self>>> {
        let target = Target::new(&self.path)?;
        let Some(recorded) = self.known(&target, recorded)? else { return Ok(None) };
        let Some(metadata) = target.inspect()? else { return Ok(None) };
        let mode = fs::mode(&self.path)?;
        let found = match scan(&self.path) {
            Ok(found) => found,
            // A mode that shuts out the owner must not block its own repair, or a destroy.
            Err(error) if error.kind() == ErrorKind::Access && mode & OWNER_MAY_READ == 0 => {
                Found::new(Summary { size: metadata.size, ..recorded })
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Some(self.spelling().report(found, mode, Self::BITS)))
    }

    fn update(&self, config: &(), prior: Prior<Self>) -> Result<Summary> {
        let mode = self.spelling().at_update(&self.path, &prior, Self::BITS)?;
        if !prior.keeps(Self::CONTENT) {
            return self.write(mode, None, || Ok(()));
        }
        if fs::mode(&self.path)? != mode {
            fs::set_mode(&self.path, mode)?;
        }
        let live = self.read(config, Some(prior.outputs))?;
        live.map(|found| found.outputs).ok_or_else(|| Error::failed("the file is gone"))
    }

    fn delete(&self, _: &(), recorded: Summary) -> Result<()> {
        let target = Target::new(&self.path)?;
        match self.known(&target, Some(recorded))? {
            Some(_) => target.remove(),
            None => target.remove_remains(),
        }
    }

    fn validate(&self, _: &()) -> Result<()> {
        Target::new(&self.path)?;
        self.spelling().check("", "").map(drop)
    }

    fn normalize(mut self, _: &()) -> Result<Self> {
        if let Some((mode, permissions)) = self.spelling().normal() {
            (self.mode, self.permissions) = (mode, Some(permissions));
        }
        Ok(Self { path: fs::absolute(&self.path)?, overwrite: None, ..self })
    }

    /// Whatever state has come to record, the file must have the declared content.
    fn advise(&self, _: &(), prior: &Prior<Self>) -> Result<Advice<Self>> {
        let is_wrong = |found: &Found<Self>| found.outputs.sha256 != self.summary().sha256;
        let is_declared = !prior.changed(Self::CONTENT) && !prior.keeps(Self::CONTENT);
        Ok(match is_declared && prior.observed.as_ref().is_some_and(is_wrong) {
            true => Advice::new().recompute(Summary::SHA256),
            false => Advice::new(),
        })
    }

    fn identity(_: &(), known: &Partial<Self>) -> Result<Option<String>> {
        Ok(known.get(Self::PATH).as_deref().map(fs::normalize).transpose()?)
    }

    fn lookup(_: &(), path: &str) -> Result<Option<Found<Self>>> {
        if Target::new(path)?.inspect()?.is_none() {
            return Ok(None);
        }
        let found = scan(path)?.with_input(Self::PATH, path.to_owned());
        Ok(Some(permissions::report_both(found, fs::mode(path)?, Self::BITS)))
    }
}

impl FsFile {
    const BITS: permissions::Fields<Self> = (Self::MODE, Self::PERMISSIONS);

    fn spelling(&self) -> Spelling<'_> {
        Spelling::of_file(self.mode, self.permissions.as_deref())
    }

    fn summary(&self) -> Summary {
        Fingerprint::of(self.content.as_bytes()).into()
    }

    fn check_vacancy(&self) -> Result<()> {
        if self.overwrite == Some(true) {
            return Ok(());
        }
        Target::new(&self.path)?.check_vacancy(|found| Ok(found == self.summary().sha256))
    }

    fn is_small(&self) -> bool {
        self.content.len() as u64 <= READ_BACK_LIMIT
    }

    fn is_torn(&self, size: u64) -> Result<bool> {
        let fits = self.is_small() && size <= self.content.len() as u64;
        Ok(fits && is_torn(&fs::read(&self.path)?, self.content.as_bytes()))
    }

    fn write(
        &self,
        mode: u32,
        mark: Option<Mark>,
        approve: impl FnOnce() -> Result<()>,
    ) -> Result<Summary> {
        let fill = |file: &mut fs::File, path: &str| {
            file.write(self.content.as_bytes())?;
            mark.map_or(Ok(Marking::Needless), |it| it.put_on(file, path))
        };
        let may_tear = |marking: &Marking| *marking == Marking::Kept && self.is_small();
        let create_directory = self.create_directory.unwrap_or(false);

        let marking =
            Target::new(&self.path)?
                .write(mode, create_directory, fill, may_tear, |_| approve())?;
        let summary = self.summary();
        if marking == Marking::Refused {
            step::checkpoint(&summary)?;
        }
        Ok(summary)
    }

    /// What was written. A create that was cut off recorded nothing, and a file at its path is then its
    /// work only if it has its mark and the declared content, or what a power cut leaves of that.
    fn known(&self, target: &Target<'_>, recorded: Option<Summary>) -> Result<Option<Summary>> {
        if let Some(recorded) = recorded.filter(|it| !it.sha256.is_empty()) {
            return Ok(Some(recorded));
        }
        let (occupant, mut marked) = (target.occupant()?, None);
        if let Some(mark) = Mark::of_step()
            && let Occupant::File { .. } | Occupant::Unreadable { .. } = occupant
            && let Some(found) = fs::metadata(&self.path)?
        {
            marked = mark.is_on(&found).then_some(found.size);
            if marked.is_none() && !keeps_no_marks(&found) {
                return Ok(None);
            }
        }
        Ok(match occupant {
            Occupant::File { sha256 } => {
                let summary = self.summary();
                let is_torn = || marked.map_or(Ok(false), |size| self.is_torn(size));
                (summary.sha256 == sha256 || is_torn()?).then_some(summary)
            }
            Occupant::Unreadable { size, mode } => Some(self.summary())
                .filter(|it| it.size == size && self.spelling().bits() == Some(mode)),
            Occupant::Nothing | Occupant::Link => None,
        })
    }
}

impl From<Fingerprint> for Summary {
    fn from(file: Fingerprint) -> Self {
        Self { size: file.size(), sha256: hex::encode(file.digest()) }
    }
}

/// A file's summary, and its text if it can be given back as `content`.
fn scan(path: &str) -> Result<Found<FsFile>, fs::Error> {
    let mut file = Fingerprint::default();
    let mut kept = Vec::new();
    fs::read_chunks(path, |chunk| {
        file.add(chunk);
        if file.size() <= READ_BACK_LIMIT {
            kept.extend_from_slice(chunk);
        }
    })?;
    let text = String::from_utf8(kept).ok().filter(|_| file.size() <= READ_BACK_LIMIT);
    let found = Found::new(file.into());
    Ok(text.into_iter().fold(found, |found, text| found.with_input(FsFile::CONTENT, text)))
}

#[cfg(all(test, unix))]
mod tests;
