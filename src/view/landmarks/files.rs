//! Where each file starts, in a diff or in several files that were joined.

use std::ops::Range;

use super::{Candidate, Group, line_at};
use crate::{lazy_regex::regex, view::notice::printable};

const PATH_CHARS: usize = 100;

pub(in crate::view) struct FileStart {
    /// Where the file's first line starts.
    pub(in crate::view) offset: usize,
    pub(in crate::view) name: Range<usize>,
}

/// The files in the order of the text. A text that is one file has none.
pub(in crate::view) fn starts(text: &str) -> Vec<FileStart> {
    let in_diff = in_diff(text);
    if in_diff.is_empty() { joined(text) } else { in_diff }
}

fn matches(text: &str, pattern: &regex::Regex) -> Vec<FileStart> {
    let start = |found: regex::Captures| {
        let name = found.iter().skip(1).flatten().last()?.range();
        Some(FileStart { offset: line_at(text.as_bytes(), name.start).start, name })
    };
    pattern.captures_iter(text).filter_map(start).collect()
}

fn in_diff(text: &str) -> Vec<FileStart> {
    if !text.contains("\n@@ -") {
        return Vec::new();
    }
    // Only git's own line names a file that was renamed or is binary.
    let of_git = matches(text, regex!(r#"(?mR)^diff --git .* "?b/(.*?)"?$"#));
    if !of_git.is_empty() {
        return of_git;
    }
    matches(
        text,
        regex!(r"(?mR)^--- (?:(?:a/)?([^\t\r\n]+).*\r?\n\+\+\+ (?:/dev/null|None)$|.*\r?\n\+\+\+ (?:b/)?([^\t\r\n]+))"),
    )
}

/// `head` writes `==> a <==`, Repomix `<file path="a">`, the filesystem server `a:` after a line `---`, and others a
/// path between rules or after `File:`.
fn joined(text: &str) -> Vec<FileStart> {
    let headings = [
        ("\n==> ", regex!(r"(?mR)^==> (.+) <==$")),
        ("<file path=", regex!(r#"(?mR)^<file path="(.+)">$"#)),
        ("\n---", regex!(r"(?mR)(?:\A|^---\r?\n)((?:[A-Za-z]:)?[^\s:]*[./\\][^\r\n:]*):$")),
        ("\n--- ", regex!(r"(?mR)^-{3,} (\S*[./]\S+) -{3,}$")),
        ("\n===", regex!(r"(?mR)^={3,} (\S*[./]\S+) ={3,}$")),
        ("File: ", regex!(r"(?mR)^(?:#+ )?File: (\S*[./].+)$")),
        ("FILE: ", regex!(r"(?mR)^FILE: (\S*[./].+)$")),
    ];
    // Searching for the plain text first rules most patterns out many times faster.
    let possible =
        headings.into_iter().filter(|(clue, _)| memchr::memmem::find(text.as_bytes(), clue.as_bytes()).is_some());
    possible.map(|(_, pattern)| matches(text, pattern)).find(|files| files.len() > 1).unwrap_or_default()
}

pub(super) fn group(text: &str) -> Option<Group> {
    let starts = starts(text);
    let found = starts.iter().map(|file| Candidate { level: 0, span: file.name.clone() }).collect();
    Group::new("Files", text, found, |found| printable(&text[found.span.clone()], PATH_CHARS))
}
