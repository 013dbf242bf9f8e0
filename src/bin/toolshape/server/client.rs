//! As much of an MCP client as `eval` and `audit` need: it lists tools, and calls them side by side.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::{Context, bail, ensure};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    sync::{mpsc, oneshot},
    task::JoinSet,
};
use toolshape::Tool;

use super::{Connection, Target};
use crate::show;

const MESSAGE_BYTES: u64 = 256 << 20;
const LIST_BYTES: usize = 64 << 20;

/// A server that has been started or reached.
pub(crate) struct Session {
    connection: Connection,
    /// The tasks that read from it and write to it.
    pipes: JoinSet<()>,
    link: Arc<Link>,
}

/// A session after the handshake. Cloning it is cheap.
#[derive(Clone)]
pub(crate) struct Client {
    link: Arc<Link>,
    /// What the server calls itself, or nothing.
    pub(crate) server_name: String,
    /// What each request starts from.
    params: Value,
}

struct Link {
    outgoing: mpsc::UnboundedSender<String>,
    /// Why no reply can come any more, once that is so.
    waiting: Mutex<Result<HashMap<u64, oneshot::Sender<Reply>>, String>>,
    last_id: AtomicU64,
}

/// A result as JSON, or the message of the server's error.
pub(crate) type Reply = Result<String, String>;

#[derive(Deserialize)]
struct Message<'a> {
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(default)]
    error: Value,
}

/// The result of `tools/list`, or the response that holds it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing {
    tools: Option<Vec<Box<RawValue>>>,
    result: Option<Box<Listing>>,
    next_cursor: Option<String>,
}

impl Listing {
    pub(crate) fn of(tools: Vec<Box<RawValue>>) -> Self {
        Self { tools: Some(tools), result: None, next_cursor: None }
    }

    pub(crate) fn tools(&self) -> anyhow::Result<Vec<Tool>> {
        let read = |(number, tool): (usize, &RawValue)| Tool::from_json(tool.get()).context(format!("tool {number}"));
        match (&self.tools, &self.result) {
            (Some(tools), _) => (1..).zip(tools.iter().map(Box::as_ref)).map(read).collect(),
            (None, Some(result)) => result.tools(),
            (None, None) => bail!("there is no `tools` array"),
        }
    }
}

impl Session {
    pub(crate) fn open(target: &Target) -> anyhow::Result<Self> {
        let (connection, (output, mut input)) = target.connect()?;
        let (outgoing, mut queue) = mpsc::unbounded_channel::<String>();
        let link = Arc::new(Link { outgoing, waiting: Mutex::new(Ok(HashMap::new())), last_id: AtomicU64::new(0) });
        let mut pipes = JoinSet::new();
        pipes.spawn(link.clone().receive(output));
        pipes.spawn(async move {
            while let Some(line) = queue.recv().await {
                // A server that no longer reads has exited or will not answer, and either is noticed while waiting.
                _ = input.write_all(line.as_bytes()).await;
                _ = input.flush().await;
            }
        });
        Ok(Self { connection, pipes, link })
    }

    pub(crate) async fn close(mut self) {
        // A remote server's session ends when the pipes close.
        self.pipes.shutdown().await;
        self.connection.stop().await;
    }

    pub(crate) async fn greet(&self) -> anyhow::Result<Client> {
        let link = self.link.clone();
        let us = json!({"name": "toolshape", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": us});
        if let Ok(greeting) = link.request("initialize", hello).await? {
            link.send(json!({"method": "notifications/initialized"}));
            let greeting: Value = serde_json::from_str(&greeting)?;
            let server_name = greeting["serverInfo"]["name"].as_str().unwrap_or_default().to_owned();
            return Ok(Client { link, server_name, params: json!({}) });
        }
        // Since 2026 there is no handshake, and each request says who asks.
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": us,
        });
        Ok(Client { link, server_name: String::new(), params: json!({"_meta": meta}) })
    }
}

impl Client {
    pub(crate) async fn tools(&self) -> anyhow::Result<Vec<Tool>> {
        let mut params = self.params.clone();
        let mut tools = Vec::new();
        let mut bytes = 0;
        loop {
            let page = match self.link.request("tools/list", params.clone()).await? {
                Ok(page) => page,
                Err(message) => bail!("it answered: {}", show::printable(&message, show::REASON_CHARACTERS)),
            };
            bytes += page.len();
            ensure!(bytes <= LIST_BYTES, "its list is longer than {} MiB", LIST_BYTES >> 20);
            let page: Listing = serde_json::from_str(&page)?;
            tools.extend(page.tools()?);
            let Some(cursor) = page.next_cursor else { return Ok(tools) };
            ensure!(params["cursor"] != cursor, "its list never ends, since it repeats a cursor");
            params["cursor"] = cursor.into();
        }
    }

    /// An error means that the server is gone.
    pub(crate) async fn call(&self, tool: &str, arguments: &Value) -> anyhow::Result<Reply> {
        let mut params = self.params.clone();
        params["name"] = tool.into();
        params["arguments"] = if arguments.is_null() { json!({}) } else { arguments.clone() };
        self.link.request("tools/call", params).await
    }
}

impl Link {
    async fn request(&self, method: &str, params: Value) -> anyhow::Result<Reply> {
        let request = OpenRequest { link: self, id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1 };
        let (sender, reply) = oneshot::channel();
        // Otherwise the sender is dropped here, which ends the wait below.
        _ = self.waiting.lock().as_mut().map(|waiting| waiting.insert(request.id, sender));
        self.send(json!({"id": request.id, "method": method, "params": params}));
        match reply.await {
            Ok(reply) => Ok(reply),
            Err(_) => bail!("{} before it answered {method}", self.waiting.lock().as_ref().err().map_or("", |why| why)),
        }
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        _ = self.outgoing.send(format!("{message}\n"));
    }

    fn stop_waiting(&self, id: u64) -> Option<oneshot::Sender<Reply>> {
        self.waiting.lock().as_mut().ok()?.remove(&id)
    }

    async fn receive(self: Arc<Self>, output: impl AsyncRead + Unpin) {
        let mut output = BufReader::new(output);
        let why = loop {
            let mut line = Vec::new();
            match (&mut output).take(MESSAGE_BYTES).read_until(b'\n', &mut line).await.map(|length| length as u64) {
                Ok(0) | Err(_) => break "it exited".to_owned(),
                Ok(MESSAGE_BYTES) => break format!("it printed a line of over {} MiB", MESSAGE_BYTES >> 20),
                Ok(_) => self.handle(&String::from_utf8_lossy(&line)),
            }
        };
        *self.waiting.lock() = Err(why);
    }

    fn handle(&self, line: &str) {
        // Notifications have no id, and some servers log to standard output.
        let Ok(Message { id, method, result, error }) = serde_json::from_str(line) else { return };
        match method.as_deref() {
            Some("ping") => self.send(json!({"id": id, "result": {}})),
            Some(_) => self.send(json!({"id": id, "error": {"code": -32601, "message": "Not supported"}})),
            None => {
                let Some(waiter) = id.as_u64().and_then(|id| self.stop_waiting(id)) else { return };
                let message = || error["message"].as_str().unwrap_or("nothing").to_owned();
                _ = waiter.send(result.map(|result| result.get().to_owned()).ok_or_else(message));
            }
        }
    }
}

/// Cancels a request that is given up before its reply.
struct OpenRequest<'a> {
    link: &'a Link,
    id: u64,
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        if self.link.stop_waiting(self.id).is_some() {
            self.link.send(json!({"method": "notifications/cancelled", "params": {"requestId": self.id}}));
        }
    }
}
