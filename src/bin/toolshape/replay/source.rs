//! The calls to replay: a recording, or a folder of saved responses and recordings.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, BufRead, BufReader, Cursor, Read, Seek},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;
use toolshape::{
    Catalog, Client, Config, ToolResult,
    measure::{Record, RecordedCall, Recording},
};

use super::history::{Habits, History, Reading, Readings};
use crate::{input, show::counted};

/// Each tool takes memory and a row, so a source with more is refused.
const TOOLS: usize = 10_000;

/// A read comes after its call, so a source is gone through once when it is opened, and again for each replay.
pub(crate) struct Source {
    files: Vec<SourceFile>,
    readings: Readings,
    /// The last definition of each tool.
    pub(crate) catalog: Catalog,
    pub(crate) gaps: Gaps,
    /// The given settings, with the preset of the recording's client unless they name one.
    pub(crate) config: Config,
}

struct SourceFile {
    path: PathBuf,
    /// The tool whose response this is, unless it is a recording. Only files in a folder have one.
    tool: Option<String>,
    /// The size when it was opened. A recording that is still growing is read only so far.
    bytes: u64,
    /// What came through a pipe, in a file that has no name.
    copy: Option<File>,
}

/// What a file holds, piece by piece.
#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
enum Piece<'a> {
    Record(Record),
    Response { tool: &'a str, text: String },
}

pub(crate) struct Call {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    /// `None` if the call failed without one.
    pub(crate) result: Option<ToolResult>,
    pub(crate) elapsed: Option<Duration>,
    pub(super) is_for_program: bool,
    /// The definitions as they stood at the call.
    pub(super) catalog: Catalog,
    pub(super) reading: Reading,
    pub(super) has_overview_by_default: OnceCell<bool>,
}

/// What is missing from a source.
#[derive(Default)]
pub(crate) struct Gaps {
    pub(crate) dropped_calls: usize,
    pub(crate) unreadable_lines: usize,
    first_unreadable: Option<u64>,
    stray_reads: usize,
}

impl Gaps {
    pub(crate) fn sentence(&self) -> Option<String> {
        let lines = counted(self.unreadable_lines, "torn or damaged line");
        let some = |number, noun, rest| (number > 0).then(|| format!("{} {rest}", counted(number, noun)));
        let gaps = [
            self.first_unreadable.map(|first| format!("{lines} (the first is line {first})")),
            some(self.dropped_calls, "call", "that the disk did not take"),
            some(self.stray_reads, "read", "of a result that is not in the recording"),
        ];
        let gaps: Vec<_> = gaps.into_iter().flatten().collect();
        (!gaps.is_empty()).then(|| format!("Left out: {}.", gaps.join(", and ")))
    }
}

impl Source {
    pub(super) fn open(path: &Path, mut config: Config) -> anyhow::Result<Self> {
        let files = files_at(path)?;
        let catalog = Catalog::default();
        let mut history = History::default();
        let mut gaps = Gaps::default();
        let mut called = HashSet::new();
        let mut number = 0;
        each_piece(&files, "Reading", |piece| {
            match piece {
                Piece::Response { tool, .. } => _ = called.insert(tool.to_owned()),
                Piece::Record(Record::Call(call)) => {
                    // The first is taken for all, so that every figure is in the same tokens.
                    config = with_preset(&config, call.client);
                    history.add_call(number, &call);
                    called.insert(call.tool);
                }
                Piece::Record(Record::Read(read)) => history.add_read(&read, &config.active_tokenizer()),
                Piece::Record(Record::Tool(tool)) => catalog.insert(tool),
                Piece::Record(Record::Dropped(calls)) => {
                    gaps.dropped_calls = gaps.dropped_calls.saturating_add(calls as usize);
                }
                Piece::Record(Record::Unreadable(line)) => {
                    gaps.unreadable_lines += 1;
                    gaps.first_unreadable.get_or_insert(line);
                }
                Piece::Record(_) => {}
            }
            number += 1;
            ensure!(called.len() <= TOOLS, "there are more than {}", counted(TOOLS, "tool"));
            Ok(())
        })?;
        gaps.stray_reads = history.stray_reads;
        let is_empty = called.is_empty() && catalog.tools().is_empty();
        ensure!(!is_empty, "{} holds no calls. {}", path.display(), gaps.sentence().unwrap_or_default());
        Ok(Self { files, readings: history.finish(), catalog, gaps, config })
    }

    pub(crate) fn habits(&self, tool: &str) -> Habits {
        self.readings.habits.get(tool).copied().unwrap_or_default()
    }

    /// Gives `visit` one call at a time, and meanwhile shows `task` and its progress on a terminal.
    pub(crate) fn each_call(&self, task: &str, mut visit: impl FnMut(Call)) -> anyhow::Result<()> {
        let catalog = Catalog::default();
        let mut assumed = HashMap::<String, usize>::new();
        let mut number = 0;
        each_piece(&self.files, task, |piece| {
            let mut call = |tool: String, arguments, result, elapsed, is_for_program| {
                let reading = self.readings.of(number, &tool, assumed.entry(tool.clone()).or_default());
                let catalog = catalog.clone();
                Call {
                    tool,
                    arguments,
                    result,
                    elapsed,
                    is_for_program,
                    catalog,
                    reading,
                    has_overview_by_default: OnceCell::new(),
                }
            };
            match piece {
                Piece::Response { tool, text } => {
                    visit(call(tool.to_owned(), Value::Null, Some(ToolResult::text(text)), None, false));
                }
                Piece::Record(Record::Call(RecordedCall {
                    tool, arguments, result, elapsed, is_for_program, ..
                })) => {
                    visit(call(tool, arguments, result, Some(elapsed), is_for_program));
                }
                Piece::Record(Record::Tool(tool)) => catalog.insert(tool),
                Piece::Record(_) => {}
            }
            number += 1;
            Ok(())
        })
    }
}

fn with_preset(config: &Config, client: Option<Client>) -> Config {
    client.filter(|_| config.active_client().is_none()).into_iter().fold(config.clone(), Config::client)
}

fn each_piece(
    files: &[SourceFile],
    task: &str,
    mut visit: impl FnMut(Piece) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let progress = ProgressBar::new(files.iter().map(|file| file.bytes).sum()).with_style(style);
    let progress = progress.with_message(task.to_owned()).with_finish(ProgressFinish::AndClear);
    let mut read = |file: &SourceFile| {
        let mut handle = file.copy.as_ref().map_or_else(|| File::open(&file.path), File::try_clone)?;
        handle.rewind()?;
        let (is_recording, reader) = sniff(progress.wrap_read(handle.take(file.bytes)))?;
        if let Some(tool) = file.tool.as_deref().filter(|_| !is_recording) {
            return visit(Piece::Response { tool, text: input::read_text(reader)? });
        }
        let advice = if is_recording { "" } else { " (for saved responses, name their folder)" };
        Recording::new(reader).try_for_each(|record| visit(Piece::Record(record.map_err(|e| anyhow!("{e}{advice}"))?)))
    };
    files.iter().try_for_each(|file| read(file).with_context(|| file.path.display().to_string()))
}

/// Whether the input is a recording, and all of it.
pub(crate) fn sniff(mut reader: impl Read) -> io::Result<(bool, impl BufRead)> {
    const START_BYTES: usize = 4096;
    const BUFFER_BYTES: usize = 256 << 10;
    let mut start = Vec::new();
    reader.by_ref().take(START_BYTES as u64).read_to_end(&mut start)?;
    // Only another program saves a file with a byte order mark. Ours may have a torn line, which would not decode.
    if encoding_rs::Encoding::for_bom(&start).is_some() {
        start = input::read_text(start.chain(&mut reader))?.into_bytes();
    }
    let is_recording = Recording::new(start.take(START_BYTES as u64)).next().is_some_and(|first| first.is_ok());
    Ok((is_recording, BufReader::with_capacity(BUFFER_BYTES, Cursor::new(start).chain(reader))))
}

fn files_at(path: &Path) -> anyhow::Result<Vec<SourceFile>> {
    let is_standard_input = path == Path::new("-");
    if path.is_dir() && !is_standard_input {
        return saved_responses(path).with_context(|| path.display().to_string());
    }
    if path.is_file() && !is_standard_input {
        return Ok(vec![SourceFile { path: path.to_owned(), tool: None, bytes: path.metadata()?.len(), copy: None }]);
    }
    let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
    let bytes = input::with_reader(path, |reader| io::copy(reader, &mut copy))?;
    let path = if is_standard_input { Path::new("standard input") } else { path };
    Ok(vec![SourceFile { path: path.to_owned(), tool: None, bytes, copy: Some(copy) }])
}

/// `search.json` is one response of the tool `search`, and so is each file in `search/`. Hidden files are not.
fn saved_responses(folder: &Path) -> io::Result<Vec<SourceFile>> {
    let visible = |folder: &Path| -> io::Result<Vec<PathBuf>> {
        let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
        paths.sort();
        Ok(paths)
    };
    let mut files = Vec::new();
    for path in visible(folder)? {
        let tool = if path.is_dir() { path.file_name() } else { path.file_stem() };
        let tool = tool.unwrap_or_default().to_string_lossy().into_owned();
        for path in if path.is_dir() { visible(&path)? } else { vec![path] } {
            if path.is_dir() {
                let problem = format!("{} lies too deep; keep responses as TOOL.EXT or TOOL/FILE", path.display());
                return Err(io::Error::other(problem));
            }
            // Reading it will say what is wrong with a file that has no size.
            let bytes = fs::metadata(&path).map_or(0, |metadata| metadata.len());
            files.push(SourceFile { path, tool: Some(tool.clone()), bytes, copy: None });
        }
    }
    Ok(files)
}

/// Picks the results of one tool whose fields are counted: all of its first 2 MiB, and then a thirty-second.
#[derive(Default)]
pub(crate) struct Sampler {
    seen: usize,
    taken: usize,
}

impl Sampler {
    /// The answer does not depend on `result`, so large ones are taken as often as small ones.
    pub(crate) fn takes(&mut self, result: &ToolResult) -> bool {
        const ALL_UP_TO: usize = 2 << 20;
        const THEN_ONE_IN: usize = 32;
        const WORK_OF_A_CALL: usize = 1 << 10;
        let takes = self.taken <= ALL_UP_TO + self.seen / THEN_ONE_IN;
        let work = WORK_OF_A_CALL + result.texts().chain(result.structured.as_deref()).map(str::len).sum::<usize>();
        self.seen += work;
        self.taken += if takes { work } else { 0 };
        takes
    }

    pub(crate) fn has_skipped(&self) -> bool {
        self.taken < self.seen
    }
}
