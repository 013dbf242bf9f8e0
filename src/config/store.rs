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
    /// The memory for results: 256 MiB. The disk store and Redis hold as much again.
    pub max_bytes: usize,
    /// How long a result is kept after its last use: 30 minutes.
    #[serde(rename = "idle_seconds", deserialize_with = "seconds")]
    pub idle: Duration,
    /// How long a result is kept at most: two hours.
    #[serde(rename = "lifetime_seconds", deserialize_with = "seconds")]
    pub lifetime: Duration,
    /// Whether the stdio proxy also keeps results on disk, so that they outlive its process: true.
    pub disk: bool,
    #[serde(deserialize_with = "redis_url")]
    pub(crate) redis: Option<String>,
}

impl Default for StoreConfig {
    fn default() -> Self {
        Self {
            max_bytes: limits::STORE_BYTES,
            idle: limits::STORE_IDLE,
            lifetime: limits::STORE_LIFETIME,
            disk: true,
            redis: None,
        }
    }
}

impl StoreConfig {
    /// Whether results belong on disk: [`disk`](Self::disk) is on, and no Redis is named.
    pub fn uses_disk(&self) -> bool {
        self.disk && self.redis.is_none()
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
            .field("disk", &self.disk)
            .finish_non_exhaustive()
    }
}

fn redis_url<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(deserializer)?;
    redis_client(&url).map_err(serde::de::Error::custom)?;
    Ok(Some(url))
}

/// The error never quotes the URL, which may hold a password.
#[cfg(feature = "redis")]
pub(crate) fn redis_client(url: &str) -> Result<redis::Client, &'static str> {
    if url.ends_with("#insecure") {
        return Err(
            "the Redis URL must not turn off certificate checks; name your authority's certificate in SSL_CERT_FILE",
        );
    }
    redis::Client::open(url).map_err(|_| {
        "the Redis URL must look like redis://[user:password@]host[:port][/database], with rediss:// for TLS and \
         punctuation in the password percent-encoded"
    })
}

#[cfg(not(feature = "redis"))]
fn redis_client(_url: &str) -> Result<(), &'static str> {
    Err("this build has no Redis; turn on toolshape's `redis` feature")
}
