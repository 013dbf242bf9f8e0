//! A streamable HTTP server at the end of two pipes.

mod exchange;
mod failure;
mod session;

use std::{collections::HashMap, io, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::timeout,
};
use tower::{BoxError, Service, ServiceExt, util::BoxCloneSyncService};

use self::exchange::HttpClient;
use super::Body;
use crate::mcp::message::{Id, Message, Packet, VERSION_KEY};

/// While this many messages wait for the client to read them, the server's streams are not read.
const WAITING_MESSAGES: usize = 16;

/// How long later messages wait for the server to accept a notification.
const NOTIFICATION_DEADLINE: Duration = Duration::from_secs(10);

/// How long the server has to end the session, once the client has left.
const FAREWELL_DEADLINE: Duration = Duration::from_secs(1);

type HttpService = BoxCloneSyncService<Request<Bytes>, Response<Body>, BoxError>;

/// Speaks streamable HTTP for a client that speaks stdio. It shapes nothing itself: put a
/// [`Relay`](crate::mcp::stdio::Relay) in front of it.
///
/// It keeps the session and starts another if that expires, listens for the server's own messages, resumes broken
/// streams, and writes the headers that each revision from 2025-03-26 on requires. Each request gets a reply, which is
/// an error if the server gave none.
///
/// ```
/// use std::convert::Infallible;
/// use bytes::Bytes;
/// use http::Response;
/// use toolshape::mcp::http::{Body, Remote};
///
/// # #[tokio::main] async fn main() -> std::io::Result<()> {
/// // An HTTP client goes here. It adds the URL and the credentials.
/// let endpoint = tower::service_fn(async |_request| {
///     let reply = Bytes::from("{\"jsonrpc\":\"2.0\",\n\"id\":1,\"result\":{}}");
///     Ok::<_, Infallible>(Response::new(Body::from(reply)))
/// });
/// let mut output = Vec::new();
/// Remote::new(endpoint).run((&br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#[..], &mut output)).await?;
/// assert_eq!(output, b"{\"jsonrpc\":\"2.0\", \"id\":1,\"result\":{}}\n");
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Remote {
    endpoint: HttpService,
}

impl Remote {
    /// `endpoint` sends a request to the server. The requests that it gets have no URL.
    pub fn new<S>(endpoint: S) -> Self
    where
        S: Service<Request<Bytes>, Response = Response<Body>, Error: Into<BoxError>, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        Self { endpoint: HttpService::new(endpoint.map_err(Into::into)) }
    }

    /// Serves a client, given as what it writes and where it reads, until its output ends. The requests that are open
    /// then have a second more, and the session is ended.
    ///
    /// # Errors
    ///
    /// If reading from the client or writing to it fails.
    pub async fn run(self, (input, mut output): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin)) -> io::Result<()> {
        let (sender, mut messages) = mpsc::channel::<Bytes>(WAITING_MESSAGES);
        let client = Arc::new(HttpClient::new(self.endpoint, sender));
        let inward = async move {
            let mut exchanges = Exchanges { client, running: JoinSet::new(), open: HashMap::new(), listener: None };
            let mut lines = BufReader::new(input).split(b'\n');
            while let Some(line) = lines.next_segment().await? {
                exchanges.start(line.into()).await;
            }
            exchanges.finish().await;
            io::Result::Ok(())
        };
        let outward = async {
            while let Some(message) = messages.recv().await {
                // A client that has left must not keep the session from being ended.
                if let Err(error) = write_line(&mut output, &message).await {
                    messages.close();
                    return Err(error);
                }
            }
            output.shutdown().await
        };
        let (read, written) = tokio::join!(inward, outward);
        read.and(written)
    }
}

/// JSON has line breaks only between its tokens, where a space does as well.
async fn write_line(output: &mut (impl AsyncWrite + Unpin), json: &[u8]) -> io::Result<()> {
    let json = json.trim_ascii();
    if memchr::memchr2(b'\n', b'\r', json).is_some() {
        let flat: Vec<_> = json.iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }).collect();
        output.write_all(&flat).await?;
    } else {
        output.write_all(json).await?;
    }
    output.write_all(b"\n").await?;
    output.flush().await
}

/// The HTTP exchanges that the client's lines have started.
struct Exchanges {
    client: Arc<HttpClient>,
    running: JoinSet<()>,
    open: HashMap<Id, OpenRequest>,
    listener: Option<AbortHandle>,
}

struct OpenRequest {
    exchange: AbortHandle,
    /// Since 2026-07-28, closing the stream is the only way to cancel.
    is_stateless: bool,
}

impl Exchanges {
    /// Requests run side by side. The handshake and notifications are awaited, since later messages depend on them.
    async fn start(&mut self, line: Bytes) {
        while self.running.try_join_next().is_some() {}
        self.open.retain(|_, request| !request.exchange.is_finished());
        let Some(packet) = Packet::from_client(line.clone()).await else {
            if !line.trim_ascii().is_empty() {
                tracing::warn!("a line that is not JSON was not sent to the server");
            }
            return;
        };
        let client = self.client.clone();
        let single = packet.messages.first().filter(|_| !packet.is_batch).cloned();
        let exchange = async move { client.deliver(&packet, line).await };
        match single {
            Some(message) if message.is("initialize") => exchange.await,
            Some(message) if message.get("id").is_none() => self.notify(&message, exchange).await,
            _ => {
                let exchange = self.running.spawn(exchange);
                let is_stateless = single.as_ref().is_some_and(|message| message.meta(VERSION_KEY).is_some());
                let id = single.and_then(|message| message.request_id());
                self.open.extend(id.map(|id| (id, OpenRequest { exchange, is_stateless })));
            }
        }
    }

    async fn notify(&mut self, notification: &Message, exchange: impl Future<Output = ()>) {
        let cancelled = notification.param("requestId").filter(|_| notification.is("notifications/cancelled"));
        let cancelled = cancelled.and_then(Id::read).and_then(|id| self.open.remove(&id));
        if !cancelled.as_ref().is_some_and(|request| request.is_stateless) {
            _ = timeout(NOTIFICATION_DEADLINE, exchange).await;
        }
        if let Some(request) = cancelled {
            request.exchange.abort();
        }
        if notification.is("notifications/initialized") && self.listener.is_none() {
            let client = self.client.clone();
            self.listener = Some(self.running.spawn(async move { client.listen().await }));
        }
    }

    async fn finish(mut self) {
        self.listener.inspect(|listener| listener.abort());
        _ = timeout(FAREWELL_DEADLINE, async { while self.running.join_next().await.is_some() {} }).await;
        self.running.shutdown().await;
        _ = timeout(FAREWELL_DEADLINE, self.client.end_session()).await;
    }
}
