//! `toolshape tune`

mod search;
mod write;

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::ensure;

use self::search::Goal;
use crate::{replay::Source, settings};

const EXAMPLES: &str = "\
Examples:
  toolshape tune calls.jsonl > toolshape.toml
  toolshape tune calls.jsonl --share 80 --ceiling 4000
  toolshape tune responses/ --config toolshape.toml > tuned.toml";

/// Prints a configuration with the smallest budgets at which most calls take one page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A file from `proxy --record`, or a folder of saved responses
    recording: PathBuf,

    #[command(flatten)]
    settings: settings::Args,

    /// The share of each tool's calls that should take one page: 95, 95% or 0.95
    #[arg(long, value_name = "PERCENT", default_value = "95", value_parser = percent)]
    share: f64,

    /// The largest budget to give a tool [default: its present one, or the default if that is more]
    #[arg(long, value_name = "N", value_parser = settings::budget)]
    ceiling: Option<usize>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok().filter(|number| 0.0 < *number && *number <= 100.0);
    let is_fraction = |number| number <= 1.0 && !text.ends_with('%');
    let percent = number.map(|number: f64| if is_fraction(number) { (number * 1e8).round() / 1e6 } else { number });
    percent.ok_or("use a percentage over 0 and up to 100, such as 95")
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (config, source) = (args.settings.load()?, Source::open(&args.recording)?);
    ensure!(source.can_be_read_again(), "tune reads the recording several times, so save it to a file first");
    let given = args.settings.config.as_ref().map(fs::read_to_string).transpose()?.unwrap_or_default();
    let goal = Goal { percent: args.share, ceiling: args.ceiling };
    let tuning = search::tune(&source, &config, goal)?;
    let toml = write::configuration(&given, args.settings.max_tokens, &config, goal, &tuning)?;
    io::stdout().write_all(toml.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
