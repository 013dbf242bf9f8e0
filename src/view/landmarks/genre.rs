//! What kind of text a result is, which decides what its landmarks are.

use regex::Regex;

use super::{failures, line_at, structure};
use crate::lazy_regex::regex;

/// The genre is told from this many runs of lines, spread evenly over the text, so it costs the same for any length.
const RUNS: usize = 12;
const BYTES_A_RUN: usize = 1_500;
const LINE_BYTES: usize = 300;
/// The share of the sampled lines that it takes for each genre.
const DIFF_LINES: f64 = 0.7;
const SNAPSHOT_LINES: f64 = 0.3;
const CODE_LINES: f64 = 0.35;
const PROSE_LINES: f64 = 0.3;
const HEADING_LINES: f64 = 0.02;
/// A text with this share of lines that start as those of a log is one, whatever the lines go on to say.
const LOG_LINES: f64 = 0.3;
/// So is a wordy text with a number in this share of its lines.
const NUMBERED_LINES: f64 = 0.7;
const LAST_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::view) enum Genre {
    /// The output of programs, and whatever is none of the others. Only here is "error" a failure.
    Log,
    Diff,
    /// The accessibility tree of a web page.
    Snapshot,
    Html,
    /// Prose, or Markdown.
    Document,
    Source,
}

impl Genre {
    pub(in crate::view) fn of(text: &str) -> Self {
        let lines = sample(text);
        let count = |pattern: &Regex| lines.iter().filter(|line| pattern.is_match(line)).count() as f64;
        let share = |pattern: &Regex| count(pattern) / lines.len().max(1) as f64;
        let start = &text[..text.floor_char_boundary(RUNS * BYTES_A_RUN)];

        if regex!(r"(?i)^\u{feff}?\s*(?:<!doctype html|<html)").is_match(start) {
            return Self::Html;
        }
        if start.contains("\n@@ -") && share(regex!(r"^(?:[-+ @\\]|diff |index )")) >= DIFF_LINES {
            return Self::Diff;
        }
        if share(regex!(r"\[ref=[a-z0-9]+\]|^ *uid=[0-9_]+ ")) >= SNAPSHOT_LINES {
            return Self::Snapshot;
        }
        // A test runner may print more source code than anything else, but it ends with its verdict.
        let last_lines = text.trim_end().rsplit('\n').take(LAST_LINES).filter(|line| line.len() <= LINE_BYTES);
        let mut endings =
            last_lines.filter(|line| !line.ends_with([';', '.', ',', '"', ')']) && !line.starts_with(' '));
        if share(start_of_a_log_line()) >= LOG_LINES || endings.any(|line| failures::has_verdict(line.as_bytes())) {
            return Self::Log;
        }
        let headings = share(regex!(r"^#{2,6} +[^-\s#]"));
        let prose = share(regex!(r"^[^\s#/*;].{60,}[.!?:。！？؟)]$|^[^\s#/*;](?:[^ =/]+ ){12}"));
        let definitions = count(structure::definition());
        let is_code = definitions > 0.0 && share(line_of_code()) >= CODE_LINES;
        if headings >= HEADING_LINES && (!is_code || text.contains("\n```")) {
            Self::Document
        } else if is_code {
            Self::Source
        } else if prose >= PROSE_LINES && share(regex!("[0-9]")) < NUMBERED_LINES {
            Self::Document
        } else {
            Self::Log
        }
    }
}

/// A time, a level, or a tag in brackets.
fn start_of_a_log_line() -> &'static Regex {
    regex!(
        r"(?-u)^(?:\[[\w ]|[0-9]{4}[-/][0-9]{2}|[[:ascii:]]{0,12}[0-9]{2}:[0-9]{2}:[0-9]{2}|(?:INFO|DEBUG|WARN|ERROR)\b)"
    )
}

/// A line that ends or starts as those of most programming languages do.
fn line_of_code() -> &'static Regex {
    regex!(
        r"(?x) [;{}(\[]$ | ^\s*[)\]}] | ^\s*(?://|/\*|\*\ ) | ^\s*[a-zA-Z_][a-zA-Z0-9_.]*\ [-+:]?=\ 
        | ^\s*(?:def|class|if|elif|else|for|while|try|except|with|return|import|from|end)(?:[\ :]|$)"
    )
}

/// Lines from all over the text that are not blank. Long ones lose their middle.
fn sample(text: &str) -> Vec<String> {
    let step = (text.len() / RUNS).max(BYTES_A_RUN);
    let runs = (0..text.len()).step_by(step).map(|offset| {
        let run = &text[text.floor_char_boundary(offset)..text.floor_char_boundary(offset + BYTES_A_RUN)];
        // A run starts inside a line, unless it is the first.
        if offset == 0 { run } else { &run[line_at(run.as_bytes(), 0).end..] }
    });
    let shortened = |line: &str| match line.len().checked_sub(LINE_BYTES) {
        None => line.to_owned(),
        Some(excess) => {
            let kept = LINE_BYTES / 2;
            [&line[..line.floor_char_boundary(kept)], &line[line.ceil_char_boundary(kept + excess)..]].concat()
        }
    };
    runs.flat_map(str::lines).map(str::trim_end).filter(|line| !line.is_empty()).map(shortened).collect()
}
