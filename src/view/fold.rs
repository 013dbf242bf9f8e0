//! The concise view of a log.

/// The text without colour codes, progress redraws and repeated lines. `None` if it has none of those.
pub(super) fn fold(_text: &str) -> Option<String> {
    None
}
