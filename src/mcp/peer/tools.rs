//! `tools/list`: learns the server's definitions, and shows the model ours.

use std::{collections::HashSet, sync::Arc, time::Duration};

use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::{Finish, Link, Peer, inherited_params};
use crate::{
    Catalog, Text, Tool,
    json::{Kind, Node, Object},
    mcp::{limits, message::Message},
};

pub(super) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// Most callers are listed the same tools, so each definition is held, and its schema compiled, once.
pub(super) struct Definitions(Mutex<LruCache<Text, Tool>>);

impl Default for Definitions {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(limits::SHARED_TOOLS)))
    }
}

impl Definitions {
    fn read(&self, definition: Node<'_>) -> Option<Tool> {
        let json = Text::from(definition.raw());
        let mut tools = self.0.lock();
        tools.try_get_or_insert(json.clone(), || Tool::from_json(json)).ok().cloned()
    }
}

/// What is known of the tools that one caller has.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) catalog: Catalog,
    state: Mutex<State>,
    /// Calls that arrive together wait for one fetch, and go on in their order.
    fetching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// When the list was last whole, unless it has changed since.
    listed: Option<Instant>,
    /// The server did not answer in time. Asking again at once would hold up every call as long.
    is_stalled: bool,
    /// Counts the notices of change. A list that was asked for before the latest may already be out of date.
    changes: u64,
    server_info: Option<String>,
}

impl Listing {
    pub(super) fn invalidate(&self) {
        let mut state = self.state.lock();
        (state.listed, state.changes) = (None, state.changes + 1);
    }

    pub(super) fn server_info(&self) -> Option<String> {
        self.state.lock().server_info.clone()
    }

    fn is_good(&self, lifetime: Duration) -> bool {
        let state = self.state.lock();
        state.listed.is_some_and(|at| at.elapsed() < if state.is_stalled { limits::LIST_LIFETIME } else { lifetime })
    }

    fn settle(&self, changes: u64, is_stalled: bool) {
        let mut state = self.state.lock();
        (state.listed, state.is_stalled) = ((state.changes == changes).then(Instant::now), is_stalled);
    }

    /// Takes `names` for all the tools that there are.
    fn complete(&self, names: &HashSet<String>, changes: u64) {
        self.catalog.retain(|tool| names.contains(tool.name()));
        self.settle(changes, false);
    }
}

/// One page of a list.
struct ListPage<'a> {
    result: Node<'a>,
    entries: Vec<(Node<'a>, Option<Tool>)>,
    next_cursor: Option<Node<'a>>,
}

impl ListPage<'_> {
    fn names(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|(_, tool)| Some(tool.as_ref()?.name().to_owned()))
    }
}

impl Peer {
    /// Reads a page into the catalog.
    fn learn<'a>(&self, reply: &'a Message) -> Option<ListPage<'a>> {
        let result = reply.get("result")?;
        let tools = result.get("tools").filter(|tools| tools.kind() == Kind::Array)?;
        let entries: Vec<_> = tools.values().map(|entry| (entry, self.shared.definitions.read(entry))).collect();
        entries.iter().filter_map(|(_, tool)| tool.clone()).for_each(|tool| self.listing.catalog.insert(tool));
        self.listing.state.lock().server_info =
            result.get("_meta").and_then(|meta| meta.get(SERVER_KEY)).map(Node::minified);
        // An empty string is a cursor like any other.
        let next_cursor = result.get("nextCursor").filter(|cursor| cursor.kind() == Kind::String);
        Some(ListPage { result, entries, next_cursor })
    }

    pub(super) fn list(self: &Arc<Self>, request: Message, link: Arc<dyn Link>) -> Finish {
        let (peer, changes) = (self.clone(), self.listing.state.lock().changes);
        Finish::new(async move |reply| {
            let (layer, page) = (&peer.shared.layer, peer.learn(&reply)?);
            let shown = page.entries.iter().filter_map(|(entry, tool)| match tool {
                Some(tool) => layer.advertise_one(tool.clone()).map(|tool| tool.json().to_owned()),
                None => Some(entry.raw().to_owned()),
            });
            let mut shown: Vec<_> = shown.collect();
            if page.next_cursor.is_none() {
                if request.param("cursor").is_none_or(|cursor| cursor.kind() == Kind::Null) {
                    peer.listing.complete(&page.names().collect(), changes);
                } else {
                    // The earlier pages may have gone through another replica, and one of them may have our name.
                    peer.know_tools(None, &request, &*link).await;
                }
                shown.push(layer.read_tool(&peer.listing.catalog).json().to_owned());
            }
            Some(reply.with("result", Object::of(page.result).with("tools", format!("[{}]", shown.join(",")))))
        })
    }

    /// Fetches the list unless it is recent, the sooner if it lacks the `called` tool. A failure is no obstacle.
    pub(super) async fn know_tools(&self, called: Option<&str>, request: &Message, link: &dyn Link) {
        let config = self.shared.layer.config();
        let called = called.map(|name| config.own_name(name));
        let is_known = |name: &str| self.listing.catalog.get(name).is_some() || config.may_be_read_tool(name);
        let lifetime = if called.is_none_or(is_known) { limits::LIST_LIFETIME } else { limits::LIST_RECHECK };
        if self.listing.is_good(lifetime) {
            return;
        }
        let changes = self.listing.state.lock().changes;
        if Box::pin(timeout(limits::LIST_DEADLINE, self.fetch(lifetime, request, link))).await.is_err() {
            tracing::warn!("the server did not list its tools in time; calls go on without their definitions");
            self.listing.settle(changes, true);
        }
    }

    async fn fetch(&self, lifetime: Duration, request: &Message, link: &dyn Link) -> Option<()> {
        let _turn = self.listing.fetching.lock().await;
        if self.listing.is_good(lifetime) {
            return Some(());
        }
        let changes = self.listing.state.lock().changes;
        let (mut names, mut params) = (HashSet::new(), inherited_params(request));
        for _ in 0..limits::LIST_PAGES {
            let reply = link.ask("tools/list", params.to_string(), None).await?;
            let page = self.learn(&reply)?;
            names.extend(page.names());
            let Some(cursor) = page.next_cursor else { break };
            params = params.with("cursor", cursor.raw().to_owned());
        }
        self.listing.complete(&names, changes);
        Some(())
    }
}
