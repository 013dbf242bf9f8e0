//! The one server that requests, and so credentials, are sent to.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use http::{HeaderMap, HeaderName, Method, Request, Response, StatusCode, Uri, Version, header};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use rustls::{ClientConfig, RootCertStore};
use toolshape::mcp::http::Body;

use super::refusal::refusal;

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);

/// Notices a host that is gone without a word, which would otherwise hang its calls.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Node and uvicorn close an idle connection after five seconds. A call that is sent just then would be lost.
const IDLE: Duration = Duration::from_secs(4);

/// Marks a response that the upstream gave to a web page.
#[derive(Clone)]
pub(super) struct Relayed;

pub(super) struct Upstream {
    url: Uri,
    connector: HttpsConnector<HttpConnector>,
    client: Client<HttpsConnector<HttpConnector>, Body>,
}

impl Upstream {
    /// No error repeats the URL, which may hold a key.
    pub(super) fn new(url: &str) -> anyhow::Result<Self> {
        let url = url.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.context("--upstream must be a URL such as https://mcp.example.com/mcp")?;
        ensure!(
            url.authority().is_some_and(|authority| !authority.as_str().contains('@')),
            "--upstream cannot hold a user or password; clients send their own, in the Authorization header"
        );
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but is far lighter to build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        let tls = match url.scheme_str() {
            Some("https") => tls.with_native_roots().context("cannot load root certificates; set SSL_CERT_FILE")?,
            _ => tls.with_root_certificates(RootCertStore::empty()),
        };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_DEADLINE));
        tcp.set_keepalive(Some(KEEP_ALIVE));
        tcp.set_keepalive_interval(Some(KEEP_ALIVE));
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth()).https_or_http();
        Ok(Self::through(connector.enable_all_versions().wrap_connector(tcp), url))
    }

    fn through(connector: HttpsConnector<HttpConnector>, url: Uri) -> Self {
        let mut client = Client::builder(TokioExecutor::new());
        client.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE);
        Self { url, client: client.build(connector.clone()), connector }
    }

    /// The same upstream for another runtime, which is to drive its own connections.
    pub(super) fn with_own_pool(&self) -> Arc<Self> {
        Arc::new(Self::through(self.connector.clone(), self.url.clone()))
    }

    /// Whether `path` is one of our names for the endpoint.
    pub(super) fn serves(&self, path: &str) -> bool {
        matches!(path, "/" | "/mcp" | "/mcp/") || path == self.url.path()
    }

    pub(super) async fn forward(self: Arc<Self>, request: Request<Body>) -> Response<Body> {
        let url = request.uri().query().map_or(Ok(self.url.clone()), |query| match self.url.query() {
            Some(own) => self.at(&format!("{}?{own}&{query}", self.url.path())),
            None => self.at(&format!("{}?{query}", self.url.path())),
        });
        let response = self.send(url, request).await;
        // A client that followed it would get its results unshaped, and might take its credentials along.
        match response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection()) {
            Some(location) => {
                let location = location.to_str().ok().and_then(|url| url.split(['?', '#']).next()).unwrap_or_default();
                refusal(StatusCode::BAD_GATEWAY, &format!("the upstream redirects to {location:?}; correct --upstream"))
            }
            None => response,
        }
    }

    /// Of the upstream's other paths, clients get only the documents that say how to sign in.
    pub(super) async fn metadata(&self, request: Request<Body>) -> Response<Body> {
        let path = request.uri().path();
        let is_plain =
            path.strip_prefix("/.well-known/").is_some_and(|rest| !rest.contains("..") && !rest.contains(['%', '\\']));
        if !is_plain || !matches!(*request.method(), Method::GET | Method::OPTIONS) {
            return refusal(StatusCode::NOT_FOUND, "the MCP endpoint is at /mcp");
        }
        self.send(self.at(path), request).await
    }

    fn at(&self, path_and_query: &str) -> Result<Uri, http::Error> {
        http::uri::Builder::from(self.url.clone()).path_and_query(path_and_query).build()
    }

    async fn send(&self, url: Result<Uri, http::Error>, mut request: Request<Body>) -> Response<Body> {
        let Ok(url) = url else { return refusal(StatusCode::URI_TOO_LONG, "the query is too long") };
        (*request.uri_mut(), *request.version_mut()) = (url, Version::HTTP_11);
        request.headers_mut().remove(header::HOST);
        drop_hop_headers(request.headers_mut());
        let is_from_page = request.headers().contains_key(header::ORIGIN);
        match self.client.request(request).await {
            Ok(mut response) => {
                *response.version_mut() = Version::HTTP_11;
                drop_hop_headers(response.headers_mut());
                if is_from_page {
                    response.extensions_mut().insert(Relayed);
                }
                response.map(Body::new)
            }
            Err(error) => {
                let reason = format!("no answer from the upstream: {}", anyhow::Error::new(error).root_cause());
                tracing::warn!("{reason}");
                refusal(StatusCode::BAD_GATEWAY, &reason)
            }
        }
    }
}

/// Drops the headers that are about one connection, or are meant for a proxy.
fn drop_hop_headers(headers: &mut HeaderMap) {
    static OF_ONE_HOP: [HeaderName; 9] = [
        header::CONNECTION,
        header::EXPECT,
        HeaderName::from_static("keep-alive"),
        header::PROXY_AUTHENTICATE,
        header::PROXY_AUTHORIZATION,
        header::TE,
        header::TRAILER,
        header::TRANSFER_ENCODING,
        header::UPGRADE,
    ];
    let mut names: Vec<_> = headers.keys().filter(|name| OF_ONE_HOP.contains(name)).cloned().collect();
    if names.contains(&header::CONNECTION) {
        let listed = headers.get_all(header::CONNECTION).into_iter().filter_map(|names| names.to_str().ok());
        names.extend(listed.flat_map(|names| names.split(',')).filter_map(|name| name.trim().parse().ok()));
    }
    names.into_iter().for_each(|name| _ = headers.remove(name));
}
