//! A store whose results outlive the process.

mod area;
mod entry_file;
mod layout;
mod notes;
mod pending;
mod seal;
mod writer;

use std::{
    io,
    path::Path,
    sync::{Arc, mpsc},
    thread,
};

use etcetera::BaseStrategy;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tower::BoxError;

use self::{
    layout::Layout,
    notes::NoteFiles,
    pending::{LONGEST_WAIT, Pending},
    writer::{Change, Job, Writer},
};
use super::{Entry, EntryId, MemoryStore, Store, StoreFuture};
use crate::{Caller, StoreConfig, offload::offload};

/// Keeps results in memory and also on disk, so that a cursor works in the next process that has the same [`Caller`].
///
/// Only the user can open the folder, and each result is encrypted with a key that only its cursor holds. Any number of
/// processes can share the folder. If a write fails, the result is still served from memory.
///
/// Files are written in the background. Dropping the last clone waits for them, and so does [`flush`](Self::flush).
///
/// ```
/// use toolshape::{ShapeLayer, StoreConfig, store::DiskStore};
///
/// # let folder = tempfile::tempdir()?;
/// let shape = ShapeLayer::default().store(DiskStore::open(&folder, &StoreConfig::default())?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DiskStore(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    memory: MemoryStore,
    layout: Layout,
    jobs: mpsc::Sender<Job>,
    pending_entries: Arc<Pending>,
    /// Apart from the entries, so that a page which looks up a note does not wait for its own result to be written.
    pending_notes: Arc<Pending>,
    max_bytes: usize,
    note_files: Mutex<NoteFiles>,
    /// Closes once the writer has removed what had expired when the store was opened.
    first_sweep: Mutex<mpsc::Receiver<()>>,
}

impl DiskStore {
    /// A store in a folder of its own inside `folder`, with the bounds in `config`. It fails if it cannot write there.
    pub fn open(folder: impl AsRef<Path>, config: &StoreConfig) -> io::Result<Self> {
        let folder = folder.as_ref();
        Self::start(folder, config).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot keep results in {}: {error}", folder.display()))
        })
    }

    /// A store in `$XDG_CACHE_HOME/toolshape` or else `~/.cache/toolshape`, and on Windows in `%LOCALAPPDATA%\toolshape`.
    pub fn in_user_cache(config: &StoreConfig) -> io::Result<Self> {
        let folders = etcetera::choose_base_strategy().map_err(io::Error::other)?;
        Self::open(folders.cache_dir().join("toolshape"), config)
    }

    fn start(folder: &Path, config: &StoreConfig) -> io::Result<Self> {
        let layout = Layout::create(folder, config.max_bytes)?;
        let pending_entries = Arc::new(Pending::new(layout.lock("entries"))?);
        let pending_notes = Arc::new(Pending::new(layout.lock("notes"))?);
        let writer = Writer::new(layout.clone(), config);
        let (jobs, queue) = mpsc::channel();
        let (sweeping, first_sweep) = mpsc::channel();
        thread::Builder::new().name("toolshape-disk".to_owned()).spawn(move || writer.run(sweeping, &queue))?;
        Ok(Self(Arc::new(Shared {
            memory: MemoryStore::new(config),
            layout,
            jobs,
            pending_entries,
            pending_notes,
            max_bytes: config.max_bytes,
            note_files: Mutex::default(),
            first_sweep: Mutex::new(first_sweep),
        })))
    }

    /// Waits until all that was stored is on the disk, unless the disk has stalled. Call it before the process exits.
    pub async fn flush(&self) {
        self.blocking(Shared::flush).await;
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&Shared) -> T + Send + 'static) -> T {
        let shared = self.0.clone();
        offload(true, move || work(&shared)).await
    }

    /// Queues a change that holds so many `bytes`. If the disk has fallen far behind, the change stays in memory alone.
    fn write_later(&self, caller: &Caller, bytes: usize, change: Change) {
        let queue = if matches!(change, Change::Remember(_)) { &self.0.pending_notes } else { &self.0.pending_entries };
        match queue.begin(bytes, self.0.max_bytes) {
            Some(pending) => drop(self.0.jobs.send(Job { caller: caller.clone(), change, pending })),
            None => tracing::warn!("the disk is too slow, so a result lasts only as long as this process"),
        }
    }

    async fn put_entry(&self, caller: &Caller, id: EntryId, entry: Arc<Entry>) -> Result<(), BoxError> {
        self.0.memory.put(caller, id, entry.clone()).await?;
        self.write_later(caller, entry.text_bytes(), Change::Put(id, entry));
        Ok(())
    }

    async fn get_entry(&self, caller: &Caller, id: EntryId) -> Result<Option<Arc<Entry>>, BoxError> {
        let mut entry = self.0.memory.get(caller, id).await?;
        if entry.is_none() {
            let caller = caller.clone();
            entry = self.blocking(move |shared| shared.load(&caller, id)).await;
        }
        Ok(entry.inspect(|_| self.write_later(caller, 0, Change::Touch(id))))
    }

    async fn recall_notes(&self, caller: &Caller, keys: &[String]) -> Result<Vec<Option<String>>, BoxError> {
        let mut values = self.0.memory.recall(caller, keys).await?;
        if values.iter().all(Option::is_some) {
            return Ok(values);
        }
        let caller = caller.clone();
        let keys = keys.to_vec();
        let fill_from_files = move |shared: &Shared| {
            shared.pending_notes.wait_for_all_processes(|| false);
            let mut files = shared.note_files.lock();
            files.update(&shared.layout.notes_of(&caller));
            for (value, key) in values.iter_mut().zip(keys).filter(|(value, _)| value.is_none()) {
                *value = files.get(&caller, &key);
            }
            values
        };
        Ok(self.blocking(fill_from_files).await)
    }

    async fn purge_caller(&self, caller: &Caller) -> Result<(), BoxError> {
        self.0.memory.purge(caller).await?;
        let caller = caller.clone();
        let remove_files = move |shared: &Shared| {
            shared.pending_entries.wait_for_all_processes(|| false);
            shared.pending_notes.wait_for_all_processes(|| false);
            shared.layout.purge(&caller)
        };
        Ok(self.blocking(remove_files).await?)
    }
}

impl Shared {
    fn flush(&self) {
        // Without this, a process that lives for one call could leave expired results on the disk.
        self.first_sweep.lock().recv_timeout(LONGEST_WAIT).unwrap_or_default();
        self.pending_entries.wait_for_this_process();
        self.pending_notes.wait_for_this_process();
    }

    fn load(&self, caller: &Caller, id: EntryId) -> Option<Arc<Entry>> {
        let path = self.layout.entry(caller, id);
        self.pending_entries.wait_for_all_processes(|| path.exists());
        let (entry, lifetime) = entry_file::read(&path, caller, id)?;
        let entry = Arc::new(entry);
        // Without a copy in memory, pages only take longer.
        drop(self.memory.put_for(lifetime, caller, id, entry.clone()));
        Some(entry)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.flush();
    }
}

impl Store for DiskStore {
    fn put<'a>(&'a self, caller: &'a Caller, id: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        self.put_entry(caller, id, entry).boxed()
    }

    fn get<'a>(&'a self, caller: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        self.get_entry(caller, id).boxed()
    }

    fn remember<'a>(&'a self, caller: &'a Caller, notes: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        let bytes = notes.iter().map(|(key, value)| key.len() + value.len()).sum();
        self.write_later(caller, bytes, Change::Remember(notes.clone()));
        self.0.memory.remember(caller, notes)
    }

    fn recall<'a>(&'a self, caller: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        self.recall_notes(caller, keys).boxed()
    }

    fn purge<'a>(&'a self, caller: &'a Caller) -> StoreFuture<'a, ()> {
        self.purge_caller(caller).boxed()
    }
}
