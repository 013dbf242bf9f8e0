//! Writes calls to a recording, on a thread of its own.

use std::{
    collections::HashMap,
    fs::{File, OpenOptions},
    io::{self, BufReader, Read, Write},
    mem,
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

use super::{Recording, line};
use crate::{
    Catalog, Tool,
    layer::{Exchange, Tap, UsageLayer},
};

/// While this much waits for the disk, further calls are dropped.
const QUEUE_BYTES: usize = 64 << 20;

/// So much of a file tells whether it is a recording.
const CHECKED_BYTES: u64 = 4 << 10;

/// How long [`Recorder::flush`] waits for the disk.
const FLUSH_DEADLINE: Duration = Duration::from_secs(10);

/// Writes a [recording](super) of the calls that a [`UsageLayer`] [sees](UsageLayer::record).
///
/// It holds the tools' definitions, the arguments and the handlers' own results, and nothing about callers or headers.
/// No call waits for the disk or fails with it. When a write fails, or 64 MiB are waiting, calls are left out of the
/// recording: they are counted there, and logged as a warning.
///
/// Keep the recorder until the program ends, because dropping it [flushes](Self::flush).
#[derive(Debug)]
#[must_use]
pub struct Recorder(Arc<Queue>);

#[derive(Debug)]
struct Queue {
    sender: mpsc::Sender<Queued>,
    backlog: Arc<Backlog>,
}

/// What waits for the writing thread.
enum Queued {
    Call(Arc<Exchange>),
    Tool(Tool),
}

impl Queued {
    fn bytes(&self) -> usize {
        match self {
            Self::Call(exchange) => exchange.bytes(),
            Self::Tool(tool) => tool.json().len(),
        }
    }

    fn calls(&self) -> u64 {
        matches!(self, Self::Call(_)).into()
    }
}

#[derive(Debug, Default)]
struct Backlog {
    counts: Mutex<Counts>,
    emptied: Condvar,
}

#[derive(Debug, Default)]
struct Counts {
    waiting_records: u64,
    waiting_calls: u64,
    waiting_bytes: usize,
    dropped: u64,
}

impl Recorder {
    /// Adds to the recording at `path`, or starts one. On Unix, only the file's owner can read it.
    ///
    /// It fails if the file holds anything but a recording. Several processes may share one file.
    pub fn append(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.create(true).append(true).open(&path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            Recording::new(BufReader::new(File::open(&path)?.take(CHECKED_BYTES))).next().transpose()?;
            #[cfg(unix)]
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Self::start(file, metadata.len() > 0)
    }

    /// Writes a recording to `writer`, which may block.
    pub fn new(writer: impl Write + Send + 'static) -> io::Result<Self> {
        Self::start(writer, false)
    }

    fn start(writer: impl Write + Send + 'static, may_be_torn: bool) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel::<Queued>();
        let queue = Queue { sender, backlog: Arc::default() };
        let backlog = queue.backlog.clone();
        let mut output = Output { writer, may_be_torn, has_failed: false, tools: HashMap::new(), dropped: 0 };
        thread::Builder::new().name("toolshape-recorder".to_owned()).spawn(move || {
            for record in receiver {
                let is_written = output.write_record(&record);
                if is_written {
                    let dropped = backlog.counts.lock().dropped;
                    output.write_dropped(dropped);
                }
                backlog.release(&record, is_written);
            }
        })?;
        Ok(Self(Arc::new(queue)))
    }

    /// Blocks until the calls so far are written, for ten seconds at most. Returns how many the recording lacks.
    pub fn flush(&self) -> u64 {
        let backlog = &self.0.backlog;
        let mut counts = backlog.counts.lock();
        backlog.emptied.wait_while_for(&mut counts, |now| now.waiting_records > 0, FLUSH_DEADLINE);
        counts.dropped + counts.waiting_calls
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let calls = self.flush();
        if calls > 0 {
            tracing::warn!(calls, "calls are missing from the recording");
        }
    }
}

impl UsageLayer {
    /// Gives each call to `recorder`. This counts no tokens.
    #[must_use]
    pub fn record(self, recorder: &Recorder) -> Self {
        self.tap(recorder.0.clone())
    }
}

impl Tap for Queue {
    fn called(&self, exchange: &Arc<Exchange>) {
        self.push(Queued::Call(exchange.clone()));
    }

    fn listed(&self, tool: &Tool) {
        self.push(Queued::Tool(tool.clone()));
    }
}

impl Queue {
    fn push(&self, record: Queued) {
        let bytes = record.bytes();
        let calls = record.calls();
        let mut counts = self.backlog.counts.lock();
        // The call that fills the queue may be of any size, so that large results are recorded too.
        if counts.waiting_bytes < QUEUE_BYTES && self.sender.send(record).is_ok() {
            counts.waiting_records += 1;
            counts.waiting_calls += calls;
            counts.waiting_bytes += bytes;
            return;
        }
        // A definition that is left out here is written with the next call.
        counts.dropped += calls;
        if calls == 1 && counts.dropped == 1 {
            drop(counts);
            tracing::warn!("the disk is too slow for the recording; calls go on, and some are not recorded");
        }
    }
}

impl Backlog {
    fn release(&self, record: &Queued, is_written: bool) {
        let mut counts = self.counts.lock();
        counts.waiting_records -= 1;
        counts.waiting_calls -= record.calls();
        counts.waiting_bytes -= record.bytes();
        if !is_written {
            counts.dropped += record.calls();
        }
        if counts.waiting_records == 0 {
            self.emptied.notify_all();
        }
    }
}

/// The writing thread's own state.
struct Output<W> {
    writer: W,
    /// The last line may lack its end, and must not take the next one with it.
    may_be_torn: bool,
    has_failed: bool,
    /// The definitions and the number of dropped calls that the recording has.
    tools: HashMap<String, Tool>,
    dropped: u64,
}

impl<W: Write> Output<W> {
    /// Writes the definitions that are new, and then the call if it is one. Says whether it could.
    fn write_record(&mut self, record: &Queued) -> bool {
        let mut tools = match record {
            Queued::Call(exchange) => exchange.catalog.as_ref().map(Catalog::tools).unwrap_or_default(),
            Queued::Tool(tool) => vec![tool.clone()],
        };
        tools.retain(|tool| self.tools.get(tool.name()).is_none_or(|written| written.json() != tool.json()));
        let is_written = self.write(|lines| {
            tools.iter().for_each(|tool| line::push_tool(lines, tool));
            if let Queued::Call(exchange) = record {
                line::push_call(lines, exchange);
            }
        });
        if is_written {
            self.tools.extend(tools.into_iter().map(|tool| (tool.name().to_owned(), tool)));
        }
        is_written
    }

    fn write_dropped(&mut self, total: u64) {
        let calls = total - self.dropped;
        if calls > 0 && self.write(|lines| line::push_dropped(lines, calls)) {
            self.dropped = total;
        }
    }

    /// Writes whole lines at once, so that those of processes that share the file do not mix. It tries again after a
    /// failure, since space may have been freed.
    fn write(&mut self, fill: impl FnOnce(&mut Vec<u8>)) -> bool {
        let mut lines = Vec::from_iter(self.may_be_torn.then_some(b'\n'));
        fill(&mut lines);
        let written = self.writer.write_all(&lines).and_then(|()| self.writer.flush());
        if let Err(error) = &written
            && !mem::replace(&mut self.has_failed, true)
        {
            tracing::warn!(%error, "cannot write the recording; calls go on, and are not recorded meanwhile");
        }
        self.may_be_torn = written.is_err();
        written.is_ok()
    }
}
