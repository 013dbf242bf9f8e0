//! The upstream's paths beside its MCP endpoint that clients may reach: those that a sign-in takes.

use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Limited};
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};
use toolshape::mcp::http::Body;

use crate::upstream::{Upstream, refusal};

/// Where a client looks for a server's OAuth endpoints when no metadata names them.
const USUAL_PATHS: [&str; 4] = ["/authorize", "/token", "/register", "/revoke"];

const METADATA_PATHS: [&str; 2] = ["/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"];
const METADATA_BYTES: usize = 1 << 20;
const METADATA_DEADLINE: Duration = Duration::from_secs(10);
const METADATA_LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct SignIn {
    allowed: Vec<String>,
    /// The paths that the upstream's metadata names, and when that was read.
    advertised: Mutex<Option<(Instant, Vec<String>)>>,
}

impl SignIn {
    pub(super) fn new(allowed: Vec<String>) -> Self {
        Self { allowed, advertised: Mutex::default() }
    }

    /// Redirects are passed on, since they are how a sign-in proceeds.
    pub(super) async fn forward(&self, upstream: &Upstream, request: Request<Body>) -> Response<Body> {
        let url = request.uri().clone();
        if !self.admits(upstream, request.method().clone(), url.path()).await {
            return refusal(StatusCode::NOT_FOUND, "the MCP endpoint is at /mcp; --allow-path passes on other paths");
        }
        upstream.send_to(url.path_and_query().map_or("/", |path| path.as_str()), request).await
    }

    async fn admits(&self, upstream: &Upstream, method: Method, path: &str) -> bool {
        // The upstream might resolve these to a path that is not admitted.
        if path.contains("..") || path.contains(['%', '\\']) {
            return false;
        }
        if path.starts_with("/.well-known/") {
            return matches!(method, Method::GET | Method::OPTIONS);
        }
        let is_under = |allowed: &String| {
            let rest = path.trim_start_matches('/').strip_prefix(allowed.trim_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        USUAL_PATHS.contains(&path) || self.allowed.iter().any(is_under) || self.is_advertised(upstream, path).await
    }

    async fn is_advertised(&self, upstream: &Upstream, path: &str) -> bool {
        let mut advertised = self.advertised.lock().await;
        if advertised.as_ref().is_none_or(|(read_at, _)| read_at.elapsed() > METADATA_LIFETIME) {
            let mut paths = Vec::new();
            for metadata in METADATA_PATHS {
                let named = timeout(METADATA_DEADLINE, endpoints(upstream, metadata)).await;
                paths.extend(named.ok().flatten().unwrap_or_default());
            }
            *advertised = Some((Instant::now(), paths));
        }
        advertised.iter().flat_map(|(_, paths)| paths).any(|advertised| advertised == path)
    }
}

/// The paths of the endpoints that one document of metadata names.
async fn endpoints(upstream: &Upstream, metadata: &str) -> Option<Vec<String>> {
    let response = upstream.send_to(metadata, Request::new(Bytes::new().into())).await;
    let body = Limited::new(response.into_body(), METADATA_BYTES).collect().await.ok()?.to_bytes();
    let members: serde_json::Map<_, _> = serde_json::from_slice(&body).ok()?;
    let endpoints = members.iter().filter(|(name, _)| name.ends_with("_endpoint") || *name == "jwks_uri");
    Some(endpoints.filter_map(|(_, url)| Some(url.as_str()?.parse::<Uri>().ok()?.path().to_owned())).collect())
}
