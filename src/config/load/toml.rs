//! Reads a configuration from TOML.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{ConfigError, Seconds, decode::read_text, parsed};
use crate::{
    JsonPath, Tokenizer,
    config::{Client, Config, NameSource, Names, Phrase, Records, StoreConfig, ToolConfig, ToolPattern, name_table},
};

/// An error and the bytes of the file that caused it.
type Located = (Option<Range<usize>>, ConfigError);

fn within<T, E: Display>(span: Range<usize>, result: Result<T, E>) -> Result<T, Located> {
    result.map_err(|error| (Some(span), ConfigError::new(error)))
}

impl Config {
    /// Reads TOML. Files that it names are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        read(text, Path::new(""), None).map_err(|error| placed(error, text, "line "))
    }

    /// Reads a TOML file. Files that it names are relative to its own folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        read_file(path.as_ref(), None)
    }

    /// Reads a TOML file that several servers share. Its table `[servers.NAME]`, if it has one for `server`, is laid
    /// over the top level, key by key.
    pub fn from_file_for_server(path: impl AsRef<Path>, server: &str) -> Result<Self, ConfigError> {
        read_file(path.as_ref(), Some(server))
    }
}

fn read_file(path: &Path, server: Option<&str>) -> Result<Config, ConfigError> {
    let text = fs::File::open(path).and_then(read_text);
    let text = text.map_err(|error| ConfigError::new(format!("{}: {error}", path.display())))?;
    let config = read(&text, path.parent().unwrap_or(path), server);
    config.map_err(|error| placed(error, &text, &format!("{}:", path.display())))
}

fn placed((span, error): Located, text: &str, before_line: &str) -> ConfigError {
    let line = text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
    ConfigError { place: format!("{before_line}{line}: "), ..error }
}

fn explained(error: toml::de::Error) -> Located {
    (error.span(), ConfigError::explained(error.message()))
}

fn read(text: &str, folder: &Path, server: Option<&str>) -> Result<Config, Located> {
    let mut common = DeTable::parse(text).map_err(explained)?;
    let deserialize = |table| File::deserialize(toml::Deserializer::from(table)).map_err(explained);
    let mut chosen = deserialize(common.clone())?;
    let servers = common.get_mut().remove("servers");
    let servers = servers.as_ref().and_then(|servers| servers.get_ref().as_table());
    if servers.is_some() && server.is_none() {
        tracing::warn!("no [servers.NAME] table applies, since no server is named; the command takes --server NAME");
    }
    // Every server's table is deserialized, so that a mistake in one shows whichever server starts first.
    for (name, own) in servers.into_iter().flatten() {
        let own = own.get_ref().as_table().filter(|own| !own.contains_key("servers"));
        let own = within(name.span(), own.ok_or("a server takes a table with the keys of the top level"))?;
        let mut merged = common.clone();
        overlay(merged.get_mut(), own, false);
        let file = deserialize(merged)?;
        if server == Some(name.get_ref()) {
            chosen = file;
        }
    }
    chosen.into_config(folder)
}

/// Tables are merged and other values replaced, except that a server's rules of redaction add to the common ones.
fn overlay<'a>(common: &mut DeTable<'a>, own: &DeTable<'a>, is_redaction: bool) {
    for (key, value) in own {
        match (common.get_mut(key).map(Spanned::get_mut), value.get_ref()) {
            (Some(DeValue::Table(common)), DeValue::Table(own)) => overlay(common, own, key.get_ref() == "redact"),
            (Some(DeValue::Array(common)), DeValue::Array(own)) if is_redaction => {
                own.iter().for_each(|rule| common.push(rule.clone()));
            }
            _ => _ = common.insert(key.clone(), value.clone()),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    client: Option<Client>,
    #[serde(deserialize_with = "parsed")]
    tokenizer: Option<Tokenizer>,
    read_tool: Option<Spanned<String>>,
    prefix: Option<Spanned<String>>,
    defaults: ToolConfig,
    tools: BTreeMap<Spanned<String>, ToolConfig>,
    names: BTreeMap<Spanned<String>, NamesTable>,
    store: StoreConfig,
    wording: BTreeMap<Phrase, Spanned<String>>,
    /// [`read`] takes these from the parsed tables. The key is here so that serde checks it, and offers it as a choice.
    #[serde(rename = "servers")]
    _servers: BTreeMap<String, IgnoredAny>,
}

impl File {
    fn into_config(self, folder: &Path) -> Result<Config, Located> {
        let read_tool = self.read_tool.map(tool_name).transpose()?;
        let prefix = self.prefix.map(tool_name).transpose()?;
        let mut config = Config::default().defaults(self.defaults).store(self.store).edit(|settings| {
            settings.client = self.client;
            settings.tokenizer = self.tokenizer;
            settings.read_tool = read_tool;
            settings.prefix = prefix.unwrap_or_default();
        });
        for (name, tool) in self.tools {
            within(name.span(), ToolPattern::parse(name.get_ref()))?;
            config = config.tool(name.get_ref(), tool);
        }
        for (kind, table) in self.names {
            let names = table.into_names(kind.span(), folder)?;
            config = config.names(kind.into_inner(), names);
        }
        for (phrase, wording) in self.wording {
            config = within(wording.span(), config.wording(phrase, wording.into_inner()))?;
        }
        Ok(config)
    }
}

fn tool_name(name: Spanned<String>) -> Result<String, Located> {
    /// The longest name that the providers' APIs take.
    const NAME_BYTES: usize = 64;
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let is_valid = (1..=NAME_BYTES).contains(&name.get_ref().len()) && name.get_ref().bytes().all(allowed);
    let problem = format!("a tool's name takes 1 to {NAME_BYTES} letters, digits, `_`, `-` or `.`");
    within(name.span(), is_valid.then(|| name.into_inner()).ok_or(problem))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NamesTable {
    #[serde(default)]
    tools: Vec<Spanned<String>>,
    #[serde(default)]
    at: Vec<JsonPath>,
    #[serde(default)]
    keys_at: Vec<JsonPath>,
    in_text: Option<Spanned<String>>,
    template: Option<Spanned<String>>,
    from: Spanned<SourceTable>,
    expiry_seconds: Option<Seconds>,
    deadline_seconds: Option<Seconds>,
    concurrency: Option<usize>,
}

impl NamesTable {
    fn into_names(self, span: Range<usize>, folder: &Path) -> Result<Names, Located> {
        if self.at.is_empty() && self.keys_at.is_empty() && self.in_text.is_none() {
            return within(span, Err("say where the ids are, with `at`, `keys_at` or `in_text`"));
        }
        let mut names = Names::new(within(self.from.span(), self.from.into_inner().into_source(folder))?);
        names.at = self.at;
        names.keys_at = self.keys_at;
        names.expiry = self.expiry_seconds.map_or(names.expiry, |seconds| seconds.0);
        names.deadline = self.deadline_seconds.map_or(names.deadline, |seconds| seconds.0);
        for tool in self.tools {
            names.tools.push(within(tool.span(), ToolPattern::parse(tool.get_ref()))?);
        }
        if let Some(pattern) = self.in_text {
            names = within(pattern.span(), names.in_text(pattern.get_ref()))?;
        }
        if let Some(template) = self.template {
            names = within(template.span(), names.template(template.into_inner()))?;
        }
        let calls = self.concurrency.unwrap_or(names.concurrency);
        Ok(names.concurrency(calls))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SourceTable {
    tool: Option<String>,
    arguments: Option<serde_json::Map<String, Value>>,
    file: Option<PathBuf>,
    map: Option<BTreeMap<String, String>>,
    records: Option<JsonPath>,
    id: Option<String>,
    name: Option<String>,
}

impl SourceTable {
    fn into_source(self, folder: &Path) -> Result<NameSource, String> {
        let id = self.id.as_deref();
        let name = self.name.as_deref();
        let name_path = || name_table::field_path(name.unwrap_or("name"));
        let read = |records| -> Result<_, String> {
            Ok(Records { records, id: name_table::field_path(id.unwrap_or("id"))?, name: name_path()? })
        };
        let arguments = Value::Object(self.arguments.unwrap_or_default());
        match (self.tool, self.file, self.map, self.records) {
            (Some(tool), None, None, None) if arguments.to_string().contains("{id}") => {
                Ok(NameSource::EachId { tool, arguments, name: name_path()? })
            }
            (Some(tool), None, None, Some(records)) => {
                Ok(NameSource::Listing { tool, arguments, records: read(records)? })
            }
            (Some(_), None, None, None) => {
                Err("add `records` for a tool that lists them all, or put \"{id}\" in `arguments`".to_owned())
            }
            (None, Some(file), None, records) => Ok(NameSource::Map(Arc::new(
                name_table::read(&folder.join(file), records, id, name)?.into_iter().collect(),
            ))),
            (None, None, Some(map), None) => Ok(NameSource::Map(Arc::new(map.into_iter().collect()))),
            (None, None, None, Some(records)) => Ok(NameSource::Carried(read(records)?)),
            _ => Err("give one source: `tool`, `file`, `map`, or `records` of the result itself".to_owned()),
        }
    }
}
