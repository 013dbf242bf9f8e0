//! Reduces a stack trace or an HTML error page to its cause.

/// `None` if `error` is neither, or if little would be saved.
pub(super) fn digest(_error: &str) -> Option<String> {
    None
}
