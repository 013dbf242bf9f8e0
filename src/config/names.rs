//! Where one kind of id occurs, and where its names come from.

use std::{collections::HashMap, fmt, future::Future, sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use regex::Regex;
use serde_json::Value;
use tower::BoxError;

use super::{ConfigError, ToolPattern};
use crate::{JsonPath, ToolCall, json::Node, name_cache::NameCache, template};

/// Looks up the names of a batch of ids. Async closures implement it.
pub trait Resolver: Send + Sync + 'static {
    /// The names of those `ids` that have one. `call` is the call being answered, with its caller and context.
    fn resolve(&self, ids: Vec<String>, call: ToolCall) -> BoxFuture<'_, Result<HashMap<String, String>, BoxError>>;
}

impl<F, R> Resolver for F
where
    F: Fn(Vec<String>, ToolCall) -> R + Send + Sync + 'static,
    R: Future<Output = Result<HashMap<String, String>, BoxError>> + Send + 'static,
{
    fn resolve(&self, ids: Vec<String>, call: ToolCall) -> BoxFuture<'_, Result<HashMap<String, String>, BoxError>> {
        self(ids, call).boxed()
    }
}

/// How to read ids and names out of JSON.
#[derive(Clone, Debug)]
pub(crate) struct Records {
    pub(super) records: JsonPath,
    pub(super) id: JsonPath,
    pub(super) name: JsonPath,
}

impl Records {
    pub(crate) fn read(&self, root: Node<'_>) -> impl Iterator<Item = (String, String)> {
        let first = |path: &JsonPath, record| path.find(record).into_iter().find_map(Node::as_id).map(String::from);
        let records = self.records.find(root).into_iter();
        records.filter_map(move |record| first(&self.id, record).zip(first(&self.name, record)))
    }
}

#[derive(Clone)]
pub(crate) enum NameSource {
    Map(Arc<HashMap<String, String>>),
    Resolver(Arc<dyn Resolver>),
    /// A tool that lists all records.
    Listing {
        tool: String,
        arguments: Value,
        records: Records,
    },
    /// A tool that is called for each id, which stands for `{id}` in its arguments.
    EachId {
        tool: String,
        arguments: Value,
        name: JsonPath,
    },
    /// The result being shaped.
    Carried(Records),
}

impl fmt::Debug for NameSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Map(names) => write!(formatter, "{} names", names.len()),
            Self::Resolver(_) => formatter.write_str("a resolver"),
            Self::Listing { tool, .. } | Self::EachId { tool, .. } => write!(formatter, "the tool {tool}"),
            Self::Carried(_) => formatter.write_str("the result itself"),
        }
    }
}

/// Names for one kind of id: where the ids occur, and where their names come from. Clones share one cache.
///
/// ```
/// use std::collections::HashMap;
/// use toolshape::{Config, Names};
///
/// let users = Names::from_resolver(async |ids: Vec<String>, _call| {
///     Ok(ids.into_iter().map(|id| (id, "Ada".to_owned())).collect::<HashMap<_, _>>())
/// });
/// let config = Config::default().names("user", users.at("$.messages[*].user".parse()?).in_text("<@(U[0-9]+)>")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Names {
    pub(super) tools: Vec<ToolPattern>,
    pub(crate) at: Vec<JsonPath>,
    pub(crate) keys_at: Vec<JsonPath>,
    pub(crate) in_text: Option<Regex>,
    pub(crate) template: String,
    pub(crate) source: NameSource,
    pub(crate) expiry: Duration,
    pub(crate) deadline: Duration,
    pub(crate) concurrency: usize,
    pub(crate) cache: Arc<NameCache>,
}

impl Names {
    /// What stands on a page for the text `matched`, which has this id in it.
    pub(crate) fn phrase(&self, matched: &str, id: &str, name: &str) -> String {
        template::fill(&self.template, &[("match", matched), ("id", id), ("name", name)])
    }

    pub(super) fn new(source: NameSource) -> Self {
        Self {
            tools: Vec::new(),
            at: Vec::new(),
            keys_at: Vec::new(),
            in_text: None,
            template: "{match} ({name})".to_owned(),
            source,
            expiry: Duration::from_secs(300),
            deadline: Duration::from_secs(2),
            concurrency: 8,
            cache: Arc::default(),
        }
    }

    /// Names from pairs of id and name.
    pub fn from_map(names: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self::new(NameSource::Map(Arc::new(names.into_iter().map(|(id, name)| (id.into(), name.into())).collect())))
    }

    /// Names from a CSV file with the columns `id` and `name`, or a JSON file with such records or a plain map.
    #[cfg(feature = "config-files")]
    pub fn from_file(path: impl AsRef<std::path::Path>) -> Result<Self, ConfigError> {
        super::name_table::read(path.as_ref(), None, None, None).map(Self::from_map).map_err(ConfigError::new)
    }

    /// Names from code of your own.
    pub fn from_resolver(resolver: impl Resolver) -> Self {
        Self::new(NameSource::Resolver(Arc::new(resolver)))
    }

    /// Names from a tool of the same server that lists the records. `id` and `name` start from each record.
    pub fn from_listing(tool: impl Into<String>, records: JsonPath, id: JsonPath, name: JsonPath) -> Self {
        let arguments = Value::Object(Default::default());
        Self::new(NameSource::Listing { tool: tool.into(), arguments, records: Records { records, id, name } })
    }

    /// Names from a tool of the same server that is called for each id, which stands for `{id}` in `arguments`.
    pub fn from_each_id(tool: impl Into<String>, arguments: Value, name: JsonPath) -> Self {
        Self::new(NameSource::EachId { tool: tool.into(), arguments, name })
    }

    /// Names from records elsewhere in the same result, such as `$.included[*]`.
    pub fn from_result(records: JsonPath, id: JsonPath, name: JsonPath) -> Self {
        Self::new(NameSource::Carried(Records { records, id, name }))
    }

    /// Limits these names to a tool, or a glob of tools. Call it again for more. The default is every tool.
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.tools.push(name.into().into());
        self
    }

    /// Adds a path to ids, or to arrays of ids. Each becomes `{"id": …, "name": …}`.
    pub fn at(mut self, path: JsonPath) -> Self {
        self.at.push(path);
        self
    }

    /// Adds a path to objects whose keys are ids. Each key is rewritten by the [template](Self::template).
    pub fn keys_at(mut self, path: JsonPath) -> Self {
        self.keys_at.push(path);
        self
    }

    /// Finds ids inside text with a regular expression. The id is its first group, or else the whole match.
    pub fn in_text(self, pattern: &str) -> Result<Self, ConfigError> {
        Ok(Self { in_text: Some(Regex::new(pattern).map_err(ConfigError::new)?), ..self })
    }

    /// What an id inside text becomes, from `{match}`, `{id}` and `{name}`. The default is `{match} ({name})`.
    pub fn template(self, template: impl Into<String>) -> Result<Self, ConfigError> {
        let template = template.into();
        template::check(&template, &["match", "id", "name"], &["name"]).map_err(ConfigError::new)?;
        if template::placeholders(&template).all(|placeholder| placeholder == "name") {
            return Err(ConfigError::new("this text must contain {match} or {id}, since the next call needs the id"));
        }
        Ok(Self { template, ..self })
    }

    /// How long a name, or the lack of one, is cached. The default is five minutes.
    pub fn expiry(self, expiry: Duration) -> Self {
        Self { expiry, ..self }
    }

    /// How long a page waits for its names. The default is two seconds.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// How many calls [`from_each_id`](Self::from_each_id) makes at a time for one page. The default is 8.
    pub fn concurrency(self, calls: usize) -> Self {
        Self { concurrency: calls.max(1), ..self }
    }

    pub(super) fn applies_to(&self, tool: &str) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|pattern| pattern.matches(tool))
    }
}
