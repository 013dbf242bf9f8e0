//! Lets a reader wait for writes that have been promised, in this process or another.
//!
//! A process holds a shared lock on one file for as long as it has writes pending. The system frees the lock if the
//! process is killed.

use std::{
    fs::{File, TryLockError},
    io,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::area;

/// How long a reader, or a process that is ending, waits for a slow disk.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(10);

const POLL_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Debug)]
pub(super) struct Pending {
    lock_path: PathBuf,
    lock: File,
    count: Mutex<Count>,
    all_done: Condvar,
}

#[derive(Debug, Default)]
struct Count {
    writes: usize,
    bytes: usize,
}

/// One write, which is pending until this is dropped.
#[derive(Debug)]
pub(super) struct PendingWrite {
    pending: Arc<Pending>,
    bytes: usize,
}

impl Pending {
    pub(super) fn new(lock_path: PathBuf) -> io::Result<Self> {
        Ok(Self { lock: area::create(&lock_path)?, lock_path, count: Mutex::default(), all_done: Condvar::new() })
    }

    /// `None` if writes of over `most_bytes` are pending already, since each holds its data in memory.
    pub(super) fn begin(self: &Arc<Self>, bytes: usize, most_bytes: usize) -> Option<PendingWrite> {
        let mut count = self.count.lock();
        if count.bytes > most_bytes {
            return None;
        }
        if count.writes == 0 {
            // Readers take the lock only to let go at once. On a file system without locks, they just do not wait.
            drop(self.lock.lock_shared());
        }
        count.writes += 1;
        count.bytes += bytes;
        Some(PendingWrite { pending: self.clone(), bytes })
    }

    pub(super) fn wait_for_this_process(&self) {
        self.all_done.wait_while_for(&mut self.count.lock(), |count| count.writes > 0, LONGEST_WAIT);
    }

    /// Waits until no process has a write pending, or until the one that matters `is_done`.
    pub(super) fn wait_for_all_processes(&self, is_done: impl Fn() -> bool) {
        self.wait_for_this_process();
        let Ok(lock) = File::options().write(true).open(&self.lock_path) else { return };
        let start = Instant::now();
        while !is_done() && matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < LONGEST_WAIT {
            thread::sleep(POLL_INTERVAL);
        }
        // Closing the file would not do, if a child process that is just starting has a copy of it.
        drop(lock.unlock());
    }
}

impl Drop for PendingWrite {
    fn drop(&mut self) {
        let mut count = self.pending.count.lock();
        count.writes -= 1;
        count.bytes -= self.bytes;
        if count.writes == 0 {
            drop(self.pending.lock.unlock());
            self.pending.all_done.notify_all();
        }
    }
}
