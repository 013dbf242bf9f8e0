//! Relays MCP's stdio transport between a client and a server, and shapes the tools' results on the way.
//!
//! Only `tools/list`, `tools/call` and the results of tasks are changed. Every other line, JSON or not, is passed on
//! byte for byte. Requests run side by side, in both directions. One relay is one [`Caller`].
//!
//! ```
//! use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex, split};
//! use toolshape::{ShapeLayer, mcp::stdio::Relay};
//!
//! # #[tokio::main] async fn main() -> std::io::Result<()> {
//! let (mut client, from_client) = duplex(4096);
//! let (mut server, from_server) = duplex(4096);
//! tokio::spawn(Relay::new(ShapeLayer::default()).run(split(from_client), split(from_server)));
//!
//! let mut line = String::new();
//! client.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}\n").await?;
//! BufReader::new(&mut server).read_line(&mut line).await?;
//! server.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[]}}\n").await?;
//! BufReader::new(&mut client).read_line(&mut line).await?;
//! assert!(line.contains("read_result"));
//! # Ok(()) }
//! ```

mod connection;
mod lines;
mod open_requests;
mod server;
mod streams;

use std::{convert::Infallible, io, pin::pin, sync::Arc};

use futures_util::future::poll_immediate;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{Notify, mpsc},
    task::JoinSet,
    time::{sleep, timeout},
};

pub use self::streams::{Stdin, Stdout};
use self::{
    connection::{Connection, Job},
    lines::{LineWriter, Lines},
    open_requests::OpenRequests,
    server::Server,
};
use super::{
    limits,
    session::{Session, SessionKey},
};
use crate::{Caller, ShapeLayer};

/// Stands between one client and one server.
#[derive(Clone, Debug)]
pub struct Relay {
    layer: ShapeLayer,
    caller: Option<Caller>,
    max_message_bytes: usize,
}

impl Relay {
    /// A relay that applies `layer`.
    pub fn new(layer: ShapeLayer) -> Self {
        Self { layer, caller: None, max_message_bytes: limits::MESSAGE_BYTES }
    }

    /// Says whose the results are. By default each run has a caller of its own, whose cursors end with it.
    #[must_use]
    pub fn caller(self, caller: Caller) -> Self {
        Self { caller: Some(caller), ..self }
    }

    /// Sets the length past which a line is dropped, and its request answered with an error. The default is 1 GiB.
    #[must_use]
    pub fn max_message_bytes(self, max_message_bytes: usize) -> Self {
        Self { max_message_bytes, ..self }
    }

    /// Relays until the server's output ends, and then answers the requests that are still open with errors.
    ///
    /// Each side is a pair: what it writes, and where it reads. When the client's output ends, the server has five
    /// seconds for its replies; then its input is closed, and it has two more to end its output. Dropping the future
    /// stops all of the relay's work.
    ///
    /// # Errors
    ///
    /// If writing to the client fails.
    pub async fn run(
        self,
        client: (impl AsyncRead + Unpin, impl AsyncWrite + Send + Unpin + 'static),
        server: (impl AsyncRead + Unpin, impl AsyncWrite + Send + Unpin + 'static),
    ) -> io::Result<()> {
        let Self { layer, caller, max_message_bytes } = self;
        let (abandon, mut abandoned) = mpsc::channel(limits::REQUESTS_IN_FLIGHT);
        let input = Arc::new(Server::new(LineWriter::new(server.1), abandon));
        let connection = Arc::new(Connection {
            session: Session::new(layer, SessionKey::of_connection().with_caller(caller)),
            open: OpenRequests::new(),
            client: LineWriter::new(client.1),
            link: input.clone(),
            server: input,
            max_message_bytes,
        });
        let mut requests = Jobs::new(&connection);
        let mut replies = Jobs::new(&connection);
        let given_up = Notify::new();

        let inward = async {
            let mut lines = Lines::new(client.0, max_message_bytes);
            while let Some(line) = lines.next().await {
                requests.run(connection.client_wrote(line).await).await?;
            }
            wind_down(&connection).await;
            given_up.notify_one();
            std::future::pending::<io::Result<Infallible>>().await
        };
        let outward = async {
            let mut lines = Lines::new(server.0, max_message_bytes);
            let mut given_up = pin!(given_up.notified());
            while let Some(line) = tokio::select! { biased; () = &mut given_up => None, line = lines.next() => line } {
                replies.run(connection.server_wrote(line).await).await?;
            }
            connection.server.hang_up();
            replies.finish().await
        };
        let cancelling = async {
            while let Some(id) = abandoned.recv().await {
                connection.server.cancel(&id).await;
            }
        };
        // Not biased, or a side that floods would starve the other.
        tokio::select! {
            outcome = outward => outcome?,
            Err(error) = inward => return Err(error),
            () = cancelling => {}
        }
        // Pages that are being read from the store need no server.
        connection.open.stop_waiting();
        timeout(limits::LAST_OUTPUT, requests.finish()).await.unwrap_or(Ok(()))?;
        requests.waiting.shutdown().await;
        connection.fail_open_requests().await?;
        connection.client.send(bytes::Bytes::new()).await?;
        connection.client.close().await;
        Ok(())
    }
}

/// Gives the server its time after the client's last line. Time that the client takes to read does not count.
async fn wind_down(connection: &Connection) {
    let is_late = async || timeout(limits::LAST_REPLIES, connection.open.until_settled()).await.is_err();
    while is_late().await && connection.client.is_blocked() {}
    // A server in this process ends it when its input ends, so the last reply must be out by then.
    drop(connection.client.turn().await);
    _ = timeout(limits::LAST_OUTPUT, connection.server.input.close()).await;
    sleep(limits::LAST_OUTPUT).await;
}

/// The jobs of one direction.
struct Jobs {
    connection: Arc<Connection>,
    waiting: JoinSet<io::Result<()>>,
}

impl Jobs {
    fn new(connection: &Arc<Connection>) -> Self {
        Self { connection: connection.clone(), waiting: JoinSet::new() }
    }

    /// Most jobs need not wait. Those are done in place, which keeps their order, and makes a side that reads slowly
    /// slow down the one that writes to it.
    async fn run(&mut self, mut job: Job) -> io::Result<()> {
        while let Some(done) = self.waiting.try_join_next() {
            done??;
        }
        if let Some(output) = tokio::task::unconstrained(poll_immediate(&mut job)).await {
            let Some(next) = self.connection.write(output).await? else { return Ok(()) };
            job = next;
        }
        // Requests are limited already, so only a flood of notifications about tasks comes to wait here.
        if self.waiting.len() >= 2 * limits::REQUESTS_IN_FLIGHT {
            self.waiting.join_next().await.transpose()?.transpose()?;
        }
        let connection = self.connection.clone();
        self.waiting.spawn(async move {
            while let Some(next) = connection.write(job.await).await? {
                job = next;
            }
            Ok(())
        });
        Ok(())
    }

    async fn finish(&mut self) -> io::Result<()> {
        while let Some(done) = self.waiting.join_next().await {
            done??;
        }
        Ok(())
    }
}
