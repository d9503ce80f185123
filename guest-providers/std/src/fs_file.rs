use gabion_sdk::fs::{self, ErrorKind};
use gabion_sdk::{Found, Partial, Prior, Resource, Result, Shape};

use crate::files::{self, Fingerprint, OWNER_MAY_READ, Target};

/// A larger file is only hashed, so that whatever lands at the path cannot exhaust the memory.
const READ_BACK_LIMIT: u64 = 1024 * 1024;

/// A text file, written atomically over any file at its path. Drift shows in `content` for UTF-8
/// files of up to 1 MiB, and in `sha256` for all. Needs a `write` grant.
#[derive(Shape)]
#[gabion(require(
    "input.mode >= 0 && input.mode <= 511",
    "`mode` must be from 0 to 511, in decimal: 420 for 0644, 384 for 0600, 493 for 0755"
))]
#[gabion(require(
    "input.mode != 400 && input.mode != 440 && input.mode != 444",
    "`mode` must be in decimal: 256 for 0400, 288 for 0440, 292 for 0444"
))]
pub(crate) struct FsFile {
    /// Where to write, from the project's root.
    #[gabion(replace)]
    path: String,
    /// The file's text.
    content: String,
    /// Permission bits in decimal: 420 is 0644, and 384 is 0600. The umask does not apply.
    #[gabion(default = 0o644)]
    mode: i64,
    /// Make missing parent directories, with mode 0755. Deleting the file leaves them.
    create_directory: Option<bool>,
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
    type Config = ();
    type Outputs = Summary;

    fn create(&self, _: &()) -> Result<Summary> {
        let content = self.content.as_bytes();
        let create_directory = self.create_directory.unwrap_or(false);
        Target::new(&self.path)?.write(
            content,
            files::permissions("mode", self.mode)?,
            create_directory,
        )?;
        Ok(Fingerprint::of(content).into())
    }

    fn read(&self, _: &(), recorded: Option<Summary>) -> Result<Option<Found<Self>>> {
        let Some(metadata) = Target::new(&self.path)?.inspect()? else { return Ok(None) };
        let mode = fs::mode(&self.path)?;
        let found = match scan(&self.path) {
            Ok((summary, Some(text))) => Found::new(summary).with_input(Self::CONTENT, text),
            Ok((summary, None)) => Found::new(summary),
            // A mode that shuts out the owner must not block its own repair, or a destroy.
            Err(error) if error.kind() == ErrorKind::Access && mode & OWNER_MAY_READ == 0 => {
                Found::new(Summary { size: metadata.size, ..recorded.unwrap_or_default() })
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Some(found.with_input(Self::MODE, mode.into())))
    }

    fn update(&self, config: &(), _: Prior<Self>) -> Result<Summary> {
        self.create(config)
    }

    fn delete(&self, _: &(), _: Summary) -> Result<()> {
        Target::new(&self.path)?.remove()
    }

    fn validate(&self, _: &()) -> Result<()> {
        Target::new(&self.path)?;
        files::permissions("mode", self.mode).map(drop)
    }

    fn normalize(self, _: &()) -> Result<Self> {
        Ok(Self { path: fs::absolute(&self.path)?, ..self })
    }

    fn identity(_: &(), known: &Partial<Self>) -> Result<Option<String>> {
        Ok(known.get(Self::PATH).as_deref().map(fs::normalize).transpose()?)
    }
}

impl From<Fingerprint> for Summary {
    fn from(file: Fingerprint) -> Self {
        Self { size: file.size(), sha256: hex::encode(file.digest()) }
    }
}

/// A file's summary, and its text if it can be given back as `content`.
fn scan(path: &str) -> Result<(Summary, Option<String>), fs::Error> {
    let mut file = Fingerprint::default();
    let mut kept = Vec::new();
    fs::read_chunks(path, |chunk| {
        file.add(chunk);
        if file.size() <= READ_BACK_LIMIT {
            kept.extend_from_slice(chunk);
        }
    })?;
    let text = String::from_utf8(kept).ok().filter(|_| file.size() <= READ_BACK_LIMIT);
    Ok((file.into(), text))
}

#[cfg(all(test, unix))]
mod tests;
