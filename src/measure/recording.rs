//! Reads a recording.

use std::{
    io::{self, BufRead, Read},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde_json::Value;

use super::{
    PageSummary,
    line::{START, VERSION},
    page_summary::bytes_before_notice,
};
use crate::{
    Client, Page, Text, Tool, ToolResult,
    json::{Document, Kind, Node},
    mcp,
};

/// A longer line is an error.
const LINE_BYTES: u64 = 1 << 30;

/// One line of a recording.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Record {
    /// The server's own definition of a tool. It holds until another of that name.
    Tool(Tool),
    /// A call, with what the handler answered.
    Call(RecordedCall),
    /// A call of `read_result`, with the page that it gave, under the name of the tool whose result it read.
    Read(RecordedCall),
    /// So many calls were not recorded, because the disk was slow or full.
    Dropped(u64),
    /// The line of this number, from 1, is torn or damaged. The others are unaffected.
    Unreadable(u64),
}

/// A call and its answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordedCall {
    /// The server's own name for the tool.
    pub tool: String,
    /// When the call began.
    pub started: SystemTime,
    /// The time that the handler and the layers took.
    pub elapsed: Duration,
    /// The arguments as the model sent them.
    pub arguments: Value,
    /// The client that showed the result, if it is one with a preset.
    pub client: Option<Client>,
    /// Whether a program read the result, and not a model.
    pub is_for_program: bool,
    /// `None` if the model got the whole result. Version 1 has it only for reads.
    pub page: Option<PageSummary>,
    /// `None` if the service itself returned an error.
    pub result: Option<ToolResult>,
}

/// The records of a recording, read one line at a time.
///
/// A byte order mark, CRLF and blank lines make no difference. An error means that the input cannot be read, is no
/// recording, or has a later version.
#[derive(Debug)]
pub struct Recording<R> {
    reader: R,
    line: u64,
    has_begun: bool,
}

impl<R: BufRead> Recording<R> {
    /// Reads from `reader`.
    pub fn new(reader: R) -> Self {
        Self { reader, line: 0, has_begun: false }
    }

    fn read(&mut self) -> io::Result<Option<Record>> {
        loop {
            let mut bytes = Vec::new();
            let length = (&mut self.reader).take(LINE_BYTES).read_until(b'\n', &mut bytes)?;
            self.line += 1;
            match length as u64 {
                0 => return Ok(None),
                LINE_BYTES => return Err(self.invalid("is longer than 1 GiB")),
                _ => {}
            }
            let line = Text::from(bytes).without_bom();
            if !line.trim_start().is_empty() {
                return self.parse(line).map(Some);
            }
        }
    }

    fn parse(&mut self, line: Text) -> io::Result<Record> {
        let document = Document::parse(line.clone());
        let version = document.as_ref().and_then(|document| number(document.root().get("toolshape")));
        let is_indented_json = line.trim_end() == "{" && line.ends_with('\n');
        let may_be_torn = line.starts_with(START) || START.starts_with(line.trim_end()) && !is_indented_json;
        if !self.has_begun && version.is_none() && !may_be_torn {
            return Err(self.invalid("is not from a toolshape recording"));
        }
        self.has_begun = true;
        match document.zip(version) {
            Some((document, 1..=VERSION)) => Ok(record(&document).unwrap_or(Record::Unreadable(self.line))),
            Some((_, other)) => {
                Err(self.invalid(&format!("has version {other}, and this toolshape reads up to {VERSION}; upgrade it")))
            }
            None => Ok(Record::Unreadable(self.line)),
        }
    }

    fn invalid(&self, problem: &str) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("line {} {problem}", self.line))
    }
}

impl<R: BufRead> Iterator for Recording<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

fn number(node: Option<Node<'_>>) -> Option<u64> {
    node?.raw().parse().ok()
}

fn record(line: &Document) -> Option<Record> {
    line.root().members().find_map(|(kind, value)| match kind.unquoted() {
        "tool" => Tool::from_json(value.raw()).ok().map(Record::Tool),
        "call" => call(line, value).map(Record::Call),
        "read" => call(line, value).map(Record::Read),
        "dropped" => number(Some(value)).map(Record::Dropped),
        _ => None,
    })
}

fn call(line: &Document, call: Node<'_>) -> Option<RecordedCall> {
    let result = match call.get("result")? {
        failed if failed.kind() == Kind::Null => None,
        result => Some(mcp::result::from_json(line.text().share(result.raw()))?),
    };
    let page = match call.get("page") {
        Some(page) => serde_json::from_str(page.raw()).ok()?,
        None => result.as_ref().and_then(|result| page_of_version_1(call, result)),
    };
    Some(RecordedCall {
        client: call.get("client").and_then(|client| serde_json::from_str(client.raw()).ok()),
        is_for_program: call.get("for_program").is_some_and(|flag| flag.raw() == "true"),
        page,
        tool: call.get("tool")?.as_str()?.into_owned(),
        started: UNIX_EPOCH.checked_add(Duration::from_millis(number(call.get("unix_ms"))?))?,
        elapsed: Duration::from_micros(number(call.get("micros"))?),
        arguments: call.get("arguments")?.to_value(),
        result,
    })
}

/// A read's result is the page itself, which has its cursors in `_meta`.
fn page_of_version_1(call: Node<'_>, result: &ToolResult) -> Option<PageSummary> {
    let cursors = call.get("result")?.get("_meta")?.get(Page::META_KEY)?;
    let page: PageSummary = serde_json::from_str(cursors.raw()).ok()?;
    Some(PageSummary { is_cut: page.next_cursor.is_some(), data_bytes: bytes_before_notice(result), ..page })
}
