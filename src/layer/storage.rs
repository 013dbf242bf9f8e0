//! The store as the layers use it: one that fails, panics or hangs is simply down.

use std::{fmt, future::Future, panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};

use super::recent::Recent;
use crate::{
    Caller, ToolCall, limits,
    offload::with_deadline,
    store::{Entry, EntryId, Store, StoreFuture},
};

/// Decides whether a caller may still read a stored result. Async closures implement it.
///
/// The handler never sees `read_result`, so this is where a server checks again what it checks for the tool itself.
pub trait Authorize: Send + Sync + 'static {
    /// Whether `call`, of `read_result`, may read a result of `tool`. A refusal looks like an unknown cursor.
    fn authorize(&self, tool: String, call: ToolCall) -> BoxFuture<'_, bool>;
}

impl<F, R> Authorize for F
where
    F: Fn(String, ToolCall) -> R + Send + Sync + 'static,
    R: Future<Output = bool> + Send + 'static,
{
    fn authorize(&self, tool: String, call: ToolCall) -> BoxFuture<'_, bool> {
        self(tool, call).boxed()
    }
}

/// All that outlasts a call. Clones share it.
#[derive(Clone)]
pub(super) struct Storage {
    pub(super) store: Arc<dyn Store>,
    pub(super) authorize: Option<Arc<dyn Authorize>>,
    pub(super) recent: Arc<Recent>,
}

/// The store did not answer.
#[derive(Debug)]
pub(super) struct Down;

async fn attempt<'a, T>(request: impl FnOnce() -> StoreFuture<'a, T>) -> Result<T, Down> {
    let request = AssertUnwindSafe(async { request().await }).catch_unwind();
    let cause = match with_deadline(limits::STORE_DEADLINE, request).await {
        Some(Ok(Ok(value))) => return Ok(value),
        Some(Ok(Err(error))) => error.to_string(),
        Some(Err(_)) => "it panicked".to_owned(),
        None => "it took too long".to_owned(),
    };
    tracing::warn!(%cause, "the store failed");
    Err(Down)
}

impl Storage {
    pub(super) fn new(store: Arc<dyn Store>) -> Self {
        Self { store, authorize: None, recent: Arc::default() }
    }

    pub(super) async fn put(&self, caller: &Caller, id: EntryId, entry: &Arc<Entry>) -> Result<(), Down> {
        attempt(|| self.store.put(caller, id, entry.clone())).await
    }

    pub(super) async fn get(&self, caller: &Caller, id: EntryId) -> Result<Option<Arc<Entry>>, Down> {
        attempt(|| self.store.get(caller, id)).await
    }

    pub(super) async fn remember(&self, caller: &Caller, notes: Vec<(String, String)>) -> Result<(), Down> {
        if notes.is_empty() { Ok(()) } else { attempt(|| self.store.remember(caller, notes)).await }
    }

    pub(super) async fn recall(&self, caller: &Caller, keys: &[String]) -> Result<Vec<Option<String>>, Down> {
        if keys.is_empty() { Ok(Vec::new()) } else { attempt(|| self.store.recall(caller, keys)).await }
    }

    /// The entry, if it is there and the caller may still read results of its tool.
    pub(super) async fn open(&self, call: &ToolCall, id: EntryId) -> Result<Option<Arc<Entry>>, Down> {
        Ok(match (self.get(call.caller(), id).await?, &self.authorize) {
            (Some(entry), Some(hook)) => hook.authorize(entry.tool.to_string(), call.clone()).await.then_some(entry),
            (entry, _) => entry,
        })
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Storage").finish_non_exhaustive()
    }
}
