//! A bounded folder of expiring files, with a subfolder for each caller.
//!
//! A file's time of modification is set to when it expires. So any process can expire and evict files without a key,
//! and without the settings that they were written under.

use std::{
    fs::{self, DirBuilder, DirEntry, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crate::{
    Caller,
    store::{EntryId, fair_cache::FairCache},
};

/// The least that a file takes of the disk.
const BLOCK_BYTES: usize = 4096;

/// A full area frees this fraction of itself, so that it is not listed again after every write.
const SPARE_FRACTION: usize = 16;

/// A file has this extension until it is whole.
const UNFINISHED: &str = "unfinished";

/// An unfinished file that has not grown for this long was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// One sweep can spoil two attempts to make a file, as it removes the caller's folder and then the area.
const CREATE_ATTEMPTS: usize = 8;

#[derive(Debug)]
pub(super) struct Area {
    pub(super) path: PathBuf,
    capacity: usize,
    /// What the last listing found, and what this process has written since.
    bytes: usize,
    /// What the last listing found.
    listed_bytes: usize,
}

/// A file that has not expired.
pub(super) struct Listed {
    path: PathBuf,
    bytes: usize,
    expiry: SystemTime,
}

impl Area {
    pub(super) fn new(path: PathBuf, capacity: usize) -> Self {
        Self { path, capacity, bytes: 0, listed_bytes: 0 }
    }

    /// Writes a file whole or not at all, and evicts others if it must. The caller's `spared` latest files stay.
    pub(super) fn write(&mut self, path: &Path, bytes: &[u8], expiry: SystemTime, spared: usize) -> io::Result<()> {
        let unique = EntryId::random().ok_or_else(no_randomness)?;
        let unfinished = path.with_file_name(format!("{unique}.{UNFINISHED}"));
        let written = create(&unfinished).and_then(|mut file| {
            // There is no fsync: after a power cut a damaged file fails to decrypt, and so reads as expired.
            file.write_all(bytes)?;
            file.set_modified(expiry)
        });
        written.and_then(|()| fs::rename(&unfinished, path)).inspect_err(|_| drop(fs::remove_file(&unfinished)))?;

        self.bytes += bytes.len().max(BLOCK_BYTES);
        // Other processes write too, so our own count soon goes stale.
        let is_stale = self.bytes - self.listed_bytes > self.capacity / SPARE_FRACTION;
        if is_stale || self.bytes > self.capacity {
            self.trim(&holder(path), spared);
        }
        Ok(())
    }

    /// Removes what has expired, and returns what remains.
    pub(super) fn sweep(&mut self) -> Vec<Listed> {
        let files = remove_expired(&self.path);
        self.bytes = files.iter().map(|file| file.bytes).sum();
        self.listed_bytes = self.bytes;
        files
    }

    /// Evicts as the memory store would.
    fn trim(&mut self, writer: &Caller, spared: usize) {
        let mut files = self.sweep();
        if self.bytes > self.capacity {
            files.sort_by_key(|file| file.expiry);
            let mut cache = FairCache::new(self.capacity - self.capacity / SPARE_FRACTION, Duration::MAX);
            for (place, file) in files.iter().enumerate() {
                cache.insert(&holder(&file.path), place, (), file.bytes, Duration::MAX);
            }
            for place in cache.make_room(writer, spared) {
                drop(fs::remove_file(&files[place].path));
                self.bytes -= files[place].bytes;
            }
        }
        self.listed_bytes = self.bytes;
    }
}

pub(super) fn no_randomness() -> io::Error {
    io::Error::other("the system has no randomness")
}

/// Stands for the caller whose folder holds the file.
fn holder(file: &Path) -> Caller {
    Caller::new(file.parent().unwrap_or(file).to_string_lossy().into_owned())
}

/// Makes a folder, and any above it, that only the user can open. On Windows it inherits that from the user's profile.
pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file that only the user can read, and makes it and its folder if they are missing.
pub(super) fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Another process may remove a folder while it is still empty, so this tries again.
    let in_new_folder = || path.parent().map_or(Ok(()), create_private_folder).and_then(|()| options.open(path));
    (1..CREATE_ATTEMPTS).fold(options.open(path), |opened, _| opened.or_else(|_| in_new_folder()))
}

/// The file's bytes and expiry, unless it is missing or has expired.
pub(super) fn read(path: &Path) -> Option<(Vec<u8>, SystemTime)> {
    let mut file = File::open(path).ok()?;
    let expiry = file.metadata().ok()?.modified().ok().filter(|expiry| *expiry > SystemTime::now())?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some((bytes, expiry))
}

pub(super) fn set_expiry(path: &Path, expiry: SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(expiry)
}

/// What is in a folder. Another process may remove any of it at any time, so errors are not worth reporting.
pub(super) fn list(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub(super) fn is_unfinished(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == UNFINISHED)
}

/// Returns the whole files that remain in the area.
pub(super) fn remove_expired(area: &Path) -> Vec<Listed> {
    let now = SystemTime::now();
    let mut files = Vec::new();
    for folder in list(area) {
        for file in list(&folder.path()) {
            let Ok(metadata) = file.metadata() else { continue };
            let Ok(expiry) = metadata.modified() else { continue };
            let path = file.path();
            let grace = if is_unfinished(&path) { ABANDONED_AFTER } else { Duration::ZERO };
            if expiry + grace <= now {
                drop(fs::remove_file(path));
            } else if !is_unfinished(&path) {
                files.push(Listed { path, bytes: (metadata.len() as usize).max(BLOCK_BYTES), expiry });
            }
        }
        // This fails unless the folder is empty.
        drop(fs::remove_dir(folder.path()));
    }
    drop(fs::remove_dir(area));
    files
}
