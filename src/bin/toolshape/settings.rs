//! The flags that configure the layers.

use std::path::{Path, PathBuf};

use anyhow::Context;
use toolshape::{Config, ToolConfig, measure::Recorder};

#[derive(clap::Args)]
#[group(id = "settings")]
pub(crate) struct Args {
    /// A TOML file of budgets, rules and names
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// The server's name, which picks the configuration's [servers.NAME] table
    #[arg(long = "server", value_name = "NAME", requires = "config", allow_hyphen_values = true)]
    pub(crate) server_name: Option<String>,

    /// The token budget, for tools without one of their own [default: 10000]
    #[arg(long, value_name = "N", value_parser = budget)]
    pub(crate) max_tokens: Option<usize>,
}

pub(crate) fn budget(text: &str) -> Result<usize, String> {
    let tokens = text.parse().ok().filter(|tokens| *tokens >= ToolConfig::MIN_TOKENS);
    tokens.ok_or(format!("use a whole number of {} or more", ToolConfig::MIN_TOKENS))
}

/// The configuration in `file`, with the table of `server` applied.
pub(crate) fn read(file: Option<&Path>, server: Option<&str>) -> anyhow::Result<Config> {
    Ok(match (file, server) {
        (Some(path), Some(server)) => Config::from_file_for_server(path, server)?,
        (Some(path), None) => Config::from_file(path)?,
        (None, _) => Config::default(),
    })
}

pub(crate) fn recorder(path: &Path) -> anyhow::Result<Recorder> {
    Recorder::append(path).with_context(|| format!("cannot record to {}", path.display()))
}

impl Args {
    pub(crate) fn load(&self) -> anyhow::Result<Config> {
        let config = read(self.config.as_deref(), self.server_name.as_deref())?;
        Ok(config.defaults(self.max_tokens.into_iter().fold(ToolConfig::new(), ToolConfig::max_tokens)))
    }
}
