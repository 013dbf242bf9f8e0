//! Takes out what was meant for a terminal. Every line feed stays, so lines keep their numbers.

use std::borrow::Cow;

use memchr::memchr2;
use regex::Regex;

use crate::{lazy_regex::regex, view::lines::find_error};

const ESCAPE: u8 = 0x1b;
const BACKSPACE: char = '\u{8}';

/// Colours and cursor moves, titles and links, and the choice of a character set (ECMA-48).
fn code() -> &'static Regex {
    regex!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[78=>])")
}

/// A return to the start of the line, with the codes that erase it.
fn line_return() -> &'static Regex {
    regex!(r"(?:\x1b\[[02]?K)*(?:\r|\x1b\[[01]?G)+(?:\x1b\[[02]?K)*")
}

/// A percentage, a count out of a total, a rate, a bar or a spinner.
fn progress() -> &'static Regex {
    regex!(
        r"(?x)
          [0-9]\ ?% | [0-9]\ ?(?:/|of)\ ?[0-9] | [0-9]\ ?[A-Za-z]{1,5}/s | :[0-9]{2}:
        | [\#=.]{3} | [▀-▟━⠀-⣿] | ^\ *[-\\|/](?:\ |$) | \ [-\\|/]\ *$"
    )
}

/// `None` if there is nothing to take out.
pub(in crate::view) fn plain(text: &str) -> Option<String> {
    // Without a line feed, carriage returns are line ends.
    let has_redraws = text.contains('\n') && text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    if !has_redraws && memchr2(ESCAPE, BACKSPACE as u8, text.as_bytes()).is_none() {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        // Each return has one of these two bytes.
        match memchr2(b'\r', b'G', content.as_bytes()) {
            Some(_) => push_last_drawn(content, has_redraws, &mut out),
            None => out.push_str(&as_drawn(content)),
        }
        out.push_str(&line[content.len()..]);
    }
    (out.len() < text.len()).then_some(out)
}

/// Drops a drawing only if it shows progress or was erased, and never if it reports an error.
fn push_last_drawn(line: &str, has_redraws: bool, out: &mut String) {
    let mut start = 0;
    let mut last = Cow::Borrowed("");
    let mut is_erased = false;
    for (end, next) in
        line_return().find_iter(line).map(|found| (found.start(), found.end())).chain([(line.len(), line.len())])
    {
        let drawn = as_drawn(&line[start..end]);
        if start == 0 || !drawn.trim().is_empty() {
            let is_passing = is_erased || has_redraws && !last.is_empty() && progress().is_match(&last);
            if !last.trim().is_empty() && (!is_passing || find_error(last.as_bytes()).is_some()) {
                out.extend([&last, "\r"]);
            }
            (last, is_erased) = (drawn, false);
        }
        is_erased |= line[end..next].contains(ESCAPE as char);
        start = next;
    }
    out.push_str(&last);
}

/// The text with only its colour codes and cursor moves taken out.
pub(in crate::view) fn without_codes(text: &str) -> Cow<'_, str> {
    if text.contains(char::from(ESCAPE)) { code().replace_all(text, "") } else { text.into() }
}

fn as_drawn(drawn: &str) -> Cow<'_, str> {
    let plain = without_codes(drawn);
    if !plain.contains(BACKSPACE) {
        return plain;
    }
    // Backspaces at the end have not been drawn over.
    let plain = plain.trim_end_matches(BACKSPACE);
    if find_error(plain.as_bytes()).is_some() {
        return plain.replace(BACKSPACE, "").into();
    }
    let mut typed = String::new();
    for character in plain.chars() {
        if character == BACKSPACE {
            typed.pop();
        } else {
            typed.push(character);
        }
    }
    typed.into()
}
