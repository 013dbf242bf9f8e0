//! The headings of documents and web pages, and the definitions in source code.

use regex::Regex;

use super::{Candidate, Group, lines_with_offsets};
use crate::{lazy_regex::regex, view::notice::printable};

const HEADING_CHARS: usize = 70;
const SNAPSHOT_CHARS: usize = 100;
/// A region of a page is as important as a heading of this level, and a field to type in of that one.
const REGION_LEVEL: usize = 2;
const FIELD_LEVEL: usize = 4;

fn whole_line(level: usize, offset: usize, line: &str) -> Candidate {
    Candidate { level, span: offset..offset + line.len() }
}

pub(super) fn of_markdown(text: &str) -> Option<Group> {
    let mut found = Vec::new();
    let mut is_fenced = false;
    let mut previous = (0, "");
    for (offset, line) in lines_with_offsets(text) {
        is_fenced ^= line.trim_start().starts_with("```") || line.starts_with("~~~");
        let hashes = line.bytes().take_while(|byte| *byte == b'#').count();
        // reStructuredText, and Markdown too, may underline a heading instead.
        let is_underline = |mark: char| {
            line.len() >= previous.1.trim().len()
                && previous.1.contains(char::is_alphabetic)
                && line.trim_matches(mark).is_empty()
        };
        if is_fenced {
            // A comment in a shell script looks like a heading.
        } else if hashes > 0 && line[hashes..].starts_with(' ') {
            found.push(whole_line(hashes, offset, line));
        } else if let Some(level) = ['=', '-'].into_iter().position(is_underline) {
            found.push(whole_line(level + 1, previous.0, previous.1));
        }
        previous = (offset, line);
    }
    Group::new("Headings", text, found, |found| printable(&text[found.span.clone()], HEADING_CHARS))
}

pub(super) fn of_html(text: &str) -> Option<Group> {
    let headings = regex!(r"(?is)<(?:h[1-6]|title)[\s>].{0,600}?</(?:h[1-6]|title)>").find_iter(text);
    let level = |heading: &str| char::from(heading.as_bytes()[2]).to_digit(10).unwrap_or(0) as usize;
    let found = headings.map(|heading| Candidate { level: level(heading.as_str()), span: heading.range() }).collect();
    Group::new("Headings", text, found, |found| {
        let words = regex!(r"(?:<[^>]*>|\s)+").replace_all(&text[found.span.clone()], " ");
        format!("{} {}", "#".repeat(found.level.max(1)), printable(&words, HEADING_CHARS))
    })
}

/// Playwright writes `- heading "Docs" [level=2] [ref=e9]`, and Chrome's tools `uid=1_9 heading "Docs" level="2"`.
pub(super) fn of_snapshot(text: &str) -> Option<Group> {
    let role = regex!(
        r"(?-u)^ *(?:- '?|uid=[0-9_]+ )(heading|banner|navigation|main|contentinfo|complementary|region|form|search|(?:alert)?dialog|alert|table|iframe|searchbox|textbox)\b"
    );
    let landmark = |(offset, line): (usize, &str)| {
        let level = || line.split_once("level=")?.1.trim_start_matches('"').get(..1)?.parse().ok();
        role.is_match(line).then(|| {
            whole_line(level().unwrap_or(if line.contains("box") { FIELD_LEVEL } else { REGION_LEVEL }), offset, line)
        })
    };
    Group::new("Headings and regions", text, lines_with_offsets(text).filter_map(landmark).collect(), |found| {
        let line = text[found.span.clone()].trim_start_matches([' ', '-']).trim_end_matches(':');
        let words = printable(&line.replace(" [cursor=pointer]", ""), SNAPSHOT_CHARS);
        // A heading that is a link has its words on the next line.
        let next_line = text[found.span.end..].lines().nth(1).filter(|_| words.starts_with("heading ["));
        match next_line.and_then(|line| line.split('"').nth(1).or(line.split(": ").nth(1))) {
            Some(name) => format!("{words}: {}", printable(name, HEADING_CHARS)),
            None => words,
        }
    })
}

/// A line that starts a function, a type or a module in one of the common languages.
pub(super) fn definition() -> &'static Regex {
    regex!(
        r"(?x)^\s*
          (?: (?:pub(?:\([a-z\ :]+\))?|export|default|public|private|protected|internal|static|abstract|final|async|unsafe|open|data|typedef)\ +)*
          (?: (?:def|class|fn|func|fun|function\*?|struct|enum|trait|interface|module|namespace|type|object|sub)\ +[A-Za-z_($]
            | impl[\ <] | mod\ [a-z_]+\ \{
            | const\ [A-Za-z_]+\ =\ (?:async\ )?(?:\(.*=>|function) )
        | ^\s*(?:public|private|protected)\ [^=;(]*\([^;]*$
        | ^[A-Za-z_][A-Za-z0-9_:<>*&\ ]*[\ *][A-Za-z_][A-Za-z0-9_:]*\([^;]*$"
    )
}

pub(super) fn of_source(text: &str) -> Option<Group> {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let definitions = lines_with_offsets(text).filter(|(_, line)| definition().is_match(line));
    let found = definitions.map(|(offset, line)| whole_line(indentation(line), offset, line)).collect();
    Group::new("Definitions", text, found, |found| {
        // The parameters cost much, and `lines` gives them.
        let line = &text[found.span.clone()];
        let is_name_end = |at: &usize| !line[..*at].ends_with("pub") && !line[..*at].ends_with("func ");
        let end = line.match_indices(['(', '{']).map(|(at, _)| at).find(is_name_end).unwrap_or(line.len());
        let indent = if found.level > 0 { " " } else { "" };
        format!("{indent}{}", printable(line[..end].trim_end_matches([' ', ':', '=']), HEADING_CHARS))
    })
}
