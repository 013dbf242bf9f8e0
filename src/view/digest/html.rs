//! Reduces an HTML error page to its title and the text from its first heading on.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::trace;

const LINES_KEPT: usize = 12;
const LINE_BYTES: usize = 300;

/// Further in, a page is only something that a longer text quotes.
const LONGEST_LEAD: usize = 1_000;

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?is){pattern}")).expect("valid")
}

static START: LazyLock<Regex> = LazyLock::new(|| regex(r"<!doctype html|<html[\s>]"));
static END: LazyLock<Regex> = LazyLock::new(|| regex(r"</html\s*>"));
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| regex(r"<(head|title|body)[\s>]"));
static TITLE: LazyLock<Regex> = LazyLock::new(|| regex(r"<title[^<>]*>([^<]*)"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| regex(r"<h1[\s>]"));
static TAG: LazyLock<Regex> = LazyLock::new(|| regex(r"<[/!]?([a-z][a-z0-9]*)[^<>]*>"));
static ENTITY: LazyLock<Regex> = LazyLock::new(|| regex(r"&(#x?)?([a-z0-9]{1,8});"));
/// One that is never closed runs to the end, or each would be searched to there in vain.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    let elements = ["script", "style", "svg", "nav", "footer", "noscript", "template"];
    let elements = elements.map(|name| format!(r"<{name}[\s>].*?(?:</{name}\s*>|\z)"));
    regex(&format!(r"<!--.*?(?:-->|\z)|{}", elements.join("|")))
});

/// `None` if the text is not a page, with at most a few words around it.
pub(super) fn digest(text: &str) -> Option<String> {
    let (lead, page) = text.split_at(START.find(&text[..text.floor_char_boundary(LONGEST_LEAD)])?.start());
    let (page, tail) = page.split_at(END.find(page).map_or(page.len(), |end| end.end()));
    STRUCTURE.find(page)?;
    let (page, tail) = (UNSEEN.replace_all(page, " "), UNSEEN.replace_all(tail, " "));
    let title = TITLE.captures(&page).map(|title| decoded(&title[1])).unwrap_or_default();
    let body = plain(&page[HEADING.find(&page).map_or(0, |heading| heading.start())..]);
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
    let text = decoded(&TAG.replace_all(html, |tag: &Captures| if is_inline(tag) { "" } else { "\n" }));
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
    ENTITY
        .replace_all(text, |entity: &Captures| character(entity).map_or(entity[0].to_owned(), String::from))
        .into_owned()
}
