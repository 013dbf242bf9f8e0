//! The store as the layers use it: one that fails, panics or hangs is simply down.

use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;

use super::Authorize;
use crate::{
    Caller, ToolCall, limits,
    offload::with_deadline,
    store::{Entry, EntryId, Store, StoreFuture},
};

#[derive(Clone)]
pub(in crate::layer) struct Library {
    pub(super) store: Arc<dyn Store>,
    pub(super) authorize: Option<Arc<dyn Authorize>>,
}

/// The store did not answer.
#[derive(Debug)]
pub(in crate::layer) struct Down;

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

impl Library {
    pub(in crate::layer) async fn put(&self, caller: &Caller, id: EntryId, entry: &Arc<Entry>) -> Result<(), Down> {
        attempt(|| self.store.put(caller, id, entry.clone())).await
    }

    pub(super) async fn get(&self, caller: &Caller, id: EntryId) -> Result<Option<Arc<Entry>>, Down> {
        attempt(|| self.store.get(caller, id)).await
    }

    pub(in crate::layer) async fn remember(&self, caller: &Caller, notes: Vec<(String, String)>) -> Result<(), Down> {
        if notes.is_empty() { Ok(()) } else { attempt(|| self.store.remember(caller, notes)).await }
    }

    pub(in crate::layer) async fn recall(&self, caller: &Caller, keys: &[String]) -> Result<Vec<Option<String>>, Down> {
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

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Library").finish_non_exhaustive()
    }
}
