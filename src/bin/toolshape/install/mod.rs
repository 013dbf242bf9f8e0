//! `toolshape install` and `toolshape uninstall`

mod change;
mod edit;
mod options;
mod probe;
mod unwrap;
mod wrap;

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};

use self::change::{Change, Editor, Stage};
use crate::{clients::places, show::counted};

const EXAMPLES: &str = "\
Examples:
  toolshape install
  toolshape install .mcp.json --dry-run
  toolshape install ~/.codex/config.toml --record ~/recordings/ --config toolshape.toml";

/// Puts the proxy in front of every server in a client's configuration
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    #[command(flatten)]
    options: options::Args,
}

/// Takes the proxy out of a client's configuration again
#[derive(clap::Args)]
pub(crate) struct UninstallArgs {
    #[command(flatten)]
    files: Files,
}

#[derive(clap::Args)]
struct Files {
    /// A file of Claude Code, Claude Desktop, Cursor, VS Code, Codex, Gemini CLI or opencode [default: find them, and ask]
    file: Option<PathBuf>,

    /// Show the changes, make none, and contact no server
    #[arg(long)]
    dry_run: bool,

    /// Change every file that is found, without asking
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let options = args.options.resolve()?;
    args.files.edit(&|entry| wrap::edits(entry, &options.proxy_for(entry.name)), &|| options.prepare())
}

pub(crate) fn uninstall(args: UninstallArgs) -> anyhow::Result<ExitCode> {
    args.files.edit(&unwrap::edits, &|| Ok(()))
}

/// What must be done before a file is written.
type Preparation<'a> = &'a dyn Fn() -> anyhow::Result<()>;

impl Files {
    fn stage(&self) -> Stage {
        if !self.dry_run && (self.file.is_some() || self.yes) { Stage::Agreed } else { Stage::Preview }
    }

    fn edit(&self, editor: Editor<'_>, prepare: Preparation<'_>) -> anyhow::Result<ExitCode> {
        let Some(path) = &self.file else { return self.edit_found(editor, prepare) };
        let untouched = || format!("{} is left untouched", path.display());
        let change = Change::of(path, editor, self.stage()).with_context(untouched)?;
        ensure!(change.servers > 0, "{} lists no server under mcpServers, servers, mcp_servers or mcp", path.display());
        say(path.display());
        self.offer(change, path, editor, prepare).with_context(untouched)?;
        Ok(ExitCode::SUCCESS)
    }

    /// One file that fails does not keep the others from being changed.
    fn edit_found(&self, editor: Editor<'_>, prepare: Preparation<'_>) -> anyhow::Result<ExitCode> {
        let mut has_servers = false;
        let mut failures = 0;
        for (client, path) in places::find()? {
            let outcome = Change::of(&path, editor, self.stage()).and_then(|change| {
                if change.servers > 0 {
                    has_servers = true;
                    say(format_args!("{} ({client})", path.display()));
                    self.offer(change, &path, editor, prepare)?;
                    say("");
                }
                Ok(())
            });
            if let Err(error) = outcome {
                failures += 1;
                _ = writeln!(io::stderr(), "toolshape: {} is left untouched: {error:#}", path.display());
            }
        }
        ensure!(failures == 0, "{} could not be changed", counted(failures, "file"));
        ensure!(has_servers, "found no client's file with a server, for this user or in this folder; name the file");
        Ok(ExitCode::SUCCESS)
    }

    /// Shows the change, and makes it if that is wanted.
    fn offer(&self, change: Change, path: &Path, editor: Editor<'_>, prepare: Preparation<'_>) -> anyhow::Result<()> {
        let servers = counted(change.changed_servers, "server");
        say(change.diff.trim_end());
        if change.changed_servers == 0 || matches!(self.stage(), Stage::Agreed) {
            make(&change, path, prepare)?;
        } else if self.dry_run {
            say(format_args!("Would change {servers}."));
        } else if agrees(&format!("Change {servers} in this file?"))? {
            let agreed = change.agreed(editor)?;
            if agreed.changed_servers != change.changed_servers {
                say(agreed.diff.trim_end());
            }
            make(&agreed, path, prepare)?;
        } else {
            say("Not changed. To change it without the question, name the file or pass --yes.");
        }
        Ok(())
    }
}

fn make(change: &Change, path: &Path, prepare: Preparation<'_>) -> anyhow::Result<()> {
    if change.changed_servers == 0 {
        say("Nothing to change.");
        return Ok(());
    }
    prepare()?;
    change.write(path)?;
    let servers = counted(change.changed_servers, "server");
    say(format_args!("Changed {servers}. Restart the client for it to take effect."));
    Ok(())
}

/// The files are changed whether or not anyone reads about it.
fn say(line: impl Display) {
    _ = writeln!(io::stdout(), "{line}");
}

/// The end of the input is a no.
fn agrees(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
