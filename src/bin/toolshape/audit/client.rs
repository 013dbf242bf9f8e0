//! Asks a stdio server for its tools, and for nothing else.

use std::{ffi::OsString, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Take},
    process::{ChildStdin, ChildStdout},
};

use super::list::{List, Listing};
use crate::{server::Server, show, signals};

/// All that a server may print before its list is complete.
const OUTPUT_BYTES: u64 = 64 << 20;

pub(super) fn list(command: &[OsString], deadline: Duration) -> anyhow::Result<List> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let list = runtime.block_on(async {
        let (signal, mut server) = (signals::stop()?, Server::start(command).context("it cannot be started")?);
        let (input, output) = server.child.stdin.take().zip(server.child.stdout.take()).context("it has no pipes")?;
        let client = Client { input, output: BufReader::new(output).take(OUTPUT_BYTES), requests: 0 };
        let list = tokio::select! {
            list = client.list() => list,
            () = tokio::time::sleep(deadline) => Err(anyhow!("no answer in {deadline:?}; --timeout allows more")),
            _ = signal => Err(anyhow!("interrupted")),
        };
        server.stop().await;
        list
    });
    list.with_context(|| format!("cannot list the tools of `{}`", command[0].display()))
}

struct Client {
    input: ChildStdin,
    output: Take<BufReader<ChildStdout>>,
    requests: u64,
}

#[derive(Deserialize)]
struct Message {
    id: Value,
    method: Option<String>,
    result: Option<Box<RawValue>>,
    #[serde(default)]
    error: Value,
}

/// What the server said instead of a result.
type Refusal = String;

impl Client {
    async fn list(mut self) -> anyhow::Result<List> {
        let us = json!({"name": "toolshape", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": us});
        let (server, mut params) = match self.request::<Value>("initialize", &hello).await? {
            Ok(greeting) => {
                self.send(json!({"method": "notifications/initialized"})).await;
                (greeting["serverInfo"]["name"].as_str().unwrap_or_default().to_owned(), json!({}))
            }
            // Since 2026 there is no handshake, and each request says who asks.
            Err(_) => {
                let meta = json!({
                    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                    "io.modelcontextprotocol/clientCapabilities": {},
                    "io.modelcontextprotocol/clientInfo": us,
                });
                (String::new(), json!({"_meta": meta}))
            }
        };
        let mut tools = Vec::new();
        loop {
            let page = self.request::<Listing>("tools/list", &params).await?;
            let page = page.map_err(|refusal| anyhow!("it answered: {}", show::printable(&refusal, 500)))?;
            tools.extend(page.tools()?);
            let Some(cursor) = page.next_cursor else { return Ok(List { server, tools }) };
            ensure!(params["cursor"] != cursor, "its list never ends, since it repeats a cursor");
            params["cursor"] = cursor.into();
        }
    }

    async fn request<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: &Value,
    ) -> anyhow::Result<Result<T, Refusal>> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params})).await;
        loop {
            let mut line = Vec::new();
            if self.output.read_until(b'\n', &mut line).await? == 0 {
                ensure!(self.output.limit() > 0, "it printed more than {} MiB", OUTPUT_BYTES >> 20);
                bail!("it exited before it answered {method}");
            }
            // Notifications have no id, and some servers log to standard output.
            let Ok(Message { id, method, result, error }) = serde_json::from_slice(&line) else {
                continue;
            };
            match (method.as_deref(), result) {
                (Some("ping"), _) => self.send(json!({"id": id, "result": {}})).await,
                (Some(_), _) => {
                    self.send(json!({"id": id, "error": {"code": -32601, "message": "Not supported"}})).await
                }
                _ if id != self.requests => {}
                (None, Some(result)) => return Ok(Ok(serde_json::from_str(result.get())?)),
                (None, None) => return Ok(Err(error["message"].as_str().unwrap_or("nothing").to_owned())),
            }
        }
    }

    /// A server that no longer reads has exited or will not answer, and either is noticed while waiting.
    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        _ = self.input.write_all(format!("{message}\n").as_bytes()).await;
    }
}
