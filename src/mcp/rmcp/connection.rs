//! What one wrapped server remembers between requests.

use std::sync::{Mutex, OnceLock, PoisonError};

use crate::{Caller, Catalog, store::EntryId};

#[derive(Default)]
pub(super) struct Connection {
    caller: OnceLock<Caller>,
    /// Lists may differ by authorization, so each is good only for the caller who got it.
    listed: Mutex<Option<(Caller, Catalog)>>,
}

impl Connection {
    /// The id is random, since other processes may share the store. Without randomness nothing is stored anyway.
    pub(super) fn caller(&self) -> Caller {
        let fresh = || EntryId::random().map(|id| Caller::new(format!("connection-{id}"))).unwrap_or_default();
        self.caller.get_or_init(fresh).clone()
    }

    pub(super) fn catalog(&self, caller: &Caller) -> Option<Catalog> {
        let listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        listed.as_ref().filter(|(owner, _)| owner == caller).map(|(_, catalog)| catalog.clone())
    }

    pub(super) fn set_catalog(&self, caller: Caller, catalog: Option<Catalog>) {
        *self.listed.lock().unwrap_or_else(PoisonError::into_inner) = catalog.map(|catalog| (caller, catalog));
    }
}
