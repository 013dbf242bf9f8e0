//! The server that a subcommand talks to: a process that we start, or one at a URL.

mod client;
mod process;
mod remote;

use std::{ffi::OsString, path::PathBuf};

use anyhow::Context;
use http::HeaderMap;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    task::JoinHandle,
    time::timeout,
};

pub(crate) use self::{
    client::{Client, Listing, Session},
    process::{GRACE, ServerProcess},
    remote::{header, with_variables},
};

#[derive(clap::Args)]
#[group(id = "target")]
pub(crate) struct Args {
    /// The command that starts a stdio server, and its arguments
    #[arg(value_name = "SERVER", last = true, conflicts_with = "upstream")]
    server: Vec<OsString>,

    /// The MCP endpoint of a remote server, http or https
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,

    /// A header for the remote server, such as 'Authorization: Bearer ${TOKEN}'; ${NAME} comes from the environment
    #[arg(long, value_name = "NAME: VALUE", requires = "upstream", conflicts_with = "server")]
    header: Vec<String>,

    /// A header for the remote server whose whole value is in an environment variable
    #[arg(long, value_name = "NAME=VARIABLE", requires = "upstream", conflicts_with = "server")]
    header_env: Vec<String>,
}

impl Args {
    /// `None` if neither a command nor a URL was given.
    pub(crate) fn target(&self) -> anyhow::Result<Option<Target>> {
        let Some(url) = &self.upstream else {
            let command = || Target::Command { words: self.server.clone(), env: Vec::new(), folder: None };
            return Ok((!self.server.is_empty()).then(command));
        };
        let headers = remote::headers(&self.header, &self.header_env)?;
        Ok(Some(Target::Remote { url: with_variables(url).context("--upstream")?, headers }))
    }
}

/// It has no `Debug`, since most of it may be secret.
pub(crate) enum Target {
    Command { words: Vec<OsString>, env: Vec<(String, String)>, folder: Option<PathBuf> },
    Remote { url: String, headers: HeaderMap },
}

pub(crate) type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub(crate) type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// What keeps a server's pipes working.
pub(crate) enum Connection {
    Process(ServerProcess),
    Remote(JoinHandle<()>),
}

impl Target {
    /// Starts the server, or our client of it. Either way, the pipes carry one message a line.
    pub(crate) fn connect(&self) -> anyhow::Result<(Connection, (Reader, Writer))> {
        match self {
            Self::Command { words, env, folder } => {
                let server = ServerProcess::start(words, env, folder.as_deref());
                let mut server = server.with_context(|| format!("cannot start `{}`", words[0].display()))?;
                let output = server.child.stdout.take().context("the server has no output")?;
                let input = server.child.stdin.take().context("the server has no input")?;
                Ok((Connection::Process(server), (Box::new(output), Box::new(input))))
            }
            Self::Remote { url, headers } => {
                let (task, pipes) = remote::connect(url, headers.clone())?;
                Ok((Connection::Remote(task), pipes))
            }
        }
    }
}

impl Connection {
    /// Leaves no process behind. A remote server's session is ended too, if the pipes were dropped first.
    pub(crate) async fn stop(&mut self) {
        match self {
            Self::Process(server) => server.stop().await,
            Self::Remote(task) if task.is_finished() => {}
            Self::Remote(task) => {
                _ = timeout(2 * GRACE, &mut *task).await;
                task.abort();
            }
        }
    }
}
