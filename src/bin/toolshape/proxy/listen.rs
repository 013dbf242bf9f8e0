//! Serves streamable HTTP in front of an upstream server.

use std::{
    convert::Infallible,
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use futures_util::{FutureExt, StreamExt};
use http::{HeaderName, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyStream, StreamBody};
use hyper::body::Incoming;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{
        conn::auto,
        graceful::{GracefulShutdown, Watcher},
    },
};
use tokio::{
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use toolshape::{
    ShapeLayer,
    mcp::http::{Body, HttpLayer},
};
use tower::{BoxError, Layer, ServiceExt, service_fn};

use super::{
    cores,
    gate::{self, Gate},
    refusal::refusal,
    upstream::{Relayed, Upstream},
};
use crate::signals;

/// How long the calls in flight get after a signal.
const GRACE: Duration = Duration::from_secs(25);
const METHOD: HeaderName = HeaderName::from_static("mcp-method");

#[derive(clap::Args)]
#[group(id = "http", requires_all = ["listen", "upstream"])]
#[command(next_help_heading = "Streamable HTTP")]
pub(super) struct Args {
    /// A port on loopback, or an address such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDR", value_parser = address, required = false)]
    listen: SocketAddr,

    /// The server's MCP endpoint, http or https
    #[arg(long, value_name = "URL", required = false)]
    upstream: String,

    /// Admits web pages from this origin, such as https://app.example.com, beside those on loopback
    #[arg(long, value_name = "ORIGIN", value_parser = gate::origin)]
    allow_origin: Vec<String>,

    /// On loopback, admits requests for this host name, as a reverse proxy in front sends them
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|| text.to_socket_addrs().ok()?.next()).ok_or("use a port, such as 8080, or HOST:PORT")
}

pub(super) async fn serve(shape: ShapeLayer, args: Args) -> anyhow::Result<()> {
    let stop = signals::stop()?.shared();
    let (upstream, layer) = (Upstream::new(&args.upstream)?, HttpLayer::new(shape));
    let gate = Gate::new(args.listen.ip(), args.allow_origin, args.allow_host);
    let proxy =
        || Proxy { gate: gate.clone(), layer: layer.clone(), upstream: upstream.with_own_pool(), stop: stop.clone() };
    let cores: Vec<_> = cores::start()?.into_iter().map(|runtime| (runtime, Arc::new(proxy()))).collect();
    let listener = TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    _ = writeln!(io::stderr(), "toolshape: listening on http://{}/mcp", listener.local_addr()?);

    let (mut stop, connections) = (pin!(stop), GracefulShutdown::new());
    while let Some(accepted) = tokio::select! { _ = &mut stop => None, accepted = listener.accept() => Some(accepted) }
    {
        match accepted.and_then(|(stream, _)| stream.into_std()) {
            Ok(stream) => {
                // Each connection and each request holds a reference, so the count tells how busy a core is.
                let (runtime, proxy) =
                    cores.iter().min_by_key(|(_, proxy)| Arc::strong_count(proxy)).context("no core")?;
                runtime.spawn(proxy.clone().serve(stream, connections.watcher()));
            }
            Err(error) => {
                // Most likely there are no file descriptors left, until some connection closes.
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let again = signals::stop()?;
    tokio::select! {
        _ = timeout(GRACE, connections.shutdown()) => {}
        _ = again => {}
    }
    Ok(())
}

struct Proxy<Stop> {
    gate: Gate,
    layer: HttpLayer,
    upstream: Arc<Upstream>,
    stop: Stop,
}

impl<Stop: Future<Output: Send> + Clone + Send + Sync + 'static> Proxy<Stop> {
    async fn serve(self: Arc<Self>, stream: std::net::TcpStream, shutdown: Watcher) -> Result<(), BoxError> {
        _ = stream.set_nodelay(true);
        let (stream, mut server) =
            (TokioIo::new(TcpStream::from_std(stream)?), auto::Builder::new(TokioExecutor::new()));
        // With a timer, a client that never finishes its headers is dropped.
        server.http1().timer(TokioTimer::new());
        let service = hyper::service::service_fn(move |request| self.clone().answer(request));
        shutdown.watch(server.serve_connection(stream, service)).await
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
        if let Err(reason) = self.gate.admits(&request) {
            return Ok(refusal(StatusCode::FORBIDDEN, reason));
        }
        if !self.upstream.serves(request.uri().path()) {
            return Ok(self.upstream.metadata(request.map(Body::new)).await);
        }
        let origin = request.headers().get(header::ORIGIN).cloned();
        let is_endless = request.method() == Method::GET
            || request.headers().get(METHOD).is_some_and(|method| method == "subscriptions/listen");
        let upstream = self.upstream.clone();
        let forward = service_fn(move |request| upstream.clone().forward(request).map(Ok::<_, Infallible>));
        let mut response = self.layer.layer(forward).oneshot(request).await?;
        // The upstream has already answered the browser's preflight, but never sees `read_result`.
        if let Some(origin) = origin.filter(|_| response.extensions().get::<Relayed>().is_none()) {
            response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        }
        if !is_endless {
            return Ok(response);
        }
        // A stream of notifications would hold up every shutdown.
        Ok(response.map(|body| Body::new(StreamBody::new(BodyStream::new(body).take_until(self.stop.clone())))))
    }
}
