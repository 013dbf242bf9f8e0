//! Cuts a stream of server-sent events into events, whose bytes stay as they are.
//!
//! A parser would drop the comments that keep a connection alive, and respell the rest.

use bytes::{Bytes, BytesMut};

use super::body::{Body, Unread};

pub(super) struct Events {
    body: Body,
    limit: usize,
    buffer: BytesMut,
    line_start: usize,
    searched: usize,
    /// The last line ended in a carriage return, so a line feed that comes next belongs to it.
    after_return: bool,
}

/// An event with the blank line that ends it, or a comment that stands before one.
pub(super) struct Event(pub(super) Bytes);

impl Events {
    pub(super) fn new(body: Body, limit: usize) -> Self {
        Self { body, limit, buffer: BytesMut::new(), line_start: 0, searched: 0, after_return: false }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Event>, Unread> {
        loop {
            let event = self.cut();
            if event.as_ref().map_or(self.buffer.len(), Bytes::len) > self.limit {
                return Err(Unread::TooLong);
            }
            if event.is_some() {
                return Ok(event.map(Event));
            }
            match self.body.chunk().await? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                // Some clients read a last event that lacks its blank line.
                None => return Ok((!self.buffer.is_empty()).then(|| Event(self.take(self.buffer.len())))),
            }
        }
    }

    fn cut(&mut self) -> Option<Bytes> {
        while let Some(found) = memchr::memchr2(b'\n', b'\r', &self.buffer[self.searched..]) {
            let end = self.searched + found;
            let is_empty = end == self.line_start;
            let is_second_half = is_empty && self.after_return && self.buffer[end] == b'\n';
            let is_lone_comment = self.line_start == 0 && self.buffer[0] == b':';
            let next = end + if self.buffer[end..].starts_with(b"\r\n") { 2 } else { 1 };
            self.line_start = next;
            self.searched = next;
            self.after_return = self.buffer[next - 1] == b'\r';
            // A line feed that only completes the last event's line end is passed on by itself.
            let is_complete = if is_second_half { end == 0 } else { is_empty || is_lone_comment };
            if is_complete {
                return Some(self.take(next));
            }
        }
        self.searched = self.buffer.len();
        None
    }

    fn take(&mut self, length: usize) -> Bytes {
        self.line_start = 0;
        self.searched = 0;
        let event = self.buffer.split_to(length).freeze();
        if length > self.buffer.len() {
            // A stream may stay open for hours, and must not hold on to the room of its longest event.
            self.buffer = BytesMut::from(&*self.buffer);
        }
        event
    }
}

impl Event {
    /// An event of our own.
    pub(super) fn of(json: &str) -> Bytes {
        Self(Bytes::new()).with_data(json)
    }

    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        lines(self.0.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.0))
    }

    pub(super) fn values(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        self.lines().filter_map(move |line| value(line, name))
    }

    /// Whether a client can resume the stream from here.
    pub(super) fn has_id(&self) -> bool {
        self.values("id").any(|id| !id.is_empty())
    }

    /// The data, if this is the kind of event that holds messages.
    pub(super) fn data(&self) -> Option<Bytes> {
        if self.values("event").last().is_some_and(|kind| !kind.is_empty() && kind != b"message") {
            return None;
        }
        match &*self.values("data").collect::<Vec<_>>() {
            [] | [b""] => None,
            [line] => Some(self.0.slice_ref(line)),
            lines => Some(lines.join(&b'\n').into()),
        }
    }

    /// The event with its other fields, and `json` for its data.
    pub(super) fn with_data(&self, json: &str) -> Bytes {
        let others = self.lines().filter(|line| value(line, "data").is_none()).flat_map(|line| [line, b"\n"]);
        let data = lines(json.as_bytes()).flat_map(|line| [b"data: ", line, b"\n"]);
        others.chain(data).chain([&b"\n"[..]]).collect::<Vec<_>>().concat().into()
    }
}

/// The lines that are not empty.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end])).filter(|line| !line.is_empty())
}

fn value<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let rest = line.strip_prefix(name.as_bytes())?;
    rest.strip_prefix(b": ").or(rest.strip_prefix(b":")).or(rest.is_empty().then_some(rest))
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures_util::stream;
    use http_body::Frame;
    use http_body_util::StreamBody;

    use super::*;

    #[tokio::test]
    async fn events_do_not_depend_on_line_ends_or_chunks() {
        for end in ["\n", "\r\n", "\r"] {
            let text =
                "\u{feff}data: [1,\ndata:2]\nid: 7\n\n: alive\nevent: other\ndata: 3\n\ndata: 4\n\n".replace('\n', end);
            for size in 1..text.len() {
                let frames = text.as_bytes().chunks(size).map(|chunk| Frame::data(Bytes::copy_from_slice(chunk)));
                let frames: Vec<_> = frames.map(Ok::<_, Infallible>).collect();
                let mut events = Events::new(Body::new(StreamBody::new(stream::iter(frames))), 100);
                let mut bytes = Vec::new();
                let mut data = Vec::new();
                while let Some(event) = events.next().await.unwrap() {
                    bytes.extend_from_slice(&event.0);
                    data.extend(event.data().map(|data| (data, event.has_id())));
                }
                assert_eq!(bytes, text.as_bytes());
                assert_eq!(data, [("[1,\n2]".into(), true), ("4".into(), false)], "{end:?} in chunks of {size}");
            }
        }
    }
}
