//! Keeps results between the pages of them.

mod cursor;
#[cfg(feature = "disk")]
mod disk;
mod entry;
mod fair_cache;
mod memory;
#[cfg(feature = "redis")]
mod redis;
mod stored;

use std::{fmt::Debug, sync::Arc};

pub(crate) use cursor::Cursor;
pub use cursor::EntryId;
#[cfg(feature = "disk")]
pub use disk::DiskStore;
pub use entry::Entry;
use futures_util::future::BoxFuture;
pub use memory::MemoryStore;
use tower::BoxError;

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
use crate::{Caller, StoreConfig};

/// A longer expiry is cut to this outside the process, since file times and Lua's numbers have limits.
#[cfg(any(feature = "disk", feature = "redis"))]
const LONGEST_EXPIRY: std::time::Duration = std::time::Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// What a [`Store`]'s methods return.
pub type StoreFuture<'a, T> = BoxFuture<'a, Result<T, BoxError>>;

/// Where [`PaginationLayer`](crate::layer::PaginationLayer) keeps results, and small notes about what it has shown.
///
/// Everything is kept under a [`Caller`], and no caller may ever get what another put. A store may forget anything at
/// any time. When it fails, calls still get their first page.
pub trait Store: Debug + Send + Sync + 'static {
    /// Keeps an entry. It fails if the entry is not kept, since its cursor must then not be offered.
    fn put<'a>(&'a self, caller: &'a Caller, id: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()>;

    /// The entry, if it is still there. Reading it counts as a use.
    fn get<'a>(&'a self, caller: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>>;

    /// Keeps pairs of key and value, both short: the markers and aliases on a page. They should outlast the entries.
    fn remember<'a>(&'a self, caller: &'a Caller, notes: Vec<(String, String)>) -> StoreFuture<'a, ()>;

    /// The value of each of `keys`, in their order.
    fn recall<'a>(&'a self, caller: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>>;

    /// Forgets all that a caller has.
    fn purge<'a>(&'a self, caller: &'a Caller) -> StoreFuture<'a, ()>;
}

fn too_large(bytes: usize, max_bytes: usize) -> BoxError {
    format!("a result of {bytes} bytes exceeds its share of {max_bytes}").into()
}

/// The store that `config` describes.
pub(crate) fn open(config: &StoreConfig) -> Arc<dyn Store> {
    #[cfg(feature = "redis")]
    if let Some(url) = &config.redis {
        return Arc::new(RedisStore::new(url, config).expect("the URL was checked when the configuration was read"));
    }
    Arc::new(MemoryStore::new(config))
}
