//! The folder in which runs are saved as they finish.

use std::{
    collections::HashMap,
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::run::Run;

const VERSION: u64 = 1;
const PARENT: &str = "toolshape-runs";
/// JSON Lines. The other ending keeps an arm's recording from ever having its name.
const TRANSCRIPTS: &str = "transcripts.ndjson";

pub(super) struct Folder {
    pub(super) path: PathBuf,
    transcripts: File,
    /// The last run under each key.
    saved: HashMap<String, Run>,
}

#[derive(Serialize, Deserialize)]
struct Line<R> {
    toolshape_eval: u64,
    /// A digest of all that could change the run. The next three are for people.
    key: String,
    arm: String,
    task: String,
    repeat: u32,
    run: R,
}

#[derive(Deserialize)]
struct Version {
    toolshape_eval: u64,
}

impl Folder {
    /// Opens the given folder, or makes a new one.
    pub(super) fn open(given: Option<&Path>) -> anyhow::Result<Self> {
        let path = match given {
            Some(path) => private_folder().recursive(true).create(path).map(|()| path.to_owned()),
            None => next_folder(),
        };
        let path = path.with_context(|| format!("cannot make {}", given.unwrap_or(PARENT.as_ref()).display()))?;
        let file = path.join(TRANSCRIPTS);
        Self::read(path, &file).with_context(|| file.display().to_string())
    }

    fn read(path: PathBuf, file: &Path) -> anyhow::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let transcripts = options.create(true).read(true).append(true).open(file)?;
        let mut saved = HashMap::new();
        for line in BufReader::new(&transcripts).split(b'\n') {
            let line = line?;
            // A line that a kill has torn costs only its own run.
            let Ok(Version { toolshape_eval: version }) = serde_json::from_slice(&line) else { continue };
            ensure!(version == VERSION, "it has version {version}, and this toolshape reads {VERSION}; upgrade it");
            saved.extend(serde_json::from_slice::<Line<Run>>(&line).map(|line| (line.key, line.run)));
        }
        Ok(Self { path, transcripts, saved })
    }

    pub(super) fn recording(&self, arm: &str) -> PathBuf {
        self.path.join(format!("{arm}.jsonl"))
    }

    pub(super) fn take(&mut self, key: &str) -> Option<Run> {
        self.saved.remove(key)
    }

    pub(super) fn save(&mut self, key: &str, arm: &str, task: &str, repeat: u32, run: &Run) -> anyhow::Result<()> {
        let line = Line { toolshape_eval: VERSION, key: key.into(), arm: arm.into(), task: task.into(), repeat, run };
        // The first line end parts this line from one that was torn.
        let line = format!("\n{}\n", serde_json::to_string(&line)?);
        let written = self.transcripts.write_all(line.as_bytes());
        written.with_context(|| format!("cannot save a run in {}", self.path.display()))
    }
}

fn private_folder() -> DirBuilder {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// `toolshape-runs/1`, `toolshape-runs/2` and so on.
fn next_folder() -> io::Result<PathBuf> {
    let parent = Path::new(PARENT);
    if !parent.exists() {
        fs::create_dir_all(parent)?;
        // Runs hold whatever the tools returned.
        fs::write(parent.join(".gitignore"), "*\n")?;
    }
    let number_of = |entry: io::Result<fs::DirEntry>| entry.ok()?.file_name().to_str()?.parse::<u64>().ok();
    let mut number = fs::read_dir(parent)?.filter_map(number_of).max().unwrap_or_default();
    loop {
        number += 1;
        let path = parent.join(number.to_string());
        match private_folder().create(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made.map(|()| path),
        }
    }
}
