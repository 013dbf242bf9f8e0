//! What the layers want done with a result.

use super::{Config, Format};

/// Travels outward with a result. Each layer adds its own configuration, and the outermost renders them all at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// The call's `response_format`.
    pub(crate) asked: Format,
    pub(crate) errors: Option<Config>,
    pub(crate) format: Option<Config>,
    pub(crate) enrich: Option<Config>,
    pub(crate) budget: Option<Config>,
}

impl Plan {
    /// The plan that a whole stack with this configuration makes.
    pub(crate) fn whole(config: &Config) -> Self {
        let each = || Some(config.clone());
        Self { asked: Format::Auto, errors: each(), format: each(), enrich: each(), budget: each() }
    }
}
