//! A call, and who makes it.

use std::sync::Arc;

use http::Extensions;
use serde_json::Value;

use super::{Catalog, Tool};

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
    lookup: bool,
    /// An outer layer will render the result, so inner ones only add to its plan.
    pub(crate) planned: bool,
    /// The transport passes structured content through `serde_json::Value`, which changes its spelling and size.
    pub(crate) is_respelled: bool,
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
            lookup: false,
            planned: false,
            is_respelled: false,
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
        self.lookup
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

    pub(crate) fn rename(&mut self, name: impl Into<Arc<str>>) {
        self.name = name.into();
    }

    /// A call of another tool with this call's caller and context, whose result no layer renders.
    pub(crate) fn lookup(&self, name: &str, arguments: Value) -> Self {
        Self { name: name.into(), arguments: Arc::new(arguments), lookup: true, planned: true, ..self.clone() }
    }
}
