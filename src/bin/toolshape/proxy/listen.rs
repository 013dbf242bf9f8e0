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
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::{BodyStream, StreamBody};
use hyper::body::Incoming;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{conn::auto, graceful::GracefulShutdown},
};
use tokio::{
    net::TcpListener,
    time::{sleep, timeout},
};
use toolshape::{
    ShapeLayer,
    mcp::http::{Body, HttpLayer},
};
use tower::{Layer, ServiceExt, service_fn};

use super::{
    gate::{self, Gate},
    refusal::refusal,
    upstream::{Relayed, Upstream},
};
use crate::signals;

/// How long the calls in flight get after a signal.
const GRACE: Duration = Duration::from_secs(25);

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
    let upstream = Arc::new(Upstream::new(&args.upstream)?);
    let gate = Gate::new(args.listen.ip(), args.allow_origin, args.allow_host);
    let proxy = Arc::new(Proxy { gate, layer: HttpLayer::new(shape), upstream, stop: stop.clone() });
    let listener = TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    _ = writeln!(io::stderr(), "toolshape: listening on http://{}/mcp", listener.local_addr()?);

    let (mut server, connections) = (auto::Builder::new(TokioExecutor::new()), GracefulShutdown::new());
    // With a timer, a client that never finishes its headers is dropped.
    server.http1().timer(TokioTimer::new());
    let mut stop = pin!(stop);
    while let Some(accepted) = tokio::select! { _ = &mut stop => None, accepted = listener.accept() => Some(accepted) }
    {
        match accepted {
            Ok((stream, _)) => {
                _ = stream.set_nodelay(true);
                let proxy = proxy.clone();
                let service = hyper::service::service_fn(move |request| proxy.clone().answer(request));
                tokio::spawn(connections.watch(server.serve_connection(TokioIo::new(stream), service).into_owned()));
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
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
        if let Err(reason) = self.gate.admits(&request) {
            return Ok(refusal(StatusCode::FORBIDDEN, reason));
        }
        if !self.upstream.serves(request.uri().path()) {
            return Ok(self.upstream.metadata(request.map(Body::new)).await);
        }
        let origin = request.headers().get(header::ORIGIN).cloned();
        let is_endless = request.method() == Method::GET
            || request.headers().get("mcp-method").is_some_and(|method| method == "subscriptions/listen");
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
