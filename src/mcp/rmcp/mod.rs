//! Shapes a server that is written with [`rmcp`]: see [`ShapeLayer::wrap`].

mod handler;
mod messages;
mod result;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use ::rmcp::{RoleServer, ServerHandler, model, service::RequestContext};
use http::request::Parts;
use parking_lot::Mutex;

use super::{
    caller,
    session::{Session, SessionKey},
};
use crate::{Caller, ShapeLayer, Tool};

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
        Shaped::new(server, self.clone(), None)
    }
}

/// The server that [`ShapeLayer::wrap`] makes. One value serves one connection; a clone is for another.
///
/// Each [`ToolCall`](crate::ToolCall) has the request's [`RequestContext`] in its extensions, for hooks and resolvers.
pub struct Shaped<S> {
    server: Arc<S>,
    shape: ShapeLayer,
    identify: Option<Arc<Identify>>,
    /// The key of the connection, on a transport other than HTTP.
    connection: OnceLock<SessionKey>,
    /// The session of the latest request. Tools may differ by authorization, so a new caller gets a new one.
    session: Mutex<Option<(SessionKey, Arc<Session>)>>,
}

impl<S> Shaped<S> {
    fn new(server: S, shape: ShapeLayer, identify: Option<Arc<Identify>>) -> Self {
        Self { server: Arc::new(server), shape, identify, connection: OnceLock::new(), session: Mutex::new(None) }
    }

    /// Says who is behind each request, and so whose cursors and names it may use.
    ///
    /// By default that is [a digest of its credentials](caller::from_request) over HTTP, and the connection
    /// on other transports. A user's id is better where you have one, as it outlasts a refreshed token.
    #[must_use]
    pub fn caller(self, identify: impl Fn(&RequestContext<RoleServer>) -> Caller + Send + Sync + 'static) -> Self {
        Self { identify: Some(Arc::new(identify)), ..self }
    }

    /// The server inside.
    pub fn get_ref(&self) -> &S {
        &self.server
    }
}

impl<S: ServerHandler> Shaped<S> {
    fn session(&self, context: &Context) -> Arc<Session> {
        let caller = self.identify.as_ref().map(|identify| identify(context));
        let request = context.extensions.get::<Parts>();
        let session_id = request.and_then(|request| request.headers.get("mcp-session-id"));
        let key = match request {
            Some(request) => {
                SessionKey::of_request(caller.unwrap_or_else(|| caller::from_request(request)), request, session_id)
            }
            None => self.connection.get_or_init(SessionKey::of_connection).clone().with_caller(caller),
        };
        let mut latest = self.session.lock();
        if let Some((_, session)) = latest.as_ref().filter(|(known, _)| *known == key) {
            return session.clone();
        }
        let session = Session::new(self.shape.clone(), key.clone());
        // For a stateless request, rmcp makes up a client.
        let client = context.peer.peer_info().filter(|_| request.is_none() || session_id.is_some());
        let client_name = client.as_ref().map(|client| &*client.client_info.name);
        session.introduce(client_name, &self.server.get_info().server_info.name);
        *latest = Some((key, session.clone()));
        session
    }

    /// The tool that the model knows by this name. rmcp asks for it, without a request, to check `Mcp-Param` headers.
    fn shown_tool(&self, name: &str) -> Option<model::Tool> {
        let config = self.shape.config();
        let own_tool = |name| Tool::from_json(result::json(&self.server.get_tool(name)?)).ok();
        let shown = match own_tool(config.own_name(name)) {
            Some(tool) => self.shape.advertise_one(tool)?,
            None => {
                let namesakes = own_tool(config.read_tool_name()).into_iter().collect();
                Some(self.shape.read_tool_for(&namesakes, None)).filter(|reader| reader.name() == name)?
            }
        };
        serde_json::from_str(shown.json()).ok()
    }
}

impl<S: Clone> Clone for Shaped<S> {
    fn clone(&self) -> Self {
        Self::new(S::clone(&self.server), self.shape.clone(), self.identify.clone())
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
