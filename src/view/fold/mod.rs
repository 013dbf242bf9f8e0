//! The concise view of a log.
//!
//! Any text may come here, and nothing says whether it is a log. So each step asks for evidence in the lines that it
//! would drop, and source code, prose, diffs and tables offer none.

mod repeats;
mod terminal;

pub(super) use terminal::without_codes;

/// The text without colour codes, progress redraws and repeated lines. `None` if it has none of those.
pub(super) fn fold(text: &str) -> Option<String> {
    let plain = terminal::plain(text);
    repeats::fold(plain.as_deref().unwrap_or(text)).or(plain)
}
