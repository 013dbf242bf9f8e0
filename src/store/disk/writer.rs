//! The thread that writes files, so that no reply waits for the disk.

use std::{
    io,
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError, Sender},
    },
    time::{Duration, Instant, SystemTime},
};

use super::{
    area::{self, Area, no_randomness},
    entry_file,
    layout::Layout,
    notes,
    pending::PendingWrite,
};
use crate::{
    Caller, StoreConfig, limits,
    store::{Entry, EntryId, LONGEST_EXPIRY},
};

/// How often expired files are removed, beside when a process starts.
const SWEEP_INTERVAL: Duration = Duration::from_secs(5 * 60);

#[derive(Debug)]
pub(super) enum Change {
    Put(EntryId, Arc<Entry>),
    /// The entry was used, so its idle time starts again.
    Touch(EntryId),
    Remember(Vec<(String, String)>),
}

#[derive(Debug)]
pub(super) struct Job {
    pub(super) caller: Caller,
    pub(super) change: Change,
    pub(super) pending: PendingWrite,
}

pub(super) struct Writer {
    layout: Layout,
    entries: Area,
    notes: Area,
    idle: Duration,
    lifetime: Duration,
}

impl Writer {
    pub(super) fn new(layout: Layout, config: &StoreConfig) -> Self {
        Self {
            entries: Area::new(layout.entries.clone(), config.max_bytes),
            notes: Area::new(layout.notes.clone(), limits::NOTE_BYTES),
            idle: config.idle.min(LONGEST_EXPIRY),
            lifetime: config.lifetime.min(LONGEST_EXPIRY),
            layout,
        }
    }

    /// Runs until the store is dropped. It drops `sweeping` after its first sweep.
    pub(super) fn run(mut self, sweeping: Sender<()>, jobs: &Receiver<Job>) {
        self.sweep();
        drop(sweeping);
        let mut next_sweep = Instant::now() + SWEEP_INTERVAL;
        let mut was_failing = false;
        loop {
            if Instant::now() >= next_sweep {
                self.sweep();
                next_sweep = Instant::now() + SWEEP_INTERVAL;
            }
            let job = match jobs.recv_timeout(next_sweep.saturating_duration_since(Instant::now())) {
                Ok(job) => job,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let outcome = match &job.change {
                Change::Put(id, entry) => self.put(&job.caller, *id, entry),
                Change::Remember(notes) => self.remember(&job.caller, notes),
                Change::Touch(id) => {
                    self.touch(&job.caller, *id);
                    continue;
                }
            };
            if !was_failing && let Err(error) = &outcome {
                let folder = self.layout.root.display();
                tracing::warn!(%folder, %error, "cannot write to the disk, so results last only as long as this process");
            }
            was_failing = outcome.is_err();
            drop(job.pending);
        }
    }

    fn sweep(&mut self) {
        let is_other = |area: &_| *area != self.entries.path && *area != self.notes.path;
        self.layout.areas().filter(is_other).for_each(|area| drop(area::remove_expired(&area)));
        self.entries.sweep();
        self.notes.sweep();
    }

    fn put(&mut self, caller: &Caller, id: EntryId, entry: &Entry) -> io::Result<()> {
        // As in memory, a view never evicts the result that it came from.
        let has_origin = entry.origin.is_some_and(|origin| self.touch(caller, origin).is_some());
        let now = SystemTime::now();
        let bytes = entry_file::to_bytes(caller, id, entry, now + self.lifetime).ok_or_else(no_randomness)?;
        let expiry = now + self.idle.min(self.lifetime);
        self.entries.write(&self.layout.entry(caller, id), &bytes, expiry, 1 + usize::from(has_origin))
    }

    /// `None` if the entry is not on the disk.
    fn touch(&self, caller: &Caller, id: EntryId) -> Option<()> {
        let path = self.layout.entry(caller, id);
        let expiry = entry_file::deadline(&path)?.min(SystemTime::now() + self.idle);
        area::set_expiry(&path, expiry).ok()
    }

    fn remember(&mut self, caller: &Caller, notes: &[(String, String)]) -> io::Result<()> {
        let bytes = notes::to_bytes(caller, notes).ok_or_else(no_randomness)?;
        let name = notes::file_name(caller, notes);
        self.notes.write(&self.layout.notes_of(caller).join(name), &bytes, SystemTime::now() + limits::NOTE_LIFETIME, 1)
    }
}
