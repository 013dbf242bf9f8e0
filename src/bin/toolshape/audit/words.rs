//! The English words of names and sentences.

use crate::lazy_regex::regex;

/// In lower case, and without a plural's `s`.
#[derive(PartialEq)]
pub(super) struct Words(pub(super) Vec<String>);

/// The words of `getUserIds` or `get_user_ids`, in lower case.
pub(super) fn split(text: &str) -> impl Iterator<Item = String> {
    regex!(r"\p{Lu}{2,}s?|\p{Lu}?\p{Ll}+|\p{Lu}|\p{Lo}|[0-9]+").find_iter(text).map(|word| word.as_str().to_lowercase())
}

/// Whether `word` is in `list`, which spaces separate.
pub(super) fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn singular(word: String) -> String {
    let Some(stem) = word.strip_suffix('s').filter(|stem| stem.len() > 1 && !stem.ends_with(['s', 'u', 'i'])) else {
        return word;
    };
    if let Some(start) = stem.strip_suffix("ie") {
        format!("{start}y")
    } else if stem.ends_with("che") || stem.ends_with("sse") {
        stem[..stem.len() - 1].to_owned()
    } else {
        stem.to_owned()
    }
}

impl Words {
    pub(super) fn of(text: &str) -> Self {
        Self(split(text).map(singular).collect())
    }

    pub(super) fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_in(word, list))
    }
}
