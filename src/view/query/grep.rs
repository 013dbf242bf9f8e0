//! Matching lines in the manner of `grep -n -C2`: `12:` starts a match, `11-` its context, and `--` is a gap.

use std::fmt::Write as _;

use memchr::memchr_iter;

use super::{Answer, AnswerLimit, needle::Needle};
use crate::view::{
    Part, Slot, counted,
    fold::without_codes,
    landmarks::{files, line_at},
    notice::{printable, table_header},
};

const CONTEXT_LINES: usize = 2;
/// With more matching lines than this, context would bury them.
const MOST_WITH_CONTEXT: usize = 20;
/// Of a longer line, only so many bytes on each side of a match are shown.
const LONG_LINE: usize = 600;
const CONTEXT_BYTES: usize = 200;
const PATH_CHARS: usize = 200;

pub(super) struct Grep<'n> {
    needle: &'n Needle,
    answer_limit: AnswerLimit,
    out: String,
    matching: usize,
    lacks_context: bool,
    has_cuts: bool,
    is_file: bool,
}

impl<'n> Grep<'n> {
    pub(super) fn new(needle: &'n Needle, answer_limit: AnswerLimit) -> Self {
        Self {
            needle,
            answer_limit,
            out: String::new(),
            matching: 0,
            lacks_context: false,
            has_cuts: false,
            is_file: false,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.matching == 0
    }

    /// Adds the matches in `text`, whose first line has that `number`.
    pub(super) fn search(
        &mut self,
        text: &str,
        mut number: usize,
        heading: Option<&str>,
        is_file: bool,
    ) -> Result<(), String> {
        // A reader does not see colour codes, which may stand in the middle of a phrase.
        let text = &*without_codes(text);
        let needle = self.needle;
        let next = |from: usize| needle.regex.find_at(text, from).map(|found| line_at(text.as_bytes(), found.start()));
        let mut lines = std::iter::successors(next(0), |line| next(line.end));
        let first: Vec<_> = lines.by_ref().take(MOST_WITH_CONTEXT + 1).collect();
        if first.is_empty() {
            return Ok(());
        }
        let context = if self.matching + first.len() > MOST_WITH_CONTEXT { 0 } else { CONTEXT_LINES };
        self.lacks_context |= context == 0;
        self.is_file |= is_file;
        self.out.extend(heading.into_iter().flat_map(|heading| ["== ", heading, "\n"]));

        // Line `number` starts at `written`, and all before that is dealt with.
        let mut written = 0;
        let header = line_at(text.as_bytes(), 0);
        if number == 1 && first[0] != header && table_header(text).is_some() {
            self.write(number, text[header.clone()].trim_end_matches(['\r', '\n']), false);
            written = header.end;
            number = 2;
        }
        let files = files::starts(text);
        let mut named_file = None;
        let mut lines = first.into_iter().chain(lines).peekable();
        while let Some(line) = lines.next() {
            let before = memchr_iter(b'\n', &text.as_bytes()[written..line.start]).nth_back(context);
            let start = before.map_or(written, |end| written + end + 1);
            // Context stays within the file of its match.
            let started = files.partition_point(|file| file.offset <= line.start);
            let file = files[..started].last();
            let start = start.max(file.map_or(0, |file| file.offset));
            if let Some(file) = file.filter(|_| named_file.replace(started) != Some(started)) {
                let _ = writeln!(self.out, "== in {}", printable(&text[file.name.clone()], PATH_CHARS));
            } else if context > 0 && written > 0 && start > written {
                self.out.push_str("--\n");
            }
            number += memchr_iter(b'\n', &text.as_bytes()[written..start]).count();
            let limit = lines.peek().map_or(text.len(), |next| next.start);
            let limit = files.get(started).map_or(limit, |next| next.offset.min(limit));
            let after = memchr_iter(b'\n', &text.as_bytes()[line.end..limit]).map(|end| line.end + end + 1);
            written = [line.end].into_iter().chain(after).nth(context).unwrap_or(limit);
            let mut offset = start;
            for shown in text[start..written].split_inclusive('\n') {
                self.write(number, shown.trim_end_matches(['\r', '\n']), offset == line.start);
                number += 1;
                offset += shown.len();
            }
            self.matching += 1;
            self.answer_limit.check(self.out.len())?;
        }
        Ok(())
    }

    fn write(&mut self, number: usize, line: &str, is_match: bool) {
        let _ = write!(self.out, "{number}{}", if is_match { ':' } else { '-' });
        if line.len() <= LONG_LINE {
            return self.out.extend([line, "\n"]);
        }
        let mut matches = self.needle.regex.find_iter(line).map(|found| found.range()).peekable();
        let start = matches.peek().is_none().then_some(0..0);
        let mut written = 0;
        for found in start.into_iter().chain(matches) {
            let from = line.floor_char_boundary(found.start.saturating_sub(CONTEXT_BYTES)).max(written);
            self.cut(from - written);
            written = line.ceil_char_boundary(found.end + CONTEXT_BYTES);
            self.out.push_str(&line[from..written]);
        }
        self.cut(line.len() - written);
        self.out.push('\n');
    }

    fn cut(&mut self, bytes: usize) {
        if bytes > 0 {
            self.has_cuts = true;
            let _ = write!(self.out, "…[{bytes} bytes]…");
        }
    }

    pub(super) fn answer(self) -> Answer {
        let is_found = !self.is_empty();
        let (text, remark) = if !is_found {
            ("No match.".to_owned(), "No line has this literal text. Try a shorter piece of it.".to_owned())
        } else {
            let more = match (self.has_cuts, self.lacks_context) {
                (true, _) => " Long lines are cut at …; `lines` gives them whole.",
                (false, true) => " `lines` gives the text around one.",
                (false, false) => "",
            };
            (
                self.out,
                format!("Found in {}, each shown after its number and a colon.{more}", counted(self.matching, "line")),
            )
        };
        Answer { parts: vec![Part { is_file: self.is_file, ..Part::text(text, Slot::PLAIN) }], remark, is_found }
    }
}
