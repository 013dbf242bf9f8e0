//! The ordinary words in a name such as `nextPageToken` or `html_url`.

use arrayvec::ArrayString;

/// Only so many bytes of a name are read.
const LONGEST: usize = 48;

/// A name in lower case, with one space between its words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Words {
    /// Each byte of the name may start a word.
    text: ArrayString<{ 2 * LONGEST }>,
    /// A bit for each space in the text. With it, going through the words takes no search.
    spaces: u128,
}

impl Words {
    pub(super) fn of(name: &str) -> Self {
        let name = &name.as_bytes()[..name.len().min(LONGEST)];
        let mut text = ArrayString::new();
        let mut spaces = 0;
        let mut before = b' ';
        for (index, &byte) in name.iter().enumerate() {
            if byte.is_ascii_alphanumeric() {
                // The `S` of `HTTPStatus` starts a word, and the `L` of `URLs` does not.
                let ends_acronym =
                    || name.get(index + 1).is_some_and(|next| next.is_ascii_lowercase() && *next != b's');
                let is_hump = byte.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_acronym());
                if (is_hump || !before.is_ascii_alphanumeric()) && !text.is_empty() {
                    spaces |= 1 << text.len();
                    text.push(' ');
                }
                // This sets the case bit, which digits have too, and shows the compiler that one byte is pushed.
                text.push(char::from(byte & 0x7f | 0x20));
            }
            before = byte;
        }
        Self { text, spaces }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        let mut ends = self.spaces | 1 << self.text.len();
        let mut start = 0;
        std::iter::from_fn(move || {
            let end = ends.trailing_zeros() as usize;
            ends &= ends.checked_sub(1)?;
            Some(&self.text[std::mem::replace(&mut start, end + 1)..end])
        })
    }

    pub(super) fn are_several(&self) -> bool {
        self.spaces != 0
    }

    pub(super) fn first(&self) -> &str {
        self.iter().next().unwrap_or_default()
    }

    #[inline]
    pub(super) fn last(&self) -> &str {
        &self.text[(u128::BITS - self.spaces.leading_zeros()) as usize..]
    }

    /// Inlined, the comparisons are with constants, which takes no call for each.
    #[inline(always)]
    pub(super) fn has(&self, any_of: &[&str]) -> bool {
        self.iter().any(|word| any_of.contains(&word))
    }
}

/// Whether a key reads as an id, such as `U042`, and not as a name, such as `customfield_10020`.
pub(super) fn is_id(key: &str) -> bool {
    key.bytes().filter(u8::is_ascii_digit).count() >= 2 && !key.contains('_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_naming_style_gives_the_same_words() {
        for name in ["next_page_url", "nextPageURL", "NextPageUrl", "@next-page.url", "NEXT_PAGE_URL"] {
            let words = Words::of(name);
            assert_eq!((words.as_str(), words.last()), ("next page url", "url"));
            assert_eq!(words.iter().collect::<Vec<_>>(), ["next", "page", "url"]);
        }
        assert_eq!(
            ["HTTPStatus", "avatarURLs", "é"].map(|name| Words::of(name).text.to_string()),
            ["http status", "avatar urls", ""]
        );
    }
}
