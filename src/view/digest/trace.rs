//! Folds the frames of Python, JavaScript, Java, Rust and Go stack traces.
//!
//! Every line that is not part of a frame stays, so messages and chained causes need no parsing. Of each run of frames,
//! those stay that are nearest the failure and in the program's own code.

use regex::Regex;

use crate::{lazy_regex::regex, view::counted};

const FRAMES_KEPT: usize = 3;

/// In a longer chain, only this many traces at each end keep any frames.
const TRACES_AT_EACH_END: usize = 3;

fn python_frame() -> &'static Regex {
    regex!(r#"^[ \t|]*File ".*", line [0-9]+"#)
}

/// JavaScript, Java and .NET.
fn at_frame() -> &'static Regex {
    regex!(r"^[ \t]*at [^ ].*(:[0-9]+|\)|\]|<anonymous>|:line [0-9]+)$")
}

fn rust_frame() -> &'static Regex {
    regex!(r"^ *[0-9]+: ")
}

fn go_location() -> &'static Regex {
    regex!(r"^[ \t]+[^ ].*\.(go|s):[0-9]+( .*)?$")
}

fn goroutine() -> &'static Regex {
    regex!(r"^goroutine [0-9]+ .*\]:$")
}

fn library() -> &'static Regex {
    regex!(
        r"(?x)
          (site|dist)-packages | [/\\]lib[/\\]python[0-9] | <frozen\x20                          # Python
        | node_modules | [(\ ]node: | \(<anonymous>\)                                            # JavaScript
        | at\ (java|javax|jakarta|jdk|sun|kotlinx?|scala|reactor|io\.netty)\.                    # Java
        | at\ org\.(springframework|apache|hibernate|junit|eclipse)\.
        | /rustc/ | \.cargo[/\\]registry | rust_begin_unwind | [:-]\ (_|<unknown>)               # Rust
        | [:-]\ <?(std|core|alloc|tokio|anyhow)(::|\[)
        | ^(runtime[./]|panic\(|(created\ by\ )?net/http\.) | /pkg/mod/                          # Go
        | /go/src/(runtime|net|reflect|testing)/"
    )
}

struct Frame<'a> {
    lines: &'a [&'a str],
    /// Python prints the failing frame last, and the others first.
    is_innermost_last: bool,
}

enum Stretch<'a> {
    Line(&'a str),
    Frames(Vec<Frame<'a>>),
    Goroutines(usize),
}

/// `None` if the text has no frames to fold.
pub(super) fn digest(text: &str) -> Option<String> {
    let text = regex!(r"\x1b\[[0-9;]*m").replace_all(text, "");
    let lines: Vec<_> = text.lines().collect();
    let stretches = stretches(&lines);
    let traces = stretches.iter().filter(|stretch| matches!(stretch, Stretch::Frames(_))).count();
    let mut short = Vec::new();
    let mut trace = 0;
    for stretch in stretches {
        match stretch {
            Stretch::Line(line) => short.push(line.to_owned()),
            Stretch::Goroutines(count) => short.push(more("", count, "other goroutine")),
            Stretch::Frames(frames) => {
                let is_near_an_end = trace.min(traces - 1 - trace) < TRACES_AT_EACH_END;
                short.extend(folded(&frames, if is_near_an_end { FRAMES_KEPT } else { 0 }));
                trace += 1;
            }
        }
    }
    (traces > 0 && short.len() < lines.len()).then(|| short.join("\n"))
}

fn stretches<'a>(mut lines: &'a [&'a str]) -> Vec<Stretch<'a>> {
    let mut stretches = Vec::new();
    let mut in_backtrace = false;
    let mut goroutines = 0;
    while let [line, rest @ ..] = lines {
        let frame = frame(lines, in_backtrace);
        lines = frame.as_ref().map_or(rest, |frame| &lines[frame.lines.len()..]);
        // Elsewhere, numbered lines are the causes of an `anyhow` error.
        in_backtrace = in_backtrace && frame.is_some() || line.trim_end().ends_with("tack backtrace:");
        let is_goroutine = goroutine().is_match(line);
        goroutines += usize::from(is_goroutine);
        match (frame, stretches.last_mut()) {
            // The first goroutine is the one that failed.
            (_, Some(Stretch::Goroutines(count))) if is_goroutine => *count += 1,
            _ if is_goroutine && goroutines > 1 => stretches.push(Stretch::Goroutines(1)),
            (frame, Some(Stretch::Goroutines(_))) if frame.is_some() || line.is_empty() => {}
            (Some(frame), Some(Stretch::Frames(frames))) => frames.push(frame),
            (Some(frame), _) => stretches.push(Stretch::Frames(vec![frame])),
            (None, _) => {
                // Another panic starts a dump of its own.
                if line.starts_with("panic") {
                    goroutines = 0;
                }
                stretches.push(Stretch::Line(line));
            }
        }
    }
    stretches
}

/// The frame that starts at the first line.
fn frame<'a>(lines: &'a [&'a str], in_backtrace: bool) -> Option<Frame<'a>> {
    let (first, rest) = lines.split_first()?;
    let with = |belongs: &dyn Fn(&str) -> bool| &lines[..=rest.iter().take_while(|line| belongs(line)).count()];
    let is_innermost_last = python_frame().is_match(first);
    let lines = if is_innermost_last {
        with(&|line| {
            indent(line).len() > indent(first).len() && !python_frame().is_match(line)
                || line.contains("[Previous line repeated")
        })
    } else if in_backtrace && rust_frame().is_match(first) {
        with(&|line| line.trim_start().starts_with("at "))
    } else if at_frame().is_match(first.trim_end()) {
        &lines[..1]
    } else {
        rest.first().filter(|next| indent(first).len() < indent(next).len() && go_location().is_match(next))?;
        (first.ends_with(')') || first.starts_with("created by ")).then(|| &lines[..2])?
    };
    Some(Frame { lines, is_innermost_last })
}

/// Python draws a bar beside the traces of an exception group.
fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t', '|']).len()]
}

fn folded(frames: &[Frame<'_>], keep: usize) -> Vec<String> {
    let mut ranked: Vec<_> = (0..frames.len()).collect();
    if frames[0].is_innermost_last {
        ranked.reverse();
    }
    let is_own = |index: &usize| !frames[*index].lines.iter().take(2).any(|line| library().is_match(line));
    let mut kept: Vec<_> = ranked.iter().copied().filter(is_own).take(keep).collect();
    if kept.is_empty() {
        kept.extend(ranked.iter().take(keep));
    }
    kept.sort_unstable();
    // Python's carets point into a line that is shown anyway.
    let is_carets = |line: &str| line.bytes().all(|byte| b" |^~".contains(&byte));
    let lines = kept.iter().flat_map(|index| frames[*index].lines).filter(|line| !is_carets(line));
    let mut lines: Vec<_> = lines.map(|line| (*line).to_owned()).collect();
    if frames.len() > kept.len() {
        let place = if frames[0].is_innermost_last { 0 } else { lines.len() };
        lines.insert(place, more(indent(frames[0].lines[0]), frames.len() - kept.len(), "other frame"));
    }
    lines
}

fn more(indent: &str, count: usize, noun: &str) -> String {
    format!("{indent}… {}", counted(count, noun))
}
