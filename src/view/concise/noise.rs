//! Fields that serve programs and not readers: blobs, secondary ids, bookkeeping, second spellings and remote details.

use super::{
    columns::Column,
    entities::{is_role, twins},
    links::PICTURES,
    meaning::Salience,
    scope::Scope,
};
use crate::{
    json::{Kind, Node},
    view::words::Words,
};

/// Marks such columns, of the objects under `key`, in `hidden`.
pub(super) fn hide(columns: &[Column<'_>], key: Option<&Words>, scope: Scope<'_>, hidden: &mut [bool]) {
    let is_entity = scope.is_remote() && (key.is_some_and(is_role) || columns.iter().any(Column::is_own_id));
    for (column, hidden) in
        columns.iter().zip(&mut *hidden).filter(|(column, hidden)| !**hidden && !column.values.is_empty())
    {
        let is_noise = is_bookkeeping(column)
            || is_blob(column)
            || is_gallery(column, scope)
            || is_repeat(column, columns)
            || is_secondary_id(column, columns, scope.is_record())
            || is_second_spelling(column, columns, scope.is_record())
            || scope.is_remote() && !matters_anywhere(column, is_entity);
        *hidden = is_noise && !scope.is_subject(|| column.bytes());
    }
    // What is left may say nothing without what was hidden: the size of a picture, or the hash of a link's target.
    let left = || {
        columns
            .iter()
            .zip(&*hidden)
            .filter(|(column, hidden)| !**hidden && !column.values.is_empty())
            .map(|(column, _)| column)
    };
    let is_size =
        |column: &Column<'_>| matches!(column.words().as_str(), "width" | "height" | "w" | "h" | "rel" | "method");
    let is_bare_hash =
        |column: &Column<'_>| column.is_own_id() && is_unique_hash(column) && scope.linked.has_outer_id();
    let is_leftover =
        hidden.contains(&true) && !scope.is_record() && scope.records.is_some() && !key.is_some_and(is_role);
    if is_leftover && (left().all(is_size) || left().count() == 1 && left().all(is_bare_hash)) {
        hidden.fill(true);
    }
}

/// A long run of letters and digits that means nothing to a reader: a hash, a UUID, base64.
fn is_opaque(text: &str, least: usize) -> bool {
    let head = &text.as_bytes()[..text.len().min(128)];
    let is_coded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=-_\\:".contains(byte);
    let changes = || head.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    text.len() >= least && head.iter().all(is_coded) && changes() * 16 >= head.len()
}

fn is_unique_hash(column: &Column<'_>) -> bool {
    column.all_text(|text| is_opaque(text, 32)) && twins(&column.values).len() * 8 <= column.values.len()
}

fn is_blob(column: &Column<'_>) -> bool {
    const LEAST: usize = 200;
    column.all_text(|text| {
        text.len() >= LEAST && (is_opaque(text, LEAST) || text.starts_with("-----BEGIN") || text.starts_with("data:"))
    })
}

/// The sizes and addresses of pictures, unless those are what the records are about.
fn is_gallery(column: &Column<'_>, scope: Scope<'_>) -> bool {
    let has_link = |value: Node<'_>| value.is_container() && value.raw().contains("\"http");
    let is_aside = || !scope.is_record() || column.bytes() * 4 < scope.record_bytes * 3;
    column.values.first().is_some_and(Node::is_container)
        && PICTURES.contains(&column.words().last())
        && column.values.iter().take(4).all(has_link)
        && is_aside()
}

/// `display_title` where it always equals `title`. Equal values alone are not enough: `merged_at` is no `closed_at`.
fn is_repeat(column: &Column<'_>, siblings: &[Column<'_>]) -> bool {
    let words = column.words().as_str();
    let Some(stem) =
        ["display ", "fancy ", "full ", "plain ", "short "].iter().find_map(|lead| words.strip_prefix(lead))
    else {
        return false;
    };
    let equals = |other: &Column<'_>| {
        other.values.iter().map(|value| value.raw()).eq(column.values.iter().map(|value| value.raw()))
    };
    siblings.iter().any(|other| other.words().as_str() == stem && equals(other))
}

fn is_bookkeeping(column: &Column<'_>) -> bool {
    let is_colour =
        |text: &str| (3..=9).contains(&text.len()) && text.bytes().all(|byte| byte == b'#' || byte.is_ascii_hexdigit());
    let is_code = |text: &str| text.len() >= 12 && !text.contains([' ', '(']);
    match (column.words().as_str(), column.words().last()) {
        ("resource version" | "expand" | "expandable" | "managed fields", _) => true,
        // Where it varies, it is all that tells one kind of record from another.
        ("typename", _) => column.constant().is_some(),
        ("indices", _) => {
            column.values.iter().all(|list| list.len() == 2 && list.values().all(|at| at.kind() == Kind::Number))
        }
        ("client token" | "idempotency token" | "idempotency key", _) => column.all_text(is_code),
        (_, "etag" | "checksum" | "signature" | "nonce" | "integrity" | "fingerprint" | "md5") => {
            column.all_text(is_code)
        }
        (_, "color" | "colour") => column.all_text(is_colour),
        // Neither the name nor the value says anything.
        (_, number) if number.len() >= 5 && column.salience() == Salience::Numbered => {
            column.all_text(|text| !text.contains(' ') && text.bytes().any(|byte| byte.is_ascii_digit()))
        }
        _ => false,
    }
}

/// An id beside the one that calls use, or an internal one of something that has a name.
fn is_secondary_id<'a>(column: &Column<'a>, siblings: &[Column<'a>], is_record: bool) -> bool {
    let beside = |test: fn(&Column<'a>) -> bool| {
        siblings.iter().any(|other| {
            other.key.start() != column.key.start() && other.values.len() >= column.values.len() && test(other)
        })
    };
    let internal = ["node", "global", "internal", "client", "gravatar", "avatar", "graphql"];
    match column.words().last() {
        // A value that repeats refers to something else, such as the node that a job ran on.
        "id" | "uid" | "uuid" | "guid" | "hash" if column.words().has(&internal) => {
            let is_unique = || twins(&column.values).len() * 2 < column.values.len().max(3);
            column.all_text(|text| text.len() >= 12 && !text.contains([' ', '.']))
                && beside(Column::is_own_id)
                && (!is_record || is_unique())
        }
        "uid" | "uuid" | "guid" if column.is_own_id() => {
            let has_plain_id = beside(|other| other.is_scalar() && other.words().as_str() == "id");
            (has_plain_id || !is_record && beside(Column::is_name))
                && column.all_text(|text| is_opaque(text.trim_matches(['{', '}']), 20))
        }
        "id" | "hash" | "sha" | "digest" if !is_record => {
            column.all_text(|text| text.len() >= 60 && !text.contains(' ')) && beside(Column::is_name)
        }
        _ => false,
    }
}

/// `body_html` beside `body`, `id` beside `id_str`, a detail's `uri` beside its `id`.
fn is_second_spelling(column: &Column<'_>, siblings: &[Column<'_>], is_record: bool) -> bool {
    let words = column.words().as_str();
    let mut others = siblings.iter().filter(|other| other.values.len() >= column.values.len() && other.is_scalar());
    match column.words().last() {
        "html" | "normalized" | "rendered" | "raw" | "markdown" => {
            let stem = words.rsplit_once(' ').map(|(stem, _)| stem);
            column.is_scalar()
                && others.any(|other| {
                    stem.map_or(words == "html" && other.words().as_str() == "raw", |stem| {
                        other.words().as_str() == stem
                    })
                })
        }
        // Large ids come as a string too, because the number loses digits in JavaScript.
        "id" => {
            column.all_are(Kind::Number)
                && others.any(|other| other.words().as_str().strip_prefix(words) == Some(" str"))
        }
        "uri" | "urn" if !is_record => others.any(|id| id.is_own_id() && column.sample().ends_with(id.sample())),
        _ => false,
    }
}

/// Trouble and content stay at any depth, and so do the names of people and of things with an id.
fn matters_anywhere(column: &Column<'_>, is_entity: bool) -> bool {
    let salience = column.salience();
    let holds_objects =
        |value: Node<'_>| value.kind() == Kind::Object || value.values().any(|item| item.is_container());
    salience == Salience::Substance
        || salience == Salience::Identity && is_entity
        || column.values.iter().any(holds_objects)
}
