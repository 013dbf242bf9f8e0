//! `toolshape count`

use std::{
    io::{self, BufRead, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use toolshape::Tokenizer;

use crate::input::{Decoded, with_reader};

/// Counts the tokens of files, or of standard input
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolshape count *.json\n  git diff | toolshape count --tokenizer claude-estimate")]
pub(crate) struct Args {
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// o200k, cl100k or claude-estimate
    #[arg(long, value_name = "NAME", default_value = "o200k")]
    tokenizer: Tokenizer,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout().lock();
    let count = |path: &Path| with_reader(path, |reader| count(reader, &args.tokenizer));
    if args.files.is_empty() {
        writeln!(out, "{}", count(Path::new("-"))?)?;
    }
    let mut total = 0;
    for path in &args.files {
        let tokens = count(path)?;
        writeln!(out, "{tokens:>9} {}", path.display())?;
        total += tokens;
    }
    if args.files.len() > 1 {
        writeln!(out, "{total:>9} total")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn count(reader: &mut dyn Read, tokenizer: &Tokenizer) -> io::Result<usize> {
    let mut reader = Decoded::new(reader);
    let mut counter = tokenizer.counter();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(counter.finish());
        }
        counter.push(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
