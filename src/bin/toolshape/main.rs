//! The `toolshape` command.

mod audit;
mod clients;
mod count;
mod eval;
mod input;
mod install;
#[path = "../../lazy_regex.rs"]
mod lazy_regex;
mod proxy;
mod replay;
mod report;
mod server;
mod settings;
mod shape;
mod show;
mod signals;
mod tune;
mod upstream;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

/// glibc keeps what one thread frees for the thread that allocated it, so each core could come to hold a whole store.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  toolshape install
  toolshape proxy -- npx -y @modelcontextprotocol/server-filesystem .
  toolshape shape response.json --max-tokens 2000
  toolshape proxy --record calls.jsonl -- ./my-server
  toolshape report calls.jsonl --html report.html
  toolshape tune calls.jsonl > toolshape.toml
  toolshape eval tasks.toml --model MODEL -- ./my-server

Exit status: 0 done, 1 a check failed, 2 an error. TOOLSHAPE_LOG=info logs each call to standard error.";

/// Fits the results of LLM tools to a token budget, with nothing lost, and measures what they cost.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(install::UninstallArgs),
    Proxy(proxy::Args),
    Shape(shape::Args),
    Count(count::Args),
    Report(report::Args),
    Tune(tune::Args),
    Audit(audit::Args),
    Eval(Box<eval::Args>),
    /// Prints a completion script for a shell
    #[command(
        after_help = "Example:\n  toolshape completions bash > ~/.local/share/bash-completion/completions/toolshape"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::WARN.into()).with_env_var("TOOLSHAPE_LOG");
    tracing_subscriber::fmt().with_env_filter(filter.from_env_lossy()).with_writer(io::stderr).init();
    run(command).unwrap_or_else(|error| {
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
        // Whoever closed the pipe has read all that they wanted.
        if causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        _ = writeln!(io::stderr(), "toolshape: {error:#}");
        ExitCode::from(2)
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Install(args) => install::run(args),
        Command::Uninstall(args) => install::uninstall(args),
        Command::Proxy(args) => proxy::run(args),
        Command::Shape(args) => shape::run(args),
        Command::Count(args) => count::run(args),
        Command::Report(args) => report::run(args),
        Command::Tune(args) => tune::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Eval(args) => eval::run(*args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "toolshape", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
