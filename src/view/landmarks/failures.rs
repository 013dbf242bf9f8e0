//! The lines of a log that report a failure.

use std::collections::HashMap;

use regex::bytes::Regex;

use super::{Candidate, Group, line_at};
use crate::{
    lazy_regex::regex,
    view::{fold::without_codes, notice::printable},
};

/// How far a report reaches on each side of its clue.
const BEFORE_CLUE: usize = 24;
const AFTER_CLUE: usize = 32;
/// A failure's line is shown from a little before its report, and up to this long.
const LEAD_BYTES: usize = 90;
const LINE_CHARS: usize = 180;
/// Past this many different failures, only verdicts are still told apart.
const DIFFERENT_FAILURES: usize = 2_000;
/// So many failures at each end of a log come before those in between: the first is often the cause.
const AT_EACH_END: usize = 4;

/// Words that report an error. Lower-case ones count only as labels, since names and messages are full of them.
fn error() -> &'static Regex {
    regex!(bytes
        r#"(?x-u)
          (?:^|[^\w./-]|[0-9]m)
          (?: (?:ERROR|FATAL|PANIC|FAIL|FAILED|FAILURE|CRITICAL|SEVERE) (?:$|[^\w.-]|\.\s|\.$)
            | ERR! | (?:error|fatal|panic) (?: :(?:\ [^%]|\ $|\x1b) | \] | \[E | \ [A-Z]+[0-9]+: | \x1b ) )
        | (?:Error|Exception):\x20 | [:=]\ ? "? (?:error|fatal)" | level=(?:error|fatal)
        | Traceback\ \(most | undefined\ reference\ to | command\ not\ found"#
    )
}

/// How a test runner, a compiler or a process ended, if that was badly.
fn verdict() -> &'static Regex {
    regex!(bytes
        r"(?xm-u)
          (?:^|[^\w.]|[0-9]m) [1-9][0-9]*\ (?:tests?\ |previous\ )? (?:failed|failing|failures?|errors?) \b
        | \b(?i:failed|failures|errors) [:=]\ *[1-9] | (?:^|\s)not\ ok\ [0-9]
        | BUILD\ FAIL | [Bb]uild\ failed | could\ not\ compile | \]\ Error\ [1-9]
        | (?i:exit(?:ed)?(?:\ with)?(?:\ exit)?\ (?:code|status)) :?\ -?[1-9]
        | panicked\ at | Segmentation\ fault | core\ dumped | OOMKilled | [Oo]ut\ of\ memory | \bKilled\b
        | SIG(?:SEGV|ABRT|KILL|BUS)\b | Assertion\ .{1,12}failed | Exception\ in\ thread | Unhandled\ exception
        | non-zero\ (?:exit|code) | (?:Command|Job|[Tt]ests?|Compilation)\ failed | ^Aborted | by\ signal\ [0-9A-Z]"
    )
}

/// A count of none, as in `# FAIL:  0`, right where [`error`] matched.
fn count_of_none() -> &'static Regex {
    regex!(bytes r"(?-u)^(?:\W?[A-Za-z]+ *[:=] *0(?:$|[^\w.:])|0 [A-Z]+)")
}

/// Every report holds one of these, which can be searched for many times faster.
fn clue() -> &'static Regex {
    regex!(bytes
        "rror|ERR|fatal|FATAL|panic|PANIC|FAIL|ailed|ailing|ailure|CRITICAL|SEVERE|xception: |Traceback|not ok|not comp|\
         xit code|xit Code|xit status|xited with|Segmentation|core dumped|Killed|of memory|SIG|undefined ref|\
         command not|xception in|Unhandled|non-zero|Aborted|by signal"
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ReportKind {
    Verdict,
    Error,
}

/// The first report at or after `from`, and where its clue starts.
fn next_report(text: &[u8], mut from: usize) -> Option<(usize, ReportKind)> {
    loop {
        let clue = clue().find_at(text, from.min(text.len()))?;
        let near = &text[..text.len().min(clue.end() + AFTER_CLUE)];
        let start = clue.start().saturating_sub(BEFORE_CLUE);
        // Another report nearby is judged at its own clue.
        let around_clue = |pattern: &Regex| {
            let found = std::iter::successors(pattern.find_at(near, start), |found| pattern.find_at(near, found.end()));
            { found }
                .find(|found| found.end() > clue.start())
                .filter(|found| found.start() <= clue.start())
                .map(|it| it.start())
        };
        let is_none = |at: usize| {
            [at, at.saturating_sub(1)].iter().any(|at| {
                count_of_none().is_match(&near[*at..])
                    && (*at == 0 || near[*at] != b'0' || !near[at - 1].is_ascii_digit())
            })
        };
        if around_clue(verdict()).is_some() {
            return Some((clue.start(), ReportKind::Verdict));
        }
        if around_clue(error()).is_some_and(|at| !is_none(at)) {
            return Some((clue.start(), ReportKind::Error));
        }
        from = clue.end();
    }
}

/// An offset in the first report of a failure at or after `from`.
pub(in crate::view) fn find(text: &[u8], from: usize) -> Option<usize> {
    next_report(text, from).map(|(offset, _)| offset)
}

/// Whether `text` says that a run ended badly.
pub(super) fn has_verdict(text: &[u8]) -> bool {
    let reports = std::iter::successors(next_report(text, 0), |(offset, _)| next_report(text, offset + 1));
    { reports }.any(|(_, kind)| kind == ReportKind::Verdict)
}

/// Lines that differ only in their numbers are one failure.
struct FailingLine {
    found: Candidate,
    report: ReportKind,
    repeats: usize,
}

pub(super) fn group(text: &str) -> Option<Group> {
    let mut failures: Vec<FailingLine> = Vec::new();
    let mut positions: HashMap<Vec<u8>, usize, foldhash::fast::RandomState> = HashMap::default();
    let mut from = 0;
    let mut lines = 0;
    while let Some((offset, report)) = next_report(text.as_bytes(), from) {
        let line = line_at(text.as_bytes(), offset);
        let is_long = line.len() > LINE_CHARS;
        let start = if is_long {
            text.floor_char_boundary(offset.saturating_sub(LEAD_BYTES)).max(line.start)
        } else {
            line.start
        };
        let span = start..text.floor_char_boundary(start + LINE_CHARS * 2).min(line.end);
        let words = without_codes(&text[span.clone()]).bytes().filter(|byte| !byte.is_ascii_digit()).collect();
        if let Some(&position) = positions.get(&words) {
            failures[position].repeats += 1;
        } else if failures.len() < DIFFERENT_FAILURES
            || report == ReportKind::Verdict && failures.len() < DIFFERENT_FAILURES * 2
        {
            positions.insert(words, failures.len());
            failures.push(FailingLine { found: Candidate { level: 0, span }, report, repeats: 0 });
        }
        lines += 1;
        from = line.end;
    }

    let count = failures.len();
    let mut repeats = HashMap::new();
    let ranked = failures.into_iter().enumerate().map(|(position, failure)| {
        repeats.insert(failure.found.span.start, failure.repeats);
        let level = match failure.report {
            _ if position < AT_EACH_END || position + AT_EACH_END >= count => 0,
            ReportKind::Verdict => 1,
            ReportKind::Error => 2,
        };
        Candidate { level, ..failure.found }
    });
    let group = Group::new("Failures", text, ranked.collect(), |found| {
        let is_cut = found.span.start > 0 && text.as_bytes()[found.span.start - 1] != b'\n';
        let line = printable(&without_codes(&text[found.span.clone()]), LINE_CHARS);
        match (if is_cut { "…" } else { "" }, repeats[&found.span.start]) {
            (lead, 0) => format!("{lead}{line}"),
            (lead, more) => format!("{lead}{line} (and {more} later like it)"),
        }
    })?;
    let told_apart: usize = repeats.values().map(|more| more + 1).sum();
    Some(Group { count: group.count + lines - told_apart, ..group })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_crashes_and_exit_codes_are_failures() {
        for line in [
            "1 failed, 40 passed in 2s",
            "Tests run: 9, Failures: 2, Errors: 0",
            "  3 failing",
            "not ok 7 - opens the file",
            "--- FAIL: TestOpen (0.00s)",
            "test open ... FAILED",
            "error[E0308]: mismatched types",
            "a.ts(3,1): error TS2304: Cannot find name",
            "main.c:3:1: error: expected ';'",
            "make: *** [all] Error 2",
            "Segmentation fault (core dumped)",
            "##[error]Process completed with exit code 1.",
            "app exited with code 137",
            "thread 'main' panicked at src/main.rs:2:5",
            "\x1b[31mERROR\x1b[0m no space",
            "KeyError: 'assignee'",
            "ERROR 0 bytes were written",
            "10 FAILED",
            r#"Exception in thread "main" java.lang.NullPointerException"#,
            "The command 'make' returned a non-zero code: 2",
            "worker terminated by signal 9",
        ] {
            assert!(find(line.as_bytes(), 0).is_some(), "{line}");
        }
    }

    #[test]
    fn counts_of_none_and_names_are_no_failures() {
        for line in [
            "test result: ok. 40 passed; 0 failed; 0 ignored",
            "Tests run: 9, Failures: 0, Errors: 0",
            "# FAIL:  0",
            "# ERROR: 0",
            "12 PASSED, 0 FAILED",
            "   Compiling quick-error v1.2.3",
            "[quick-error] built",
            "gcc -Werror -c error.c",
            "test error::display ... ok",
            "Process finished with exit code 0",
            "-DERROR_LIMIT=3",
            r#"  12 | printf("Unknown error: %d", code);"#,
            "copying ERROR.md",
        ] {
            assert_eq!(find(line.as_bytes(), 0), None, "{line}");
        }
    }
}
