//! The notes that other processes have left.
//!
//! Each `remember` writes one file. For each note it holds a label, a length in four bytes, and the sealed value.

use std::{
    collections::HashMap,
    fs::DirEntry,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    area,
    seal::{Label, Secret},
};
use crate::{Caller, lazy_regex::regex};

/// Named for its keys, so that notes which are written again replace their file.
pub(super) fn file_name(caller: &Caller, notes: &[(String, String)]) -> String {
    let keys: String = notes.iter().map(|(key, _)| format!("{}:{key}", key.len())).collect();
    Secret::of_note(caller, &keys).file_name()
}

/// The contents of a file of notes. `None` if the system has no randomness to give.
pub(super) fn to_bytes(caller: &Caller, notes: &[(String, String)]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for (key, value) in notes {
        let secret = Secret::of_note(caller, key);
        let sealed = secret.seal(without_entry_ids(value).into_bytes())?;
        bytes.extend(secret.label());
        bytes.extend(u32::try_from(sealed.len()).ok()?.to_le_bytes());
        bytes.extend(sealed);
    }
    Some(bytes)
}

/// A note's key can be short enough to guess, so its value must not hold the key to an entry. An id, which is spelled
/// with up to 39 digits, becomes [`ERASED`](crate::store::EntryId::ERASED), as if the entry had expired.
fn without_entry_ids(value: &str) -> String {
    regex!("[0-9]{25,}").replace_all(value, "0").into_owned()
}

/// The files of one caller's notes, each read once.
#[derive(Debug, Default)]
pub(super) struct NoteFiles {
    /// Each file that was read, with the expiry that it had then. A file that is replaced gets a later one.
    read: HashMap<PathBuf, SystemTime>,
    notes: HashMap<Label, SealedNote>,
}

#[derive(Debug)]
struct SealedNote {
    value: Vec<u8>,
    expiry: SystemTime,
}

impl NoteFiles {
    /// Catches up with what is in `folder` now.
    pub(super) fn update(&mut self, folder: &Path) {
        let with_expiry = |file: DirEntry| Some((file.path(), file.metadata().ok()?.modified().ok()?));
        let files: HashMap<_, _> =
            area::list(folder).filter(|file| !area::is_unfinished(&file.path())).filter_map(with_expiry).collect();
        // The notes of a file that was purged or evicted must go too.
        if self.read.keys().any(|file| !files.contains_key(file)) {
            *self = Self::default();
        }
        for (file, expiry) in files {
            if self.read.insert(file.clone(), expiry) != Some(expiry) {
                self.add(&file);
            }
        }
    }

    /// Stops, with `None`, at the end of the file or at any damage.
    fn add(&mut self, file: &Path) -> Option<()> {
        let (bytes, expiry) = area::read(file)?;
        let mut rest = &bytes[..];
        loop {
            let label = rest.split_off(..size_of::<Label>())?.try_into().ok()?;
            let length = u32::from_le_bytes(rest.split_off(..size_of::<u32>())?.try_into().ok()?);
            let value = rest.split_off(..length as usize)?.to_vec();
            // All notes last equally long, so the one that expires last was written last.
            if self.notes.get(&label).is_none_or(|other| other.expiry <= expiry) {
                self.notes.insert(label, SealedNote { value, expiry });
            }
        }
    }

    pub(super) fn get(&self, caller: &Caller, key: &str) -> Option<String> {
        let secret = Secret::of_note(caller, key);
        let note = self.notes.get(&secret.label()).filter(|note| note.expiry > SystemTime::now())?;
        String::from_utf8(secret.open(note.value.clone())?).ok()
    }
}
