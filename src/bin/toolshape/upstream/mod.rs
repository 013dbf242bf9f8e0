//! The one server that requests, and so credentials, are sent to.

mod connector;
mod refusal;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, Request, Response, StatusCode, Uri, Version, header};
use hyper_util::{
    client::legacy::Client,
    rt::{TokioExecutor, TokioTimer},
};
use toolshape::mcp::http::Body;

use self::connector::Connector;
pub(crate) use self::refusal::refusal;

/// Node and uvicorn close an idle connection after five seconds. A call that is sent just then would be lost.
const IDLE: Duration = Duration::from_secs(4);

/// Marks a response that the upstream gave to a web page.
#[derive(Clone)]
pub(crate) struct Relayed;

pub(crate) struct Upstream {
    url: Uri,
    connector: Connector,
    client: Client<Connector, Body>,
}

impl Upstream {
    /// No error repeats the URL, which may hold a key.
    pub(crate) fn new(url: &str) -> anyhow::Result<Self> {
        let url = url.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.context("--upstream must be a URL such as https://mcp.example.com/mcp")?;
        ensure!(
            url.authority().is_some_and(|authority| !authority.as_str().contains('@')),
            "--upstream cannot hold a user or password; they belong in the Authorization header"
        );
        Ok(Self::through(connector::to(&url)?, url))
    }

    fn through(connector: Connector, url: Uri) -> Self {
        let mut client = Client::builder(TokioExecutor::new());
        client.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE);
        Self { url, client: client.build(connector.clone()), connector }
    }

    /// The same upstream for another runtime, which is to drive its own connections.
    pub(crate) fn with_own_pool(&self) -> Arc<Self> {
        Arc::new(Self::through(self.connector.clone(), self.url.clone()))
    }

    /// The path of the MCP endpoint.
    pub(crate) fn path(&self) -> &str {
        self.url.path()
    }

    /// Sends a client's request to the MCP endpoint.
    pub(crate) async fn forward(self: Arc<Self>, request: Request<Body>) -> Response<Body> {
        let url = request.uri().query().map_or(Ok(self.url.clone()), |query| match self.url.query() {
            Some(own) => self.at(&format!("{}?{own}&{query}", self.url.path())),
            None => self.at(&format!("{}?{query}", self.url.path())),
        });
        without_redirect(self.send(url, request).await)
    }

    /// Sends a request of our own to the MCP endpoint. It follows one redirect within the same origin, as servers on
    /// Starlette answer `/mcp` with `/mcp/`.
    pub(crate) async fn send_own(&self, request: Request<Bytes>) -> Response<Body> {
        let response = self.send(Ok(self.url.clone()), request.clone().map(Body::from)).await;
        let keeps_method = matches!(response.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        // Behind a load balancer the new address often says `http`, so only its host is compared, and ours is used.
        let moved = location(&response).filter(|_| keeps_method).and_then(|location| location.parse::<Uri>().ok());
        let moved = moved.filter(|moved| moved.authority().is_none_or(|host| Some(host) == self.url.authority()));
        without_redirect(match moved.as_ref().and_then(Uri::path_and_query) {
            Some(path) => self.send_to(path.as_str(), request.map(Body::from)).await,
            None => response,
        })
    }

    /// Sends a request to another path of the upstream's origin.
    pub(crate) async fn send_to(&self, path_and_query: &str, request: Request<Body>) -> Response<Body> {
        self.send(self.at(path_and_query), request).await
    }

    fn at(&self, path_and_query: &str) -> Result<Uri, http::Error> {
        http::uri::Builder::from(self.url.clone()).path_and_query(path_and_query).build()
    }

    async fn send(&self, url: Result<Uri, http::Error>, mut request: Request<Body>) -> Response<Body> {
        let Ok(url) = url else { return refusal(StatusCode::URI_TOO_LONG, "the query is too long") };
        *request.uri_mut() = url;
        *request.version_mut() = Version::HTTP_11;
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

fn location(response: &Response<Body>) -> Option<&str> {
    let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection())?;
    Some(location.to_str().unwrap_or_default())
}

/// A client that followed a redirect would get its results unshaped, and might take its credentials along.
fn without_redirect(response: Response<Body>) -> Response<Body> {
    // The query may hold a key.
    let Some(address) = location(&response).and_then(|url| url.split(['?', '#']).next()) else { return response };
    refusal(StatusCode::BAD_GATEWAY, &format!("the upstream redirects to {address:?}; correct --upstream"))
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
