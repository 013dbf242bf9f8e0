//! Reads a configuration from TOML.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs,
    ops::Range,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
    time::Duration,
};

use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::Value;
use toml::Spanned;

use super::{Client, Config, NameSource, Names, Phrase, Records, StoreConfig, ToolConfig, ToolPattern, name_table};
use crate::{JsonPath, Tokenizer, nearest::nearest};

/// What is wrong with a configuration, where, and how to mend it.
#[derive(Debug, thiserror::Error)]
#[error("{place}{message}")]
pub struct ConfigError {
    place: String,
    message: String,
}

impl ConfigError {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { place: String::new(), message: message.to_string() }
    }

    /// Turns serde's "unknown field `x`, expected one of …" into a suggestion.
    pub(super) fn explained(message: &str) -> Self {
        let message =
            message.replacen("unknown field", "unknown key", 1).replacen("unknown variant", "unknown value", 1);
        let suggestion = message.split_once(", expected ").filter(|_| message.starts_with("unknown ")).and_then(
            |(problem, choices)| {
                let choice = nearest(problem.split('`').nth(1)?, choices.split('`').skip(1).step_by(2))?;
                Some(format!("{problem}; did you mean `{choice}`?"))
            },
        );
        Self::new(suggestion.unwrap_or(message).replace("expected usize", "expected a whole number"))
    }
}

/// An error and the bytes of the file that caused it.
type Located = (Option<Range<usize>>, ConfigError);

fn within<T, E: Display>(span: Range<usize>, result: Result<T, E>) -> Result<T, Located> {
    result.map_err(|error| (Some(span), ConfigError::new(error)))
}

impl Config {
    /// Reads TOML. Files that it names are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        read(text, Path::new(""), "line ")
    }

    /// Reads a TOML file. Files that it names are relative to its own folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let text =
            fs::read_to_string(path).map_err(|error| ConfigError::new(format!("{}: {error}", path.display())))?;
        read(&text, path.parent().unwrap_or(path), &format!("{}:", path.display()))
    }
}

fn read(text: &str, folder: &Path, before_line: &str) -> Result<Config, ConfigError> {
    let file = toml::from_str::<File>(text).map_err(|error| (error.span(), ConfigError::explained(error.message())));
    file.and_then(|file| file.into_config(folder)).map_err(|(span, error)| {
        let line = text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
        ConfigError { place: format!("{before_line}{line}: "), ..error }
    })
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
}

impl File {
    fn into_config(self, folder: &Path) -> Result<Config, Located> {
        let (read_tool, prefix) = (self.read_tool.map(tool_name).transpose()?, self.prefix.map(tool_name).transpose()?);
        let mut config = Config::default().defaults(self.defaults).store(self.store).edit(|settings| {
            (settings.client, settings.tokenizer) = (self.client, self.tokenizer);
            (settings.read_tool, settings.prefix) = (read_tool, prefix.unwrap_or_default());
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
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let is_valid = (1..=64).contains(&name.get_ref().len()) && name.get_ref().bytes().all(allowed);
    let problem = "a tool's name takes 1 to 64 letters, digits, `_`, `-` or `.`";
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
        (names.at, names.keys_at) = (self.at, self.keys_at);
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
        let (id, name) = (self.id.as_deref(), self.name.as_deref());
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

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        const YEAR: f64 = 365.0 * 24.0 * 60.0 * 60.0;
        let is_valid = seconds > 0.0 && seconds <= YEAR;
        is_valid.then(|| Self(Duration::from_secs_f64(seconds))).ok_or(format!("use over 0 and up to {YEAR} seconds"))
    }
}

pub(super) fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Seconds::deserialize(deserializer).map(|seconds| seconds.0)
}

pub(super) fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    Regex::new(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

pub(super) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(D::Error::custom)
}
