//! Reduces an HTML error page to its title and the text from its first heading on.

use regex::{Captures, Regex};

use super::trace;
use crate::lazy_regex::regex;

const LINES_KEPT: usize = 12;
const LINE_BYTES: usize = 300;

/// Further in, a page is only something that a longer text quotes.
const LONGEST_LEAD: usize = 1_000;

/// The elements that a reader skips. One that is never closed runs to the end, or each would be searched to there in vain.
fn unseen() -> &'static Regex {
    regex!(
        r"(?isx)
          <!--.*?(?:-->|\z)
        | <script[\s>].*?(?:</script\s*>|\z) | <noscript[\s>].*?(?:</noscript\s*>|\z)
        | <style[\s>].*?(?:</style\s*>|\z)   | <template[\s>].*?(?:</template\s*>|\z)
        | <svg[\s>].*?(?:</svg\s*>|\z)       | <footer[\s>].*?(?:</footer\s*>|\z)
        | <nav[\s>].*?(?:</nav\s*>|\z)"
    )
}

/// `None` if the text is not a page, with at most a few words around it.
pub(super) fn digest(text: &str) -> Option<String> {
    let (lead, page) = text.split_at(
        regex!(r"(?i)<!doctype html|<html[\s>]").find(&text[..text.floor_char_boundary(LONGEST_LEAD)])?.start(),
    );
    let (page, tail) = page.split_at(regex!(r"(?i)</html\s*>").find(page).map_or(page.len(), |end| end.end()));
    regex!(r"(?i)<(head|title|body)[\s>]").find(page)?;
    let page = unseen().replace_all(page, " ");
    let tail = unseen().replace_all(tail, " ");
    let title = regex!(r"(?i)<title[^<>]*>([^<]*)").captures(&page).map(|title| decoded(&title[1])).unwrap_or_default();
    let body = plain(&page[regex!(r"(?i)<h1[\s>]").find(&page).map_or(0, |heading| heading.start())..]);
    let body = trace::digest(&body).unwrap_or(body);

    let mut kept: Vec<String> = Vec::new();
    for line in [&*title].into_iter().chain(body.lines()) {
        let mut line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() > LINE_BYTES {
            line.replace_range(line.floor_char_boundary(LINE_BYTES).., "…");
        }
        if !line.is_empty() && !kept.contains(&line) {
            kept.push(line);
        }
        if kept.len() == LINES_KEPT {
            break;
        }
    }
    Some(format!("{lead}HTML page: {}{}", kept.join("\n"), tail.trim_end()))
}

/// The text without its tags and blank lines, and with a line for each block.
fn plain(html: &str) -> String {
    const INLINE: [&str; 10] = ["a", "b", "code", "em", "font", "i", "small", "span", "strong", "u"];
    let is_inline = |tag: &Captures| INLINE.iter().any(|name| name.eq_ignore_ascii_case(&tag[1]));
    let text = decoded(
        &regex!(r"(?i)<[/!]?([a-z][a-z0-9]*)[^<>]*>")
            .replace_all(html, |tag: &Captures| if is_inline(tag) { "" } else { "\n" }),
    );
    text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

fn decoded(text: &str) -> String {
    let character = |entity: &Captures| match (entity.get(1).map(|number| number.len()), &entity[2]) {
        (Some(prefix), digits) => char::from_u32(u32::from_str_radix(digits, if prefix == 1 { 10 } else { 16 }).ok()?),
        (None, "amp") => Some('&'),
        (None, "lt") => Some('<'),
        (None, "gt") => Some('>'),
        (None, "quot") => Some('"'),
        (None, "apos") => Some('\''),
        (None, "nbsp") => Some(' '),
        _ => None,
    };
    regex!(r"(?i)&(#x?)?([a-z0-9]{1,8});")
        .replace_all(text, |entity: &Captures| character(entity).map_or(entity[0].to_owned(), String::from))
        .into_owned()
}
