//! The calls to replay: a recording, or a folder of saved responses and recordings.

use std::{
    collections::HashSet,
    fs,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;
use toolshape::{
    Catalog, ToolResult,
    measure::{Record, RecordedCall, Recording},
};

use crate::{
    input::{read_without_bom, with_reader},
    show::counted,
};

/// Each tool takes memory and a row, so a source with more is refused.
const TOOLS: usize = 10_000;

pub(crate) struct Source {
    path: PathBuf,
    /// The tool, path and size of each file, if this is a folder.
    files: Option<Vec<(String, PathBuf, u64)>>,
    /// The size when it was opened, unless it is a pipe. A recording that is still growing is read only so far.
    bytes: Option<u64>,
}

pub(crate) struct Call {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    /// `None` if the call failed without one.
    pub(crate) result: Option<ToolResult>,
    pub(crate) elapsed: Option<Duration>,
    /// A call of `read_result`, whose result is the page that it gave.
    pub(crate) is_read: bool,
    /// The definitions as they stood at the call.
    pub(crate) catalog: Catalog,
}

/// What a source holds besides its calls.
#[derive(Default)]
pub(crate) struct Rest {
    pub(crate) catalog: Catalog,
    pub(crate) dropped_calls: usize,
    pub(crate) unreadable_lines: usize,
    first_unreadable: Option<u64>,
}

impl Rest {
    /// A sentence about what is missing, if anything is.
    pub(crate) fn gaps(&self) -> Option<String> {
        let lines = counted(self.unreadable_lines, "torn or damaged line");
        let torn = self.first_unreadable.map(|first| format!("{lines} (the first is line {first})"));
        let dropped =
            (self.dropped_calls > 0).then(|| counted(self.dropped_calls, "call") + " that the disk did not take");
        let gaps: Vec<_> = torn.into_iter().chain(dropped).collect();
        (!gaps.is_empty()).then(|| format!("Left out: {}.", gaps.join(", and ")))
    }
}

impl Source {
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let metadata = (path != Path::new("-")).then(|| fs::metadata(path));
        let metadata = metadata.transpose().with_context(|| path.display().to_string())?;
        if !metadata.as_ref().is_some_and(fs::Metadata::is_dir) {
            let bytes = metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len());
            return Ok(Self { path: path.to_owned(), files: None, bytes });
        }
        let files = saved_responses(path).with_context(|| path.display().to_string())?;
        let bytes = files.iter().map(|(.., bytes)| bytes).sum();
        Ok(Self { path: path.to_owned(), files: Some(files), bytes: Some(bytes) })
    }

    pub(crate) fn can_be_read_again(&self) -> bool {
        self.bytes.is_some()
    }

    /// Gives `visit` one call at a time, and meanwhile shows `task` and its progress on a terminal.
    pub(crate) fn each_call(&self, task: &str, mut visit: impl FnMut(Call)) -> anyhow::Result<Rest> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
        let progress = self.bytes.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style);
        let progress = progress.with_message(task.to_owned()).with_finish(ProgressFinish::AndClear);
        let mut tools = HashSet::new();
        let mut visit = |call: Call| {
            if !tools.contains(&call.tool) {
                tools.insert(call.tool.clone());
            }
            ensure!(tools.len() <= TOOLS, "there are more than {}", counted(TOOLS, "tool"));
            visit(call);
            Ok(())
        };
        let mut rest = Rest::default();
        let mut read = |tool: Option<&str>, path: &Path, bytes: u64| {
            with_reader(path, |reader| {
                let (is_recording, mut reader) = sniff(progress.wrap_read(reader.take(bytes)))?;
                let visited = match tool.filter(|_| !is_recording) {
                    Some(tool) => visit(Call::saved(tool, &mut reader)?),
                    None => replay(Recording::new(reader), &mut rest, &mut visit),
                };
                visited.map_err(io::Error::other)
            })
        };
        match &self.files {
            Some(files) => files.iter().try_for_each(|(tool, path, bytes)| read(Some(tool), path, *bytes))?,
            None => read(None, &self.path, self.bytes.unwrap_or(u64::MAX))?,
        }
        if tools.is_empty() {
            bail!("{} holds no calls. {}", self.path.display(), rest.gaps().unwrap_or_default());
        }
        Ok(rest)
    }
}

/// Whether the input is a recording, and all of it.
pub(crate) fn sniff(mut reader: impl Read) -> io::Result<(bool, impl BufRead)> {
    let mut start = Vec::new();
    reader.by_ref().take(4096).read_to_end(&mut start)?;
    let is_recording = Recording::new(&*start).next().is_some_and(|first| first.is_ok());
    Ok((is_recording, BufReader::with_capacity(256 << 10, io::Cursor::new(start).chain(reader))))
}

fn replay(
    records: impl Iterator<Item = io::Result<Record>>,
    rest: &mut Rest,
    mut visit: impl FnMut(Call) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    for (index, record) in records.enumerate() {
        let advice = if index == 0 { " (for saved responses, name their folder)" } else { "" };
        match record.map_err(|error| anyhow!("{error}{advice}"))? {
            Record::Tool(tool) => rest.catalog.insert(tool),
            Record::Call(call) => visit(Call::recorded(call, false, &rest.catalog))?,
            Record::Read(call) => visit(Call::recorded(call, true, &rest.catalog))?,
            Record::Dropped(calls) => rest.dropped_calls = rest.dropped_calls.saturating_add(calls as usize),
            Record::Unreadable(line) => {
                rest.unreadable_lines += 1;
                rest.first_unreadable.get_or_insert(line);
            }
            _ => {}
        }
    }
    Ok(())
}

/// `search.json` is one response of the tool `search`, and so is each file in `search/`. Hidden files are not.
fn saved_responses(folder: &Path) -> io::Result<Vec<(String, PathBuf, u64)>> {
    let visible = |folder: &Path| -> io::Result<Vec<PathBuf>> {
        let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
        paths.sort();
        Ok(paths)
    };
    let mut files = Vec::new();
    for path in visible(folder)? {
        let (tool, paths) =
            if path.is_dir() { (path.file_name(), visible(&path)?) } else { (path.file_stem(), vec![path.clone()]) };
        let tool = tool.unwrap_or_default().to_string_lossy();
        if let Some(deeper) = paths.iter().find(|path| path.is_dir()) {
            let problem = format!("{} lies too deep; keep responses as TOOL.EXT or TOOL/FILE", deeper.display());
            return Err(io::Error::other(problem));
        }
        for path in paths {
            // Reading it will say what is wrong with a file that has no size.
            let bytes = fs::metadata(&path).map_or(0, |metadata| metadata.len());
            files.push((tool.to_string(), path, bytes));
        }
    }
    Ok(files)
}

impl Call {
    fn recorded(call: RecordedCall, is_read: bool, catalog: &Catalog) -> Self {
        let RecordedCall { tool, arguments, result, elapsed, .. } = call;
        Self { tool, arguments, result, elapsed: Some(elapsed), is_read, catalog: catalog.clone() }
    }

    fn saved(tool: &str, reader: impl Read) -> io::Result<Self> {
        let result = ToolResult::text(read_without_bom(reader)?);
        let (tool, arguments) = (tool.to_owned(), Value::Null);
        Ok(Self { tool, arguments, result: Some(result), elapsed: None, is_read: false, catalog: Catalog::default() })
    }
}

/// Picks the calls of one tool that get the slower analyses: all of its first 2 MiB, and then a thirty-second.
#[derive(Default)]
pub(crate) struct Sampler {
    seen: usize,
    taken: usize,
}

impl Sampler {
    /// The answer does not depend on `result`, so large ones are taken as often as small ones.
    pub(crate) fn takes(&mut self, result: &ToolResult) -> bool {
        const WORK_OF_A_CALL: usize = 1 << 10;
        let takes = self.taken <= (2 << 20) + self.seen / 32;
        let work = WORK_OF_A_CALL + result.texts().chain(result.structured.as_deref()).map(str::len).sum::<usize>();
        self.seen += work;
        self.taken += if takes { work } else { 0 };
        takes
    }
}
