//! What tells one session from another.

use crate::{Caller, Client, store::EntryId};

/// Under one key, a server's tools are the same, the ids of its tasks are unique, and the client is one program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::mcp) struct SessionKey {
    pub(super) caller: Caller,
    /// Random for a connection. Over HTTP it is a digest of the address and the session's id.
    pub(super) channel: u128,
    /// Over HTTP, the key of the store's note of who the client and the server are.
    pub(super) note: Option<u128>,
    /// The client that the `User-Agent` header names.
    pub(super) user_agent: Option<Client>,
}

impl SessionKey {
    /// The key of a new connection, which is a caller of its own.
    pub(in crate::mcp) fn of_connection() -> Self {
        // The id is random, since other processes may share the store. Without randomness nothing is stored anyway.
        let caller = EntryId::random().map(|id| Caller::new(format!("connection-{id}"))).unwrap_or_default();
        Self { caller, channel: getrandom::u64().unwrap_or_default().into(), note: None, user_agent: None }
    }

    /// This key with the `caller` that the user has named, if any.
    pub(in crate::mcp) fn with_caller(self, caller: Option<Caller>) -> Self {
        Self { caller: caller.unwrap_or(self.caller), ..self }
    }
}

#[cfg(any(feature = "http", feature = "rmcp"))]
mod over_http {
    use http::{HeaderValue, header::USER_AGENT, request::Parts};
    use sha2::{Digest, Sha256};

    use super::*;

    impl SessionKey {
        /// The key of an HTTP request within the MCP session of this id, if it has one.
        pub(in crate::mcp) fn of_request(caller: Caller, request: &Parts, session_id: Option<&HeaderValue>) -> Self {
            let query = request.uri.query().unwrap_or_default();
            let id = session_id.map(HeaderValue::as_bytes).unwrap_or_default();
            let channel = digest(&[request.uri.path().as_bytes(), b"\n", query.as_bytes(), b"\n", id]);
            let agent = request.headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
            let note = match session_id {
                Some(_) => channel,
                // Nothing better ties a stateless request to the `initialize` that came before it.
                None => {
                    let caller = caller.id().unwrap_or_default();
                    digest(&[&channel.to_le_bytes(), agent.as_bytes(), b"\n", caller.as_bytes()])
                }
            };
            let user_agent = agent.split('/').next().and_then(Client::from_name);
            Self { caller, channel, note: Some(note), user_agent }
        }
    }

    fn digest(parts: &[&[u8]]) -> u128 {
        let digest = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
        digest.first_chunk().copied().map_or(0, u128::from_le_bytes)
    }
}
