//! Patterns that are compiled at first use.

/// A `&'static Regex` for a literal pattern, or with `bytes` before it, one that searches bytes.
///
/// The `regex` crate has such a macro only since 1.13, and most programs that we join have locked an older one.
macro_rules! lazy_regex {
    ($pattern:literal) => {
        $crate::lazy_regex::regex!(@of ::regex::Regex, $pattern)
    };
    (bytes $pattern:literal) => {
        $crate::lazy_regex::regex!(@of ::regex::bytes::Regex, $pattern)
    };
    (@of $regex:ty, $pattern:literal) => {{
        static COMPILED: ::std::sync::LazyLock<$regex> =
            ::std::sync::LazyLock::new(|| <$regex>::new($pattern).expect("the pattern is valid"));
        &*COMPILED
    }};
}

pub(crate) use lazy_regex as regex;
