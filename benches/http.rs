//! `toolshape proxy --listen` beside a plain hyper reverse proxy, and its memory under mixed calls.
//!
//! ```sh
//! cargo bench --bench http --features cli            # or: -- speed, -- memory
//! ```
//!
//! The upstream, each proxy and the load are processes of their own, on loopback.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::future::join_all;
use http::{Request, Response, Uri, header};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, client::conn::http1::SendRequest, server::conn::http1, service::service_fn};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioIo},
};
use serde_json::{Value, json, value::RawValue};
use tokio::net::{TcpListener, TcpStream};

const CONNECTIONS: usize = 16;
const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(700);
const CALLERS: usize = 200;
const MIXED_CALLS: usize = 100_000;

fn text_result(text: &str) -> String {
    json!({"content": [{"type": "text", "text": text}]}).to_string()
}

static SMALL: LazyLock<String> = LazyLock::new(|| text_result(&json!({"note": "fine ".repeat(100)}).to_string()));
static LARGE: LazyLock<String> = LazyLock::new(|| {
    let row = |n: usize| json!({"id": n, "title": format!("Ticket {n} about part {}", n * 37 % 101), "stars": n % 7});
    text_result(&Value::from_iter((0..2_000).map(row)).to_string())
});
const LIST: &str = r#"{"tools":[{"name":"small","inputSchema":{"type":"object"}},{"name":"large","inputSchema":{}}]}"#;

async fn listen<B, F>(answer: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static)
where
    F: Future<Output = Result<Response<B>, tower::BoxError>> + Send + 'static,
    B: http_body::Body<Data = Bytes, Error: Into<tower::BoxError>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    eprintln!("listening on http://{}/mcp", listener.local_addr().unwrap());
    while let Ok((stream, _)) = listener.accept().await {
        stream.set_nodelay(true).unwrap();
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer.clone())));
    }
}

/// It does as little as a server can, so that the proxy is most of the work.
async fn upstream(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, tower::BoxError> {
    #[derive(serde::Deserialize)]
    struct Call<'a> {
        #[serde(borrow)]
        id: &'a RawValue,
        params: Params<'a>,
    }
    #[derive(serde::Deserialize)]
    struct Params<'a> {
        name: Option<&'a str>,
    }
    let body = request.collect().await?.to_bytes();
    let Call { id, params } = serde_json::from_slice(&body)?;
    let result = params.name.map_or(LIST, |name| if name == "small" { &SMALL } else { &LARGE });
    let reply = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#);
    Ok(Response::builder().header(header::CONTENT_TYPE, "application/json").body(reply.into())?)
}

async fn plain_proxy(upstream: Uri) {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let client = Client::builder(TokioExecutor::new()).build(connector);
    listen(move |mut request| {
        *request.uri_mut() = upstream.clone();
        request.headers_mut().remove(header::HOST);
        let response = client.request(request);
        async { Ok(response.await?) }
    })
    .await;
}

struct Process {
    child: Child,
    url: Uri,
}

impl Process {
    fn start(program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Self {
        let mut child = Command::new(program).args(args).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url: line.rsplit(' ').next().unwrap().parse().unwrap() }
    }

    async fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.url.authority().unwrap().as_str()).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.unwrap();
        tokio::spawn(connection);
        Connection(sender)
    }

    fn megabytes(&self) -> f64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.child.id().to_string()]).output().unwrap();
        String::from_utf8_lossy(&ps.stdout).trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

struct Connection(SendRequest<Full<Bytes>>);

impl Connection {
    async fn post(&mut self, caller: usize, method: &str, params: &str) -> Bytes {
        let request = Request::post("/mcp")
            .header(header::HOST, "localhost")
            .header(header::ACCEPT, "application/json, text/event-stream")
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::AUTHORIZATION, format!("Bearer token-{caller}"))
            .body(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#).into());
        self.0.ready().await.unwrap();
        self.0.send_request(request.unwrap()).await.unwrap().collect().await.unwrap().to_bytes()
    }

    async fn small(&mut self, caller: usize) {
        let reply = self.post(caller, "tools/call", r#"{"name":"small","arguments":{"query":"open"}}"#).await;
        assert!(reply[..reply.len() - 1].ends_with(SMALL.as_bytes()));
    }

    /// The cursor of the page after the one that the call gives.
    async fn page(&mut self, caller: usize, params: Value) -> Value {
        let reply = self.post(caller, "tools/call", &params.to_string()).await;
        let cursor = serde_json::from_slice::<Value>(&reply).unwrap()["result"]["_meta"]["toolshape/page"].take();
        assert!(cursor["next_cursor"].is_string());
        cursor["next_cursor"].clone()
    }
}

async fn requests_a_second(proxy: &Process) -> f64 {
    let start = Instant::now();
    let load = (0..CONNECTIONS).map(async |caller| {
        let mut connection = proxy.connect().await;
        let mut calls = 0.0;
        while start.elapsed() < ROUND {
            connection.small(caller).await;
            calls += 1.0;
        }
        calls
    });
    join_all(load).await.iter().sum::<f64>() / start.elapsed().as_secs_f64()
}

async fn speed(plain: &Process, shaping: &Process) {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push((requests_a_second(plain).await, requests_a_second(shaping).await));
    }
    rounds.sort_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
    for (label, (plain, shaping)) in
        [("worst", rounds[0]), ("median", rounds[ROUNDS / 2]), ("best", rounds[ROUNDS - 1])]
    {
        println!("{label:6} round: plain {plain:.0}/s, toolshape {shaping:.0}/s, {:.0}%", 100.0 * shaping / plain);
    }
}

/// Of every ten calls, seven are small, one is a list, one a large result and one its second page.
async fn memory(proxy: &Process) {
    println!("{:>7} calls: {:.0} MB", 0, proxy.megabytes());
    for tenth in 1..=10 {
        let load = (0..10).map(async |first| {
            let mut connection = proxy.connect().await;
            for caller in (first..MIXED_CALLS / 100).step_by(10).map(|turn| turn % CALLERS) {
                for _ in 0..7 {
                    connection.small(caller).await;
                }
                connection.post(caller, "tools/list", "{}").await;
                let cursor = connection.page(caller, json!({"name": "large"})).await;
                connection.page(caller, json!({"name": "read_result", "arguments": {"cursor": cursor}})).await;
            }
        });
        join_all(load).await;
        println!("{:>7} calls: {:.0} MB", tenth * MIXED_CALLS / 10, proxy.megabytes());
    }
}

async fn compare(only: Option<&str>) {
    let this = env::current_exe().unwrap();
    let upstream = Process::start(&this, &["upstream"]);
    let url = upstream.url.to_string();
    let shaping = || Process::start(env!("CARGO_BIN_EXE_toolshape"), &["proxy", "--listen", "0", "--upstream", &url]);
    if only != Some("memory") {
        speed(&Process::start(&this, &["plain", &url]), &shaping()).await;
    }
    if only != Some("speed") {
        memory(&shaping()).await;
    }
}

#[tokio::main]
async fn main() {
    let args: Vec<_> = env::args().skip(1).collect();
    match args.first().map(String::as_str) {
        Some("upstream") => listen(upstream).await,
        Some("plain") => plain_proxy(args[1].parse().unwrap()).await,
        // `cargo test --benches` gives no arguments, and wants no load.
        None => {}
        only => compare(only).await,
    }
}
