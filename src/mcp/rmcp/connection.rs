//! What one wrapped server remembers between requests.

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::{Caller, Catalog, mcp::caller};

#[derive(Default)]
pub(super) struct Connection {
    caller: OnceLock<Caller>,
    /// Lists may differ by authorization, so each is good only for the caller who got it.
    listed: Mutex<Option<(Caller, Catalog)>>,
}

impl Connection {
    pub(super) fn caller(&self) -> Caller {
        self.caller.get_or_init(caller::of_connection).clone()
    }

    pub(super) fn catalog(&self, caller: &Caller) -> Option<Catalog> {
        let listed = self.listed.lock();
        listed.as_ref().filter(|(owner, _)| owner == caller).map(|(_, catalog)| catalog.clone())
    }

    pub(super) fn set_catalog(&self, caller: Caller, catalog: Option<Catalog>) {
        *self.listed.lock() = catalog.map(|catalog| (caller, catalog));
    }
}
