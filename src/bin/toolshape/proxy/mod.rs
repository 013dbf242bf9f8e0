//! `toolshape proxy`

mod connection;
mod cores;
mod disk;
mod gate;
mod listen;
mod pipes;
mod sign_in;
mod stdio;

use std::{path::PathBuf, process::ExitCode};

use anyhow::bail;
use tokio::runtime::Builder;
use toolshape::{ShapeLayer, mcp::stdio::Relay};

use crate::{
    server::{self, Target},
    settings,
};

const EXAMPLES: &str = "\
Examples:
  toolshape proxy -- npx -y @modelcontextprotocol/server-filesystem .
  toolshape proxy --config toolshape.toml -- uvx mcp-server-git
  toolshape proxy --upstream https://mcp.example.com/mcp --header 'Authorization: Bearer ${TOKEN}'
  toolshape proxy --listen 8080 --upstream https://mcp.example.com/mcp";

const USAGE: &str = "\
toolshape proxy [OPTIONS] -- <SERVER>...
       toolshape proxy [OPTIONS] --upstream <URL>
       toolshape proxy [OPTIONS] --listen <ADDR> --upstream <URL>";

/// Stands in front of an MCP server, and fits its results to a budget
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
#[command(mut_arg("server", |server| server.last(false).trailing_var_arg(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    settings: settings::Args,

    /// Add the tools' definitions, arguments and whole results to this file, for `report` and `tune`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    #[command(flatten)]
    target: server::Args,

    /// How a client's file named the URL and its type before `install`, for `uninstall` alone to read
    #[arg(long, hide = true)]
    restore_as: Option<String>,

    #[command(flatten)]
    http: Option<listen::Args>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.settings.load()?;
    let Some(target) = args.target.target()? else {
        bail!("name a server: its command after `--`, or its URL with --upstream");
    };
    // Evicted results go back to the system at once, which keeps a busy proxy near the bound of its store.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // A stdio client needs one thread, and handing a message to another would take longer than shaping it.
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        // Dropping it writes out what is still queued.
        let recorder = args.record.as_deref().map(settings::recorder).transpose()?;
        let mut layer = ShapeLayer::new(config);
        if let Some(recorder) = &recorder {
            layer = layer.usage(|usage| usage.record(recorder));
        }
        if let (Some(http), Target::Remote { url, .. }) = (args.http, &target) {
            return listen::serve(layer, url, http).await.map(|()| ExitCode::SUCCESS);
        }
        let Some(disk) = disk::store(&layer.config()) else { return stdio::relay(Relay::new(layer), &target).await };
        let relay = Relay::new(layer.store(disk.clone())).caller(disk::caller(&target, &args.settings)?);
        let outcome = stdio::relay(relay, &target).await;
        disk.flush().await;
        outcome
    });
    // A thread that is reading a terminal cannot be stopped.
    runtime.shutdown_background();
    outcome
}
