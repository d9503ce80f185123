//! `wasi:filesystem`, with the grants checked first.
//!
//! Wasmtime's implementation does the work. It is only ever given an open file, or a directory handle
//! with one name in it, and never follows a link.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gabion_contract::guard::{self as files, Intent, Reason};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemCtxView, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Datetime, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::FileError;
use super::policy::Permit;
use super::resolve::{file_id, first_link, names_directory};
use crate::instance::Host;

const NO_LINKS: Reason = Reason::Never(files::NO_LINKS);

type Fd = Resource<Descriptor>;

/// Takes a descriptor's place in the table for a directory that was never opened: the preopen, or a
/// `write` directory that does not exist yet. It is empty, and a start for paths.
struct Implied;

/// Takes a directory stream's place in the table. Wasmtime's own would read all names at once.
struct Listing {
    directory: Arc<Path>,
    entries: Option<cap_primitives::fs::ReadDir>,
}

const IMPLIED_STAT: DescriptorStat = DescriptorStat {
    type_: DescriptorType::Directory,
    link_count: 1,
    size: 0,
    data_access_timestamp: None,
    data_modification_timestamp: None,
    status_change_timestamp: None,
};
const IMPLIED_HASH: MetadataHashValue = MetadataHashValue { lower: 0, upper: 0 };

/// Of a file or a directory.
fn stat_of(metadata: &Metadata) -> DescriptorStat {
    let time = |seconds: i64, nanoseconds: i64| {
        Some(Datetime {
            seconds: seconds.try_into().ok()?,
            nanoseconds: nanoseconds.try_into().ok()?,
        })
    };
    DescriptorStat {
        type_: if metadata.is_dir() {
            DescriptorType::Directory
        } else {
            DescriptorType::RegularFile
        },
        link_count: metadata.nlink(),
        size: metadata.len(),
        data_access_timestamp: time(metadata.atime(), metadata.atime_nsec()),
        data_modification_timestamp: time(metadata.mtime(), metadata.mtime_nsec()),
        status_change_timestamp: time(metadata.ctime(), metadata.ctime_nsec()),
    }
}

impl From<FileError> for FsError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Denied(_) => ErrorCode::NotPermitted.into(),
            FileError::Io(error) => error.into(),
        }
    }
}

impl Host {
    fn permit_at(
        &mut self,
        fd: &Fd,
        flags: PathFlags,
        path: &str,
        intent: Intent,
    ) -> FsResult<Permit> {
        let base = self.path_of(fd)?;
        Ok(self.permit(&base, path, flags.contains(PathFlags::SYMLINK_FOLLOW), intent)?)
    }

    fn path_of(&self, directory: &Fd) -> FsResult<Arc<Path>> {
        Ok(self.directories.get(&directory.rep()).ok_or(ErrorCode::NotDirectory)?.clone())
    }

    /// Lends `operation` the directory that holds a permitted path, and the path's name in it.
    async fn in_parent<T>(
        &mut self,
        permit: &Permit,
        intent: Intent,
        operation: impl AsyncFnOnce(&mut WasiFilesystemCtxView<'_>, Fd, String) -> FsResult<T>,
    ) -> FsResult<T> {
        let name = permit.name().to_str().ok_or(ErrorCode::IllegalByteSequence)?.to_owned();
        let parent = self.open_parent(permit, intent)?;
        let parent = self.table.push(Descriptor::Dir(parent))?;
        let result = operation(&mut self.filesystem(), Fd::new_borrow(parent.rep()), name).await;
        self.table.delete(parent)?;
        result
    }

    fn open_implied(&mut self, path: PathBuf) -> FsResult<Fd> {
        let rep = self.table.push(Implied)?.rep();
        self.directories.insert(rep, path.into());
        Ok(Fd::new_own(rep))
    }

    fn is_implied(&self, fd: &Fd) -> bool {
        self.table.get(&Resource::<Implied>::new_borrow(fd.rep())).is_ok()
    }

    /// Wasmtime's implementation, for an operation that needs an open file.
    fn for_file(&mut self, fd: &Fd) -> FsResult<WasiFilesystemCtxView<'_>> {
        if self.is_implied(fd) { Err(ErrorCode::IsDirectory.into()) } else { Ok(self.filesystem()) }
    }

    /// The same, for an operation that changes the file.
    fn for_change(&mut self, fd: &Fd) -> FsResult<WasiFilesystemCtxView<'_>> {
        if let Ok(Descriptor::File(file)) = self.table.get(fd) {
            self.changes.note_file(file.file.clone());
        }
        self.for_file(fd)
    }

    fn refuse_link(&mut self, fd: &Fd, path: &str) -> FsResult<()> {
        let path = self.path_of(fd)?.join(path);
        Err(self.refuse(&path, Intent::Write, NO_LINKS).into())
    }
}

impl preopens::Host for Host {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        Ok(vec![(self.open_implied("/".into())?, "/".to_owned())])
    }
}

impl types::Host for Host {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

impl HostDescriptor for Host {
    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        open_flags: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let changes = open_flags.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || flags.contains(DescriptorFlags::WRITE);
        let intent = if changes { Intent::Write } else { Intent::Read };
        let is_exclusive = open_flags.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE);
        let path_flags = if is_exclusive { PathFlags::empty() } else { path_flags };
        let permit = self.permit_at(&fd, path_flags, &path, intent)?;
        if permit.anchor.is_none() {
            return self.open_implied(permit.path);
        }
        if permit.is_special() {
            return Err(self.refuse_special(&permit, intent).into());
        }
        let opened = self
            .in_parent(&permit, intent, async |files, parent, name| {
                files.open_at(parent, PathFlags::empty(), name, open_flags, flags).await
            })
            .await?;
        match self.table.get(&opened)? {
            Descriptor::Dir(_) => _ = self.directories.insert(opened.rep(), permit.path.into()),
            Descriptor::File(file) if changes => {
                self.changes.note_file(file.file.clone());
                self.recent.note_opening_to_write();
                match is_exclusive {
                    true => self.conduct.note_creation(&permit.path),
                    false => self.conduct.note_change(&permit.path),
                }
            }
            Descriptor::File(_) => {}
        }
        Ok(opened)
    }

    async fn stat_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        let permit = self.permit_at(&fd, flags, &path, Intent::Inspect)?;
        if permit.anchor.is_none() {
            return Ok(IMPLIED_STAT);
        }
        if permit.is_absent {
            return Err(ErrorCode::NoEntry.into());
        }
        match permit.metadata.as_ref().filter(|_| !permit.is_lent) {
            Some(file) if file.is_file() => return Ok(stat_of(file)),
            Some(found) if let Some(known) = self.policy.last_directory.get(file_id(found)) => {
                return Ok(stat_of(&known.dir.metadata()?));
            }
            _ => {}
        }
        self.in_parent(&permit, Intent::Inspect, async |files, parent, name| {
            files.stat_at(parent, PathFlags::empty(), name).await
        })
        .await
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        let permit = self.permit_at(&fd, flags, &path, Intent::Inspect)?;
        if permit.anchor.is_none() {
            return Ok(IMPLIED_HASH);
        }
        self.in_parent(&permit, Intent::Inspect, async |files, parent, name| {
            files.metadata_hash_at(parent, PathFlags::empty(), name).await
        })
        .await
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let permit = self.permit_at(&fd, PathFlags::empty(), &path, Intent::Inspect)?;
        if permit.anchor.is_none() {
            return Err(ErrorCode::Invalid.into());
        }
        // Wasmtime's own refuses an absolute target. Here that is only text, and judged if it is followed.
        let target =
            cap_primitives::fs::read_link_contents(&permit.open_parent()?, permit.name().as_ref())?;
        Ok(target.into_os_string().into_string().map_err(|_| ErrorCode::IllegalByteSequence)?)
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let permit = self.permit_at(&fd, flags, &path, Intent::Write)?;
        self.in_parent(&permit, Intent::Write, async |files, parent, name| {
            files.set_times_at(parent, PathFlags::empty(), name, accessed, modified).await
        })
        .await?;
        self.conduct.note_change(&permit.path);
        Ok(())
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        // A link to a directory counts as that directory, which exists.
        let permit =
            self.permit_at(&fd, PathFlags::SYMLINK_FOLLOW, &path, Intent::MakeDirectory)?;
        if permit.anchor.is_none() {
            return Err(ErrorCode::Exist.into());
        }
        let parent = self.open_parent(&permit, Intent::MakeDirectory)?.dir;
        self.policy.unsynced.make_directory(&parent, permit.name())?;
        self.conduct.note_creation(&permit.path);
        Ok(())
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let permit = self.permit_at(&fd, PathFlags::empty(), &path, Intent::Move)?;
        self.in_parent(&permit, Intent::Move, async |files, parent, name| {
            files.remove_directory_at(parent, name).await
        })
        .await?;
        self.conduct.note_removal(&permit.path);
        Ok(())
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let permit = self.permit_at(&fd, PathFlags::empty(), &path, Intent::Move)?;
        if permit.is_absent {
            // A run that was killed may have removed it, and not synced that.
            _ = self.open_parent(&permit, Intent::Move);
            return Err(ErrorCode::NoEntry.into());
        }
        self.in_parent(&permit, Intent::Move, async |files, parent, name| {
            files.unlink_file_at(parent, name).await
        })
        .await?;
        self.conduct.note_removal(&permit.path);
        Ok(())
    }

    async fn rename_at(&mut self, fd: Fd, from: String, to_fd: Fd, to: String) -> FsResult<()> {
        let needs_directory = names_directory(&to);
        let from = self.permit_at(&fd, PathFlags::empty(), &from, Intent::Move)?;
        let to = self.permit_at(&to_fd, PathFlags::empty(), &to, Intent::Move)?;
        if needs_directory && from.metadata.as_ref().is_some_and(|it| !it.is_dir()) {
            return Err(ErrorCode::NotDirectory.into());
        }
        // A link that moves with its directory is as good as a new one, and may lead somewhere else.
        if let Some(metadata) = &from.metadata
            && let Some(link) = first_link(&from.path, metadata)?
        {
            return Err(self.refuse(&link, Intent::Move, NO_LINKS).into());
        }
        if to.is_special() {
            return Err(self.refuse_special(&to, Intent::Move).into());
        }
        let source = self.open_parent(&from, Intent::Move)?.dir;
        let target = self.open_parent(&to, Intent::Move)?.dir;
        cap_primitives::fs::rename(&source, from.name().as_ref(), &target, to.name().as_ref())?;
        self.recent.forget_for_change(from.metadata.as_ref().is_some_and(Metadata::is_dir));
        self.conduct.note_action();
        Ok(())
    }

    async fn link_at(
        &mut self,
        _: Fd,
        _: PathFlags,
        _: String,
        fd: Fd,
        link: String,
    ) -> FsResult<()> {
        self.refuse_link(&fd, &link)
    }

    async fn symlink_at(&mut self, fd: Fd, _target: String, link: String) -> FsResult<()> {
        self.refuse_link(&fd, &link)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let permit = self.permit_at(&fd, PathFlags::empty(), ".", Intent::Read)?;
        let entries = match permit.anchor {
            Some(_) => {
                let parent = permit.open_parent()?;
                let directory =
                    cap_primitives::fs::open_dir_nofollow(&parent, permit.name().as_ref())?;
                Some(cap_primitives::fs::read_base_dir(&directory)?)
            }
            None => None,
        };
        let listing = self.table.push(Listing { directory: permit.path.into(), entries })?;
        Ok(Resource::new_own(listing.rep()))
    }

    async fn set_times(
        &mut self,
        fd: Fd,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        if self.path_of(&fd).is_ok() {
            return self.set_times_at(fd, PathFlags::empty(), ".".into(), accessed, modified).await;
        }
        self.for_change(&fd)?.set_times(fd, accessed, modified).await
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        if self.is_implied(&fd) { Ok(IMPLIED_STAT) } else { self.filesystem().stat(fd).await }
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        if self.is_implied(&fd) {
            Ok(IMPLIED_HASH)
        } else {
            self.filesystem().metadata_hash(fd).await
        }
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(self.stat(fd).await?.type_)
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        // A directory carries no rights of its own: each path beneath it is judged.
        if self.path_of(&fd).is_ok() {
            return Ok(DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY);
        }
        self.filesystem().get_flags(fd).await
    }

    async fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        if self.is_implied(&a) || self.is_implied(&b) {
            return Ok(self.path_of(&a).ok() == self.path_of(&b).ok());
        }
        self.filesystem().is_same_object(a, b).await
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        if self.is_implied(&fd) {
            return Ok(());
        }
        self.filesystem().sync(Fd::new_borrow(fd.rep())).await?;
        if let Descriptor::File(file) = self.table.get(&fd)? {
            self.changes.note_synced(&file.file);
        }
        Ok(())
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        if self.is_implied(&fd) { Ok(()) } else { self.filesystem().sync_data(fd).await }
    }

    async fn advise(&mut self, fd: Fd, offset: u64, length: u64, advice: Advice) -> FsResult<()> {
        self.for_file(&fd)?.advise(fd, offset, length, advice).await
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.for_change(&fd)?.set_size(fd, size).await
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let again = Fd::new_borrow(fd.rep());
        let (bytes, at_end) = self.for_file(&fd)?.read(fd, length, offset).await?;
        // A short read is nearly always the last. Making sure here saves the guest a call.
        let (next, is_short) =
            (offset.saturating_add(bytes.len() as u64), (bytes.len() as u64) < length);
        let at_end =
            at_end || is_short && self.filesystem().read(again, 1, next).await.is_ok_and(|it| it.1);
        Ok((bytes, at_end))
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.for_change(&fd)?.write(fd, bytes, offset).await
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.for_file(&fd)?.read_via_stream(fd, offset)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.for_change(&fd)?.write_via_stream(fd, offset)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.for_change(&fd)?.append_via_stream(fd)
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.directories.remove(&fd.rep());
        if self.is_implied(&fd) {
            self.table.delete(Resource::<Implied>::new_own(fd.rep()))?;
        } else {
            self.table.delete(fd)?;
        }
        Ok(())
    }
}

impl HostDirectoryEntryStream for Host {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let listing = self.table.get_mut(&Resource::<Listing>::new_borrow(stream.rep()))?;
        for entry in listing.entries.iter_mut().flatten() {
            let entry = entry?;
            if self.policy.files.is_hidden(&listing.directory.join(entry.file_name())) {
                continue;
            }
            let name =
                entry.file_name().into_string().map_err(|_| ErrorCode::IllegalByteSequence)?;
            let type_ = match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => DescriptorType::Directory,
                Ok(metadata) if metadata.is_file() => DescriptorType::RegularFile,
                Ok(metadata) if metadata.is_symlink() => DescriptorType::SymbolicLink,
                _ => DescriptorType::Unknown,
            };
            return Ok(Some(DirectoryEntry { type_, name }));
        }
        Ok(None)
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete(Resource::<Listing>::new_own(stream.rep()))?;
        Ok(())
    }
}
