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
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::Handle,
    time::{sleep, timeout},
};
use toolshape::{
    ShapeLayer,
    mcp::http::{Body, HttpLayer},
};
use tower::{BoxError, Layer, ServiceExt, service_fn};

use super::{
    connection, cores,
    gate::{self, Gate},
    sign_in::SignIn,
};
use crate::{
    signals,
    upstream::{Relayed, Upstream, refusal},
};

/// How long the calls in flight get after a signal.
const GRACE: Duration = Duration::from_secs(25);

/// The wait after a connection could not be accepted.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

const METHOD: HeaderName = HeaderName::from_static("mcp-method");

#[derive(clap::Args)]
#[group(id = "http", requires_all = ["listen", "upstream"], conflicts_with_all = ["server", "header", "header_env"])]
#[command(next_help_heading = "Serving over HTTP")]
pub(super) struct Args {
    /// A port on loopback, or an address such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDR", value_parser = address, required = false)]
    listen: SocketAddr,

    /// Admits web pages from this origin, such as https://app.example.com, beside those on loopback
    #[arg(long, value_name = "ORIGIN", value_parser = gate::origin)]
    allow_origin: Vec<String>,

    /// On loopback, admits requests for this host name, as a reverse proxy in front sends them
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,

    /// Passes on this path of the upstream and those under it, such as /login, beside the usual ones of a sign-in
    #[arg(long, value_name = "PATH")]
    allow_path: Vec<String>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback.or_else(|| text.to_socket_addrs().ok()?.next()).ok_or("use a port, such as 8080, or HOST:PORT")
}

pub(super) async fn serve(shape: ShapeLayer, url: &str, args: Args) -> anyhow::Result<()> {
    let stop = signals::stop()?.shared();
    let upstream = Upstream::new(url)?;
    let layer = HttpLayer::new(shape);
    let sign_in = Arc::new(SignIn::new(args.allow_path));
    let gate = Gate::new(args.listen.ip(), args.allow_origin, args.allow_host);
    let proxy = || Proxy {
        gate: gate.clone(),
        sign_in: sign_in.clone(),
        layer: layer.clone(),
        upstream: upstream.with_own_pool(),
        stop: stop.clone(),
    };
    let cores: Vec<_> = cores::start()?.into_iter().map(|runtime| Core { runtime, proxy: Arc::new(proxy()) }).collect();
    let listener = TcpListener::bind(args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    _ = writeln!(io::stderr(), "toolshape: listening on http://{}/mcp", listener.local_addr()?);

    let mut stop = pin!(stop);
    let connections = GracefulShutdown::new();
    while let Some(accepted) = tokio::select! { _ = &mut stop => None, accepted = listener.accept() => Some(accepted) }
    {
        match accepted.and_then(|(stream, _)| stream.into_std()) {
            Ok(stream) => {
                // Each connection and each request holds a reference, so the count tells how busy a core is.
                let core = cores.iter().min_by_key(|core| Arc::strong_count(&core.proxy)).context("no core")?;
                core.runtime.spawn(core.proxy.clone().serve(stream, connections.watcher()));
            }
            Err(error) => {
                // Most likely there are no file descriptors left, until some connection closes.
                tracing::warn!(%error, "cannot accept a connection");
                sleep(ACCEPT_PAUSE).await;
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

struct Core<Stop> {
    runtime: Handle,
    proxy: Arc<Proxy<Stop>>,
}

struct Proxy<Stop> {
    gate: Gate,
    sign_in: Arc<SignIn>,
    layer: HttpLayer,
    upstream: Arc<Upstream>,
    stop: Stop,
}

impl<Stop: Future<Output: Send> + Clone + Send + Sync + 'static> Proxy<Stop> {
    /// A shutdown waits until `_open` is dropped.
    async fn serve(self: Arc<Self>, stream: std::net::TcpStream, _open: Watcher) -> Result<(), BoxError> {
        _ = stream.set_nodelay(true);
        let stop = self.stop.clone();
        connection::serve(TcpStream::from_std(stream)?, move |request| self.clone().answer(request), stop).await
    }

    async fn answer(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, Infallible> {
        if let Err(reason) = self.gate.admits(&request) {
            return Ok(refusal(StatusCode::FORBIDDEN, reason));
        }
        let path = request.uri().path();
        if !matches!(path, "/" | "/mcp" | "/mcp/") && path != self.upstream.path() {
            return Ok(self.sign_in.forward(&self.upstream, request).await);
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
