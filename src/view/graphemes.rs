//! Where text may be cut without breaking what a reader sees as one character.

use unicode_segmentation::GraphemeCursor;

use crate::json::spelled_chars;

/// The last cluster boundary at or before `limit`, in a text that starts at one.
pub(super) fn floor_boundary(text: &str, limit: usize) -> usize {
    if limit >= text.len() {
        return text.len();
    }
    let after = text.ceil_char_boundary(limit + 1);
    GraphemeCursor::new(after, text.len(), true).prev_boundary(text, 0).ok().flatten().unwrap_or(0)
}

/// A cut at or before `limit` in the inside of a JSON string.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct SpelledCut {
    /// Between two clusters.
    pub(super) cluster: usize,
    /// Between two characters, however they are escaped.
    pub(super) character: usize,
}

pub(super) fn floor_spelled(inside: &str, limit: usize) -> SpelledCut {
    const LONGEST_ESCAPE: usize = r"\ud83d\ude00".len();
    let limit = limit.min(inside.len());
    let around = inside.as_bytes().get(limit.saturating_sub(LONGEST_ESCAPE)..=limit);
    if around.is_none_or(|bytes| bytes.iter().all(|byte| byte.is_ascii() && *byte != b'\\')) {
        return SpelledCut { cluster: limit, character: limit };
    }
    let mut text = String::with_capacity(limit + 4);
    let mut character = 0;
    for (offset, decoded) in spelled_chars(inside).take_while(|(offset, _)| *offset <= limit) {
        character = offset;
        text.push(decoded);
    }
    let given_up = text[floor_boundary(&text, text.len() - 1)..].chars().count();
    let kept = text.chars().count() - given_up;
    let cluster =
        if given_up == 1 { character } else { spelled_chars(inside).nth(kept).map_or(0, |(offset, _)| offset) };
    SpelledCut { cluster, character }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_clusters_stay_whole() {
        let inside = r"a\r\n\ud83d\udc69\u200d\ud83d\udc67é\\u";
        let mut cuts: Vec<_> = (0..=inside.len()).map(|limit| floor_spelled(inside, limit).cluster).collect();
        cuts.dedup();
        assert_eq!(cuts, [0, 1, 5, 35, 37, 39, 40]);
        assert_eq!(floor_spelled(inside, 20), SpelledCut { cluster: 5, character: 17 });
    }

    #[test]
    fn flags_are_cut_in_pairs() {
        assert_eq!([7, 8, 15, 16].map(|limit| floor_boundary("🇫🇷🇩🇪🇮🇹", limit)), [0, 8, 8, 16]);
    }
}
