//! Streams members into an archive, so that its size is not bound by the provider's memory.

use std::io::{self, BufWriter, Write};

use gabion_sdk::{Error, Result, fs};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::Archive;
use super::members::{Content, Member};
use crate::files::Fingerprint;

const BUFFER_SIZE: usize = 64 << 10;
/// Short of the format's 4 GiB, since deflating can make a member a little longer.
const ZIP64_FROM: u64 = 4_000_000_000;

/// With no `file`, it only finds out what the archive would be.
pub(super) fn write(members: &[Member<'_>], file: Option<&mut fs::File>) -> Result<Archive> {
    let mut written = Fingerprint::default();
    let mut sources = Fingerprint::default();
    let sink = BufWriter::with_capacity(BUFFER_SIZE, Sink { file, written: &mut written });
    let mut archive = ZipWriter::new_stream(sink);
    for member in members {
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::DEFAULT)
            .system(System::Unix)
            .unix_permissions(member.mode)
            .large_file(member.size >= ZIP64_FROM);
        if let Content::Link(target) = &member.content {
            archive.add_symlink(&member.name, target, options).map_err(Error::failed)?;
            read(member, &mut sources, |_| {})?;
            continue;
        }
        archive.start_file(&member.name, options).map_err(Error::failed)?;
        let mut outcome = Ok(());
        read(member, &mut sources, |chunk| {
            if outcome.is_ok() {
                outcome = archive.write_all(chunk);
            }
        })?;
        outcome.map_err(Error::failed)?;
    }
    archive.finish().map_err(Error::failed)?.flush().map_err(Error::failed)?;
    Ok(Archive::new(written, hex::encode(sources.digest())))
}

/// The `source-sha256` that [`write`] would give, without the work of compressing.
pub(super) fn source_digest(members: &[Member<'_>]) -> Result<String> {
    let mut sources = Fingerprint::default();
    members.iter().try_for_each(|member| read(member, &mut sources, |_| {}))?;
    Ok(hex::encode(sources.digest()))
}

/// Hands over the content, and adds to `sources` the name, a NUL, the mode as four big-endian bytes and
/// the content's SHA-256. State records the result, so this layout must stay.
fn read(member: &Member<'_>, sources: &mut Fingerprint, mut take: impl FnMut(&[u8])) -> Result<()> {
    let mut content = Fingerprint::default();
    let mut take = |chunk: &[u8]| {
        content.add(chunk);
        take(chunk);
    };
    match &member.content {
        Content::Text(text) => take(text.as_bytes()),
        Content::Link(target) => take(target.as_bytes()),
        Content::File(path) => fs::read_chunks(path, take)?,
    }
    for part in [member.name.as_bytes(), &[0], &member.mode.to_be_bytes(), &content.digest()] {
        sources.add(part);
    }
    Ok(())
}

struct Sink<'a> {
    file: Option<&'a mut fs::File>,
    written: &'a mut Fingerprint,
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(file) = &mut self.file {
            file.write(bytes).map_err(io::Error::other)?;
        }
        self.written.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
