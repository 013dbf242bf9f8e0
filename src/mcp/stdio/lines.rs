//! Reads and writes one message a line.

use std::{io, sync::LazyLock};

use bytes::{Bytes, BytesMut};
use regex::bytes::Regex;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::{Mutex, MutexGuard},
};

use crate::mcp::message::{Id, Message};

/// The room that a read is given, and the most that a buffer keeps after a long line.
const READ_BYTES: usize = 64 << 10;
const KEPT_BYTES: usize = 1 << 20;

/// How much of each end of a line is searched for its id.
const END_BYTES: usize = 512;

pub(super) enum Line {
    /// With its line end.
    Whole(Bytes),
    /// The input ended before the line did. A line end has been added.
    Unfinished(Bytes),
    /// Only its two ends are left.
    TooLong(Bytes),
}

pub(super) struct Lines<R> {
    reader: R,
    buffer: BytesMut,
    limit: usize,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(super) fn new(reader: R, limit: usize) -> Self {
        Self { reader, buffer: BytesMut::new(), limit }
    }

    /// The next line, or `None` at the end. An error of the reader is an end too: the other side is gone.
    pub(super) async fn next(&mut self) -> Option<Line> {
        let mut searched = 0;
        let mut is_too_long = false;
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.buffer[searched..]).map(|found| searched + found) {
                let line = self.buffer.split_to(end + 1).freeze();
                if line.len() > KEPT_BYTES {
                    self.buffer = BytesMut::from(&*self.buffer);
                }
                return Some(if is_too_long || end > self.limit {
                    Line::TooLong(ends(&line).freeze())
                } else {
                    Line::Whole(line)
                });
            }
            if self.buffer.len() > self.limit || is_too_long {
                self.buffer = ends(&self.buffer);
                is_too_long = true;
            }
            searched = self.buffer.len();
            if self.buffer.capacity() - searched < READ_BYTES / 2 {
                self.buffer.reserve(READ_BYTES);
            }
            if matches!(self.reader.read_buf(&mut self.buffer).await, Ok(0) | Err(_)) {
                self.buffer.extend_from_slice(b"\n");
                let line = std::mem::take(&mut self.buffer).freeze();
                return (searched > 0).then(|| if is_too_long { Line::TooLong(line) } else { Line::Unfinished(line) });
            }
        }
    }
}

fn ends(line: &[u8]) -> BytesMut {
    let (head, rest) = line.split_at(line.len().min(END_BYTES));
    head.iter().chain(&rest[rest.len().saturating_sub(END_BYTES)..]).collect()
}

/// The id and the kind of a message that cannot be parsed, as far as the ends of its line tell them.
pub(super) struct Envelope {
    pub(super) id: Id,
    pub(super) is_request: bool,
}

impl Envelope {
    /// SDKs write the id either before or after the one member that is large, among others that are not nested.
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        static ENDS: LazyLock<Regex> = LazyLock::new(|| {
            let member = r#"\s*"(?:jsonrpc|id|method)"\s*:\s*(?:"(?:[^"\\]|\\.)*"|-?[0-9]+)\s*"#;
            Regex::new(&format!(r"(?s-u)\A\s*\{{((?:{member},)*).*?((?:,{member})*)\}}\s*\z")).expect("valid")
        });
        let ends = ends(line);
        let (_, [head, tail]) = ENDS.captures(&ends)?.extract();
        let envelope = Message::parse([b"{", head, br#""":0"#, tail, b"}"].concat())?;
        Some(Self { id: Id::read(envelope.get("id")?)?, is_request: envelope.get("method").is_some() })
    }
}

/// A writer that several tasks share. Lines never mix, even if a task is dropped in the middle of one.
pub(super) struct LineWriter(Mutex<Option<Open>>);

struct Open {
    writer: Box<dyn AsyncWrite + Send + Unpin>,
    unsent: Bytes,
}

impl LineWriter {
    pub(super) fn new(writer: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        Self(Mutex::new(Some(Open { writer: Box::new(writer), unsent: Bytes::new() })))
    }

    /// Waits until the lines before have been written.
    pub(super) async fn turn(&self) -> Turn<'_> {
        Turn(self.0.lock().await)
    }

    pub(super) async fn send(&self, line: Bytes) -> io::Result<()> {
        self.turn().await.send(line).await
    }

    /// Whether a line is waiting for the other side to read.
    pub(super) fn is_blocked(&self) -> bool {
        self.0.try_lock().is_err()
    }

    pub(super) async fn close(&self) {
        let open = self.0.lock().await.take();
        if let Some(mut open) = open {
            _ = open.writer.shutdown().await;
        }
    }
}

pub(super) struct Turn<'a>(MutexGuard<'a, Option<Open>>);

impl Turn<'_> {
    /// Writes a line that has its line end.
    pub(super) async fn send(mut self, line: Bytes) -> io::Result<()> {
        let open = self.0.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        open.writer.write_all_buf(&mut open.unsent).await?;
        open.unsent = line;
        open.writer.write_all_buf(&mut open.unsent).await?;
        open.unsent = Bytes::new();
        open.writer.flush().await
    }
}

pub(super) fn line(mut message: String) -> Bytes {
    message.push('\n');
    message.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_id_is_found_at_either_end_and_never_inside() {
        let filler = "x".repeat(5_000);
        let envelope =
            |line: String| Envelope::of(line.as_bytes()).map(|found| (found.id.to_string(), found.is_request));
        let first = format!(r#"{{"jsonrpc":"2.0","id":"a","result":{{"x":"{filler}","id":9}}}}"#);
        assert_eq!(envelope(first), Some((r#""a""#.into(), false)));
        let last = format!(r#"{{"method":"m","params":{{"id":9,"x":"{filler}"}}, "jsonrpc": "2.0", "id": 7}}"#);
        assert_eq!(envelope(last), Some(("7".into(), true)));
        assert_eq!(envelope(format!(r#"{{"method":"m","params":{{"x":"{filler}","id":9}}}}"#)), None);
    }
}
