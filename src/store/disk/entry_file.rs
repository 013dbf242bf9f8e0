//! The file of one entry: the sealed entry, and then the end of its lifetime, in milliseconds since 1970 as eight bytes.
//!
//! That deadline is not encrypted, so that a use can extend the file's expiry without reading all of it.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::{area, seal::Secret};
use crate::{
    Caller,
    store::{Entry, EntryId},
};

type Deadline = [u8; 8];

/// `None` if the system has no randomness to give.
pub(super) fn to_bytes(caller: &Caller, id: EntryId, entry: &Entry, deadline: SystemTime) -> Option<Vec<u8>> {
    let milliseconds = deadline.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    let mut bytes = Secret::of_entry(caller, id).seal(entry.to_bytes())?;
    bytes.reserve_exact(size_of::<Deadline>());
    bytes.extend(milliseconds.to_le_bytes());
    Some(bytes)
}

/// The entry, and the lifetime that it has left. `None` if the file is missing, expired or damaged.
pub(super) fn read(path: &Path, caller: &Caller, id: EntryId) -> Option<(Entry, Duration)> {
    let (mut bytes, _) = area::read(path)?;
    let (sealed, deadline) = bytes.split_last_chunk()?;
    let lifetime = to_time(*deadline)?.duration_since(SystemTime::now()).ok()?;
    bytes.truncate(sealed.len());
    Some((Entry::from_bytes(Secret::of_entry(caller, id).open(bytes)?)?, lifetime))
}

pub(super) fn deadline(path: &Path) -> Option<SystemTime> {
    let mut file = File::open(path).ok()?;
    let mut deadline = Deadline::default();
    file.seek(SeekFrom::End(-(deadline.len() as i64))).ok()?;
    file.read_exact(&mut deadline).ok()?;
    to_time(deadline)
}

fn to_time(deadline: Deadline) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::from_millis(u64::from_le_bytes(deadline)))
}
