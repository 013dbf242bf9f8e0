//! Shapes a server that is written with [`rmcp`]: see [`ShapeLayer::wrap`].

mod connection;
mod definitions;
mod handler;
mod result;
mod task;
mod tool_service;

use std::{fmt, sync::Arc};

use ::rmcp::{RoleServer, ServerHandler, service::RequestContext};

use self::connection::Connection;
use crate::{Caller, ShapeLayer};

type Context = RequestContext<RoleServer>;
type Identify = dyn Fn(&Context) -> Caller + Send + Sync;

impl ShapeLayer {
    /// Shapes the tools of an `rmcp` server, over any transport. Every other method reaches the server unchanged.
    ///
    /// ```no_run
    /// use rmcp::{ServiceExt, transport::stdio};
    /// use toolshape::ShapeLayer;
    /// # struct MyServer;
    /// # impl rmcp::ServerHandler for MyServer {}
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// ShapeLayer::default().wrap(MyServer).serve(stdio()).await?.waiting().await?;
    /// # Ok(()) }
    /// ```
    ///
    /// The layer holds the stored results. Over HTTP, make it outside the factory, which runs for each stateless
    /// request, and call `wrap` inside.
    pub fn wrap<S: ServerHandler>(&self, server: S) -> Shaped<S> {
        Shaped { server: Arc::new(server), shape: self.clone(), identify: None, connection: Connection::default() }
    }
}

/// The server that [`ShapeLayer::wrap`] makes. One value serves one connection; a clone is for another.
///
/// Each [`ToolCall`](crate::ToolCall) has the request's [`RequestContext`] in its extensions, for hooks and resolvers.
pub struct Shaped<S> {
    server: Arc<S>,
    shape: ShapeLayer,
    identify: Option<Arc<Identify>>,
    connection: Connection,
}

impl<S> Shaped<S> {
    /// Says who is behind each request, and so whose cursors and names it may use.
    ///
    /// By default that is [a digest of its credentials](super::caller::from_credentials) over HTTP, and the connection
    /// on other transports. A user's id is better where you have one, as it outlasts a refreshed token.
    #[must_use]
    pub fn caller(self, identify: impl Fn(&RequestContext<RoleServer>) -> Caller + Send + Sync + 'static) -> Self {
        Self { identify: Some(Arc::new(identify)), ..self }
    }

    /// The server inside.
    pub fn get_ref(&self) -> &S {
        &self.server
    }

    fn caller_of(&self, context: &Context) -> Caller {
        match (&self.identify, context.extensions.get::<http::request::Parts>()) {
            (Some(identify), _) => identify(context),
            (None, Some(request)) => super::caller::from_credentials(&request.headers),
            (None, None) => self.connection.caller(),
        }
    }
}

impl<S: Clone> Clone for Shaped<S> {
    fn clone(&self) -> Self {
        let (server, shape, identify) = (Arc::new(S::clone(&self.server)), self.shape.clone(), self.identify.clone());
        Self { server, shape, identify, connection: Connection::default() }
    }
}

impl<S: fmt::Debug> fmt::Debug for Shaped<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Shaped")
            .field("server", &self.server)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}

/// The context for a request of our own, which must neither report progress under the client's token nor start a task.
fn quiet(context: &Context) -> Context {
    let mut context = context.clone();
    context.meta.0.0.retain(|key, _| key != "progressToken");
    let capabilities = context.meta.0.0.get_mut("io.modelcontextprotocol/clientCapabilities");
    if let Some(extensions) = capabilities.and_then(|all| all.get_mut("extensions")?.as_object_mut()) {
        extensions.retain(|name, _| name != "io.modelcontextprotocol/tasks");
    }
    context
}
