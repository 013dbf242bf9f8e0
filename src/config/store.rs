//! Where results are kept.

use std::{fmt, time::Duration};

use serde::Deserialize;

use super::load::seconds;
use crate::limits;

/// The `[store]` table.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StoreConfig {
    /// The memory for results: 256 MiB. With Redis, it holds the local copies.
    pub max_bytes: usize,
    /// How long a result is kept after its last use: 30 minutes.
    #[serde(rename = "idle_seconds", deserialize_with = "seconds")]
    pub idle: Duration,
    /// How long a result is kept at most: two hours.
    #[serde(rename = "lifetime_seconds", deserialize_with = "seconds")]
    pub lifetime: Duration,
    #[serde(deserialize_with = "redis_url")]
    pub(crate) redis: Option<String>,
}

impl Default for StoreConfig {
    fn default() -> Self {
        Self { max_bytes: limits::STORE_BYTES, idle: limits::STORE_IDLE, lifetime: limits::STORE_LIFETIME, redis: None }
    }
}

impl fmt::Debug for StoreConfig {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The Redis URL may hold a password.
        formatter
            .debug_struct("StoreConfig")
            .field("max_bytes", &self.max_bytes)
            .field("idle", &self.idle)
            .field("lifetime", &self.lifetime)
            .finish_non_exhaustive()
    }
}

fn redis_url<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(deserializer)?;
    crate::store::check_redis_url(&url).map_err(serde::de::Error::custom)?;
    Ok(Some(url))
}
