//! `tools/list`: learns the server's definitions, and shows the model ours.

use std::{
    collections::HashSet,
    sync::{Arc, LazyLock},
    time::Duration,
};

use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::{Finish, Link, Request, Session, inherited_params};
use crate::{
    Catalog, Text, Tool,
    json::{Kind, Node, Object},
    mcp::{
        limits,
        message::{Message, SERVER_KEY},
    },
};

/// Most sessions are listed the same tools, so each definition is held, and its schema compiled, once. Only the same
/// text finds an entry, so nothing passes between servers or callers.
static DEFINITIONS: LazyLock<Mutex<LruCache<Text, Tool>>> =
    LazyLock::new(|| Mutex::new(LruCache::sparse(limits::SHARED_TOOLS)));

fn read_definition(definition: Node<'_>) -> Option<Tool> {
    let json = Text::from(definition.raw());
    DEFINITIONS.lock().try_get_or_insert(json.clone(), || Tool::from_json(json)).ok().cloned()
}

/// What is known of the tools that one caller has.
#[derive(Default)]
pub(super) struct ToolList {
    pub(super) catalog: Catalog,
    state: Mutex<State>,
    /// Calls that arrive together wait for one fetch, and go on in their order.
    fetching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// How and when the last attempt to get the whole list ended, unless the list has changed since.
    attempt: Option<(Attempt, Instant)>,
    /// Counts the notices of change. A list that was asked for before the latest may already be out of date.
    changes: u64,
    server_info: Option<String>,
}

#[derive(Clone, Copy)]
enum Attempt {
    Listed,
    Failed,
    TimedOut,
}

impl ToolList {
    pub(super) fn invalidate(&self) {
        let mut state = self.state.lock();
        state.attempt = None;
        state.changes += 1;
    }

    pub(super) fn server_info(&self) -> Option<String> {
        self.state.lock().server_info.clone()
    }

    /// Keeps a call that needs no list behind the earlier calls that wait for one.
    pub(super) async fn wait_for_fetch(&self) {
        drop(self.fetching.lock().await);
    }

    fn changes(&self) -> u64 {
        self.state.lock().changes
    }

    /// Whether the server need not be asked, where a list is good for this `lifetime`.
    fn is_settled(&self, lifetime: Duration) -> bool {
        self.state.lock().attempt.is_some_and(|(attempt, at)| {
            let pause = match attempt {
                Attempt::Listed => lifetime,
                Attempt::Failed => limits::LIST_RETRY,
                // Each try holds up the calls for the whole deadline.
                Attempt::TimedOut => limits::LIST_LIFETIME,
            };
            at.elapsed() < pause
        })
    }

    /// Records an attempt that began after this many `changes`.
    fn settle(&self, attempt: Attempt, changes: u64) {
        let mut state = self.state.lock();
        state.attempt = (state.changes == changes).then(|| (attempt, Instant::now()));
    }

    fn retain(&self, names: &HashSet<String>) {
        self.catalog.retain(|tool| names.contains(tool.name()));
    }
}

/// One page of a list.
struct ListPage<'a> {
    result: Node<'a>,
    entries: Vec<(Node<'a>, Option<Tool>)>,
    next_cursor: Option<Node<'a>>,
}

impl ListPage<'_> {
    fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.entries.iter().filter_map(|(_, tool)| tool.as_ref())
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.tools().map(|tool| tool.name().to_owned())
    }
}

impl Session {
    /// Reads a page into the catalog.
    fn learn<'a>(&self, reply: &'a Message) -> Option<ListPage<'a>> {
        let result = reply.get("result")?;
        let tools = result.get("tools").filter(|tools| tools.kind() == Kind::Array)?;
        let entries = tools.values().map(|entry| (entry, read_definition(entry))).collect();
        // An empty string is a cursor like any other.
        let next_cursor = result.get("nextCursor").filter(|cursor| cursor.kind() == Kind::String);
        let page = ListPage { result, entries, next_cursor };
        page.tools().for_each(|tool| self.tools.catalog.insert(tool.clone()));

        let server_info = result.get("_meta").and_then(|meta| meta.get(SERVER_KEY));
        self.learn_server(server_info);
        self.tools.state.lock().server_info = server_info.map(Node::minified);
        Some(page)
    }

    pub(super) fn watch_list(self: &Arc<Self>, request: Request) -> Finish {
        let session = self.clone();
        let changes = self.tools.changes();
        let Request { message: request, link, .. } = request;
        Finish::new(async move |reply| {
            let page = session.learn(&reply)?;
            let shown = page.entries.iter().filter_map(|(entry, tool)| match tool {
                Some(tool) => session.shape.advertise_one(tool.clone()).map(|tool| tool.json().to_owned()),
                None => Some(entry.raw().to_owned()),
            });
            let mut shown: Vec<_> = shown.collect();
            if page.next_cursor.is_none() {
                if request.param("cursor").is_none_or(|cursor| cursor.kind() == Kind::Null) {
                    session.tools.retain(&page.names().collect());
                    session.tools.settle(Attempt::Listed, changes);
                } else {
                    // The earlier pages may have gone through another replica, and one of them may have our name.
                    session.know_tools(None, &request, &*link).await;
                }
                session.recall_names(&request).await;
                let suffix = session.reader_suffix(&request);
                shown.push(session.shape.read_tool_for(&session.tools.catalog, suffix.as_deref()).json().to_owned());
            }
            Some(reply.with("result", Object::of(page.result).with("tools", format!("[{}]", shown.join(",")))))
        })
    }

    /// Fetches the list unless it is recent, and sooner if it lacks the `called` tool. Calls go on even if that fails.
    pub(super) async fn know_tools(&self, called: Option<&str>, request: &Message, link: &dyn Link) {
        let is_known = |shown_name: &str| {
            let config = self.shape.config();
            let name = config.own_name(shown_name);
            self.tools.catalog.get(name).is_some() || config.may_be_read_tool(name)
        };
        let lifetime = if called.is_none_or(is_known) { limits::LIST_LIFETIME } else { limits::LIST_RECHECK };
        if self.tools.is_settled(lifetime) {
            return;
        }
        let changes = self.tools.changes();
        if Box::pin(timeout(limits::LIST_DEADLINE, self.fetch_in_turn(lifetime, request, link))).await.is_err() {
            tracing::warn!("the server did not list its tools in time; calls go on without their definitions");
            self.tools.settle(Attempt::TimedOut, changes);
        }
    }

    async fn fetch_in_turn(&self, lifetime: Duration, request: &Message, link: &dyn Link) {
        let _turn = self.tools.fetching.lock().await;
        if !self.tools.is_settled(lifetime) {
            let changes = self.tools.changes();
            let attempt = self.fetch(request, link).await.map_or(Attempt::Failed, |()| Attempt::Listed);
            self.tools.settle(attempt, changes);
        }
    }

    async fn fetch(&self, request: &Message, link: &dyn Link) -> Option<()> {
        let mut names = HashSet::new();
        let mut params = inherited_params(request);
        for _ in 0..limits::LIST_PAGES {
            let reply = link.ask("tools/list", params.to_string(), None).await?;
            let page = self.learn(&reply)?;
            names.extend(page.names());
            let Some(cursor) = page.next_cursor else { break };
            params = params.with("cursor", cursor.raw().to_owned());
        }
        self.tools.retain(&names);
        Some(())
    }
}
