//! Folds a line, or a few, that a log repeats.

use std::{fmt::Write as _, ops::Range};

use memchr::memchr_iter;
use regex::Regex;

use crate::{lazy_regex::regex, view::lines::find_error};

/// A refrain or a few rows can be alike, and folding so few saves little.
const FEWEST_ROUNDS: usize = 5;
/// The most lines that repeat together.
const LONGEST_ROUND: usize = 4;
/// A time lies within this many bytes of the start of its line.
const STAMP_BYTES: usize = 80;

fn stamp() -> &'static Regex {
    regex!(
        r##"(?x-u)
        (?: (?: [0-9]{1,4} [-/] [0-9A-Za-z]{2,3} [-/] [0-9]{2,4} [T\ :] )?               # a date
            [0-9]{1,2}:[0-9]{2}:[0-9]{2} (?:[.,][0-9]+)? (?:Z|[+-][0-9]{2}:?[0-9]{2})?  # and a time
          | ^[\[(]\ *[0-9][0-9./%\ ]*[\])] | ^[0-9]+/[0-9]+                             # a counter
          | ^[0-9]{10} (?:[0-9]{3}|\.[0-9]+)?                                           # Unix time
        ) (?: [\ \t\]] | :\x20 | "\x20 )"##
    )
}

/// What marks a line as a log's, whatever else it has.
fn level() -> &'static Regex {
    regex!(
        r"(?-u)\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)[ \t\]:]|\[(?:debug|info|notice|warn)\]|\blevel="
    )
}

/// The punctuation of code, and the separators of a table.
fn not_a_message() -> &'static Regex {
    regex!(
        r#"(?-u)[;,:{}(\[\\]$|\w\([ -~]*\)$|^[\w.\[\] ]+ [-+*:]?= |^\w+=[!-~]*$|[,;][!-~]|[|\t]|[!-~]   ?[ -~]*  [!-~]"#
    )
}

/// `None` if nothing repeats.
pub(super) fn fold(text: &str) -> Option<String> {
    u32::try_from(text.len()).ok()?;
    let ends = memchr_iter(b'\n', text.as_bytes()).map(|end| end as u32 + 1);
    let unended = (!text.ends_with('\n')).then_some(text.len() as u32);
    let lines = Lines { text, starts: [0].into_iter().chain(ends).chain(unended).collect() };

    let mut out = String::new();
    let mut written = 0;
    let mut at = 0;
    let mut is_fenced = false;
    while at < lines.count() {
        is_fenced ^= lines.get(at).starts_with("```");
        let Some(run) = (1..=LONGEST_ROUND).filter(|_| !is_fenced).find_map(|round| lines.run(at, round)) else {
            at += 1;
            continue;
        };
        // The last round of lines that differ stays, to tell when the run ended.
        let hidden = at + run.round..at + run.round * (run.rounds - usize::from(run.differs));
        let marker = run.marker(hidden.start + 1, hidden.end);
        if marker.len() < lines.start(hidden.end) - lines.start(hidden.start) {
            out.extend([&text[written..lines.start(hidden.start)], &marker]);
            written = lines.start(hidden.end);
        }
        at += run.round * run.rounds;
    }
    (written > 0).then(|| out + &text[written..])
}

struct Lines<'a> {
    text: &'a str,
    /// With the end of the text as the last.
    starts: Vec<u32>,
}

/// The same `round` lines, `rounds` times over.
struct Run {
    round: usize,
    rounds: usize,
    /// Whether they have different times or counters.
    differs: bool,
}

impl Lines<'_> {
    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    fn start(&self, line: usize) -> usize {
        self.starts[line] as usize
    }

    fn get(&self, line: usize) -> &str {
        let line = &self.text[self.start(line)..self.start(line + 1)];
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').unwrap_or(line)
    }

    fn run(&self, first: usize, round: usize) -> Option<Run> {
        let pairs = (first + round..self.count()).map(|line| (self.get(line - round), self.get(line)));
        let least = round * (FEWEST_ROUNDS - 1);
        // Most lines are ruled out before any pattern runs, and soonest by the pair that lies furthest apart.
        if first + least + round > self.count() || !differ_in_figures(self.get(first), self.get(first + least)) {
            return None;
        }
        let mut alike = 0;
        let mut differs = false;
        for (earlier, later) in pairs {
            let is_known = alike >= round;
            if earlier != later && !differ_in_stamp(earlier, later) || !is_known && !is_message(earlier) {
                break;
            }
            alike += 1;
            differs |= earlier != later;
        }
        (alike >= least).then_some(Run { round, rounds: alike / round + 1, differs })
    }
}

impl Run {
    /// The numbers are those of the original, which `read_result` takes.
    fn marker(&self, first: usize, last: usize) -> String {
        let mut marker = format!("[lines {first}-{last}: the ");
        let _ = if self.round == 1 { write!(marker, "line") } else { write!(marker, "{} lines", self.round) };
        let apart = if self.differs { ", apart from the time or counter" } else { "" };
        format!("{marker} above, {} more times{apart}]\n", (last + 1 - first) / self.round)
    }
}

/// Whether two lines are the same but for one stretch without letters, as a time or a counter is.
fn differ_in_figures(earlier: &str, later: &str) -> bool {
    let [earlier, later] = [earlier, later].map(str::as_bytes);
    let tail = earlier.iter().rev().zip(later.iter().rev()).take_while(|(a, b)| a == b).count();
    // `T` joins a date to its time.
    let last_letter =
        earlier[..earlier.len() - tail].iter().rposition(|byte| byte.is_ascii_alphabetic() && *byte != b'T');
    !earlier.is_empty()
        && last_letter.is_none_or(|at| later.get(at) == Some(&earlier[at]) && later.starts_with(&earlier[..at]))
}

/// What stands before and after the line's time or counter.
fn around_stamp(line: &str) -> Option<(&str, &str)> {
    let stamp = stamp().find(&line[..line.floor_char_boundary(STAMP_BYTES)])?;
    Some((&line[..stamp.start()], &line[stamp.end()..]))
}

/// The number that leads a line, perhaps in brackets, and what follows it. A date or a time of day is none.
fn leading_number(line: &str) -> Option<(&str, &str)> {
    let number =
        regex!(r"(?-u)^[\[(]? *([0-9]+(?:\.[0-9]+)?)(?:/[0-9]+)?(?:[ \t%\])]|[:.] |$)").captures(line)?.get(1)?;
    Some((number.as_str(), &line[number.end()..]))
}

/// Whether the two ends of a run of such numbers tell all that matters. Ids and measurements do not count up.
fn counts_up(number: &str, next: &str, rest: &str) -> bool {
    /// Seconds since a start have at least this many decimals, where an amount has fewer.
    const FEWEST_DECIMALS: usize = 3;
    /// Unix time in seconds from 2011 to 2033, and the longest pause in a run of lines.
    const RECENT: Range<f64> = 1.3e9..2e9;
    const LONGEST_PAUSE: f64 = 3_600.0;
    let [Ok(earlier), Ok(later)] = [number, next].map(str::parse::<f64>) else { return false };
    let is_unix_time =
        |per_second: f64| RECENT.contains(&(earlier / per_second)) && (later - earlier) / per_second <= LONGEST_PAUSE;
    let is_uptime =
        number.split_once('.').is_some_and(|(_, decimals)| decimals.len() >= FEWEST_DECIMALS) && rest.starts_with(']');
    let is_next =
        number.parse::<u64>().ok().and_then(|number| number.checked_add(1)).is_some_and(|due| next.parse() == Ok(due));
    is_next || earlier <= later && (rest.starts_with('%') || is_uptime || is_unix_time(1.0) || is_unix_time(1_000.0))
}

/// An error keeps each of its times.
fn differ_in_stamp(earlier: &str, later: &str) -> bool {
    let differ_in_time =
        |earlier, later| around_stamp(earlier).is_some_and(|around| Some(around) == around_stamp(later));
    let is_stamp = match (leading_number(earlier), leading_number(later)) {
        (Some((number, rest)), Some((next, same))) if number != next => rest == same && counts_up(number, next, rest),
        (Some((_, rest)), Some((_, other))) => differ_in_time(rest, other),
        // What else stands in brackets, such as `[3.1.4]`, could be anything.
        _ => !regex!(r"^[\[(][0-9./% ]*[\])]").is_match(earlier) && differ_in_time(earlier, later),
    };
    is_stamp && find_error(earlier.as_bytes()).is_none()
}

/// Whether a line reads as something that a program reported, or as a frame of a stack trace.
fn is_message(line: &str) -> bool {
    let is_frame = line.starts_with([' ', '\t']) && line.trim_start().starts_with("at ");
    // Indentation, comments, markup, and the signs of a diff or a list.
    let is_content =
        line.starts_with(|first: char| first.is_ascii() && !first.is_alphanumeric() && !"[(".contains(first));
    let (before, message) = around_stamp(line).unwrap_or(("", line));
    let has_level = message.len() < line.len() && level().is_match(line);
    let is_sentence = || message.contains(char::is_alphabetic) && !not_a_message().is_match(message.trim_end());
    is_frame || !is_content && (has_level || !before.contains([',', '\t', ';']) && is_sentence())
}
