//! A relay whose client and server the test plays. Time is paused, so silence and deadlines cost nothing.

use std::{fmt::Display, io, time::Duration};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, duplex, split},
    task::JoinHandle,
    time::timeout,
};
use toolshape::{Config, ShapeLayer, mcp::stdio::Relay};

use crate::messages::{reply, request};

pub(crate) const PIPE_BYTES: usize = 256 << 10;

pub(crate) struct End(pub(crate) BufReader<DuplexStream>);

impl End {
    pub(crate) async fn send(&mut self, message: impl Display) {
        self.0.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    /// The next line without its line feed. It is empty at the end.
    pub(crate) async fn line(&mut self) -> String {
        let mut line = String::new();
        timeout(Duration::from_secs(600), self.0.read_line(&mut line)).await.expect("a line in time").unwrap();
        line.trim_end_matches('\n').to_owned()
    }

    pub(crate) async fn next(&mut self) -> Value {
        let line = self.line().await;
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line:?}"))
    }

    pub(crate) async fn is_silent(&mut self) -> bool {
        timeout(Duration::from_millis(100), self.0.fill_buf()).await.is_err()
    }

    /// Takes a request and answers it.
    pub(crate) async fn serve(&mut self, result: Value) -> Value {
        let request = self.next().await;
        self.send(reply(&request, result)).await;
        request
    }

    pub(crate) async fn close(&mut self) {
        self.0.shutdown().await.unwrap();
    }
}

pub(crate) struct Wire {
    pub(crate) client: End,
    pub(crate) server: End,
    pub(crate) relay: JoinHandle<io::Result<()>>,
}

pub(crate) fn layer(config: &str) -> ShapeLayer {
    ShapeLayer::new(Config::from_toml(config).unwrap())
}

impl Wire {
    pub(crate) fn around(relay: Relay) -> Self {
        let (client, from_client) = duplex(PIPE_BYTES);
        let (server, from_server) = duplex(PIPE_BYTES);
        let relay = tokio::spawn(relay.run(split(from_client), split(from_server)));
        Self { client: End(BufReader::new(client)), server: End(BufReader::new(server)), relay }
    }

    pub(crate) fn new(config: &str) -> Self {
        Self::around(Relay::new(layer(config)))
    }

    /// After the client has listed these tools.
    pub(crate) async fn listed(mut self, tools: impl IntoIterator<Item = Value>) -> Self {
        self.exchange(request("list", "tools/list", json!({})), json!({"tools": Value::from_iter(tools)})).await;
        self
    }

    /// The result that the client gets when the server answers its request with `result`.
    pub(crate) async fn exchange(&mut self, request: Value, result: Value) -> Value {
        self.client.send(&request).await;
        assert_eq!(self.server.serve(result).await["id"], request["id"]);
        self.result_of(&request).await
    }

    /// The result of a request that the server must not see.
    pub(crate) async fn ask(&mut self, request: Value) -> Value {
        self.client.send(&request).await;
        let result = self.result_of(&request).await;
        assert!(self.server.is_silent().await);
        result
    }

    async fn result_of(&mut self, request: &Value) -> Value {
        let mut reply = self.client.next().await;
        assert!(reply["id"] == request["id"] && reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }
}
