//! The flags that say how each proxy is to be started.

use std::{
    env, fs,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, ensure};
use etcetera::BaseStrategy;
use toolshape::Config;

use super::wrap::ProxyCommand;
use crate::{clients::is_toolshape, settings};

#[derive(clap::Args)]
#[group(id = "options")]
pub(super) struct Args {
    /// Give each proxy this configuration, and its server's name for [servers.NAME]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Record calls to this file, or with a folder, to NAME.jsonl in it for each server
    #[arg(long, value_name = "PATH")]
    record: Option<PathBuf>,

    /// What the client is to run, such as `toolshape` in a file that a team shares [default: this program's path]
    #[arg(long, value_name = "PROGRAM")]
    command: Option<String>,
}

/// Every path is absolute, since a client may start its servers in any folder and with a short `PATH`.
pub(super) struct Options {
    config: Option<String>,
    record: Option<Record>,
    program: String,
    /// This program, if `program` is to be a copy of it.
    original: Option<PathBuf>,
}

enum Record {
    File(String),
    Folder(String),
}

fn absolute(path: &Path) -> anyhow::Result<String> {
    let text = path::absolute(path)?.into_os_string().into_string().ok();
    text.with_context(|| format!("the path {} is not UTF-8, as a client's file must be", path.display()))
}

impl Args {
    pub(super) fn resolve(self) -> anyhow::Result<Options> {
        // A mistake in it would stop every server from starting.
        if let Some(config) = &self.config {
            Config::from_file_for_server(config, "")?;
        }
        let config = self.config.as_deref().map(absolute).transpose()?;
        let record = match &self.record {
            Some(path) if path.is_dir() || path.to_string_lossy().ends_with(path::is_separator) => {
                Some(Record::Folder(absolute(path)?))
            }
            Some(path) => Some(Record::File(absolute(path)?)),
            None => None,
        };
        let this = env::current_exe()?;
        // `uvx` runs us from its cache, which `uv cache prune` empties.
        let is_temporary = this.iter().any(|folder| folder.as_encoded_bytes().starts_with(b"archive-v"));
        let (program, original) = match self.command {
            Some(program) => (program, None),
            None if is_temporary => {
                let folder = etcetera::choose_base_strategy()?.data_dir().join("toolshape");
                (absolute(&folder.join(this.file_name().unwrap_or_default()))?, Some(this))
            }
            None => (absolute(&this)?, None),
        };
        ensure!(is_toolshape(&program), "the program's name must start with `toolshape`, for `uninstall` to know it");
        Ok(Options { config, record, program, original })
    }
}

impl Options {
    pub(super) fn proxy_for(&self, server: &str) -> ProxyCommand<'_> {
        let mut flags = Vec::new();
        if let Some(config) = &self.config {
            flags.extend([("--config", config.clone()), ("--server", server.to_owned())]);
        }
        match &self.record {
            Some(Record::File(file)) => flags.push(("--record", file.clone())),
            Some(Record::Folder(folder)) => {
                let name = server.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
                flags.push(("--record", Path::new(folder).join(name + ".jsonl").display().to_string()));
            }
            None => {}
        }
        ProxyCommand { program: &self.program, flags }
    }

    /// Makes sure of what the proxies need in order to start.
    pub(super) fn prepare(&self) -> anyhow::Result<()> {
        match &self.record {
            Some(Record::Folder(path)) => fs::create_dir_all(path).with_context(|| format!("cannot create {path}"))?,
            Some(Record::File(path)) => drop(settings::recorder(path.as_ref())?),
            None => {}
        }
        let Some(original) = &self.original else { return Ok(()) };
        copy(original, Path::new(&self.program)).with_context(|| format!("cannot copy toolshape to {}", self.program))
    }
}

/// An earlier copy may be running, so it is replaced and not written over.
fn copy(from: &Path, to: &Path) -> anyhow::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &draft)?;
    Ok(draft.persist(to)?)
}
