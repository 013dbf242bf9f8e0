//! Settings, from Rust or TOML.

mod client;
mod load;
#[cfg(feature = "config-files")]
mod name_table;
mod names;
mod path_log;
mod pattern;
mod plan;
mod redaction;
mod store;
mod tool;
mod wording;

use std::{collections::BTreeMap, sync::Arc};

pub use client::Client;
pub use load::ConfigError;
pub(crate) use names::{NameSource, Records};
pub use names::{Names, Resolver};
use path_log::{MeantFor, PathLog};
use pattern::ToolPattern;
pub(crate) use plan::{Plan, Step};
use redaction::RedactRules;
pub use redaction::Redaction;
pub use store::StoreConfig;
#[cfg(feature = "redis")]
pub(crate) use store::redis_client;
pub use tool::{Format, Rendering, ToolConfig};
pub use wording::Phrase;
pub(crate) use wording::Wording;

use crate::{JsonPath, Tokenizer, Tool, ToolCall, limits};

/// Stands for the tool's name where a result arrives and its call is no longer known. MCP allows no such name.
pub(crate) const UNKNOWN_TOOL: &str = "(unknown)";

/// Everything that the layers can be told. Cloning it is cheap.
///
/// ```
/// use toolshape::{Config, ToolConfig};
///
/// let in_rust = Config::default()
///     .defaults(ToolConfig::new().max_tokens(8_000))
///     .tool("github_*", ToolConfig::new().max_tokens(4_000).hide("$..avatar_url".parse()?));
///
/// let in_toml = Config::from_toml(
///     r#"
///     [defaults]
///     max_tokens = 8000
///
///     [tools."github_*"]
///     max_tokens = 4000
///     concise.hide = ["$..avatar_url"]
///     "#,
/// )?;
/// assert_eq!(in_rust.max_tokens_of("github_search"), in_toml.max_tokens_of("github_search"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    settings: Arc<Settings>,
    call: CallLimits,
}

/// What one call says about its own budget.
#[derive(Clone, Copy, Debug, Default)]
struct CallLimits {
    client: Option<Client>,
    max_tokens: Option<usize>,
    max_result_chars: Option<usize>,
}

#[derive(Clone, Debug, Default)]
struct Settings {
    client: Option<Client>,
    tokenizer: Option<Tokenizer>,
    defaults: ToolConfig,
    exact: BTreeMap<String, ToolConfig>,
    /// The most specific first.
    globs: Vec<(ToolPattern, ToolConfig)>,
    names: Vec<(String, Names)>,
    store: StoreConfig,
    read_tool: Option<String>,
    prefix: String,
    wording: Wording,
    path_log: Arc<PathLog>,
}

impl Config {
    fn edit(mut self, edit: impl FnOnce(&mut Settings)) -> Self {
        edit(Arc::make_mut(&mut self.settings));
        self
    }

    /// Takes the tokenizer, the budget and the byte cap from a client's limits, where they are not set otherwise.
    #[must_use]
    pub fn client(self, client: Client) -> Self {
        self.edit(|settings| settings.client = Some(client))
    }

    /// Says whose tokens the budgets mean. The default is `o200k_base`.
    #[must_use]
    pub fn tokenizer(self, tokenizer: Tokenizer) -> Self {
        self.edit(|settings| settings.tokenizer = Some(tokenizer))
    }

    /// Sets what holds for every tool without a setting of its own. Keys that `defaults` leaves unset stay as they are.
    #[must_use]
    pub fn defaults(self, defaults: ToolConfig) -> Self {
        self.edit(|settings| settings.defaults = defaults.or(&settings.defaults))
    }

    /// Configures the tool of that name, or those that match a glob such as `github_*`.
    ///
    /// Key by key, an exact name wins over a glob, and a glob with more literal characters over one with fewer.
    #[must_use]
    pub fn tool(self, name: &str, tool: ToolConfig) -> Self {
        self.edit(|settings| {
            let pattern = ToolPattern::from(name.to_owned());
            if pattern.is_glob() {
                let place = settings.globs.partition_point(|(other, _)| other.specificity() > pattern.specificity());
                settings.globs.insert(place, (pattern, tool));
            } else {
                let entry = settings.exact.entry(name.to_owned()).or_default();
                *entry = tool.or(entry);
            }
        })
    }

    /// Adds names for one kind of id, such as `"user"`.
    #[must_use]
    pub fn names(self, kind: impl Into<String>, names: Names) -> Self {
        self.edit(|settings| settings.names.push((kind.into(), names)))
    }

    /// Says where results are kept, and for how long.
    #[must_use]
    pub fn store(self, store: StoreConfig) -> Self {
        self.edit(|settings| settings.store = store)
    }

    /// Renames the `read_result` tool.
    #[must_use]
    pub fn read_tool(self, name: impl Into<String>) -> Self {
        self.edit(|settings| settings.read_tool = Some(name.into()))
    }

    /// Puts `prefix` before the name of every tool. The configuration goes on using the server's own names.
    #[must_use]
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        self.edit(|settings| settings.prefix = prefix.into())
    }

    /// Replaces the wording of one sentence of the notice. Each [`Phrase`] lists the placeholders that it fills in.
    pub fn wording(self, phrase: Phrase, template: impl Into<String>) -> Result<Self, ConfigError> {
        let wording = self.settings.wording.clone().with(phrase, template.into()).map_err(ConfigError::new)?;
        Ok(self.edit(|settings| settings.wording = wording))
    }

    /// The tokenizer in force.
    pub fn active_tokenizer(&self) -> Tokenizer {
        self.settings.tokenizer.clone().or_else(|| self.active_client().map(Client::tokenizer)).unwrap_or_default()
    }

    /// The token budget in force for a tool.
    pub fn max_tokens_of(&self, tool: &str) -> usize {
        let preset = self.active_client().map_or(limits::DEFAULT_TOKENS, Client::max_tokens);
        self.call.max_tokens.unwrap_or_else(|| self.find(tool, |tool| tool.max_tokens).map_or(preset, usize::from))
    }

    /// The byte cap in force for a tool.
    pub fn max_bytes_of(&self, tool: &str) -> usize {
        let preset = self.active_client().map_or(limits::DEFAULT_BYTES, Client::max_bytes);
        let preset = self.max_result_chars(tool).map_or(preset, |chars| chars.clamp(limits::SMALLEST_BYTES, preset));
        self.find(tool, |tool| tool.max_bytes).map_or(preset, usize::from)
    }

    /// What is redacted in a tool's results, or `None` if nothing is.
    pub fn redaction_of(&self, tool: &str) -> Option<Redaction> {
        let rules = self.redact_rules(tool).fold(RedactRules::default(), RedactRules::and);
        (!rules.is_empty()).then(|| Redaction { config: self.clone(), tool: tool.to_owned(), rules })
    }

    /// The result of an unknown tool may be any tool's, so all the rules hold for it.
    fn redact_rules(&self, tool: &str) -> impl Iterator<Item = &RedactRules> {
        let all = (tool == UNKNOWN_TOOL).then(|| self.all_entries());
        let own = all.is_none().then(|| self.entries(tool));
        all.into_iter().flatten().chain(own.into_iter().flatten()).map(|entry| &entry.redact)
    }

    pub(crate) fn has_redaction(&self) -> bool {
        self.all_entries().any(|entry| !entry.redact.is_empty())
    }

    /// Whether the layers may touch a tool's definition and results. A widget needs its data whole.
    pub(crate) fn shapes_tool(&self, name: &str, tool: Option<&Tool>) -> bool {
        self.find(name, |tool| tool.shape).unwrap_or_else(|| !tool.is_some_and(Tool::feeds_widget))
    }

    /// Whether the layers may touch the result of `call`. That of a lookup is for them to read.
    pub(crate) fn shapes(&self, call: &ToolCall) -> bool {
        !call.is_lookup() && self.shapes_tool(call.name(), call.tool().as_ref())
    }

    /// Whether the configuration or the call gives a tool a budget, and does not leave it at a default.
    pub(crate) fn sets_budget(&self, tool: &str) -> bool {
        let has_limit = |entry: &ToolConfig| entry.max_tokens.is_some() || entry.max_bytes.is_some();
        self.call.max_tokens.is_some() || self.entries(tool).any(has_limit)
    }

    /// Takes note of whether a configured path `matches` in a result of `tool`.
    pub(crate) fn note_path(&self, tool: &str, path: &JsonPath, matches: impl FnOnce() -> bool) {
        let is_own = self.settings.exact.get(tool).is_some_and(|entry| entry.paths().any(|own| own.is_clone_of(path)));
        self.settings.path_log.note(tool, path, if is_own { MeantFor::OneTool } else { MeantFor::ManyTools }, matches);
    }

    /// These settings as they hold for `call`, which may name its client and bring a budget of its own.
    pub(crate) fn for_call(&self, call: &ToolCall) -> Self {
        let client = self.settings.client.or(call.client());
        let tool = client.filter(|client| client.honours_max_result_size()).and_then(|_| call.tool());
        let max_result_chars = tool.and_then(|tool| tool.max_result_chars());
        let call = CallLimits { client, max_tokens: call.max_tokens(), max_result_chars };
        Self { settings: self.settings.clone(), call }
    }

    /// The client whose preset is in force.
    #[doc(hidden)]
    pub fn active_client(&self) -> Option<Client> {
        self.settings.client.or(self.call.client)
    }

    /// The limit that the tool's own definition sets for the client, unless it has been given a budget.
    pub(crate) fn max_result_chars(&self, tool: &str) -> Option<usize> {
        self.call.max_result_chars.filter(|_| !self.sets_budget(tool))
    }

    /// Whether the reader's name is the user's choice, to which the server's name is not added.
    pub(crate) fn names_read_tool(&self) -> bool {
        self.settings.read_tool.is_some() || !self.settings.prefix.is_empty()
    }

    /// The first value of one key among the entries for `tool`, from the most specific to the defaults.
    pub(crate) fn find<'a, T>(&'a self, tool: &str, key: impl Fn(&'a ToolConfig) -> Option<T>) -> Option<T> {
        // Matching a glob costs more than reading a key, so only the globs that set the key are tried.
        let globs =
            self.settings.globs.iter().filter_map(|(pattern, entry)| key(entry).filter(|_| pattern.matches(tool)));
        self.settings
            .exact
            .get(tool)
            .and_then(&key)
            .into_iter()
            .chain(globs)
            .next()
            .or_else(|| key(&self.settings.defaults))
    }

    /// The entries that apply to `tool`, from the most specific to the defaults.
    fn entries(&self, tool: &str) -> impl Iterator<Item = &ToolConfig> {
        let globs = self.settings.globs.iter().filter(|(pattern, _)| pattern.matches(tool)).map(|(_, entry)| entry);
        self.settings.exact.get(tool).into_iter().chain(globs).chain([&self.settings.defaults])
    }

    fn all_entries(&self) -> impl Iterator<Item = &ToolConfig> {
        let globs = self.settings.globs.iter().map(|(_, entry)| entry);
        self.settings.exact.values().chain(globs).chain([&self.settings.defaults])
    }

    /// Each kind of id that `tool`'s results may hold.
    pub(crate) fn names_for(&self, tool: &str) -> impl Iterator<Item = &(String, Names)> {
        self.settings.names.iter().filter(move |(_, names)| names.applies_to(tool))
    }

    pub(crate) fn all_names(&self) -> impl Iterator<Item = &Names> {
        self.settings.names.iter().map(|(_, names)| names)
    }

    /// Whether any tool shows aliases, which any other may then be sent.
    pub(crate) fn has_short_ids(&self) -> bool {
        self.all_entries().any(|tool| tool.short_ids == Some(true))
    }

    /// For the command, which opens the disk store with these settings.
    #[doc(hidden)]
    pub fn store_config(&self) -> &StoreConfig {
        &self.settings.store
    }

    pub(crate) fn read_tool_name(&self) -> &str {
        self.settings.read_tool.as_deref().unwrap_or("read_result")
    }

    pub(crate) fn name_prefix(&self) -> &str {
        &self.settings.prefix
    }

    /// The server's own name for the tool that the model calls so. A name without the prefix stays as it is, so that the
    /// server can say what it makes of it.
    pub(crate) fn own_name<'a>(&self, shown: &'a str) -> &'a str {
        shown.strip_prefix(&self.settings.prefix).unwrap_or(shown)
    }

    /// Whether `tool` may be `read_result`, which gets a number if the server has a tool of that name.
    pub(crate) fn may_be_read_tool(&self, tool: &str) -> bool {
        tool.starts_with(self.read_tool_name())
    }

    /// The name under which the model knows a tool, or `None` if it is hidden.
    pub(crate) fn shown_name(&self, tool: &str) -> Option<String> {
        (!self.hides(tool)).then(|| format!("{}{tool}", self.settings.prefix))
    }

    pub(crate) fn hides(&self, tool: &str) -> bool {
        self.find(tool, |tool| tool.hidden) == Some(true)
    }

    pub(crate) fn phrases(&self) -> &Wording {
        &self.settings.wording
    }
}
