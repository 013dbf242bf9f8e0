//! Fields that serve programs and not readers: blobs, secondary ids, bookkeeping and second spellings.

use super::{
    columns::Column,
    entities::{is_name, is_own_id, twins},
};
use crate::json::Kind;

/// A long run of letters and digits that means nothing to a reader: a hash, a UUID, base64.
fn is_opaque(text: &str, least: usize) -> bool {
    let head = &text.as_bytes()[..text.len().min(256)];
    let is_coded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=-_\\:\"".contains(byte);
    let changes = head.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    text.len() >= least && head.iter().all(is_coded) && changes * 16 >= head.len()
}

fn is_blob(column: &Column<'_>) -> bool {
    column.all_text(|text| {
        text.len() >= 200 && (is_opaque(text, 200) || text.starts_with("-----BEGIN") || text.starts_with("data:"))
    })
}

fn is_bookkeeping(column: &Column<'_>) -> bool {
    let is_colour =
        |text: &str| matches!(text.len(), 3..=9) && text.bytes().all(|byte| byte == b'#' || byte.is_ascii_hexdigit());
    match (column.words.as_str(), column.words.last()) {
        ("typename" | "resource version" | "expand" | "managed fields", _) => true,
        (_, "etag" | "checksum" | "signature" | "nonce" | "integrity" | "fingerprint" | "md5") => {
            column.all_text(|text| text.len() >= 12 && !text.contains(' '))
        }
        (_, "color" | "colour") => column.all_text(is_colour),
        _ => false,
    }
}

/// An id beside the one that calls use, or an internal one of something that has a name.
fn is_secondary_id(column: &Column<'_>, siblings: &[Column<'_>], is_record: bool) -> bool {
    let others = || siblings.iter().filter(|other| other.key.start() != column.key.start());
    let is_covered =
        |test: fn(&Column<'_>) -> bool| others().any(|other| test(other) && other.values.len() >= column.values.len());
    let has_plain_id = || is_covered(|other| other.is_scalar() && other.words.as_str() == "id");
    let is_internal = ["node", "global", "internal", "client", "idempotency", "gravatar", "avatar", "graphql", "cal"];
    match column.words.last() {
        "id" | "uid" | "uuid" | "guid" | "hash" | "key" if column.words.has(&is_internal) => {
            column.all_text(|text| text.len() >= 12 && !text.contains([' ', '.']))
                && is_covered(is_own_id)
                && twins(&column.values).len() * 2 < column.values.len().max(3)
        }
        "uid" | "uuid" | "guid" if is_own_id(column) => {
            column.all_text(|text| is_opaque(text, 20)) && (has_plain_id() || !is_record && is_covered(is_name))
        }
        "id" | "hash" | "sha" | "digest" if !is_record => {
            column.all_text(|text| is_opaque(text, 60)) && is_covered(is_name)
        }
        _ => false,
    }
}

/// `body_html` beside `body`, `id` beside `id_str`.
fn is_second_spelling(column: &Column<'_>, siblings: &[Column<'_>]) -> bool {
    let covers = |other: &&Column<'_>| other.values.len() >= column.values.len() && other.is_scalar();
    let words = column.words.as_str();
    if matches!(column.words.last(), "html" | "normalized" | "rendered" | "raw" | "markdown") {
        let stem = words.rsplit_once(' ').map(|(stem, _)| stem);
        return column.is_scalar() && siblings.iter().filter(covers).any(|other| Some(other.words.as_str()) == stem);
    }
    // Large ids come as a string too, because the number loses digits in JavaScript.
    let is_string_copy = |other: &Column<'_>| other.words.as_str().strip_prefix(words) == Some(" str");
    column.words.last() == "id" && column.all_are(Kind::Number) && siblings.iter().filter(covers).any(is_string_copy)
}

/// `is_subject` says that the column is most of what the call asked for, as a file's content is.
pub(super) fn is_noise(
    column: &Column<'_>,
    siblings: &[Column<'_>],
    is_record: bool,
    is_subject: impl Fn() -> bool,
) -> bool {
    (is_bookkeeping(column)
        || is_secondary_id(column, siblings, is_record)
        || is_second_spelling(column, siblings)
        || is_blob(column))
        && !is_subject()
}
