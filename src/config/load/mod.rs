//! Reads settings from text, and says what is wrong with them.

#[cfg(feature = "config-files")]
pub(super) mod decode;
#[cfg(feature = "config-files")]
mod toml;

use std::{fmt::Display, str::FromStr, time::Duration};

use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::nearest::nearest;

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
        Self::new(with_suggestion(&message).unwrap_or(message).replace("expected usize", "expected a whole number"))
    }
}

fn with_suggestion(message: &str) -> Option<String> {
    let (problem, choices) = message.split_once(", expected ").filter(|_| message.starts_with("unknown "))?;
    // Both the wrong word and the choices stand between backticks.
    let choice = nearest(problem.split('`').nth(1)?, choices.split('`').skip(1).step_by(2))?;
    Some(format!("{problem}; did you mean `{choice}`?"))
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
