//! How connections to the upstream are made: TCP, then a tunnel if the environment names a proxy, then TLS.

use std::time::Duration;

use anyhow::{Context, ensure};
use http::Uri;
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::{
        legacy::connect::{HttpConnector, proxy::Tunnel},
        proxy::matcher::Matcher,
    },
    rt::TokioIo,
};
use rustls::{ClientConfig, RootCertStore};
use tokio::{net::TcpStream, time::timeout};
use tower::{BoxError, ServiceExt, util::BoxCloneSyncService};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);

/// Notices a host that is gone without a word, which would otherwise hang its calls.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

type Transport = BoxCloneSyncService<Uri, TokioIo<TcpStream>, BoxError>;
pub(super) type Connector = HttpsConnector<Transport>;

pub(super) fn to(url: &Uri) -> anyhow::Result<Connector> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but is far lighter to build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    let tls = match url.scheme_str() {
        Some("https") => tls.with_native_roots().context("cannot load root certificates; set SSL_CERT_FILE")?,
        _ => tls.with_root_certificates(RootCertStore::empty()),
    };
    let connector = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth()).https_or_http();
    Ok(connector.enable_all_versions().wrap_connector(transport(url)?))
}

fn transport(url: &Uri) -> anyhow::Result<Transport> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_DEADLINE));
    tcp.set_keepalive(Some(KEEP_ALIVE));
    tcp.set_keepalive_interval(Some(KEEP_ALIVE));
    // Plain HTTP goes straight to the upstream, since a proxy could read its credentials.
    let Some(proxy) = Matcher::from_env().intercept(url).filter(|_| url.scheme_str() == Some("https")) else {
        return Ok(Transport::new(tcp.map_err(BoxError::from)));
    };
    ensure!(
        proxy.uri().scheme_str() == Some("http"),
        "HTTPS_PROXY or ALL_PROXY must name an http:// proxy; add the upstream's host to NO_PROXY to go around it"
    );
    let tunnel = proxy.basic_auth().cloned().into_iter().fold(Tunnel::new(proxy.uri().clone(), tcp), Tunnel::with_auth);
    Ok(Transport::new(tunnel.map_future(async |connecting| {
        let connected = timeout(CONNECT_DEADLINE, connecting).await.map_err(|_| "HTTPS_PROXY did not answer")?;
        connected.map_err(|error| format!("HTTPS_PROXY: {:#}", anyhow::Error::new(error)).into())
    })))
}
