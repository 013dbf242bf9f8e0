//! The settings of one tool.

use std::{collections::BTreeMap, fmt, str::FromStr};

use regex::Regex;
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use serde_json::Value;

use super::{ConfigError, load::pattern, redaction::RedactRules};
use crate::{JsonPath, limits};

/// Which view of a result the model gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Concise if the tool has rules. Else detailed, except that a large result opens with an overview.
    #[default]
    Auto,
    /// What an agent usually needs. The cursor reaches the rest.
    Concise,
    /// Every value, exactly.
    Detailed,
}

impl Format {
    /// The argument with which the model asks for one.
    pub(crate) const ARGUMENT: &str = "response_format";

    /// The format that a value of the argument asks for, if it is valid. Null and `""` leave the choice to us.
    pub(crate) fn from_argument(value: &Value) -> Option<Self> {
        if value.is_null() || value == "" { Some(Self::Auto) } else { value.as_str()?.parse().ok() }
    }
}

/// The syntax in which JSON is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rendering {
    /// Minified JSON.
    #[default]
    Json,
    /// Markdown lists and tables.
    Markdown,
    /// XML elements.
    Xml,
    /// Token-Oriented Object Notation.
    #[cfg(feature = "toon")]
    Toon,
}

/// Gives the enum the names that it has in TOML, in any letter case.
macro_rules! named_as_in_toml {
    ($($name:ty),*) => {$(
        impl FromStr for $name {
            type Err = ConfigError;

            fn from_str(name: &str) -> Result<Self, ConfigError> {
                Self::deserialize(name.trim().to_lowercase().into_deserializer())
                    .map_err(|error: serde::de::value::Error| ConfigError::explained(&error.to_string()))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}
named_as_in_toml!(Format, Rendering);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TreatAs {
    Auto,
    Text,
}

/// A limit that leaves room for a notice and some data.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "usize")]
pub(crate) struct AtLeast<const LEAST: usize>(usize);

impl<const LEAST: usize> TryFrom<usize> for AtLeast<LEAST> {
    type Error = String;

    fn try_from(limit: usize) -> Result<Self, String> {
        if limit < LEAST {
            Err(format!("a limit of {limit} is too small; use {LEAST} or more"))
        } else {
            Ok(Self(limit))
        }
    }
}

impl<const LEAST: usize> From<AtLeast<LEAST>> for usize {
    fn from(limit: AtLeast<LEAST>) -> Self {
        limit.0
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConciseRules {
    pub(crate) keep: Option<Vec<JsonPath>>,
    pub(crate) hide: Option<Vec<JsonPath>>,
}

/// Advice for the errors whose text matches a pattern.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ErrorPattern {
    #[serde(deserialize_with = "pattern")]
    pub(crate) pattern: Regex,
    pub(crate) hint: String,
}

/// The settings of one tool, of the tools that match a glob, or the defaults. Whatever is not set is inherited.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct ToolConfig {
    pub(crate) max_tokens: Option<AtLeast<{ limits::SMALLEST_TOKENS }>>,
    pub(crate) max_bytes: Option<AtLeast<{ limits::SMALLEST_BYTES }>>,
    #[serde(deserialize_with = "super::load::parsed")]
    pub(crate) format: Option<Format>,
    #[serde(deserialize_with = "super::load::parsed")]
    pub(crate) rendering: Option<Rendering>,
    pub(crate) concise: ConciseRules,
    pub(crate) offer_format: Option<bool>,
    pub(crate) redact: RedactRules,
    pub(crate) treat_as: Option<TreatAs>,
    pub(crate) short_ids: Option<bool>,
    pub(crate) hint: Option<String>,
    pub(crate) error_hints: Option<Vec<ErrorPattern>>,
    pub(crate) shape: Option<bool>,
    pub(crate) store: Option<bool>,
    pub(crate) description: Option<String>,
    pub(crate) annotations: Option<BTreeMap<String, Value>>,
    pub(crate) hidden: Option<bool>,
}

impl ToolConfig {
    /// The smallest token budget.
    pub const MIN_TOKENS: usize = limits::SMALLEST_TOKENS;

    /// Sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The token budget of a page, notice included. The default is 10,000.
    ///
    /// # Panics
    ///
    /// If it is under 200.
    #[track_caller]
    pub fn max_tokens(self, tokens: usize) -> Self {
        Self { max_tokens: Some(tokens.try_into().expect("a valid token budget")), ..self }
    }

    /// The byte cap of a page, notice included. The default is 38,000.
    ///
    /// # Panics
    ///
    /// If it is under 800.
    #[track_caller]
    pub fn max_bytes(self, bytes: usize) -> Self {
        Self { max_bytes: Some(bytes.try_into().expect("a valid byte cap")), ..self }
    }

    /// The view for calls that ask for none.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The syntax in which JSON is shown.
    pub fn rendering(self, rendering: Rendering) -> Self {
        Self { rendering: Some(rendering), ..self }
    }

    /// Adds a path to those that the concise view keeps, instead of following the built-in rules.
    pub fn keep(mut self, path: JsonPath) -> Self {
        self.concise.keep.get_or_insert_default().push(path);
        self
    }

    /// Adds a path to those that the concise view hides, instead of following the built-in rules.
    pub fn hide(mut self, path: JsonPath) -> Self {
        self.concise.hide.get_or_insert_default().push(path);
        self
    }

    /// Whether the tool's definition lists `response_format`. By default, only tools that may return much do.
    ///
    /// The argument is accepted either way.
    pub fn offer_format(self, on: bool) -> Self {
        Self { offer_format: Some(on), ..self }
    }

    /// Redacts what matches the regular expression `pattern`, or only its group `secret` if it has one.
    pub fn redact_pattern(mut self, pattern: &str) -> Result<Self, ConfigError> {
        self.redact.patterns.push(Regex::new(pattern).map_err(ConfigError::new)?.into());
        Ok(self)
    }

    /// Redacts the values that `path` leads to.
    pub fn redact_path(mut self, path: JsonPath) -> Self {
        self.redact.paths.push(path);
        self
    }

    /// Pages results verbatim even when they are JSON, as suits a tool that reads files.
    pub fn treat_as_text(self, verbatim: bool) -> Self {
        Self { treat_as: Some(if verbatim { TreatAs::Text } else { TreatAs::Auto }), ..self }
    }

    /// Shows UUIDs as short aliases, which are expanded again in later arguments.
    pub fn short_ids(self, on: bool) -> Self {
        Self { short_ids: Some(on), ..self }
    }

    /// Advice for the notice of a result that was cut.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Adds advice for the errors whose text matches the regular expression `pattern`.
    pub fn error_hint(mut self, pattern: &str, hint: impl Into<String>) -> Result<Self, ConfigError> {
        let pattern = Regex::new(pattern).map_err(ConfigError::new)?;
        self.error_hints.get_or_insert_default().push(ErrorPattern { pattern, hint: hint.into() });
        Ok(self)
    }

    /// With `false`, leaves the tool's definition and results alone.
    pub fn shape(self, on: bool) -> Self {
        Self { shape: Some(on), ..self }
    }

    /// With `false`, never stores the tool's results, so a cut result has no cursor.
    pub fn store(self, on: bool) -> Self {
        Self { store: Some(on), ..self }
    }

    /// Replaces the tool's description.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Sets one of the tool's annotations, such as `readOnlyHint`.
    pub fn annotation(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.annotations.get_or_insert_default().insert(name.into(), value.into());
        self
    }

    /// Takes the tool off the list and refuses calls of it. It can still serve as a source of names.
    pub fn hidden(self, hidden: bool) -> Self {
        Self { hidden: Some(hidden), ..self }
    }

    /// These settings, with the unset ones taken from `other`.
    pub(super) fn or(self, other: &Self) -> Self {
        let other = other.clone();
        Self {
            max_tokens: self.max_tokens.or(other.max_tokens),
            max_bytes: self.max_bytes.or(other.max_bytes),
            format: self.format.or(other.format),
            rendering: self.rendering.or(other.rendering),
            concise: ConciseRules {
                keep: self.concise.keep.or(other.concise.keep),
                hide: self.concise.hide.or(other.concise.hide),
            },
            offer_format: self.offer_format.or(other.offer_format),
            redact: self.redact.and(&other.redact),
            treat_as: self.treat_as.or(other.treat_as),
            short_ids: self.short_ids.or(other.short_ids),
            hint: self.hint.or(other.hint),
            error_hints: self.error_hints.or(other.error_hints),
            shape: self.shape.or(other.shape),
            store: self.store.or(other.store),
            description: self.description.or(other.description),
            annotations: self.annotations.or(other.annotations),
            hidden: self.hidden.or(other.hidden),
        }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &JsonPath> {
        self.concise.keep.iter().chain(&self.concise.hide).flatten().chain(&self.redact.paths)
    }

    pub(crate) fn is_verbatim(&self) -> Option<bool> {
        self.treat_as.map(|treat_as| treat_as == TreatAs::Text)
    }
}
