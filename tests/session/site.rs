//! A shaped server on one of the transports.

use std::sync::Arc;

use axum::Router;
use rmcp::{
    ServiceExt,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use tokio::io::{duplex, split};
use toolshape::{
    Caller, Config, ShapeLayer,
    mcp::{http::HttpLayer, stdio::Relay},
};

use crate::{client::Client, server::Server};

const PIPE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transport {
    Stdio,
    HttpJson,
    HttpEvents,
    RmcpPipe,
    RmcpHttp,
}

pub(crate) fn shape(config: &str) -> ShapeLayer {
    ShapeLayer::new(Config::from_toml(config).unwrap())
}

/// All of its connections have the same caller.
pub(crate) struct Site {
    transport: Transport,
    shape: ShapeLayer,
    server: Server,
    pub(crate) router: Option<Router>,
}

fn caller() -> Caller {
    Caller::new("ada")
}

impl Transport {
    pub(crate) fn serve(self, shape: ShapeLayer, server: &Server) -> Site {
        let layer = HttpLayer::new(shape.clone()).caller(|_| caller());
        let router = match self {
            Self::Stdio | Self::RmcpPipe => None,
            Self::HttpJson | Self::HttpEvents => Some(server.clone().endpoint(self == Self::HttpEvents).layer(layer)),
            Self::RmcpHttp => {
                // Its keep-alive goes by the real clock, for which it would spin while ours is paused.
                let config = StreamableHttpServerConfig::default()
                    .with_sse_keep_alive(None)
                    .with_legacy_session_mode(server.has_sessions());
                let shaped = shape.wrap(server.clone()).caller(|_| caller());
                let sessions = Arc::new(LocalSessionManager::default());
                Some(Router::new().fallback_service(StreamableHttpService::new(
                    move || Ok(shaped.clone()),
                    sessions,
                    config,
                )))
            }
        };
        Site { transport: self, shape, server: server.clone(), router }
    }

    /// An initialized client of a new site, whose name is not a well-known one.
    pub(crate) async fn client_of(self, shape: ShapeLayer, server: &Server) -> Client {
        self.serve(shape, server).initialized("mcp").await
    }
}

impl Site {
    fn connect(&self) -> Client {
        if let Some(router) = &self.router {
            return Client::over_http(router.clone());
        }
        let (near, far) = duplex(PIPE_BYTES);
        if self.transport == Transport::RmcpPipe {
            let shaped = self.shape.wrap(self.server.clone()).caller(|_| caller());
            tokio::spawn(async move { shaped.serve(far).await.unwrap().waiting().await });
        } else {
            let (to_server, at_server) = duplex(PIPE_BYTES);
            tokio::spawn(self.server.clone().serve_lines(at_server));
            tokio::spawn(Relay::new(self.shape.clone()).caller(caller()).run(split(far), split(to_server)));
        }
        Client::over_pipe(near)
    }

    /// A client of 2025-11-25 with this name.
    pub(crate) async fn initialized(&self, name: &str) -> Client {
        self.connect().initialize(name).await
    }

    /// A client of 2026-07-28 with this name.
    pub(crate) fn stateless(&self, name: &str) -> Client {
        self.connect().stateless(name)
    }
}
