//! The flags that configure the layers.

use std::path::PathBuf;

use toolshape::{Config, ToolConfig};

#[derive(clap::Args)]
#[group(id = "settings")]
pub(crate) struct Args {
    /// A TOML file of budgets, rules and names
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// The token budget, for tools without one of their own [default: 10000]
    #[arg(long, value_name = "N", value_parser = budget)]
    pub(crate) max_tokens: Option<usize>,
}

pub(crate) fn budget(text: &str) -> Result<usize, String> {
    let tokens = text.parse().ok().filter(|tokens| *tokens >= ToolConfig::MIN_TOKENS);
    tokens.ok_or(format!("use a whole number of {} or more", ToolConfig::MIN_TOKENS))
}

impl Args {
    pub(crate) fn load(&self) -> anyhow::Result<Config> {
        let config = self.config.as_ref().map(Config::from_file).transpose()?.unwrap_or_default();
        Ok(config.defaults(self.max_tokens.into_iter().fold(ToolConfig::new(), ToolConfig::max_tokens)))
    }
}
