//! Who the client and the server are, and who reads a call's result.
//!
//! | revision | the client's name is in | the server's name is in |
//! | --- | --- | --- |
//! | until 2025-11-25 | the `initialize` request | its reply |
//! | 2026-07-28 | the `_meta` of each request | the `_meta` of each result |
//!
//! Over HTTP a later request may reach another replica than the first did, so the names are also noted in the store.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::{Finish, Session};
use crate::{
    Caller, Client, Tool,
    json::Node,
    mcp::message::{CLIENT_KEY, Message, SERVER_KEY, VERSION_KEY},
};

/// The key in a call's `_meta` by which a program asks for the whole result.
const WHOLE_KEY: &str = "toolshape/whole";

/// A longer name is cut, since any client may send one and it is kept.
const NAME_CHARS: usize = 128;

/// No more of a server's name goes into the reader's, since APIs take names of up to 64 characters.
const SUFFIX_CHARS: usize = 32;

/// The names that SDKs give to every server whose author chose none.
const SDK_DEFAULT_NAMES: [&str; 4] = ["rmcp", "FastMCP", "mcp-server", ""];

/// The notes belong to no user, so that they outlast a refreshed token.
const NOTES_OWNER: &str = "toolshape-sessions";

/// The names that the two sides gave themselves.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Parties {
    client: Option<Arc<str>>,
    server: Option<Arc<str>>,
}

#[derive(Default)]
pub(super) struct Introductions {
    names: Mutex<Parties>,
    /// Set once the store has been asked for the names.
    recalled: OnceCell<()>,
}

fn name_in(info: Option<Node<'_>>) -> Option<Arc<str>> {
    Some(info?.get("name")?.as_str()?.chars().take(NAME_CHARS).collect::<String>().into())
}

impl Session {
    /// Takes the names that a transport knows by itself.
    #[cfg(feature = "rmcp")]
    pub(in crate::mcp) fn introduce(&self, client: Option<&str>, server: &str) {
        *self.introductions.names.lock() = Parties { client: client.map(Arc::from), server: Some(server.into()) };
    }

    /// Learns the names in an `initialize` or `server/discover` request, and in its reply.
    pub(in crate::mcp) fn watch_introduction(self: &Arc<Self>, request: &Message) -> Finish {
        let session = self.clone();
        let client = name_in(request.param("clientInfo").or(request.meta(CLIENT_KEY)));
        // A client need not wait for the reply before it calls.
        self.introductions.names.lock().client.clone_from(&client);
        Finish::new(async move |reply| {
            let result = reply.get("result")?;
            let server = name_in(result.get("serverInfo").or_else(|| result.get("_meta")?.get(SERVER_KEY)));
            let names = Parties { client, server };
            *session.introductions.names.lock() = names.clone();
            let note = serde_json::to_string(&names).ok()?;
            session.shape.remember(&Caller::new(NOTES_OWNER), session.note_key()?, note).await;
            None
        })
    }

    /// Learns the server's name from the `_meta` of one of its results.
    pub(super) fn learn_server(&self, info: Option<Node<'_>>) {
        if let Some(name) = name_in(info) {
            self.introductions.names.lock().server = Some(name);
        }
    }

    fn note_key(&self) -> Option<String> {
        self.key.note.map(|note| format!("session {note:x}"))
    }

    /// Asks the store, once, for the names that this replica has not seen.
    pub(super) async fn recall_names(&self, request: &Message) {
        if self.key.note.is_none() || self.introductions.recalled.initialized() {
            return;
        }
        let known = self.introductions.names.lock().clone();
        if known.server.is_some() && (known.client.is_some() || request.meta(VERSION_KEY).is_some()) {
            return;
        }
        let recall = async || {
            let Some(key) = self.note_key() else { return };
            let note = self.shape.recall(&Caller::new(NOTES_OWNER), key).await;
            let noted: Parties = note.and_then(|note| serde_json::from_str(&note).ok()).unwrap_or_default();
            let mut names = self.introductions.names.lock();
            names.client = names.client.take().or(noted.client);
            names.server = names.server.take().or(noted.server);
        };
        Box::pin(self.introductions.recalled.get_or_init(recall)).await;
    }

    fn client_name(&self, request: &Message) -> Option<Arc<str>> {
        name_in(request.meta(CLIENT_KEY)).or_else(|| self.introductions.names.lock().client.clone())
    }

    /// The client that the configuration names, or else the one that sent `request`, if it is a well-known one.
    pub(super) fn client(&self, request: &Message) -> Option<Client> {
        let recognised = || self.client_name(request).map_or(self.key.user_agent, |name| Client::from_name(&name));
        self.shape.config().active_client().or_else(recognised)
    }

    /// Whether the result of this call goes to a program, which would take a page for all of it.
    pub(super) fn is_from_program(&self, request: &Message) -> bool {
        let starts = |key, prefix| request.meta(key).and_then(Node::as_str).is_some_and(|id| id.starts_with(prefix));
        let may_be_codex =
            || self.client_name(request).is_none_or(|name| Client::from_name(&name) == Some(Client::Codex));
        // Codex marks the calls that the model's JavaScript makes only by the form of their ids.
        let is_from_script = (starts("callId", "exec-") || starts("itemId", "ctc_")) && may_be_codex();
        is_from_script || request.meta(WHOLE_KEY).is_some_and(|whole| whole.raw() == "true")
    }

    /// What sets this server's reader apart from another's, if the client may not do that itself.
    pub(super) fn reader_suffix(&self, request: &Message) -> Option<Arc<str>> {
        // Each of the well-known clients puts a server's name before the names of its tools.
        let server = self.client(request).is_none().then(|| self.introductions.names.lock().server.clone())??;
        if SDK_DEFAULT_NAMES.contains(&&*server) {
            // Two servers that can be used together have no tool's name in common.
            let tools = self.tools.catalog.tools();
            return Some(with_digest(&server, tools.first().map_or("", Tool::name)));
        }
        let fits_in_name = server.is_ascii() && server.len() <= SUFFIX_CHARS;
        Some(if fits_in_name { server } else { with_digest(&server, &server) })
    }
}

/// The start of the `server`'s name, and four digits that depend on all of `distinction`.
fn with_digest(server: &str, distinction: &str) -> Arc<str> {
    let start: String = server.chars().take(SUFFIX_CHARS).collect();
    let digest = Sha256::digest(distinction);
    format!("{start} {:02x}{:02x}", digest[0], digest[1]).into()
}
