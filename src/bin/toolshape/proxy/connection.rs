//! One client's connection, which is not kept for a client that has stalled or gone quiet.

use std::{
    convert::Infallible,
    pin::{Pin, pin},
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http::{Request, Response, Version};
use http_body::{Frame, SizeHint};
use hyper::body::Incoming;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{Instant, Sleep, sleep, sleep_until},
};
use toolshape::mcp::http::Body;
use tower::BoxError;

/// How long we wait for a client's next request, for the rest of its headers, or for more of its body.
const PATIENCE: Duration = Duration::from_secs(30);

/// Serves `stream` until the client closes it. After `stop`, the requests that have begun are finished first.
pub(super) async fn serve<F>(
    stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
    answer: impl Fn(Request<Body>) -> F,
    stop: impl Future,
) -> Result<(), BoxError>
where
    F: Future<Output = Result<Response<Body>, Infallible>> + Send + 'static,
{
    let mut server = auto::Builder::new(TokioExecutor::new());
    server.http1().timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    server.http2().timer(TokioTimer::new()).keep_alive_interval(PATIENCE);

    // `None` once the client has spoken HTTP/1, where the deadline for headers already closes an idle connection.
    let closes_at = Mutex::new(Some(Instant::now() + PATIENCE));
    let service = hyper::service::service_fn(|request: Request<Incoming>| {
        *closes_at.lock() = (request.version() == Version::HTTP_2).then(|| Instant::now() + PATIENCE);
        answer(request.map(|body| Body::new(TimedBody { body, stalled: None })))
    });
    let idle = async {
        loop {
            let deadline = *closes_at.lock();
            match deadline {
                Some(deadline) if deadline <= Instant::now() => break,
                Some(deadline) => sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        }
    };
    let mut connection = pin!(server.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        outcome = &mut connection => return outcome,
        () = idle => {}
        _ = stop => {}
    }
    // Open streams go on, and the client makes a new connection for its next request.
    connection.as_mut().graceful_shutdown();
    connection.await
}

/// A request's body that fails when it stalls.
struct TimedBody {
    body: Incoming,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl http_body::Body for TimedBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) {
            self.stalled = None;
            return Poll::Ready(frame.map(|frame| Ok(frame?)));
        }
        ready!(self.stalled.get_or_insert_with(|| Box::pin(sleep(PATIENCE))).as_mut().poll(context));
        Poll::Ready(Some(Err(format!("no more of the request came in {PATIENCE:?}").into())))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// The clock is paused in these tests, so it jumps whenever everything waits.
#[cfg(test)]
mod tests {
    use http_body_util::{BodyExt, Empty};
    use tokio::{
        io::{AsyncWriteExt, duplex},
        time::timeout,
    };

    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    async fn echo(request: Request<Body>) -> Result<Response<Body>, Infallible> {
        if request.uri().path() == "/slow" {
            sleep(LONG).await;
        }
        let body = request.into_body().collect().await.map(|body| body.to_bytes());
        Ok(Response::new(body.unwrap_or_default().into()))
    }

    #[tokio::test(start_paused = true)]
    async fn a_client_that_stalls_anywhere_is_dropped() {
        let stalled_body = "POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 9\r\n\r\n{";
        for sent in ["", "PRI * HT", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "POST / HTTP/1.1\r\n", stalled_body] {
            let (mut client, server) = duplex(4096);
            client.write_all(sent.as_bytes()).await.unwrap();
            assert!(timeout(LONG, serve(server, echo, std::future::pending::<()>())).await.is_ok(), "{sent:?}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_idle_http2_connection_is_closed_but_not_under_a_slow_call() {
        let (client, server) = duplex(4096);
        let client = async {
            let handshake = hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(client));
            let (mut sender, connection) = handshake.await.unwrap();
            let connection = tokio::spawn(connection);
            let request = Request::get("http://a/slow").body(Empty::<Bytes>::new()).unwrap();
            assert_eq!(sender.send_request(request).await.unwrap().status(), 200);
            assert!(timeout(LONG, connection).await.is_ok());
        };
        _ = tokio::join!(client, serve(server, echo, std::future::pending::<()>()));
    }
}
