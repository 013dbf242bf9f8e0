//! Where the files are.
//!
//! ```text
//! results-1/                          the digit is the version of all that is inside
//!   entries.lock, notes.lock          see `pending.rs`
//!   entries-MAX_BYTES/CALLER/NAME     see `entry_file.rs`
//!   notes/CALLER/NAME                 see `notes.rs`
//! ```
//!
//! Each bound on size has an area of its own, so that a server with a small bound does not evict another's results.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{area, seal::Secret};
use crate::{Caller, store::EntryId};

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) root: PathBuf,
    pub(super) entries: PathBuf,
    pub(super) notes: PathBuf,
}

impl Layout {
    /// Makes our own folder inside `folder`. Nothing outside it is ever changed or removed.
    pub(super) fn create(folder: &Path, max_bytes: usize) -> io::Result<Self> {
        let root = std::path::absolute(folder)?.join("results-1");
        area::create_private_folder(&root)?;
        if fs::symlink_metadata(&root)?.is_symlink() {
            return Err(io::Error::other("it is a symbolic link"));
        }
        // The folder may have been there already. This fails if it is another user's.
        #[cfg(unix)]
        fs::set_permissions(&root, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        Ok(Self { entries: root.join(format!("entries-{max_bytes}")), notes: root.join("notes"), root })
    }

    pub(super) fn lock(&self, name: &str) -> PathBuf {
        self.root.join(name).with_extension("lock")
    }

    pub(super) fn entry(&self, caller: &Caller, id: EntryId) -> PathBuf {
        self.entries.join(Secret::of_caller(caller).file_name()).join(Secret::of_entry(caller, id).file_name())
    }

    pub(super) fn notes_of(&self, caller: &Caller) -> PathBuf {
        self.notes.join(Secret::of_caller(caller).file_name())
    }

    /// The areas of every bound, and that of the notes.
    pub(super) fn areas(&self) -> impl Iterator<Item = PathBuf> + use<> {
        area::list(&self.root).map(|area| area.path()).filter(|path| path.is_dir())
    }

    /// Removes a caller's files from every area.
    pub(super) fn purge(&self, caller: &Caller) -> io::Result<()> {
        let name = Secret::of_caller(caller).file_name();
        self.areas().map(|area| area.join(&name)).filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)
    }
}
