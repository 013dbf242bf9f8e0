//! `toolshape proxy --listen`, and endpoints for it on loopback.
#![allow(dead_code, reason = "each test program uses some")]

use std::{process::Stdio, sync::Arc};

use axum::{Router, body::Body, extract::Request};
use hyper_util::{client::legacy, rt::TokioExecutor};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpListener,
    process::{Child, ChildStderr, Command},
    runtime::{Builder, Runtime},
};

use crate::site::Client;

/// An endpoint with a runtime of its own, so that dropping it cuts all of its connections.
pub(crate) struct Upstream {
    pub(crate) url: String,
    runtime: Option<Runtime>,
}

impl Upstream {
    pub(crate) async fn serve(endpoint: Router) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.spawn(TcpListener::bind("127.0.0.1:0")).await.unwrap().unwrap();
        let url = format!("http://{}/api/mcp", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, endpoint).into_future());
        Self { url, runtime: Some(runtime) }
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        // A runtime waits for its tasks as it is dropped, which tokio does not allow on an async thread.
        let runtime = self.runtime.take();
        std::thread::spawn(move || drop(runtime)).join().unwrap();
    }
}

pub(crate) struct Proxy {
    pub(crate) child: Child,
    pub(crate) log: BufReader<ChildStderr>,
    pub(crate) url: String,
}

pub(crate) fn command(upstream: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolshape"));
    command.args(["proxy", "--listen", "0", "--upstream", upstream]).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

impl Proxy {
    pub(crate) async fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let mut line = String::new();
        log.read_line(&mut line).await.unwrap();
        let url = line.trim().strip_prefix("toolshape: listening on ").unwrap_or_else(|| panic!("{line}")).to_owned();
        Self { child, log, url }
    }

    pub(crate) fn client(&self) -> Client {
        let http = legacy::Client::builder(TokioExecutor::new()).build_http();
        let origin = Arc::<str>::from(self.url.trim_end_matches("/mcp"));
        Client::of(Router::new().fallback(async move |mut request: Request| {
            *request.uri_mut() = format!("{origin}{}", request.uri()).parse().unwrap();
            http.request(request).await.unwrap().map(Body::new)
        }))
    }
}
