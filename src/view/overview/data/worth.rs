//! Guesses how likely a question is to need a field. The guess decides what is shown first, and never what is said.
//!
//! Each number is a factor on the worth of an ordinary field of a record, which is 1.

use super::field::Field;
use crate::{json::Node, view::words::Words};

const ALWAYS_EMPTY: f64 = 0.12;
const SAME_IN_ALL_RECORDS: f64 = 0.55;
const LINK: f64 = 0.12;
/// The link that a person would follow, such as `html_url`.
const OWN_LINK: f64 = 0.7;
/// A key such as `customfield_10020` or `node_id`, which nobody asks for by name.
const OBSCURE: f64 = 0.3;
const TELLING: f64 = 1.7;
/// A field that only one record of very many has.
const RAREST: f64 = 0.6;
/// The same among so many fields that most of them must go unnamed.
const RAREST_IN_A_CROWD: f64 = 0.15;
const CROWD: usize = 100;
/// What is inside a container that takes almost none of its parent's text. In one that takes it all, nothing is lost.
const INSIDE_THE_SMALLEST: f64 = 0.55;

/// What a field tells about its record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FieldUse {
    Id,
    Name,
    State,
    /// Who, when, how much, or of what kind.
    Circumstance,
    Other,
}

/// What a field's values are, as far as that shows without summarising them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Empty,
    Links,
    Constant,
    Varied,
}

#[derive(Clone, Copy)]
pub(super) struct Worth {
    pub(super) purpose: FieldUse,
    pub(super) content: Content,
    /// The factor for the field's own name and values.
    pub(super) own: f64,
    /// The factor for the fields inside it.
    pub(super) inner: f64,
    /// Whether its values are ids, of its record or of another. Their range and their counts tell little.
    pub(super) holds_ids: bool,
    /// The text that its containers take.
    pub(super) bytes: usize,
}

impl Worth {
    pub(super) fn of(field: &Field<'_>, parent_bytes: usize, siblings: usize) -> Self {
        let words = Words::of(field.key().unwrap_or_default());
        let purpose = FieldUse::of(&words);
        let content = Content::of(field);
        let by_content = match content {
            // Beside a listing, `"next": null` and `"errors": []` are news.
            Content::Empty if field.is_single => SAME_IN_ALL_RECORDS,
            Content::Empty => ALWAYS_EMPTY,
            Content::Links if is_own_link(&words) => OWN_LINK,
            Content::Links => LINK,
            Content::Constant => SAME_IN_ALL_RECORDS,
            Content::Varied => 1.0,
        };
        let by_key = if is_obscure(&words) { OBSCURE } else { 1.0 };
        let presence = (field.values.len() as f64 / field.holders.max(1) as f64).min(1.0);
        let usual = by_content * by_key * between(if siblings > CROWD { RAREST_IN_A_CROWD } else { RAREST }, presence);

        let holds_containers = field.values.iter().find(|value| !value.is_blank()).is_some_and(Node::is_container);
        let bytes = if holds_containers { field.values.iter().map(|value| value.span().len()).sum() } else { 0 };
        let share = bytes as f64 / parent_bytes.max(1) as f64;
        let by_purpose = if purpose == FieldUse::Other { 1.0 } else { TELLING };
        let inner = usual * (between(INSIDE_THE_SMALLEST, share) * by_purpose.sqrt()).min(1.0);
        let holds_ids = matches!(words.last(), "id" | "ids" | "uid" | "uuid" | "sha" | "oid" | "hash")
            || words.as_str() == "id str";
        Self { purpose, content, holds_ids, own: usual * by_purpose, inner, bytes }
    }
}

/// From `least` at a share of 0 to 1 at a share of 1, rising fast at first.
fn between(least: f64, share: f64) -> f64 {
    least + (1.0 - least) * share.min(1.0).sqrt()
}

impl FieldUse {
    fn of(words: &Words) -> Self {
        match words.last() {
            "id" | "key" | "number" | "sha" | "sku" if !words.are_several() => Self::Id,
            "name" | "title" | "login" | "username" | "subject" | "summary" | "message" | "msg" | "text" | "path" => {
                Self::Name
            }
            "state" | "status" | "phase" | "conclusion" | "result" | "outcome" | "level" | "severity" => Self::State,
            "type" | "kind" | "category" | "priority" | "reason" | "error" | "labels" | "tags" | "version"
            | "amount" | "price" | "total" | "count" | "quantity" | "currency" | "size" | "score" | "duration"
            | "at" | "date" | "time" | "timestamp" | "created" | "updated" | "user" | "author" | "owner" | "email"
            | "assignee" | "number" | "namespace" | "region" | "country" => Self::Circumstance,
            _ => Self::Other,
        }
    }
}

impl Content {
    fn of(field: &Field<'_>) -> Self {
        let mut filled = field.values.iter().filter(|value| !value.is_blank());
        let Some(first) = filled.next() else { return Self::Empty };
        let is_link = |value: Node| value.is_literal("\"http");
        let spelling = first.spelling();
        if is_link(first) && filled.all(is_link) {
            Self::Links
        } else if field.holders > 1
            && field.values.len() == field.holders
            && field.values.iter().all(|value| value.is_spelled(spelling))
        {
            Self::Constant
        } else {
            Self::Varied
        }
    }
}

fn is_own_link(words: &Words) -> bool {
    matches!(words.as_str(), "url" | "html url" | "web url") || words.last().ends_with("link")
}

fn is_obscure(words: &Words) -> bool {
    let is_numbered = words.are_several() && words.last().len() > 3 && words.last().parse::<u64>().is_ok();
    is_numbered
        || matches!(words.as_str(), "node id" | "typename" | "managed fields" | "links")
        || words.has(&["etag", "avatar", "gravatar", "icon", "thumb", "color", "colour", "checksum", "signature"])
}
