//! A call, and who makes it.

use std::sync::Arc;

use http::Extensions;
use serde_json::Value;

use super::{Catalog, Tool};
use crate::{Client, ToolConfig};

/// Whom cursors and cached names belong to, such as a user id or a digest of credentials.
///
/// Calls that name no caller share one anonymous store of results, and their names are not cached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Caller(Option<Arc<str>>);

impl Caller {
    /// The caller with this id. Stores may use the id in their keys, so it should not be a secret.
    pub fn new(id: impl Into<Arc<str>>) -> Self {
        Self(Some(id.into()))
    }

    /// The id, or `None` for the anonymous caller.
    pub fn id(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// A request to run a tool. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct ToolCall {
    name: Arc<str>,
    arguments: Arc<Value>,
    caller: Caller,
    catalog: Option<Catalog>,
    extensions: Arc<Extensions>,
    purpose: Purpose,
    client: Option<Client>,
    max_tokens: Option<usize>,
    /// The server's name, if the client needs it to tell this server's `read_result` from another's.
    reader_suffix: Option<Arc<str>>,
    /// The transport passes structured content through `serde_json::Value`, which changes its spelling and size.
    pub(crate) is_respelled: bool,
    /// The tool has run already, as for a finished task, and only its result is still to be shaped.
    pub(crate) has_run: bool,
}

/// Who reads the result of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Model,
    Program,
    /// The layers themselves, to find the names of ids.
    Lookup,
}

impl ToolCall {
    /// A call of the tool `name` by the anonymous caller.
    pub fn new(name: impl Into<Arc<str>>, arguments: Value) -> Self {
        Self {
            name: name.into(),
            arguments: Arc::new(arguments),
            caller: Caller::default(),
            catalog: None,
            extensions: Arc::default(),
            purpose: Purpose::Model,
            client: None,
            max_tokens: None,
            reader_suffix: None,
            is_respelled: false,
            has_run: false,
        }
    }

    /// Says who calls.
    #[must_use]
    pub fn with_caller(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    /// Gives the layers the server's own definitions, from which they write guidance and errors.
    #[must_use]
    pub fn with_catalog(self, catalog: Catalog) -> Self {
        Self { catalog: Some(catalog), ..self }
    }

    /// The same call of another tool.
    #[must_use]
    pub fn with_name(self, name: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Says which client shows the result. Its preset applies wherever the configuration is silent.
    #[must_use]
    pub fn with_client(self, client: Client) -> Self {
        Self { client: Some(client), ..self }
    }

    /// Gives this call a token budget of its own, in place of the configured one. Later pages of its result keep to it.
    ///
    /// A budget under [`ToolConfig::MIN_TOKENS`] is raised to that, so it is safe to pass what is left of a context.
    #[must_use]
    pub fn with_max_tokens(self, tokens: usize) -> Self {
        Self { max_tokens: Some(tokens.max(ToolConfig::MIN_TOKENS)), ..self }
    }

    /// Says that a program reads the result, and not a model. It gets all of it, unless it asks for `concise`.
    #[must_use]
    pub fn for_program(self) -> Self {
        Self { purpose: Purpose::Program, ..self }
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments: an object, or null if there are none.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The arguments, to change them.
    pub fn arguments_mut(&mut self) -> &mut Value {
        Arc::make_mut(&mut self.arguments)
    }

    /// Who calls.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// The request's context. It reaches the handler and name lookups, and is never stored.
    pub fn extensions(&self) -> &Extensions {
        &self.extensions
    }

    /// The request's context, to change it.
    pub fn extensions_mut(&mut self) -> &mut Extensions {
        Arc::make_mut(&mut self.extensions)
    }

    /// Whether toolshape makes this call itself, to look up names for the caller.
    pub fn is_lookup(&self) -> bool {
        self.purpose == Purpose::Lookup
    }

    /// Whether a program reads the result.
    pub fn is_for_program(&self) -> bool {
        self.purpose == Purpose::Program
    }

    /// The client that shows the result, if it is known.
    pub fn client(&self) -> Option<Client> {
        self.client
    }

    pub(crate) fn max_tokens(&self) -> Option<usize> {
        self.max_tokens
    }

    #[must_use]
    pub(crate) fn with_reader_suffix(self, server: Option<Arc<str>>) -> Self {
        Self { reader_suffix: server, ..self }
    }

    pub(crate) fn reader_suffix(&self) -> Option<&str> {
        self.reader_suffix.as_deref()
    }

    /// This call, which a layer built anew, with whatever it does not say itself taken from the `original`.
    pub(crate) fn in_context_of(self, original: &Self) -> Self {
        let mut extensions = Extensions::clone(&original.extensions);
        extensions.extend(Arc::unwrap_or_clone(self.extensions));
        Self {
            name: self.name,
            arguments: self.arguments,
            caller: if self.caller.id().is_some() { self.caller } else { original.caller.clone() },
            catalog: self.catalog.or_else(|| original.catalog.clone()),
            extensions: Arc::new(extensions),
            purpose: if self.purpose == Purpose::Model { original.purpose } else { self.purpose },
            client: self.client.or(original.client),
            max_tokens: self.max_tokens.or(original.max_tokens),
            ..original.clone()
        }
    }

    pub(crate) fn shared_name(&self) -> Arc<str> {
        self.name.clone()
    }

    pub(crate) fn catalog(&self) -> Option<&Catalog> {
        self.catalog.as_ref()
    }

    /// The server's definition of the tool, if it is known.
    pub(crate) fn tool(&self) -> Option<Tool> {
        self.catalog()?.get(&self.name)
    }

    /// A call of another tool with this call's caller and context, whose result no layer renders.
    pub(crate) fn lookup(&self, name: &str, arguments: Value) -> Self {
        Self { name: name.into(), arguments: Arc::new(arguments), purpose: Purpose::Lookup, ..self.clone() }
    }
}
